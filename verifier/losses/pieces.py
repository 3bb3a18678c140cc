"""A function of one variable as smooth pieces, and what follows from their slopes."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise

import sympy

from verifier.core.errors import UndecidedError
from verifier.engines.intervals import End
from verifier.losses.functions import Switch, Where, written_out
from verifier.losses.signs import Signs, Span, rational_roots, simplified

X = sympy.Symbol("[x]")
_MOST_REMEMBERED = 20_000


@lru_cache(maxsize=_MOST_REMEMBERED)
def slope(function: sympy.Expr) -> sympy.Expr:
    """Term by term, since many sums share their terms."""
    if not function.has(X):
        return sympy.S.Zero
    if function.is_Add:
        return sympy.Add(*map(slope, function.args))
    factor, rest = function.as_independent(X, as_Add=False)
    return function.diff(X) if factor == 1 else factor * slope(rest)


def value_at(function: sympy.Expr, point: Fraction) -> sympy.Expr:
    """Raises `UndecidedError` where substitution gives no real number."""
    value = written_out(function.xreplace({X: sympy.S(point)}))
    if value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I, Switch):
        raise UndecidedError(f"a term of the loss has no plain value at {point}")
    return value


@lru_cache(maxsize=_MOST_REMEMBERED)
def limit_at(function: sympy.Expr, end: End, side: int) -> sympy.Expr:
    """Of a smooth function, from the right if `side` is 1. It may be infinite."""
    if function.free_symbols - {X}:
        raise UndecidedError("the limit of a term of the loss may depend on a parameter")
    far = sympy.Dummy(positive=True)
    place = -side * far if math.isinf(end) else sympy.S(end) + side / far
    try:
        limit = sympy.limit(written_out(function).xreplace({X: place}), far, sympy.oo)
    except NotImplementedError, ValueError, RecursionError, sympy.PoleError:
        limit = sympy.nan
    is_real = not limit.has(sympy.nan, sympy.zoo, sympy.I, sympy.oo, -sympy.oo, sympy.Limit)
    if not is_real and limit not in (sympy.oo, -sympy.oo):
        raise UndecidedError("the limit of a term of the loss was not found")
    return limit


def value_beside(smooth: sympy.Expr, point: Fraction, side: int) -> sympy.Expr:
    """Its finite limit, which substitution may miss, as for x·log x at 0."""
    try:
        return value_at(smooth, point)
    except UndecidedError:
        return value_at(limit_at(smooth, point, side), point)


@dataclass(frozen=True)
class Piece:
    span: Span
    # Analytic on the span.
    function: sympy.Expr


class Calculus:
    """Each test says `True` only if that was shown. `UndecidedError` means that the function could
    not be cut into pieces."""

    def __init__(self, signs: Signs, span: Span) -> None:
        self.signs = signs
        self.span = span
        self.pieces = cache(self._pieces)
        self.is_convex = cache(self._is_convex)
        self.never_falls = cache(self._never_falls)
        self.is_bounded_below = cache(self._is_bounded_below)

    def _pieces(self, function: sympy.Expr) -> list[Piece]:
        pieces = self.branches(function, self.span)
        if not all(self.signs.is_smooth(piece.function, piece.span) for piece in pieces):
            raise UndecidedError("a term of the loss may have a pole or a kink")
        return pieces

    def branches(self, function: sympy.Expr, span: Span) -> list[Piece]:
        """Cut wherever a choice changes. The pieces need not be smooth."""
        switch = next((s for s in sympy.postorder_traversal(function) if _is_switch(s)), None)
        if switch is None:
            return [Piece(span, function)]
        roots = rational_roots(switch.test, X)
        cuts = sorted(root for root in roots if span.low < root < span.high)
        found = []
        for part in map(Span._make, pairwise([span.low, *cuts, span.high])):
            branch = self.branch(switch, part, switch.test)
            if branch is None:
                raise UndecidedError("a kink of the loss lies at no rational point")
            found += self.branches(function.xreplace({switch: branch}), part)
        return found

    def branch(self, switch: Switch, span: Span, test: sympy.Expr) -> sympy.Expr | None:
        """The one that it takes throughout the span. `test` is its own, in any spelling."""
        sign = self.signs.of(test, span)
        if sign is None:
            return None
        if sign.side <= 0:
            return switch.otherwise
        return switch.then if sign.is_strict or not isinstance(switch, Where) else None

    def _is_zero(self, constant: sympy.Expr) -> bool:
        return self.signs.of_constant(constant) == 0

    def is_continuous(self, function: sympy.Expr) -> bool:
        for left, right in pairwise(self.pieces(function)):
            joint = Fraction(left.span.high)
            middle = value_at(function, joint)
            if not all(self._is_zero(value_at(p.function, joint) - middle) for p in (left, right)):
                return False
        return True

    def _never_falls(self, function: sympy.Expr) -> bool:
        return self.is_continuous(function) and all(
            self.signs.is_never_negative(slope(piece.function), piece.span)
            for piece in self.pieces(function)
        )

    def _is_convex(self, function: sympy.Expr) -> bool:
        pieces = self.pieces(function)
        for left, right in pairwise(pieces):
            joint = Fraction(left.span.high)
            jump = value_beside(slope(right.function), joint, 1)
            jump -= value_beside(slope(left.function), joint, -1)
            if self.signs.of_constant(jump) < 0:
                return False
        return self.is_continuous(function) and all(
            self.signs.is_never_negative(slope(slope(piece.function)), piece.span)
            for piece in pieces
        )

    def is_constant(self, function: sympy.Expr) -> bool:
        return self.is_continuous(function) and all(
            self.is_nothing(slope(piece.function)) for piece in self.pieces(function)
        )

    def is_nothing(self, smooth: sympy.Expr) -> bool:
        rest = smooth if smooth == 0 else simplified(smooth)
        return not self.signs.varies(rest) and self._is_zero(rest)

    def slope_right_of(self, function: sympy.Expr, point: Fraction) -> sympy.Expr:
        piece = next(piece for piece in self.pieces(function) if point < piece.span.high)
        return value_beside(slope(piece.function), point, 1)

    def _is_bounded_below(self, function: sympy.Expr) -> bool:
        pieces = self.pieces(function)
        return self.is_continuous(function) and not (
            self._sinks(pieces[0].function, self.span.low, 1)
            or self._sinks(pieces[-1].function, self.span.high, -1)
        )

    def _sinks(self, smooth: sympy.Expr, end: End, side: int) -> bool:
        """Whether it tends to minus infinity. Most often no single term does."""
        for term in sympy.Add.make_args(smooth):
            factor, rest = term.as_independent(X, as_Add=False)
            if (
                rest.has(X)
                and limit_at(rest, end, side) * self.signs.of_constant(factor) == -sympy.oo
            ):
                factor, rest = sympy.factor_terms(smooth).as_independent(X, as_Add=False)
                return bool(limit_at(rest, end, side) * self.signs.of_constant(factor) == -sympy.oo)
        return False


def _is_switch(node: sympy.Expr) -> bool:
    return isinstance(node, Switch)
