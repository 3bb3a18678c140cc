"""What a table of training rows must be like for an ordinal classifier to owe this or that."""

from itertools import pairwise

import numpy as np

from verifier.core.exact import Array

FEWEST_CLEAR_ROWS = 10


def is_trainable(X: Array, y: Array) -> bool:
    """With one class, or a feature that adds nothing, many models are not defined."""
    return len(np.unique(y)) >= 2 and _spans_the_space(X)


def classes_overlap(X: Array, y: Array) -> bool:
    """Whether the points at which every class occurs span the space. If so, no threshold can be
    moved to infinity with profit, and a concave likelihood has one maximum for any optimiser to
    find."""
    points, places = np.unique(X, axis=0, return_inverse=True)
    place_of_each_pair = np.unique(np.column_stack([places, y]), axis=0)[:, 0]
    classes_at_point = np.bincount(place_of_each_pair)
    return _spans_the_space(points[classes_at_point == len(np.unique(y))])


def is_clearly_separated(X: Array, y: Array) -> bool:
    """Each class has enough rows, and lies at least 1 above the one before in every feature."""
    classes, counts = np.unique(y, return_counts=True)
    if counts.min() < FEWEST_CLEAR_ROWS:
        return False
    clusters = [X[y == label] for label in classes]
    gaps = [upper.min(axis=0) - lower.max(axis=0) for lower, upper in pairwise(clusters)]
    return bool(np.min(gaps) >= 1)


def _spans_the_space(points: Array) -> bool:
    """No feature is constant, or a linear function of the others, or so but for rounding."""
    count, width = points.shape
    if count <= width:
        return False
    sizes = abs(points).max(axis=0)
    scaled = points / np.where(sizes > 0, sizes, 1)
    return bool(np.linalg.matrix_rank(scaled[1:] - scaled[0]) == width)
