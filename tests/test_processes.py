"""Children end with their parent, and a time limit stops any work.

Nothing is timed here. The work that must be stopped would outlast the test's own time-out.
"""

import os
import signal
import subprocess
import sys
import time

import pytest
from conftest import CASES, ROOT, python

from verifier import check_erm, check_loss
from verifier.conformance import Command
from verifier.core.time_limit import within
from verifier.execution.pools import run_tasks

# Notes its process, and that of a child of its own, and then never lets go of the interpreter.
SPIN = """
import os, pathlib, subprocess, sys
from verifier import conjecture

def spin(*arguments):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    for pid in (os.getpid(), child.pid):
        pathlib.Path(f"{pid}.pid").touch()
    sum(range(10**15))

claim = conjecture("It spins.")(spin)
"""
PROBLEM = """
atoms = [{x = 1, y = 1, probability = 1}]
learner = {name = "python", fit = "spin.py:spin", loss = "spin.py:spin"}
"""
SPINNING = {
    "conform": ["conform", "spin.py:spin", "--contract=bayes"],
    "verify": ["verify", "--claims=spin.py", "--jobs=2"],
    "curve": ["curve", "spin.toml", "--up-to=3", "--run-code"],
}
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "spin.py").write_text(SPIN)
    (tmp_path / "spin.toml").write_text(PROBLEM)
    return tmp_path


def eventually(condition):
    give_up = time.monotonic() + 60
    while not (outcome := condition()) and time.monotonic() < give_up:
        time.sleep(0.05)
    return outcome


def proc(pid, name):
    try:
        with open(f"/proc/{pid}/{name}") as stream:  # noqa: PTH123
            return stream.read()
    except OSError:
        return ""


def is_running(pid):
    return proc(pid, "stat").rpartition(") ")[2][:1] not in ("", "Z")


def started(folder, arguments):
    command = [sys.executable, "-m", "verifier", *arguments]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)


@needs_proc
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("command", SPINNING)
def test_children_end_with_the_parent(folder, command, name):
    parent = started(folder, SPINNING[command])
    assert eventually(lambda: len(list(folder.glob("*.pid"))) >= 2)
    parent.send_signal(getattr(signal, name))
    parent.wait()
    assert eventually(lambda: not any(is_running(path.stem) for path in folder.glob("*.pid")))


@needs_proc
def test_z3_ends_with_the_parent(folder):
    # Without its squares, this rule is left to z3, which does not finish.
    hard = check_erm(["000", "011", "101", "110"], 0, 3)
    del hard.certificate["squares"]
    hard.write_report(folder / "hard")
    parent = started(folder, ["recheck", "hard/results.json"])

    def solvers():
        pids = [name for name in os.listdir("/proc") if name.isdecimal()]  # noqa: PTH208
        own = [pid for pid in pids if f"PPid:\t{parent.pid}\n" in proc(pid, "status")]
        return [pid for pid in own if "libz3" in proc(pid, "maps")]

    children = eventually(solvers)
    parent.kill()
    parent.wait()
    assert children
    assert eventually(lambda: not any(map(is_running, children)))


@pytest.mark.parametrize(
    "arguments",
    [
        *SPINNING.values(),
        ["verify", "--claims=spin.py", "--jobs=1"],
        ["loss", "--expr=log(1+abs(y-k)/y)", "--classes=2000"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_time_limit_stops_endless_work(folder, arguments):
    done = python("-m", "verifier", *arguments, "--time-limit=2", "--json", cwd=folder)
    assert (done.code, {result["verdict"] for result in done.results}) == (3, {"undecided"})


@pytest.mark.parametrize(
    ("stuck", "arguments"),
    [
        (
            "relabelling.solving.check_certificate",
            ["relabel", CASES / "tables/two_rows.csv", "--target=y"],
        ),
        ("audit.feature.greatest_fall", ["audit", ROOT / "examples/credit_model.txt"]),
        ("learning.monotone_erm.search_certificate", ["erm", "--hypotheses=0,1", "--sizes=1:2"]),
        ("experiments.tables.table_2", ["reproduce", "table2"]),
        ("rechecking.recheck.Recheck.of_file", ["recheck", ROOT / "reports/results.json"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_time_limit_stops_a_library_that_is_stuck(tmp_path, stuck, arguments):
    program = (
        "import sys, time, unittest.mock, verifier.cli\n"
        f"unittest.mock.patch('verifier.{stuck}', lambda *arguments: time.sleep(900)).start()\n"
        "sys.exit(verifier.cli.main())"
    )
    done = python("-c", program, *arguments, "--time-limit=1", "--json", cwd=tmp_path)
    assert (done.code, done.results[0]["verdict"]) == (3, "undecided")
    assert not list(tmp_path.rglob("*.csv"))


def test_the_time_limit_holds_in_python():
    result = check_loss("log(1+abs(y-k)/y)", 2000, time_limit=0.2)
    assert (result.verdict, "time limit" in result.scope) == ("undecided", True)


def test_windows_paths_keep_their_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    line = r'"C:\Program Files\node.exe" examples\pool.js'
    assert Command(line).arguments == [r"C:\Program Files\node.exe", r"examples\pool.js"]


def test_more_workers_than_a_windows_process_pool_takes():
    found = run_tasks(abs, [-1, -2, -3], jobs=100, scheduler=None)
    assert dict(found) == {-1: 1, -2: 2, -3: 3}


def test_a_process_keeps_to_one_kind_of_task():
    def next_turn(task):
        sys.turn = getattr(sys, "turn", 0) + 1
        return sys.turn

    tasks = ["a1", "b1", "a2", "c1", "b2"]
    with within(300):  # without a time limit, one job would run in this process
        found = dict(run_tasks(next_turn, tasks, 1, None, lambda task: task[0]))
    assert sorted(found, key=found.get) == ["a1", "a2", "b1", "b2", "c1"]
