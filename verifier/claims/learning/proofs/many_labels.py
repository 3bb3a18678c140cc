"""Lemma 4.2: with any number of labels, the expected loss of G never rises.

The argument is not the paper's. Let G draw once before the last example and once after it. For each
two shifts, it goes from the worse to the better at least as often as the other way.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from math import prod

from verifier.claims.learning.proofs import expectations
from verifier.claims.learning.proofs.expectations import E, combined_means, is_combination
from verifier.claims.learning.proofs.finite_sums import exchanged, in_range, k, scaled
from verifier.claims.learning.proofs.shifts import (
    COUNTS,
    OF_COUNTS,
    leads,
    one_example_on,
    picks,
    picks_one,
    q,
)
from verifier.claims.learning.proofs.swaps import Pair, switches, switches_upwards
from verifier.core.counts import count_vectors, orderings
from verifier.core.distribution import Distribution
from verifier.core.terms import Term
from verifier.domains.distributions import grid_distributions
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.proofs.algebra import linearly, rewriting
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.evaluation import Model, table
from verifier.engines.proofs.induction import at_size, conclusion_of
from verifier.engines.proofs.notation import (
    INT,
    VECTOR,
    Expr,
    defined,
    each,
    equal,
    forall,
    function,
    implies,
    real,
    total,
    variable,
    when,
)
from verifier.engines.proofs.statement import Given, Statement
from verifier.engines.proofs.sums import product_sign, termwise
from verifier.engines.proofs.tactics import Known, assume, discharge, show, step, unfold
from verifier.engines.settings import Settings
from verifier.learning.wrapper_risks import erm_loss

n = variable("n")
LG = variable("LG", VECTOR)
errs = function(lambda i: 1 - q(i))
ONES = function(lambda i: real(1))


def _loss(picked: Expr) -> Expr:
    return defined("loss", lambda c: total(k, lambda i: errs(i) * picked(i, c)), COUNTS)


def _picks_first(i: Expr, c: Expr) -> Expr:
    return when(leads(i, c) & each(i - 1, lambda j: c(j) < c(i)), Fraction(1))


def never_rises(ties: str = "uniform", sign: int = 1) -> Statement:
    """With other `ties`, G takes the first leader. With a negative `sign`, the loss never falls."""
    picked = picks if ties == "uniform" else defined("picks", _picks_first, INT, COUNTS)
    return Statement(
        {
            "chances": each(k, lambda i: q(i) >= 0),
            "one shift is right": equal(total(k, q), 1),
            **expectations.definition(),
            "LG": forall(lambda m: implies(m >= 0, equal(LG(m), E(m, _loss(picked))))),
        },
        implies(n >= 0, LG(n + 1) <= LG(n) if sign > 0 else LG(n + 1) >= LG(n)),
    )


def _flow(new: Expr, old: Expr) -> Expr:
    return E(n, switches(new, old))


def _has_shifts(given: Given) -> Known:
    return show(k >= 1, [given["one shift is right"], unfold(total(k, q))])


def _all_picks(given: Given, c: Expr) -> Known:
    return show(equal(total(k, lambda i: picks(i, c)), 1), [_has_shifts(given), picks_one()(c, 1)])


def _all_later_picks(given: Given) -> Known:
    """That G's chances still add up to 1 after one more example."""
    one = function(lambda c: real(1), COUNTS)
    adds_up = show(
        is_combination(one, ONES, picks),
        lambda c: [
            _all_picks(given, c),
            termwise(
                equal(total(k, lambda i: ONES(i) * picks(i, c)), total(k, lambda i: picks(i, c)))
            ),
        ],
    )
    later = conclusion_of(expectations.one_example_is_linear()(one, ONES, picks), adds_up)

    def whole(c: Expr) -> Expr:
        return total(k, lambda i: one_example_on(picks(i))(c))

    def reasons(c: Expr) -> list[Known]:
        mean_of_one, combination = later(c).formula.parts
        return [
            later(c),
            given["one shift is right"],
            termwise(equal(mean_of_one, total(k, q))),
            termwise(equal(combination, whole(c))),
        ]

    return show(forall(lambda c: equal(whole(c), 1), COUNTS), reasons)


def _spread(
    linear: Known,
    F: Expr,
    shares: Callable[[Expr, Expr], Expr],
    parts: Expr,
    adds_up: Callable[[Expr], Known],
) -> Known:
    """That the mean of F is the sum of the means of its parts, where part x is F times a share,
    and the shares add up to 1."""

    def at_counts(c: Expr) -> list[Known]:
        in_parts = scaled(F(c), lambda x: shares(x, c), lambda x: ONES(x) * parts(x, c))
        whole = in_parts.formula.parts[0]
        return [rewriting(equal(F(c), whole), in_parts, adds_up(c))]

    is_spread = show(is_combination(F, ONES, parts), at_counts)
    return conclusion_of(linear(F, ONES, parts), is_spread)


@step(
    "before and after",
    "The chance that G picks a shift before the last example is the sum of the chances of going "
    "from it to each shift. After that example, it is the sum of those of coming to it.",
)
def _margins(given: Given, linear: Known, i: Expr) -> Known:
    later = _all_later_picks(given)
    leaving = function(lambda j: switches(j, i))
    arriving = function(lambda j: switches(i, j))
    outflow = total(k, lambda j: _flow(j, i))
    inflow = total(k, lambda j: _flow(i, j))
    return show(
        equal(E(n, picks(i)), outflow) & equal(E(n + 1, picks(i)), inflow),
        [
            assume(n >= 0),
            given["one more example"](n + 1, picks(i)),
            _spread(linear, picks(i), lambda j, c: one_example_on(picks(j))(c), leaving, later),
            _spread(linear, one_example_on(picks(i)), picks, arriving, partial(_all_picks, given)),
            termwise(equal(combined_means(n, ONES, leaving), outflow)),
            termwise(equal(combined_means(n, ONES, arriving), inflow)),
        ],
    )


def _saved(i: Expr, j: Expr) -> Expr:
    """Shift i's loss, times the chance that it gives up to j on balance."""
    return errs(i) * (_flow(j, i) - _flow(i, j))


def _pairs_save(given: Given) -> Known:
    upwards = show(
        each(k, lambda i, j: implies(q(j) < q(i), _flow(j, i) <= _flow(i, j))),
        lambda i, j: [assume(n >= 0), switches_upwards(Pair(given, i, j), n)],
    )

    def reasons(i: Expr, j: Expr) -> list[Known]:
        edge = q(i) - q(j)
        balance = _flow(i, j) - _flow(j, i)
        return [
            upwards(i, j),
            upwards(j, i),
            product_sign()(edge, balance),
            product_sign()(-edge, -balance),
        ]

    return show(each(k, lambda i, j: _saved(i, j) + _saved(j, i) >= 0), reasons)


@step(
    "adding up",
    "LG_n - LG_(n+1) is the sum, over all pairs of shifts, of the gap between their losses times "
    "the net chance of going from the worse to the better.",
)
def _prove(given: Given, goal: Expr) -> Known:
    is_size = assume(n >= 0)
    loss = _loss(picks)
    is_defined = show(
        equal(LG(n), E(n, loss)) & equal(LG(n + 1), E(n + 1, loss)),
        [is_size, given["LG"](n), given["LG"](n + 1)],
    )
    every_size = expectations.is_linear(given)
    linear = conclusion_of(every_size(n), is_size)
    pairs_save = _pairs_save(given)

    def row(i: Expr) -> Expr:
        return total(k, lambda j: _saved(i, j))

    def column(i: Expr) -> Expr:
        return total(k, lambda j: _saved(j, i))

    def at_shift(i: Expr) -> list[Known]:
        before, after = _margins(given, linear, i).split()
        balance = before.formula.parts[1] - after.formula.parts[1]
        fall = errs(i) * E(n, picks(i)) - errs(i) * E(n + 1, picks(i))
        return [
            linearly(
                row(i) - column(i) <= 2 * fall,
                rewriting(equal(fall, errs(i) * balance), before, after),
                termwise(equal(row(i), errs(i) * balance)),
                termwise(
                    row(i) + column(i) >= 0, lambda j: [assume(in_range(i)), pairs_save(i, j)]
                ),
            )
        ]

    is_mixture = show(is_combination(loss, errs, picks), lambda c: [])
    fall = combined_means(n, errs, picks) - combined_means(n + 1, errs, picks)
    reasons = [
        is_size,
        is_mixture,
        exchanged(_saved),
        termwise(total(k, row) - total(k, column) <= 2 * fall, at_shift),
        is_defined,
        *(at_size(every_size, size, loss, errs, picks) for size in (n, n + 1)),
    ]
    return show(goal, [discharge(show(goal, reasons), is_size)])


def _cases(settings: Settings) -> Scope[Case]:
    last = 2 if settings.grid_level else 1
    return Scope(
        f"k ≤ 3, accuracies in steps of 1/3, and n from 0 to {last}",
        lambda: (
            {"accuracies": accuracies, "size": size}
            for size in range(last + 1)
            for classes in (2, 3)
            for accuracies in grid_distributions(classes, 3)
        ),
    )


def _mean(chances: tuple[Fraction, ...], size: int, value: Callable[[Term], Fraction]) -> Fraction:
    """By the multinomial formula, and not by the statement's recurrence."""
    mean = Fraction(0)
    for counts in count_vectors(size, len(chances)).tolist():
        chance = orderings(counts) * prod(map(pow, chances, counts, strict=True))
        if chance:
            mean += chance * value(table(counts))
    return mean


def _models(accuracies: Distribution, size: int, *, ties: str) -> Iterator[Model]:
    """LG comes from the reference, so the hypotheses hold only if they define that."""
    chances = accuracies.probabilities
    values = {
        k: len(chances),
        n: size,
        q: table(chances),
        E: lambda examples: partial(_mean, chances, examples),
        LG: lambda examples: erm_loss(chances, examples, ties),
    }
    tried = {
        INT: range(max(len(chances), size + 1) + 1),
        OF_COUNTS: [lambda c: c(1) * c(1) + c(len(chances)) + 1],
    }
    yield Model(values, tried)


def lemma_4_2(ties: str = "uniform", sign: int = 1) -> Proof:
    return Proof(
        partial(never_rises, ties, sign),
        _prove,
        "every number of labels, every distribution and every n",
        _cases,
        partial(_models, ties=ties),
    )
