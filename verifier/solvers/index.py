"""Building the dominance index, which `kernels.index` describes and searches."""

from typing import NamedTuple

import numpy as np

from verifier.core.exact import Array
from verifier.solvers.kernels.lanes import LANES

_NOWHERE = -(1 << 31)
_MAX_LEVELS = 7


class Index(NamedTuple):
    cells: Array
    starts: Array
    # Scratch space for one search.
    pending: Array


def build_index(points: Array) -> Index:
    """Of these rows of coordinates, in their order, each with the tag 1."""
    corners = with_tags(points).T
    levels: list[Array] = []
    while not levels or len(levels[-1]) > 1:
        width, count = corners.shape
        padded = np.full((width, max(1, -(-count // LANES)) * LANES), _NOWHERE, np.int32)
        padded[-1] = 0
        padded[:, :count] = corners
        blocks = padded.reshape(width, -1, LANES)
        levels.append(blocks.transpose(1, 0, 2))
        corners = blocks.max(axis=2)
    cells = np.ascontiguousarray(np.concatenate(levels))
    return Index(cells, np.cumsum([0, *map(len, levels)]), np.empty(_MAX_LEVELS, np.int64))


def with_tags(points: Array) -> Array:
    """With a last column that holds the tag 1, as a search takes its queries."""
    tagged = np.ones((len(points), points.shape[1] + 1), np.int32)
    tagged[:, :-1] = points
    return tagged
