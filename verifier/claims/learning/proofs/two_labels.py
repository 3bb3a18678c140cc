"""Lemma 3.2: with two labels, the expected loss of G never rises.

h is right with chance q, and its other shift is right whenever h is wrong. G sees a sample only
through h's lead: how many examples h gets right, less how many it gets wrong. V(n, lead) is the
expected loss of G if n more examples are still to come. So LG_n is V(n, 0).
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from math import comb

from verifier.claims.learning.proofs.powers import next_power, power, zeroth_power
from verifier.core.distribution import Distribution
from verifier.domains.distributions import grid_distributions
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.proofs.algebra import linearly, rewriting
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.evaluation import Model
from verifier.engines.proofs.induction import at_size, conclusion_of, from_zero
from verifier.engines.proofs.notation import (
    INT,
    MATRIX,
    REAL,
    Expr,
    Operand,
    between,
    choose,
    defined,
    equal,
    forall,
    implies,
    variable,
)
from verifier.engines.proofs.statement import Given, Statement
from verifier.engines.proofs.sums import product_sign
from verifier.engines.proofs.tactics import Known, assume, show, step
from verifier.engines.settings import Settings
from verifier.learning.wrapper_risks import erm_loss

q = variable("q", REAL)
V = variable("V", MATRIX)
n = variable("n")


def never_rises(ties: str = "uniform", sign: int = 1) -> Statement:
    """With other `ties`, G takes h on a tie. With a negative `sign`, the loss never falls."""
    on_a_tie = Fraction(1, 2) if ties == "uniform" else 1 - q
    LG = defined("LG", lambda n: V(n, 0))

    def loss_of_choice(lead: Expr) -> Expr:
        return choose(lead > 0, 1 - q, choose(lead < 0, q, on_a_tie))

    def after_one_example(m: Expr, lead: Expr) -> Expr:
        return q * V(m, lead + 1) + (1 - q) * V(m, lead - 1)

    compared = LG(n + 1) <= LG(n) if sign > 0 else LG(n + 1) >= LG(n)
    return Statement(
        {
            "h is right with chance q": between(0, q, 1),
            "G follows the lead": forall(lambda lead: equal(V(0, lead), loss_of_choice(lead))),
            "each example moves the lead": forall(
                lambda m, lead: implies(m >= 0, equal(V(m + 1, lead), after_one_example(m, lead)))
            ),
        },
        implies(n >= 0, compared),
    )


def _gain(left: Expr | int, lead: Expr | int) -> Expr:
    """What one more example is worth."""
    return V(left, lead) - V(left + 1, lead)


def _paired_gain(left: Expr | int, lead: Expr | int) -> Expr:
    """The weights are the chances of the shortest ways to the two leads."""
    return power(q, lead) * _gain(left, lead) + power(1 - q, lead) * _gain(left, -lead)


def _never_negative(left: Expr | int) -> Expr:
    return forall(lambda lead: implies(lead >= 0, _paired_gain(left, lead) >= 0))


def _weights_on_a_tie() -> list[Known]:
    return [zeroth_power(base) for base in (q, 1 - q)]


def _next_weights(lead: Expr | int, before: Expr | int, *reasons: Known) -> list[Known]:
    return [next_power(base, lead, before, *reasons) for base in (q, 1 - q)]


@step(
    "the last example",
    "A last example gains (2q - 1)²/2 on a tie, and nothing at a lead of two or more. Its gains at "
    "the leads 1 and -1 cancel, if they are weighted by q and 1 - q.",
)
def _last_example(given: Given) -> Known:
    follows = given["G follows the lead"]
    moves = given["each example moves the lead"]
    edge = q - Fraction(1, 2)

    def gains(lead: Expr | int, gain: Operand, *premises: Known) -> Known:
        values = [follows(lead + move) for move in (-1, 0, 1)]
        return show(equal(_gain(0, lead), gain), [*premises, moves(0, lead), *values])

    on_a_tie = rewriting(
        equal(_paired_gain(0, 0), 4 * edge * edge), gains(0, 2 * edge * edge), *_weights_on_a_tie()
    )
    cancelling = rewriting(
        equal(_paired_gain(0, 1), 0),
        gains(1, (q - 1) * edge),
        gains(-1, q * edge),
        *_next_weights(1, 0),
        *_weights_on_a_tie(),
    )
    signs = [product_sign()(edge, edge), product_sign()(-edge, -edge)]
    near = [show(_paired_gain(0, 0) >= 0, [on_a_tie, *signs]), cancelling]

    def reasons(lead: Expr) -> list[Known]:
        is_far = assume(lead >= 2)
        no_gains = [gains(lead, 0, is_far), gains(-lead, 0, is_far)]
        return [*near, rewriting(equal(_paired_gain(0, lead), 0), *no_gains)]

    return show(_never_negative(0), reasons)


@step(
    "earlier examples",
    "Add the gain at a lead d times q^d to that at -d times (1 - q)^d. One example earlier, this "
    "is a combination of the same sums at d + 1 and d - 1 with no negative weight. So by induction "
    "it is never negative.",
)
def _every_example(given: Given) -> Known:
    moves = given["each example moves the lead"]
    both_ways = q * (1 - q)
    is_chance = given["h is right with chance q"]
    is_weight = show(both_ways >= 0, [is_chance, product_sign()(q, 1 - q)])

    def following(left: Expr, earlier: Known) -> Known:
        def mixes(lead: Expr | int, up: Expr | int, down: Expr | int) -> Known:
            mixture = q * _gain(left - 1, up) + (1 - q) * _gain(left - 1, down)
            equations = [
                conclusion_of(moves(size, lead), assume(left > 0)) for size in (left - 1, left)
            ]
            return show(equal(_gain(left, lead), mixture), equations)

        on_a_tie = rewriting(
            equal(_paired_gain(left, 0), 2 * _paired_gain(left - 1, 1)),
            mixes(0, 1, -1),
            *_next_weights(1, 0),
            *_weights_on_a_tie(),
        )

        def reasons(lead: Expr) -> list[Known]:
            is_ahead = assume(lead > 0)
            further = _paired_gain(left - 1, lead + 1)
            nearer = _paired_gain(left - 1, lead - 1)
            combined = rewriting(
                equal(_paired_gain(left, lead), further + both_ways * nearer),
                mixes(lead, lead + 1, lead - 1),
                mixes(-lead, -(lead - 1), -(lead + 1)),
                *_next_weights(lead + 1, lead, is_ahead),
                *_next_weights(lead, lead - 1, is_ahead),
            )
            signs = [earlier(lead + 1), earlier(lead - 1), product_sign()(both_ways, nearer)]
            return [
                show(_paired_gain(left, 0) >= 0, [on_a_tie, earlier(1)]),
                linearly(_paired_gain(left, lead) >= 0, is_ahead, is_weight, combined, *signs),
            ]

        return show(_never_negative(left), reasons)

    return from_zero(_never_negative, _last_example(given), following)


@step("from a tie", "A sample starts from a tie, where that sum is twice LG_n - LG_(n+1).")
def _prove(given: Given, goal: Expr) -> Known:
    return show(goal, [at_size(_every_example(given), n, 0), *_weights_on_a_tie()])


def _cases(settings: Settings) -> Scope[Case]:
    steps = 4 + 3 * min(settings.grid_level, 1)
    return Scope(
        f"accuracies in steps of 1/{steps}, and n from 0 to {steps}",
        lambda: (
            {"accuracies": accuracies, "size": size}
            for size in range(steps + 1)
            for accuracies in grid_distributions(2, steps)
        ),
    )


@cache
def _loss_from(chances: tuple[Fraction, ...], ties: str, size: int, lead: int) -> Fraction:
    """From a tie it is the reference's LG_n, so the hypotheses hold only if they define that."""
    if lead == 0:
        return erm_loss(chances, size, ties)
    right, wrong = chances
    by_sign = {1: wrong, 0: erm_loss(chances, 0, ties), -1: right}
    expected = Fraction(0)
    for hits in range(size + 1):
        final = lead + 2 * hits - size
        loss = by_sign[max(-1, min(final, 1))]
        expected += comb(size, hits) * right**hits * wrong ** (size - hits) * loss
    return expected


def _models(accuracies: Distribution, size: int, *, ties: str) -> Iterator[Model]:
    chances = accuracies.probabilities
    values = {q: chances[0], V: lambda left: partial(_loss_from, chances, ties, left), n: size}
    yield Model(values, {INT: range(-2, size + 1)})


def lemma_3_2(ties: str = "uniform", sign: int = 1) -> Proof:
    return Proof(
        partial(never_rises, ties, sign),
        _prove,
        "two labels, every distribution and every n",
        _cases,
        partial(_models, ties=ties),
    )
