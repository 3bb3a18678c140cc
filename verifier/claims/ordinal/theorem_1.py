"""Theorem 1, the "if" half: condition (7) makes the Bayes classifier monotone."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from hypothesis import strategies as st

from verifier import strategies
from verifier.claims import families
from verifier.claims.ordinal import ASSUMPTIONS, source
from verifier.claims.ordinal.bayes_order import (
    labels_follow_dominance,
    order_query,
)
from verifier.claims.ordinal.proofs import bayes as proofs
from verifier.core.distribution import Distribution
from verifier.core.loss import Loss
from verifier.core.terms import Term
from verifier.domains.distributions import DominatingPairs, grid_pairs
from verifier.domains.domain import Shape
from verifier.domains.parameters import for_some_classes
from verifier.engines.check import Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.smt import Query, Smt
from verifier.engines.symbolic import Symbolic
from verifier.reference.bayes import expected_losses
from verifier.results.verdicts import Role

Premise = Callable[[Loss], bool]


def bayes_is_monotone(
    loss: Loss, lower: Distribution, upper: Distribution, *, given: Premise = Loss.is_monotone
) -> Finding:
    return labels_follow_dominance(loss, lower, upper) if given(loss) else NOT_APPLICABLE


def _steps(risks: list[Term]) -> list[Term]:
    """Δ(u) of Appendix A: the risk of predicting u+1 less that of predicting u."""
    return [following - this for this, following in pairwise(risks)]


def steps_rise_with_dominance(loss: Loss, lower: Distribution, upper: Distribution) -> Finding:
    at_lower, at_upper = (_steps(expected_losses(at, loss)) for at in (lower, upper))
    return Finding(
        holds=all(high >= low for low, high in zip(at_lower, at_upper, strict=True)),
        applies=loss.is_monotone() and upper.dominates(lower),
        details=lambda: {"lower_steps": at_lower, "upper_steps": at_upper},
    )


def _queries(settings: Settings, given: Premise = Loss.is_monotone) -> Scope[Query]:
    losses = families.named_losses(settings.max_classes)
    return Scope(
        f"all real distributions, under those that meet the premises among {losses.description}",
        lambda: map(order_query, filter(given, losses.items())),
    )


def _grid(settings: Settings) -> Scope[Case]:
    losses = families.loss_grid(settings)
    denominator = families.grid_denominator(settings)
    return Scope(
        f"{losses.description}; every pair of distributions in steps of 1/{denominator}",
        lambda: (
            {"loss": loss, "lower": lower, "upper": upper}
            for loss in losses.items()
            for lower, upper in grid_pairs(loss.classes, denominator)
        ),
    )


def random_pairs(
    losses: Callable[..., st.SearchStrategy[Loss]], what: str, fewest: int = 2
) -> Random:
    def cases(classes: int) -> st.SearchStrategy[Case]:
        size = {"min_classes": classes, "max_classes": classes}
        parts = st.tuples(losses(**size), DominatingPairs().drawn(Shape(classes)))
        return parts.map(lambda part: {"loss": part[0], **part[1]._asdict()})

    description = f"{what} and a dominating pair of distributions, for K = {fewest} to 5"
    return Random(for_some_classes(cases, fewest), description)


_CONCLUSION = (
    "whenever one class distribution stochastically dominates another, its Bayes label is at "
    "least as high."
)
THEOREM_1 = Claim(
    "ordinal.theorem-1",
    source("Theorem 1"),
    f"If it meets (7), L(y,k+1) - L(y,k) ≥ L(y+1,k+1) - L(y+1,k), then {_CONCLUSION}",
    bayes_is_monotone,
    [
        proofs.THEOREM_1,
        Smt(_queries),
        Listed(_grid),
        random_pairs(strategies.monotone_losses, "a monotone loss"),
    ],
    premises=ASSUMPTIONS,
    formerly=[Symbolic],
)

CLAIMS = [
    THEOREM_1,
    THEOREM_1.variant(
        "without-condition-7",
        f"Then {_CONCLUSION}",
        partial(bayes_is_monotone, given=Loss.meets_assumptions),
        [
            Smt(partial(_queries, given=Loss.meets_assumptions)),
            Listed(_grid),
            random_pairs(strategies.non_monotone_losses, "a loss that breaks (7)", fewest=3),
            proofs.THEOREM_1,
        ],
        formally=partial(proofs.theorem_1, meets_7=False),
    ),
    THEOREM_1.variant(
        "proof-sign",
        "If it meets (7), then the step Δ(u), the expected loss of u+1 less that of u, is at "
        "least as large under a dominating distribution as under the dominated one.",
        steps_rise_with_dominance,
        [Listed(_grid)],
        role=Role.ERRATUM,
        correction="The step is at most as large, and the sum in that display ends at K-1. "
        "The theorem stands.",
        source=source("Appendix A"),
        formerly=[Symbolic],
    ),
]
