"""Users' arrays and data frames, checked and read without rounding."""

import math
import numbers
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Self, TypeGuard

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import (
    Array,
    Numbers,
    Ratios,
    integer_type,
    magnitude,
    rational,
    shown,
    with_headroom,
)
from verifier.core.ranks import dense_ranks

if TYPE_CHECKING:
    import pandas

_FLOAT_BITS = 53


@dataclass(frozen=True, eq=False)
class Features:
    """Feature rows, one array a column. A row dominates those it is nowhere less than."""

    columns: tuple[Array, ...]

    @classmethod
    def read(cls, X: Numbers) -> Self:
        """From an array, nested lists or a data frame. A flat list is one feature."""
        if is_frame(X):
            named = [(shown(name), X.iloc[:, at]) for at, name in enumerate(X.columns)]
        else:
            table = _as_array(level_codes(X), "X")
            if table.ndim not in (1, 2):
                raise InputError(f"X must be a table of rows, but has {table.ndim} dimensions")
            columns = [table] if table.ndim == 1 else table.T
            named = [(str(at), column) for at, column in enumerate(columns)]
        if not named:
            raise InputError("X has no columns")
        return cls(
            tuple(number_column(level_codes(data), f"column {name} of X") for name, data in named)
        )

    @property
    def size(self) -> int:
        return len(self.columns[0])

    @property
    def is_rising_chain(self) -> bool:
        """Whether there is one column and it rises strictly."""
        return len(self.columns) == 1 and bool((self.columns[0][:-1] < self.columns[0][1:]).all())

    def ranks(self) -> Array:
        """The dense ranks of each column, with shape (rows, columns)."""
        return np.array([dense_ranks(column) for column in self.columns]).T


def is_frame(table: object) -> TypeGuard[pandas.DataFrame]:
    """Whether it is a pandas data frame, without importing pandas."""
    return hasattr(table, "iloc") and hasattr(table, "columns")


def level_codes(column: Numbers) -> Numbers:
    """An ordered pandas category counts by the order of its levels, not by their values."""
    if hasattr(column, "cat") and column.cat.ordered:
        codes = column.cat.codes
        with_gaps: Numbers = codes.where(codes >= 0)  # pandas codes a missing value as -1
        return with_gaps
    return column


def _as_array(values: Numbers, what: str) -> Array:
    if np.ma.is_masked(values):
        raise InputError(f"{what} has masked entries")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None
    # In a list that mixes types, numpy would round large integers or turn numbers into text.
    if not hasattr(values, "dtype") and (
        array.dtype.kind in "US"
        or (array.dtype.kind == "f" and (np.abs(array) >= 2.0**_FLOAT_BITS).any())
    ):
        return np.array(values, dtype=object)
    return array


def number_column(values: Numbers, what: str, size: int | None = None) -> Array:
    """A copy of a column of finite numbers, in a type that holds each one exactly."""
    column = _as_array(values, what)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"{what} must be one column of numbers")
    if len(column) == 0:
        raise InputError(f"{what} is empty")
    if size is not None and len(column) != size:
        raise InputError(f"{what} has {len(column):,} rows, but X has {size:,}")
    if column.dtype.kind == "b":
        return column.astype(np.int16)
    if column.dtype.kind in "iu":
        # Where none is negative, one pass finds the highest bit, and so the type.
        bits = int(np.bitwise_or.reduce(column))
        return column.astype(integer_type(bits if bits >= 0 else magnitude(column)))
    if column.dtype.kind == "f" and column.itemsize <= 8 and np.isfinite(column).all():
        return column.astype(np.float64)
    exact = [_stored_value(value, f"row {row} of {what}") for row, value in enumerate(column)]
    return np.array(exact, dtype=object)


def _stored_value(value: object, what: str) -> Fraction:
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return Fraction(*value.as_integer_ratio())
    if isinstance(value, numbers.Rational | Decimal) and not isinstance(value, np.timedelta64):
        return rational(value, what)
    raise InputError(f"{what} is {shown(value)}, not a finite number")


def exact_column(values: Numbers, what: str, size: int | None = None) -> Ratios:
    """A column as rationals. A float is data here, so it counts as the binary number it is."""
    column = compact_column(values, what, size)
    return Ratios(with_headroom(column.numerators), column.denominator)


def compact_column(values: Numbers, what: str, size: int | None = None) -> Ratios:
    """The same, but the integers may be of a narrow type that leaves no room for arithmetic."""
    column = number_column(values, what, size)
    if column.dtype.kind == "O":
        return Ratios.of(column)
    if column.dtype.kind != "f":
        return Ratios(column)
    mantissas, exponents = np.frexp(column)
    digits = np.ldexp(mantissas, _FLOAT_BITS).astype(np.int64)
    # Dropping trailing zero bits keeps whole numbers and halves small.
    spare = np.where(digits == 0, 0, np.frexp(digits & -digits)[1] - 1)
    powers = np.where(digits == 0, 0, exponents - _FLOAT_BITS + spare)
    lowest = min(0, int(powers.min()))
    odd_parts = with_headroom(digits >> spare, 1 << int(powers.max() - lowest))
    return Ratios(
        with_headroom(odd_parts << (powers - lowest).astype(odd_parts.dtype)), 1 << -lowest
    )


def weight_column(weights: Numbers | None, size: int) -> Ratios:
    """Row weights: none negative and not all zero. `None` weighs every row 1."""
    if weights is None:
        return Ratios(np.broadcast_to(np.int64(1), size))
    column = exact_column(weights, "weights", size)
    if (negative := np.flatnonzero(column.numerators < 0)).size:
        raise InputError(f"row {negative[0]} of weights is negative")
    if not column.numerators.any():
        raise InputError("every weight is zero")
    return column


def whole_column(values: Numbers, what: str, size: int | None = None) -> Array:
    """A column of whole numbers, such as class labels."""
    column = exact_column(values, what, size)
    if column.denominator != 1:
        row = next(at for at, top in enumerate(column.numerators) if int(top) % column.denominator)
        raise InputError(f"row {row} of {what} is not a whole number")
    return column.numerators
