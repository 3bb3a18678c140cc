"""The minimal extension at new points, through the dominance index."""

from verifier.core.exact import Array
from verifier.solvers.kernels.index import first_match
from verifier.solvers.kernels.lanes import borrowed


def first_matches(arrays: tuple[Array, Array, Array, Array, Array]) -> None:
    """For each query, the first place in the index that dominates it, or -1."""
    cells, starts, pending, queries, found = borrowed(arrays)
    for query in range(len(queries)):
        found[query] = first_match(cells, starts, queries, query, 0, pending)
