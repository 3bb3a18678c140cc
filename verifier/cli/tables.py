"""`monocheck relabel` and `reproduce`."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click

from verifier.cli import output
from verifier.core.errors import InputError, UndecidedError
from verifier.core.result import ExitCode, Expected, Result, Verdict


@click.command()
@click.argument("data", type=output.INPUT_FILE)
@click.option("--target", required=True, metavar="COL", help="The column of labels.")
@click.option(
    "--decreasing", multiple=True, metavar="A,B", help="Features in which less is better."
)
@click.option("--ignore", multiple=True, metavar="A,B", help="Columns that are not features.")
@click.option(
    "--order", multiple=True, metavar="COL=a,b,c", help="A column's words, from low to high."
)
@click.option("--weight", metavar="COL", help="The column of row weights.")
@click.option(
    "--loss", default="absolute", help="absolute, squared, zero-one, linear:ALPHA or a matrix file."
)
@click.option(
    "-o",
    "--output",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The repaired table.  [default: relabelled.csv among the reports]",
)
@output.sheet_option
@output.json_option
@output.out_option
def relabel(
    data: Path,
    target: str,
    decreasing: tuple[str, ...],
    ignore: tuple[str, ...],
    order: tuple[str, ...],
    weight: str | None,
    loss: str,
    file: Path | None,
    sheet: str | None,
    as_json: bool,
    out: Path,
) -> ExitCode:
    """Measure how inconsistent a table is, and repair its labels optimally."""
    from verifier.files.records import Records
    from verifier.relabelling.relabel import Request
    from verifier.relabelling.relabel import relabel as repair
    from verifier.relabelling.writing import write_table
    from verifier.report.files import REPORT_FILES

    file, inputs = (
        file or out / "relabelled.csv",
        [path for path in (data, Path(loss)) if path.is_file()],
    )
    if any(file.exists() and file.samefile(path) for path in inputs):
        raise InputError(f"{file} is an input, and is never overwritten; choose another -o")
    if file.resolve() in [(out / name).resolve() for name in REPORT_FILES]:
        raise InputError(f"{file} is one of the reports; choose another -o")
    orders = {
        name: output.names(words) for name, words in output.assignments("--order", order).items()
    }
    request = Request(
        target, output.names(*decreasing), output.names(*ignore), orders, weight, loss
    )
    records = Records.read(data, sheet)
    done = repair(records, request)
    output.prepare_reports(out, *inputs)
    write_table(records, done.columns, data, file)
    return output.publish(
        [replace(done.result, values=done.result.values | {"written_to": str(file)})], out, as_json
    )


@click.command()
@click.argument("table", type=click.Choice(["table1", "table2", "table4"]))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of data sets, for table4.",
)
@click.option("--short", is_flag=True, help="A run of seconds, with fewer settings and repeats.")
@output.seed_option
@output.time_limit_option()
@output.json_option
@output.out_option
def reproduce(
    table: str,
    data: Path | None,
    short: bool,
    seed: int,
    time_limit: float | None,
    as_json: bool,
    out: Path,
) -> ExitCode:
    """Measure a table of the ordinal classification paper again."""
    from verifier.engines.settings import choose_settings
    from verifier.experiments import tables

    if table != "table2" and find_spec("sklearn") is None:
        raise InputError("this table needs scikit-learn; install the extra `sklearn`")
    if (table == "table4") != (data is not None):
        raise InputError("table4, and only table4, needs --data")
    tick = choose_settings(seed=seed, time_limit=time_limit).seconds_left
    measure = (
        partial(tables.table_4, data)
        if data
        else tables.table_1
        if table == "table1"
        else tables.table_2
    )
    output.prepare_reports(out)
    try:
        results = measure(seed, short, tick)
    except UndecidedError as error:
        scope = f"nothing shown, because {error}"
        results = [
            Result(
                f"reproduce.{table}",
                "The table is measured.",
                Expected.HOLDS,
                "experiment",
                Verdict.UNDECIDED,
                scope,
                0,
                0,
            )
        ]
    return output.publish(results, out, as_json, seed)
