"""How far a cost may be from the number that was meant, if it was computed and then rounded.

A short decimal was typed, and is exact. A long one was printed from a float. Conditions on a loss
often hold with equality, so its last digits must not decide anything.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from typing import Self

import numpy as np

# A row and a column, from 0.
type Cell = tuple[int, int]

_DOUBLE_DIGITS = 15
_DECIMAL_DIGITS = 28
_MOST_SINGLE_DIGITS = 9
# A few thousand units in the last place of a double, and a few of a single.
_DOUBLE_ERROR = Fraction(1, 10**12)
_SINGLE_ERROR = Fraction(1, 1 << 22)
_DECIMAL_ERROR = Fraction(1, 10**25)
# What is left where two costs of the usual size should have cancelled.
_CANCELLATION_ERROR = Fraction(1, 1 << 48)
# A number lies this near to so simple a fraction by chance about once in this many times.
_CHANCE = 50
_UNROUNDED = Context(prec=MAX_PREC)
_LARGEST = {
    kind: Decimal.from_float(float(np.finfo(kind).max)) for kind in (np.float32, np.float64)
}


class Printed(Decimal):
    """A decimal from a file, which may be the print of a float."""


@dataclass(frozen=True, slots=True)
class Rounded:
    """The number that was meant is within `radius`, and is `fraction` if that is not `None`."""

    radius: Fraction
    fraction: Fraction | None


def rounded_cells(table: Sequence[Sequence[object]]) -> dict[Cell, Rounded]:
    """Whole numbers, fractions and text are exact."""
    cells = {
        (y, k): cost
        for y, row in enumerate(table)
        for k, cost in enumerate(row)
        if isinstance(cost, float | np.floating | Printed) or _fills_a_decimal(cost)
    }
    prints = [_Print.of(cost) for cost in set(cells.values())]
    prints = [p for p in prints if p.value.denominator > 1 or abs(p.value) >= 10**_DOUBLE_DIGITS]
    sizes = sorted(p.size for p in prints)
    usual = Fraction(sizes[len(sizes) // 2] if sizes else 0)
    longest = max((p for p in prints if p.is_cut_short), key=lambda p: p.digits, default=None)
    found = {p.cost: _rounding(p, usual, longest) for p in prints}
    return {cell: rounding for cell, cost in cells.items() if (rounding := found.get(cost))}


def _fills_a_decimal(cost: object) -> bool:
    """Whether it is a `Decimal` with as many digits as arithmetic leaves by default."""
    return isinstance(cost, Decimal) and len(cost.as_tuple().digits) >= _DECIMAL_DIGITS


def simple_readings(rounding: Mapping[Cell, Rounded]) -> dict[Cell, Fraction]:
    """The fraction for each cell if all have one, since a few would have one by chance."""
    found = {cell: own.fraction for cell, own in rounding.items() if own.fraction is not None}
    return found if len(found) == len(rounding) else {}


@dataclass(frozen=True, slots=True)
class _Print:
    """A cost, and the digits that it shows without zeros at the end."""

    cost: object
    value: Fraction
    # Without its sign. Decimals are compared far more quickly than fractions.
    size: Decimal
    digits: int
    decimals: int

    @classmethod
    def of(cls, cost: object) -> Self:
        decimal = Decimal(str(cost))
        digits = len("".join(map(str, decimal.as_tuple().digits)).rstrip("0"))
        decimals = digits - 1 - decimal.adjusted()
        return cls(cost, Fraction(decimal), decimal.copy_abs(), digits, decimals)

    @property
    def is_cut_short(self) -> bool:
        """Too long to have been typed, like 0.047619, but too short for a whole double."""
        is_long = (self.digits >= 6 and self.decimals >= 4) or (
            self.digits >= 4 and self.decimals >= 6
        )
        return is_long and self.digits < _DOUBLE_DIGITS

    def is_print_of(self, kind: type[np.floating]) -> bool:
        if self.size > _LARGEST[kind]:
            return False
        nearest = Decimal.from_float(float(kind(float(self.size))))
        gap = _UNROUNDED.subtract(nearest, self.size).copy_abs()
        return gap <= _UNROUNDED.scaleb(5, -self.decimals - 1)


def _half_unit(decimals: int) -> Fraction:
    return Fraction(10) ** -decimals / 2


def _rounding(own: _Print, usual: Fraction, longest: _Print | None) -> Rounded | None:
    """`usual` is the size of a middling cost, and `longest` the longest that is cut short."""
    size = abs(own.value)
    if isinstance(own.cost, np.float32 | np.float16):
        if own.digits < np.finfo(own.cost).precision and longest is None:
            return None
        return _near(own.value, 2 * size * Fraction(float(np.finfo(own.cost).eps)))
    if own.digits >= _DOUBLE_DIGITS:
        if not own.is_print_of(np.float64):
            return _near(own.value, size * _DECIMAL_ERROR) if _fills_a_decimal(own.cost) else None
        error = _SINGLE_ERROR if own.is_print_of(np.float32) else _DOUBLE_ERROR
        return _near(own.value, size * error + usual * _CANCELLATION_ERROR)
    if longest is None:
        return None
    # A shorter one may have ended in zeros. The table was cut to some decimals or some digits.
    decimals = min(longest.decimals, own.decimals + longest.digits - own.digits)
    radius = _half_unit(max(decimals, own.decimals))
    may_be_single = isinstance(own.cost, Printed) and longest.digits <= _MOST_SINGLE_DIGITS
    if may_be_single and own.is_print_of(np.float32):
        radius = max(radius, size * _SINGLE_ERROR)
    rounded = _near(own.value, radius)
    # 1.9999999 may be a rounded 2, but someone may as well have typed it on purpose.
    if (
        rounded
        and rounded.fraction is not None
        and 10**own.digits % rounded.fraction.denominator == 0
    ):
        return Rounded(radius, None)
    return rounded


def _near(value: Fraction, radius: Fraction) -> Rounded | None:
    largest_denominator = math.isqrt(radius.denominator // (_CHANCE * radius.numerator))
    if largest_denominator == 0:
        return Rounded(radius, None)
    fraction = value.limit_denominator(largest_denominator)
    if fraction == value:
        return None
    return Rounded(radius, fraction if abs(fraction - value) <= radius else None)
