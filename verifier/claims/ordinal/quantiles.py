"""Section 3.4: the linear loss is minimised by a quantile, however the classes are numbered."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, pairwise, product

import z3
from hypothesis import strategies as st

from verifier.claims import families
from verifier.claims.ordinal import source
from verifier.core.distribution import Distribution
from verifier.core.loss import Loss
from verifier.core.loss_conditions import linear_cost
from verifier.domains.distributions import Distributions, grid_distributions
from verifier.domains.domain import Shape
from verifier.domains.numbers import Alphas
from verifier.domains.parameters import for_some_classes
from verifier.engines.check import Check, Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.smt import Query, Smt
from verifier.engines.variables import AnyDistribution
from verifier.reference.bayes import bayes_labels, quantiles, risk_terms

Level = Callable[[Fraction], Fraction]
_ALPHAS = Alphas().listed(Shape(2), 4)


def _complement(alpha: Fraction) -> Fraction:
    return 1 - alpha


def _recoded_loss(codes: Sequence[int], alpha: Fraction) -> Loss:
    return Loss([[linear_cost(truth, guess, alpha) for guess in codes] for truth in codes])


def minimisers_are_quantiles(
    distribution: Distribution,
    alpha: Fraction,
    codes: tuple[int, ...],
    *,
    level: Level = _complement,
) -> Finding:
    if not 0 < alpha < 1 or any(low >= high for low, high in pairwise(codes)):
        return NOT_APPLICABLE
    best = bayes_labels(distribution, _recoded_loss(codes, alpha))
    named = quantiles(distribution, level(alpha))
    return Finding(best == named, details=lambda: {"minimisers": best, "quantiles": named})


def _parameters(max_classes: int) -> Iterator[tuple[Fraction, tuple[int, ...]]]:
    for classes, alpha, power in product(range(2, max_classes + 1), _ALPHAS, (1, 2)):
        yield alpha, tuple(label**power for label in range(1, classes + 1))


def _query(alpha: Fraction, codes: tuple[int, ...], level: Level) -> Query:
    distribution = AnyDistribution(len(codes), "p")
    p = distribution.probabilities
    share = z3.Q(*level(alpha).as_integer_ratio())
    risks = risk_terms(p, _recoded_loss(codes, alpha).scaled.numerators.tolist())

    def agrees(k: int) -> z3.BoolRef:
        is_quantile = z3.And(z3.Sum(p[: k + 1]) >= share, z3.Sum(p[k:]) >= 1 - share)
        return z3.And(*(risks[k] <= risk for risk in risks)) == is_quantile

    return Query(
        distribution.premises,
        z3.And(*map(agrees, range(len(codes)))),
        lambda model: {
            "distribution": distribution.value_in(model),
            "alpha": alpha,
            "codes": codes,
        },
    )


def _checks(level: Level) -> list[Check]:
    parameters = "every α with denominator up to 4; the codes k and k²"

    def queries(settings: Settings) -> Scope[Query]:
        most = settings.max_classes // 2 + 1
        return Scope(
            f"all real distributions for K = 2 to {most}; {parameters}",
            lambda: (_query(alpha, codes, level) for alpha, codes in _parameters(most)),
        )

    def grid(settings: Settings) -> Scope[Case]:
        most = 3 + settings.grid_level
        steps = 2 * families.grid_denominator(settings)
        return Scope(
            f"every distribution in steps of 1/{steps} for K = 2 to {most}; {parameters}",
            lambda: (
                {"distribution": distribution, "alpha": alpha, "codes": codes}
                for alpha, codes in _parameters(most)
                for distribution in grid_distributions(len(codes), steps)
            ),
        )

    def drawn(classes: int) -> st.SearchStrategy[Case]:
        gaps = st.tuples(*[st.integers(1, 20)] * classes)
        return st.fixed_dictionaries(
            {
                "distribution": Distributions().drawn(Shape(classes)),
                "alpha": Alphas().drawn(Shape(classes)),
                "codes": gaps.map(lambda steps: tuple(accumulate(steps))),
            }
        )

    random = Random(for_some_classes(drawn), "a distribution, α and codes, K = 2 to 5")
    return [Smt(queries), Listed(grid), random]


QUANTILES = Claim(
    "ordinal.section-3-4",
    source("section 3.4"),
    "The labels of least expected loss are exactly the (1 - α)-quantiles.",
    minimisers_are_quantiles,
    _checks(_complement),
    premises="Give the classes any increasing codes, and take the linear loss (9) on those.",
)

CLAIMS = [
    QUANTILES,
    QUANTILES.variant(
        "alpha-quantile",
        "The labels of least expected loss are exactly the α-quantiles.",
        partial(minimisers_are_quantiles, level=Fraction),
        _checks(Fraction),
    ),
]
