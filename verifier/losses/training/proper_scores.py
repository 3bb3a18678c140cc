"""Losses on probabilities whose minimiser is a mixture of one target for each class.

Say that class y has a target T[y] with entries that add up to n[y] > 0. If, for each linear form u,
the slope of the loss in u is w(u) · (n[y]·u - u(T[y])) with w ≥ 0, then each term of the expected
loss is least at q = pT / pn. So that is a minimiser, and the only one if the forms fix q.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from operator import mul

import sympy
from sympy.polys.matrices import DomainMatrix

from verifier.core.time_limit import seconds_left
from verifier.losses.pieces import X, slope
from verifier.losses.signs import UNIT, simplified
from verifier.losses.training.terms import Terms


@dataclass(frozen=True)
class Mixture:
    targets: Sequence[Sequence[sympy.Expr]]

    @cached_property
    def partial_sums(self) -> list[list[sympy.Expr]]:
        return [list(accumulate(row)) for row in self.targets]

    @property
    def totals(self) -> list[sympy.Expr]:
        return [row[-1] for row in self.partial_sums]


def find_mixture(terms: Terms) -> Mixture | None:
    logarithmic = Mixture(_factors_of_logarithms(terms))
    is_cross_entropy = all(
        len(set(row.linear)) == 1
        and row.curves.keys() <= set(terms.forms.coordinates)
        and all(curve.keys() == {sympy.log(X)} for curve in row.curves.values())
        for row in terms.rows
    )
    if is_cross_entropy:  # w is 1/u, and no identity between irrational targets is needed
        return logarithmic if _is_possible(logarithmic, terms) else None
    for guess in _guesses(terms, logarithmic):
        if _is_possible(guess, terms) and _has_the_slopes(guess, terms):
            return guess
    return None


def _is_possible(mixture: Mixture, terms: Terms) -> bool:
    sides = [list(map(terms.signs.of_constant, row)) for row in mixture.targets]
    return all(min(row) >= 0 and max(row) > 0 for row in sides)


def _factors_of_logarithms(terms: Terms) -> list[list[sympy.Expr]]:
    return [
        [
            -row.curves.get(own, {}).get(sympy.log(X), sympy.S.Zero)
            for own in terms.forms.coordinates
        ]
        for row in terms.rows
    ]


def _guesses(terms: Terms, logarithmic: Mixture) -> Iterator[Mixture]:
    yield Mixture(sympy.eye(terms.problem.classes).tolist())
    yield logarithmic
    if (quadratic := _of_a_quadratic(terms)) is not None:
        yield quadratic


def _of_a_quadratic(terms: Terms) -> Mixture | None:
    """Each class's own minimiser, if the second derivatives are constant, and alike in all classes
    up to a factor."""
    forms = terms.curved_forms
    bends = [[slope(slope(row.curve(form))) for form in forms] for row in terms.rows]
    if not all(bend.is_Rational for row in bends for bend in row) or not all(map(sum, bends)):
        return None
    vectors = sympy.Matrix([terms.forms.vectors[form] for form in forms])
    ones = sympy.ones(terms.problem.classes, 1)
    hessian = vectors.T * sympy.diag(*bends[0]) * vectors
    system = DomainMatrix.from_Matrix(
        hessian.row_join(ones).col_join(ones.T.row_join(sympy.zeros(1)))
    )
    if system.rank() < system.shape[0]:
        return None
    inverse = system.to_field().inv().to_Matrix()
    targets = []
    for row, own_bends in zip(terms.rows, bends, strict=True):
        at_zero = sympy.Matrix([slope(row.curve(form)).subs(X, 0) for form in forms])
        gradient = vectors.T * at_zero + sympy.Matrix(row.linear)
        weight = sum(own_bends) / sum(bends[0])
        targets.append(list(inverse * sympy.Matrix([*-gradient, weight]))[:-1])
    return Mixture(targets)


def _has_the_slopes(mixture: Mixture, terms: Terms) -> bool:
    """A constant in a slope is a linear term. Those must add up to a constant on the simplex."""
    linear = [list(row.linear) for row in terms.rows]
    fixed = [(Fraction(1),) * terms.problem.classes]
    for form in terms.curved_forms:
        seconds_left()
        vector = terms.forms.vectors[form]
        pieces = [terms.calculus.pieces(row.curve(form)) for row in terms.rows]
        if any(len(own) > 1 for own in pieces):
            return False
        slopes = [slope(own[0].function) for own in pieces]
        aims = [sympy.Add(*map(mul, target, vector, strict=True)) for target in mixture.targets]
        misses = [total * X - aim for total, aim in zip(mixture.totals, aims, strict=True)]
        weight = _weight(tuple(dict.fromkeys(zip(slopes, misses, strict=True))))
        sign = None if weight is None else terms.signs.of(weight, UNIT)
        if sign is None or sign.side < 0:
            return False
        for row, own, miss in zip(linear, slopes, misses, strict=True):
            rest = simplified(own - weight * miss)
            if rest.has(X):
                return False
            row[:] = [factor + rest * entry for factor, entry in zip(row, vector, strict=True)]
        if sign.is_strict:
            fixed.append(vector)
    is_level = all(
        terms.signs.of_constant(factor - row[0]) == 0 for row in linear for factor in row
    )
    return is_level and DomainMatrix.from_Matrix(sympy.Matrix(fixed)).rank() == len(linear)


def _weight(classes: Sequence[tuple[sympy.Expr, sympy.Expr]]) -> sympy.Expr | None:
    """The only w that can make each slope w times its miss, up to a constant."""
    first_slope, first_miss = classes[0]
    for other_slope, other_miss in classes[1:]:
        first_total = slope(first_miss)
        other_total = slope(other_miss)
        gap = simplified(other_total * first_miss - first_total * other_miss)
        if gap != 0:
            # The first is w up to a constant, and the second finds that constant.
            near = (other_total * first_slope - first_total * other_slope) / gap
            shift = slope(first_slope - near * first_miss) / first_total
            return simplified(near + shift)
    return None
