"""The steps of a feature at which a sum of trees may fall.

Step s goes from the cell `present[s]` of the feature's domain to the next.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from verifier.audit.cells import Cells
from verifier.audit.ensemble import Ensemble
from verifier.core.exact import Array

# Generous room for the rounding of a sum of floats.
_RELATIVE_ROOM = Fraction(1001, 1000)
_ABSOLUTE_ROOM = Fraction(1, 10**300)


class Suspect(NamedTuple):
    # All that tell the step's two cells apart.
    splits: list[int]
    # The fall is no greater.
    bound: Fraction


def _extremes(ensemble: Ensemble, values: Array) -> tuple[Array, Array]:
    """The least and the greatest leaf under each node."""
    least = values.copy()
    most = values.copy()
    for level in reversed(ensemble.levels):
        left = ensemble.left[level]
        right = ensemble.right[level]
        least[level] = np.minimum(least[left], least[right])
        most[level] = np.maximum(most[left], most[right])
    return least, most


def _steps_after(own: Cells, thresholds: Array) -> list[int]:
    last_left = np.searchsorted(own.edges, thresholds)
    steps: list[int] = (np.searchsorted(own.present, last_left, "right") - 1).tolist()
    return steps


def _crossings(ensemble: Ensemble, own: Cells, splits: Array) -> list[tuple[int, int]]:
    """Pairs of a step, and the place in `splits` of one that may part its cells."""
    crossings = [
        (step, at) for at, step in enumerate(_steps_after(own, ensemble.threshold[splits]))
    ]
    # A split that takes a number as missing may also change on each side of that number.
    marker_cell = np.searchsorted(own.edges, ensemble.marker[1])
    marker_step = int(np.searchsorted(own.present, marker_cell))
    for at in np.flatnonzero(ensemble.marker_is_missing[splits]).tolist():
        crossings += [(marker_step - 1, at), (marker_step, at)]
    for at in np.flatnonzero(np.isin(splits, list(ensemble.turns))).tolist():
        crossings += [(step, at) for step in _steps_after(own, ensemble.turns[splits[at]])]
    return crossings


def suspects(
    ensemble: Ensemble, own: Cells, feature: int, signs: Array, values: Array
) -> dict[int, Suspect]:
    """`values` has the leaves, each times the sign of its tree."""
    splits = np.flatnonzero((ensemble.feature == feature) & (signs[ensemble.tree_of] != 0))
    left = ensemble.left[splits]
    right = ensemble.right[splits]
    least, most = _extremes(ensemble, values)
    goes_back = ensemble.is_irregular[splits]
    may_fall = (most[left] > least[right]) | goes_back
    if not may_fall.any():
        return {}

    crossings = _crossings(ensemble, own, splits)
    steps = {step for step, at in crossings if may_fall[at] and 0 <= step < len(own.present) - 1}
    drops = np.where(goes_back, most[splits] - least[splits], most[left] - least[right])
    drops = drops.clip(min=0) * ensemble.weights[ensemble.tree_of[splits]]
    splits_at: dict[int, list[int]] = {step: [] for step in steps}
    totals = dict.fromkeys(steps, 0.0)
    for step, at in crossings:
        if step in steps:
            splits_at[step].append(int(splits[at]))
            totals[step] += float(drops[at])
    return {
        step: Suspect(splits_at[step], Fraction(total) * _RELATIVE_ROOM + _ABSOLUTE_ROOM)
        for step, total in totals.items()
    }
