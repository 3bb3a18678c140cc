"""Isotonic regression on a chain: pool adjacent violators, comparing by cross-multiplication."""

import numpy as np

from verifier.core.exact import Array

CHUNK = 256


def pool_adjacent_violators(sums: Array, masses: Array) -> tuple[Array, Array, Array]:
    """The end, the sum and the mass of each level set. Also runs on arrays of Python integers."""
    ends = np.empty(len(sums), np.int64)
    block_sums, block_masses = np.empty_like(sums), np.empty_like(masses)
    blocks = 0
    for point in range(len(sums)):
        total, mass = sums[point], masses[point]
        # Means rise strictly from block to block. A block of no mass joins its neighbour.
        while blocks > 0 and block_sums[blocks - 1] * mass >= total * block_masses[blocks - 1]:
            blocks -= 1
            total, mass = total + block_sums[blocks], mass + block_masses[blocks]
        ends[blocks], block_sums[blocks], block_masses[blocks] = point + 1, total, mass
        blocks += 1
    return ends[:blocks].copy(), block_sums[:blocks].copy(), block_masses[:blocks].copy()


def pool_in_two_passes(sums: Array, masses: Array) -> tuple[Array, Array, Array]:
    """The same for machine integers, without a branch that is hard to predict at every point.

    The fit is the slope of the lower hull of the cumulative sums. A point strictly over the hull
    of every CHUNK-th point is no corner, so it is pooled with its successor at once.
    """
    size = len(sums)
    run_sums, run_masses = np.empty(size, np.int64), np.empty(size, np.int64)
    run_ends, runs = np.empty(size, np.int64), 0
    for start in range(0, size, CHUNK):
        run_sums[runs] = sums[start : start + CHUNK].sum()
        run_masses[runs] = masses[start : start + CHUNK].sum()
        runs += 1
    ends, coarse_sums, coarse_masses = pool_adjacent_violators(run_sums[:runs], run_masses[:runs])
    start = runs = 0
    for block in range(len(ends)):
        end = min(size, ends[block] * CHUNK)
        rise, run = coarse_sums[block], coarse_masses[block]
        total = mass = pooled_sum = pooled_mass = np.int64(0)
        block_sums, block_masses = sums[start:end], masses[start:end]
        for at in range(len(block_sums)):
            total, mass = total + block_sums[at], mass + block_masses[at]
            if total * run <= mass * rise:
                run_sums[runs], run_masses[runs] = total - pooled_sum, mass - pooled_mass
                run_ends[runs], pooled_sum, pooled_mass = start + at + 1, total, mass
                runs += 1
        start = end
    ends, level_sums, level_masses = pool_adjacent_violators(run_sums[:runs], run_masses[:runs])
    return run_ends[ends - 1], level_sums, level_masses
