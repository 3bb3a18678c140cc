"""Theorem 12, Lemma 2 and Theorem 13: the methods are consistent. These are limits, so `sampled`.

Every fit comes from the fast solver, and its certificate is checked before it is used.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from verifier.certificates import check_certificate
from verifier.claims.ordinal import source
from verifier.claims.ordinal.populations import AntiDiagonal, Boxes, Population, Regions
from verifier.core.distribution import Distribution
from verifier.core.exact import Array, Ratios, with_headroom
from verifier.core.loss import Loss
from verifier.engines.claim import Claim, no_predicate
from verifier.engines.statistical import Statistical, Trend, falls_under, stays_within
from verifier.reference.bayes import expected_losses, lowest_minimiser, scaled_risks
from verifier.results.verdicts import Role
from verifier.solvers.classification import isotonic_classification
from verifier.solvers.multiple import multiple_isotonic_regression


class _Column(NamedTuple):
    """Row i has the value `tops[r] / bottoms[r]`, for r = `ranks[i]`. Values rise with r, from the
    bottom value to the top one."""

    ranks: Array
    tops: Array
    bottoms: Array


class _Method(NamedTuple):
    name: str
    quantity: str
    # From (X, y, K): the columns to extend from below, and those to extend from above.
    fit: Callable[[Array, Array, int], tuple[list[_Column], list[_Column]]]
    # From the regions, and the extended values there as tops and bottoms with a column for each.
    excess: Callable[[Regions, Array, Array], Fraction]
    # The control stays over scale/10, which the bound scale/∛n reaches at n = 1,000.
    scale: Fraction = Fraction(1)


def _classify(X: Array, y: Array, classes: int) -> tuple[list[_Column], list[_Column]]:
    proof = isotonic_classification(X, y, Loss.absolute(classes)).certificate
    check_certificate(proof)
    positions = np.arange(classes), np.ones(classes, dtype=np.int64)
    return [_Column(proof.least, *positions)], [_Column(proof.greatest, *positions)]


def _regress(X: Array, y: Array, classes: int) -> tuple[list[_Column], list[_Column]]:
    columns = []
    for proof in multiple_isotonic_regression(X, y, classes=classes).certificate:
        check_certificate(proof)
        means = list(map(Fraction, proof.sums.tolist(), proof.masses.tolist(), strict=True))
        scale = sorted(dict.fromkeys([Fraction(0), *means, Fraction(1)]))
        place = {mean: rank for rank, mean in enumerate(scale)}
        ranks = np.array([place[mean] for mean in means])[proof.blocks]
        columns.append(_Column(ranks, *np.array([mean.as_integer_ratio() for mean in scale]).T))
    return columns, columns


def _regret(regions: Regions, positions: Array, loss: Loss) -> Fraction:
    risks = Ratios.of([expected_losses(truth, loss) for truth in regions.truths])
    regrets = risks.numerators - risks.numerators.min(axis=1, keepdims=True)
    total = regrets[regions.kinds, positions] @ with_headroom(regions.masses.numerators, 1 << 12)
    return Fraction(int(total), risks.denominator * regions.masses.denominator)


def _direct_regret(regions: Regions, tops: Array, bottoms: Array) -> Fraction:
    return _regret(regions, tops[:, 0], Loss.absolute(regions.truths[0].classes))


def _plug_in_regret(regions: Regions, tops: Array, bottoms: Array) -> Fraction:
    common = bottoms.prod(axis=1, keepdims=True)
    loss = Loss.zero_one(regions.truths[0].classes)
    estimates = -np.diff(np.hstack([common, tops * (common // bottoms), 0 * common]))
    return _regret(regions, lowest_minimiser(scaled_risks(estimates, loss)), loss)


def _squared_error(regions: Regions, tops: Array, bottoms: Array) -> Fraction:
    truths = Ratios.of([truth.at_least[0] for truth in regions.truths])
    gaps = tops[:, 0] * truths.denominator - truths.numerators[regions.kinds] * bottoms[:, 0]
    weighted = gaps.astype(object) ** 2 * regions.masses.numerators
    total = sum(map(Fraction, weighted, (bottoms[:, 0] ** 2).tolist(), strict=True), Fraction(0))
    return total / (truths.denominator**2 * regions.masses.denominator)


DIRECT = _Method(
    "isotonic classification under absolute loss", "excess risk", _classify, _direct_regret
)
REGRESSION = _Method(
    "isotonic regression of [y ≥ 2]",
    "mean squared error",
    lambda X, y, classes: _regress(X, np.minimum(y, 2), 2),
    _squared_error,
    Fraction(1, 2),
)
PLUG_IN = _Method("the plug-in classifier under 0-1 loss", "excess risk", _regress, _plug_in_regret)


def _excess(
    method: _Method, population: Population, X: Array, columns: list[_Column], mirrored: bool
) -> Fraction:
    """The maximal extension is the minimal one with both the order and the values turned over."""
    if mirrored:
        columns = [
            _Column(len(c.tops) - 1 - c.ranks, c.tops[::-1], c.bottoms[::-1]) for c in columns
        ]
    regions = population.regions(X, [column.ranks for column in columns], mirrored)
    found = list(zip(columns, regions.ranks.clip(min=0).T, strict=True))
    tops = np.stack([column.tops[ranks] for column, ranks in found], axis=1)
    bottoms = np.stack([column.bottoms[ranks] for column, ranks in found], axis=1)
    return method.excess(regions, tops, bottoms)


def measure(
    method: _Method, population: Population, rng: np.random.Generator, rows: int
) -> dict[str, Fraction]:
    X, y = population.sample(rng, rows)
    below, above = method.fit(X, y, population.classes)
    return {
        "minimal extension": _excess(method, population, X, below, mirrored=False),
        "maximal extension": _excess(method, population, X, above, mirrored=True),
    }


_COUNTS = [(16, 3, 1), (13, 5, 2), (4, 12, 4), (2, 5, 13), (1, 3, 16)]
RISING = Boxes(tuple(map(Distribution.from_counts, _COUNTS)))
FALLING = Boxes(RISING.by_height[::-1])
_LARGEST_CONTROL = 10_000


def _with_controls(name: str, statement: str, method: _Method) -> list[Claim]:
    def check(population: Population, setting: str, trend: Trend) -> list[Statistical]:
        experiment = partial(measure, method, population)
        largest = None if population is RISING else _LARGEST_CONTROL
        return [
            Statistical(experiment, method.quantity, f"{method.name}, {setting}", trend, largest)
        ]

    boxes = "on one distribution with three classes that is constant on 3 × 3 boxes of the square"
    claim = Claim(
        f"ordinal.{name.lower().replace(' ', '-')}",
        source(name),
        statement,
        no_predicate,
        check(RISING, boxes, falls_under(method.scale)),
        premises="Take a monotonically constrained distribution whose inputs have a density.",
    )
    half = Fraction(1, 2)
    floor = method.scale / 10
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
