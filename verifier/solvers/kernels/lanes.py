"""Comparing a row of LANES int32s with one number. Bit i of each mask speaks of lane i.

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


def lowest_lane(mask: int) -> int:
    return (mask & -mask).bit_length() - 1
