"""Isotonic classification (15), by trying every monotone labelling."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.core.exact import Array, Numbers, holds_unknowns, integer_type, magnitude
from verifier.core.loss import Loss
from verifier.core.sample import Batch, Sample, require_same_classes
from verifier.reference.bayes import lowest_minimiser
from verifier.reference.sets import monotone_vectors


class Optima:
    """`costs[v, ...]` is the total loss of `vectors[v]` in each of many problems.

    Vectors are compared through their unary codes. A label takes K-1 bits, one for each class that
    it is above, so a pointwise minimum is a bitwise AND and a maximum is an OR.
    """

    def __init__(self, batch: Batch, costs: Array | None = None) -> None:
        self.labels = batch.label_range
        self.vectors = monotone_vectors(batch.order, batch.classes, batch.first_label)
        if costs is not None:
            self.costs = _total_costs(batch, self.vectors, costs)

    @cached_property
    def optimal(self) -> Array:
        return np.asarray(self.costs == _least(self.costs))

    def solutions(self, *problem: int) -> Array:
        """The optimal vectors of one problem."""
        return np.asarray(self.vectors[np.moveaxis(self.optimal, 0, -1)[problem]])

    @cached_property
    def _shifts(self) -> Array:
        size = self.vectors.shape[1]
        steps = len(self.labels) - 1
        return (np.arange(size)[::-1] * steps).astype(integer_type((1 << size * steps) - 1))

    def code(self, vectors: Array) -> Array:
        """The code of each vector along the last axis. Codes sort as the vectors do."""
        codes = np.zeros(vectors.shape[:-1], dtype=self._shifts.dtype)
        for labels, shift in zip(np.moveaxis(vectors, -1, 0), self._shifts, strict=True):
            codes |= (1 << labels.astype(codes.dtype, copy=False) - self.labels.start) - 1 << shift
        return codes

    @cached_property
    def _codes(self) -> Array:
        return self.code(self.vectors)

    def places(self, monotone: Array) -> Array:
        """Where each monotone vector stands in `vectors`."""
        return np.searchsorted(self._codes, self.code(monotone))

    def includes(self, codes: Array) -> Array:
        """For each problem, whether the vector with its code is among the optima."""
        return np.asarray((self.optimal & np.equal.outer(self._codes, codes)).any(axis=0))

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        """For each problem, the codes of the pointwise minimum and maximum of all its optima."""
        return _meet_and_join(self._codes[:, None], self._codes[:, None], self.optimal)

    @property
    def bounds(self) -> tuple[Array, Array]:
        """`extremes` as vectors."""
        bits = self._shifts[:, None] + np.arange(len(self.labels) - 1).astype(self._shifts.dtype)
        least, greatest = (
            self.labels.start + (code[..., None, None] >> bits & 1).sum(axis=-1).astype(np.int64)
            for code in self.extremes
        )
        return least, greatest


def _least(costs: Array) -> Array:
    """Along the first axis."""
    if holds_unknowns(costs):
        places = lowest_minimiser(np.moveaxis(costs, 0, -1))
        return np.take_along_axis(costs, places[None], axis=0)
    return np.asarray(costs.min(axis=0))


def _meet_and_join(lows: Array, highs: Array, chosen: Array) -> tuple[Array, Array]:
    """Along the first axis: the AND of the chosen `lows`, and the OR of the chosen `highs`."""
    flags = chosen.astype(lows.dtype)
    return ~np.bitwise_or.reduce(~lows * flags, axis=0), np.bitwise_or.reduce(highs * flags, axis=0)


class LinearOptima(Optima):
    """Under the linear loss (9), for each α and then each labelling.

    A vector d costs (amount too low) + α (Σd - Σy). So among the vectors with one sum, the same
    ones are best for every α, and only those need be compared across the values of α.
    """

    def __init__(self, batch: Batch, alphas: Sequence[Fraction]) -> None:
        super().__init__(batch)
        labels = np.arange(batch.classes)
        headroom = 2 * max(a.denominator for a in alphas)
        self._too_low = _total_costs(
            batch, self.vectors, (labels[:, None] - labels).clip(min=0), headroom
        )
        dtype = self._too_low.dtype
        self._tops, self._bottoms = np.array([a.as_integer_ratio() for a in alphas], dtype).T[
            :, :, None
        ]
        self._sums = (self.vectors - batch.first_label).sum(axis=1).astype(dtype)
        self._targets = (batch.y - batch.first_label).sum(axis=1).astype(dtype)

    def _cost(self, too_low: Array, sums: Array) -> Array:
        return np.asarray(self._bottoms * too_low + self._tops * (sums - self._targets))

    @cached_property
    def costs(self) -> Array:  # type: ignore[override]
        return self._cost(self._too_low[:, None, :], self._sums[:, None, None])

    @cached_property
    def _best_by_sum(self) -> tuple[Array, tuple[Array, Array]]:
        rows = np.argsort(self._sums, kind="stable")
        sums, starts = np.unique(self._sums[rows], return_index=True)
        lows = []
        bounds = []
        for group in np.split(rows, starts[1:]):
            too_low = self._too_low[group]
            codes = self._codes[group, None]
            lows.append(too_low.min(axis=0))
            bounds.append(_meet_and_join(codes, codes, too_low == lows[-1]))
        meets, joins = zip(*bounds, strict=True)
        costs = self._cost(np.array(lows)[:, None], sums[:, None, None])
        least = costs.min(axis=0)
        return least, _meet_and_join(
            np.array(meets)[:, None], np.array(joins)[:, None], costs == least
        )

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        return self._best_by_sum[1]

    def includes(self, codes: Array) -> Array:
        if self._shifts.dtype == np.int16:  # few enough codes for a table
            table = np.zeros(int(self._codes[-1]) + 1, dtype=np.intp)
            table[self._codes] = np.arange(len(self._codes))
            places = table.take(codes, mode="clip")
        else:
            places = np.searchsorted(self._codes, codes).clip(max=len(self._codes) - 1)
        width = self._too_low.shape[1]
        costs = self._cost(
            self._too_low.take(places * width + np.arange(width)), self._sums.take(places)
        )
        return np.asarray((self._codes.take(places) == codes) & (costs == self._best_by_sum[0]))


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
    return Optima(batch, loss.terms.numerators)


def isotonic_classifications(sample: Sample, loss: Loss) -> list[tuple[int, ...]]:
    """Every monotone labelling of least total loss (15), in lexicographic order.

    >>> from verifier import Poset
    >>> isotonic_classifications(Sample(Poset.chain(2), [2, 1]), Loss.absolute(2))
    [(1, 1), (2, 2)]
    """
    return [tuple(vector) for vector in optima(sample.as_batch(), loss).solutions(0).tolist()]


def total_loss(sample: Sample, predictions: Numbers, loss: Loss) -> Fraction:
    """Σ_i L(y_i, d_i).

    >>> from verifier import Poset
    >>> total_loss(Sample(Poset.chain(2), [3, 1]), [2, 2], Loss.squared(3))
    Fraction(2, 1)
    """
    require_same_classes(sample.classes, loss)
    vector = Sample(sample.order, predictions, sample.classes, sample.first_label).y
    totals = _total_costs(sample.as_batch(), vector[None, :], loss.terms.numerators)
    return loss.terms.fraction(totals[0, 0])
