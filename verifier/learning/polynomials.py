"""A learner's risk at one size as a polynomial in the atoms' probabilities."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

import z3

from verifier.core.counts import monomial
from verifier.core.exact import Ratios
from verifier.engines.smt import reals, solve
from verifier.learning.learners import LossTable

type Polynomial = dict[tuple[int, ...], int]


def rise_polynomial(earlier: LossTable, later: LossTable) -> Polynomial:
    """The later risk less the earlier, made homogeneous and scaled to whole coefficients."""
    terms: dict[tuple[int, ...], Fraction] = {}

    def raised(powers: tuple[int, ...], atom: int) -> tuple[int, ...]:
        return (*powers[:atom], powers[atom] + 1, *powers[atom + 1 :])

    for counts, losses in later.items():
        for atom, loss in enumerate(losses):
            terms[raised(counts, atom)] = terms.get(raised(counts, atom), Fraction(0)) + loss
    for counts, losses in earlier.items():
        for atom, loss in enumerate(losses):
            for padding in range(len(losses)):
                terms[raised(raised(counts, atom), padding)] -= loss
    scaled = Ratios.of(list(terms.values())).numerators.tolist()
    return {powers: value for powers, value in zip(terms, scaled, strict=True) if value}


def rises_at(polynomial: Polynomial, masses: Sequence[int]) -> bool:
    return sum(value * monomial(masses, powers) for powers, value in polynomial.items()) > 0


def first_positive_point(polynomials: Iterable[Polynomial]) -> list[Fraction] | None:
    return next(filter(None, map(positive_point, polynomials)), None)


def positive_point(polynomial: Polynomial) -> list[Fraction] | None:
    """A distribution at which the polynomial is positive, or `None` if there is none."""
    if max(polynomial.values(), default=0) <= 0:
        return None
    # It is homogeneous and continuous, so one coordinate can be 1 and the others positive.
    free = reals("p", len(next(iter(polynomial))) - 1)
    terms = [
        math.prod(
            (x for x, power in zip(free, powers, strict=False) for _ in range(power)),
            start=z3.RealVal(value),
        )
        for powers, value in polynomial.items()
    ]
    model = solve([*(x > 0 for x in free), z3.Sum(terms) > 0], nonlinear=True)
    if model is None:
        return None
    point = [*model(free), Fraction(1)]
    return [value / sum(point) for value in point]
