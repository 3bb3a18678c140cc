"""Which of the paper's conditions a loss meets."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any

from verifier.core import loss_conditions as conditions
from verifier.core.errors import UndecidedError
from verifier.core.exact import ratio_text
from verifier.losses.verdict import Matrix, approximate

MOST_CELLS_LISTED = 1_000
_WINDOW = 24


def _settled(question: Callable[[], Any]) -> Any:
    try:
        return question()
    except UndecidedError:
        return "undecided"


def _alpha(matrix: Matrix) -> str | None:
    """The α of the linear loss that this one is a positive multiple of, if there is one."""
    rows = matrix.comparable
    high, low = rows[0][1], rows[1][0]
    is_linear = min(high, low) > 0 and all(
        cost == (high * (k - y) if k > y else low * (y - k))
        for y, row in enumerate(rows)
        for k, cost in enumerate(row)
    )
    return ratio_text(high * Fraction(1) / (high + low)) if is_linear else None


def diagnose(matrix: Matrix) -> dict[str, Any]:
    rows = matrix.comparable
    questions: dict[str, Callable[[], Any]] = {
        "zero_diagonal": lambda: all(conditions.zero_diagonal(rows)),
        "positive_off_diagonal": lambda: all(conditions.positive_off_diagonal(rows)),
        "v_shaped": lambda: all(conditions.v_shape(rows)),
        "condition_7": lambda: not matrix.violations,
        "violation_count": lambda: len(matrix.violations),
        "violations": lambda: [list(cell) for cell in matrix.violations[:MOST_CELLS_LISTED]],
        "depends_on_difference": lambda: all(
            cost == later
            for row, following in pairwise(rows)
            for cost, later in zip(row, following[1:], strict=False)
        ),
        "convex_rows": lambda: all(bend >= 0 for row in rows for bend in conditions.bends(row)),
        "linear": lambda: _alpha(matrix) is not None,
    }
    answers = {name: _settled(question) for name, question in questions.items()}
    return answers | ({"alpha": _alpha(matrix)} if answers["linear"] is True else {})


def heat_map(matrix: Matrix, names: list[str]) -> dict[str, Any]:
    """What the report draws: the whole matrix, or a window of it at the first violation."""
    cells = _settled(lambda: matrix.violations)
    cells, size = [] if cells == "undecided" else cells, len(matrix.rows)
    top, left = (max(0, min(at - _WINDOW // 2, size - _WINDOW)) for at in (cells or [(0, 0)])[0])
    rows = [
        [approximate(c) for c in row[left : left + _WINDOW]]
        for row in matrix.rows[top : top + _WINDOW]
    ]
    scale = max(abs(cost) for row in rows for cost in row) or 1

    def text(cost: Any) -> str:
        is_short = matrix.is_rational and len(ratio_text(cost)) <= 7
        if is_short:
            return str(cost)
        return f"≈{Decimal(cost.numerator) / Decimal(cost.denominator):.4g}"

    return {
        "rows": names[top : top + _WINDOW],
        "columns": names[left : left + _WINDOW],
        "texts": [[text(cost) for cost in row] for row in rows],
        "shades": [[float(cost / scale) for cost in row] for row in rows],
        "marks": [
            [y - 1 - top, k - 1 - left]
            for y, k in cells
            if 0 < y - top < _WINDOW and 0 < k - left < _WINDOW
        ],
        "is_whole": size <= _WINDOW,
    }
