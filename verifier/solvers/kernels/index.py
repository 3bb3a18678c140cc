"""The dominance index: find a point that dominates a query, among those that carry a tag.

`cells[block, coordinate, lane]` is a tree with LANES children to a node. In a leaf each lane is a
point; higher up it is the upper corner of a block. One more coordinate holds tags, one bit each,
ORed upwards. `starts[level]` is the first block of a level, and leaves are level 0.
"""

from verifier.core.exact import Array
from verifier.solvers.kernels.lanes import (
    LANE_BITS,
    LAST_LANE,
    lanes_at_least,
    lanes_tagged,
    lowest_lane,
)


def set_tag(cells: Array, starts: Array, place: int, tag: int) -> None:
    width = cells.shape[1] - 1
    for level in range(len(starts) - 1):
        block = starts[level] + (place >> LANE_BITS)
        if cells[block, width, place & LAST_LANE] == tag:
            break
        gone = cells[block, width, place & LAST_LANE] & ~tag
        cells[block, width, place & LAST_LANE] = tag
        if level + 2 < len(starts):  # a change removes one tag at the most
            tag |= cells[
                starts[level + 1] + (place >> 2 * LANE_BITS), width, place >> LANE_BITS & LAST_LANE
            ]
            if lanes_tagged(cells, block * (width + 1) + width, gone) == 0:
                tag &= ~gone
        place >>= LANE_BITS


def matching_lanes(cells: Array, block: int, queries: Array, query: int) -> int:
    """The lanes that carry the tag that ends the query, and are nowhere less than the rest."""
    width = cells.shape[1] - 1
    mask = lanes_tagged(cells, block * (width + 1) + width, queries[query, width])
    if mask != 0:
        for axis in range(width):
            mask &= lanes_at_least(cells, block * (width + 1) + axis, queries[query, axis])
    return mask


def first_match(
    cells: Array, starts: Array, queries: Array, query: int, start: int, pending: Array
) -> int:
    """The first place from `start` on that matches the query, or -1. `pending` is scratch space."""
    top = len(starts) - 2
    level = top
    block = 0
    while True:
        mask = matching_lanes(cells, starts[level] + block, queries, query)
        skipped = (start >> LANE_BITS * level) - (block << LANE_BITS)
        if skipped > 0:
            mask = mask >> skipped << skipped
        while mask == 0 and level < top:
            level += 1
            block >>= LANE_BITS
            mask = int(pending[level])
        if mask == 0:
            return -1
        pending[level] = mask & mask - 1
        level -= 1
        block = (block << LANE_BITS) + lowest_lane(mask)
        if level < 0:
            return block
