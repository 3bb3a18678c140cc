"""The verdict on one loss: is its Bayes classifier monotone?"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Self

import numpy as np

from verifier.core import loss_conditions as conditions
from verifier.core.costs import CostTable
from verifier.core.distribution import Distribution
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.core.loss import loss_or_table
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.losses import reversal
from verifier.losses.doubts import Doubts, clear_reversal, is_clear_reversal, is_clear_violation
from verifier.losses.enclosed import enclosed
from verifier.losses.quotients import Quotients
from verifier.losses.reversal import Pair

if TYPE_CHECKING:
    from verifier.losses.reals import Exact

# Up to here z3 decides by itself, in milliseconds, and no theorem is relied on.
Z3_FIRST_UP_TO = 6
Z3_UP_TO = 120
_CELLS_TO_TRY = 12
_TOO_LARGE = (
    f"the construction fails and z3 is tried only up to K = {Z3_UP_TO}, or as many actions and "
    f"{Z3_UP_TO**2:,} costs"
)
_WITHIN_ROUNDING = (
    "the only reversals found lie within the rounding of its floats; give the costs as fractions "
    "or as an expression"
)


def approximate(number: Exact) -> Fraction:
    return Fraction(number) if isinstance(number, int | Fraction) else number.approximation()


def _with_bounds(patch: conditions.Rows) -> conditions.Rows:
    bounded = [row for row in map(enclosed, patch) if row]
    return bounded if len(bounded) == len(patch) else patch


@dataclass(frozen=True, eq=False)
class Matrix:
    """A table of fractions and `Real`s, laid out as a `CostTable` is."""

    rows: conditions.Rows
    doubts: Doubts = field(default_factory=dict)
    has_reject: bool = False
    # Whether each row is known to be the one above it, moved one place to the right.
    by_difference: bool = False

    @classmethod
    def of(cls, loss: CostTable) -> Self:
        doubts = {cell: rounded.radius for cell, rounded in loss.rounding.items()}
        matrix = cls(loss.rows, doubts, loss.has_reject)
        vars(matrix).update(is_rational=True, nearest=loss)
        return matrix

    @property
    def classes(self) -> int:
        return len(self.rows)

    @property
    def actions(self) -> int:
        """How many are ordered."""
        return len(self.rows[0]) - self.has_reject

    @property
    def is_loss(self) -> bool:
        return self.actions == self.classes and not self.has_reject

    def is_within(self, size: int) -> bool:
        """Whether z3 has no more to do than for a loss on this many classes."""
        return self.actions <= size and self.classes * self.actions <= size**2

    @cached_property
    def is_rational(self) -> bool:
        if isinstance(self.rows[0], Quotients):
            return True
        rows = (self.rows[0], self.rows[-1]) if self.by_difference else self.rows
        return {type(cost) for row in rows for cost in row} <= {int, bool, Fraction}

    @cached_property
    def close(self) -> Matrix:
        """Itself if it is rational, and otherwise a rational one that is close."""
        if self.is_rational:
            return self
        closely = cache(approximate)
        return Matrix([list(map(closely, row)) for row in self.rows], has_reject=self.has_reject)

    @cached_property
    def nearest(self) -> CostTable:
        """The same as a table, which is slow to make on many classes."""
        return loss_or_table(self.close.rows, has_reject=self.has_reject)

    @cached_property
    def comparable(self) -> conditions.Rows:
        """The rows up to a positive factor, in the form quickest to compute with."""
        if self.by_difference or not self.is_rational or isinstance(self.rows[0], Quotients):
            return self.rows
        return [Quotients.of(row) for row in self.nearest.scaled.numerators]

    def patches(self, height: int, width: int) -> Iterator[tuple[int, Term, conditions.Rows]]:
        """The blocks of this shape in the ordered columns, after their first row and column from 0.

        Where they can, all that start in one row come as one block of `Quotients`. A block that
        only repeats the one above and to the left of it may be left out.
        """
        count = self.actions - width + 1
        every_k = Quotients.of(np.arange(count))
        for y in range(self.classes - height + 1 if count > 0 else 0):
            seconds_left()
            band = self.comparable[y : y + height]
            if isinstance(band[0], Quotients):
                yield y, every_k, [[row[k : k + count] for k in range(width)] for row in band]
            else:
                for k in range(1 if y and self.by_difference else count):
                    patch = [row[k : k + width] for row in band]
                    yield y, k, patch if self.is_rational else _with_bounds(patch)

    @cached_property
    def violations(self) -> Array:
        """The cells (y, k) at which (7) fails, one to a row."""
        fails = np.zeros((self.classes - 1, self.actions - 1), dtype=bool)
        for y, k, patch in self.patches(2, 2):
            ((_, slack),) = conditions.slacks(patch)
            fails[y, k if isinstance(k, int) else slice(None)] = slack < 0
            if y and self.by_difference:
                fails[y, 1:] = fails[y - 1, :-1]
        return np.argwhere(fails) + 1

    @property
    def meets_7(self) -> bool:
        return len(self.violations) == 0

    @cached_property
    def clear_violations(self) -> Array:
        """Those that rounding cannot explain."""
        if not self.doubts:
            return self.violations
        cells = self.violations.tolist()
        return self.violations[[is_clear_violation(self.rows, self.doubts, *at) for at in cells]]

    def is_reversed_as_written(self, pair: Pair, *, under_any_tie_rule: bool = False) -> bool:
        return reversal.is_reversed(
            self.rows, pair, under_any_tie_rule=under_any_tie_rule, has_reject=self.has_reject
        )

    def is_reversed(self, pair: Pair, *, under_any_tie_rule: bool = False) -> bool:
        """Also under every loss that the rounded costs may stand for."""
        if not self.is_reversed_as_written(pair, under_any_tie_rule=under_any_tie_rule):
            return False
        if not self.doubts:
            return True
        high, low = (reversal.minimisers(self.rows, side)[0] for side in pair)
        return any(
            is_clear_reversal(self.rows, self.doubts, pair, cut, self.actions)
            for cut in {low, high - 1}
        )


@dataclass(frozen=True)
class Decision:
    method: str
    # `None` if the classifier is monotone.
    pair: Pair | None = None


def decide(matrix: Matrix) -> Decision:
    """Raises `UndecidedError` if neither a proof nor a witness is found."""
    is_small = matrix.is_within(Z3_FIRST_UP_TO)
    if not is_small or not matrix.is_rational or matrix.doubts:
        # The "if" half of Theorem 1 needs no other assumption. Repeating the last row or column
        # makes a table square and keeps (7), and a reject option only takes pairs away.
        if matrix.meets_7:
            return Decision("theorem-1")
        step = max(1, len(matrix.clear_violations) // _CELLS_TO_TRY)
        cells = matrix.clear_violations[::step].tolist()
        for cell in sorted(cells, key=lambda cell: abs(cell[0] - cell[1])):
            pair = reversal.constructed_reversal(matrix.close, cell)
            if pair and matrix.is_reversed(pair):
                return Decision("construction", _simplest(matrix, pair))
        if matrix.doubts and matrix.is_within(Z3_UP_TO):
            for cut in sorted({k for _, k in cells}):
                pair = clear_reversal(matrix.rows, matrix.doubts, cut, matrix.actions)
                if pair and matrix.is_reversed(pair):
                    return Decision("z3", _simplest(matrix, pair))
        if not cells and not is_small:
            raise UndecidedError(_WITHIN_ROUNDING)
    is_too_large = not matrix.is_within(Z3_UP_TO)
    # The construction needs a diagonal, and z3 is slow on many classes.
    if is_too_large or not (is_small or matrix.is_loss):
        pair = _reversal_on_few_classes(matrix)
        if pair:
            return Decision("construction", pair)
    if is_too_large:
        raise UndecidedError(_TOO_LARGE)
    pair = reversal.searched_reversal(matrix.nearest)
    if pair is None and matrix.is_rational:
        return Decision("z3")
    if pair is None or not matrix.is_reversed(pair := _simplest(matrix, pair)):
        if matrix.doubts:
            raise UndecidedError(_WITHIN_ROUNDING)
        raise UndecidedError("the loss is irrational, breaks (7) and is outside the assumptions")
    return Decision("z3", pair)


def _reversal_on_few_classes(matrix: Matrix) -> Pair | None:
    """On the classes around a violation, and those that its actions suit."""
    labels = range(1, matrix.classes + 1)
    for y, k in matrix.clear_violations[:_CELLS_TO_TRY].tolist():
        suited = range(k - 1, k + 3) if matrix.actions == matrix.classes else (1, matrix.classes)
        even = Distribution.from_counts([label in (y, y + 1, *suited) for label in labels])
        for pair in reversal.simpler_reversals(matrix.close, (even, even)):
            if matrix.is_reversed(pair):
                return pair
    return None


def _simplest(matrix: Matrix, pair: Pair) -> Pair:
    """A simple pair that needs no tie rule, if one can be found; otherwise `pair`."""

    def first_strict(start: Pair) -> Pair | None:
        candidates = chain(islice(reversal.simpler_reversals(matrix.close, start), 5), [start])
        return next((c for c in candidates if matrix.is_reversed(c, under_any_tie_rule=True)), None)

    found = first_strict(pair)
    if found is None and matrix.is_within(Z3_UP_TO // 4):
        try:
            strict = reversal.searched_reversal(matrix.nearest, under_any_tie_rule=True)
        except UndecidedError:
            strict = None
        found = strict and first_strict(strict)
    return found or pair
