"""A proof from the sums of a model whose output is no plain sum, or where a sum goes wrong."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from verifier.audit.cells import Cells
from verifier.audit.certificate.terms import never_falls
from verifier.audit.decision import greatest_fall
from verifier.audit.linear import Linear
from verifier.audit.problem import Aim
from verifier.audit.witness import witness_rows
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array

_PLAIN_DIGITS = 3
_MOST_CELLS_TRIED = 2_000


@dataclass
class Sums:
    are_monotone: bool = False
    # Pairs of rows between which one of them falls. The model itself may not.
    falls: list[Array] = field(default_factory=list)


def decide_sums(aim: Aim) -> Sums:
    """As far as the time allows."""
    found = Sums()
    with suppress(UndecidedError):
        are_monotone = [_is_monotone(part, lead, found.falls) for part, lead in aim.sums()]
        found.are_monotone = bool(are_monotone) and all(are_monotone)
    return found


def _is_monotone(aim: Aim, lead: Array, falls: list[Array]) -> bool:
    problem = aim.problem
    linear = problem.model.linear
    if linear is None:
        signs = lead[problem.ensemble.outputs]
        decision = greatest_fall(problem.ensemble, problem.cells, aim.feature, signs)
        if decision.fall:
            falls.append(witness_rows(problem.cells, aim.feature, decision.fall))
        return decision.is_monotone
    if never_falls(problem, aim.feature, lead):
        return True
    falls += _linear_falls(aim, linear, lead)
    return False


def _linear_falls(aim: Aim, linear: Linear, lead: Array) -> list[Array]:
    """The greatest fall between plain values, and then between any at the edges of cells. The other
    features add as little as they can, so that a probability shows the fall too."""
    cells = aim.problem.cells
    row = []
    for feature, own in enumerate(cells):
        values = _plain_values(linear, feature, own)
        sizes = abs(linear.share_of(feature, values)).sum(axis=1)
        row.append(values[np.nan_to_num(sizes, nan=np.inf).argmin()])
    own = aim.own_cells
    plain = _plain_values(linear, aim.feature, own)
    pairs = []
    for values in (plain, np.union1d(plain, own.ends)):
        heights = np.nan_to_num(linear.share_of(aim.feature, values) @ lead)
        upper = int((np.maximum.accumulate(heights) - heights).argmax())
        if upper > 0:
            pair = np.array([row, row])
            pair[:, aim.feature] = values[heights[:upper].argmax()], values[upper]
            pairs.append(pair)
    return pairs


def _plain_values(linear: Linear, feature: int, own: Cells) -> Array:
    landmarks = [value for term in linear.terms_of(feature) for value in term.landmarks]
    in_cells = [own.value_in(1 << cell) for cell in own.present[:_MOST_CELLS_TRIED].tolist()]
    rounded = [float(f"{value:.{_PLAIN_DIGITS}g}") for value in landmarks]
    values = np.array([*rounded, *in_cells, *np.add(in_cells, 1), *np.add(in_cells, -1)])
    values = np.unique(values.round() if own.integer else values)
    return np.asarray(values[own.admits(values)])
