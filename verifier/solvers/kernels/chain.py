"""Isotonic regression on a chain: pool adjacent violators, comparing by cross-multiplication."""

import numpy as np

from verifier.core.exact import Array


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
