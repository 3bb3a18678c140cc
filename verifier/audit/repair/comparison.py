"""What a repair changed, from the two models as their reader sees them."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.audit.ensemble import LEAF, Ensemble
from verifier.audit.problem import Problem
from verifier.audit.wording import file_in_words, whole_scope
from verifier.core.errors import require
from verifier.core.exact import Array
from verifier.results.fields import counted

_BOUND_DIGITS = 3
# All that an ensemble has besides its leaves.
_OF_THE_SPLITS = (
    *("roots", "weights", "outputs", "feature", "left", "right"),
    *("missing_left", "marker_is_missing"),
)


def _have_same_splits(one: Ensemble, other: Ensemble) -> bool:
    if not all(np.array_equal(getattr(one, name), getattr(other, name)) for name in _OF_THE_SPLITS):
        return False
    is_split = one.feature != LEAF
    return (
        np.array_equal(one.threshold[is_split], other.threshold[is_split], equal_nan=True)
        and one.categories == other.categories
        and one.scale == other.scale
        and one.marker == other.marker
    )


@dataclass(frozen=True)
class Comparison:
    original: Problem
    repaired: Problem

    def __post_init__(self) -> None:
        before = self.original.model
        after = self.repaired.model
        require(
            before.names == after.names
            and before.categories == after.categories
            and _have_same_splits(self.original.ensemble, self.repaired.ensemble),
            "the two models differ in more than their leaves",
        )

    @cached_property
    def _changed_nodes(self) -> Array:
        return np.flatnonzero(self.original.ensemble.value != self.repaired.ensemble.value)

    @property
    def leaves(self) -> int:
        """A tree has one leaf more than it has splits."""
        ensemble = self.original.ensemble
        return len(ensemble.roots) + sum(map(len, ensemble.levels))

    @property
    def leaves_changed(self) -> int:
        return len(self._changed_nodes)

    @property
    def trees_changed(self) -> int:
        return len(np.unique(self.original.ensemble.tree_of[self._changed_nodes]))

    @cached_property
    def bound(self) -> float:
        """No sum moves further than its trees' greatest changes add up to. It is rounded up."""
        before = self.original.ensemble
        after = self.repaired.ensemble
        greatest: dict[int, Fraction] = {}
        for node in self._changed_nodes.tolist():
            tree = int(before.tree_of[node])
            change = abs(Fraction(after.value[node]) - Fraction(before.value[node]))
            greatest[tree] = max(change, greatest.get(tree, change))
        totals = [Fraction(0) for _ in range(before.output_count)]
        for tree, change in greatest.items():
            totals[before.outputs[tree]] += Fraction(before.weights[tree]) * change
        exact = max(totals) * before.scale
        rounding_up = Context(prec=_BOUND_DIGITS, rounding=ROUND_CEILING)
        return float(rounding_up.divide(exact.numerator, exact.denominator))

    def changes_at(self, rows: Array) -> Array:
        """For each row, the size of the greatest change of one of its sums."""
        before = self.original.ensemble
        changes = before.with_values(self.repaired.ensemble.value - before.value).scores(rows)
        return np.asarray(abs(changes).max(axis=1))

    @property
    def statement(self) -> str:
        if not self.leaves_changed:
            return "The new model has the original's splits and leaves."
        return (
            "The new model has the original's splits, and on no input does a sum of its trees "
            f"differ from the original's by more than {self.bound}."
        )

    @property
    def scope(self) -> str:
        trees = len(self.original.ensemble.roots)
        opening = (
            f"the leaves of {counted(trees, 'tree')}, compared exactly: "
            f"{self.leaves_changed:,} of {self.leaves:,} changed"
        )
        if file := self.original.file:
            opening += f". The original is {file_in_words(file)}"
        return whole_scope(self.repaired, opening)
