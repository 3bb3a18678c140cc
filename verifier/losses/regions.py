"""Regions of parameter space. Asked for a sign that varies, one says how to split it."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from operator import mul
from typing import Any

import sympy
import z3

from verifier.core.errors import UndecidedError
from verifier.engines import intervals
from verifier.engines.roots import WIDTH, algebraic_roots, enclosed_roots
from verifier.engines.smt import solve
from verifier.losses.reals import Real, Region


class SplitError(Exception):
    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = parts


def bracket(number: Any) -> tuple[Fraction, Fraction]:
    """Rationals just around an algebraic number; both are the number if it is rational."""
    if number.is_Rational:
        return Fraction(number.p, number.q), Fraction(number.p, number.q)
    middle = round(Fraction(str(sympy.Rational(number.evalf(40)))) / WIDTH) * WIDTH
    if intervals.sign(number - middle + WIDTH) <= 0 or intervals.sign(number - middle - WIDTH) >= 0:
        raise UndecidedError(f"{number} could not be enclosed")
    return middle - WIDTH, middle + WIDTH


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """A fraction with a small denominator, well inside the interval."""
    middle, denominator = (low + high) / 2, 1
    while abs((near := middle.limit_denominator(denominator)) - middle) > (high - low) * 3 / 8:
        denominator *= 2
    return near


class Stretch(Region):
    """The values of one parameter strictly between two exact numbers, or one value if they are
    equal. A `blurred` stretch is the closed enclosure of a root, and is never split."""

    def __init__(
        self, symbol: Any, low: Any, high: Any, tick: Callable[[], float], blurred: bool = False
    ) -> None:
        super().__init__()
        self.symbol, self.low, self.high, self.tick, self.blurred = symbol, low, high, tick, blurred
        self.is_point = low == high

    def part(self, low: Any, high: Any, blurred: bool = False) -> "Stretch":
        return Stretch(self.symbol, sympy.S(low), sympy.S(high), self.tick, blurred)

    def parameters(self) -> dict[str, Any]:
        return {self.symbol.name: self.number(self.low if self.is_point else self.symbol)}

    def sample(self) -> Fraction:
        low, high = bracket(self.low)[1], bracket(self.high)[0]
        if not low < high:
            raise UndecidedError("the stretch is too narrow to sample")
        return simplest_between(low, high)

    def find_sign(self, expression: Any) -> int:
        self.tick()
        if not expression.has(self.symbol):
            return intervals.sign(expression)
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
                and intervals.sign(r - self.low) > 0 > intervals.sign(r - self.high)
            }
            cuts = [(root, root) for root in sorted(inside)]
        if cuts:
            raise SplitError(self._around(cuts))
        return intervals.sign(expression.subs(self.symbol, sympy.Rational(self.sample())))

    def _enclosed_cuts(self, expression: Any) -> list[tuple[Any, Any]]:
        low, high = bracket(self.low)[1], bracket(self.high)[0]
        if not low < high:
            return [(self.low, self.high)]
        margins = [
            span
            for span in ((self.low, sympy.S(low)), (sympy.S(high), self.high))
            if span[0] != span[1]
        ]
        found = margins or enclosed_roots(expression, self.symbol, low, high, self.tick)
        return [(sympy.S(start), sympy.S(end)) for start, end in found]

    def _around(self, cuts: Sequence[tuple[Any, Any]]) -> list["Stretch"]:
        parts, edge = [], self.low
        for start, end in cuts:
            parts += [self.part(edge, start)] * (edge != start)
            parts.append(self.part(start, end, blurred=start != end))
            edge = end
        return parts + [self.part(edge, self.high)] * (edge != self.high)

    def constraints(self) -> list[Any]:
        """For z3: a closed interval that holds the stretch, open at each rational end."""
        variable, low, high = z3.Real(self.symbol.name), bracket(self.low)[0], bracket(self.high)[1]
        return [variable > z3.RealVal(str(low)), variable < z3.RealVal(str(high))]


class Cell(Region):
    """The settings of several parameters that meet some polynomial conditions."""

    def __init__(
        self, names: Sequence[str], conditions: list[Any], tick: Callable[[], float]
    ) -> None:
        super().__init__()
        self.names, self._conditions, self.tick = names, conditions, tick

    def constraints(self) -> list[Any]:
        return self._conditions

    def parameters(self) -> dict[str, Any]:
        return {name: self.number(sympy.Symbol(name, real=True)) for name in self.names}

    def find_sign(self, expression: Any) -> int:
        if not expression.free_symbols:
            return intervals.sign(expression)
        term = to_z3(expression)
        options = {-1: term < 0, 0: term == 0, 1: term > 0}
        possible = [
            s
            for s in options
            if solve([*self._conditions, options[s]], self.tick(), nonlinear=True)
        ]
        if len(possible) > 1:
            raise SplitError(
                [Cell(self.names, [*self._conditions, options[s]], self.tick) for s in possible]
            )
        return possible[0]


def box_constraints(ranges: Mapping[str, tuple[Fraction, Fraction]]) -> list[Any]:
    steps = (
        pairwise([z3.RealVal(str(low)), z3.Real(name), z3.RealVal(str(high))])
        for name, (low, high) in ranges.items()
    )
    return [smaller <= larger for step in steps for smaller, larger in step]


def to_z3(number: Any) -> Any:
    """A rational function as a z3 term. Its divisors were already shown not to be zero."""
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
    raise UndecidedError(f"z3 cannot reason about {node}")
