"""Rigorous enclosures of sympy expressions, in mpmath's interval arithmetic."""

import math
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial, reduce

import sympy
from mpmath.ctx_iv import MPIntervalContext, ivmpf
from sympy.polys.polyerrors import NotAlgebraic

from verifier.core.errors import UndecidedError

_FEW_ROOTS = 4
_PRECISIONS = (64, 256, 2048)
_MOST_REMEMBERED = 50_000
_HUGE_EXPONENT = 10**18

# A float stands for its exact value, and may be infinite.
type End = Fraction | float
type Ranges = Mapping[sympy.Symbol, tuple[End, End]]


def enclose(
    expression: sympy.Expr,
    ranges: Ranges,
    precision: int = 64,
    *,
    where_defined: bool = False,
) -> ivmpf:
    """An interval that holds every value of `expression` as its symbols run over `ranges`.

    There is none if the expression may be undefined somewhere. With `where_defined` such points are
    left out instead, so that a logarithm can be enclosed up to 0.
    """
    return Encloser(ranges, precision, where_defined=where_defined)(sympy.S(expression))


class Encloser:
    """`enclose` for many expressions on the same ranges. What they share is enclosed once.

    A sympy function of our own takes part through a method `enclosure(encloser)`.
    """

    def __init__(self, ranges: Ranges, precision: int = 64, *, where_defined: bool = False) -> None:
        self.precision = precision
        self.context = _CONTEXTS[precision]
        self.where_defined = where_defined
        self._found = {symbol: self.between(*ends) for symbol, ends in ranges.items()}

    def between(self, low: End, high: End) -> ivmpf:
        return self.context.mpf([self.exact(low).a, self.exact(high).b])

    def exact(self, number: End | sympy.Rational) -> ivmpf:
        return _of_number(number, self.precision)

    def __call__(self, node: sympy.Expr) -> ivmpf:
        if node not in self._found:
            is_constant = _is_constant(node)
            new = _of_constant(node, self.precision) if is_constant else self._new(node)
            self._found[node] = new
        return self._found[node]

    def _new(self, node: sympy.Expr) -> ivmpf:
        context = self.context
        if node.is_Rational:
            return self.exact(node)
        if node.is_Add:
            return reduce(operator.add, map(self, node.args))
        if node.is_Mul:
            return reduce(operator.mul, map(self, node.args))
        if node.is_Pow:
            return self._power(node)
        if isinstance(node, sympy.exp):
            return self.exp(self(node.args[0]))
        if isinstance(node, sympy.log):
            return context.log(self._positive(node.args[0]))
        if node is sympy.pi:
            return +context.pi
        if node is sympy.E:
            return context.exp(1)
        if isinstance(node, sympy.CRootOf):
            step = sympy.Rational(1, 1 << self.precision)
            return self.exact(node.eval_rational(step)) + self.exact(step) * context.mpf([-1, 1])
        if hasattr(node, "enclosure"):
            return node.enclosure(self)
        raise UndecidedError(f"no enclosure for {node}")

    def exp(self, values: ivmpf) -> ivmpf:
        """Widened where the exponent is so large that mpmath would not finish."""
        low = min(values.a, _HUGE_EXPONENT) if values.a > -_HUGE_EXPONENT else -math.inf
        high = max(values.b, -_HUGE_EXPONENT) if values.b < _HUGE_EXPONENT else math.inf
        return self.context.exp(self.context.mpf([low, high]))

    def _positive(self, node: sympy.Expr) -> ivmpf:
        values = self(node)
        if values.a > 0:
            return values
        if self.where_defined and values.b >= 0:
            return self.context.mpf([0, values.b])
        raise UndecidedError(f"no enclosure, since {node} may not be positive")

    def _power(self, node: sympy.Pow) -> ivmpf:
        context = self.context
        base = self(node.base)
        if node.exp.is_Integer and (node.exp > 0 or 0 not in base or self.where_defined):
            return base ** int(node.exp)
        exponent = self(node.exp)
        if base.a == 0 < base.b and exponent.a > 0:
            return context.mpf([0, self.exp(exponent * context.log(base.b)).b])
        return self.exp(exponent * context.log(self._positive(node.base)))


@lru_cache(maxsize=_MOST_REMEMBERED, typed=True)
def _of_number(number: End | sympy.Rational, precision: int) -> ivmpf:
    context = _CONTEXTS[precision]
    if isinstance(number, float):
        return context.mpf(number)
    return context.mpf(int(number.numerator)) / int(number.denominator)


@lru_cache(maxsize=_MOST_REMEMBERED)
def _is_constant(node: sympy.Expr) -> bool:
    if isinstance(node, sympy.CRootOf):  # its polynomial's symbol is bound
        return True
    return not node.is_Symbol and all(map(_is_constant, node.args))


@lru_cache(maxsize=_MOST_REMEMBERED)
def _of_constant(node: sympy.Expr, precision: int) -> ivmpf:
    return Encloser({}, precision)._new(node)


def _context(precision: int) -> MPIntervalContext:
    context = MPIntervalContext()
    context.prec = precision
    return context


_CONTEXTS = {precision: _context(precision) for precision in _PRECISIONS}


def sign(number: sympy.Expr, run_long: Callable[[Callable[[], bool]], bool] = operator.call) -> int:
    """The sign of a sympy constant: exactly if it is rational, or else from an enclosure.

    `run_long` runs a step that may take very long, and does not look at the clock.
    """
    number = sympy.S(number)
    if number.is_Rational:
        return int(sympy.sign(number))
    for precision in _PRECISIONS:
        with suppress(UndecidedError):
            interval = enclose(number, {}, precision)
            if interval.a > 0 or interval.b < 0:
                return 1 if interval.a > 0 else -1
        if precision == _PRECISIONS[1] and _is_zero(number, run_long):
            return 0
    raise UndecidedError(f"intervals cannot tell {number} from zero")


def _is_zero(number: sympy.Expr, run_long: Callable[[Callable[[], bool]], bool]) -> bool:
    """By exact rewriting alone; `False` says only that this did not show it."""
    expanded = sympy.expand_log(sympy.expand(number), factor=True)
    if expanded == 0 or sympy.cancel(expanded) == 0:
        return True
    if len(expanded.atoms(sympy.Pow)) <= _FEW_ROOTS:
        return _is_algebraic_zero(expanded)
    return run_long(partial(_is_algebraic_zero, expanded))


def _is_algebraic_zero(number: sympy.Expr) -> bool:
    """The time that this takes doubles and more with each root in the number."""
    with suppress(NotAlgebraic, NotImplementedError):
        return bool(sympy.minimal_polynomial(number).is_Symbol)
    return False
