"""The operations of a formula, for one y and all k at once.

What is irrational or may have to be refused raises `NotOnRowsError` or `InputError`. The caller
then goes cell by cell.
"""

from fractions import Fraction
from functools import reduce

import numpy as np

from verifier.core.exact import Array
from verifier.core.terms import Term
from verifier.losses.operations import MAX_BITS, Comparison, Delayed, Function, Operations
from verifier.losses.quotients import NotOnRowsError, Quotients
from verifier.losses.reals import Region


def _has_row(*terms: Term) -> bool:
    return any(isinstance(term, Quotients) for term in terms)


class _RationalRegion(Region):
    def apply(self, function: Function, *numbers: Term) -> Term:
        raise NotOnRowsError


class RowOperations(Operations):
    def __init__(self, classes: int) -> None:
        super().__init__(_RationalRegion())
        # The k that take the branch which is being worked out.
        self.taking: Array = np.ones(classes, dtype=bool)

    def remembered(self, function: Function) -> Function:
        return function

    def floor(self, x: Term) -> Term:
        return x.floor() if _has_row(x) else super().floor(x)

    def multiply(self, left: Term, right: Term) -> Term:
        if not _has_row(left, right):
            return super().multiply(left, right)
        product = Quotients.of(left) * right
        if product.bits > MAX_BITS:
            raise NotOnRowsError
        return product

    def divide(self, top: Term, bottom: Term) -> Term:
        if not _has_row(bottom):
            return super().divide(top, bottom)
        is_zero = bottom == 0
        if (is_zero & self.taking).any():
            raise NotOnRowsError
        return self.multiply(top, bottom.where(~is_zero, 1).reciprocal())

    def power(self, base: Term, exponent: Term) -> Term:
        if not _has_row(base, exponent):
            return super().power(base, exponent)
        if not isinstance(exponent, int | Fraction) or exponent.denominator != 1:
            raise NotOnRowsError
        if abs(exponent) * base.bits > MAX_BITS:
            raise NotOnRowsError
        if exponent == 0:
            return Quotients.of(base != 0)
        product = reduce(self.multiply, [base] * abs(int(exponent)))
        return product if exponent > 0 else self.divide(1, product)

    def log(self, x: Term) -> Term:
        return super().log(self.rational_only(x))

    def compare(self, comparison: Comparison, left: Term, right: Term) -> Term:
        if not _has_row(left, right):
            return super().compare(comparison, left, right)
        return Quotients.of(comparison(Quotients.of(left), right))

    def greatest(self, *terms: Term) -> Term:
        if not _has_row(*terms):
            return super().greatest(*terms)
        return reduce(lambda a, b: a.where(a >= b, b), map(Quotients.of, terms))

    def least(self, *terms: Term) -> Term:
        return -self.greatest(*(-term for term in terms))

    def choose(self, condition: Term, then: Delayed, otherwise: Delayed) -> Term:
        if not _has_row(condition):
            return super().choose(condition, then, otherwise)
        holds = condition != 0
        return self._branch(then, holds).where(holds, self._branch(otherwise, ~holds))

    def _branch(self, value: Delayed, chosen: Array) -> Quotients:
        """Its numbers mean nothing for the k that do not take it."""
        before = self.taking
        self.taking = before & chosen
        found = value() if self.taking.any() else 0
        self.taking = before
        return Quotients.of(found)
