"""The Markdown and HTML reports."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2

from verifier.core import wording
from verifier.core.result import Result, Run, Status
from verifier.report import hasse, plots, simplex

_ERRATA = ("erratum", "slip")


@dataclass(frozen=True)
class Entry:
    """The results of one claim."""

    results: list[Result]

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def role(self) -> str:
        return str(self.first.values.get("role", "statement"))

    @property
    def status(self) -> Status:
        statuses = {result.status for result in self.results}
        return next(
            (s for s in (Status.CONTRADICTED, Status.OPEN) if s in statuses), Status.AS_EXPECTED
        )

    @property
    def witnessed(self) -> Result | None:
        """The result whose witness is best to show: one known to be smallest, if there is any."""
        having = [result for result in self.results if result.witness]
        return min(having, key=lambda result: result.method != "exhaustive", default=None)


def _entries(results: Sequence[Result]) -> list[Entry]:
    by_id: dict[str, list[Result]] = {}
    for result in results:
        by_id.setdefault(result.id, []).append(result)
    return [Entry(group) for group in by_id.values()]


def escape_markdown(value: Any) -> str:
    """Text that stays text inside a line of Markdown, a table cell included."""
    return re.sub(
        r"([\\`*_\[\]<>|&~$]|(?<=\w):(?=//)|^[#+=-])", r"\\\1", wording.printable(str(value))
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("verifier.report"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "md": escape_markdown,
        "thousands": "{:,}".format,
        "witness_lines": wording.witness_lines,
        "listed_values": wording.listed_values,
        "bayes_regions": simplex.bayes_regions,
        "witness_points": simplex.witness_points,
        "diagrams": hasse.diagrams,
        "curves_image": plots.curves_image,
    }
    return environment


def render_template(name: str, **values: Any) -> str:
    return _environment().get_template(name).render(values)


def _render(name: str, run: Run) -> str:
    entries = _entries(run.results)
    return render_template(
        name,
        run=run,
        entries=entries,
        summary=wording.summary(run.results),
        errata=sorted(
            (e for e in entries if e.role in _ERRATA), key=lambda e: _ERRATA.index(e.role)
        ),
        # A false neighbour that was duly refuted says nothing about the paper.
        headline=[
            e for e in entries if e.role != "false neighbour" or e.status != Status.AS_EXPECTED
        ],
    )


def render_markdown(run: Run) -> str:
    return _render("report.md.jinja", run)


def render_html(run: Run) -> str:
    return _render("report.html.jinja", run)
