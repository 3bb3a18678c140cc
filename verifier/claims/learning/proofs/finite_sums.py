"""Rules for sums from 1 to k. Nothing here is trusted."""

from collections.abc import Callable
from functools import cache

from verifier.engines.proofs.induction import conclusion_of
from verifier.engines.proofs.notation import (
    REAL,
    VECTOR,
    Expr,
    all_of,
    between,
    choose,
    each,
    equal,
    forall,
    function,
    implies,
    total,
    variable,
    when,
)
from verifier.engines.proofs.sums import termwise
from verifier.engines.proofs.tactics import Known, assume, by_induction, discharge, show, unfold

k = variable("k")
type Terms = Callable[[Expr], Expr]
type AtIndex = Callable[[Expr], list[Known]]


def in_range(*indices: Expr) -> Expr:
    return all_of(*(between(1, index, k) for index in indices))


def swap(i: Expr, j: Expr, x: Expr) -> Expr:
    return choose(equal(x, i), j, choose(equal(x, j), i, x))


def reindexed(i: Expr, j: Expr, terms: Terms) -> Known:
    """That a sum is the same with two of its terms swapped."""

    f = function(terms)
    swapped = total(k, lambda x: terms(swap(i, j, x)))
    as_written = termwise(equal(swapped, total(k, lambda x: f(swap(i, j, x)))))
    same_sum = implies(in_range(i, j), equal(swapped, total(k, terms)))
    return show(same_sum, [_swapping()(f, i, j), as_written])


@cache
def _swapping() -> Known:
    def swapped(f: Expr, i: Expr, j: Expr, last: Expr) -> Expr:
        return total(last, lambda x: f(swap(i, j, x)))

    def reasons(f: Expr, i: Expr, j: Expr) -> list[Known]:
        def so_far(m: Expr) -> Expr:
            moved = when(i <= m, f(j) - f(i)) + when(j <= m, f(i) - f(j))
            return implies(in_range(i, j), equal(swapped(f, i, j, m), total(m, f) + moved))

        return [
            by_induction(so_far, lambda m: [unfold(swapped(f, i, j, m)), unfold(total(m, f))])(k)
        ]

    return show(
        forall(
            lambda f, i, j: implies(in_range(i, j), equal(swapped(f, i, j, k), total(k, f))), VECTOR
        ),
        reasons,
    )


def exchanged(terms: Callable[[Expr, Expr], Expr]) -> Known:
    """That a double sum is the same by rows and by columns."""

    def row(i: Expr) -> Expr:
        return total(k, lambda j: terms(i, j))

    def column(j: Expr, last: Expr) -> Expr:
        return total(last, lambda i: terms(i, j))

    def by_columns(last: Expr) -> Expr:
        return total(k, lambda j: column(j, last))

    def reasons(m: Expr) -> list[Known]:
        has_rows = assume(m > 0)
        has_none = assume(m <= 0)
        one_more = termwise(
            equal(by_columns(m), by_columns(m - 1) + row(m)),
            lambda j: [has_rows, unfold(column(j, m))],
        )
        none = termwise(equal(by_columns(m), 0), lambda j: [has_none, unfold(column(j, m))])
        return [unfold(total(m, row)), discharge(one_more, has_rows), discharge(none, has_none)]

    return by_induction(lambda m: equal(total(m, row), by_columns(m)), reasons)(k)


@cache
def _scaling() -> Known:
    def at_each(a: Expr, f: Expr, g: Expr) -> Expr:
        return each(k, lambda i: equal(g(i), a * f(i)))

    return show(
        forall(
            lambda a, f, g: implies(at_each(a, f, g), equal(total(k, g), a * total(k, f))),
            REAL,
            VECTOR,
            VECTOR,
        ),
        lambda a, f, g: [
            termwise(equal(total(k, g), a * total(k, f)), lambda i: [assume(at_each(a, f, g))(i)])
        ],
    )


def scaled(factor: Expr, terms: Terms, multiples: Terms) -> Known:
    """That the multiples add up to the factor times the terms' sum. The factor may be a sum."""
    rule = _scaling()(factor, function(terms), function(multiples))
    return conclusion_of(rule, show(rule.formula.parts[0], lambda i: []))


@cache
def _comparing() -> Known:
    def at_each(a: Expr, f: Expr, b: Expr, g: Expr) -> Expr:
        return each(k, lambda i: a * f(i) <= b * g(i))

    def reasons(a: Expr, f: Expr, b: Expr, g: Expr) -> list[Known]:
        # The multiples are added up first, which leaves the solver no product to compare.
        def smaller(i: Expr) -> Expr:
            return a * f(i)

        def greater(i: Expr) -> Expr:
            return b * g(i)

        in_order = assume(at_each(a, f, b, g))
        return [
            termwise(total(k, smaller) <= total(k, greater), lambda i: [in_order(i)]),
            termwise(equal(total(k, smaller), a * total(k, f))),
            termwise(equal(total(k, greater), b * total(k, g))),
        ]

    return show(
        forall(
            lambda a, f, b, g: implies(at_each(a, f, b, g), a * total(k, f) <= b * total(k, g)),
            REAL,
            VECTOR,
            REAL,
            VECTOR,
        ),
        reasons,
    )


def compared(a: Expr, smaller: Terms, b: Expr, greater: Terms, reasons: AtIndex) -> Known:
    """That a × Σ smaller ≤ b × Σ greater, from the same of their terms."""
    rule = _comparing()(a, function(smaller), b, function(greater))
    return conclusion_of(rule, show(rule.formula.parts[0], reasons))
