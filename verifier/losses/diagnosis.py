"""Which of the paper's conditions a loss meets, and where it breaks them."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

import numpy as np
from msgspec.structs import replace

from verifier.core import loss_conditions as conditions
from verifier.core.errors import UndecidedError
from verifier.core.exact import ratio_text
from verifier.core.terms import Term
from verifier.losses.naming import Names
from verifier.losses.stored import CostWindow, Diagnosis, Undecided
from verifier.losses.verdict import Matrix, approximate

# Of k - y and the patch that starts at (y, k), for numbers or for `Quotients`.
type _Test = Callable[[Term, conditions.Rows], Term]

MOST_CELLS_LISTED = 1_000
_WINDOW = 24
_LONGEST_EXACT_TEXT = 7


def _settled[Answer](question: Callable[[], Answer]) -> Answer | Undecided:
    try:
        return question()
    except UndecidedError:
        return "undecided"


def _holds_everywhere(matrix: Matrix, height: int, width: int, test: _Test) -> bool:
    answers = (test(k - y, patch) for y, k, patch in matrix.patches(height, width))
    return all(answer if isinstance(answer, bool) else answer.all() for answer in answers)


def _alpha(matrix: Matrix) -> str | None:
    """The α of the linear loss that this one is a positive multiple of, if there is one."""
    too_high = matrix.comparable[0][1]
    too_low = matrix.comparable[1][0]

    def is_linear(gap: Term, patch: conditions.Rows) -> Term:
        return patch[0][0] == gap * (gap > 0) * too_high - gap * (gap < 0) * too_low

    if min(too_high, too_low) > 0 and _holds_everywhere(matrix, 1, 1, is_linear):
        return ratio_text(too_high * Fraction(1) / (too_high + too_low))
    return None


def _is_positive_off_diagonal(gap: Term, patch: conditions.Rows) -> Term:
    return (patch[0][0] > 0) | (gap == 0)


def _rises_outward(gap: Term, patch: conditions.Rows) -> Term:
    step = patch[0][1] - patch[0][0]
    return ((gap >= 0) & (step >= 0)) | ((gap < 0) & (step <= 0))


def _repeats_down_diagonal(gap: Term, patch: conditions.Rows) -> Term:
    return patch[0][0] == patch[1][1]


def _is_convex(gap: Term, patch: conditions.Rows) -> Term:
    (bend,) = conditions.bends(patch[0])
    return bend >= 0


def diagnose(matrix: Matrix) -> Diagnosis:
    of_condition_7 = Diagnosis(
        condition_7=_settled(lambda: matrix.meets_7),
        violation_count=_settled(lambda: len(matrix.violations)),
        violations=_settled(lambda: matrix.violations[:MOST_CELLS_LISTED].tolist()),
    )
    if matrix.actions != matrix.classes:
        return of_condition_7

    def holds(height: int, width: int, test: _Test) -> bool | Undecided:
        return _settled(lambda: _holds_everywhere(matrix, height, width, test))

    alpha = _settled(lambda: _alpha(matrix))
    return replace(
        of_condition_7,
        zero_diagonal=_settled(lambda: all(conditions.zero_diagonal(matrix.rows))),
        positive_off_diagonal=holds(1, 1, _is_positive_off_diagonal),
        v_shaped=holds(1, 2, _rises_outward),
        depends_on_difference=holds(2, 2, _repeats_down_diagonal),
        convex_rows=holds(1, 3, _is_convex),
        linear="undecided" if alpha == "undecided" else alpha is not None,
        alpha=None if alpha == "undecided" else alpha,
    )


def _window_start(centre: int, size: int) -> int:
    return max(0, min(centre - _WINDOW // 2, size - _WINDOW))


def cost_window(matrix: Matrix, names: Names) -> CostWindow:
    try:
        cells = matrix.violations
    except UndecidedError:
        cells = np.zeros((0, 2), dtype=int)
    shape = (len(matrix.rows), len(matrix.rows[0]))
    centre = cells[0].tolist() if len(cells) else (0, 0)
    top = _window_start(centre[0], shape[0])
    left = _window_start(centre[1], shape[1])
    rows = [
        [approximate(cost) for cost in row[left : left + _WINDOW]]
        for row in matrix.rows[top : top + _WINDOW]
    ]
    places = cells - (top + 1, left + 1)
    is_shown = ((places >= 0) & (places < _WINDOW - 1)).all(axis=1)
    scale = max(abs(cost) for row in rows for cost in row) or 1

    def text(cost: Fraction) -> str:
        if matrix.is_rational and len(ratio_text(cost)) <= _LONGEST_EXACT_TEXT:
            return str(cost)
        return f"≈{Decimal(cost.numerator) / Decimal(cost.denominator):.4g}"

    return CostWindow(
        rows=names.classes[top : top + _WINDOW],
        columns=names.actions[left : left + _WINDOW],
        texts=[[text(cost) for cost in row] for row in rows],
        shades=[[float(cost / scale) for cost in row] for row in rows],
        marks=places[is_shown].tolist(),
        is_whole=max(shape) <= _WINDOW,
    )
