"""Theorem 1, the "only if" half: where (7) fails, some dominating pair has its labels reversed."""

from collections.abc import Iterator
from dataclasses import dataclass

from verifier.claims.ordinal.bayes_order import reversal_of
from verifier.claims.ordinal.proofs import losses
from verifier.claims.ordinal.proofs.bayes import (
    bayes_is_monotone,
    beats,
    distribution,
    dominates,
    is_bayes_label,
    model_with,
    risk,
)
from verifier.claims.ordinal.proofs.losses import (
    EVERY_LOSS,
    LOSS,
    condition_7,
    positive,
    rise,
    standing_assumptions,
    v_shaped,
    zero_diagonal,
)
from verifier.claims.ordinal.proofs.orders import K
from verifier.claims.ordinal.proofs.weights import Balance, are_weights, has_weights, weights_exist
from verifier.core.distribution import Distribution
from verifier.core.loss import Loss
from verifier.domains.distributions import grid_distributions
from verifier.domains.losses import whole_losses
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.evaluation import Model, matrix
from verifier.engines.proofs.notation import (
    INT,
    MATRIX,
    REAL,
    VECTOR,
    Expr,
    all_of,
    between,
    choose,
    equal,
    forall,
    fresh,
    function,
    implies,
    recursion,
    total,
    when,
)
from verifier.engines.proofs.statement import Given, Statement
from verifier.engines.proofs.sums import product_sign
from verifier.engines.proofs.tactics import (
    Known,
    assume,
    by_induction,
    generalise,
    lemma,
    obtain,
    show,
    unfold,
)
from verifier.engines.settings import Settings


def _best_up_to(L: Expr, P: Expr, last: Expr) -> Expr:
    def better(k: Expr, best: Expr) -> Expr:
        return choose(risk(L, P, k) < risk(L, P, best), k, best)

    return recursion(1, better, last, INT)


@lemma("Bayes labels", "Among finitely many labels, one is the lowest of those of least risk.")
def _has_bayes_label() -> Known:
    def reasons(L: Expr, P: Expr) -> list[Known]:
        def against(k: Expr) -> Known:
            def up_to(m: Expr) -> Expr:
                best = _best_up_to(L, P, m)
                is_a_label = (best >= 1) & ((best <= m) | equal(best, 1))
                return is_a_label & implies(between(1, k, m), beats(L, P, best, k))

            return by_induction(up_to, lambda m: [unfold(_best_up_to(L, P, m))])(K)

        _, beats_all = is_bayes_label(L, P, _best_up_to(L, P, K)).conjuncts
        return [against(K), show(beats_all, lambda k: [against(k)])]

    def claim(L: Expr, P: Expr) -> Expr:
        return implies(K >= 1, is_bayes_label(L, P, _best_up_to(L, P, K)))

    return show(forall(claim, MATRIX, VECTOR), reasons)


def _mixture(a: Expr, b: Expr, c: Expr, k: Expr, y: Expr) -> Expr:
    """The masses a on k, b on k + 1, and c on y."""
    return function(
        lambda i: when(equal(i, k), a) + when(equal(i, k + 1), b) + when(equal(i, y), c)
    )


@lemma("mixtures", "A sum over masses on three classes has three terms.")
def _three_terms() -> Known:
    L = fresh("L", MATRIX)
    a, b, c = (fresh(name, REAL) for name in "abc")
    k, y, j = map(fresh, "kyj")
    P = _mixture(a, b, c, k, y)
    masses = [(k, a), (k + 1, b), (y, c)]

    def loss_up_to(m: Expr) -> Expr:
        return total(m, lambda y: P(y) * L(y, j))

    def up_to(m: Expr) -> Expr:
        mass = sum(when(between(1, at, m), weight) for at, weight in masses)
        loss = sum(when(between(1, at, m), weight * L(at, j)) for at, weight in masses)
        return equal(total(m, P), mass) & equal(loss_up_to(m), loss)

    def one_more(m: Expr) -> list[Known]:
        terms = [when(equal(m, at), weight * L(at, j)) for at, weight in masses]
        same = [
            show(equal(when(equal(m, at), weight) * L(m, j), term))
            for (at, weight), term in zip(masses, terms, strict=True)
        ]
        added = show(equal(P(m) * L(m, j), sum(terms)), same)
        return [added, unfold(total(m, P)), unfold(loss_up_to(m))]

    return generalise(by_induction(up_to, one_more), L, a, b, c, k, y, j)


def _assumptions(L: Expr) -> Expr:
    return all_of(*standing_assumptions(L).values())


@lemma(
    "(7) is necessary",
    "Let (7) fail at (y, k). Put the third mass on y + 1, and k ties with k + 1 and beats all "
    "higher labels. Move it down to y, and k + 1 beats all lower ones. That is a reversal.",
)
def condition_7_is_necessary() -> Known:
    def for_a_loss(L: Expr) -> list[Known]:
        return [show(condition_7(L), lambda y, k: [_holds_at(L, y, k)])]

    def claim(L: Expr) -> Expr:
        return implies(_assumptions(L) & bayes_is_monotone(L), condition_7(L))

    return show(forall(claim, MATRIX), for_a_loss)


@dataclass(frozen=True)
class _Pair:
    """At the cell (y, k): masses a on k and b on k + 1, and c on y or on y + 1.

    Its facts assume that the loss meets the standing assumptions, and that the masses are weights.
    """

    L: Expr
    y: Expr
    k: Expr
    a: Expr
    b: Expr
    c: Expr

    def with_mass_on(self, at: Expr) -> Expr:
        return _mixture(self.a, self.b, self.c, self.k, at)

    def _setting(self) -> list[Known]:
        is_zero = assume(zero_diagonal(self.L))
        return [
            assume(_is_cell(self.y, self.k)),
            assume(are_weights(self.a, self.b, self.c, _balance(self.L, self.y, self.k))),
            is_zero(self.k),
            is_zero(self.k + 1),
        ]

    def _terms(self, at: Expr, label: Expr, last: Expr = K) -> Known:
        return _three_terms()(self.L, self.a, self.b, self.c, self.k, at, label, last)

    def is_a_pair(self) -> list[Known]:
        setting = self._setting()
        y = self.y
        known = []
        for at in (y, y + 1):
            whole = distribution(self.with_mass_on(at))
            no_negative_mass = show(whole.conjuncts[0], lambda i: setting)
            known.append(show(whole, [*setting, no_negative_mass, self._terms(at, self.k)]))
        is_moved_up = show(
            dominates(self.with_mass_on(y + 1), self.with_mass_on(y)),
            lambda m: [*setting, self._terms(y, self.k, m), self._terms(y + 1, self.k, m)],
        )
        return [*known, is_moved_up]

    def turns(self) -> Known:
        """k and k + 1 tie in the upper distribution. If (7) fails, k + 1 wins in the lower."""
        L, y, k = self.L, self.y, self.k
        lower = self.with_mass_on(y)
        upper = self.with_mass_on(y + 1)
        breach = rise(L, y + 1, k) - rise(L, y, k)
        ties = equal(risk(L, upper, k), risk(L, upper, k + 1))
        wins = implies(breach > 0, risk(L, lower, k + 1) < risk(L, lower, k))
        risks = [self._terms(at, label) for at in (y, y + 1) for label in (k, k + 1)]
        return show(ties & wins, [*self._setting(), *risks, product_sign()(self.c, breach)])

    def is_no_better_under_k(self, j: Expr) -> Known:
        L, y, k = self.L, self.y, self.k
        lower = self.with_mass_on(y)
        further = losses.further_is_no_better()
        return show(
            implies(between(1, j, k - 1), risk(L, lower, j) >= risk(L, lower, k)),
            [
                *self._setting(),
                *_sign_of(L, y, j),
                self._terms(y, j),
                self._terms(y, k),
                assume(v_shaped(L)),
                further(L, k, k - 1, j),
                further(L, k + 1, k, j),
                product_sign()(self.a, L(k, j) - _balance(L, y, k).below),
                product_sign()(self.b, L(k + 1, j) - L(k + 1, k)),
                product_sign()(self.c, L(y, j)),
            ],
        )

    def is_no_better_over_k(self, j: Expr) -> Known:
        L, y, k = self.L, self.y, self.k
        upper = self.with_mass_on(y + 1)
        further = losses.further_is_no_better()
        return show(
            implies(between(k + 2, j, K), risk(L, upper, j) >= risk(L, upper, k + 1)),
            [
                *self._setting(),
                *_sign_of(L, y + 1, j),
                self._terms(y + 1, j),
                self._terms(y + 1, k + 1),
                assume(v_shaped(L)),
                further(L, k + 1, k + 2, j),
                further(L, k, k + 1, j),
                product_sign()(self.b, L(k + 1, j) - _balance(L, y, k).above),
                product_sign()(self.a, L(k, j) - L(k, k + 1)),
                product_sign()(self.c, L(y + 1, j)),
            ],
        )


def _is_cell(y: Expr, k: Expr) -> Expr:
    return between(1, y, K - 1) & between(1, k, K - 1)


def _balance(L: Expr, y: Expr, k: Expr) -> Balance:
    return Balance(
        too_high=L(k, k + 1),
        too_low=L(k + 1, k),
        drift=rise(L, y + 1, k),
        below=choose(k > 1, L(k, k - 1), 1),
        saved_below=L(y, k),
        above=choose(k + 1 < K, L(k + 1, k + 2), 1),
        saved_above=L(y + 1, k + 1),
    )


def _sign_of(L: Expr, truth: Expr, label: Expr) -> list[Known]:
    return [assume(zero_diagonal(L))(truth), assume(positive(L))(truth, label)]


def _holds_at(L: Expr, y: Expr, k: Expr) -> Known:
    """(7) at this cell, under the assumption that the Bayes classifier is monotone."""
    is_cell = assume(_is_cell(y, k))
    goal = rise(L, y, k) >= rise(L, y + 1, k)

    def is_reversed(a: Expr, b: Expr, c: Expr) -> list[Known]:
        pair = _Pair(L, y, k, a, b, c)
        lower = pair.with_mass_on(y)
        upper = pair.with_mass_on(y + 1)
        lower_label = _best_up_to(L, lower, K)
        upper_label = _best_up_to(L, upper, K)
        is_lower = show(
            is_bayes_label(L, lower, lower_label), [is_cell, _has_bayes_label()(L, lower)]
        )
        is_upper = show(
            is_bayes_label(L, upper, upper_label), [is_cell, _has_bayes_label()(L, upper)]
        )
        return [
            is_cell,
            *pair.is_a_pair(),
            pair.turns(),
            is_lower,
            is_lower.split()[1](k + 1),
            pair.is_no_better_under_k(lower_label),
            is_upper,
            is_upper.split()[1](k),
            pair.is_no_better_over_k(upper_label),
            assume(bayes_is_monotone(L))(lower, upper, lower_label, upper_label),
        ]

    balance = _balance(L, y, k)
    cells = [(k, k + 1), (k + 1, k), (k, k - 1), (y, k), (k + 1, k + 2), (y + 1, k + 1)]
    signs = [fact for cell in cells for fact in _sign_of(L, *cell)]
    by_weights = obtain(has_weights(balance), goal, is_reversed)
    return show(goal, [is_cell, *signs, weights_exist()(*balance), by_weights])


def only_if(*, breaks_7: bool = True, is_positive: bool = True) -> Statement:
    hypotheses = standing_assumptions(LOSS)
    if breaks_7:
        hypotheses["breaks (7)"] = ~condition_7(LOSS)
    if not is_positive:
        del hypotheses["positive"]
    return Statement(hypotheses, ~bayes_is_monotone(LOSS))


def _prove_only_if(given: Given, goal: Expr) -> Known:
    return show(goal, [*given.values(), condition_7_is_necessary()(LOSS)])


def suspects(loss: Loss) -> list[Distribution]:
    """A reversed pair if z3 finds one, and the distributions that are certain of a class."""
    return [*(reversal_of(loss) or ()), *grid_distributions(loss.classes, 1)]


def _models(loss: Loss) -> Iterator[Model]:
    yield model_with(loss.classes, {LOSS: matrix(loss.rows)}, suspects(loss))


def _losses(settings: Settings) -> Scope[Case]:
    return Scope(
        "every V-shaped loss of 3 classes with the costs 1 and 2, or 0 and 1",
        lambda: ({"loss": loss} for least in (1, 0) for loss in whole_losses(3, least + 1, least)),
    )


ONLY_IF = Proof(only_if, _prove_only_if, EVERY_LOSS, _losses, _models)
