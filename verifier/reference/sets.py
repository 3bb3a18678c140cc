"""Upper sets, lower sets and monotone vectors. A set of points is a bitmask."""

from functools import lru_cache

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.loss import class_count
from verifier.core.order import Preorder, members

MAX_POINTS = 14
MAX_VECTORS = 2_000_000


def require_small(order: Preorder) -> None:
    if order.size > MAX_POINTS:
        raise InputError(
            f"the reference code lists subsets, so it stops at {MAX_POINTS} points, not "
            f"{order.size}; the solvers, such as verifier.isotonic_regression, take any size"
        )


@lru_cache(maxsize=64)
def lower_set_masks(order: Preorder) -> Array:
    """Every set that holds, with each of its points, all the points under that one."""
    require_small(order)
    subsets = np.arange(1 << order.size)[:, None]
    below = np.array(order.below)
    has_point = subsets >> np.arange(order.size) & 1 == 1
    return np.flatnonzero((~has_point | (subsets & below == below)).all(axis=1))


def upper_set_masks(order: Preorder) -> Array:
    """The complements of the lower sets."""
    masks: Array = lower_set_masks(order)[::-1] ^ ((1 << order.size) - 1)
    return masks


def lower_sets(order: Preorder) -> list[frozenset[int]]:
    """Every lower set (section 4.1), the empty one included.

    >>> [sorted(points) for points in lower_sets(Preorder.chain(2))]
    [[], [0], [0, 1]]
    """
    return [frozenset(members(mask)) for mask in lower_set_masks(order).tolist()]


def upper_sets(order: Preorder) -> list[frozenset[int]]:
    """Every upper set (section 4.1), the empty one included.

    >>> [sorted(points) for points in upper_sets(Preorder.chain(2))]
    [[], [1], [0, 1]]
    """
    return [frozenset(members(mask)) for mask in upper_set_masks(order).tolist()]


def subset_sums(values: Array) -> Array:
    """Row `mask` of the result adds up the rows of `values` that are in `mask`."""
    sums = np.zeros((1 << len(values), *values.shape[1:]), dtype=values.dtype)
    for point, value in enumerate(np.ascontiguousarray(values)[:, None]):
        np.add(sums[: 1 << point], value, out=sums[1 << point : 2 << point])
    return sums


def monotone_vectors(order: Preorder, classes: int, first_label: int = 1) -> Array:
    """Every monotone labelling (section 2), one to a row, in lexicographic order.

    >>> monotone_vectors(Preorder.chain(2), 2).tolist()
    [[1, 1], [1, 2], [2, 2]]
    """
    return _monotone_positions(order, class_count(classes)) + first_label


@lru_cache(maxsize=16)
def _monotone_positions(order: Preorder, classes: int) -> Array:
    require_small(order)
    vectors = np.zeros((1, 0), dtype=np.int64)
    candidates = np.arange(classes)
    for point in range(order.size):
        floor = vectors[:, order.leq[:point, point]].max(axis=1, initial=0)
        ceiling = vectors[:, order.leq[point, :point]].min(axis=1, initial=classes - 1)
        if (ceiling - floor + 1).sum() > MAX_VECTORS:
            raise InputError(
                f"this order has more than {MAX_VECTORS:,} monotone labellings, too many to list; "
                "use verifier.isotonic_classification"
            )
        rows, labels = np.nonzero((floor[:, None] <= candidates) & (candidates <= ceiling[:, None]))
        vectors = np.column_stack([vectors[rows], labels])
    return vectors
