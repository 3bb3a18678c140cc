"""The quick ways to build and diagnose a cost matrix, beside the plain ones."""

from fractions import Fraction as F

import pytest

from verifier import InputError, check_loss
from verifier.core import loss_conditions as conditions
from verifier.core.distribution import Distribution
from verifier.losses import reversal
from verifier.losses.diagnosis import diagnose
from verifier.losses.formula import Formula
from verifier.losses.quotients import Quotients

BY_DIFFERENCE = [
    "max(y, k) - min(y, k)",
    "2 * (y - k) if y > k else k - y",
    "min(abs(y + 1 - k), 3) / K",
    "sum(j for j in range(abs(y - k) + 1))",
    "pi * abs(y - k)",
    "sqrt(abs(y - k))",
    "abs(y - k) + (y - k == 2) * exp(-200)",
]
BY_ROWS = [
    "y",
    "max(0.9 * y - 0.9 * k, (k - y) / 10)",
    "abs(y - k) / (y + k)",
    "(y - k) ** 2 / (y * k) ** 9 - k ** -2 + (k - 3) ** 0",
    "0 if k == 3 else (y / (k - 3) if y != k or y == 1 else 1 / (y - 1))",
    "floor((y - 2 * k) / 3) - ceil(y / (2 * k - 7)) * sign(k - y)",
    "min(y, k / 2, 3) * (1 < k <= y) + (not k - 2) + 2 ** y",
    "2 ** 62 * k + 2 ** 62 * y - abs(-(2 ** 63) + 0 * k)",
    "y + k < 5",
]
BY_CELLS = ["2 ** k - y", "y * sqrt(abs(y - k))", "k > pi", "sum(y for y in range(k))"]


@pytest.mark.parametrize("text", [*BY_DIFFERENCE, *BY_ROWS, *BY_CELLS])
def test_a_matrix_and_its_diagnosis_are_those_of_the_definitions(text):
    formula = Formula(text, 5)
    rows = formula.rows({})
    matrix = formula.matrix({})
    assert matrix.by_difference == (text in BY_DIFFERENCE)
    assert isinstance(matrix.rows[0], Quotients) == (text in BY_ROWS)
    assert [list(map(str, row)) for row in matrix.rows] == [list(map(str, row)) for row in rows]

    found = diagnose(matrix)
    assert found.violations == [list(cell) for cell, slack in conditions.slacks(rows) if slack < 0]
    assert found.positive_off_diagonal == all(conditions.positive_off_diagonal(rows))
    assert found.v_shaped == all(conditions.v_shape(rows))
    assert found.convex_rows == all(bend >= 0 for row in rows for bend in conditions.bends(row))
    shifted = [rows[y][:-1] == rows[y + 1][1:] for y in range(4)]
    assert found.depends_on_difference == all(shifted)

    chances = [F(1, 4), 0, F(1, 4), F(1, 4), F(1, 4)]
    risks = [reversal.risk(rows, chances, k) for k in range(5)]
    best = [k for k, risk in enumerate(risks, 1) if risk == min(risks)]
    assert reversal.minimisers(matrix.rows, Distribution(chances)) == best


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 / (y - k - 2)", "division by zero, for y = 3 and k = 1"),
        ("y / (y + k - 9) if k > 1 else 0", "division by zero, for y = 4 and k = 5"),
        ("k / (y - 5)", "division by zero, for y = 5 and k = 1"),
        ("(y * k) ** 1000", "4,000 bits, for y = 4 and k = 5"),
    ],
)
def test_a_refusal_names_the_first_cell(text, message):
    with pytest.raises(InputError, match=message):
        check_loss(text, 5)
