"""Theorem 12, Lemma 2 and Theorem 13: the methods are consistent. These are limits, so `sampled`.

Every fit comes from the fast solver, and its certificate is checked before it is used.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from verifier.certificates import check_certificate
from verifier.claims.claim import Claim, Role, no_predicate
from verifier.claims.ordinal import source
from verifier.claims.ordinal.populations import AntiDiagonal, Boxes, Population
from verifier.core.distribution import Distribution
from verifier.core.exact import Array
from verifier.core.loss import Loss
from verifier.engines.statistical import Statistical, Trend, falls_under, stays_within
from verifier.reference import bayes_label, expected_losses
from verifier.solvers.classification import isotonic_classification
from verifier.solvers.multiple import multiple_isotonic_regression


class _Column(NamedTuple):
    """Row i has the value `scale[ranks[i]]`. The scale's ends are the bottom and the top value."""

    ranks: Array
    scale: Sequence[Fraction]


class _Method(NamedTuple):
    name: str
    quantity: str
    # From (X, y, K): the columns to extend from below, and those to extend from above.
    fit: Callable[[Array, Array, int], tuple[list[_Column], list[_Column]]]
    # From the truth at a point and the extended values there.
    excess: Callable[..., Fraction]
    # The control stays over scale/10, which the bound scale/∛n reaches at n = 1,000.
    scale: Fraction = Fraction(1)


_risks = cache(expected_losses)


def _regret(truth: Distribution, label: int, loss: Loss) -> Fraction:
    risks = _risks(truth, loss)
    return risks[label - 1] - min(risks)


_absolute, _zero_one = cache(Loss.absolute), cache(Loss.zero_one)


def _classify(X: Array, y: Array, classes: int) -> tuple[list[_Column], list[_Column]]:
    proof = isotonic_classification(X, y, _absolute(classes)).certificate
    check_certificate(proof)
    scale = [Fraction(label) for label in range(1, classes + 1)]
    return [_Column(proof.least, scale)], [_Column(proof.greatest, scale)]


def _regress(X: Array, y: Array, classes: int) -> tuple[list[_Column], list[_Column]]:
    columns = []
    for proof in multiple_isotonic_regression(X, y, classes=classes).certificate:
        check_certificate(proof)
        means = list(map(Fraction, proof.sums.tolist(), proof.masses.tolist()))
        scale = sorted({Fraction(0), Fraction(1), *means})
        place = {mean: rank for rank, mean in enumerate(scale)}
        columns.append(_Column(np.array([place[mean] for mean in means])[proof.blocks], scale))
    return columns, columns


def _plug_in_regret(truth: Distribution, *tails: Fraction) -> Fraction:
    estimate = Distribution(
        [high - low for high, low in pairwise((Fraction(1), *tails, Fraction(0)))]
    )
    loss = _zero_one(truth.classes)
    return _regret(truth, bayes_label(estimate, loss), loss)


DIRECT = _Method(
    "isotonic classification under absolute loss",
    "excess risk",
    _classify,
    lambda truth, label: _regret(truth, int(label), _absolute(truth.classes)),
)
REGRESSION = _Method(
    "isotonic regression of [y ≥ 2]",
    "mean squared error",
    lambda X, y, classes: _regress(X, np.minimum(y, 2), 2),
    lambda truth, estimate: (estimate - truth.at_least[0]) ** 2,
    Fraction(1, 2),
)
PLUG_IN = _Method("the plug-in classifier under 0-1 loss", "excess risk", _regress, _plug_in_regret)


def _terms(
    method: _Method, population: Population, X: Array, columns: list[_Column], mirrored: bool
) -> Iterator[Fraction]:
    """The maximal extension is the minimal one with both the order and the scale turned over."""
    if mirrored:
        columns = [_Column(len(scale) - 1 - ranks, scale[::-1]) for ranks, scale in columns]
    for truth, ranks, mass in population.regions(X, [c.ranks for c in columns], mirrored):
        values = (c.scale[max(rank, 0)] for c, rank in zip(columns, ranks, strict=True))
        yield mass * method.excess(truth, *values)


def measure(
    method: _Method, population: Population, rng: np.random.Generator, rows: int
) -> dict[str, Fraction]:
    X, y = population.sample(rng, rows)
    below, above = method.fit(X, y, population.classes)
    return {
        "minimal extension": sum(_terms(method, population, X, below, False), Fraction(0)),
        "maximal extension": sum(_terms(method, population, X, above, True), Fraction(0)),
    }


_COUNTS = [(16, 3, 1), (13, 5, 2), (4, 12, 4), (2, 5, 13), (1, 3, 16)]
RISING = Boxes(tuple(map(Distribution.from_counts, _COUNTS)))
FALLING = Boxes(RISING.by_height[::-1])


def _with_controls(name: str, statement: str, method: _Method) -> list[Claim]:
    def check(population: Population, setting: str, trend: Trend) -> list[Statistical]:
        experiment = partial(measure, method, population)
        return [Statistical(experiment, method.quantity, f"{method.name}, {setting}", trend)]

    boxes = "on one distribution with three classes that is constant on 3 × 3 boxes of the square"
    claim = Claim(
        f"ordinal.{name.lower().replace(' ', '-')}",
        source(name),
        statement,
        no_predicate,
        check(RISING, boxes, falls_under(method.scale)),
        premises="Take a monotonically constrained distribution whose inputs have a density.",
    )
    half, floor = Fraction(1, 2), method.scale / 10
    return [
        claim,
        claim.variant(
            "anti-diagonal",
            f"The {method.quantity} of the minimal and the maximal extension stays at 1/2. (The "
            "paper says so of any extension, but the Bayes classifier is one.)",
            no_predicate,
            check(AntiDiagonal(), "at 40 fresh points of the line", stays_within(half, half)),
            role=Role.CONTROL,
            premises="Put the inputs on a falling diagonal, with no density, as in section 6.",
        ),
        claim.variant(
            "not-monotone",
            f"The {method.quantity} stays above {floor}.",
            no_predicate,
            check(FALLING, boxes, stays_within(floor, Fraction(2))),
            role=Role.CONTROL,
            premises="Turn the distribution over, so that its Bayes classifier is not monotone.",
        ),
    ]


CLAIMS = [
    *_with_controls(
        "Theorem 12",
        "Under a linear loss, the risk of any valid extension of the isotonic classification "
        "tends to the Bayes risk almost surely.",
        DIRECT,
    ),
    *_with_controls(
        "Lemma 2",
        "With two classes, any valid extension of the isotonic regression tends to P(y = 1 | x) in "
        "mean square, almost surely.",
        REGRESSION,
    ),
    *_with_controls(
        "Theorem 13",
        "Under any loss, the risk of the plug-in classifier built on multiple isotonic regression "
        "tends to the Bayes risk almost surely.",
        PLUG_IN,
    ),
]
