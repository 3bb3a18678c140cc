"""`monocheck loss`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from verifier.cli import output
from verifier.cli.running import UNFINISHED, results_by
from verifier.core.errors import InputError
from verifier.core.result import ExitCode, Result
from verifier.core.time_limit import RAN_OUT, deadline_after


@click.command()
@click.argument("matrix_file", type=output.INPUT_FILE, required=False)
@click.option("--expr", help="A formula in y, the true class, and k, the predicted one.")
@click.option("--classes", type=int, help="The number of classes, K, for a formula.")
@click.option(
    "--param", multiple=True, metavar="NAME=LOW:HIGH", help="A range, or a value, for a parameter."
)
@click.option("--repair", is_flag=True, help="Also find the nearest monotone loss.")
@output.true_class_option
@output.table_options
@output.time_limit_option(60)
@output.report_options
def loss(
    matrix_file: Path | None,
    expr: str | None,
    classes: int | None,
    param: tuple[str, ...],
    repair: bool,
    true_class: str | None,
    sheet: str | None,
    encoding: str | None,
    delimiter: str | None,
    time_limit: float,
    as_json: bool,
    out: Path,
    force: bool,
) -> ExitCode:
    """Decide whether the best decision under a loss is monotone.

    MATRIX_FILE is a table of costs. Its rows are the true classes, from the lowest up.
    """
    if (matrix_file is None) == (expr is None) or (expr is not None and classes is None):
        raise InputError("give either a matrix file, or --expr together with --classes")
    parameters = {
        name: text.split(":") for name, text in output.assignments("--param", param).items()
    }
    deadline = deadline_after(time_limit)
    output.prepare_reports(out, force, matrix_file)
    from verifier.files.grid import ReadOptions
    from verifier.losses.check import LOSS_ID, STATEMENT, growing_result
    from verifier.losses.reading import read_given

    def stages() -> Iterator[Result]:
        options = ReadOptions(sheet, encoding, delimiter)
        given = read_given(matrix_file or expr, classes, parameters, options, true_class)
        return growing_result(given, repair, consequences=True)

    with output.private_hypothesis_home():
        *earlier, result = results_by(deadline, LOSS_ID, STATEMENT, stages)
    if earlier and result.method == UNFINISHED:  # the verdict came in time, but not an extra
        values = earlier[-1].values
        lacks_repair = repair and values.keys().isdisjoint({"repaired", "repair_undecided"})
        extra = "repair_undecided" if lacks_repair else "consequences_not_searched"
        result = replace(earlier[-1], values={**values, extra: RAN_OUT})
    code = output.publish([result], out, as_json)
    return ExitCode.OPEN if code is ExitCode.OK and "repair_undecided" in result.values else code
