"""Converting between arrays of integers and the rows that `kernels.wide` computes with."""

import numpy as np

from verifier.core.exact import Array
from verifier.solvers.kernels.wide import LIMB_BITS, LIMB_MASK


def limb_count(bound: int) -> int:
    """How many limbs hold every integer up to `bound` in size."""
    return 1 if bound < 1 << 2 * LIMB_BITS else bound.bit_length() // LIMB_BITS + 1


def to_limbs(integers: Array, limbs: int) -> Array:
    rows = np.empty((len(integers), limbs), dtype=np.int64)
    for limb in range(limbs - 1):
        rows[:, limb] = integers & LIMB_MASK
        integers = integers >> LIMB_BITS
    rows[:, -1] = integers
    return rows


def from_limbs(rows: Array) -> Array:
    integers = rows[:, -1] if rows.shape[1] == 1 else rows[:, -1].astype(object)
    for limb in reversed(range(rows.shape[1] - 1)):
        integers = (integers << LIMB_BITS) + rows[:, limb]
    return integers


def is_positive(rows: Array) -> Array:
    if rows.shape[1] == 1:
        return np.asarray(rows[:, 0] > 0)
    return np.asarray((rows[:, -1] >= 0) & rows.any(axis=1))


def negated(rows: Array) -> Array:
    negatives = -rows
    for limb in range(rows.shape[1] - 1):
        negatives[:, limb + 1] += negatives[:, limb] >> LIMB_BITS
        negatives[:, limb] &= LIMB_MASK
    return negatives
