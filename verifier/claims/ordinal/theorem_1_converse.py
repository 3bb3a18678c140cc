"""Theorem 1, the "only if" half: breaking (7) makes the Bayes classifier non-monotone."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from hypothesis.strategies import SearchStrategy

from verifier import strategies
from verifier.claims import families
from verifier.claims.ordinal import ASSUMPTIONS, source
from verifier.claims.ordinal.bayes_order import reversal_of
from verifier.claims.ordinal.proofs import reversal as proofs
from verifier.core import loss_conditions as conditions
from verifier.core.loss import Loss
from verifier.core.terms import Term
from verifier.engines.check import Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.symbolic import Symbolic, is_identity, symbols
from verifier.losses.reversal import constructed_reversal


def _breaks_7(loss: Loss) -> bool:
    return loss.meets_assumptions() and bool(loss.violations())


def _breaks_7_with_zeros_allowed(loss: Loss) -> bool:
    return (
        all(conditions.zero_diagonal(loss.rows)) and loss.is_v_shaped() and bool(loss.violations())
    )


def has_reversal(loss: Loss, *, given: Callable[[Loss], bool] = _breaks_7) -> Finding:
    if not given(loss):
        return NOT_APPLICABLE
    return Finding(reversal_of(loss) is not None, details=lambda: {"cells": loss.violations()})


def construction_works(loss: Loss, *, at_every_cell: bool = False) -> Finding:
    if not loss.meets_assumptions():
        return NOT_APPLICABLE
    cells = (
        [cell for cell, _ in conditions.slacks(loss.rows)] if at_every_cell else loss.violations()
    )
    failed = [cell for cell in cells if constructed_reversal(loss, cell) is None]
    return Finding(not failed, applies=bool(cells), details=lambda: {"cells": failed})


def _identities(rows: conditions.Rows, flip: int) -> list[tuple[Term, Term]]:
    """(29) to (31): each quantity, times its positive denominator, beside the paper's form."""
    (_, l12, l13), (l21, _, l23), (l31, l32, _) = rows
    first = l32 + l13 - l12
    second = l31 + l13
    a = l32 / first
    b = (l23 + l32) / first
    c = l31 / second
    d = (l23 + l31 - l21) / second
    sides = [
        (b - d, (l31 - l32) * (l23 - l13 + l12) + l12 * (l23 + l32) + l21 * first),
        (b * c - a * d, l23 * (l31 - l32) + flip * l32 * l21),
        (a - c - (b - d), -l23 * (l31 - l32) - l21 * first - l12 * l23),
    ]
    return [(left * first * second, right) for left, right in sides]


def identities_hold(loss: Loss, *, flip: int = 1) -> Finding:
    if loss.classes != 3 or not loss.meets_assumptions():
        return NOT_APPLICABLE
    sides: list[tuple[Fraction, Fraction]] = _identities(loss.rows, flip)
    return Finding(all(left == right for left, right in sides), details=lambda: {"sides": sides})


def _identity_check(flip: int) -> Symbolic:
    def steps(settings: Settings) -> Scope[bool]:
        rows = [symbols(f"L{y}_", 3) for y in range(3)]
        sides = partial(_identities, rows, flip)
        return Scope("all real losses with K = 3", lambda: (is_identity(*side) for side in sides()))

    return Symbolic(steps, probes=families.each_loss)


def _random(losses: Callable[[], SearchStrategy[Loss]], what: str) -> Random:
    return Random(losses().map(lambda loss: {"loss": loss}), f"{what} with up to 5 classes")


def _with_z3(settings: Settings, min_cost: int = 1) -> Scope[Case]:
    grid = families.each_loss(settings, min_cost)
    return Scope(f"{grid.description}; z3 decides each over all distributions", grid.items)


_REVERSAL = "some distribution dominates another and yet has the lower Bayes label."
_BREAKING = _random(strategies.non_monotone_losses, "a loss that breaks (7)")
_ANY = _random(strategies.v_shaped_losses, "a V-shaped loss")
ONLY_IF = Claim(
    "ordinal.theorem-1.only-if",
    source("Theorem 1"),
    f"If it breaks (7), then {_REVERSAL}",
    has_reversal,
    [Listed(_with_z3), _BREAKING, proofs.ONLY_IF],
    premises=ASSUMPTIONS,
)
CONSTRUCTION = Claim(
    "ordinal.theorem-1.construction",
    source("Theorem 1; the construction is ours, as the paper's covers one position of (y, k)"),
    "At each cell (y, k) that breaks (7), putting nearly all mass on k and k+1 and moving the rest "
    "from y up to y+1 lowers the Bayes label.",
    construction_works,
    [Listed(families.each_loss), _BREAKING],
    premises=ASSUMPTIONS,
)
IDENTITIES = Claim(
    "ordinal.theorem-1.identities",
    source("Appendix A"),
    "With K = 3, the quantities B - D, BC - AD and A - C - (B - D), cleared of their "
    "denominators, equal the expressions in (29), (30) and (31).",
    identities_hold,
    [_identity_check(flip=1)],
    premises=ASSUMPTIONS,
)

CLAIMS = [
    ONLY_IF,
    ONLY_IF.variant(
        "any-loss",
        f"Whether or not it meets (7), {_REVERSAL}",
        partial(has_reversal, given=Loss.meets_assumptions),
        [Listed(_with_z3), _ANY, proofs.ONLY_IF],
        formally=partial(proofs.only_if, breaks_7=False),
    ),
    ONLY_IF.variant(
        "without-positivity",
        ONLY_IF.statement,
        partial(has_reversal, given=_breaks_7_with_zeros_allowed),
        [Listed(partial(_with_z3, min_cost=0)), proofs.ONLY_IF],
        formally=partial(proofs.only_if, is_positive=False),
        premises="Take a V-shaped loss that is zero on the diagonal.",
    ),
    CONSTRUCTION,
    CONSTRUCTION.variant(
        "any-cell",
        "The same construction lowers the Bayes label at every cell, even where (7) holds.",
        partial(construction_works, at_every_cell=True),
        [Listed(families.each_loss), _ANY],
    ),
    IDENTITIES,
    IDENTITIES.variant(
        "wrong-sign",
        "The same identities hold with the last term of (30) negated.",
        partial(identities_hold, flip=-1),
        [_identity_check(flip=-1)],
    ),
]
