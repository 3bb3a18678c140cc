"""Results as plain text, for the terminal and for the other renderers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from verifier.core.result import Result, Status, Verdict, count_statuses

_LONGEST_LIST = 12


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
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "missing" if value is None else printable(str(value))


def is_order(value: Any) -> bool:
    return isinstance(value, Mapping) and {"points", "edges"} <= value.keys()


def witness_rows(witness: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each field's name and cells. A table takes several rows, and only the first is named."""
    for key, value in witness.items():
        name = printable(key.replace("_", " "))
        if is_order(value):
            edges = ", ".join(f"{lower} ⪯ {upper}" for lower, upper in value["edges"])
            points = counted(value["points"], "point")
            yield name, [f"{points}; {edges or 'none comparable'}"]
            yield from witness_rows(
                {k: value[k] for k in ("labels", "distributions") if k in value}
            )
        elif value and isinstance(value, list) and all(isinstance(row, list) for row in value):
            for at, row in enumerate(value[:_LONGEST_LIST]):
                yield name * (at == 0), [inline(cell) for cell in row]
            if len(value) > _LONGEST_LIST:
                yield "", [f"and {len(value) - _LONGEST_LIST} more, in results.json"]
        elif isinstance(value, list):
            yield name, [inline(cell) for cell in value] or ["none"]
        else:
            yield name, [inline(value)]


def witness_lines(witness: Mapping[str, Any], *extra: tuple[str, list[str]]) -> list[str]:
    rows = [*witness_rows(witness), *extra]
    name_width = max((len(name) for name, _ in rows), default=0)
    width = max((len(cell) for _, cells in rows if len(cells) > 1 for cell in cells), default=0)
    return [
        f"{name:<{name_width}}  {'  '.join(cell.ljust(width) for cell in cells)}".rstrip()
        for name, cells in rows
    ]


def describe(result: Result, replay: str | None = None) -> str:
    """A result in full: verdict, statement, scope, witness, and how to replay it."""
    rows = [("scope", [printable(result.scope)])]
    if result.status is not Status.AS_EXPECTED:
        rows.insert(0, ("expected to", ["hold" if result.expected == "holds" else "fail"]))
    if replay and (result.witness or result.certificate):
        rows.append(("replay", [replay]))
    head = f"{result.verdict.upper()}  {printable(f'{result.id}: {result.statement}')}"
    return "\n  ".join([head, *witness_lines(result.witness or {}, *rows)])


def one_line(result: Result) -> str:
    note = " as expected" * (result.verdict is Verdict.REFUTED and result.expected == "fails")
    cases = counted(result.cases, "case")
    return printable(
        f"{result.verdict + note:<20}{result.id} [{result.method}; {cases}] {result.scope}"
    )


def summary(results: Sequence[Result]) -> str:
    verdicts, statuses = Counter(result.verdict for result in results), count_statuses(results)
    by_verdict = ", ".join(f"{verdicts[v]} {v}" for v in Verdict if verdicts[v])
    by_status = ", ".join(f"{statuses[s]} {s}" for s in Status if statuses[s])
    if not results:
        return "No results."
    return f"{counted(len(results), 'result')} ({by_verdict}): {by_status}."
