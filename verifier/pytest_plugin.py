"""The pytest front. It loads in every pytest run, so it imports nothing else until it is used."""

import json
import shlex
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("monocheck", "monocheck, with --pyargs verifier")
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
        "--monocheck-time-limit", type=float, metavar="SECONDS", help="time limit of each check"
    )


def pytest_configure(config: pytest.Config) -> None:
    folder = config.getoption("monocheck_report")
    if folder is not None and not hasattr(config, "workerinput"):  # under xdist, the controller
        config.pluginmanager.register(_Reporter(config, config.invocation_params.dir / folder))


class _Reporter:
    """Collects the results that tests record as the property `monocheck`."""

    def __init__(self, config: pytest.Config, folder: Path) -> None:
        from verifier.core.errors import InputError
        from verifier.files.output import prepare_folder
        from verifier.report.files import check_reports

        try:
            check_reports(folder, force=config.getoption("monocheck_force"))
            prepare_folder(folder)
        except (InputError, OSError) as error:
            message = str(error).replace("--force", "--monocheck-force")
            raise pytest.UsageError(f"--monocheck-report: {message}") from None
        self.config, self.folder = config, folder
        self.records: dict[str, tuple[int, Any]] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        recorded = dict(report.user_properties).get("monocheck")
        if recorded is not None:
            self.records[report.nodeid] = json.loads(str(recorded))
        elif report.failed and "test_catalogue.py::test_claim[" in report.nodeid:
            from verifier.claims.runner import lost_result

            claim_id, _, method = report.nodeid.partition("[")[2].removesuffix("]").rpartition("-")
            lost = lost_result(claim_id, method)
            self.records.setdefault(report.nodeid, (-1, vars(lost)))

    def pytest_sessionfinish(self) -> None:
        if not self.records:
            return
        import msgspec

        from verifier.core.result import Result, record_run
        from verifier.report.files import write_reports

        ordered = sorted(self.records.values(), key=lambda record: record[0])
        results = [msgspec.convert(result, Result) for _, result in ordered]
        command = shlex.join(["pytest", *map(str, self.config.invocation_params.args)])
        write_reports(
            record_run(command, self.config.getoption("monocheck_seed"), results), self.folder
        )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        where = self.folder / "report.html" if self.records else "not written, as no check ran"
        terminalreporter.write_line(f"monocheck report: {where}")
