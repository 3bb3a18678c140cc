"""Whether Bayes labels follow stochastic dominance: as a predicate, and as a z3 query."""

from functools import lru_cache

import z3

from verifier.core.distribution import Distribution
from verifier.core.loss import Loss
from verifier.engines.predicate import Case, Finding
from verifier.engines.smt import Model, Query
from verifier.losses.reversal import pair_variables, read_pair, reversal_formula, searched_reversal
from verifier.reference.bayes import bayes_label, expected_losses

# A statement, its false neighbours and its proof's small cases all ask about the same losses.
reversal_of = lru_cache(maxsize=1024)(searched_reversal)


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


def order_query(loss: Loss) -> Query:
    """Over all pairs of distributions, one dominating the other."""

    def read(model: Model) -> Case:
        lower, upper = read_pair(model, loss.classes)
        return {"loss": loss, "lower": lower, "upper": upper}

    reversal = reversal_formula(loss.scaled.numerators.tolist())
    return Query(pair_variables(loss.classes)[2], z3.Not(reversal), read)
