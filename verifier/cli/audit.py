"""`monocheck audit`."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from verifier.cli import output
from verifier.cli.ranges import RangeOfName, ends_by_name
from verifier.core.errors import InputError
from verifier.core.time_limit import deadline_after
from verifier.results.budget import UNFINISHED, results_by
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.verdicts import ExitCode

if TYPE_CHECKING:
    from verifier.audit import Domain
    from verifier.audit.opening import Audit, Request
    from verifier.audit.repair.job import RepairJob
    from verifier.audit.repair.target import Target

_STATEMENT = "The model is monotone in each feature that was asked for."
_REPAIR_STATEMENT = "The model is repaired, and the new one is written."
# Loading a model's library takes about this long, however short the limit is.
_LOADING_SECONDS = 0.8


@click.command()
@click.argument("model", type=output.INPUT_FILE)
@click.option(
    "--increasing", multiple=True, metavar="A,B", help="In place of the stored constraints."
)
@click.option(
    "--decreasing", multiple=True, metavar="A,B", help="In place of the stored constraints."
)
@click.option(
    "--data",
    type=output.INPUT_FILE,
    help="A table, to count the rows that a fall or a repair affects.",
)
@click.option(
    "--cutoff",
    type=float,
    metavar="VALUE",
    help="With --data, count the decisions that flip at this probability or prediction.",
)
@click.option(
    "--range",
    "ranges",
    multiple=True,
    type=RangeOfName(),
    callback=ends_by_name,
    metavar="A=LOW:HIGH",
    help="Either end may be empty.",
)
@click.option("--integer", multiple=True, metavar="A,B", help="Features that are whole numbers.")
@click.option(
    "--never-missing", multiple=True, metavar="A,B", help="Features that always have a value."
)
@click.option("--classes", metavar="a,b,c", help="The model's classes, from the lowest up.")
@click.option(
    "--missing",
    type=float,
    metavar="VALUE",
    help="The number that stands for missing, for a model whose file leaves that open.",
)
@click.option(
    "--trees",
    type=click.Choice(["all", "best"]),
    help="If training stopped early: all trees, or those up to the best round.  [default: all]",
)
@click.option(
    "--ordered-outputs",
    is_flag=True,
    help="Also decide whether quantiles or cumulative probabilities ever cross.",
)
@click.option(
    "--repair", is_flag=True, help="Refit the leaves so that the model is monotone, and audit that."
)
@output.table_file_option("With --repair, where to write the repaired model.")
@output.table_options
@output.header_option
@output.seed_option
@click.option("--time-limit", type=float, default=30, metavar="SECONDS", help="For each feature.")
@output.report_options
def audit(
    model: Path,
    increasing: tuple[str, ...],
    decreasing: tuple[str, ...],
    data: Path | None,
    cutoff: float | None,
    ranges: dict[str, tuple[str, ...]],
    integer: tuple[str, ...],
    never_missing: tuple[str, ...],
    classes: str | None,
    missing: float | None,
    trees: str | None,
    ordered_outputs: bool,
    repair: bool,
    file: Path | None,
    sheet: str | None,
    encoding: str | None,
    delimiter: str | None,
    header: bool | None,
    seed: int,
    time_limit: float,
    as_json: bool,
    out: Path,
    force: bool,
) -> ExitCode:
    """Prove or refute that a trained model is monotone.

    MODEL is a file of boosted trees, as their library saves it. Any other file is refused with a
    list of the formats that are read.
    """
    deadline = deadline_after(time_limit) + _LOADING_SECONDS
    if repair != (file is not None):
        raise InputError("--repair and -o FILE go together: the repaired model is written there")
    target = None if file is None else _checked_target(file, out, force, model, data)
    output.prepare_reports(out, force, model, data)

    def request() -> Request:
        from verifier.audit.data import Data
        from verifier.audit.opening import Request
        from verifier.audit.readers.options import ModelOptions
        from verifier.files.grid import ReadOptions

        reading = ReadOptions(sheet, encoding, delimiter, header)
        options = ModelOptions(
            data=None if data is None else Data(data, reading),
            domains=list(_domains(ranges, integer, never_missing)),
            classes=None if classes is None else output.names(classes),
            missing=missing,
            trees=trees,
            ordered_outputs=ordered_outputs,
        )
        rising = output.names(*increasing)
        falling = output.names(*decreasing)
        return Request(options, rising, falling, seed, cutoff)

    @cache
    def opened() -> Audit:
        from verifier.audit.opening import Audit

        return repair_job().audit if repair else Audit.open(model, request())

    @cache
    def repair_job() -> RepairJob:
        from verifier.audit.repair.job import RepairJob

        return RepairJob.open(model, request(), target)

    def just_open() -> list[Result]:
        opened()
        return []

    files: dict[Path, bytes] = {}

    def work() -> Iterable[Result]:
        if not repair:
            return opened().results(time_limit)
        repaired, written = repair_job().run(time_limit)
        files.update(written)
        return repaired.results

    rest = ResultBuilder("audit.unfinished", _REPAIR_STATEMENT if repair else _STATEMENT)
    with output.user_prints_to_stderr():
        # Opening counts against the first part's time, and shows how many more there are.
        results = results_by(deadline, rest, just_open)
        if not results:
            if later_parts := opened().parts - 1:
                deadline += later_parts * time_limit
            results = results_by(deadline, rest, work)
    if repair and results[-1].method == UNFINISHED:  # nothing may speak of a file that is not there
        return output.publish(results[-1:], out, as_json, seed)
    return output.publish(results, out, as_json, seed, other_files=files)


def _checked_target(file: Path, out: Path, force: bool, *inputs: Path | None) -> Target:
    from verifier.audit.repair.target import Target

    output.check_output_place(file, out)
    target = Target(file, list(filter(None, inputs)), force)
    target.check_place()
    return target


def _domains(
    ranges: dict[str, tuple[str, ...]], integer: tuple[str, ...], never_missing: tuple[str, ...]
) -> Iterator[tuple[str, Domain]]:
    from verifier.audit import Domain

    for name in output.names(*integer):
        yield name, Domain(integer=True)
    for name in output.names(*never_missing):
        yield name, Domain(missing=False)
    for name, (low, high) in ranges.items():
        yield name, Domain(low or Domain.low, high or Domain.high)
