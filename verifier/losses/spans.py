"""Cutting the range of a parameter into parts, on each of which a statement has one answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

import sympy

from verifier.core.errors import UndecidedError
from verifier.losses.regions import Cell, SplitError, Stretch
from verifier.losses.stored import Spans

# An undecided stretch narrower than this is reported as the enclosure of an end point.
_ENCLOSURE_WIDTH = sympy.Rational(1, 10**6)


@dataclass(frozen=True)
class Judged[Area: (Stretch, Cell)]:
    region: Area
    # `None` if it was not settled, and then `gap` says why.
    holds: bool | None
    gap: str = ""


def judged_parts[Area: (Stretch, Cell)](
    regions: Sequence[Area], holds_on: Callable[[Area], bool]
) -> list[Judged[Area]]:
    """In order. Each region is split for as long as `holds_on` asks for that."""
    pending = list(reversed(regions))
    judged = []
    while pending:
        region = pending.pop()
        try:
            judged.append(Judged(region, holds_on(region)))
        except SplitError as split:
            pending += reversed(split.parts)
        except UndecidedError as error:
            judged.append(Judged(region, None, str(error)))
    return judged


def judged_line(
    name: str, low: Fraction, high: Fraction, holds_on: Callable[[Stretch], bool]
) -> list[Judged[Stretch]]:
    line = Stretch(sympy.Symbol(name, real=True), sympy.S(low), sympy.S(high))
    return judged_parts([line.part(low, low), line, line.part(high, high)], holds_on)


def spans_of(judged: Sequence[Judged[Stretch]]) -> dict[str, Spans]:
    """Under the names that a result on a cost matrix gives them."""
    runs = [
        (holds, [own.region for own in run]) for holds, run in groupby(judged, lambda j: j.holds)
    ]

    def end(stretch: Stretch, neighbour: int) -> str:
        if 0 <= neighbour < len(runs) and runs[neighbour][0] is None:
            beside = runs[neighbour][1]
            is_narrow = beside[-1].high - beside[0].low < _ENCLOSURE_WIDTH
            return "enclosed" if is_narrow else "undecided"
        return "closed" if stretch.is_point else "open"

    def spans(wanted: bool | None) -> list[list[str]]:
        return [[str(run[0].low), str(run[-1].high)] for verdict, run in runs if verdict is wanted]

    return {
        "monotone_for": spans(True),
        "end_points": [
            [end(run[0], at - 1), end(run[-1], at + 1)]
            for at, (verdict, run) in enumerate(runs)
            if verdict
        ],
        "not_monotone_for": spans(False),
        "undecided_for": spans(None),
    }
