"""A run as the terminal shows it."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from verifier.report.entries import entries_of
from verifier.report.files import HTML_FILE, RESULTS_FILE
from verifier.results.fields import counted
from verifier.results.result import Result, Results
from verifier.results.text import printable
from verifier.results.verdicts import Role, Verdict

_FEW_RESULTS = 8


def render_terminal(results: Results, folder: Path | None, claims_file: Path | None = None) -> str:
    """`folder` has the reports, if any were written. A recheck needs the user's own claims."""
    return "\n".join(_lines(results, folder, claims_file))


def _lines(results: Results, folder: Path | None, claims_file: Path | None) -> Iterator[str]:
    replay = None
    if folder is not None:
        own = [] if claims_file is None else ["--claims", str(claims_file)]
        replay = shlex.join(["monocheck", "recheck", str(folder / RESULTS_FILE), *own])
    if len(results) <= _FEW_RESULTS:
        yield from (f"\n{result.describe(replay)}" for result in results)
    else:
        yield from map(_one_line, results)
        yield from (f"\n{result.describe(replay)}" for result in _worth_showing(results))
        caveats = dict.fromkeys(result.evidence.heading.caveat for result in results)
        yield from (f"\n{printable(caveat)}" for caveat in caveats if caveat)
    yield f"\n{results.summary()}"
    if folder is not None:
        yield f"Report: {printable(str(folder / HTML_FILE))}"


def _one_line(result: Result) -> str:
    verdict = str(result.verdict)
    if result and result.verdict is Verdict.REFUTED:
        verdict += " as expected"
    elif result.evidence.heading.is_repeat:
        verdict += " (same cause)"
    cases = counted(result.cases, "case")
    return printable(f"{verdict:<20} {result.id} [{result.method}; {cases}] {result.scope}")


def _worth_showing(results: Results) -> Iterator[Result]:
    """Each surprise, and a witness for each erratum."""
    for entry in entries_of(results):
        erratum = entry.best_witness if entry.heading.role is Role.ERRATUM else None
        for result in entry.results:
            is_news = not result and not result.evidence.heading.is_repeat
            if is_news or (erratum is not None and result is erratum[0]):
                yield result
