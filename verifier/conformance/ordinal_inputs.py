"""Random training data for ordinal classifiers, with labels from 1 and no class absent."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from verifier.conformance.ordinal_cases import OrdinalCase
from verifier.conformance.ordinal_tables import FEWEST_CLEAR_ROWS
from verifier.conformance.row_inputs import RowInputs
from verifier.conformance.supports import Supports
from verifier.core.exact import Array

# Few enough for a witness to be read, and enough for rows to be distinct.
_DIGITS = 4
_USUAL_ROWS = FEWEST_CLEAR_ROWS + 2
_CLUSTER_SPACING = 3
_FEATURES = ("two_classes", "shifted_labels", "label_gaps", "separable_data")


class OrdinalInputs(RowInputs[OrdinalCase]):
    is_slow: ClassVar[bool] = True

    @classmethod
    def left_out(cls, supports: Supports) -> list[str]:
        parts = [name.replace("_", " ") for name in _FEATURES if supports.declared(name) is False]
        return [*parts, *super().left_out(supports)]

    def case(self, X: Array, y: Array, classes: int) -> OrdinalCase:
        return OrdinalCase(X=X, y=y, probes=self.probes(X))

    def width(self) -> int:
        return int(self.rng.integers(1, min(3, self.most_features) + 1))

    def even_counts(self, classes: int) -> list[int]:
        """The rows of each class: the usual number, or as near as the declared sizes allow."""
        enough = max(_USUAL_ROWS, math.ceil(self.supports.min_rows / classes))
        return [max(1, min(enough, self.supports.max_rows // classes))] * classes

    def overlapping(self, counts: Sequence[int], width: int) -> OrdinalCase:
        """Classes that follow a noisy score. Unless ties are left out, every class also occurs at
        each corner of a simplex, however small its count."""
        if self.supports.ties is False:
            return self._shuffled(*self._scored(counts, width))
        corners = np.vstack([np.zeros(width), np.eye(width)])
        X, y = self._scored([max(0, count - len(corners)) for count in counts], width)
        shared_X = np.repeat(corners, len(counts), axis=0)
        shared_y = np.tile(_labels([1] * len(counts)), len(corners))
        return self._shuffled(np.vstack([X, shared_X]), np.concatenate([y, shared_y]))

    def separated(self, classes: int, width: int) -> OrdinalCase:
        """Each class is a cluster, well above the one before in every feature."""
        y = _labels(self.even_counts(classes))
        centres = _CLUSTER_SPACING * (y - (classes + 1) / 2)
        offsets = self.rng.uniform(0, 1, (len(y), width))
        return self._shuffled(centres[:, None] + offsets.round(_DIGITS), y)

    def crowded(self, classes: int, width: int) -> OrdinalCase:
        """A few points, with every class at each and one class well ahead. However flexible a model
        is, the data fix its probabilities there."""
        points = np.vstack([np.zeros(width), np.eye(width), np.full(width, 2)])
        counts = self.rng.integers(1, 3, (len(points), classes))
        leads = self.even_counts(len(points))[0] + self.rng.integers(8, size=len(points))
        counts[np.arange(len(points)), np.arange(len(points)) * classes // len(points)] += leads
        X = np.repeat(points, counts.sum(axis=1), axis=0)
        y = np.concatenate([_labels(at_point) for at_point in counts])
        return OrdinalCase(X=X, y=y, probes=X[:0])

    def _scored(self, counts: Sequence[int], width: int) -> tuple[Array, Array]:
        """The weights of the score have either sign. Its noise grows with the last feature, so that
        no one slope suits every threshold."""
        y = _labels(counts)
        X = self.rng.uniform(-2, 2, (len(y), width)).round(_DIGITS)
        noise = self.rng.normal(size=len(y)) * np.exp(X[:, -1] / 2)
        score = X @ self.rng.normal(size=width) + noise
        return X[np.argsort(score)], y

    def _shuffled(self, X: Array, y: Array) -> OrdinalCase:
        order = self.rng.permutation(len(y))
        return self.from_table(X[order], y[order])


def _labels(counts: ArrayLike) -> Array:
    return np.repeat(1 + np.arange(np.size(counts)), np.asarray(counts))
