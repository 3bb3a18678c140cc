"""Checking that a linear model never falls as one feature rises. It needs no search."""

import math
from fractions import Fraction

import numpy as np

from verifier.audit.certificate.points import domain_points
from verifier.audit.problem import Problem
from verifier.core.exact import Array


def never_falls(problem: Problem, feature: int, lead: Array) -> bool:
    """Of the sum of the outputs, each times its entry of `lead`. `False` may also mean that terms
    pull against each other over a range, which this cannot settle."""
    linear = problem.model.linear
    assert linear is not None
    points = domain_points(problem, feature)
    terms = []
    for term in linear.terms_of(feature):
        pairs = zip(term.weights.tolist(), lead.tolist(), strict=True)
        if weight := sum(Fraction(own) * sign for own, sign in pairs):
            terms.append((weight, term.values(points)))
    # Between two neighbouring points every term is monotone.
    is_doubtful = np.zeros(len(points) - 1, bool)
    for weight, values in terms:
        is_doubtful |= ~(values[:-1] <= values[1:] if weight > 0 else values[:-1] >= values[1:])
    for step in np.flatnonzero(is_doubtful).tolist():
        ends = [(weight, *values[step : step + 2].tolist()) for weight, values in terms]
        if _has_values_between(problem, feature, *points[step : step + 2]):
            return False
        if not all(math.isfinite(low) and math.isfinite(high) for _, low, high in ends):
            return False
        if sum(weight * (Fraction(high) - Fraction(low)) for weight, low, high in ends) < 0:
            return False
    return True


def _has_values_between(problem: Problem, feature: int, lower: float, upper: float) -> bool:
    domain = problem.cells[feature]
    following = math.nextafter(lower, math.inf)
    if domain.integer:
        following = float(math.ceil(following))
    # What a model refuses begins and ends at points, so one value tells for all between.
    return following < upper and bool(domain.admits(np.array([following]))[0])
