"""Whether Bayes labels follow stochastic dominance: the predicate, and two ways to break it."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import z3

from verifier.core.distribution import Distribution, tails
from verifier.core.errors import CertificateError
from verifier.core.loss import Loss
from verifier.engines.predicate import Finding
from verifier.engines.smt import Query, is_distribution, is_lowest_minimiser, reals, solve
from verifier.reference.bayes import bayes_label, expected_losses, risk_terms

Pair: TypeAlias = tuple[Distribution, Distribution]


def labels_follow_dominance(loss: Loss, lower: Distribution, upper: Distribution) -> Finding:
    """For any loss at all: the dominating distribution does not get the lower Bayes label."""
    labels = bayes_label(lower, loss), bayes_label(upper, loss)
    return Finding(
        holds=labels[0] <= labels[1],
        applies=upper.dominates(lower),
        details=lambda: {
            "lower_risks": expected_losses(lower, loss),
            "upper_risks": expected_losses(upper, loss),
            "lower_label": labels[0],
            "upper_label": labels[1],
        },
    )


def minimisers_in_order(lower_risks: Sequence[Any], upper_risks: Sequence[Any]) -> Any:
    """As a z3 formula: the lowest minimiser of the second list is not before that of the first."""
    labels = range(len(lower_risks))
    is_upper = [is_lowest_minimiser(upper_risks, at) for at in labels]
    wrong = [
        z3.And(is_lowest_minimiser(lower_risks, at), z3.Or(is_upper[:at])) for at in labels[1:]
    ]
    return z3.Not(z3.Or(wrong))


def order_query(loss: Loss) -> Query:
    """Over all pairs of distributions, one dominating the other."""
    lower, upper = reals("lower", loss.classes), reals("upper", loss.classes)
    dominance = [high >= low for low, high in zip(tails(lower), tails(upper), strict=True)]
    rows = loss.scaled.numerators.tolist()
    return Query(
        [*is_distribution(lower), *is_distribution(upper), *dominance],
        minimisers_in_order(risk_terms(lower, rows), risk_terms(upper, rows)),
        lambda value: {
            "loss": loss,
            "lower": Distribution(value(lower)),
            "upper": Distribution(value(upper)),
        },
    )


def is_reversed(loss: Loss, lower: Distribution, upper: Distribution) -> bool:
    finding = labels_follow_dominance(loss, lower, upper)
    return bool(finding.applies and not finding.holds)


def searched_reversal(loss: Loss) -> Pair | None:
    """A pair with Bayes labels in the wrong order, or `None` if z3 shows that there is none."""
    query = order_query(loss)
    model = solve([*query.premises, z3.Not(query.conclusion)])
    if model is None:
        return None
    case = query.read(model)
    if not is_reversed(**case):
        raise CertificateError("z3's pair of distributions fails the exact check")
    return case["lower"], case["upper"]


def constructed_reversal(loss: Loss, cell: tuple[int, int]) -> Pair | None:
    """A pair built from a cell (y, k) at which (7) fails; `None` if the recipe does not give one.

    Nearly all the mass goes on k and k+1, so that only those predictions compete. The rest, ε, goes
    on y in the lower distribution and on y+1 in the upper, and the two predictions tie halfway.
    """
    y, k = cell
    too_high, too_low = loss(k, k + 1), loss(k + 1, k)
    if too_high + too_low <= 0:
        return None
    drift = (loss(y, k + 1) - loss(y, k) + loss(y + 1, k + 1) - loss(y + 1, k)) / 2
    # Costs are multiples of one unit, so a few times their length in bits is enough halvings.
    for halvings in range(1, 4 * int(abs(loss.scaled.numerators).max()).bit_length() + 8):
        epsilon = Fraction(1, 1 << halvings)
        on_k = ((1 - epsilon) * too_low - epsilon * drift) / (too_high + too_low)
        if 0 <= on_k <= 1 - epsilon:
            base = {k: on_k, k + 1: 1 - epsilon - on_k}
            lower, upper = (
                Distribution(
                    base.get(c, 0) + epsilon * (c == at) for c in range(1, loss.classes + 1)
                )
                for at in (y, y + 1)
            )
            if is_reversed(loss, lower, upper):
                return lower, upper
    return None
