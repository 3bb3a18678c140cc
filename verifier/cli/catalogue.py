"""`monocheck list`, `verify` and `recheck`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from verifier.cli import output
from verifier.core.time_limit import deadline_after, within
from verifier.results.budget import UNFINISHED, results_by
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.run import SCHEMA
from verifier.results.verdicts import ExitCode, Verdict

claims_option = click.option(
    "--claims",
    "claims_file",
    type=output.INPUT_FILE,
    help="A Python file of your own claims, to run.",
)


@click.command("list")
@click.argument("prefixes", nargs=-1, metavar="[ID_PREFIX]...")
@output.json_option
@click.option("--out", type=output.FOLDER, help="Folder for claims.json and claims.md.")
@output.force_option
def list_claims(prefixes: tuple[str, ...], as_json: bool, out: Path | None, force: bool) -> None:
    """List the claims in the catalogue."""
    with output.private_hypothesis_home():
        from verifier.claims.catalogue import select

        claims = [claim.description() for claim in select(prefixes)]
    document = json.dumps({"schema": SCHEMA, "claims": claims}, ensure_ascii=False, indent=1)
    if out is not None:
        from verifier.files.output import prepare_folder, write_files
        from verifier.report.files import CATALOGUE_FILES, check_reports
        from verifier.report.pages import render_template

        page = render_template("catalogue.md.jinja", claims=claims)
        check_reports(out, force=force, names=CATALOGUE_FILES)
        prepare_folder(out)
        write_files(
            {out / "claims.json": f"{document}\n".encode(), out / "claims.md": page.encode()}
        )
    lines = (
        f"{c['id']} [{c['role']}; {', '.join(c['methods'])}]\n    {c['statement']}" for c in claims
    )
    output.show(document if as_json else "\n".join(lines))


@click.command()
@click.argument("prefixes", nargs=-1, metavar="[ID_PREFIX]...")
@click.option(
    "--profile", default="standard", metavar="quick|standard|deep", help="How hard to try."
)
@click.option(
    "--max-points", type=int, help="Size of the two-label sweep, in place of the profile's."
)
@click.option(
    "--jobs", type=click.IntRange(1, 1024), help="Worker processes.  [default: all cores]"
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, not on local processes."
)
@claims_option
@output.seed_option
@output.time_limit_option()
@output.report_options
def verify(
    prefixes: tuple[str, ...],
    profile: str,
    max_points: int | None,
    jobs: int | None,
    scheduler: str | None,
    claims_file: Path | None,
    seed: int,
    time_limit: float | None,
    as_json: bool,
    out: Path,
    force: bool,
) -> ExitCode:
    """Check the papers' statements.

    An ID_PREFIX selects claims by whole parts of their id, such as ordinal.theorem-9.
    """
    with (
        within(time_limit),
        output.private_hypothesis_home(),
        output.user_prints_to_stderr(),
        output.progress_bar() as progress,
    ):
        from verifier.claims.catalogue import catalogue, select
        from verifier.core.cores import available_cores
        from verifier.engines.settings import choose_settings
        from verifier.execution import runner
        from verifier.execution.own_claims import OwnClaims
        from verifier.report.files import check_scripts

        source: runner.ClaimSource = OwnClaims.read(claims_file) if claims_file else catalogue
        settings = choose_settings(profile, seed, max_points)
        claims = select(prefixes, source())
        output.prepare_reports(out, force, claims_file)
        check_scripts(out, (claim.id for claim in claims if claim.has_proof), force)
        results = runner.verify(
            claims, source, settings, jobs or available_cores(), scheduler, out, progress
        )
    return output.publish(results, out, as_json, seed, claims_file=claims_file)


@click.command()
@click.argument("file", type=output.INPUT_FILE)
@claims_option
@click.option(
    "--solver",
    type=click.Choice(["z3", "cvc5"], case_sensitive=False),
    default="z3",
    help="With cvc5, that solver must also confirm every step of each proof.",
)
@output.time_limit_option()
@output.json_option
@click.option("--out", type=output.FOLDER, help="Folder for reports on the recheck.")
@output.force_option
def recheck(
    file: Path,
    claims_file: Path | None,
    solver: str,
    time_limit: float | None,
    as_json: bool,
    out: Path | None,
    force: bool,
) -> ExitCode:
    """Check a results file, or a bare certificate, trusting nothing in it but its evidence."""
    deadline = deadline_after(time_limit)
    output.prepare_reports(out, force, file, claims_file)
    from verifier.engines.proofs.replay import require_cvc5
    from verifier.rechecking.recheck import Recheck

    if solver == "cvc5":
        require_cvc5()
    checking = Recheck(on_cvc5=solver == "cvc5")

    def work() -> Iterator[Result]:
        if claims_file is not None:
            from verifier.execution.own_claims import OwnClaims

            checking.own = OwnClaims.read(claims_file)()
        return checking.of_file(file)

    rest = ResultBuilder("recheck.unfinished", "The rest of the evidence is sound.")
    with output.private_hypothesis_home(), output.user_prints_to_stderr():
        results = results_by(deadline, rest, work)
    code = output.publish(results, out, as_json)
    finished = [result for result in results if result.method != UNFINISHED]
    counts = _counts_in_words(len(finished), checking.passed_over)
    if as_json:
        click.echo(counts, err=True)
    else:
        output.show(counts)
    return code


def _counts_in_words(rechecked: int, passed_over: Counter[Verdict]) -> str:
    counts = f"Rechecked {rechecked}; {passed_over.total()} carry nothing to recheck."
    if not passed_over:
        return counts
    kinds = ", ".join(f"{passed_over[v]} {v}" for v in Verdict if passed_over[v])
    return f"{counts}\nNot confirmed, since only a new run can show them: {kinds}."
