"""The finite steps in the proofs of Theorem 12, Lemma 2 and Theorem 13 (Appendix F)."""

import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import sympy
import z3

from verifier.claims import families
from verifier.claims.ordinal import source
from verifier.core.distribution import Distribution
from verifier.core.exact import whole
from verifier.core.loss import MAX_CLASSES, Loss
from verifier.core.loss_conditions import linear_cost
from verifier.core.terms import Term
from verifier.domains.distributions import Distributions, grid_distributions
from verifier.domains.losses import Losses
from verifier.domains.numbers import farey, simplest_first
from verifier.domains.parameters import AnyDomain, Parameters
from verifier.engines.bounds import counted_where
from verifier.engines.check import Check, Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.smt import Query, Smt, is_lowest_minimiser
from verifier.engines.symbolic import Symbolic, is_identity, is_sum_of_products, symbols
from verifier.engines.variables import AnyDistribution
from verifier.reference.bayes import bayes_label, expected_losses, risk_terms
from verifier.results.verdicts import Role

_APPENDIX = source("Appendix F")
_THIRDS = simplest_first(set(farey(3)))
Compare = Callable[[int, int], bool]


def _decomposition(truth: int, guess: int, alpha: Term, passes: Compare) -> tuple[Term, Term]:
    cuts = range(2, max(truth, guess) + 1)
    parts = (linear_cost(int(passes(truth, k)), int(passes(guess, k)), alpha) for k in cuts)
    return linear_cost(truth, guess, alpha), sum(parts)


def loss_splits(
    truth: int, guess: int, alpha: Fraction, *, passes: Compare = operator.ge
) -> Finding:
    y, d = (whole(label, "a label", 1, MAX_CLASSES) for label in (truth, guess))
    whole_loss, parts = _decomposition(y, d, alpha, passes)
    return Finding(whole_loss == parts, 0 < alpha < 1, lambda: {"loss": whole_loss, "sum": parts})


def _split_check(passes: Compare) -> Symbolic:
    def steps(settings: Settings) -> Scope[bool]:
        pairs = product(range(1, settings.max_classes + 1), repeat=2)
        alpha = sympy.Symbol("alpha")
        return Scope(
            f"every real α; all labels up to {settings.max_classes}",
            lambda: (is_identity(*_decomposition(y, d, alpha, passes)) for y, d in pairs),
        )

    probes = [{"truth": y, "guess": k, "alpha": Fraction(1, 2)} for y in (1, 2) for k in (1, 2)]
    return Symbolic(steps, lambda settings: Scope("two labels", lambda: probes))


def _bias_and_variance(estimate: Term, eta: Term, with_noise: bool) -> tuple[Term, Term]:
    def squared_error(guess: Term) -> Term:
        return eta * (guess - 1) ** 2 + (1 - eta) * guess**2

    noise = squared_error(eta) if with_noise else 0
    return squared_error(estimate), (estimate - eta) ** 2 + noise


def error_splits(estimate: Fraction, eta: Fraction, *, with_noise: bool = True) -> Finding:
    error, parts = _bias_and_variance(estimate, eta, with_noise)
    return Finding(error == parts, 0 <= eta <= 1, lambda: {"error": error, "sum": parts})


def _bias_check(with_noise: bool) -> Symbolic:
    def steps() -> Iterator[bool]:
        estimate, eta = symbols("x", 2)
        yield is_identity(*_bias_and_variance(estimate, eta, with_noise))

    probes = [{"estimate": estimate, "eta": eta} for eta in _THIRDS for estimate in _THIRDS]
    return Symbolic(
        lambda settings: Scope("all real estimates and probabilities, at each x", steps),
        lambda settings: Scope("thirds", lambda: probes),
    )


def _variance(masses: Sequence[Term], errors: Sequence[Term]) -> Term:
    """E[e²] - (E e)², made homogeneous in the masses."""
    first, second = (sum(m * e**k for m, e in zip(masses, errors, strict=True)) for k in (1, 2))
    return second * sum(masses) - first**2


def mean_is_under_root(
    masses: Distribution, errors: tuple[Fraction, ...], *, sign: int = 1
) -> Finding:
    if len(errors) != masses.classes or min(errors) < 0:
        return NOT_APPLICABLE
    variance = _variance(masses.probabilities, errors)
    return Finding(sign * variance >= 0, details=lambda: {"variance": variance})


def _cauchy_schwarz_check(sign: int) -> Symbolic:
    def step(atoms: int) -> bool:
        masses = symbols("m", atoms)
        errors = symbols("e", atoms)
        pairs = combinations(zip(masses, errors, strict=True), 2)
        products = [(m, n, (e - f) ** 2) for (m, e), (n, f) in pairs]
        squares = [square for _, _, square in products]
        return is_sum_of_products(sign * _variance(masses, errors), products, masses + squares)

    def steps(settings: Settings) -> Scope[bool]:
        most = settings.max_classes
        return Scope(
            f"all real values on up to {most} atoms", lambda: map(step, range(2, most + 1))
        )

    even = Distribution.from_counts([1, 1])
    probes = [{"masses": even, "errors": errors} for errors in product(_THIRDS, repeat=2)]
    return Symbolic(steps, lambda settings: Scope("two atoms", lambda: probes))


AbsoluteValue = Callable[[Term], Term]
# From the loss, the true and the estimated distribution: terms whose largest bounds the regret.
Bound = Callable[[Loss, Sequence[Term], Sequence[Term], AbsoluteValue], list[Term]]


def _distance_bound(share: Fraction) -> Bound:
    def bound(
        loss: Loss, truth: Sequence[Term], estimate: Sequence[Term], size: AbsoluteValue
    ) -> list[Term]:
        spread = max(max(row) - min(row) for row in loss.rows)
        return [sum(size(p - q) for p, q in zip(truth, estimate, strict=True)) * (share * spread)]

    return bound


def _deviation_bound(factor: int) -> Bound:
    def bound(
        loss: Loss, truth: Sequence[Term], estimate: Sequence[Term], size: AbsoluteValue
    ) -> list[Term]:
        gaps = [p - q for p, q in zip(truth, estimate, strict=True)]
        return [factor * size(gap) for gap in risk_terms(gaps, loss.rows)]

    return bound


def regret_is_bounded(
    loss: Loss, truth: Distribution, estimate: Distribution, *, bound: Bound
) -> Finding:
    """The regret of acting on `estimate` is at most the largest of the bound's terms."""
    risks = expected_losses(truth, loss)
    guess = bayes_label(estimate, loss)
    regret = risks[guess - 1] - min(risks)
    limit = max(bound(loss, truth.probabilities, estimate.probabilities, abs))
    finding = Finding(regret <= limit, details=lambda: {"regret": regret, "bound": limit})
    worst_regret = max(risks) - min(risks)
    return counted_where(limit < worst_regret, finding)


def plug_in_wins_strictly(loss: Loss, truth: Distribution, estimate: Distribution) -> Finding:
    risks = expected_losses(estimate, loss)
    difference = risks[bayes_label(estimate, loss) - 1] - risks[bayes_label(truth, loss) - 1]
    return Finding(difference < 0, details=lambda: {"difference": difference})


def _regret_query(loss: Loss, bound: Bound) -> Query:
    truth = AnyDistribution(loss.classes, "truth")
    estimate = AnyDistribution(loss.classes, "estimate")
    risks = risk_terms(truth.probabilities, loss.rows)
    believed = risk_terms(estimate.probabilities, loss.rows)
    limits = bound(loss, truth.probabilities, estimate.probabilities, z3.Abs)
    within = [
        z3.Implies(is_lowest_minimiser(believed, guess), z3.Or([own - other <= b for b in limits]))
        for guess, own in enumerate(risks)
        for other in risks
    ]
    return Query(
        truth.premises + estimate.premises,
        z3.And(within),
        lambda model: {
            "loss": loss,
            "truth": truth.value_in(model),
            "estimate": estimate.value_in(model),
        },
    )


def _estimate_grid(settings: Settings) -> Scope[Case]:
    losses = families.named_losses(3)
    steps = families.grid_denominator(settings)
    return Scope(
        f"{losses.description}; every two distributions in steps of 1/{steps}",
        lambda: (
            {"loss": loss, "truth": truth, "estimate": estimate}
            for loss in losses.items()
            for truth, estimate in product(grid_distributions(loss.classes, steps), repeat=2)
        ),
    )


def _regret_checks(bound: Bound) -> list[Check]:
    def queries(settings: Settings) -> Scope[Query]:
        losses = families.named_losses(2 + settings.max_classes // 4)
        return Scope(
            f"all real distributions; {losses.description}",
            lambda: (_regret_query(loss, bound) for loss in losses.items()),
        )

    domains: dict[str, AnyDomain] = {
        "loss": Losses(),
        "truth": Distributions(),
        "estimate": Distributions(),
    }
    drawn = Parameters(domains, classes=range(2, 6)).drawn()
    random = Random(drawn, "a loss and two distributions, K = 2 to 5")
    return [Smt(queries), Listed(_estimate_grid), random]


def _regret(bound: Bound) -> tuple[Callable[..., Finding], list[Check]]:
    return partial(regret_is_bounded, bound=bound), _regret_checks(bound)


EQUATION_36 = Claim(
    "ordinal.theorem-12.equation-36",
    _APPENDIX,
    "The linear loss of predicting d for y is the sum over k of the binary linear losses of "
    "predicting [d ≥ k] for [y ≥ k].",
    loss_splits,
    [_split_check(operator.ge)],
)
DEVIATION = Claim(
    "ordinal.theorem-12.deviation",
    _APPENDIX,
    "At one input, the excess risk of the label with the least empirical risk is at most twice "
    "the largest gap between a label's empirical and true risk.",
    *_regret(_deviation_bound(2)),
)
BIAS_VARIANCE = Claim(
    "ordinal.lemma-2.bias-variance",
    _APPENDIX,
    "If y is 1 with probability η and otherwise 0, then E (p - y)² = (p - η)² + E (η - y)².",
    error_splits,
    [_bias_check(with_noise=True)],
)
EQUATION_38 = Claim(
    "ordinal.theorem-13.equation-38",
    _APPENDIX,
    "At one input, the excess risk of the plug-in label is at most C Σ |η_y - p_y|, where C is the "
    "widest range of costs in a row of the loss.",
    *_regret(_distance_bound(Fraction(1))),
)
ROOT = Claim(
    "ordinal.theorem-13.cauchy-schwarz",
    _APPENDIX,
    "The last step of (38): a mean absolute error is at most the root of the mean squared error.",
    mean_is_under_root,
    [_cauchy_schwarz_check(1)],
)

CLAIMS = [
    EQUATION_36,
    EQUATION_36.variant(
        "strict",
        "The same holds with [d > k] and [y > k].",
        partial(loss_splits, passes=operator.gt),
        [_split_check(operator.gt)],
    ),
    DEVIATION,
    DEVIATION.variant(
        "without-factor-2",
        "That excess risk is at most the largest gap itself.",
        *_regret(_deviation_bound(1)),
        role=Role.SLIP,
        correction="The bound needs a factor of 2, which changes only constants in the proof.",
    ),
    BIAS_VARIANCE,
    BIAS_VARIANCE.variant(
        "without-noise",
        "E (p - y)² = (p - η)².",
        partial(error_splits, with_noise=False),
        [_bias_check(with_noise=False)],
    ),
    EQUATION_38,
    EQUATION_38.variant(
        "quarter",
        "The same holds with C/4 in place of C.",
        *_regret(_distance_bound(Fraction(1, 4))),
    ),
    EQUATION_38.variant(
        "strict-sign",
        "Under the estimated distribution, the plug-in label has a strictly smaller expected loss "
        "than the Bayes label.",
        plug_in_wins_strictly,
        [Listed(_estimate_grid)],
        role=Role.SLIP,
        correction="It is smaller or equal, which is all that (38) uses.",
    ),
    ROOT,
    ROOT.variant(
        "reversed",
        "A mean absolute error is at least the root of the mean squared error.",
        partial(mean_is_under_root, sign=-1),
        [_cauchy_schwarz_check(-1)],
    ),
]
