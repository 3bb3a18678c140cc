"""Regions of parameter space. Asked for a sign that varies, one says how to split it."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from operator import mul
from typing import Any

import sympy
import z3

from verifier.core.errors import UndecidedError
from verifier.core.time_limit import seconds_left, within
from verifier.engines import intervals
from verifier.engines.smt import Model, solve
from verifier.losses.functions import Switch
from verifier.losses.reals import Exact, Real, Region, exact_sign
from verifier.losses.roots import WIDTH, algebraic_roots, enclosed_roots

# For one question about one region, so that a hard region leaves time for the others.
Z3_SECONDS = 10


def solve_briefly(constraints: Sequence[z3.BoolRef]) -> Model | None:
    with within(Z3_SECONDS):
        return solve(constraints, nonlinear=True)


class SplitError(Exception):
    """`parts` are regions of the kind that raised it."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = parts


def bracket(number: sympy.Expr) -> tuple[Fraction, Fraction]:
    """Rationals just around an algebraic number; both are the number if it is rational."""
    if number.is_Rational:
        return Fraction(number.p, number.q), Fraction(number.p, number.q)
    middle = round(Fraction(str(sympy.Rational(number.evalf(40)))) / WIDTH) * WIDTH
    if exact_sign(number - middle + WIDTH) <= 0 or exact_sign(number - middle - WIDTH) >= 0:
        raise UndecidedError(f"{number} could not be enclosed")
    return middle - WIDTH, middle + WIDTH


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """A fraction with a small denominator, well inside the interval."""
    middle = (low + high) / 2
    denominator = 1
    while abs((near := middle.limit_denominator(denominator)) - middle) > (high - low) * 3 / 8:
        denominator *= 2
    return near


class Stretch(Region):
    """The values of one parameter strictly between two exact numbers, or one value if they are
    equal. A `blurred` stretch is the closed enclosure of a root, and is never split."""

    def __init__(
        self, symbol: sympy.Symbol, low: sympy.Expr, high: sympy.Expr, blurred: bool = False
    ) -> None:
        super().__init__()
        self.symbol = symbol
        self.low = low
        self.high = high
        self.blurred = blurred
        self.is_point = low == high

    def part(self, low: sympy.Expr, high: sympy.Expr, blurred: bool = False) -> Stretch:
        return Stretch(self.symbol, sympy.S(low), sympy.S(high), blurred)

    def parameters(self) -> dict[str, Exact]:
        return {self.symbol.name: self.number(self.low if self.is_point else self.symbol)}

    def _inside(self) -> tuple[Fraction, Fraction]:
        """Rational ends that lie within the stretch; crossed if it is too narrow for that."""
        return bracket(self.low)[1], bracket(self.high)[0]

    def sample(self) -> Fraction:
        low, high = self._inside()
        if not low < high:
            raise UndecidedError("the stretch is too narrow to sample")
        return simplest_between(low, high)

    def find_sign(self, expression: sympy.Expr) -> int:
        seconds_left()
        if not expression.has(self.symbol):
            return exact_sign(expression)
        if sympy.expand(expression) == 0:
            return 0
        if self.blurred:
            span = bracket(self.low)[0], bracket(self.high)[1]
            values = intervals.enclose(expression, {self.symbol: span}, 256)
            if 0 in values:
                raise UndecidedError("an end point is only enclosed")
            return 1 if values.a > 0 else -1
        roots = algebraic_roots(expression, self.symbol)
        if roots is None:
            cuts = self._enclosed_cuts(expression)
        else:
            inside = {
                r
                for r in roots
                if r not in (self.low, self.high)
                and exact_sign(r - self.low) > 0 > exact_sign(r - self.high)
            }
            cuts = [(root, root) for root in sorted(inside)]
        if cuts:
            raise SplitError(self._around(cuts))
        return exact_sign(expression.subs(self.symbol, sympy.Rational(self.sample())))

    def _enclosed_cuts(self, expression: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Expr]]:
        low, high = self._inside()
        if not low < high:
            return [(self.low, self.high)]
        margins = [
            span
            for span in ((self.low, sympy.S(low)), (sympy.S(high), self.high))
            if span[0] != span[1]
        ]
        found = margins or enclosed_roots(expression, self.symbol, low, high)
        return [(sympy.S(start), sympy.S(end)) for start, end in found]

    def _around(self, cuts: Sequence[tuple[sympy.Expr, sympy.Expr]]) -> list[Stretch]:
        parts = []
        edge = self.low
        for start, end in cuts:
            if edge != start:
                parts.append(self.part(edge, start))
            parts.append(self.part(start, end, blurred=start != end))
            edge = end
        if edge != self.high:
            parts.append(self.part(edge, self.high))
        return parts

    def constraints(self) -> list[z3.BoolRef]:
        """For z3: a closed interval that holds the stretch, open at each rational end."""
        variable = z3.Real(self.symbol.name)
        low = bracket(self.low)[0]
        high = bracket(self.high)[1]
        return [variable > z3.RealVal(str(low)), variable < z3.RealVal(str(high))]


class Cell(Region):
    """The settings of several parameters that meet some polynomial conditions."""

    def __init__(self, names: Sequence[str], conditions: list[z3.BoolRef]) -> None:
        super().__init__()
        self.names = names
        self._conditions = conditions

    def constraints(self) -> list[z3.BoolRef]:
        return self._conditions

    def parameters(self) -> dict[str, Exact]:
        return {name: self.number(sympy.Symbol(name, real=True)) for name in self.names}

    def find_sign(self, expression: sympy.Expr) -> int:
        if not expression.free_symbols:
            return exact_sign(expression)
        term = to_z3(expression)
        options = {-1: term < 0, 0: term == 0, 1: term > 0}
        possible = [s for s in options if solve_briefly([*self._conditions, options[s]])]
        if len(possible) > 1:
            raise SplitError([Cell(self.names, [*self._conditions, options[s]]) for s in possible])
        return possible[0]


def box_constraints(ranges: Mapping[str, tuple[Fraction, Fraction]]) -> list[z3.BoolRef]:
    steps = (
        pairwise([z3.RealVal(str(low)), z3.Real(name), z3.RealVal(str(high))])
        for name, (low, high) in ranges.items()
    )
    return [smaller <= larger for step in steps for smaller, larger in step]


def to_z3(number: Exact | sympy.Expr) -> z3.ArithRef:
    """A piecewise rational function as a z3 term. The caller shows that no divisor is zero."""
    node = number.expression if isinstance(number, Real) else sympy.S(number)
    if node.is_Rational:
        return z3.RealVal(str(node))
    if node.is_Symbol:
        return z3.Real(node.name)
    if node.is_Add or node.is_Mul:
        parts = [to_z3(part) for part in node.args]
        return z3.Sum(parts) if node.is_Add else reduce(mul, parts)
    if node.is_Pow and node.exp.is_Integer:
        product = reduce(mul, [to_z3(node.base)] * abs(int(node.exp)))
        return product if node.exp > 0 else 1 / product
    if isinstance(node, Switch):
        return z3.If(to_z3(node.test) > 0, to_z3(node.then), to_z3(node.otherwise))
    raise UndecidedError(f"z3 cannot reason about {node}")
