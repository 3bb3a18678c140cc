"""The greatest fall of a sum of trees across one threshold of a feature, exactly.

Only thresholds at which some split fails the simple test, that no left leaf is over a right one,
can fall (`suspects`). At each of those, a tree is a list of pieces: a box of the other features,
and the tree's change on it (`pieces`). Branch and bound then picks one piece of each tree
(`branching`).
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from verifier.audit.boxes import Box
from verifier.audit.branching import Search, Trees, lowest
from verifier.audit.cells import Cells
from verifier.audit.ensemble import Ensemble
from verifier.audit.pieces import TreeCutter
from verifier.audit.suspects import suspects
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

_SPARE_NODES_OF_A_DIVE = 20


class Fall(NamedTuple):
    """From the cell `lower` to the cell `upper`, everywhere in `box`."""

    size: Fraction
    lower: int
    upper: int
    box: Box


@dataclass(frozen=True)
class Decision:
    fall: Fall | None
    # No fall is greater than this; it is `greatest_found` if the search finished.
    bound: Fraction
    finished: bool

    @property
    def greatest_found(self) -> Fraction:
        return self.fall.size if self.fall else Fraction(0)

    @property
    def is_monotone(self) -> bool:
        return self.finished and self.fall is None


def greatest_fall(
    ensemble: Ensemble,
    cells: Sequence[Cells],
    feature: int,
    signs: Array,
    *,
    stops_at_first: bool = False,
) -> Decision:
    """Of Σ sign × weight × leaf, with a sign of -1, 0 or 1 for each tree. If the time runs out,
    or it stops at the first fall, the decision is unfinished."""
    values = ensemble.value * signs[ensemble.tree_of]
    steps = suspects(ensemble, cells[feature], feature, signs, values)
    cutter = TreeCutter(ensemble, cells, values)
    search = Search(stops_at_first=stops_at_first)
    # A step stays here, with a bound on its fall, until it is settled.
    bounds = {step: suspect.bound for step, suspect in steps.items()}
    pending: dict[int, Trees] = {}
    worst_step = 0

    def search_step(step: int, trees: Trees, nodes: float) -> None:
        nonlocal worst_step
        earlier = search.best
        try:
            if search.minimise(trees, nodes):
                del bounds[step]
        finally:  # the time may run out after a find
            if search.best < earlier:
                worst_step = step

    with suppress(UndecidedError):
        # A short dive at every step comes first, so that a large fall is known early.
        for step in sorted(bounds, key=bounds.__getitem__, reverse=True):
            seconds_left()
            if search.has_enough:
                break
            if bounds[step] * cutter.unit <= -search.best:
                del bounds[step]
                continue
            trees = cutter.trees_at(feature, step, steps[step].splits)
            bounds[step] = Fraction(-sum(map(lowest, trees)), cutter.unit)
            search_step(step, trees, nodes=2 * len(trees) + _SPARE_NODES_OF_A_DIVE)
            if step in bounds:
                pending[step] = trees
        for step in sorted(pending, key=bounds.__getitem__, reverse=True):
            search_step(step, pending[step], nodes=math.inf)

    size = Fraction(-search.best, cutter.unit)
    fall = None
    if search.box is not None:
        lower, upper = cells[feature].present[worst_step : worst_step + 2].tolist()
        fall = Fall(size * ensemble.scale, lower, upper, search.box)
    bound = max([size, *bounds.values()]) * ensemble.scale
    return Decision(fall, bound, finished=not bounds)
