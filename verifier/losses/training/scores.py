"""Losses on threshold scores or on one score, which are sums of problems in one variable.

A decision is a number for each class. The lowest minimiser passes a point just if the mean of
those numbers under the class distribution is positive.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import sympy

from verifier.losses.functions import Softplus, rightwards
from verifier.losses.pieces import Calculus, X
from verifier.losses.signs import Signs
from verifier.losses.training.terms import combination

# A function of `X` for each true class.
type Family = Sequence[sympy.Expr]
type Decision = list[sympy.Expr]


def pulls_upwards(family: Family, calculus: Calculus) -> bool:
    """Whether raising the score gains at least as much under each class as under the one before.
    The lowest minimiser then never falls as the distribution rises, by Topkis's theorem."""
    return all(
        _is_shifted_convex(lower, upper, calculus) or calculus.never_falls(lower - upper)
        for lower, upper in pairwise(family)
    )


def _is_shifted_convex(lower: sympy.Expr, upper: sympy.Expr, calculus: Calculus) -> bool:
    return bool(lower.xreplace({X: X - 1}) == upper) and calculus.is_convex(lower)


def stays_below(later: Family, earlier: Family, calculus: Calculus) -> bool:
    """Whether the lowest minimiser of one threshold is never above that of the one before, by the
    same theorem. A threshold's weight changes no minimiser, so it is divided out."""
    return any(
        all(
            calculus.never_falls(own - weight * other)
            for own, other in zip(later, earlier, strict=True)
        )
        for weight in dict.fromkeys([sympy.S.One, _weight(later[0], earlier[0], calculus.signs)])
    )


def _weight(own: sympy.Expr, other: sympy.Expr, signs: Signs) -> sympy.Expr:
    """A positive number, which is their ratio if they have one."""
    others = combination(other, signs)
    for function, factor in combination(own, signs).items():
        if function in others and signs.of_constant(factor * others[function]) > 0:
            return factor / others[function]
    return sympy.S.One


def decision_at(family: Family, point: Fraction, calculus: Calculus) -> Decision | None:
    """Minus the slope just past the point, where that alone tells the side of the minimiser."""
    decision = [-calculus.slope_right_of(function, point) for function in family]
    if all(map(calculus.is_convex, family)):
        return decision
    return decision if point == 0 and _is_a_margin_loss(family, decision, calculus) else None


def _is_a_margin_loss(family: Family, decision: Decision, calculus: Calculus) -> bool:
    """Whether a score beats its negative by the decision times one rising function. No minimiser is
    then on the wrong side, and none is 0 unless the mean decision is, as the slope there is not."""
    is_smooth_at_zero = all(
        piece.span.high != 0 for function in family for piece in calculus.pieces(function)
    )
    gains = [function.xreplace({X: -X}) - function for function in family]
    cases = list(dict.fromkeys(zip(gains, decision, strict=True)))
    shape = next((gain / size for gain, size in cases if calculus.signs.of_constant(size)), None)
    return (
        is_smooth_at_zero
        and shape is not None
        and calculus.never_falls(shape)
        and all(calculus.is_constant(gain - size * shape) for gain, size in cases)
    )


def chained_decisions(families: Sequence[Family], signs: Signs) -> list[Decision] | None:
    """For logistic terms in which each threshold sees just what has passed the one before. The
    product of the first sigmoids is then one ratio of means, which is compared with a half."""
    decisions = []
    # For each class, the weight that the product has in its numerator and in its denominator.
    passed: Sequence[sympy.Expr] = []
    whole: Sequence[sympy.Expr] = []
    for family in families:
        weights = [_logistic_weights(function, signs) for function in family]
        if None in weights:
            return None
        passing, seen = zip(*weights, strict=True)
        scale = _positive_ratio(seen, passed, signs) if passed else sympy.S.One
        if scale is None:
            return None
        whole = [scale * weight for weight in whole or seen]
        passed = passing
        decisions.append([2 * part - total for part, total in zip(passed, whole, strict=True)])
    return decisions


def _logistic_weights(function: sympy.Expr, signs: Signs) -> tuple[sympy.Expr, sympy.Expr] | None:
    """a and a + b, if it is a·log(1 + exp(-s)) + b·log(1 + exp(s)). Neither is negative, since the
    function is bounded below."""
    parts = combination(rightwards(function), signs)
    if not parts.keys() <= {Softplus(X), X, sympy.S.One}:
        return None
    return -parts.get(X, sympy.S.Zero), parts.get(Softplus(X), sympy.S.Zero)


def _positive_ratio(
    own: Sequence[sympy.Expr], other: Sequence[sympy.Expr], signs: Signs
) -> sympy.Expr | None:
    pairs = list(zip(own, other, strict=True))
    ratio = next((top / bottom for top, bottom in pairs if signs.of_constant(bottom)), None)
    if ratio is None or signs.of_constant(ratio) <= 0:
        return None
    return None if any(signs.of_constant(top - ratio * bottom) for top, bottom in pairs) else ratio


def are_nested(decisions: Sequence[Decision], signs: Signs) -> bool:
    """Whether none is ever positive unless the one before is: it is at most a multiple of that."""
    for earlier, later in pairwise(decisions):
        pairs = list(zip(later, earlier, strict=True))
        ratios = (own / other for own, other in pairs if signs.of_constant(other) > 0)
        if not any(
            signs.of_constant(ratio) >= 0
            and all(signs.of_constant(own - ratio * other) <= 0 for own, other in pairs)
            for ratio in dict.fromkeys([sympy.S.One, sympy.S.Zero, *ratios])
        ):
            return False
    return True
