"""Corollary 2, and the 0-1 example of section 3.2: when Bayes labels of estimates are monotone."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from hypothesis import strategies as st

from verifier import strategies
from verifier.claims import families
from verifier.claims.labelled import random_with_losses, sweep_with_losses
from verifier.claims.ordinal import MONOTONE_LOSS, source
from verifier.claims.ordinal.bayes_order import order_query
from verifier.claims.ordinal.proofs import bayes as proofs
from verifier.core.distribution import Conditionals, Distribution
from verifier.core.loss import Loss
from verifier.core.order import Poset, Preorder
from verifier.core.sample import Batch
from verifier.domains.distributions import MonotoneChoices
from verifier.domains.domain import Shape
from verifier.domains.losses import whole_losses
from verifier.domains.parameters import for_some_classes
from verifier.engines.check import Check, Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed, OrderSweep
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.smt import Query, Smt
from verifier.reference import bayes_label, plug_in_classifier
from verifier.results.verdicts import Role

Premise = Callable[[Loss], bool]
Losses = Callable[..., st.SearchStrategy[Loss]]


_zero_one = cache(Loss.zero_one)


def _is_zero_one(loss: Loss) -> bool:
    return loss == _zero_one(loss.classes)


def _zero_one_losses(*, min_classes: int, max_classes: int) -> st.SearchStrategy[Loss]:
    return st.integers(min_classes, max_classes).map(_zero_one)


def labels_are_monotone(
    estimates: Conditionals, loss: Loss, *, given: Premise = Loss.is_monotone
) -> Finding:
    if not (given(loss) and estimates.is_monotone()):
        return NOT_APPLICABLE
    labels = [bayes_label(distribution, loss) for distribution in estimates.distributions]
    return Finding(estimates.order.is_monotone(labels), details=lambda: {"plug_in": labels})


def fitted_labels_are_monotone(
    sample: Batch, loss: Loss, *, given: Premise = Loss.is_monotone
) -> Finding:
    if not given(loss):
        return NOT_APPLICABLE
    labels = plug_in_classifier(sample, loss)
    return Finding(sample.order.is_monotone(labels), details=lambda: {"plug_in": labels[0]})


def _on_two_points(loss: Loss) -> Query:
    query = order_query(loss)

    def read(value: Callable[[object], object]) -> Case:
        pair = query.read(value)
        return {
            "estimates": Conditionals(Poset.chain(2), [pair["lower"], pair["upper"]]),
            "loss": loss,
        }

    return Query(query.premises, query.conclusion, read)


def _checks(given: Premise, losses: Losses) -> list[Check]:
    def queries(settings: Settings) -> Scope[Query]:
        named = families.named_losses(settings.max_classes)
        return Scope(
            "all real estimates at two comparable points, which decides every order; those that "
            f"meet the premises among {named.description}",
            lambda: map(_on_two_points, filter(given, named.items())),
        )

    def on_order(order: Preorder) -> Iterator[Case]:
        chosen = [loss for loss in families.named_losses(3).items() if loss.classes == 3]
        for estimates in MonotoneChoices().listed(Shape(3, order), 3):
            yield from ({"estimates": estimates, "loss": loss} for loss in chosen)

    def drawn(classes: int) -> st.SearchStrategy[Case]:
        size = {"min_classes": classes, "max_classes": classes}
        estimates = MonotoneChoices().drawn(Shape(classes, max_points=4))
        return st.fixed_dictionaries({"estimates": estimates, "loss": losses(**size)})

    return [
        Smt(queries),
        OrderSweep(
            lambda settings: min(3, 2 + settings.grid_level),
            on_order,
            "three classes, estimates in steps of 1/3; those that meet the premises among the "
            "absolute, squared, linear (α = 1/3) and 0-1 losses",
        ),
        Random(for_some_classes(drawn, 3, 4), "estimates on up to 4 points, K = 3 or 4"),
        proofs.COROLLARY_2,
    ]


def modes_are_reversed(lower: Distribution, upper: Distribution) -> Finding:
    modes = [bayes_label(distribution, Loss.zero_one(3)) for distribution in (lower, upper)]
    return Finding(
        holds=upper.dominates(lower) and modes == [3, 2],
        applies={"lower": lower, "upper": upper} == _PRINTED_PAIR,
        details=lambda: {"modes": modes},
    )


_PRINTED_PAIR = {"lower": Distribution([0.3, 0.3, 0.4]), "upper": Distribution([0.1, 0.5, 0.4])}
COROLLARY_2 = Claim(
    "ordinal.corollary-2",
    source("Corollary 2"),
    "If the estimate of P(y ≥ k) is monotone in x for every k, so is the plug-in classifier (3).",
    labels_are_monotone,
    _checks(Loss.is_monotone, strategies.monotone_losses),
    premises=MONOTONE_LOSS,
)
FITTED = COROLLARY_2.variant(
    "fitted",
    "The plug-in classifier built on multiple isotonic regression is monotone.",
    fitted_labels_are_monotone,
    [
        sweep_with_losses(
            lambda: [Loss.absolute(3), Loss.squared(3), Loss.linear(3, "1/3")],
            "the absolute, squared and linear (α = 1/3) losses",
        ),
        random_with_losses(strategies.monotone_losses, "a monotone loss"),
    ],
    role=Role.STATEMENT,
)

CLAIMS = [
    COROLLARY_2,
    COROLLARY_2.variant(
        "zero-one",
        COROLLARY_2.statement,
        partial(labels_are_monotone, given=_is_zero_one),
        _checks(_is_zero_one, _zero_one_losses),
        premises="Take the 0-1 loss.",
        formally=partial(proofs.corollary_2, zero_one=True),
    ),
    FITTED,
    FITTED.variant(
        "any-loss",
        FITTED.statement,
        partial(fitted_labels_are_monotone, given=Loss.meets_assumptions),
        [sweep_with_losses(partial(whole_losses, 3, 2), "whole costs up to 2")],
        premises="Take a V-shaped loss, monotone or not.",
    ),
    Claim(
        "ordinal.section-3-2",
        source("section 3.2"),
        "The distribution (0.1, 0.5, 0.4) dominates (0.3, 0.3, 0.4), yet under 0-1 loss their "
        "Bayes labels are 2 and 3.",
        modes_are_reversed,
        [
            Listed(
                lambda settings: Scope("the one pair that the paper gives", lambda: [_PRINTED_PAIR])
            )
        ],
    ),
]
