"""`monocheck list`, `verify` and `recheck`."""

import json
from pathlib import Path

import click

from verifier.cli import output
from verifier.core.result import SCHEMA, ExitCode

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
def list_claims(prefixes: tuple[str, ...], as_json: bool, out: Path | None) -> None:
    """List the claims in the catalogue."""
    with output.private_hypothesis_home():
        from verifier.claims.catalogue import select

        claims = [claim.description() for claim in select(prefixes)]
    document = json.dumps({"schema": SCHEMA, "claims": claims}, ensure_ascii=False, indent=1)
    if out is not None:
        from verifier.report.files import write_texts
        from verifier.report.pages import render_template

        page = render_template("catalogue.md.jinja", claims=claims)
        write_texts(out, {"claims.json": f"{document}\n", "claims.md": page})
    lines = (
        f"{c['id']} [{c['role']}; {', '.join(c['methods'])}]\n    {c['statement']}" for c in claims
    )
    click.echo(document if as_json else "\n".join(lines))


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
@output.json_option
@output.out_option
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
) -> ExitCode:
    """Check the papers' statements.

    An ID_PREFIX selects claims by whole parts of their id, such as ordinal.theorem-9.
    """
    with (
        output.private_hypothesis_home(),
        output.user_prints_to_stderr(),
        output.progress_bar() as progress,
    ):
        from verifier.claims import runner
        from verifier.claims.catalogue import select
        from verifier.claims.own import OwnClaims
        from verifier.engines.pools import available_cores
        from verifier.engines.settings import choose_settings

        own = OwnClaims.read(claims_file)
        settings, claims = (
            choose_settings(profile, seed, max_points, time_limit),
            select(prefixes, own),
        )
        output.prepare_reports(out)
        results = runner.verify(
            claims, settings, jobs or available_cores(), scheduler, own, out, progress
        )
    return output.publish(results, out, as_json, seed)


@click.command()
@click.argument("file", type=output.INPUT_FILE)
@claims_option
@output.json_option
@click.option("--out", type=output.FOLDER, help="Folder for reports on the recheck.")
def recheck(file: Path, claims_file: Path | None, as_json: bool, out: Path | None) -> ExitCode:
    """Recheck the witnesses and certificates in a results file, or a bare certificate."""
    with output.private_hypothesis_home():
        from verifier.claims.own import OwnClaims
        from verifier.rechecking import recheck_file

        output.prepare_reports(out, file)
        done = recheck_file(file, OwnClaims.read(claims_file))
    code = output.publish(done.results, out, as_json)
    counts = f"Rechecked {len(done.results)}; {done.nothing_to_recheck} carry nothing to recheck."
    click.echo(counts, err=as_json)
    return code
