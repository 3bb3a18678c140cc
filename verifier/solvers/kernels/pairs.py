"""Listing the pairs in which a point dominates a query, by intersecting bitsets.

Points come in batches of BATCH, one bit each in a row of LANES words. Each coordinate's range in a
batch is cut into BUCKETS, and `sets[batch * width + axis, bucket]` holds the points from that
bucket up. What is in the query's set on every axis is a candidate, which is then compared exactly.
"""

from typing import NamedTuple

from verifier.core.exact import Array
from verifier.solvers.kernels.blocks import LOWER, UPPER
from verifier.solvers.kernels.lanes import (
    LANE_BITS,
    LANES,
    LAST_LANE,
    borrowed,
    lanes_in_common,
    lowest_lane,
)

BATCH = LANES * LANES
BUCKETS = 64
# Queries that lie close together pass over a batch together.
TILE = 32
_WORD = (1 << LANES) - 1


class Batches(NamedTuple):
    """The bucket of a coordinate is `(coordinate - bottoms[batch, axis]) >> shifts[batch, axis]`.
    `tops` has each batch's upper corner. The last bucket is empty."""

    points: Array
    bottoms: Array
    tops: Array
    shifts: Array
    sets: Array


def fill_sets(batches: Batches) -> None:
    """Put each point in its own buckets only."""
    points, bottoms, _, shifts, sets = borrowed(batches)
    width = points.shape[1]
    for point in range(len(points)):
        batch = point // BATCH
        lane = point >> LANE_BITS & LAST_LANE
        for axis in range(width):
            bucket = points[point, axis] - bottoms[batch, axis] >> shifts[batch, axis]
            sets[batch * width + axis, bucket, lane] |= 1 << (point & LAST_LANE)


def is_under(lower: Array, row: int, upper: Array, other: int) -> bool:
    above = 0
    for axis in range(lower.shape[1]):
        above += lower[row, axis] > upper[other, axis]
    return above == 0


def list_pairs(
    batches: Batches, ends: tuple[Array, Array, Array], arrays: tuple[Array, Array, Array, Array]
) -> int:
    """Write rows `(lower[query], upper[point])` into `pairs`. Return their number, or -1 if they
    may not fit. `floors` has each tile's lower corner; `rows` and `common` are scratch space."""
    points, bottoms, tops, shifts, sets = borrowed(batches)
    lower, upper, pairs = borrowed(ends)
    queries, floors, rows, common = borrowed(arrays)
    width = points.shape[1]
    count = 0
    for batch in range(len(tops)):
        for tile in range(len(floors)):
            if not is_under(floors, tile, tops, batch):
                continue
            for query in range(tile * TILE, min(len(queries), (tile + 1) * TILE)):
                if count + BATCH > len(pairs):
                    return -1
                for axis in range(width):
                    bucket = queries[query, axis] - bottoms[batch, axis] >> shifts[batch, axis]
                    rows[axis] = (batch * width + axis) * (BUCKETS + 1) + min(
                        max(bucket, 0), BUCKETS
                    )
                lanes = lanes_in_common(sets, rows, common)
                while lanes != 0:
                    lane = lowest_lane(lanes)
                    lanes &= lanes - 1
                    word = int(common[lane]) & _WORD
                    while word != 0:
                        point = batch * BATCH + lane * LANES + lowest_lane(word)
                        word &= word - 1
                        pairs[count, LOWER] = lower[query]
                        pairs[count, UPPER] = upper[point]
                        count += is_under(queries, query, points, point)
    return count
