"""Random tables of training rows, which each contract turns into its own cases."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from verifier.conformance.contract import Inputs
from verifier.conformance.row_cases import RowsCase
from verifier.conformance.supports import Supports
from verifier.core.exact import Array

CLASSES = 4
_MOST_PROBES = 2_000


class RowInputs[OwnCase: RowsCase](Inputs, ABC):
    # Whether each call trains a model, so that the checks must make do with fewer cases.
    is_slow: ClassVar[bool] = False

    @abstractmethod
    def case(self, X: Array, y: Array, classes: int) -> OwnCase:
        """`X` is a matrix of floats, and `y` has labels from 1 to `classes`."""

    @classmethod
    def left_out(cls, supports: Supports) -> list[str]:
        parts = []
        if not supports.extremes:
            parts.append("values at the limits of floats")
        if supports.max_rows < Supports.max_rows:
            parts.append(f"more than {supports.max_rows:,} rows")
        return parts

    @property
    def most_features(self) -> int:
        return self.supports.max_features

    def from_table(self, X: ArrayLike, y: ArrayLike, classes: int = CLASSES) -> OwnCase:
        labels = np.array(y)
        rows = np.array(X, dtype=float).reshape(len(labels), -1)
        return self.case(rows, labels, classes)

    def rounds(self, count: int = 40) -> range:
        return range(count // 4 if self.is_slow else count)

    def random_table(self, most_rows: int = 12, tied: bool = False) -> tuple[Array, Array]:
        size = int(self.rng.integers(2, most_rows + 1)) + self.supports.min_rows - 1
        width = int(self.rng.integers(1, min(3, self.most_features) + 1))
        X = self.rng.integers(3 if tied else 5, size=(size, width))
        if not tied:
            X[:, 0] = self.rng.permutation(size)
        return X, self.rng.integers(1, CLASSES + 1, size)

    def random_case(self, tied: bool = False) -> OwnCase:
        return self.from_table(*self.random_table(tied=tied))

    def mixed(self) -> Iterator[OwnCase]:
        """Every second one is apt to have ties, unless they are left out."""
        may_tie = self.supports.ties is not False
        for at in self.rounds():
            yield self.random_case(tied=may_tie and at % 2 == 1)

    def trend(self, size: int, width: int, noise: float) -> OwnCase:
        """Classes of equal size, by the mean of the features."""
        columns = np.tile(np.arange(size), (min(width, self.most_features), 1))
        X = self.rng.permuted(columns, axis=1).T / size
        signal = X.mean(axis=1) + noise * self.rng.normal(size=size)
        ranks = np.argsort(np.argsort(signal))
        return self.from_table(X, 1 + ranks * CLASSES // size)

    def probes(self, X: Array) -> Array:
        """New points. Mixing the rows' coordinates gives points that are comparable with them."""
        values = np.vstack([X, X.min(axis=0) - 1, X.max(axis=0) + 1, X.mean(axis=0)])
        count = min(4 * len(X), _MOST_PROBES)
        picks = self.rng.integers(len(values), size=(count, X.shape[1]))
        return np.take_along_axis(values, picks, axis=0)
