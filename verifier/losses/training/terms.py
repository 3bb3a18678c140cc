"""A loss taken apart: linear terms, functions of one linear form each, and whatever is left.

Proofs, searches and certificates all start from this, so none depends on how the loss was written.
"""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import sympy

from verifier.core.distribution import Distribution
from verifier.core.errors import UndecidedError
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.losses.pieces import Piece, X, value_at
from verifier.losses.reals import Region
from verifier.losses.signs import Signs
from verifier.losses.symbolic import Demand
from verifier.losses.training.linear_forms import LinearForms
from verifier.losses.training.problem import Problem
from verifier.losses.training.squares import as_squares
from verifier.losses.training.tidying import Tidier

# From each function to its constant factor.
type Combination = dict[sympy.Expr, sympy.Expr]


def combination(expression: sympy.Expr, signs: Signs) -> Combination:
    """The constant term is the factor of the function 1."""
    found = defaultdict(list)
    for function, factor in _summands(expression, signs):
        found[function].append(factor)
    totals = {function: sympy.Add(*factors) for function, factors in found.items()}
    return {function: factor for function, factor in totals.items() if factor != 0}


def _summands(expression: sympy.Expr, signs: Signs) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    for term in sympy.Add.make_args(expression):
        factors = sympy.Mul.make_args(term)
        scale = sympy.Mul(*(factor for factor in factors if not signs.varies(factor)))
        function = sympy.Mul(*filter(signs.varies, factors))
        if function.is_Add:
            yield from ((inner, scale * own) for inner, own in _summands(function, signs))
        else:
            yield function, scale


def summed(parts: Combination) -> sympy.Expr:
    return sympy.Add(*(factor * function for function, factor in parts.items()))


@dataclass
class Row:
    """The loss for one true class."""

    constant: sympy.Expr
    # A factor for each coordinate.
    linear: list[sympy.Expr]
    # For each form that the row has other terms in, those as functions of `X`.
    curves: dict[sympy.Symbol, Combination]
    # The terms in several forms.
    joint: Combination

    def curve(self, form: sympy.Symbol) -> sympy.Expr:
        return summed(self.curves.get(form, {}))


class Terms:
    def __init__(
        self, problem: Problem, region: Region | None = None, free: Mapping[str, Term] | None = None
    ) -> None:
        self.problem = problem
        self.region = region or Region()
        self.has_free_parameters = region is not None
        self.forms = LinearForms(problem.on, problem.classes)
        self.written = problem.written(self.region, free)
        self._tidier = Tidier(self.forms, self.region)
        self.signs = self._tidier.signs
        self.signs.variables.add(X)
        self.calculus = self._tidier.calculus
        self.rows = [self._row(expression) for expression in self.written.rows]

    def _row(self, expression: sympy.Expr) -> Row:
        seconds_left()
        written = combination(expression, self.signs)
        tidied = (factor * self._tidier.tidy(function) for function, factor in written.items())
        parts = combination(sympy.Add(*tidied), self.signs)
        joint = {f: factor for f, factor in parts.items() if len(self._forms_in(f)) > 1}
        if joint and (squares := as_squares(summed(joint), self.forms)) is not None:
            self.signs.variables |= self.forms.vectors.keys()
            parts = combination(summed(parts) - summed(joint) + squares, self.signs)
        row = Row(parts.pop(sympy.S.One, sympy.S.Zero), [], {}, {})
        linear: list[list[sympy.Expr]] = [[] for _ in self.forms.coordinates]
        for function, factor in parts.items():
            form, *others = self._forms_in(function)
            if others:
                row.joint[function] = factor
            elif function == form:
                for at, weight in enumerate(self.forms.vectors[form]):
                    if weight:
                        linear[at].append(factor * sympy.S(weight))
            else:
                row.curves.setdefault(form, {})[function.xreplace({form: X})] = factor
        row.linear = [sympy.Add(*factors) for factors in linear]
        return row

    def _forms_in(self, function: sympy.Expr) -> list[sympy.Symbol]:
        return [symbol for symbol in function.free_symbols if symbol in self.forms.vectors]

    def expected(self, distribution: Distribution) -> Row:
        """The expected loss of a prediction."""
        pairs = zip(distribution.probabilities, self.rows, strict=True)
        rows = [(sympy.S(chance), row) for chance, row in pairs if chance]
        chances = [chance for chance, _ in rows]

        def mean(numbers: Iterable[sympy.Expr]) -> sympy.Expr:
            return sympy.Add(*map(operator.mul, chances, numbers, strict=True))

        def mixed(parts: Sequence[Combination]) -> Combination:
            functions = dict.fromkeys(function for own in parts for function in own)
            return {function: mean(own.get(function, 0) for own in parts) for function in functions}

        return Row(
            constant=mean(row.constant for _, row in rows),
            linear=list(map(mean, zip(*(row.linear for _, row in rows), strict=True))),
            curves={
                form: mixed([row.curves.get(form, {}) for _, row in rows])
                for form in self.curved_forms
            },
            joint=mixed([row.joint for _, row in rows]),
        )

    def as_expression(self, row: Row) -> sympy.Expr:
        """In the symbols of the forms."""
        linear = map(operator.mul, row.linear, self.forms.coordinates, strict=True)
        curves = (row.curve(form).xreplace({X: form}) for form in row.curves)
        return sympy.Add(row.constant, *linear, *curves, summed(row.joint))

    @cached_property
    def curved_forms(self) -> list[sympy.Symbol]:
        return [form for form in self.forms.vectors if any(form in r.curves for r in self.rows)]

    @property
    def depends_on_the_class(self) -> bool:
        return len(set(self.written.rows)) > 1

    @property
    def has_joint_terms(self) -> bool:
        return any(row.joint for row in self.rows)

    @cached_property
    def by_coordinate(self) -> list[list[sympy.Expr]] | None:
        """For each coordinate and each class a function of `X`, if the loss is the sum of those."""
        if self.has_joint_terms or not set(self.curved_forms) <= set(self.forms.coordinates):
            return None
        return [
            [row.curve(coordinate) + row.linear[at] * X for row in self.rows]
            for at, coordinate in enumerate(self.forms.coordinates)
        ]

    @cached_property
    def is_defined(self) -> bool:
        """Whether the loss was shown to have a value for every prediction inside the domain."""
        try:
            return all(self._is_met(demand) for _, demand in self.written.demands)
        except UndecidedError:
            return False

    def _is_met(self, demand: Demand) -> bool:
        expression = self._tidier.tidy(demand.expression)
        forms = self._forms_in(expression)
        parts = [Piece(self.forms.span, expression)]
        if len(forms) == 1:
            function = expression.xreplace({forms[0]: X})
            parts = self.calculus.branches(function, self.forms.span)
            joints = [Fraction(piece.span.low) for piece in parts[1:]]
            parts += [Piece(self.forms.span, value_at(function, joint)) for joint in joints]
        return all(Demand(own.function, demand.need).is_met(self.signs, own.span) for own in parts)

    @cached_property
    def is_sum_of_curves(self) -> bool:
        """Whether it was shown to be a sum of continuous functions of one form each that are
        bounded below. Every class distribution then has a minimiser, which all proofs assume."""
        if self.has_joint_terms or not self.is_defined:
            return False
        try:
            return all(map(self.calculus.is_bounded_below, self.all_curves()))
        except UndecidedError:
            return False

    def all_curves(self) -> Iterator[sympy.Expr]:
        for row in self.rows:
            for form in self.curved_forms:
                if form not in self.forms.coordinates:
                    yield row.curve(form)
            for coordinate, factor in zip(self.forms.coordinates, row.linear, strict=True):
                yield row.curve(coordinate) + factor * X
