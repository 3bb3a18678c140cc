"""Distributions on the square for the consistency experiments, with risks computed exactly.

A fit is a list of columns. Each gives every training row a rank, and each rank a value.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

from verifier.core.distribution import Distribution
from verifier.core.exact import Array, Ratios
from verifier.reference.extension import greatest_among

BOXES = 3
BOX_SIDE = 1 << 22
SIDE = BOXES * BOX_SIDE
_TEST_POINTS_PER_CLASS = 20


class Region(NamedTuple):
    """Where the truth is one distribution and each column's extension has one rank (-1: none)."""

    truth: Distribution
    ranks: tuple[int, ...]
    mass: Fraction


class Population(Protocol):
    @property
    def classes(self) -> int: ...

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[Array, Array]: ...

    def regions(self, X: Array, ranks: Sequence[Array], mirrored: bool) -> Iterator[Region]:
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

    def regions(self, X: Array, ranks: Sequence[Array], mirrored: bool) -> Iterator[Region]:
        points = SIDE - X if mirrored else X
        truths = self.by_height[::-1] if mirrored else self.by_height
        corners = [_corners(points, column) for column in ranks]
        box_edges = np.arange(BOXES + 1) * BOX_SIDE
        across, up = (np.union1d(axis, box_edges) for axis in points[np.concatenate(corners)].T)
        # Each cell of this grid gets one number: its box's height, then each column's rank.
        codes = (across[:-1, None] // BOX_SIDE + up[:-1] // BOX_SIDE).astype(np.int64)
        bases = [int(column.max()) + 2 for column in ranks]
        for column, rows, base in zip(ranks, corners, bases, strict=True):
            table = np.zeros((len(across), len(up)), dtype=np.int32)
            cells = np.searchsorted(across, points[rows, 0]), np.searchsorted(up, points[rows, 1])
            np.maximum.at(table, cells, column[rows] + 1)
            codes = codes * base + np.maximum.accumulate(np.maximum.accumulate(table), 1)[:-1, :-1]
        areas = np.zeros(len(truths) * np.prod(bases), dtype=np.int64)
        np.add.at(areas, codes.ravel(), np.outer(np.diff(across), np.diff(up)).ravel())
        by_kind = areas.reshape(len(truths), *bases)
        for height, *shifted in np.argwhere(by_kind).tolist():
            mass = Fraction(int(by_kind[height, *shifted]), SIDE**2)
            yield Region(truths[height], tuple(rank - 1 for rank in shifted), mass)


def _corners(points: Array, ranks: Array) -> Array:
    """The rows that dominate no other row of their rank; only these shape the extension."""
    rows = np.lexsort([points[:, 1], points[:, 0], ranks])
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

    def regions(self, X: Array, ranks: Sequence[Array], mirrored: bool) -> Iterator[Region]:
        count = 2 * _TEST_POINTS_PER_CLASS
        tests, labels = self._labelled((2 * np.arange(count) + 1) * (SIDE // (2 * count)) | 1)
        compare = np.greater_equal if mirrored else np.less_equal
        under = compare(X[:, 0], tests[:, :1]) & compare(X[:, 1], tests[:, 1:])
        extended = [greatest_among(under, column, -1).tolist() for column in ranks]
        for (label, *found), hits in Counter(zip(labels.tolist(), *extended, strict=True)).items():
            yield Region(Distribution([2 - label, label - 1]), tuple(found), Fraction(hits, count))
