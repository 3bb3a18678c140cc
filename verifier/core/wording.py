"""Results as plain text, for the terminal, for failing tests and for the reports."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

from verifier.core.result import Result, Status, Verdict, count_statuses

_LONGEST_LIST = 20
_LONGEST_ROW = 24
# Values that the pages present in their own way, or that only programs need.
_NOT_LISTED = {
    *("source", "role", "correction", "fewest_points", "curves", "quantity", "error_rate"),
    *("posets", "cases_on_posets", "tied_preorders", "cases_on_tied_preorders"),
    *("risks", "axis", "marked", "needs_proof", "question", "feature", "direction"),
    *("heat_map", "consequences", "explanation", "end_points", "snippet"),
    *("headline", "cause", "judged_with", "categories"),
}
_ONE_ITEM_A_LINE = ("left_out", "notes", "violating_pairs", "region", "domain", "read_as", "orders")


def printable(text: str) -> str:
    """Control characters would steer a terminal, and XML forbids them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def inline(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(inline, value))})"
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {inline(item)}" for key, item in value.items())
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "missing" if value is None else printable(_short(str(value), digits=20))


def is_order(value: Any) -> bool:
    return isinstance(value, Mapping) and {"points", "edges"} <= value.keys()


def _cells(values: Sequence[Any]) -> list[str]:
    rest = [f"and {len(values) - _LONGEST_ROW} more"] * (len(values) > _LONGEST_ROW)
    return [*map(inline, values[:_LONGEST_ROW]), *rest] or ["none"]


def listed_values(result: Result) -> dict[str, Any]:
    values = {
        key: value for key, value in result.values.items() if key not in _NOT_LISTED and value != []
    }
    if "loss" in (result.witness or {}):
        values.pop("matrix", None)
    if "risks" in result.values:
        first = list(result.values["risks"].items())[:_LONGEST_LIST]
        values["first_risks"] = [[f"n = {size}", risk] for size, risk in first]
    if "monotone_for" in result.values:
        spans = zip(result.values["monotone_for"], result.values["end_points"], strict=True)
        values["monotone_for"] = " and ".join(_span(*span) for span in spans) or "no value shown"
        for key in values.keys() & {"not_monotone_for", "undecided_for"}:
            values[key] = "; ".join(f"{_short(low)} to {_short(high)}" for low, high in values[key])
    return values


def _short(text: str, digits: int = 7) -> str:
    """A fraction with a long denominator as a decimal; the JSON keeps it exact."""
    if re.fullmatch(r"-?[0-9]{100,}", text):
        return f"≈{Decimal(text):.12g}"
    found = re.fullmatch(rf"(-?[0-9]+)/([0-9]{{{digits},}})", text)
    return f"≈{Decimal(found[1]) / Decimal(found[2]):.12g}" if found else text


def _span(ends: Sequence[str], kinds: Sequence[str]) -> str:
    low, high = (
        end if kind in ("open", "closed") else f"{_short(end)} ({kind})"
        for end, kind in zip(ends, kinds, strict=True)
    )
    return (
        f"{'[' if kinds[0] == 'closed' else '('}{low}, {high}{']' if kinds[1] == 'closed' else ')'}"
    )


def witness_rows(witness: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each field's name and cells. A table takes several rows, and only the first is named."""
    for key, value in witness.items():
        name = printable(key.replace("_", " "))
        if key == "problem":
            continue
        if is_order(value):
            edges = ", ".join(f"{lower} ⪯ {upper}" for lower, upper in value["edges"])
            points = counted(value["points"], "point")
            yield name, [f"{points}; {edges or 'none comparable'}"]
            yield from witness_rows(
                {k: value[k] for k in ("labels", "distributions") if k in value}
            )
        elif key in _ONE_ITEM_A_LINE:
            yield from ((name * (at == 0), [inline(item)]) for at, item in enumerate(value))
        elif key == "diagnosis":
            cells = (
                {"violations": " ".join(_cells(value["violations"]))}
                if value["violation_count"] not in (0, "undecided")
                else {}
            )
            yield from witness_rows(
                {k: v for k, v in (value | cells).items() if v != [] and k != "violation_count"}
            )
        elif value and isinstance(value, list) and all(isinstance(row, list) for row in value):
            for at, row in enumerate(value[:_LONGEST_LIST]):
                yield name * (at == 0), _cells(row)
            if len(value) > _LONGEST_LIST:
                yield "", [f"and {len(value) - _LONGEST_LIST} more, in results.json"]
        elif isinstance(value, list):
            yield name, _cells(value)
        else:
            yield name, [inline(value)]


def witness_lines(witness: Mapping[str, Any], *extra: tuple[str, list[str]]) -> list[str]:
    rows = [*witness_rows(witness), *extra]
    name_width = max((len(name) for name, _ in rows), default=0)
    lines = []
    for _, run in groupby(rows, key=lambda row: len(row[1])):  # neighbours of one length line up
        block = list(run)
        widths = [
            max(map(len, column)) for column in zip(*(cells for _, cells in block), strict=True)
        ]
        lines += [
            f"{name:<{name_width}}  {'  '.join(map(str.ljust, cells, widths))}".rstrip()
            for name, cells in block
        ]
    return lines


def describe(result: Result, replay: str | None = None) -> str:
    """A result in full: verdict, statement, scope, witness, and how to replay it."""
    rows = [("scope", [printable(result.scope)])]
    if result.status is not Status.AS_EXPECTED and result.expected == "fails":
        rows.insert(0, ("expected to", ["fail"]))
    if replay and (result.witness or result.certificate):
        rows.append(("replay", [replay]))
    headline = result.values.get("headline", f"{result.id}: {result.statement}")
    head = f"{result.verdict.upper()}  {printable(headline)}"
    rows = [("check", [printable(result.id)])] * ("headline" in result.values) + rows
    values = witness_rows(listed_values(result))
    lines = [head, *witness_lines(result.witness or {}, *values, *rows)]
    if "explanation" in result.values:
        lines += ["", *textwrap.wrap(printable(result.values["explanation"]), 96)]
    if "snippet" in result.values:
        lines += ["", *(f"  {printable(line)}" for line in result.values["snippet"].splitlines())]
    for found in result.values.get("consequences", {}).values():
        witness = {key: value for key, value in (found["witness"] or {}).items() if key != "loss"}
        lines += ["", f"On data, {found['verdict']}: {found['statement']}"]
        lines += [f"  {line}" for line in witness_lines(witness, ("scope", [found["scope"]]))]
    return "\n".join([head, *(f"  {line}".rstrip() for line in lines[1:])])


def one_line(result: Result) -> str:
    note = " as expected" * (result.verdict is Verdict.REFUTED and result.expected == "fails")
    cases = counted(result.cases, "case")
    note = " (same cause)" if "same_cause_as" in result.values and not note else note
    return printable(
        f"{result.verdict + note:<20} {result.id} [{result.method}; {cases}] {result.scope}"
    )


def summary(results: Sequence[Result]) -> str:
    verdicts, statuses = Counter(result.verdict for result in results), count_statuses(results)
    by_verdict = ", ".join(f"{verdicts[v]} {v}" for v in Verdict if verdicts[v])
    by_status = ", ".join(f"{statuses[s]} {s}" for s in Status if statuses[s])
    if len(results) == 0:
        return "No results."
    return f"{counted(len(results), 'result')} ({by_verdict}): {by_status}."
