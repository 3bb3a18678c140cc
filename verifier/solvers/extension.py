"""The minimal and the maximal extension of monotone values to new feature rows."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from verifier.core.columns import Features
from verifier.core.exact import Array
from verifier.core.ranks import dense_ranks
from verifier.solvers.compilation import fastest
from verifier.solvers.index import build_index, with_tags
from verifier.solvers.kernels.distance import distances_to_region
from verifier.solvers.kernels.extension import first_matches
from verifier.solvers.nodes import row_numbers, z_order
from verifier.solvers.threads import on_threads

_CORNERS_IN_A_GROUP = 64


def _joint_ranks(known: Features, new: Features) -> tuple[Array, Array]:
    columns = []
    for old, fresh in zip(known.columns, new.columns, strict=True):
        # numpy would compare integers with floats after rounding them.
        kind = old.dtype if old.dtype == fresh.dtype else object
        columns.append(dense_ranks(np.concatenate([old.astype(kind), fresh.astype(kind)])))
    ranks = np.stack(columns, axis=1)
    return ranks[: known.size], ranks[known.size :]


def _first_dominating(points: Array, queries: Array) -> Array:
    """For each query, the first of the points that dominates it, or -1."""
    found = np.empty(len(queries), np.int64)
    steps_per_query = len(points) ** 0.5 / 100
    search = fastest(first_matches, len(queries) * steps_per_query)
    search((*build_index(points), with_tags(queries), found))
    return found


def _least_over(
    known: Array, new: Array, preference: Array, values: Array, default: ArrayLike
) -> Array:
    rows = np.lexsort([z_order(known - known.min(axis=0)), preference])
    found = _first_dominating(known[rows], new)
    return np.where(found < 0, default, values[rows[found]])


def extensions(
    known: Features, new: Features, least: Array, greatest: Array, bottom: ArrayLike, top: ArrayLike
) -> tuple[Array, Array]:
    """At each new row: the greatest of `least` under it, or `bottom`; and the least of `greatest`
    over it, or `top`."""
    old, fresh = _joint_ranks(known, new)
    sides = [
        partial(_least_over, -old, -fresh, -dense_ranks(least), least, bottom),
        partial(_least_over, old, fresh, dense_ranks(greatest), greatest, top),
    ]
    minimal, maximal = on_threads(lambda side: side(), sides, new.size)
    return minimal, maximal


def distances_to_upper_set(rows: Array, new: Array, scales: Array) -> Array:
    """The scaled L1 distance from each new row to the points that dominate one of `rows`."""
    if len(rows) == 0:
        return np.full(len(new), np.inf)
    corners = _minimal_rows(rows)
    size = min(len(corners), _CORNERS_IN_A_GROUP)
    padded = np.pad(corners, ((0, -len(corners) % size), (0, 0)), mode="edge")
    groups = padded.reshape(-1, size, rows.shape[1]).transpose(0, 2, 1).copy()
    distances = np.full(len(new), np.inf)
    queries = np.ascontiguousarray(new)
    measure = fastest(distances_to_region, corners.size * len(new) / 1_000)
    measure((groups, groups.min(axis=2), queries, scales, np.empty(size), distances))
    return distances


def _minimal_rows(rows: Array) -> Array:
    """Once each, with nearby ones together."""
    ranks = Features.read(rows).ranks()
    _, distinct = np.unique(row_numbers(ranks), return_index=True)
    # Each row comes after all that it dominates, so it is minimal if it is the first of those.
    mirrored = -ranks[distinct]
    is_minimal = _first_dominating(mirrored, mirrored) == np.arange(len(distinct))
    return np.asarray(rows[distinct[is_minimal]])
