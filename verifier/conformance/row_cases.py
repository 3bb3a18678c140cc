"""What the cases of all contracts on a table of training rows have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from verifier.conformance.case import Arguments, Case
from verifier.conformance.stored_input import StoredInput
from verifier.conformance.supports import Supports
from verifier.core.errors import require
from verifier.core.exact import Array
from verifier.core.ranks import dense_ranks


@dataclass(frozen=True, eq=False, kw_only=True)
class RowsCase(Case):
    label_fields: ClassVar[tuple[str, ...]] = ("y",)

    X: Array
    y: Array
    increasing: bool = True

    @property
    def size(self) -> int:
        return len(self.y)

    def options(self) -> dict[str, bool]:
        return {} if self.increasing else {"increasing": False}

    def needs(self) -> set[str]:
        features = set()
        # Adding zero gives -0.0 the bytes of 0.0.
        distinct_rows = set(map(bytes, np.ascontiguousarray(self.X + 0.0)))
        if len(distinct_rows) < self.size:
            features.add("ties")
        if self.size == 0:
            features.add("empty_input")
        if not self.increasing:
            features.add("decreasing")
        return features

    def fits(self, supports: Supports) -> bool:
        # A table with no rows has a declaration of its own, whatever `min_rows` is.
        if self.size == 0:
            return True
        has_few_features = self.X.shape[1] <= supports.max_features
        return has_few_features and supports.min_rows <= self.size <= supports.max_rows

    def oriented(self, points: Array) -> Array:
        """Turned so that the answer must rise along them."""
        return points if self.increasing else -points

    @property
    def points(self) -> Array:
        """Every point that the case holds, starting with the training rows."""
        return self.X

    def with_points(self, points: Array) -> Self:
        return replace(self, X=points)

    def mapped(self, change: Callable[[Array], Array]) -> Self:
        return self.with_points(change(self.points))

    def with_rows(self, kept: Array) -> Self:
        return replace(self, X=self.X[kept], y=self.y[kept])

    def repeated(self, copies: Array) -> list[Self]:
        """Each way to say that the rows occur so many times."""
        return [self.with_rows(np.repeat(np.arange(self.size), copies))]

    def mirrored(self) -> Self:
        """With both x and y turned over."""
        return replace(self.mapped(np.negative), y=self.y.min() + self.y.max() - self.y)

    def with_fewer_points(self) -> Iterator[Self]:
        return map(self.with_rows, subsets(self.size))

    def simpler(self) -> Iterator[Self]:
        yield from self.with_fewer_points()
        points = self.points
        if points.shape[1] > 1:
            for column in range(points.shape[1]):
                yield self.with_points(np.delete(points, column, axis=1))
        ranks = np.stack([dense_ranks(column) for column in points.T], axis=1)
        if (ranks != points).any():
            yield self.with_points(ranks)


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictionCase(RowsCase):
    """Asks about the training rows, and then about the `probes`."""

    lowest_label: ClassVar[int] = 1

    probes: Array

    @classmethod
    def read(cls, stored: StoredInput) -> Self:
        X = stored.matrix("X")
        X_new = stored.matrix("X_new", columns=X.shape[1])
        require(np.array_equal(X_new[: len(X)], X), "X_new must start with the training rows")
        return cls(
            X=X,
            y=stored.labels("y", len(X), lowest=cls.lowest_label),
            probes=X_new[len(X) :],
            increasing=stored.option("increasing", default=True),
        )

    def arguments(self) -> Arguments:
        return {"X": self.X, "y": self.y, "X_new": self.points}

    @property
    def points(self) -> Array:
        return np.vstack([self.X, self.probes])

    def with_points(self, points: Array) -> Self:
        return replace(self, X=points[: self.size], probes=points[self.size :])

    def with_fewer_points(self) -> Iterator[Self]:
        yield from super().with_fewer_points()
        if len(self.probes) > 0:
            yield replace(self, probes=self.probes[:0])
        for kept in subsets(len(self.probes)):
            yield replace(self, probes=self.probes[kept])


def subsets(size: int) -> Iterator[Array]:
    """Halves, then everything but one quarter, eighth and so on, down to single rows. None is
    empty."""
    rows = np.arange(size)
    chunk = size
    while chunk > 1:
        chunk = (chunk + 1) // 2
        for start in range(0, size, chunk):
            yield np.delete(rows, slice(start, start + chunk))
