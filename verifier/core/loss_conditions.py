"""The conditions on a loss, written once for numbers, z3 terms and sympy expressions.

`rows[y][k]` is the cost of predicting class k+1 when the truth is y+1. Cells count from 1.
"""

from collections.abc import Iterator, Sequence

from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left

type Rows = Sequence[Sequence[Term]]


def zero_diagonal(rows: Rows) -> Iterator[Term]:
    return (row[y] == 0 for y, row in enumerate(rows))


def positive_off_diagonal(rows: Rows) -> Iterator[Term]:
    return (cost > 0 for y, row in enumerate(rows) for k, cost in enumerate(row) if k != y)


def outward_steps(rows: Rows) -> Iterator[Term]:
    """How much each cost grows when the prediction moves one class further from the truth."""
    for y, row in enumerate(rows):
        for k in range(len(row) - 1):
            yield row[k] - row[k + 1] if k < y else row[k + 1] - row[k]


def v_shape(rows: Rows) -> Iterator[Term]:
    return (step >= 0 for step in outward_steps(rows))


def standing_assumptions(rows: Rows) -> Iterator[Term]:
    """What every theorem assumes: a zero diagonal, positive costs off it, and the V shape."""
    yield from zero_diagonal(rows)
    yield from positive_off_diagonal(rows)
    yield from v_shape(rows)


def slacks(rows: Rows) -> Iterator[tuple[tuple[int, int], Term]]:
    """For each cell (y, k), the left side of condition (7) less its right side. There may be
    more or fewer columns than rows."""
    for y in range(1, len(rows)):
        seconds_left()
        this = rows[y - 1]
        following = rows[y]
        for k in range(1, len(this)):
            yield (y, k), (this[k] - this[k - 1]) - (following[k] - following[k - 1])


def condition_7(rows: Rows) -> Iterator[Term]:
    return (slack >= 0 for _, slack in slacks(rows))


def bends(costs: Sequence[Term]) -> Iterator[Term]:
    """Second differences. Condition (8), convexity, is that none is negative."""
    return (costs[at - 1] - 2 * costs[at] + costs[at + 1] for at in range(1, len(costs) - 1))


def rows_by_difference(costs: Sequence[Term]) -> list[list[Term]]:
    """The matrix L(y, k) = c(y - k), from c(1-K), ..., c(K-1)."""
    classes = (len(costs) + 1) // 2
    return [[costs[y - k + classes - 1] for k in range(classes)] for y in range(classes)]


def linear_cost(truth: Term, prediction: Term, alpha: Term) -> Term:
    """The linear loss (9): α for each unit too high, 1 - α for each unit too low."""
    if prediction > truth:
        return alpha * (prediction - truth)
    return (1 - alpha) * (truth - prediction)
