"""Isotonic classification (15), by trying every monotone labelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.exact import Array, integer_type, magnitude
from verifier.core.loss import Loss
from verifier.core.sample import Batch, Sample, require_same_classes
from verifier.reference.sets import monotone_vectors


@dataclass(frozen=True, eq=False)
class Optima:
    """`costs[v, ...]` is the total loss of `vectors[v]` in each of many problems.

    Vectors are compared through their unary codes. A label takes K-1 bits, one for each class that
    it is above, so a pointwise minimum is a bitwise AND and a maximum is an OR.
    """

    labels: range
    vectors: Array
    costs: Array

    @cached_property
    def optimal(self) -> Array:
        return np.asarray(self.costs == self.costs.min(axis=0))

    def solutions(self, *problem: int) -> Array:
        """The optimal vectors of one problem."""
        return np.asarray(self.vectors[np.moveaxis(self.optimal, 0, -1)[problem]])

    @cached_property
    def _shifts(self) -> Array:
        size, steps = self.vectors.shape[1], len(self.labels) - 1
        return (np.arange(size)[::-1] * steps).astype(integer_type((1 << size * steps) - 1))

    def code(self, vectors: Array) -> Array:
        """The code of each vector along the last axis. Codes sort as the vectors do."""
        heights = vectors.astype(self._shifts.dtype, copy=False) - self.labels.start
        codes = np.zeros(vectors.shape[:-1], dtype=self._shifts.dtype)
        for point, shift in enumerate(self._shifts):
            codes |= (1 << heights[..., point]) - 1 << shift
        return codes

    @cached_property
    def _codes(self) -> Array:
        """Those of all the vectors, shaped to go with `costs`."""
        return self.code(self.vectors).reshape(-1, *[1] * (self.costs.ndim - 1))

    def places(self, monotone: Array) -> Array:
        """Where each monotone vector stands in `vectors`."""
        return np.searchsorted(self._codes.ravel(), self.code(monotone))

    def includes(self, codes: Array) -> Array:
        """For each problem, whether the vector with its code is among the optima."""
        return np.asarray((self.optimal & (self._codes == codes)).any(axis=0))

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        """For each problem, the codes of the pointwise minimum and maximum of all its optima."""
        chosen = self.optimal.astype(self._codes.dtype)
        missing_somewhere = np.bitwise_or.reduce(~self._codes * chosen, axis=0)
        return ~missing_somewhere, np.bitwise_or.reduce(self._codes * chosen, axis=0)

    @property
    def bounds(self) -> tuple[Array, Array]:
        """`extremes` as vectors."""
        bits = self._shifts[:, None] + np.arange(len(self.labels) - 1).astype(self._shifts.dtype)
        least, greatest = (
            self.labels.start + (code[..., None, None] >> bits & 1).sum(axis=-1).astype(np.int64)
            for code in self.extremes
        )
        return least, greatest


def _total_costs(batch: Batch, vectors: Array, costs: Array, headroom: int = 1) -> Array:
    """Σ_i L(y_i, d_i), with a row for each vector d and a column for each labelling y."""
    table = costs.astype(integer_type(magnitude(costs) * batch.order.size * headroom))
    totals = np.zeros((len(vectors), len(batch)), dtype=table.dtype)
    for truths, predictions in zip(batch.y.T, vectors.T, strict=True):
        totals += table.T[:, truths - batch.first_label][predictions - batch.first_label]
    return totals


def optima(batch: Batch, loss: Loss) -> Optima:
    """Problem (15) for each labelling."""
    require_same_classes(batch.classes, loss)
    vectors = monotone_vectors(batch.order, batch.classes, batch.first_label)
    return Optima(batch.label_range, vectors, _total_costs(batch, vectors, loss.scaled.numerators))


def linear_optima(batch: Batch, alphas: Sequence[Fraction]) -> Optima:
    """Problem (15) under the linear loss (9), for each α and then each labelling."""
    vectors = monotone_vectors(batch.order, batch.classes, batch.first_label)
    labels = np.arange(batch.classes)
    overshoot = np.maximum(labels - labels[:, None], 0)
    headroom = max(alpha.denominator for alpha in alphas)
    too_high = _total_costs(batch, vectors, overshoot, headroom)[:, None, :]
    too_low = _total_costs(batch, vectors, overshoot.T, headroom)[:, None, :]
    high, total = np.array([alpha.as_integer_ratio() for alpha in alphas], too_high.dtype).T
    return Optima(
        batch.label_range, vectors, high[:, None] * too_high + (total - high)[:, None] * too_low
    )


def isotonic_classifications(sample: Sample, loss: Loss) -> list[tuple[int, ...]]:
    """Every monotone labelling of least total loss (15), in lexicographic order.

    >>> from verifier import Poset
    >>> isotonic_classifications(Sample(Poset.chain(2), [2, 1]), Loss.absolute(2))
    [(1, 1), (2, 2)]
    """
    return [tuple(vector) for vector in optima(sample.as_batch(), loss).solutions(0).tolist()]


def total_loss(sample: Sample, predictions: Any, loss: Loss) -> Fraction:
    """Σ_i L(y_i, d_i).

    >>> from verifier import Poset
    >>> total_loss(Sample(Poset.chain(2), [3, 1]), [2, 2], Loss.squared(3))
    Fraction(2, 1)
    """
    require_same_classes(sample.classes, loss)
    vector = Sample(sample.order, predictions, sample.classes, sample.first_label).y
    totals = _total_costs(sample.as_batch(), vector[None, :], loss.scaled.numerators)
    return Fraction(int(totals[0, 0]), loss.scaled.denominator)
