"""Theorems 8 and 10: under a linear loss, thresholding the regressions gives the extreme optima."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache, partial

import numpy as np

from verifier.claims.labelled import (
    many_label_checks,
    modest_points,
    on_two_labels,
    sweep_with_losses,
    two_label_checks,
)
from verifier.claims.ordinal import BINARY, MULTICLASS, source
from verifier.claims.ordinal.alphas import EVERY_ALPHA, representatives
from verifier.claims.ordinal.proofs import thresholds as proofs
from verifier.claims.ordinal.proofs.optima import alpha as formal_alpha
from verifier.core.distribution import Distribution
from verifier.core.exact import Array, integer_type
from verifier.core.loss import Loss
from verifier.core.sample import Batch
from verifier.engines.claim import Claim
from verifier.engines.predicate import NOT_APPLICABLE, Finding
from verifier.losses.on_data import plug_in_is_optimal
from verifier.reference import quantiles, total_loss
from verifier.reference.bayes import lowest_minimiser, scaled_risks
from verifier.reference.classification import LinearOptima
from verifier.reference.plug_in import class_estimates, tail_estimates
from verifier.results.verdicts import Role

_linear = cache(Loss.linear)


def _alphas(sample: Batch) -> list[Fraction]:
    return representatives(sample.order.size, sample.classes)


def thresholded(sample: Batch, levels: Sequence[Fraction]) -> tuple[Array, Array]:
    """For each level and labelling: count the tail estimates over it, and those at or over it."""
    tails = tail_estimates(sample)
    dtype = integer_type(tails.denominator + sample.classes)
    # Points go first in memory, where `Optima.code` reads them fastest.
    estimates = np.ascontiguousarray(tails.numerators.T, dtype=dtype)[:, :, None, :]
    # A whole number is over x when it is over floor(x), and at least x when at least ceil(x).
    scaled = [divmod(level.numerator * tails.denominator, level.denominator) for level in levels]
    floors, remainders = np.array(scaled).T[:, :, None]
    over = estimates > floors.astype(dtype)
    at_least = estimates >= (floors + (remainders > 0)).astype(dtype)
    least, greatest = (
        np.moveaxis(met.sum(axis=0, dtype=dtype) + sample.first_label, 0, -1)
        for met in (over, at_least)
    )
    return least, greatest


def thresholds_give_extremes(sample: Batch, *, alpha_swapped: bool = False) -> Finding:
    alphas = _alphas(sample)
    least, greatest = thresholded(sample, [1 - a for a in alphas] if alpha_swapped else alphas)
    best = LinearOptima(sample, alphas)
    low = best.code(least)
    high = best.code(greatest)
    are_extreme = (best.extremes[0] == low) & (best.extremes[1] == high)
    holds = best.includes(low) & best.includes(high) & are_extreme

    def details() -> dict[str, object]:
        at = int(holds[:, 0].argmin())
        vectors = {"least": least[at, 0], "greatest": greatest[at, 0]}
        return {"alpha": alphas[at], **vectors, "optima": best.solutions(at, 0)}

    return Finding(holds.all(axis=0), details=details)


def all_between_are_optimal(sample: Batch) -> Finding:
    alphas = _alphas(sample)
    best = LinearOptima(sample, alphas)
    least, greatest = thresholded(sample, alphas)
    vectors = best.vectors[:, None, None, :]
    worse = ((least <= vectors) & (vectors <= greatest)).all(axis=-1) & ~best.optimal

    def details() -> dict[str, object]:
        at, which = np.argwhere(worse[:, :, 0].T)[0]
        loss = Loss.linear(sample.classes, alphas[at])
        return {
            "alpha": alphas[at],
            "least": least[at, 0],
            "greatest": greatest[at, 0],
            "between": best.vectors[which],
            "its_loss": total_loss(sample[0], best.vectors[which], loss),
            "optimal_loss": total_loss(sample[0], best.solutions(at, 0)[0], loss),
        }

    return Finding(~worse.any(axis=(0, 1)), details=details)


def squared_plug_in_is_optimal(sample: Batch, loss: Loss, *, any_tie_rule: bool) -> Finding:
    if loss != Loss.squared(loss.classes):
        return NOT_APPLICABLE
    return plug_in_is_optimal(sample, loss, any_tie_rule=any_tie_rule)


def linear_plug_in_is_optimal(sample: Batch) -> Finding:
    alphas = _alphas(sample)
    estimates = class_estimates(tail_estimates(sample))
    best = LinearOptima(sample, alphas)
    risks = [scaled_risks(estimates.numerators, _linear(sample.classes, alpha)) for alpha in alphas]
    labels = sample.first_label + lowest_minimiser(np.array(risks))
    holds = best.includes(best.code(labels))
    at = int(holds[:, 0].argmin())
    return Finding(
        holds.all(axis=0),
        details=lambda: {
            "alpha": alphas[at],
            "plug_in": labels[at, 0],
            "optima": best.solutions(at, 0),
        },
    )


@lru_cache(maxsize=1024)  # the same estimates arise on many orders
def _quantile_table(masses: tuple[int, ...], levels: tuple[Fraction, ...]) -> Array:
    """For each level and each label, whether the label is a quantile."""
    distribution = Distribution.from_counts(masses)
    named = [quantiles(distribution, level) for level in levels]
    return np.array([[k in found for k in range(1, len(masses) + 1)] for found in named])


def between_are_quantiles(sample: Batch, *, alpha_swapped: bool = False) -> Finding:
    alphas = _alphas(sample)
    estimates = class_estimates(tail_estimates(sample))
    least, greatest = (bound - sample.first_label + 1 for bound in thresholded(sample, alphas))
    distinct, which = np.unique(
        estimates.numerators.reshape(-1, sample.classes), axis=0, return_inverse=True
    )
    labels = range(1, sample.classes + 1)
    levels = tuple(alphas if alpha_swapped else (1 - alpha for alpha in alphas))
    tables = [_quantile_table(tuple(masses), levels) for masses in distinct.tolist()]
    is_quantile = np.stack(tables, axis=1)
    between = (least[..., None] <= labels) & (labels <= greatest[..., None])
    holds = (between == is_quantile[:, which.reshape(sample.y.shape)]).all(axis=(-1, -2))

    def details() -> dict[str, object]:
        at = int(holds[:, 0].argmin())
        vectors = {"least": least[at, 0], "greatest": greatest[at, 0]}
        return {"alpha": alphas[at], "estimates": estimates[0], **vectors}

    return Finding(holds.all(axis=0), details=details)


THEOREM_8 = Claim(
    "ordinal.theorem-8",
    source("Theorem 8"),
    "With p the isotonic regression, [p > α] and [p ≥ α] are both optimal under the linear loss, "
    "and every optimum lies between them.",
    on_two_labels(thresholds_give_extremes),
    [*two_label_checks(EVERY_ALPHA), proofs.THEOREM_8],
    premises=BINARY,
)
THEOREM_10 = Claim(
    "ordinal.theorem-10",
    source("Theorem 10"),
    "With q_k the isotonic regression of [y ≥ k], 1 + Σ [q_k > α] and 1 + Σ [q_k ≥ α] are both "
    "optimal under the linear loss, and every optimum lies between them.",
    thresholds_give_extremes,
    [*many_label_checks(EVERY_ALPHA), proofs.THEOREM_10],
    premises=MULTICLASS,
)
_SQUARED = [sweep_with_losses(lambda: [Loss.squared(3)], "squared loss", ties=False)]
QUANTILE_REMARK = Claim(
    "ordinal.section-5-3.quantiles",
    source("section 5.3"),
    "At each point, the labels between the two vectors of Theorem 10 are exactly the "
    "(1 - α)-quantiles of the estimated distribution (13).",
    between_are_quantiles,
    many_label_checks(EVERY_ALPHA, modest_points),
    premises=MULTICLASS,
)

CLAIMS = [
    THEOREM_8,
    THEOREM_8.variant(
        "between",
        "Every monotone labelling between [p > α] and [p ≥ α] is optimal.",
        on_two_labels(all_between_are_optimal),
        role=Role.ERRATUM,
        correction="Every optimum lies between the two; the converse fails.",
        source=source("the paragraph after Theorem 8"),
        formally=proofs.all_between_are_optimal,
    ),
    THEOREM_10,
    THEOREM_10.variant(
        "alpha-swapped",
        "The same holds with the estimates thresholded at 1 - α.",
        partial(thresholds_give_extremes, alpha_swapped=True),
        formally=partial(proofs.counts_are_extreme, level=1 - formal_alpha),
    ),
    THEOREM_10.variant(
        "plug-in",
        "Under the linear loss the plug-in classifier (3) is an optimum of the direct method (15).",
        linear_plug_in_is_optimal,
        many_label_checks(EVERY_ALPHA, modest_points),
        role=Role.STATEMENT,
    ),
    THEOREM_10.variant(
        "squared-loss",
        "Under squared loss, too, the plug-in classifier is an optimum of the direct method.",
        partial(squared_plug_in_is_optimal, any_tie_rule=False),
        _SQUARED,
    ),
    THEOREM_10.variant(
        "squared-loss-any-ties",
        "Under squared loss, some way of breaking its ties makes the plug-in classifier optimal.",
        partial(squared_plug_in_is_optimal, any_tie_rule=True),
        _SQUARED,
    ),
    QUANTILE_REMARK,
    QUANTILE_REMARK.variant(
        "alpha-swapped",
        "Those labels are exactly the α-quantiles.",
        partial(between_are_quantiles, alpha_swapped=True),
    ),
]
