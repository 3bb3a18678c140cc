import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, Phase, settings

from verifier.cli import main
from verifier.rechecking.recheck import Recheck
from verifier.results.record import Record

# scikit-learn skips one of its estimator checks unless this is set before scipy is imported.
os.environ.setdefault("SCIPY_ARRAY_API", "1")
# With a test worker on each core, the libraries' own threads wait on one another for minutes.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")

ROOT = Path(__file__).resolve().parents[1]
CASES = ROOT / "tests/cases"
PASSED_LAST_TIME = "monocheck/passed"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")
    parser.addoption(
        "--repeat-only",
        metavar="REGEX",
        help="of the tests that passed in the last run, leave out those whose ids do not match",
    )
    parser.addoption("--generated-losses", type=int, default=30, help="how many to try")
    parser.addoption("--generated-pipelines", type=int, default=30, help="how many to try")
    parser.addoption("--pin", action="store_true", help="rewrite tests/pinned from this code")


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        passed = terminalreporter.stats.get("passed", ())
        config.cache.set(PASSED_LAST_TIME, [report.nodeid for report in passed])


def pytest_collection_modifyitems(config, items):
    pattern = config.getoption("repeat_only")
    if pattern is None:
        return
    passed = config.cache.get(PASSED_LAST_TIME, ())
    settled = {test_id for test_id in passed if not re.search(pattern, test_id)}
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid in settled])
    items[:] = [item for item in items if item.nodeid not in settled]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and item.config.getoption("no_skips"):
        report.outcome = "failed"
        report.longrepr = f"skipped, though every extra is installed: {report.longrepr}"
    return report


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def results(self):
        return json.loads(self.out)["results"]

    def is_refusal(self, *phrases):
        assert self.code == 2
        assert self.out == ""
        assert len(self.err.splitlines()) == 1
        for phrase in phrases:
            assert phrase in self.err
        return True


@pytest.fixture
def monocheck(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Finished(code, *capsys.readouterr())

    return run


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def python(*arguments, cwd, **environment):
    """Run Python in a process of its own."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    return Finished(done.returncode, done.stdout, done.stderr)


def seeded_copy(folder, file, text, faulty):
    """A copy of the package with one fault in it, which Python imports if it starts in `folder`."""
    caches = shutil.ignore_patterns("*.nb?")
    shutil.copytree(ROOT / "verifier", folder / "verifier", ignore=caches)
    shutil.copytree(ROOT / "strategies", folder / "verifier/strategies")
    target = folder / "verifier" / file
    source = target.read_text(encoding="utf-8")
    assert source.count(text) == 1
    target.write_text(source.replace(text, faulty), encoding="utf-8")


def rechecked(result):
    """The recheck of one result, by way of its JSON; `None` if it is passed over."""
    fields = result if isinstance(result, dict) else vars(result)
    return Recheck().of_record(msgspec.json.decode(json.dumps(fields), type=Record))


def untimed(results):
    return [{**result, "seconds": 0} for result in results]


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the folder of outside data, ../shared, is absent")
    return folder


@pytest.fixture(scope="session")
def quick_run(tmp_path_factory, worker_id):
    """The folder in which the quick profile ran, and its results. All workers share one run."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "quick"
    printed = folder.with_suffix(".json")
    with FileLock(folder.with_suffix(".lock")):
        if not printed.exists():
            folder.mkdir(exist_ok=True)
            done = python("-m", "verifier", "verify", "--profile", "quick", "--json", cwd=folder)
            assert done.code == 0, done.err
            printed.write_text(done.out, encoding="utf-8")
    return folder, json.loads(printed.read_bytes())["results"]
