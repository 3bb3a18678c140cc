"""Losses that meet the paper's assumptions: a zero diagonal, positive costs off it, a V shape.

`steps[y][k]` is the size of the change in row y between the predictions k and k+1. Condition (7)
says that in each column the steps never shrink as the row moves away from k and k+1.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate

from hypothesis import strategies as st

from verifier.core.loss import Loss
from verifier.strategies._arguments import class_counts, require_at_least

type Steps = list[list[int]]
_MAX_DENOMINATOR = 4


def _loss(steps: Steps, denominator: int) -> Loss:
    rows = (
        [*reversed(list(accumulate(reversed(row[:y])))), 0, *accumulate(row[y:])]
        for y, row in enumerate(steps)
    )
    return Loss([[Fraction(cost, denominator) for cost in row] for row in rows])


def _v_shaped(draw: st.DrawFn, classes: int, max_step: int) -> Steps:
    return [
        [draw(st.integers(int(k in (y - 1, y)), max_step)) for k in range(classes - 1)]
        for y in range(classes)
    ]


def _monotone(draw: st.DrawFn, classes: int, max_step: int) -> Steps:
    steps = _v_shaped(draw, classes, max_step)
    for k in range(classes - 1):
        for y in reversed(range(k)):
            steps[y][k] += steps[y + 1][k]
        for y in range(k + 2, classes):
            steps[y][k] += steps[y - 1][k]
    return steps


def _non_monotone(draw: st.DrawFn, classes: int, max_step: int) -> Steps:
    steps = _v_shaped(draw, classes, max_step)
    cells = [(y, k) for y in range(classes - 1) for k in range(classes - 1) if y != k]
    y, k = draw(st.sampled_from(cells))
    near, far = (y + 1, y) if y < k else (y, y + 1)
    steps[near][k] = max(steps[near][k], steps[far][k] + 1)
    return steps


def _convex(draw: st.DrawFn, classes: int, max_step: int) -> Steps:
    too_high, too_low = (
        list(accumulate(draw(st.integers(int(gap == 0), max_step)) for gap in range(classes - 1)))
        for _ in range(2)
    )
    return [too_low[:y][::-1] + too_high[: classes - 1 - y] for y in range(classes)]


def _losses(
    steps: Callable[[st.DrawFn, int, int], Steps], counts: st.SearchStrategy[int], max_step: int
) -> st.SearchStrategy[Loss]:
    require_at_least("max_step", max_step, 1)

    @st.composite
    def losses(draw: st.DrawFn) -> Loss:
        return _loss(steps(draw, draw(counts), max_step), draw(st.integers(1, _MAX_DENOMINATOR)))

    return losses()


def v_shaped_losses(
    *, min_classes: int = 2, max_classes: int = 5, max_step: int = 9
) -> st.SearchStrategy[Loss]:
    """Any loss that meets the assumptions. Past three classes, few of these are monotone."""
    return _losses(_v_shaped, class_counts(min_classes, max_classes), max_step)


def monotone_losses(
    *, min_classes: int = 2, max_classes: int = 5, max_step: int = 9
) -> st.SearchStrategy[Loss]:
    """Losses that also meet condition (7)."""
    return _losses(_monotone, class_counts(min_classes, max_classes), max_step)


def non_monotone_losses(
    *, min_classes: int = 3, max_classes: int = 5, max_step: int = 9
) -> st.SearchStrategy[Loss]:
    """Losses that meet the assumptions but break (7), which takes three classes."""
    return _losses(_non_monotone, class_counts(min_classes, max_classes, least=3), max_step)


def convex_losses(
    *, min_classes: int = 2, max_classes: int = 5, max_step: int = 9
) -> st.SearchStrategy[Loss]:
    """Losses c(y - k) with c convex, as in (8)."""
    return _losses(_convex, class_counts(min_classes, max_classes), max_step)


def alphas(*, max_denominator: int = 24) -> st.SearchStrategy[Fraction]:
    """Fractions strictly between 0 and 1, shrinking to 1/2."""
    require_at_least("max_denominator", max_denominator, 2)
    parts = st.tuples(st.integers(2, max_denominator), st.integers(0, max_denominator - 2))
    return parts.map(lambda drawn: Fraction(1 + drawn[1] % (drawn[0] - 1), drawn[0]))


def linear_losses(
    *, min_classes: int = 2, max_classes: int = 5, max_denominator: int = 24
) -> st.SearchStrategy[Loss]:
    """The linear losses (9)."""
    counts = class_counts(min_classes, max_classes)
    return st.builds(Loss.linear, counts, alphas(max_denominator=max_denominator))
