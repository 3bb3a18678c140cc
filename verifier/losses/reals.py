"""Exact real numbers that are not rational, or that depend on parameters.

They compare through their `Region`, so the code written for fractions runs on them unchanged.
"""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy

from verifier.core.errors import InputError
from verifier.core.time_limit import seconds_left
from verifier.engines import intervals

MAX_IRRATIONALS = 100_000


class Region:
    """A set of parameter settings. This base class has no parameters."""

    def __init__(self) -> None:
        self._results: dict[tuple[Any, ...], Any] = {}
        self._reals: dict[Any, Real] = {}

    def find_sign(self, expression: Any) -> int:
        """The one sign that the expression has throughout the region."""
        seconds_left()
        return intervals.sign(expression)

    def number(self, expression: Any) -> Any:
        if expression.is_Rational:
            return (
                int(expression) if expression.is_Integer else Fraction(expression.p, expression.q)
            )
        return self._reals.setdefault(expression, Real(expression, self))

    def apply(self, function: Callable[..., Any], *numbers: Any) -> Any:
        key = (function, *numbers)
        result = self._results.get(key)
        if result is None:
            seconds_left()
            if len(self._results) > MAX_IRRATIONALS:
                raise InputError(f"the loss needs more than {MAX_IRRATIONALS:,} irrational values")
            operands = (n.expression if isinstance(n, Real) else sympy.S(n) for n in numbers)
            result = self._results[key] = self.number(function(*operands))
        return result


def _arithmetic(function: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    def method(self: "Real", other: Any) -> Any:
        return self.region.apply(function, *((other, self) if reflected else (self, other)))

    return method


def _comparison(compare: Callable[[Any, Any], bool]) -> Any:
    def method(self: "Real", other: Any) -> bool:
        gap = self if type(other) is int and other == 0 else self - other
        return compare(gap.sign if isinstance(gap, Real) else gap, 0)

    return method


class Real:
    """A region keeps one for each expression, so identity can serve as the hash."""

    def __init__(self, expression: Any, region: Region) -> None:
        self.expression, self.region = expression, region

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)

    __hash__ = object.__hash__

    @cached_property
    def sign(self) -> int:
        return self.region.find_sign(self.expression)

    def __neg__(self) -> Any:
        return self.region.apply(operator.neg, self)

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __str__(self) -> str:
        return str(self.expression)

    def approximation(self) -> Fraction:
        """Good to about 40 digits. It guides searches and labels pictures, and decides nothing."""
        close: Fraction = self.region.apply(_rounded, self)
        return close


def _rounded(expression: Any) -> Any:
    return sympy.Rational(expression.evalf(40))
