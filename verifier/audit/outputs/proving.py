"""The exact decision on the order of a modelled model's outputs."""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from verifier.audit.findings import LEAF_ROUNDING
from verifier.audit.model import Outputs
from verifier.audit.outputs.ladder import Gap, Ladder
from verifier.audit.outputs.lowest import row_under
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left, within

# Of the time, for a first look at all gaps, so that one hard gap does not hide another's crossing.
_FIRST_LOOK_SHARE = 0.1


class Crossing(NamedTuple):
    gap: Gap
    row: Array
    size: Fraction


def open_gaps(ladder: Ladder) -> list[Gap]:
    """Those that the form of the model does not keep."""
    if ladder.model.outputs is Outputs.SOFTMAX:
        return []
    if ladder.model.outputs is Outputs.SORTED:
        return [gap for gap in ladder.gaps if gap.outputs != sorted(gap.outputs)]
    return ladder.gaps


def is_decidable(ladder: Ladder) -> bool:
    """Sorted outputs are no sums of trees."""
    if ladder.model.ensemble is None:
        return False
    return ladder.model.outputs is not Outputs.SORTED or not open_gaps(ladder)


def worst_crossing(ladder: Ladder, row: Array) -> Crossing:
    crossings = [Crossing(gap, row, ladder.exact_crossing(gap, row)) for gap in open_gaps(ladder)]
    return max(crossings, key=lambda crossing: crossing.size)


def rounding(ladder: Ladder, gap: Gap) -> Fraction:
    """A crossing up to this size may come from nothing but the last digits of the numbers."""
    ensemble = ladder.problem.ensemble
    largest_leaves = np.maximum.reduceat(abs(ensemble.value), ensemble.roots)
    total = float(largest_leaves * ensemble.weights @ abs(_signs(ladder, gap)))
    return Fraction(LEAF_ROUNDING * total) * ensemble.scale + ladder.uncertainty(gap)


def is_clear(ladder: Ladder, crossing: Crossing) -> bool:
    return crossing.size > rounding(ladder, crossing.gap)


def find_crossing(ladder: Ladder) -> Crossing | None:
    """`None` proves the order. A crossing that is not clear is given only if there is no clear one.

    Raises `UndecidedError` if the time runs out.
    """
    gaps = open_gaps(ladder)
    found: dict[Gap, Crossing | None] = {}
    first_look = _FIRST_LOOK_SHARE * seconds_left()
    for seconds in (first_look / max(1, len(gaps)), None):
        for gap in (gap for gap in gaps if gap not in found):
            with suppress(UndecidedError), within(seconds):
                crossing = found[gap] = _crossing_of(ladder, gap)
                if crossing is not None and is_clear(ladder, crossing):
                    return crossing
    if len(found) < len(gaps):
        raise UndecidedError("the time ran out; see --time-limit")
    return next((crossing for crossing in found.values() if crossing is not None), None)


def _crossing_of(ladder: Ladder, gap: Gap) -> Crossing | None:
    crossing = _crossing_over(ladder, gap, -ladder.uncertainty(gap))
    if crossing is None or is_clear(ladder, crossing):
        return crossing
    return _crossing_over(ladder, gap, rounding(ladder, gap)) or crossing


def _crossing_over(ladder: Ladder, gap: Gap, size: Fraction) -> Crossing | None:
    problem = ladder.problem
    intercepts = list(map(Fraction, ladder.model.intercepts))
    head_start = intercepts[gap.upper] - (0 if gap.lower is None else intercepts[gap.lower])
    row = row_under(problem.ensemble, problem.cells, _signs(ladder, gap), -size - head_start)
    return None if row is None else Crossing(gap, row, ladder.exact_crossing(gap, row))


def _signs(ladder: Ladder, gap: Gap) -> Array:
    ensemble = ladder.problem.ensemble
    signs = ensemble.trees_of(gap.upper)
    return signs if gap.lower is None else signs - ensemble.trees_of(gap.lower)
