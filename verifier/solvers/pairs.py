"""The comparable pairs that a problem can need as arcs, where they are few enough to list."""

from typing import NamedTuple

import numpy as np

from verifier.core.exact import Array
from verifier.solvers.compilation import fastest
from verifier.solvers.kernels.lanes import LANES
from verifier.solvers.kernels.pairs import (
    BATCH,
    BUCKETS,
    TILE,
    Batches,
    fill_sets,
    list_pairs,
)

# Listing arcs once is cheaper than searching the index in every cut, up to this many a node for
# each coordinate past the second. Past eight coordinates, memory sets the limit.
LISTED_PER_NODE = 8
# A trial on one node in this many tells, at little cost, when there are far too many.
_THINNING = 8
_WORTH_A_TRIAL = 8 * BATCH
_BANDS = 8

# Rows (lower, upper) of int32.
type Pairs = Array


class Stakes(NamedTuple):
    """An int32 for each node, such that u can have excess in a cut in which v has none only
    if `highs[u] > lows[v]`. For labels, they are the node's greatest and least."""

    highs: Array
    lows: Array


def violating_pairs(coordinates: Array, stakes: Stakes, members: Array) -> Pairs | None:
    """The pairs of members (u, v) with u ⪯ v and `highs[u] > lows[v]`; `None` if too many."""
    extra_coordinates = min(max(1, coordinates.shape[1] - 2), 6)
    most = LISTED_PER_NODE * extra_coordinates * len(members)
    if len(members) > _WORTH_A_TRIAL:
        trial = _pairs_among(coordinates, stakes, members[::_THINNING], most // _THINNING**2)
        if trial is None:
            return None
    return _pairs_among(coordinates, stakes, members, 2 * most)


def _pairs_among(coordinates: Array, stakes: Stakes, members: Array, most: int) -> Pairs | None:
    highs = stakes.highs[members]
    lows = stakes.lows[members]
    lower = _in_bands(members, highs, highs > lows.min())
    upper = _in_bands(members, lows, lows < highs.max())
    pairs = np.empty((most + BATCH, 2), np.int32)
    if len(lower) == 0:
        return pairs[:0]
    # The stakes are compared as one more coordinate.
    queries = _with_column(coordinates, lower, 1 - stakes.highs[lower])
    points = _with_column(coordinates, upper, -stakes.lows[upper])
    steps = len(points) / 2
    floors = np.minimum.reduceat(queries, np.arange(0, len(queries), TILE))
    scratch = (np.empty(points.shape[1], np.int32), np.empty(LANES, np.uint32))
    search = fastest(list_pairs, steps)
    count = search(_batches(points, steps), (lower, upper, pairs), (queries, floors, *scratch))
    return None if count < 0 else pairs[:count]


def _in_bands(members: Array, stakes: Array, is_kept: Array) -> Array:
    """Those kept, with like stakes together, so that whole batches can be passed over."""
    if not is_kept.any():
        return members[:0]
    kept = stakes[is_kept].astype(np.int64)
    kept -= kept.min()
    bands = (kept * _BANDS // (kept.max() + 1)).astype(np.uint8)
    return np.asarray(members[is_kept][np.argsort(bands, kind="stable")])


def _with_column(coordinates: Array, nodes: Array, column: Array) -> Array:
    table = np.empty((len(nodes), coordinates.shape[1] + 1), np.int32)
    table[:, :-1] = coordinates.take(nodes, axis=0)
    table[:, -1] = column
    return table


def _batches(points: Array, steps: float) -> Batches:
    firsts = np.arange(0, len(points), BATCH)
    bottoms = np.minimum.reduceat(points, firsts)
    tops = np.maximum.reduceat(points, firsts)
    _, shifts = np.frexp((tops - bottoms) // BUCKETS)  # the number of bits
    sets = np.zeros((bottoms.size, BUCKETS + 1, LANES), np.uint32)
    batches = Batches(points, bottoms, tops, shifts, sets)
    fastest(fill_sets, steps)(batches)
    downwards = sets.view(np.uint64)[:, ::-1]
    np.bitwise_or.accumulate(downwards, axis=1, out=downwards)
    return batches
