"""Finitely many values of α that stand for all real ones.

Under the linear loss, two labellings cost the same at α = a/b, where b is the difference between
their sums and so at most n(K-1). Between neighbouring such fractions the optima cannot change.
Nor can a comparison of α with a mean of at most n indicators.
"""

from fractions import Fraction
from functools import cache
from itertools import pairwise

from verifier.domains.numbers import farey, simplest_first

EVERY_ALPHA = "; every real α, through its breakpoints and a point between each two"


def breakpoints(points: int, classes: int) -> list[Fraction]:
    return farey(points * max(1, classes - 1))


def _mediant(low: Fraction, high: Fraction) -> Fraction:
    return Fraction(low.numerator + high.numerator, low.denominator + high.denominator)


@cache
def representatives(
    points: int, classes: int, low: Fraction = Fraction(0), high: Fraction = Fraction(1)
) -> list[Fraction]:
    """One α for each way that the problem can behave on [low, high], within (0, 1)."""
    inside = (cut for cut in breakpoints(points, classes) if low < cut < high)
    cuts = [low, *inside, high]
    candidates = {*cuts, *(_mediant(*pair) for pair in pairwise(cuts))}
    return simplest_first({alpha for alpha in candidates if 0 < alpha < 1})
