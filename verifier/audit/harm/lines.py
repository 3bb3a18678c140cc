"""A model's outputs along one feature, through each row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from verifier.core.exact import Array


@dataclass(frozen=True)
class Lines:
    """Other values of the feature for some rows. The arrays have an entry for each such move."""

    # How many rows of the table these cover, going on from those before.
    rows: int
    # Which of them is moved, from 0.
    row: Array
    # 1 if the feature is raised, and -1 if it is lowered.
    way: Array
    # Where it is moved to; see `Tracer.value_at`.
    place: Array
    # The model's outputs there, and for each row those at its own value. Of a model that we cannot
    # evaluate, they are already the quantities that must be monotone.
    outputs: Array
    own_outputs: Array


class Tracer(Protocol):
    # Whether a row that no listed move harms is harmed by no move at all.
    is_complete: bool

    def lines(self, rows: Array) -> Iterator[Lines]: ...

    def value_at(self, place: int) -> float: ...

    def are_far(self, places: Array) -> Array:
        """Whether each is the open end of a slope, a move to which has no size worth stating."""
        return np.zeros(len(places), bool)

    def rounding(self, heights: Array) -> float:
        """A change of these quantities up to this size may be nothing but rounding."""
