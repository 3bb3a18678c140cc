"""Reversals that hold for every loss that a matrix of rounded costs may stand for."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import z3

from verifier.core.exact import ratio_text
from verifier.core.loss_conditions import Rows
from verifier.engines.smt import solve
from verifier.losses.reversal import Pair, pair_variables, read_pair

# How far each rounded cost may be from the one that was meant, by row and column from 0.
type Doubts = Mapping[tuple[int, int], Fraction]


def is_clear_violation(rows: Rows, doubts: Doubts, y: int, k: int) -> bool:
    """Whether condition (7) fails at the cell by more than rounding can explain."""
    corners = [(y - 1, k), (y, k - 1), (y - 1, k - 1), (y, k)]
    a, b, c, d = (rows[row][column] for row, column in corners)
    return bool(a + b - c - d + sum(doubts.get(cell, 0) for cell in corners) < 0)


def _risk(
    rows: Rows, doubts: Doubts, chances: Sequence[Fraction], label: int, side: int
) -> Fraction:
    """The most that predicting the label may cost if `side` is 1, and the least if it is -1."""
    used = ((y, chance) for y, chance in enumerate(chances) if chance)
    costs = (chance * (rows[y][label] + side * doubts.get((y, label), 0)) for y, chance in used)
    return sum(costs, Fraction(0))


def is_clear_reversal(rows: Rows, doubts: Doubts, pair: Pair, cut: int, actions: int) -> bool:
    """Whether the lower distribution surely gets one of the ordered `actions` after the first
    `cut`, and the upper one surely gets one of those first."""
    lower, upper = (side.probabilities for side in pair)
    first = range(cut)
    rest = range(cut, len(rows[0]))

    def best(chances: Sequence[Fraction], labels: range, side: int) -> Fraction:
        return min(_risk(rows, doubts, chances, label, side) for label in labels)

    high = best(lower, range(cut, actions), 1)
    if actions in rest and _risk(rows, doubts, lower, actions, -1) < high:  # it may be rejected
        return False
    return high < best(lower, first, -1) and best(upper, first, 1) <= best(upper, rest, -1)


def clear_reversal(rows: Rows, doubts: Doubts, cut: int, actions: int) -> Pair | None:
    """A pair on which the label surely goes from `cut` + 1 down to `cut`, if z3 finds one."""
    lower, upper, premises = pair_variables(len(rows))

    def risk(chances: Sequence[z3.ArithRef], label: int, side: int) -> z3.ArithRef:
        costs = (row[label] + side * doubts.get((y, label), 0) for y, row in enumerate(rows))
        return z3.Sum([p * z3.RealVal(ratio_text(c)) for p, c in zip(chances, costs, strict=True)])

    high = risk(lower, cut, 1)
    low = risk(upper, cut - 1, 1)
    columns = len(rows[0])
    premises += [high < risk(lower, label, -1) for label in (*range(cut), *range(actions, columns))]
    premises += [low < risk(upper, label, -1) for label in range(cut, columns)]
    model = solve(premises)
    return None if model is None else read_pair(model, len(rows))
