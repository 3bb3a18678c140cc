"""Exact numbers with bounds on them. The bounds settle most comparisons of sums of irrational
costs, which spares sympy from forming the sums."""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verifier.losses.reals import Exact

# The bounds are whole numbers of this many to the unit.
GRAIN = 1 << 128


def _comparison(compare: Callable[[Exact, Exact], bool]) -> Callable[..., bool]:
    def method(self: Enclosed, other: Enclosed | Exact) -> bool:
        if not isinstance(other, Enclosed):
            bounds = _bounds(other)
            return compare(self.exact(), other) if bounds is None else method(self, bounds)
        if self.high < other.low or other.high < self.low:
            return compare(self.low, other.low)
        return compare(self.exact(), other.exact())

    return method


@dataclass(frozen=True, eq=False)
class Enclosed:
    low: int
    high: int
    # Called only if the bounds do not settle a comparison.
    exact: Callable[[], Exact]

    def __add__(self, other: Enclosed) -> Enclosed:
        low, high = self.low + other.low, self.high + other.high
        return Enclosed(low, high, lambda: self.exact() + other.exact())

    def __sub__(self, other: Enclosed) -> Enclosed:
        low, high = self.low - other.high, self.high - other.low
        return Enclosed(low, high, lambda: self.exact() - other.exact())

    def __rmul__(self, factor: int) -> Enclosed:
        low, high = sorted((factor * self.low, factor * self.high))
        return Enclosed(low, high, lambda: factor * self.exact())

    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __eq__ = _comparison(operator.eq)


def _bounds(number: Exact) -> Enclosed | None:
    if isinstance(number, int | Fraction):
        return Enclosed(math.floor(number * GRAIN), math.ceil(number * GRAIN), lambda: number)
    return number.enclosed


def enclosed(numbers: Iterable[Exact]) -> list[Enclosed] | None:
    """`None` if one has no bounds, as where it depends on a parameter."""
    found = list(map(_bounds, numbers))
    bounded = [own for own in found if own is not None]
    return bounded if len(bounded) == len(found) else None
