"""What all commands share: their options, the progress bar, and how they publish results."""

import csv
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from pathlib import Path

import click

from verifier.core.errors import InputError
from verifier.results.result import Result
from verifier.results.run import record_run
from verifier.results.text import printable
from verifier.results.verdicts import ExitCode

LATEST = Path("reports/latest")
FOLDER = click.Path(file_okay=False, path_type=Path)
INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")
force_option = click.option(
    "--force", is_flag=True, help="Overwrite files that monocheck did not write."
)
seed_option = click.option("--seed", type=int, default=0, help="Seed for all random choices.")
header_option = click.option(
    "--header/--no-header",
    default=None,
    help="Whether the table's first row names its columns. If not, they are 1, 2, ...",
)
matrix_header_option = click.option(
    "--header/--no-header",
    default=None,
    help="Whether a first row of numbers names the columns. If not, every number is a cost.",
)
true_class_option = click.option(
    "--true-class",
    type=click.Choice(["rows", "columns"]),
    help="The side of a loss matrix that has the true classes; in JSON, rows are the outer keys.",
)


def table_file_option[Command: Callable[..., object]](meaning: str) -> Callable[[Command], Command]:
    file = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", "file", type=file, help=meaning)


def report_options[Command: Callable[..., object]](command: Command) -> Command:
    out_option = click.option("--out", type=FOLDER, default=LATEST, help="Folder for the reports.")
    return json_option(out_option(force_option(command)))


def table_options[Command: Callable[..., object]](command: Command) -> Command:
    sheet = click.option("--sheet", help="The sheet to read, if a workbook has several.")
    encoding = click.option("--encoding", help="Of a text table, such as cp1250.")
    delimiter = click.option("--delimiter", help="Of a text table: a character, tab or space.")
    return sheet(encoding(delimiter(command)))


def time_limit_option[Command: Callable[..., object]](
    default: float | None = None,
) -> Callable[[Command], Command]:
    meaning = "Leave what is unfinished undecided."
    return click.option(
        "--time-limit", type=float, default=default, metavar="SECONDS", help=meaning
    )


def assignments(option: str, texts: Sequence[str]) -> dict[str, str]:
    """From repeated NAME=VALUE options."""
    pairs = [text.partition("=") for text in texts]
    found = {name.strip(): value.strip() for name, _, value in pairs}
    if len(found) != len(pairs) or not all(name and value for name, value in found.items()):
        raise InputError(f"{option} takes NAME=VALUE, once for each name")
    return found


def names(*texts: str) -> list[str]:
    """From lists with commas; a name that holds one goes in double quotes."""
    rows = csv.reader(texts, skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def user_prints_to_stderr() -> AbstractContextManager[object]:
    """What a user's code prints must not land in the middle of our JSON."""
    return redirect_stdout(sys.stderr)


def prepare_reports(out: Path | None, force: bool, *inputs: Path | None) -> None:
    """Fail before a long run if the reports cannot be written, or would replace a user's file."""
    from verifier.files.output import prepare_folder
    from verifier.report.files import check_reports

    if out is not None:
        check_reports(out, filter(None, inputs), force)
        prepare_folder(out)


def check_output_place(file: Path, out: Path) -> None:
    """Fail before a long run if nothing can be written there beside the reports."""
    from verifier.report.files import REPORT_FILES

    if file.resolve() in [(out / name).resolve() for name in REPORT_FILES]:
        raise InputError(f"{file} is one of the reports; choose another -o")
    if file.resolve().parent != out.resolve() and not file.resolve().parent.is_dir():
        raise InputError(f"the folder of {file} does not exist")


def check_table_file(file: Path, out: Path) -> None:
    """The same, and if no table can be written under this name."""
    from verifier.files.writing import check_format

    check_output_place(file, out)
    check_format(file)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """On stderr. It starts at the first update, after any workers have been forked."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    label = TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, label, console=console, transient=True)
    task = bar.add_task("")
    tenths = 0

    def update(done: int, total: int, description: str) -> None:
        nonlocal tenths
        if console.is_terminal:
            bar.start()
            bar.update(task, completed=done, total=total, description=description)
        elif 10 * done // total > tenths and total >= 10:
            tenths = 10 * done // total
            click.echo(f"{done} of {total} done", err=True)

    try:
        yield update
    finally:
        if console.is_terminal:
            bar.stop()


@contextmanager
def private_hypothesis_home() -> Iterator[None]:
    """Hypothesis writes a `.hypothesis` folder even without a database; keep it out of the way."""
    with tempfile.TemporaryDirectory(prefix="monocheck-", ignore_cleanup_errors=True) as home:
        os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", home)
        try:
            yield
        finally:
            if os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] == home:
                del os.environ["HYPOTHESIS_STORAGE_DIRECTORY"]


def publish(
    results: Sequence[Result],
    out: Path | None,
    as_json: bool,
    seed: int = 0,
    other_files: Mapping[Path, bytes] | None = None,
    claims_file: Path | None = None,
) -> ExitCode:
    """Write the reports, print the results, and give the exit code."""
    from verifier.report.files import render_json, write_reports
    from verifier.report.terminal import render_terminal

    command = printable(shlex.join(["monocheck", *click.get_current_context().obj]))
    run = record_run(command, seed, results)
    if out is not None:
        write_reports(run, out, other_files)
    show(render_json(run).rstrip() if as_json else render_terminal(run.results, out, claims_file))
    return run.results.exit_code


def show(text: str) -> None:
    """A reader that has seen enough, as `head` has, must not change the exit code."""
    try:
        click.echo(text)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
