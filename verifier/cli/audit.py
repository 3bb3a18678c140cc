"""`monocheck audit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from verifier.cli import output
from verifier.cli.running import results_by
from verifier.core.errors import InputError
from verifier.core.result import ExitCode, Result
from verifier.core.time_limit import deadline_after

if TYPE_CHECKING:
    from verifier.audit import Domain
    from verifier.audit.run import Audit

_STATEMENT = "The model is monotone in each feature that was asked for."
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
    "--data", type=output.INPUT_FILE, help="A table, to count the rows that a fall affects."
)
@click.option(
    "--range", "ranges", multiple=True, metavar="A=LOW:HIGH", help="Either end may be empty."
)
@click.option("--integer", multiple=True, metavar="A,B", help="Features that are whole numbers.")
@click.option(
    "--never-missing", multiple=True, metavar="A,B", help="Features that always have a value."
)
@click.option("--classes", metavar="a,b,c", help="The model's classes, from the lowest up.")
@click.option(
    "--missing", type=float, metavar="VALUE", help="The number that XGBoost takes as missing."
)
@click.option(
    "--trees",
    type=click.Choice(["all", "best"]),
    help="If training stopped early: all trees, or those up to the best round.  [default: all]",
)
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
    ranges: tuple[str, ...],
    integer: tuple[str, ...],
    never_missing: tuple[str, ...],
    classes: str | None,
    missing: float | None,
    trees: str | None,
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

    MODEL is LightGBM text, XGBoost JSON or UBJ, or CatBoost JSON or cbm.
    """
    deadline = deadline_after(time_limit) + _LOADING_SECONDS
    output.prepare_reports(out, force, model, data)
    loaded: list[Audit] = []

    def load() -> list[Result]:
        from verifier.audit.data import Data
        from verifier.audit.readers.options import ModelOptions
        from verifier.audit.run import Audit
        from verifier.files.grid import ReadOptions

        reading = ReadOptions(sheet, encoding, delimiter, header)
        options = ModelOptions(
            data=None if data is None else Data(data, reading),
            domains=list(_domains(ranges, integer, never_missing)),
            classes=None if classes is None else output.names(classes),
            missing=missing,
            trees=trees,
        )
        loaded.append(
            Audit(model, options, output.names(*increasing), output.names(*decreasing), seed)
        )
        return []

    with output.user_prints_to_stderr():
        results = results_by(deadline, "audit.unfinished", _STATEMENT, load)
        if len(results) == 0:
            deadline += time_limit * (len(loaded[0].directions) - 1)
            results = results_by(
                deadline, "audit.unfinished", _STATEMENT, lambda: loaded[0].results(time_limit)
            )
    return output.publish(results, out, as_json, seed)


def _domains(
    ranges: tuple[str, ...], integer: tuple[str, ...], never_missing: tuple[str, ...]
) -> Iterator[tuple[str, "Domain"]]:
    from verifier.audit import Domain

    for name in output.names(*integer):
        yield name, Domain(integer=True)
    for name in output.names(*never_missing):
        yield name, Domain(missing=False)
    for name, text in output.assignments("--range", ranges).items():
        if text.count(":") != 1:
            raise InputError("--range takes NAME=LOW:HIGH")
        low, high = map(str.strip, text.split(":"))
        yield name, Domain(low or Domain.low, high or Domain.high)
