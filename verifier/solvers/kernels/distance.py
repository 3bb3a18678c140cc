"""The L1 distance from a point to the region over some corners."""

from verifier.core.exact import Array
from verifier.solvers.kernels.lanes import borrowed


def distances_to_region(arrays: tuple[Array, Array, Array, Array, Array, Array]) -> None:
    """Lower each of `distances` to that of the nearest corner. Each step is monotone under
    rounding, so the result never grows as a query rises.

    `corners[group, axis, lane]` holds them in groups, each with its lower corner in `floors`.
    `totals` is scratch space for a group.
    """
    corners, floors, queries, scales, totals, distances = borrowed(arrays)
    for row in range(len(queries)):
        for group in range(len(corners)):
            at_least = 0.0
            for axis in range(len(scales)):
                at_least += max(0.0, floors[group, axis] - queries[row, axis]) * scales[axis]
            if at_least >= distances[row]:
                continue
            for lane in range(len(totals)):
                totals[lane] = 0.0
            for axis in range(len(scales)):
                own = queries[row, axis]
                scale = scales[axis]
                for lane in range(len(totals)):
                    totals[lane] += max(0.0, corners[group, axis, lane] - own) * scale
            for total in totals:
                distances[row] = min(distances[row], total)
