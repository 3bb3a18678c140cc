"""The pytest front. It loads in every pytest run, so it imports nothing else until it is used."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from verifier.execution.testing import Place
    from verifier.results.result import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("monocheck", "monocheck, for conjectures and with --pyargs verifier")
    group.addoption("--monocheck-report", metavar="DIR", help="write monocheck's reports to DIR")
    group.addoption(
        "--monocheck-force", action="store_true", help="let the reports replace other files"
    )
    group.addoption(
        "--monocheck-profile",
        default="standard",
        choices=("quick", "standard", "deep"),
        help="how hard to try (default: standard)",
    )
    group.addoption("--monocheck-seed", type=int, default=0, help="seed for all random choices")
    group.addoption("--monocheck-max-points", type=int, help="size of the two-label sweep")
    group.addoption(
        "--monocheck-time-limit", type=float, metavar="SECONDS", help="time limit of each test"
    )


def pytest_configure(config: pytest.Config) -> None:
    folder = config.getoption("monocheck_report")
    if folder is not None and not hasattr(config, "workerinput"):  # under xdist, the controller
        config.pluginmanager.register(_Reporter(config, config.invocation_params.dir / folder))


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> list[pytest.Item] | None:
    if "verifier.conjectures.declaring" not in sys.modules:
        return None
    from verifier.conjectures.testing import items_for

    return items_for(collector, name, obj) or None


class _Reporter:
    """Collects the results that tests record as the property `monocheck`."""

    def __init__(self, config: pytest.Config, folder: Path) -> None:
        from verifier.claims.catalogue import catalogue
        from verifier.core.errors import InputError
        from verifier.files.output import prepare_folder
        from verifier.report.files import check_reports, check_scripts

        force = config.getoption("monocheck_force")
        try:
            check_reports(folder, force=force)
            check_scripts(folder, (c.id for c in catalogue().values() if c.has_proof), force)
            prepare_folder(folder)
        except (InputError, OSError) as error:
            message = str(error).replace("--force", "--monocheck-force")
            raise pytest.UsageError(f"--monocheck-report: {message}") from None
        self.config = config
        self.folder = folder
        # For each test, its place in the report and its results.
        self.results: dict[str, tuple[Place, list[Result]]] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        recorded = dict(report.user_properties).get("monocheck")
        if recorded is not None:
            self.results[report.nodeid] = _read_recorded(str(recorded))
        elif report.failed and "test_catalogue.py::test_claim[" in report.nodeid:
            from verifier.claims.catalogue import catalogue
            from verifier.execution.runner import lost_result

            claim_id, _, method = report.nodeid.partition("[")[2].removesuffix("]").rpartition("-")
            lost = lost_result(catalogue()[claim_id], method)
            self.results.setdefault(report.nodeid, (("", -1), [lost]))

    def pytest_sessionfinish(self) -> None:
        if not self.results:
            return
        from verifier.report.files import write_reports
        from verifier.results.run import record_run

        ordered = sorted(self.results.values(), key=lambda placed: placed[0])
        command = shlex.join(["pytest", *map(str, self.config.invocation_params.args)])
        seed = self.config.getoption("monocheck_seed")
        results = [result for _, own in ordered for result in own]
        write_reports(record_run(command, seed, results), self.folder)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        where = self.folder / "report.html" if self.results else "not written, as no check ran"
        terminalreporter.write_line(f"monocheck report: {where}")


def _read_recorded(recorded: str) -> tuple[Place, list[Result]]:
    import msgspec

    from verifier.conjectures.declaring import ID_PREFIX
    from verifier.conjectures.testing import outline
    from verifier.execution.testing import Place
    from verifier.rechecking.kinds import read_evidence
    from verifier.results.record import Record
    from verifier.results.result import Result

    place, records = msgspec.json.decode(recorded, type=tuple[Place, list[Record]])
    own = {record.id: outline(record) for record in records if record.id.startswith(ID_PREFIX)}
    return place, [Result.of(record, read_evidence(record, own)) for record in records]
