"""Theorem 2 and Corollary 1: for a loss c(y - k), being monotone is being convex."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import sympy
from hypothesis import strategies as st

from verifier import strategies
from verifier.claims import families
from verifier.claims.ordinal import source
from verifier.claims.ordinal.bayes_order import reversal_of
from verifier.claims.ordinal.proofs import convexity, powers
from verifier.core import loss_conditions as conditions
from verifier.core.exact import whole
from verifier.core.loss import MAX_POWER, Loss
from verifier.domains.losses import costs_by_difference
from verifier.domains.numbers import farey, simplest_first
from verifier.engines import intervals
from verifier.engines.check import Check, Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.smt import Smt
from verifier.engines.symbolic import Symbolic

CONVEX = 1
CONCAVE = -1
_MAX_CLASSES = 100


def monotone_iff_curved(loss: Loss, *, curve: int = CONVEX, by_bayes: bool = False) -> Finding:
    costs = costs_by_difference(loss)
    if Loss(conditions.rows_by_difference(costs)) != loss or not loss.meets_assumptions():
        return NOT_APPLICABLE
    monotone = reversal_of(loss) is None if by_bayes else not loss.violations()
    curved = all(curve * bend >= 0 for bend in conditions.bends(costs))
    return Finding(monotone == curved, details=lambda: {"costs": costs, "monotone": monotone})


def _bayes_checks() -> list[Check]:
    # The first row and column of any V-shaped loss give a V-shaped c.
    any_costs = strategies.v_shaped_losses().map(costs_by_difference)
    losses = strategies.convex_losses() | any_costs.map(conditions.rows_by_difference).map(Loss)
    cases: st.SearchStrategy[Case] = losses.map(lambda loss: {"loss": loss})
    return [
        Listed(families.difference_losses),
        Random(cases, "a loss c(y - k) with up to 5 classes"),
    ]


def _power_slacks(classes: int, power: sympy.Expr) -> set[sympy.Expr]:
    """The distinct slacks of (7) under |y - k|^power, with 0^0 = 0."""
    costs = [sympy.Integer(abs(gap)) ** power if gap else 0 for gap in range(1 - classes, classes)]
    return {sympy.S(slack) for _, slack in conditions.slacks(conditions.rows_by_difference(costs))}


def power_is_monotone_from_one(classes: int, power: Fraction, *, fewest: int = 3) -> Finding:
    if whole(classes, "K", 0, _MAX_CLASSES) < fewest or not 0 <= power <= MAX_POWER:
        return NOT_APPLICABLE
    slacks = _power_slacks(classes, sympy.Rational(power))
    meets = all(intervals.sign(slack) >= 0 for slack in slacks)
    return Finding(meets == (power >= 1), details=lambda: {"meets_condition_7": meets})


def _powers(settings: Settings, fewest: int) -> Scope[Case]:
    most = settings.max_classes
    denominator = 2 + settings.grid_level
    exponents = simplest_first(
        {whole_part + part for whole_part in range(4) for part in farey(denominator)}
    )
    return Scope(
        f"condition (7) alone; K = {fewest} to {most}; every p in [0, 4] with denominator up to "
        f"{denominator}, exactly for whole p and in intervals for the rest",
        lambda: ({"classes": k, "power": p} for k in range(fewest, most + 1) for p in exponents),
    )


def _power_checks(fewest: int) -> list[Check]:
    return [
        replace(powers.COROLLARY_1, cases=powers.small_powers(fewest)),
        Listed(partial(_powers, fewest=fewest)),
    ]


THEOREM_2 = Claim(
    "ordinal.theorem-2",
    source("Theorem 2"),
    "Its Bayes classifier is monotone for all monotonically constrained distributions exactly when "
    "c is convex (8), which is exactly when it meets (7).",
    monotone_iff_curved,
    [convexity.THEOREM_2],
    premises="Take a V-shaped loss c(y - k), with c(0) = 0 and c positive elsewhere.",
    formerly=[Smt],
)
BY_BAYES = Claim(
    "ordinal.theorem-2.bayes",
    THEOREM_2.source,
    "Its Bayes classifier is monotone for all monotonically constrained distributions, as z3 "
    "decides without Theorem 1, exactly when c is convex.",
    partial(monotone_iff_curved, by_bayes=True),
    _bayes_checks(),
    premises=THEOREM_2.premises,
)
COROLLARY_1 = Claim(
    "ordinal.corollary-1",
    source("Corollary 1"),
    "With at least three classes, its Bayes classifier is monotone for all monotonically "
    "constrained distributions exactly when p ≥ 1, which is exactly when it meets (7).",
    power_is_monotone_from_one,
    _power_checks(fewest=3),
    premises="Take the loss |y - k|^p for some p ≥ 0, with 0^0 = 0.",
    formerly=[Symbolic],
)

CLAIMS = [
    THEOREM_2,
    THEOREM_2.variant(
        "concave",
        "Its Bayes classifier is always monotone, and it meets (7), exactly when c is concave.",
        partial(monotone_iff_curved, curve=CONCAVE),
        formally=partial(convexity.monotone_iff_curved, convexity.concave),
        formerly=[Smt],
    ),
    BY_BAYES,
    BY_BAYES.variant(
        "concave",
        "Its Bayes classifier is always monotone exactly when c is concave.",
        partial(monotone_iff_curved, curve=CONCAVE, by_bayes=True),
    ),
    COROLLARY_1,
    COROLLARY_1.variant(
        "two-classes",
        "Even with two classes it meets (7) exactly when p ≥ 1.",
        partial(power_is_monotone_from_one, fewest=2),
        _power_checks(fewest=2),
        formally=partial(powers.monotone_from_one, fewest=2),
        formerly=[Symbolic],
    ),
]
