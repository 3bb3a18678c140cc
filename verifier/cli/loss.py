"""`monocheck loss`."""

from pathlib import Path

import click

from verifier.cli import output
from verifier.core.errors import InputError
from verifier.core.result import ExitCode


@click.command()
@click.argument("matrix_file", type=output.INPUT_FILE, required=False)
@click.option("--expr", help="A formula in y, the true class, and k, the predicted one.")
@click.option("--classes", type=int, help="The number of classes, K, for a formula.")
@click.option(
    "--param", multiple=True, metavar="NAME=LOW:HIGH", help="A range, or a value, for a parameter."
)
@click.option("--repair", is_flag=True, help="Also find the nearest monotone loss.")
@output.sheet_option
@output.time_limit_option(60)
@output.json_option
@output.out_option
def loss(
    matrix_file: Path | None,
    expr: str | None,
    classes: int | None,
    param: tuple[str, ...],
    repair: bool,
    sheet: str | None,
    time_limit: float,
    as_json: bool,
    out: Path,
) -> ExitCode:
    """Decide whether the best decision under a loss is monotone.

    MATRIX_FILE is CSV, TSV, xlsx or JSON. Its rows are the true classes, from the lowest up.
    """
    if (matrix_file is None) == (expr is None) or (expr is not None and classes is None):
        raise InputError("give either a matrix file, or --expr together with --classes")
    parameters = {
        name: text.split(":") for name, text in output.assignments("--param", param).items()
    }
    output.prepare_reports(out, matrix_file)
    with output.private_hypothesis_home():
        from verifier.losses.check import check_loss

        result = check_loss(
            matrix_file or expr,
            classes,
            parameters=parameters,
            repair=repair,
            consequences=True,
            sheet=sheet,
            time_limit=time_limit,
        )
    code = output.publish([result], out, as_json)
    return ExitCode.OPEN if code is ExitCode.OK and "repair_undecided" in result.values else code
