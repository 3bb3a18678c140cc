"""Claims 1 and 2: what R's noise costs, from what is known of G."""

from fractions import Fraction

from verifier.claims.learning.proofs.losses import (
    LG,
    LR,
    L,
    e,
    eta,
    eta_is_defined,
    is_chance,
    model_of,
    n,
    noise_rates,
    r_is_defined,
)
from verifier.core.distribution import Distribution
from verifier.domains.distributions import grid_distributions
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.evaluation import Model
from verifier.engines.proofs.induction import falling
from verifier.engines.proofs.notation import (
    REAL,
    Expr,
    between,
    forall,
    implies,
    variable,
)
from verifier.engines.proofs.statement import Given, Statement
from verifier.engines.proofs.sums import product_sign
from verifier.engines.proofs.tactics import Known, show, step
from verifier.engines.settings import Settings
from verifier.learning.constants import Constants

m = variable("m")
h = variable("h")
# The loss of the best shift of h.
best = variable("best", REAL)


def falls_enough(h: Expr, small: Expr, large: Expr, share: Fraction = Fraction(1)) -> Expr:
    """Claim 1, or with a `share` of the fall in place of all of it."""
    floor = (eta(small) - eta(large)) * (LG(0, h) - LG(large, h))
    fall = LR(small, h) - LR(large, h)
    return between(0, floor, fall if share == 1 else share * fall)


def r_falls(share: Fraction = Fraction(1)) -> Statement:
    return Statement(
        {
            "η = 1/(2√n)": eta_is_defined(),
            "R": r_is_defined(h),
            "Lemma 4.2": forall(lambda i: implies(i >= 0, LG(i + 1, h) <= LG(i, h))),
        },
        implies(between(1, m, n), falls_enough(h, m, n, share)),
        assumed=["Lemma 4.2"],
    )


@step("G over many steps", "No example raises G's loss, so LG_n is at most LG_m and at most LG_0.")
def _g_falls(given: Given) -> Known:
    one_step = given["Lemma 4.2"]
    return show(
        implies(between(1, m, n), (LG(n, h) <= LG(m, h)) & (LG(n, h) <= LG(0, h))),
        [falling(lambda i: LG(i, h), start, n, lambda i: [one_step(i)]) for start in (0, m)],
    )


@step(
    "the fall",
    "LR_m - LR_n is (η_m - η_n)(LG_0 - LG_n) plus (1 - η_m)(LG_m - LG_n), and none of the four "
    "factors is negative.",
)
def _prove_fall(given: Given, goal: Expr) -> Known:
    rates = given["η = 1/(2√n)"]
    in_order = between(1, m, n)
    ordered_rates = show(
        implies(in_order, between(eta(n), eta(m), 1)),
        [rates(m), rates(n), noise_rates()(m, n, eta(m), eta(n))],
    )
    return show(
        goal,
        [
            ordered_rates,
            _g_falls(given),
            given["R"](m),
            given["R"](n),
            product_sign()(eta(m) - eta(n), LG(0, h) - LG(n, h)),
            product_sign()(1 - eta(m), LG(m, h) - LG(n, h)),
        ],
    )


def is_close(h: Expr, share: Fraction = Fraction(1)) -> Expr:
    """Claim 2, or with only a `share` of its allowance."""
    allowance = eta(n) + 2 * e(n)
    return LR(n, h) <= L(h) + (allowance if share == 1 else share * allowance)


def r_is_close(share: Fraction = Fraction(1)) -> Statement:
    return Statement(
        {
            "η = 1/(2√n)": eta_is_defined(),
            "R": r_is_defined(h),
            "losses lie in [0, 1]": is_chance(LG(0, h)) & is_chance(LG(n, h)),
            "h is one of its shifts": best <= L(h),
            "Remark 2.4": LG(n, h) - best <= 2 * e(n),
        },
        implies(n >= 1, is_close(h, share)),
        assumed=["Remark 2.4"],
    )


@step("the cost of noise", "R differs from G with chance η_n, and then loses at most 1 more.")
def _noise_is_cheap(given: Given) -> Known:
    return show(
        implies(n >= 1, LR(n, h) <= LG(n, h) + eta(n)),
        [
            show(implies(n >= 1, eta(n) > 0), [given["η = 1/(2√n)"](n)]),
            given["R"](n),
            given["losses lie in [0, 1]"],
            product_sign()(eta(n), 1 - LG(0, h) + LG(n, h)),
        ],
    )


@step("G against h", "G is within 2e(n) of the best shift, which is no worse than h.")
def _prove_closeness(given: Given, goal: Expr) -> Known:
    return show(
        goal, [_noise_is_cheap(given), given["Remark 2.4"], given["h is one of its shifts"]]
    )


def _grid(steps: int, sizes: list[int]) -> Scope[Case]:
    return Scope(
        f"k ≤ 3, accuracies in steps of 1/{steps}, and n in {sizes}",
        lambda: (
            {"accuracies": accuracies, "size": size}
            for size in sizes
            for classes in (2, 3)
            for accuracies in grid_distributions(classes, steps)
        ),
    )


def _fall_cases(settings: Settings) -> Scope[Case]:
    return _grid(3, [2, 3, 4] if settings.grid_level else [3])


def _closeness_cases(settings: Settings) -> Scope[Case]:
    """The bound says something only from about n = 16."""
    return _grid(4, [1, 2, 16, 24, 36] if settings.grid_level else [1, 16])


def _fall_models(accuracies: Distribution, size: int) -> list[Model]:
    shifts = [accuracies.probabilities]
    constants = Constants(accuracies.classes)
    return [
        model_of(shifts, constants, range(size + 1), {h: 0, m: earlier, n: size})
        for earlier in range(1, size + 1)
    ]


def _closeness_models(accuracies: Distribution, size: int) -> list[Model]:
    chances = accuracies.probabilities
    values = {h: 0, n: size, best: 1 - max(chances)}
    return [
        model_of([chances], Constants(accuracies.classes, sharp), [size], values)
        for sharp in (True, False)
    ]


CLAIM_1 = Proof(
    r_falls, _prove_fall, "every k, every distribution and all 1 ≤ m ≤ n", _fall_cases, _fall_models
)
CLAIM_2 = Proof(
    r_is_close,
    _prove_closeness,
    "every k, every distribution, every n ≥ 1 and any rate e(n)",
    _closeness_cases,
    _closeness_models,
)
