"""Distributions on the square for the consistency experiments, with risks computed exactly.

A fit is a list of columns. Each gives every training row a rank, and each rank a value.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from verifier.core.distribution import Distribution
from verifier.core.exact import Array, Ratios, integer_type, magnitude
from verifier.reference.extension import greatest_among

BOXES = 3
BOX_SIDE = 1 << 22
SIDE = BOXES * BOX_SIDE
_TEST_POINTS_PER_CLASS = 20


class Regions(NamedTuple):
    """Region r has the truth `truths[kinds[r]]` and the mass `masses[r]`. There, the extension of
    column c has the rank `ranks[r, c]`, or -1 if no training point lies under it."""

    truths: Sequence[Distribution]
    kinds: Array
    ranks: Array
    masses: Ratios


class Population(Protocol):
    @property
    def classes(self) -> int: ...

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[Array, Array]: ...

    def regions(self, X: Array, ranks: Sequence[Array], mirrored: bool) -> Regions:
        """Split the mass by the minimal extensions of `ranks`, with the order turned over if
        `mirrored`."""


@dataclass(frozen=True)
class Boxes:
    """x is uniform on 3 × 3 boxes; box (i, j) has the distribution `by_height[i + j]`."""

    by_height: tuple[Distribution, ...]

    @property
    def classes(self) -> int:
        return self.by_height[0].classes

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
        X = rng.integers(SIDE, size=(rows, 2))
        tails = Ratios.of([distribution.at_least for distribution in self.by_height])
        draws = rng.integers(tails.denominator, size=(rows, 1))
        return X, 1 + (draws < tails.numerators[(X // BOX_SIDE).sum(axis=1)]).sum(axis=1)

    def regions(self, X: Array, ranks: Sequence[Array], mirrored: bool) -> Regions:
        points = SIDE - X if mirrored else X
        truths = self.by_height[::-1] if mirrored else self.by_height
        from_left = np.argsort(points[:, 0] * (SIDE + 1) + points[:, 1])
        corners = [
            (*points[row].tolist(), at, int(column[row]) + 1)
            for at, column in enumerate(ranks)
            for row in _corners(points, column, from_left).tolist()
        ]
        bases = [int(column.max()) + 2 for column in ranks]
        areas = _areas(sorted(corners), (len(truths), *bases))
        found = np.flatnonzero(areas)
        kinds, *shifted = np.unravel_index(found, (len(truths), *bases))
        return Regions(truths, kinds, np.stack(shifted, axis=1) - 1, Ratios(areas[found], SIDE**2))


def _areas(corners: Sequence[tuple[int, ...]], shape: tuple[int, ...]) -> Array:
    """The area of each combination of a box's height and each column's value, flattened.

    A corner (x, y, column, value) raises that column from there on. The square is swept from the
    left in horizontal strips, and a strip's area is booked whenever its combination changes.
    """
    edges = np.union1d([corner[1] for corner in corners], np.arange(BOXES + 1) * BOX_SIDE)
    widths = np.diff(edges)
    strip_of = {y: at for at, y in enumerate(edges.tolist())}
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    values = np.zeros((len(shape) - 1, len(widths)), dtype=np.int64)
    codes = edges[:-1] // BOX_SIDE * strides[0]
    since = np.zeros_like(widths)
    areas = np.zeros(math.prod(shape), dtype=np.int64)

    def book(strips: slice, x: int) -> None:
        np.add.at(areas, codes[strips], (x - since[strips]) * widths[strips])
        since[strips] = x

    for box in range(BOXES):
        for x, y, column, value in corners:
            if x // BOX_SIDE == box:
                raised = slice(strip_of[y], values[column].searchsorted(value))
                book(raised, x)
                codes[raised] += (value - values[column, raised]) * strides[column + 1]
                values[column, raised] = value
        book(slice(None), (box + 1) * BOX_SIDE)
        codes += strides[0]
    return areas


def _corners(points: Array, ranks: Array, from_left: Array) -> Array:
    """The rows that dominate no other row of their rank; only these shape the extension.
    `from_left` has all rows, by x and then by y."""
    narrow = ranks.astype(integer_type(magnitude(ranks)))  # which numpy sorts in linear time
    rows = from_left[np.argsort(narrow[from_left], kind="stable")]
    heights = points[rows, 1] - ranks[rows] * (SIDE + 1)
    return np.asarray(rows[np.append(True, heights[1:] < np.minimum.accumulate(heights)[:-1])])


@dataclass(frozen=True)
class AntiDiagonal:
    """Section 6: x lies on a falling diagonal, and the label says on which half.

    Training points have even coordinates. The risk is taken at evenly spaced odd ones, since a
    fresh point coincides with a training point with probability zero.
    """

    classes: int = 2

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
        return self._labelled(2 * rng.integers(SIDE // 2, size=rows))

    def _labelled(self, across: Array) -> tuple[Array, Array]:
        return np.stack([across, SIDE - across], axis=1), 1 + (across >= SIDE // 2)

    def regions(self, X: Array, ranks: Sequence[Array], mirrored: bool) -> Regions:
        count = 2 * _TEST_POINTS_PER_CLASS
        tests, labels = self._labelled((2 * np.arange(count) + 1) * (SIDE // (2 * count)) | 1)
        compare = np.greater_equal if mirrored else np.less_equal
        under = compare(X[:, 0], tests[:, :1]) & compare(X[:, 1], tests[:, 1:])
        extended = np.stack([greatest_among(under, column, -1) for column in ranks], axis=1)
        truths = [Distribution([1, 0]), Distribution([0, 1])]
        return Regions(truths, labels - 1, extended, Ratios(np.ones(count, dtype=np.int64), count))
