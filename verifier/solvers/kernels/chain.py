"""Isotonic regression on a chain: pool adjacent violators, comparing by cross-multiplication."""

import numpy as np

from verifier.core.exact import Array

CHUNK = 256


def pool_adjacent_violators(sums: Array, masses: Array) -> tuple[Array, Array, Array]:
    """The end, the sum and the mass of each level set. Also runs on arrays of Python integers."""
    ends = np.empty(len(sums), np.int64)
    block_sums = np.empty_like(sums)
    block_masses = np.empty_like(masses)
    blocks = 0
    for point in range(len(sums)):
        total = sums[point]
        mass = masses[point]
        # Means rise strictly from block to block. A block of no mass joins its neighbour.
        while blocks > 0 and block_sums[blocks - 1] * mass >= total * block_masses[blocks - 1]:
            blocks -= 1
            total += block_sums[blocks]
            mass += block_masses[blocks]
        ends[blocks] = point + 1
        block_sums[blocks] = total
        block_masses[blocks] = mass
        blocks += 1
    return ends[:blocks].copy(), block_sums[:blocks].copy(), block_masses[:blocks].copy()


def total_of(numbers: Array) -> int:
    """Compiled, this is several times as fast as the method `sum`."""
    if numbers.strides[0] == 0:
        return int(numbers[0]) * len(numbers)
    total = 0
    for at in range(len(numbers)):
        total += int(numbers[at])
    return total


def pool_in_two_passes(sums: Array, masses: Array) -> tuple[Array, Array, Array]:
    """The same for machine integers, without a branch that is hard to predict at every point.

    The fit is the slope of the lower hull of the cumulative sums. A point strictly over the hull
    of every CHUNK-th point is no corner, so it is pooled with its successor at once.
    """
    size = len(sums)
    run_sums = np.empty(size, np.int64)
    run_masses = np.empty(size, np.int64)
    run_ends = np.empty(size, np.int64)
    runs = 0
    for start in range(0, size, CHUNK):
        run_sums[runs] = total_of(sums[start : start + CHUNK])
        run_masses[runs] = total_of(masses[start : start + CHUNK])
        runs += 1
    ends, coarse_sums, coarse_masses = pool_adjacent_violators(run_sums[:runs], run_masses[:runs])
    start = runs = 0
    for block in range(len(ends)):
        end = min(size, ends[block] * CHUNK)
        rise = coarse_sums[block]
        run = coarse_masses[block]
        total = mass = pooled_sum = pooled_mass = np.int64(0)
        block_sums = sums[start:end]
        block_masses = masses[start:end]
        for at in range(len(block_sums)):
            total += block_sums[at]
            mass += block_masses[at]
            if total * run <= mass * rise:
                run_sums[runs] = total - pooled_sum
                run_masses[runs] = mass - pooled_mass
                run_ends[runs] = start + at + 1
                pooled_sum = total
                pooled_mass = mass
                runs += 1
        start = end
    ends, level_sums, level_masses = pool_adjacent_violators(run_sums[:runs], run_masses[:runs])
    return run_ends[ends - 1], level_sums, level_masses
