"""Quantile isotonic regression on one feature: a sweep, and the definition that vouches for it."""

import heapq
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

type _Comparison = Callable[[Fraction, Fraction], bool]


class Row(NamedTuple):
    # The place of its x among the distinct x, from 0.
    point: int
    target: Fraction
    weight: int


@dataclass(frozen=True)
class QuantileProblem:
    """To give the points values that never fall, at the least pinball loss.

    >>> rows = [Row(0, Fraction(5), weight=1), Row(1, Fraction(2), weight=1)]
    >>> QuantileProblem(rows, level=Fraction(3, 4)).optimal_fit()
    [Fraction(5, 1), Fraction(5, 1)]
    """

    rows: Sequence[Row]
    # Strictly between 0 and 1.
    level: Fraction

    def loss(self, values: Iterable[Fraction]) -> Fraction:
        """Of a value for each row."""
        pairs = zip(self.rows, values, strict=True)
        residuals = [row.weight * (row.target - value) for row, value in pairs]
        too_low_by = sum(residual for residual in residuals if residual > 0)
        too_high_by = sum(-residual for residual in residuals if residual < 0)
        return self.level * too_low_by + (1 - self.level) * too_high_by

    def optimal_fit(self) -> list[Fraction]:
        """A value for each point. The sweep only proposes it; the definition has the last word."""
        from_the_top = accumulate(reversed(self._best_last_values()), min)
        fit = list(from_the_top)[::-1]
        if not self.is_optimal(fit):
            raise RuntimeError("the sweep gave a fit whose pinball loss is not the least")
        return fit

    def is_optimal(self, fit: Sequence[Fraction]) -> bool:
        """The loss is convex, so a monotone fit is optimal exactly when no small move that keeps
        it monotone pays. Each such move is a sum of moves within the runs of equal values, which
        raise the last points of a run or lower the first."""
        if any(later < earlier for earlier, later in pairwise(fit)):
            return False
        for value, run in groupby(range(len(fit)), key=fit.__getitem__):
            points = [self._points[at] for at in run]
            raising = [self._slope(rows, value, operator.le) for rows in reversed(points)]
            lowering = [-self._slope(rows, value, operator.lt) for rows in points]
            if min(accumulate(raising)) < 0 or min(accumulate(lowering)) < 0:
                return False
        return True

    @cached_property
    def _points(self) -> list[list[Row]]:
        return [list(rows) for _, rows in groupby(sorted(self.rows), key=lambda row: row.point)]

    def _slope(self, rows: Sequence[Row], value: Fraction, is_passed: _Comparison) -> int:
        """Of these rows' loss, times the level's denominator: just above `value` if a target equal
        to it counts as passed, and otherwise just below."""
        passed = sum(row.weight for row in rows if is_passed(row.target, value))
        total = sum(row.weight for row in rows)
        return self.level.denominator * passed - self.level.numerator * total

    def _best_last_values(self) -> list[Fraction]:
        """For each point, its value in a best fit of the points up to it."""
        lowest = min(row.target for row in self.rows)
        highest = max(row.target for row in self.rows)
        # As a function of a cap on the values, the least loss so far is convex and ends flat. The
        # heap has each kink's place, negated to put the highest first, and its change of slope.
        kinks: list[tuple[Fraction, int]] = []
        values = []
        for rows in self._points:
            for row in rows:
                heapq.heappush(kinks, (-row.target, self.level.denominator * row.weight))
            _flatten_end(kinks, self._slope(rows, highest, operator.le))
            # There is no kink until some row has weight.
            values.append(-kinks[0][0] if kinks else lowest)
        return values


def _flatten_end(kinks: list[tuple[Fraction, int]], final_slope: int) -> None:
    while kinks:
        place, change = heapq.heappop(kinks)
        if change > final_slope:
            heapq.heappush(kinks, (place, change - final_slope))
            return
        final_slope -= change
