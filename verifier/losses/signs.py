"""The sign of an expression throughout an open interval, shown exactly or not at all."""

import math
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

import sympy

from verifier.core.errors import UndecidedError
from verifier.core.time_limit import seconds_left
from verifier.engines.intervals import End, enclose
from verifier.losses.functions import Softplus, Switch, rightwards
from verifier.losses.reals import Region

_HIGHEST_DEGREE = 24
_MOST_PARTS = 200
_MOST_REMEMBERED = 20_000
_MOST_OPERATIONS_TO_REWRITE = 300


class Span(NamedTuple):
    """The numbers strictly between two rational or infinite ends."""

    low: End
    high: End

    @property
    def middle(self) -> Fraction:
        """Of an unbounded span, a point that gets further out as the span does."""
        if self.low == -math.inf:
            return Fraction(0) if self.high == math.inf else _beyond(self.high, -1)
        if self.high == math.inf:
            return _beyond(self.low, 1)
        return (Fraction(self.low) + Fraction(self.high)) / 2

    def halves(self) -> tuple[Span, Span]:
        middle = self.middle
        return Span(self.low, middle), Span(middle, self.high)


def _beyond(end: End, direction: int) -> Fraction:
    return Fraction(end) + direction * max(Fraction(1), abs(Fraction(end)))


UNIT = Span(Fraction(0), Fraction(1))
LINE = Span(-math.inf, math.inf)


class Sign(NamedTuple):
    """`side` is 1 for "at least 0", -1 for "at most 0", and 0 for "always 0"."""

    side: int
    is_strict: bool


ZERO = Sign(0, is_strict=False)
POSITIVE = Sign(1, is_strict=True)


class Signs:
    """Every variable runs over the span, and every other symbol is a parameter of the region."""

    def __init__(self, region: Region, variables: Iterable[sympy.Symbol]) -> None:
        self.region = region
        self.variables = set(variables)
        self.of = cache(self._of)
        self.of_constant = cache(self._of_constant)

    def varies(self, expression: sympy.Expr) -> bool:
        return not expression.is_Rational and bool(expression.has_xfree(self.variables))

    def _of_constant(self, constant: sympy.Expr) -> int:
        if constant.is_Rational:
            return int(constant.p > 0) - int(constant.p < 0)
        return self.region.find_sign(constant)

    def is_never_negative(self, expression: sympy.Expr, span: Span) -> bool:
        sign = self.of(expression, span)
        return sign is not None and sign.side >= 0

    def is_never_zero(self, expression: sympy.Expr, span: Span) -> bool:
        sign = self.of(expression, span)
        return sign is not None and sign.is_strict

    def is_smooth(self, expression: sympy.Expr, span: Span) -> bool:
        """Of one without choices: whether no root, divisor or logarithm in it meets 0."""
        powers = expression.atoms(sympy.Pow)
        bases = [power.base for power in powers if not (power.exp.is_Integer and power.exp > 0)]
        inner = [*bases, *(log.args[0] for log in expression.atoms(sympy.log))]
        return all(self.is_never_zero(part, span) for part in inner if self.varies(part))

    def _of(self, expression: sympy.Expr, span: Span) -> Sign | None:
        """`None` if it has both signs, or if that could not be ruled out."""
        if not self.varies(expression):
            side = self.of_constant(expression)
            return Sign(side, is_strict=side != 0)
        seconds_left()
        by_parts = self._by_parts(expression, span)
        symbols = expression.free_symbols
        if (by_parts and by_parts.is_strict) or len(symbols & self.variables) > 1:
            return by_parts
        symbol, *parameters = symbols
        if not parameters and _is_rational(expression, symbol):
            return _of_ratio(expression, symbol, span)
        found = by_parts if parameters else _by_intervals(expression, symbol, span) or by_parts
        if (found and found.is_strict) or (rewritten := simplified(expression)) == expression:
            return found
        if not self.varies(rewritten):
            return self.of(rewritten, span)
        return self._by_parts(rewritten, span) or found

    def _by_parts(self, expression: sympy.Expr, span: Span) -> Sign | None:
        if isinstance(expression, sympy.exp | Softplus):
            return POSITIVE
        if expression.is_Symbol:
            return _of_ratio(expression, expression, span)
        if isinstance(expression, sympy.log):
            return self.of(expression.args[0] - 1, span)
        if expression.is_Pow:
            return self._of_power(expression, span)
        if isinstance(expression, Switch) and expression.otherwise == -expression.then:
            return Sign(1, is_strict=False) if len(expression.args) == 2 else None
        if not (expression.is_Add or expression.is_Mul):
            return None
        found = [self.of(part, span) for part in expression.args]
        parts = [sign for sign in found if sign is not None]
        if len(parts) < len(found):
            return None
        if expression.is_Mul:
            return Sign(math.prod(sign.side for sign in parts), all(s.is_strict for s in parts))
        sides = {sign.side for sign in parts} - {0}
        if len(sides) > 1:
            return None
        return Sign(sum(sides), any(sign.is_strict for sign in parts))

    def _of_power(self, power: sympy.Pow, span: Span) -> Sign | None:
        base = self.of(power.base, span)
        if power.exp.is_Integer and power.exp.is_odd:
            return base
        return Sign(1, is_strict=base is not None and base.is_strict)


@lru_cache(maxsize=_MOST_REMEMBERED)
def simplified(expression: sympy.Expr) -> sympy.Expr:
    """As a product, in which terms that cancel are gone. A long expression is left alone."""
    if sympy.count_ops(expression) > _MOST_OPERATIONS_TO_REWRITE or expression.has(Switch):
        return expression
    plain = rightwards(expression)
    masks = {
        power: sympy.Dummy() for power in plain.atoms(sympy.Pow, sympy.exp) if _is_steep(power)
    }
    product = sympy.factor(sympy.cancel(sympy.together(plain.xreplace(masks))))
    return product.xreplace({mask: power for power, mask in masks.items()})


def _is_steep(power: sympy.Expr) -> bool:
    """sympy would take x**0.999 for a polynomial of degree 999 in x**0.001, and not finish."""
    numbers = power.exp.atoms(sympy.Rational)
    return any(max(abs(number.p), number.q) > _HIGHEST_DEGREE for number in numbers)


def _is_rational(expression: sympy.Expr, symbol: sympy.Symbol) -> bool:
    """Whether it is a ratio of polynomials with rational coefficients."""
    if expression.is_Pow:
        return expression.exp.is_Integer and _is_rational(expression.base, symbol)
    if expression.is_Add or expression.is_Mul:
        return all(_is_rational(part, symbol) for part in expression.args)
    return bool(expression.is_Rational or expression == symbol)


def rational_roots(expression: sympy.Expr, symbol: sympy.Symbol) -> list[Fraction]:
    """Those of its factors that are ratios of polynomials."""
    product = expression if _is_rational(expression, symbol) else simplified(expression)
    roots = set()
    for factor in sympy.Mul.make_args(product):
        if factor.has(symbol) and _is_rational(factor, symbol):
            top, _ = factor.as_numer_denom()
            roots |= sympy.Poly(top, symbol).ground_roots().keys()
    return [Fraction(root.p, root.q) for root in roots]


def _of_ratio(expression: sympy.Expr, symbol: sympy.Symbol, span: Span) -> Sign | None:
    top, bottom = (sympy.Poly(part, symbol) for part in expression.as_numer_denom())
    if top.is_zero:
        return ZERO
    scale, factors = (top * bottom).sqf_list()
    side = 1 if scale > 0 else -1
    is_strict = True
    for factor, power in factors:
        if _has_root_inside(factor, span):
            if power % 2:
                return None
            is_strict = False
        elif power % 2 and factor.eval(sympy.S(span.middle)) < 0:
            side = -side
    return Sign(side, is_strict)


def _has_root_inside(polynomial: sympy.Poly, span: Span) -> bool:
    """For one with no repeated root."""
    low, high = (None if math.isinf(end) else sympy.S(end) for end in span)
    at_ends = sum(polynomial.eval(end) == 0 for end in (low, high) if end is not None)
    return bool(polynomial.count_roots(low, high) > at_ends)


def _by_intervals(expression: sympy.Expr, symbol: sympy.Symbol, span: Span) -> Sign | None:
    pending = [span]
    sides = set()
    is_strict = True
    with suppress(UndecidedError):
        for _ in range(_MOST_PARTS):
            part = pending.pop(0)
            values = enclose(expression, {symbol: part}, where_defined=True)
            if values.a < 0 < values.b:
                pending += part.halves()
                continue
            sides.add(1 if values.a >= 0 else -1)
            is_strict &= 0 not in values
            if len(sides) > 1:
                return None
            if not pending:
                return Sign(sum(sides), is_strict)
    return None
