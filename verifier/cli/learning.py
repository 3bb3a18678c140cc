"""`monocheck curve` and `erm`."""

from pathlib import Path

import click

from verifier.cli import output
from verifier.core.errors import InputError
from verifier.core.result import ExitCode


@click.command()
@click.argument("problem_file", type=output.INPUT_FILE)
@click.option("--up-to", type=int, required=True, help="The largest sample size.")
@click.option(
    "--start", type=int, help="The smallest sample size.  [default: 0 for an ERM, else 1]"
)
@click.option("--search", is_flag=True, help="Look for probabilities that make the curve rise.")
@click.option("--samples", type=int, help="Estimate by Monte Carlo, with this many sets a size.")
@click.option("--run-code", is_flag=True, help="Run the Python that the problem file names.")
@output.seed_option
@output.time_limit_option(600)
@output.json_option
@output.out_option
def curve(
    problem_file: Path,
    up_to: int,
    start: int | None,
    search: bool,
    samples: int | None,
    run_code: bool,
    seed: int,
    time_limit: float,
    as_json: bool,
    out: Path,
) -> ExitCode:
    """Compute a learner's exact learning curve, and say where it rises."""
    if search and samples is not None:
        raise InputError("--search is exact, so it does not go with --samples")
    with output.private_hypothesis_home(), output.user_prints_to_stderr():
        from verifier.learning.curve import curve_of, read_sizes
        from verifier.learning.problem import Problem

        problem = Problem.from_file(problem_file, run_code)
        sizes = read_sizes(problem, start, up_to)
        output.prepare_reports(out, problem_file)
        if search:
            from verifier.learning.search import search as find

            result = find(problem, sizes, seed, time_limit)
        else:
            result = curve_of(problem, sizes, samples, seed, time_limit).result
    return output.publish([result], out, as_json, seed)


@click.command()
@click.option(
    "--hypotheses", required=True, metavar="00,01,11", help="Each one's label at each point."
)
@click.option("--sizes", required=True, metavar="FROM:TO", help="The range of sample sizes.")
@output.time_limit_option(60)
@output.json_option
@output.out_option
def erm(hypotheses: str, sizes: str, time_limit: float, as_json: bool, out: Path) -> ExitCode:
    """Decide whether a finite class has an ERM whose curve never rises."""
    from verifier.core.exact import whole
    from verifier.learning.monotone_erm import check_erm

    if sizes.count(":") != 1:
        raise InputError("--sizes takes FROM:TO, such as 1:3")
    first, last = (whole(size, "a size") for size in sizes.split(":"))
    output.prepare_reports(out)
    return output.publish(
        [check_erm(output.names(hypotheses), first, last, time_limit)], out, as_json
    )
