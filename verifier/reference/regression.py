"""Isotonic regression (11): the formula of Theorem 3, and the definition that vouches for it.

Targets `y` are whole numbers with the points along the last axis, so one call serves many
labellings. Weights are positive whole numbers. Either may instead hold unknown numbers.
"""

import math
from fractions import Fraction

import numpy as np

from verifier.core.columns import exact_column, number_column, weight_column
from verifier.core.errors import CertificateError, InputError
from verifier.core.exact import (
    Array,
    Numbers,
    Ratios,
    holds_unknowns,
    integer_type,
    magnitude,
    with_headroom,
)
from verifier.core.order import Preorder
from verifier.reference.sets import lower_set_masks, require_small, subset_sums, upper_set_masks

_CELLS_AT_ONCE = 1 << 20


def subset_averages(y: Array, weights: Array) -> Ratios:
    """Av(y, A) for every subset A, a row for each; the empty set's row is 0."""
    masses = subset_sums(with_headroom(weights, len(weights))).tolist()
    if holds_unknowns(y) or holds_unknowns(weights):  # which have no common denominator
        shares = np.array([Fraction(0), *(Fraction(1) / mass for mass in masses[1:])])
        return Ratios((subset_sums((y.astype(object) * weights).T).T * shares).T)
    denominator = math.lcm(*set(masses[1:]))
    dtype = integer_type(magnitude(y) * denominator)
    sums = subset_sums((y.astype(dtype) * weights.astype(dtype)).T)
    factors = np.array([mass and denominator // mass for mass in masses], dtype=dtype)
    return Ratios((sums.T * factors).T, denominator)


def min_max(averages: Ratios, outer: Array, inner: Array) -> Ratios:
    """At each point: over the `outer` sets holding it, the least of the greatest average on an
    intersection with an `inner` set holding it."""
    table = np.ascontiguousarray(averages.numerators)
    fit = []
    for point in range(len(table).bit_length() - 1):
        outers = outer[outer >> point & 1 == 1]
        inners = inner[inner >> point & 1 == 1]
        step = max(1, _CELLS_AT_ONCE // (len(inners) * table[:1].size))
        greatest = [
            table[inners[:, None] & outers[start : start + step]].max(axis=0)
            for start in range(0, len(outers), step)
        ]
        fit.append(np.concatenate(greatest).min(axis=0))
    values = np.array(fit, dtype=table.dtype).T
    return Ratios(values if holds_unknowns(table) else with_headroom(values), averages.denominator)


def is_least_squares(order: Preorder, y: Array, weights: Array, fit: Ratios) -> np.bool_ | Array:
    """Whether `fit` solves (11), by the optimality conditions of a projection onto a cone.

    Monotone vectors are the constants plus non-negative sums of indicators of upper sets. So a
    monotone fit is the nearest exactly when its residual is orthogonal to the fit and to the
    constants, and has no positive sum on an upper set. No theorem of the paper is used.
    """
    largest = max(magnitude(fit.numerators), magnitude(y) * fit.denominator)
    sum_bound = 2 * largest * magnitude(weights) * order.size
    wide = integer_type(sum_bound * largest)
    values = fit.numerators.astype(wide)
    residuals = weights.astype(wide) * (y.astype(wide) * fit.denominator - values)
    sums = subset_sums(residuals.T.astype(integer_type(sum_bound)))
    is_optimal: np.bool_ | Array = (
        order.is_monotone(values)
        & (sums[-1] == 0)
        & ((residuals * values).sum(axis=-1) == 0)
        & (sums[upper_set_masks(order)] <= 0).all(axis=0)
    )
    return is_optimal


def least_squares_fit(order: Preorder, y: Array, weights: Array | None = None) -> Ratios:
    """The solution of (11). The formula only proposes it; the definition has the last word."""
    require_small(order)
    weights = np.ones(order.size, dtype=np.int64) if weights is None else weights
    fit = min_max(subset_averages(y, weights), lower_set_masks(order), upper_set_masks(order))
    if not np.all(is_least_squares(order, y, weights, fit)):
        raise CertificateError("the min-max formula gave a fit that is not the least-squares one")
    return fit


def _if_unknown(values: Numbers | None, what: str, order: Preorder) -> Ratios | None:
    if values is None:
        return None
    column = number_column(values, what, order.size)
    return Ratios(column) if holds_unknowns(column) else None


def isotonic_regression(
    order: Preorder, y: Numbers, weights: Numbers | None = None
) -> list[Fraction]:
    """The monotone vector nearest to `y` in weighted squared error (11).

    >>> isotonic_regression(Preorder.chain(3), [1, 0, 1])
    [Fraction(1, 2), Fraction(1, 2), Fraction(1, 1)]
    """
    targets = _if_unknown(y, "y", order) or exact_column(y, "y", order.size)
    given = _if_unknown(weights, "weights", order) or weight_column(weights, order.size)
    masses = given.numerators
    if not (masses > 0).all():
        raise InputError("a zero weight leaves the fit open; the reference needs positive weights")
    fit = least_squares_fit(order, targets.numerators, masses)
    return [value / targets.denominator for value in fit.fractions()]
