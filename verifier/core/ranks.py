"""Ranking a column exactly. On wide tables this is most of a solver's time."""

import numpy as np

from verifier.core.exact import Array

_WORTH_A_SHORTCUT = 1_000
_ALL_BUT_THE_SIGN = (1 << 63) - 1


def dense_ranks(column: Array) -> Array:
    """Each value's place among the distinct values, as int32."""
    is_long = len(column) >= _WORTH_A_SHORTCUT
    if is_long and column.dtype.kind == "i":
        least = int(column.min())
        if int(column.max()) - least < 2 * len(column):
            return _by_counting(column.astype(np.int64) - least)
    if is_long and column.dtype == np.float64:
        rows, ordered = _sorted_floats(column)
    else:
        rows = np.argsort(column)
        ordered = column[rows]
    ranks = np.zeros(len(column), dtype=np.int32)
    ranks[rows[1:]] = np.cumsum(ordered[1:] != ordered[:-1], dtype=np.int32)
    return ranks


def _by_counting(naturals: Array) -> Array:
    values_up_to = np.cumsum(np.bincount(naturals) > 0, dtype=np.int32)
    return np.asarray((values_up_to - 1).take(naturals))


def _sorted_floats(column: Array) -> tuple[Array, Array]:
    """The rows from the least value up, and their values. numpy sorts values twice as fast as it
    sorts rows, so each row's number takes the place of its value's last bits."""
    row_bits = (1 << len(column).bit_length()) - 1
    bits = column.view(np.int64)
    keys = bits ^ (bits >> 63 & _ALL_BUT_THE_SIGN)  # in the order of the floats
    keys &= ~row_bits
    keys |= np.arange(len(column))
    keys.sort()
    rows = keys & row_bits
    ordered = column.take(rows)
    if (ordered[:-1] <= ordered[1:]).all():
        return rows, ordered
    mended = np.argsort(ordered, kind="stable")
    return rows[mended], ordered[mended]
