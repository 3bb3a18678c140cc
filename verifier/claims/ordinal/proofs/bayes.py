"""Theorem 1, the "if" half, and Corollary 2: under (7), Bayes labels follow dominance."""

from collections.abc import Iterable, Iterator, Mapping

from verifier.claims import families
from verifier.claims.ordinal.proofs.losses import (
    EVERY_LOSS,
    LOSS,
    condition_7,
    monotone_loss,
    rise,
    v_shaped,
    zero_one_loss,
)
from verifier.claims.ordinal.proofs.orders import K, as_reals, monotone, n, precedes
from verifier.core.distribution import Conditionals, Distribution
from verifier.core.loss import Loss
from verifier.core.order import Poset
from verifier.core.terms import Term
from verifier.domains.distributions import grid_pairs
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.evaluation import Model, matrix, table
from verifier.engines.proofs.notation import (
    INT,
    LABELS,
    MATRIX,
    VECTOR,
    Expr,
    all_of,
    between,
    defined,
    each,
    equal,
    forall,
    function,
    implies,
    total,
    variable,
)
from verifier.engines.proofs.statement import Given, Statement, replacing
from verifier.engines.proofs.sums import product_sign, rising, termwise
from verifier.engines.proofs.tactics import (
    Known,
    assume,
    by_induction,
    discharge,
    lemma,
    show,
    step,
    unfold,
)
from verifier.engines.settings import Settings
from verifier.reference import bayes_label

distribution = defined(
    "distribution", lambda P: each(K, lambda y: P(y) >= 0) & equal(total(K, P), 1), VECTOR
)
dominates = defined(
    "dominates", lambda Q, P: each(K, lambda k: total(k, Q) <= total(k, P)), VECTOR, VECTOR
)
risk = defined("risk", lambda L, P, k: total(K, lambda y: P(y) * L(y, k)), MATRIX, VECTOR)


def beats(L: Expr, P: Expr, label: Expr, k: Expr) -> Expr:
    """Ties go to the lowest label."""
    own = risk(L, P, label)
    return (own <= risk(L, P, k)) & implies(k < label, own < risk(L, P, k))


is_bayes_label = defined(
    "is_bayes_label",
    lambda L, P, b: between(1, b, K) & each(K, lambda k: beats(L, P, b, k)),
    MATRIX,
    VECTOR,
)


def _are_in_order(L: Expr, P: Expr, Q: Expr, a: Expr, b: Expr) -> Expr:
    is_a_pair = all_of(distribution(P), distribution(Q), dominates(Q, P))
    return implies(all_of(is_a_pair, is_bayes_label(L, P, a), is_bayes_label(L, Q, b)), a <= b)


bayes_is_monotone = defined(
    "bayes_is_monotone",
    lambda L: forall(lambda P, Q, a, b: _are_in_order(L, P, Q, a, b), VECTOR, VECTOR),
    MATRIX,
)


def _mean(P: Expr, values: Expr, last: Expr = K) -> Expr:
    return total(last, lambda y: P(y) * values(y))


def _falls(values: Expr) -> Expr:
    return each(K - 1, lambda y: values(y) >= values(y + 1))


@lemma(
    "summation by parts",
    "Under a dominating distribution, values that fall as the class rises have the lower mean.",
)
def _by_parts() -> Known:
    def setting(P: Expr, Q: Expr, values: Expr) -> Expr:
        return all_of(distribution(P), distribution(Q), dominates(Q, P), _falls(values), K >= 1)

    def reasons(P: Expr, Q: Expr, values: Expr) -> list[Known]:
        def lead(m: Expr) -> Expr:
            return total(m, P) - total(m, Q)

        def up_to(m: Expr) -> Expr:
            gap = _mean(P, values, m) - _mean(Q, values, m)
            is_empty = equal(gap, 0) & equal(lead(m), 0)
            return implies(m <= 0, is_empty) & implies(between(1, m, K), gap >= lead(m) * values(m))

        def one_more(m: Expr) -> list[Known]:
            sums = (total(m, P), total(m, Q), _mean(P, values, m), _mean(Q, values, m))
            return [
                *map(unfold, sums),
                assume(dominates(Q, P))(m - 1),
                assume(_falls(values))(m - 1),
                product_sign()(lead(m - 1), values(m - 1) - values(m)),
            ]

        at_the_end = by_induction(lambda m: implies(m >= 0, up_to(m)), one_more)(K)
        return [at_the_end]

    return show(
        forall(
            lambda P, Q, values: implies(
                setting(P, Q, values), _mean(Q, values) <= _mean(P, values)
            ),
            *[VECTOR] * 3,
        ),
        reasons,
    )


@lemma(
    "(7) suffices",
    "By (7), the cost of a step up from k falls as the true class rises. So the dominating "
    "distribution gains at least as much from any steps up, and cannot have the lower Bayes label.",
)
def condition_7_suffices() -> Known:
    def for_a_loss(L: Expr) -> list[Known]:
        falls = assume(condition_7(L))

        def for_a_pair(P: Expr, Q: Expr, a: Expr, b: Expr) -> list[Known]:
            setting = assume(_are_in_order(L, P, Q, a, b).parts[0])

            def one_step(k: Expr) -> list[Known]:
                rises = function(lambda y: rise(L, y, k))
                is_a_step = assume(between(1, k, K - 1))
                does_fall = show(_falls(rises), lambda y: [is_a_step, falls(y, k)])
                return [
                    setting,
                    discharge(does_fall, is_a_step),
                    _by_parts()(P, Q, rises),
                    termwise(equal(risk(L, P, k + 1) - risk(L, P, k), _mean(P, rises))),
                    termwise(equal(risk(L, Q, k + 1) - risk(L, Q, k), _mean(Q, rises))),
                ]

            _, a_beats = assume(is_bayes_label(L, P, a)).split()
            _, b_beats = assume(is_bayes_label(L, Q, b)).split()
            gains = rising(lambda k: risk(L, P, k) - risk(L, Q, k), b, a, one_step)
            return [gains, a_beats(b), b_beats(a)]

        return [show(bayes_is_monotone(L), for_a_pair)]

    return show(forall(lambda L: implies(condition_7(L), bayes_is_monotone(L)), MATRIX), for_a_loss)


def theorem_1(*, meets_7: bool = True) -> Statement:
    if meets_7:
        hypotheses = {"condition (7)": condition_7(LOSS)}
    else:
        hypotheses = replacing(monotone_loss(), "condition (7)", v_shaped(LOSS))
    return Statement(hypotheses, bayes_is_monotone(LOSS))


def _prove_theorem_1(given: Given, goal: Expr) -> Known:
    return show(goal, [given["condition (7)"], condition_7_suffices()(LOSS)])


estimate = variable("P", MATRIX)
plug_in = variable("plug_in", LABELS)


def corollary_2(*, zero_one: bool = False) -> Statement:
    hypotheses = {
        **(zero_one_loss() if zero_one else {"condition (7)": condition_7(LOSS)}),
        "estimates": each(n, lambda i: distribution(estimate(i))),
        "monotone estimates": each(
            n, lambda i, j: implies(precedes(i, j), dominates(estimate(j), estimate(i)))
        ),
        "plug-in": each(n, lambda i: is_bayes_label(LOSS, estimate(i), plug_in(i))),
    }
    return Statement(hypotheses, monotone(as_reals(plug_in)))


@step("pairs", "Of two comparable points, the higher has the dominating estimate.")
def _prove_corollary_2(given: Given, goal: Expr) -> Known:
    in_order = _prove_theorem_1(given, bayes_is_monotone(LOSS))
    return show(
        goal,
        lambda i, j: [
            *(given[name](point) for name in ("estimates", "plug-in") for point in (i, j)),
            given["monotone estimates"](i, j),
            in_order(estimate(i), estimate(j), plug_in(i), plug_in(j)),
        ],
    )


def model_with(classes: int, values: Mapping[Expr, Term], tried: Iterable[Distribution]) -> Model:
    vectors = [table(distribution.probabilities) for distribution in tried]
    return Model({K: classes, **values}, {INT: range(-classes, classes + 2), VECTOR: vectors})


def _small_losses() -> list[Loss]:
    return list(families.named_losses(3).items())


def _pairs(settings: Settings) -> Scope[Case]:
    return Scope(
        "four common losses at K = 2 and 3, with every dominating pair in thirds",
        lambda: (
            {"loss": loss, "lower": lower, "upper": upper}
            for loss in _small_losses()
            for lower, upper in grid_pairs(loss.classes, 3)
        ),
    )


def _pair_models(loss: Loss, lower: Distribution, upper: Distribution) -> Iterator[Model]:
    yield model_with(loss.classes, {LOSS: matrix(loss.rows)}, [lower, upper])


def _estimates(settings: Settings) -> Scope[Case]:
    pairs = _pairs(settings)
    return Scope(
        f"a chain of two points; {pairs.description}",
        lambda: (
            {
                "estimates": Conditionals(Poset.chain(2), [pair["lower"], pair["upper"]]),
                "loss": pair["loss"],
            }
            for pair in pairs.items()
        ),
    )


def _estimate_models(estimates: Conditionals, loss: Loss) -> Iterator[Model]:
    values = {
        n: estimates.order.size,
        precedes: matrix(estimates.order.leq.tolist(), False),
        LOSS: matrix(loss.rows),
        estimate: matrix(at.probabilities for at in estimates.distributions),
        plug_in: table(bayes_label(at, loss) for at in estimates.distributions),
    }
    yield model_with(loss.classes, values, [])


THEOREM_1 = Proof(
    theorem_1, _prove_theorem_1, f"{EVERY_LOSS}, and all distributions", _pairs, _pair_models
)
COROLLARY_2 = Proof(
    corollary_2,
    _prove_corollary_2,
    f"every finite preorder, {EVERY_LOSS}, and all estimates",
    _estimates,
    _estimate_models,
)
