"""The Bayes classifier (2) and quantiles (section 3.4)."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from verifier.core.distribution import Distribution
from verifier.core.exact import (
    Array,
    Number,
    Ratios,
    holds_unknowns,
    magnitude,
    rational,
    with_headroom,
)
from verifier.core.loss import Loss
from verifier.core.loss_conditions import Rows
from verifier.core.sample import require_same_classes
from verifier.core.terms import Term
from verifier.core.unknowns import place_of_least


def risk_terms(probabilities: Sequence[Term], rows: Rows) -> list[Term]:
    """Σ_y P(y) L(y, k) for each k, from numbers or from symbolic terms."""
    return [
        sum(p * cost for p, cost in zip(probabilities, column, strict=True))
        for column in zip(*rows, strict=True)
    ]


def scaled_risks(masses: Array, loss: Loss) -> Array:
    """The same sums, up to a positive factor, for whole-number masses along the last axis."""
    require_same_classes(masses.shape[-1], loss)
    costs = loss.terms.numerators
    risks: Array = with_headroom(masses, magnitude(costs) * loss.classes) @ costs
    return risks


def lowest_minimiser(risks: Array) -> Array:
    """The position of the least risk along the last axis; ties go to the lowest."""
    if holds_unknowns(risks):
        return np.apply_along_axis(lambda row: place_of_least(row.tolist()), -1, risks)
    return np.asarray(risks.argmin(axis=-1))


def expected_losses(distribution: Distribution, loss: Loss) -> list[Fraction]:
    """The expected loss of each prediction 1..K."""
    masses = Ratios.of_any(distribution.probabilities)
    risks = Ratios(
        scaled_risks(masses.numerators, loss), masses.denominator * loss.terms.denominator
    )
    return [risks.fraction(risk) for risk in risks.numerators]


def bayes_labels(distribution: Distribution, loss: Loss) -> list[int]:
    """Every label of least expected loss.

    >>> bayes_labels(Distribution(["1/2", 0, "1/2"]), Loss.absolute(3))
    [1, 2, 3]
    """
    risks = expected_losses(distribution, loss)
    least = risks[place_of_least(risks)]
    return [label for label, risk in enumerate(risks, 1) if risk == least]


def bayes_label(distribution: Distribution, loss: Loss) -> int:
    """The Bayes classifier (2): the lowest label of least expected loss.

    >>> bayes_label(Distribution([0.1, 0.5, 0.4]), Loss.zero_one(3))
    2
    """
    masses = Ratios.of_any(distribution.probabilities).numerators
    return 1 + int(lowest_minimiser(scaled_risks(masses, loss)))


def quantiles(distribution: Distribution, level: Number) -> list[int]:
    """Every label k with P(y ≤ k) ≥ level and P(y ≥ k) ≥ 1 - level.

    >>> quantiles(Distribution([0.1, 0.5, 0.4]), "3/5")
    [2, 3]
    """
    share = rational(level, "the level")
    p = distribution.probabilities
    return [k for k in range(1, len(p) + 1) if sum(p[:k]) >= share and sum(p[k - 1 :]) >= 1 - share]
