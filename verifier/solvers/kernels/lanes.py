"""Operations on whole rows of LANES 32-bit integers. Bit i of each mask speaks of lane i.

`row` counts the rows of a contiguous array as if it had only two dimensions.
"""

import numpy as np

from verifier.core.exact import Array

LANE_BITS = 5
LANES = 1 << LANE_BITS
LAST_LANE = LANES - 1
_BITS = 1 << np.arange(LANES)


def lanes_at_least(cells: Array, row: int, bound: int) -> int:
    return int(_BITS @ (cells.reshape(-1, LANES)[row] >= bound))


def lanes_tagged(cells: Array, row: int, tags: int) -> int:
    return int(_BITS @ (cells.reshape(-1, LANES)[row] & tags != 0))


def lanes_in_common(sets: Array, rows: Array, common: Array) -> int:
    """AND these rows into `common`, and say which of its lanes are not zero."""
    np.bitwise_and.reduce(sets.reshape(-1, LANES)[rows], out=common)
    return int(_BITS @ (common != 0))


def lowest_lane(mask: int) -> int:
    return int(mask & -mask).bit_length() - 1


def borrowed[Arrays: tuple[Array, ...]](arrays: Arrays) -> Arrays:
    """A tuple of arrays itself. Compiled, they are views that skip reference counting, which would
    take much of the time; so only a function's own arguments may be borrowed."""
    return arrays
