"""A row of rational numbers, with exact arithmetic on all of them at once.

Each has its own denominator: a common one for 1/k on 2,000 classes would have 2,900 bits.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import overload

import numpy as np

from verifier.core.exact import Array, magnitude

type _Operand = Quotients | Array | int | Fraction


class NotOnRowsError(Exception):
    """The step can only be taken one number at a time."""


@dataclass(frozen=True, eq=False)
class _Wholes:
    """Whole numbers, or one that stands for a row of equal ones. None is larger than `bound`."""

    values: Array
    bound: int

    @classmethod
    def of(cls, values: Array | int) -> _Wholes:
        if isinstance(values, int):
            return cls(np.array([values], _type_for(abs(values))), max(1, abs(values)))
        return cls(values, magnitude(values))

    def combined(self, function: Callable[..., Array], other: _Wholes, bound: int) -> _Wholes:
        kind = _type_for(bound)
        operands = (own.values.astype(kind, copy=False) for own in (self, other))
        return _Wholes(function(*operands), bound)

    def __mul__(self, other: _Wholes) -> _Wholes:
        return self.combined(operator.mul, other, self.bound * other.bound)

    def __getitem__(self, part: slice) -> _Wholes:
        return self if len(self.values) == 1 else _Wholes(self.values[part], self.bound)


def _type_for(bound: int) -> type[object]:
    return np.int64 if bound < 1 << 63 else object


def _comparison(compare: Callable[..., Array]) -> Callable[..., Array]:
    def method(self: Quotients, other: _Operand) -> Array:
        if isinstance(other, int) and other == 0:
            return compare(self.tops.values, 0)
        mine, theirs, _ = self.over_one_bottom(other)
        return compare(mine.values, theirs.values)

    return method


@dataclass(frozen=True, eq=False)
class Quotients(Sequence[int | Fraction]):
    """The bottoms are positive. A comparison gives an array of booleans."""

    tops: _Wholes
    bottoms: _Wholes

    @classmethod
    def of(cls, numbers: _Operand) -> Quotients:
        """One number gives a row of one, which combines with a row of any length."""
        if isinstance(numbers, Quotients):
            return numbers
        if isinstance(numbers, np.ndarray):
            wholes = numbers.astype(np.int64) if numbers.dtype == bool else numbers
            return cls(_Wholes.of(wholes), _ONE)
        if isinstance(numbers, int | Fraction):
            return cls(_Wholes.of(numbers.numerator), _Wholes.of(numbers.denominator))
        raise NotOnRowsError

    @property
    def bits(self) -> int:
        """No numerator or denominator has more."""
        return max(self.tops.bound, self.bottoms.bound).bit_length()

    def over_one_bottom(self, other: _Operand) -> tuple[_Wholes, _Wholes, _Wholes]:
        """The tops of both, and the bottoms that they then share."""
        other = Quotients.of(other)
        if self.bottoms is other.bottoms or np.array_equal(
            self.bottoms.values, other.bottoms.values
        ):
            return self.tops, other.tops, self.bottoms
        return self.tops * other.bottoms, other.tops * self.bottoms, self.bottoms * other.bottoms

    def _termwise(self, function: Callable[..., Array], other: _Operand) -> Quotients:
        mine, theirs, bottoms = self.over_one_bottom(other)
        return Quotients(mine.combined(function, theirs, mine.bound + theirs.bound), bottoms)

    def __add__(self, other: _Operand) -> Quotients:
        return self._termwise(operator.add, other)

    def __sub__(self, other: _Operand) -> Quotients:
        return self._termwise(operator.sub, other)

    def __rsub__(self, other: _Operand) -> Quotients:
        return Quotients.of(other) - self

    def __mul__(self, other: _Operand) -> Quotients:
        other = Quotients.of(other)
        return Quotients(self.tops * other.tops, self.bottoms * other.bottoms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Quotients:
        return Quotients(_Wholes(-self.tops.values, self.tops.bound), self.bottoms)

    def __abs__(self) -> Quotients:
        return Quotients(_Wholes(abs(self.tops.values), self.tops.bound), self.bottoms)

    def reciprocal(self) -> Quotients:
        """None may be 0."""
        return Quotients(self.bottoms * _Wholes(np.sign(self.tops.values), 1), abs(self).tops)

    def floor(self) -> Quotients:
        bound = max(self.tops.bound, self.bottoms.bound)
        return Quotients(self.tops.combined(operator.floordiv, self.bottoms, bound), _ONE)

    def where(self, keep: Array, other: _Operand) -> Quotients:
        """With the other's numbers wherever `keep` is false."""
        other = Quotients.of(other)

        def chosen(mine: _Wholes, theirs: _Wholes) -> _Wholes:
            bound = max(mine.bound, theirs.bound)
            return mine.combined(lambda *both: np.where(keep, *both), theirs, bound)

        if len(self.bottoms.values) == len(other.bottoms.values) == 1:
            mine, theirs, bottoms = self.over_one_bottom(other)
            return Quotients(chosen(mine, theirs), bottoms)
        return Quotients(chosen(self.tops, other.tops), chosen(self.bottoms, other.bottoms))

    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __eq__ = _comparison(operator.eq)  # type: ignore[assignment]
    __ne__ = _comparison(operator.ne)  # type: ignore[assignment]

    def __len__(self) -> int:
        return len(self.tops.values)

    def __iter__(self) -> Iterator[int | Fraction]:
        bottoms = np.broadcast_to(self.bottoms.values, len(self))
        return map(_number, self.tops.values.tolist(), bottoms.tolist(), strict=True)

    @overload
    def __getitem__(self, at: int) -> int | Fraction: ...
    @overload
    def __getitem__(self, at: slice) -> Quotients: ...
    def __getitem__(self, at: int | slice) -> int | Fraction | Quotients:
        if isinstance(at, slice):
            return Quotients(self.tops[at], self.bottoms[at])
        bottoms = self.bottoms.values
        return _number(self.tops.values.item(at), bottoms.item(at if len(bottoms) > 1 else 0))


_ONE = _Wholes.of(1)


def _number(top: int, bottom: int) -> int | Fraction:
    return top if bottom == 1 else Fraction(top, bottom)
