"""Exact real numbers that are not rational, or that depend on parameters.

They compare through their `Region`, so the code written for fractions runs on them unchanged.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import sympy

from verifier.core.errors import InputError, UndecidedError
from verifier.core.time_limit import NEVER, current_deadline, seconds_left
from verifier.engines import intervals
from verifier.execution.isolation import run_isolated
from verifier.losses.enclosed import GRAIN, Enclosed

MAX_IRRATIONALS = 100_000
_LARGEST_ENCLOSED = 1 << 8_000


type Exact = int | Fraction | Real
type _Operation = Callable[..., sympy.Expr]


def exact_sign(constant: sympy.Expr) -> int:
    """Under a time limit, a step that might overrun it gets a process that can be stopped."""
    if current_deadline() == NEVER:
        return intervals.sign(constant)
    return intervals.sign(constant, run_long=run_isolated)


class Region:
    """A set of parameter settings. This base class has no parameters."""

    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], Exact] = {}
        self._reals: dict[sympy.Expr, Real] = {}

    def find_sign(self, expression: sympy.Expr) -> int:
        """The one sign that the expression has throughout the region."""
        seconds_left()
        return exact_sign(expression)

    def number(self, expression: sympy.Expr) -> Exact:
        if expression.is_Rational:
            return (
                int(expression) if expression.is_Integer else Fraction(expression.p, expression.q)
            )
        return self._reals.setdefault(expression, Real(expression, self))

    def apply(self, function: _Operation, *numbers: Exact) -> Exact:
        key = (function, *numbers)
        result = self._results.get(key)
        if result is None:
            seconds_left()
            if len(self._results) > MAX_IRRATIONALS:
                raise InputError(f"the loss needs more than {MAX_IRRATIONALS:,} irrational values")
            operands = (n.expression if isinstance(n, Real) else sympy.S(n) for n in numbers)
            result = self._results[key] = self.number(function(*operands))
        return result


def _arithmetic(function: _Operation, reflected: bool = False) -> Callable[[Real, Exact], Exact]:
    def method(self: Real, other: Exact) -> Exact:
        return self.region.apply(function, *((other, self) if reflected else (self, other)))

    return method


def _comparison(compare: Callable[[Fraction | int, int], bool]) -> Callable[..., bool]:
    def method(self: Real, other: Exact) -> bool:
        gap = self if type(other) is int and other == 0 else self - other
        return compare(gap.sign if isinstance(gap, Real) else gap, 0)

    return method


class Real:
    """A region keeps one for each expression, so identity can serve as the hash."""

    def __init__(self, expression: sympy.Expr, region: Region) -> None:
        self.expression = expression
        self.region = region

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(operator.sub, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)

    __hash__ = object.__hash__

    @cached_property
    def sign(self) -> int:
        return self.region.find_sign(self.expression)

    @cached_property
    def enclosed(self) -> Enclosed | None:
        if self.expression.free_symbols:
            return None
        with suppress(UndecidedError):
            values = intervals.enclose(self.expression, {}, 256) * GRAIN
            if abs(values).b < _LARGEST_ENCLOSED:
                return Enclosed(int(values.a) - 1, int(values.b) + 1, lambda: self)
        return None

    def __neg__(self) -> Exact:
        return self.region.apply(operator.neg, self)

    def __abs__(self) -> Exact:
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __str__(self) -> str:
        return str(self.expression)

    def approximation(self) -> Fraction:
        """Good to about 40 digits. It guides searches and labels pictures, and decides nothing."""
        close = self.region.apply(_rounded, self)
        assert not isinstance(close, Real)
        return Fraction(close)


def exactly(constant: sympy.Expr) -> Exact:
    """A number that is compared rigorously, where sympy would use floats."""
    return Region().number(constant)


def _rounded(expression: sympy.Expr) -> sympy.Rational:
    """From an enclosure, which reuses the parts of long sums, unless they cancel too much."""
    with suppress(UndecidedError):
        values = intervals.enclose(expression, {}, 256)
        if values.delta * 10**45 < abs(values).a:
            return sympy.Rational(sympy.Float(values.mid._mpi_[0], 40))
    return sympy.Rational(expression.evalf(40))
