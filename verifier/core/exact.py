"""Exact numbers: reading them, and holding many of them without overflow."""

import math
import numbers
import re
import reprlib
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from types import EllipsisType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verifier.core.errors import InputError
from verifier.core.unknowns import Unknown, has_unknowns

# The type of the entries is chosen at run time, from int16 up to Python's own integers.
type Array = NDArray[Any]
type Number = int | float | str | Fraction | Decimal
# A column or a table as a user gives it: lists, an array or a data frame. The entries are checked
# as they are read, and to a type checker a list that mixes kinds of number is one of `object`.
type Numbers = ArrayLike | Iterable[object]

MAX_EXPONENT = 4000
MAX_DIGITS = 500_000
_PAST_MACHINE_INTEGERS = 1 << 64


def rational(value: object, what: str) -> Fraction:
    """Read one number exactly. A float counts as the decimal it prints as: 0.1 is 1/10.

    >>> rational(0.1, "x"), rational("2/6", "x")
    (Fraction(1, 10), Fraction(1, 3))
    """
    if type(value) is Fraction:
        return value
    if type(value) is int:
        return Fraction(value)
    if isinstance(value, Decimal) and _is_in_range(value):
        return Fraction(*value.as_integer_ratio())
    if isinstance(value, numbers.Rational):
        if isinstance(value, Unknown):
            return value
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, np.bool_):
        return Fraction(int(value))
    try:
        if isinstance(value, str) and "/" in value:
            return _read_ratio(value)
        if isinstance(value, str | float | np.floating):
            decimal = Decimal(str(value))
            if _is_in_range(decimal):
                return Fraction(decimal)
    except ValueError, ZeroDivisionError, InvalidOperation:
        pass
    raise InputError(f"{what} is {shown(value)}, not a finite number in the supported range")


def _is_in_range(decimal: Decimal) -> bool:
    return decimal.is_finite() and abs(decimal.adjusted()) <= MAX_EXPONENT


def _read_ratio(text: str) -> Fraction:
    """Through `Decimal`, since `int` refuses the thousands of digits of an exact risk."""
    found = re.fullmatch(r"\s*([-+]?[0-9]+)\s*/\s*([0-9]+)\s*", text)
    if found is None or len(text) > MAX_DIGITS:
        raise ValueError(text)
    return Fraction(int(Decimal(found[1])), int(Decimal(found[2])))


def ratio_text(number: Fraction | int) -> str:
    """Like `str`, for any number of digits."""
    try:
        return str(number)
    except ValueError:
        return "/".join(f"{Decimal(n):f}" for n in number.as_integer_ratio()).removesuffix("/1")


def whole(value: object, what: str, low: int | None = None, high: int | None = None) -> int:
    """Read a whole number, between the bounds if they are given."""
    number = value if type(value) is int else rational(value, what)
    if number.denominator != 1:
        raise InputError(f"{what} is {shown(value)}, not a whole number")
    if low is not None and number < low:
        raise InputError(f"{what} is {shown(value)}; it must be at least {low:,}")
    if high is not None and number > high:
        raise InputError(f"{what} is {shown(value)}; it must be at most {high:,}")
    return number.numerator


def listed(values: object, what: str) -> list[Any]:
    """The items of an ordered collection; text, sets and mappings would be misread."""
    if hasattr(values, "to_numpy"):  # iterating over a data frame gives its column names
        values = values.to_numpy()
    if isinstance(values, np.matrix):  # whose rows are matrices again
        values = np.asarray(values)
    if (
        isinstance(values, str | bytes | Mapping | Set)
        or not isinstance(values, Iterable)
        or getattr(values, "ndim", 1) == 0
    ):
        raise InputError(f"{what} must be a list, not {shown(values)}")
    return list(values)


def shown(value: object) -> str:
    """A value as a message quotes it: short, and on one line."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Unknown):
        return "an unknown number"
    if isinstance(value, Fraction | int):
        return ratio_text(value)[:60]
    return " ".join(reprlib.repr(value).split())


def integer_type(bound: int) -> type[object]:
    """The narrowest array type in which every integer up to `bound` in size is exact."""
    for bits, dtype in ((15, np.int16), (31, np.int32), (63, np.int64)):
        if bound < 1 << bits:
            return dtype
    return object


def _distinct_part(integers: Array) -> Array:
    """A broadcast array repeats one value."""
    return integers[:1] if integers.strides == (0,) else integers


def holds_unknowns(values: Array) -> bool:
    return values.dtype == object and has_unknowns(values.flat)


def magnitude(integers: Array) -> int:
    """The largest absolute value, as a Python integer, and at least 1."""
    if holds_unknowns(integers):
        return _PAST_MACHINE_INTEGERS
    integers = _distinct_part(integers)
    return max(1, int(integers.max(initial=0)), -int(integers.min(initial=0)))


def with_headroom(integers: Array, factor: int = 1) -> Array:
    """The same integers, as int64 if they can grow by `factor` in it and as Python's if not."""
    fits = magnitude(integers) * factor < 1 << 62
    return integers.astype(np.int64 if fits else object, copy=False)


type _Axis = int | slice | Array | EllipsisType | None


@dataclass(frozen=True, eq=False)
class Ratios:
    """An array of rationals, held as integers over one positive denominator."""

    numerators: Array
    denominator: int = 1

    @classmethod
    def of(cls, fractions: Numbers) -> Self:
        """From nested sequences of `Fraction` or `int`."""
        table = np.array(fractions, dtype=object)
        denominator = math.lcm(*{value.denominator for value in table.flat})
        scaled = [value.numerator * (denominator // value.denominator) for value in table.flat]
        return cls(with_headroom(np.array(scaled, dtype=object).reshape(table.shape)), denominator)

    @classmethod
    def of_any(cls, fractions: Numbers) -> Self:
        """The same, but unknown numbers stay as they are, over 1. This is for code that only adds,
        multiplies and compares the numerators."""
        table = np.array(fractions, dtype=object)
        return cls(table) if holds_unknowns(table) else cls.of(table)

    @property
    def is_all_ones(self) -> bool:
        """Whether every numerator is 1."""
        return bool((_distinct_part(self.numerators) == 1).all())

    def __getitem__(self, index: _Axis | tuple[_Axis, ...]) -> Ratios:
        return Ratios(np.asarray(self.numerators[index]), self.denominator)

    def fractions(self) -> Any:
        """Nested lists of `Fraction`, in the array's shape."""
        return np.asarray(np.frompyfunc(self.fraction, 1, 1)(self.numerators)).tolist()

    def fraction(self, numerator: int | Fraction) -> Fraction:
        """`numerator` over the denominator."""
        if isinstance(numerator, Fraction):  # as where some are unknown
            return numerator / self.denominator
        return Fraction(int(numerator), self.denominator)
