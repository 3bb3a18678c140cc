"""`monocheck conform`."""

from pathlib import Path

import click

from verifier.cli import output
from verifier.core.errors import InputError
from verifier.core.result import ExitCode


@click.command()
@click.argument("target", required=False, metavar="[MODULE:NAME]")
@click.option("--command", help="A program that speaks JSON lines, in place of MODULE:NAME.")
@click.option(
    "--contract",
    required=True,
    help="regression-1d, regression, classification, distribution, extension, bayes or estimator.",
)
@click.option("--dtype", metavar="float64|float32", help="The type of the floats it is given.")
@click.option(
    "--supports", multiple=True, metavar="NAME=VALUE", help="Such as ties=no or max-rows=500."
)
@click.option(
    "--known", multiple=True, metavar="CHECK=REASON", help="A check that is known to fail."
)
@click.option("--call-seconds", type=float, default=60, help="How long one call may take.")
@output.seed_option
@output.time_limit_option()
@output.json_option
@output.out_option
def conform(
    target: str | None,
    command: str | None,
    contract: str,
    dtype: str | None,
    supports: tuple[str, ...],
    known: tuple[str, ...],
    call_seconds: float,
    seed: int,
    time_limit: float | None,
    as_json: bool,
    out: Path,
) -> ExitCode:
    """Test an implementation against exact answers."""
    if (target is None) == (command is None):
        raise InputError("give either MODULE:NAME or --command")
    with (
        output.private_hypothesis_home(),
        output.user_prints_to_stderr(),
        output.progress_bar() as progress,
    ):
        from verifier.conformance import Command, Supports, check_implementation
        from verifier.core.loading import load_object

        implementation = load_object(target, Path()) if target else Command(command or "")
        changes = output.assignments("--supports", supports) | ({"dtype": dtype} if dtype else {})
        output.prepare_reports(out)
        results = check_implementation(
            implementation,
            contract,
            supports=Supports.of(implementation).with_texts(changes),
            known_failures=output.assignments("--known", known),
            seed=seed,
            call_seconds=call_seconds,
            time_limit=time_limit,
            progress=progress,
        )
    return output.publish(results, out, as_json, seed)
