"""`monocheck list`, `verify` and `recheck`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from verifier.cli import output
from verifier.cli.running import results_by
from verifier.core.result import SCHEMA, ExitCode, Result
from verifier.core.time_limit import deadline_after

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
    deadline = deadline_after(time_limit)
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
        settings = replace(choose_settings(profile, seed, max_points), deadline=deadline)
        claims = select(prefixes, own)
        output.prepare_reports(out, force, claims_file)
        results = runner.verify(
            claims, settings, jobs or available_cores(), scheduler, own, out, progress
        )
    return output.publish(results, out, as_json, seed)


@click.command()
@click.argument("file", type=output.INPUT_FILE)
@claims_option
@output.time_limit_option()
@output.json_option
@click.option("--out", type=output.FOLDER, help="Folder for reports on the recheck.")
@output.force_option
def recheck(
    file: Path,
    claims_file: Path | None,
    time_limit: float | None,
    as_json: bool,
    out: Path | None,
    force: bool,
) -> ExitCode:
    """Recheck the witnesses and certificates in a results file, or a bare certificate."""
    deadline = deadline_after(time_limit)
    output.prepare_reports(out, force, file, claims_file)
    counts = []

    def work() -> Iterator[Result]:
        from verifier.claims.own import OwnClaims
        from verifier.rechecking import recheck_file

        done = recheck_file(file, OwnClaims.read(claims_file))
        counts.append(
            f"Rechecked {len(done.results)}; {done.nothing_to_recheck} carry nothing to recheck."
        )
        yield from done.results

    with output.private_hypothesis_home():
        results = results_by(deadline, "recheck.unfinished", "The evidence is sound.", work)
    code = output.publish(results, out, as_json)
    for line in counts:
        if as_json:
            click.echo(line, err=True)
        else:
            output.show(line)
    return code
