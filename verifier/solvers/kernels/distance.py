"""The L1 distance from a point to the region over some corners."""

import numpy as np

from verifier.core.exact import Array


def distances_to_region(corners: Array, queries: Array, scales: Array) -> Array:
    """Each step is monotone under rounding, so the result never grows as a query rises."""
    distances = np.full(len(queries), np.inf)
    for row in range(len(queries)):
        for corner in range(len(corners)):
            total = 0.0
            for axis in range(len(scales)):
                total += max(0.0, corners[corner, axis] - queries[row, axis]) * scales[axis]
            distances[row] = min(distances[row], total)
    return distances
