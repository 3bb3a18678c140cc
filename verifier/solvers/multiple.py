"""Exact multiple isotonic regression: class probabilities that rise with the features."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np

from verifier.core.certificate import RegressionCertificate
from verifier.core.columns import weight_column, whole_column
from verifier.core.errors import InputError
from verifier.core.exact import Array, Numbers, Ratios
from verifier.core.loss import class_count
from verifier.core.order import Preorder, read_points
from verifier.solvers.nodes import Nodes
from verifier.solvers.regression import Regression, regress


@dataclass(frozen=True, eq=False)
class MultipleRegression:
    """One isotonic regression of [y ≥ k] for each class k but the first."""

    classes: range
    regressions: tuple[Regression, ...] = field(repr=False)
    _rows: int = field(repr=False)

    @cached_property
    def at_least(self) -> Array:
        """P(y ≥ k) as floats, with shape (n, K-1)."""
        return np.array([fit.values for fit in self.regressions]).reshape(-1, self._rows).T

    @cached_property
    def probabilities(self) -> Array:
        """P(y = k) as floats, with shape (n, K)."""
        padded = np.pad(self.at_least, ((0, 0), (1, 1)), constant_values=(1, 0))
        return np.asarray(padded[:, :-1] - padded[:, 1:])

    @cached_property
    def exact(self) -> tuple[tuple[Fraction, ...], ...]:
        """`at_least` as fractions."""
        columns = [fit.exact for fit in self.regressions]
        return tuple(zip(*columns, strict=True)) if columns else ((),) * self._rows

    @cached_property
    def exact_probabilities(self) -> tuple[tuple[Fraction, ...], ...]:
        """`probabilities` as fractions."""
        return tuple(
            tuple(high - low for high, low in pairwise((Fraction(1), *row, Fraction(0))))
            for row in self.exact
        )

    @property
    def certificate(self) -> tuple[RegressionCertificate, ...]:
        """One proof of optimality for each regression, for `verifier.check_certificate`."""
        return tuple(fit.certificate for fit in self.regressions)


def multiple_isotonic_regression(
    X: Preorder | Numbers, y: Numbers, weights: Numbers | None = None, *, classes: int | None = None
) -> MultipleRegression:
    """Estimate the class distribution at each row, by equations (12) and (13).

    The classes are the whole numbers from 1, or from the least label if that is lower, to the
    greatest label. Give `classes`, their number, if the top ones may be absent from `y`.

    >>> multiple_isotonic_regression([1, 2, 3], [2, 1, 3]).probabilities.tolist()
    [[0.5, 0.5, 0.0], [0.5, 0.5, 0.0], [0.0, 0.0, 1.0]]
    """
    points = read_points(X)
    labels = whole_column(y, "y", points.size)
    masses = weight_column(weights, points.size)
    first = min(1, int(labels.min()))
    greatest = int(labels.max())
    span = range(first, first + class_count(greatest - first + 1 if classes is None else classes))
    if greatest not in span:
        raise InputError(f"y has the label {greatest}, but the classes end at {span[-1]}")
    positions = (labels - first).astype(np.int16)
    # An absent class changes no indicator, so some thresholds share a fit.
    classes_under = np.cumsum(np.bincount(positions, minlength=len(span)) > 0)[:-1]
    _, distinct, fit_of = np.unique(classes_under, return_index=True, return_inverse=True)
    indicators = [Ratios((positions > under).astype(np.int8)) for under in distinct.tolist()]
    fits = regress(Nodes.merge(points), Ratios(positions), masses, indicators)
    return MultipleRegression(span, tuple(fits[at] for at in fit_of.tolist()), points.size)
