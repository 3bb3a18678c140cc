"""Polynomials with rational coefficients in numbered variables, and conditions on their signs.

A function is run again for each path, so the same sums recur. A polynomial is a frozen set, whose
hash is kept, and each operation is remembered.
"""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from verifier.core.errors import UndecidedError

# The variables, in rising order, each as often as its power.
type Monomial = tuple[int, ...]
type Polynomial = frozenset[tuple[Monomial, Fraction]]

_REMEMBERED = 1 << 16
_MOST_PRODUCTS = 50_000
_HIGHEST_DEGREE = 64


def _collected(terms: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    sums: dict[Monomial, Fraction] = defaultdict(Fraction)
    for monomial, coefficient in terms:
        sums[monomial] += coefficient
    return frozenset(term for term in sums.items() if term[1])


@lru_cache(_REMEMBERED)
def constant(numerator: int, denominator: int = 1) -> Polynomial:
    return _collected([((), Fraction(numerator, denominator))])


def variable(number: int) -> Polynomial:
    return frozenset([((number,), Fraction(1))])


@lru_cache(_REMEMBERED)
def added(first: Polynomial, second: Polynomial) -> Polynomial:
    return _collected([*first, *second])


@lru_cache(_REMEMBERED)
def multiplied(first: Polynomial, second: Polynomial) -> Polynomial:
    too_long = len(first) * len(second) > _MOST_PRODUCTS
    if too_long or degree(first) + degree(second) > _HIGHEST_DEGREE:
        raise UndecidedError("its formulas grow too large")
    return _collected(
        (tuple(sorted(left + right)), own * other) for left, own in first for right, other in second
    )


def negated(polynomial: Polynomial) -> Polynomial:
    return multiplied(polynomial, constant(-1))


@lru_cache(_REMEMBERED)
def degree(polynomial: Polynomial) -> int:
    return max((len(monomial) for monomial, _ in polynomial), default=0)


def value_of_constant(polynomial: Polynomial) -> Fraction:
    return next((coefficient for _, coefficient in polynomial), Fraction(0))


def leading_size(polynomial: Polynomial) -> Fraction:
    """Dividing by it makes all positive multiples of a polynomial equal."""
    _, coefficient = max(polynomial)
    return abs(coefficient)


class Relation(Enum):
    """To zero."""

    GREATER = ">"
    AT_LEAST = ">="
    EQUAL = "="
    UNEQUAL = "distinct"


class Sign(NamedTuple):
    polynomial: Polynomial
    relation: Relation

    def opposite(self) -> Sign:
        match self.relation:
            case Relation.GREATER:
                return Sign(negated(self.polynomial), Relation.AT_LEAST)
            case Relation.AT_LEAST:
                return Sign(negated(self.polynomial), Relation.GREATER)
            case Relation.EQUAL:
                return Sign(self.polynomial, Relation.UNEQUAL)
            case Relation.UNEQUAL:
                return Sign(self.polynomial, Relation.EQUAL)

    def plain_truth(self) -> bool | None:
        """`None` if it depends on a variable."""
        if degree(self.polynomial):
            return None
        value = value_of_constant(self.polynomial)
        if value == 0:
            return self.relation in (Relation.AT_LEAST, Relation.EQUAL)
        if self.relation in (Relation.EQUAL, Relation.UNEQUAL):
            return self.relation is Relation.UNEQUAL
        return value > 0


# One of its signs holds.
type Clause = tuple[Sign, ...]
# All of its clauses hold.
type Condition = tuple[Clause, ...]
