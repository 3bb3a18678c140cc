import json
import math
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, python, rechecked
from hypothesis import given
from hypothesis import strategies as st

from verifier import Distribution, Loss, check_loss, reference, strategies
from verifier.domains.distributions import grid_pairs
from verifier.losses import family, repair
from verifier.losses.formula import Formula
from verifier.losses.reversal import constructed_reversal, searched_reversal

ANY_LOSS = st.lists(st.tuples(*[st.integers(-1, 3)] * 3), min_size=3, max_size=3).map(Loss)


def is_reversed(loss, lower, upper):
    labels = [reference.bayes_label(side, loss) for side in (lower, upper)]
    return upper.dominates(lower) and labels[0] > labels[1]


def generated_losses(count):
    """V-shaped losses with K from 2 to 6; about half are monotone, and many are near the border."""
    rng = random.Random(0)
    for _ in range(count):
        size = rng.randint(2, 6)
        weights = [rng.randint(1, 3) for _ in range(size)]
        steps = [
            [weights[k] * (1 + abs(y - k - (y > k))) for k in range(size - 1)] for y in range(size)
        ]
        for _ in range(rng.randrange(4)):
            y, k = rng.randrange(size), rng.randrange(size - 1)
            steps[y][k] = max(int(k in (y - 1, y)), steps[y][k] + rng.randint(-4, 4))
        yield Loss(
            [[sum(row[min(y, k) : max(y, k)]) for k in range(size)] for y, row in enumerate(steps)]
        )


def test_z3_and_theorem_1_agree_on_2000_losses():
    refuted = 0
    for loss in generated_losses(2000):
        assert loss.meets_assumptions()
        result = check_loss(loss)
        assert result.method == "z3"
        assert result.verdict == ("refuted" if loss.violations() else "proved")
        if result.witness:
            refuted += 1
            assert rechecked(result)
            assert is_reversed(loss, *(Distribution(result.witness[s]) for s in ("lower", "upper")))
            assert is_reversed(loss, *constructed_reversal(loss, loss.violations()[0]))
    assert 400 < refuted < 1600


@given(ANY_LOSS)
def test_a_proof_outside_the_assumptions_survives_a_grid(loss):
    if check_loss(loss).verdict == "proved":
        assert not any(is_reversed(loss, *pair) for pair in grid_pairs(3, 6))
    else:
        assert rechecked(check_loss(loss))


def test_condition_7_is_not_the_answer_outside_the_assumptions():
    result = check_loss([[0, 0, 0], [0, 0, 1], [0, 0, 0]])
    assert (result.verdict, result.values["diagnosis"]["condition_7"]) == ("proved", False)


def test_a_witness_that_needs_the_tie_rule_says_so():
    result = check_loss([[1, 0], [0, 0]])
    assert result.witness["depends_on_tie_rule"]
    assert "ties" in result.values["explanation"]
    assert not check_loss(Loss.zero_one(3)).witness["depends_on_tie_rule"]


@given(
    strategies.v_shaped_losses(min_classes=7, max_classes=8)
    | strategies.monotone_losses(min_classes=7, max_classes=8)
)
def test_the_large_class_route_agrees_with_z3(loss):
    assert (check_loss(loss).verdict == "proved") == (searched_reversal(loss) is None)


def test_every_kind_of_input_gives_the_same_loss():
    rows = [[min(abs(y - k), 1.5) / 10 for k in range(3)] for y in range(3)]
    inputs = [rows, np.array(rows), pd.DataFrame(rows), Loss(rows), lambda y, k: rows[y - 1][k - 1]]
    witnesses = [check_loss(loss, 3).witness for loss in inputs]
    assert witnesses == witnesses[:1] * 5
    assert check_loss("min(abs(y-k), 1.5) / 10", 3).witness["lower"] == witnesses[0]["lower"]


def test_rounding_never_makes_a_verdict():
    assert check_loss("0.1 * abs(y-k)", 5).verdict == "proved"
    assert check_loss("sqrt(2) * abs(y-k)", 5).verdict == "proved"
    assert check_loss("log(2 ** abs(y-k))", 5).values["diagnosis"]["alpha"] == "1/2"
    assert check_loss("abs(y-k) ** (1 - 1e-20)", 3).verdict == "refuted"
    assert check_loss(lambda y, k: math.sqrt(abs(y - k)), 4).verdict == "refuted"
    assert check_loss(lambda y, k: 0.1 * abs(y - k), 5).verdict == "proved"


def test_the_diagnosis():
    assert check_loss(Loss.linear(4, "1/5")).values["diagnosis"]["alpha"] == "1/5"
    found = check_loss([[1, 2, 1], [0, 0, 1], [2, 1, 0]]).values["diagnosis"]
    assert not any(
        found[key] for key in ("zero_diagonal", "positive_off_diagonal", "v_shaped", "linear")
    )
    assert found["violations"] == [[1, 2]]


@pytest.mark.parametrize(
    ("expression", "span", "monotone_for", "ends"),
    [
        ("abs(y-k)**p", ("1/10", 4), [["1", "4"]], [["closed", "closed"]]),
        ("min(abs(y-k), p)", ("1/2", 10), [["4", "10"]], [["closed", "closed"]]),
        ("min(abs(y-k), p*p + 2)", (0, 3), [["sqrt(2)", "3"]], [["closed", "closed"]]),
        ("abs(y-k) if p > 1 else y != k", (0, 2), [["1", "2"]], [["open", "closed"]]),
        ("abs(y-k) + p * (p-1) * (y != k)", (-0.5, 2), [["0", "1"]], [["closed", "closed"]]),
        ("max(0, abs(y-k) - p)", (0, 9), [["0", "9"]], [["closed", "closed"]]),
    ],
)
def test_exact_ranges(expression, span, monotone_for, ends):
    found = family.survey(Formula(expression, 5), {}, {"p": tuple(map(F, map(str, span)))})
    assert (found.spans["monotone_for"], found.spans["end_points"]) == (monotone_for, ends)
    assert found.spans["undecided_for"] == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_comment_ends_with_its_line(line_end):
    result = check_loss(f"abs(y-k)  # distance{line_end}+ 5*(y != k)  # any mistake", 3)
    assert result.verdict == "refuted"
    assert result.values["matrix"] == check_loss("abs(y-k) + 5*(y != k)", 3).values["matrix"]
    assert rechecked(result)


def test_a_transcendental_end_point_is_enclosed():
    result = check_loss("abs(y-k) ** log(p)", 3, parameters={"p": (2, 3)})
    ((low, high),) = result.values["undecided_for"]
    assert F(low) < math.e < F(high) < F(low) + F(1, 10**11)
    assert result.values["monotone_for"] == [[high, "3"]]
    assert result.values["end_points"] == [["enclosed", "closed"]]
    assert rechecked(result)


def test_ranges_outside_the_assumptions_agree_with_single_values():
    formula = Formula("min(1, max(0, abs(y-k) - p))", 4)
    found = family.survey(formula, {}, {"p": (F(0), F(4))}).spans
    assert found["monotone_for"]
    assert found["not_monotone_for"]
    for key, verdict in (("monotone_for", "proved"), ("not_monotone_for", "refuted")):
        for (low, high), step in product(found[key], range(1, 8)):
            inside = F(low) + (F(high) - F(low)) * step / 8
            assert check_loss(formula.text, 4, parameters={"p": inside}).verdict == verdict


@pytest.mark.parametrize(
    ("expression", "verdict"),
    [
        ("a * max(y-k, 0) + b * max(k-y, 0)**2", "proved"),
        ("min(abs(y-k), 2.99 + (a - 1.3)**2 + (b - 1.7)**2)", "refuted"),
        ("a * abs(y-k) ** b", "undecided"),
    ],
)
def test_several_parameters(expression, verdict):
    result = check_loss(expression, 4, parameters={"a": (1, 2), "b": (1, 2)})
    assert result.verdict == verdict
    if result.witness:
        assert rechecked(result)


@given(ANY_LOSS)
def test_no_whole_number_loss_is_nearer_than_the_repair(loss):
    def distance(other):
        return int(abs(other - loss.scaled.numerators).sum())

    repaired, floor = repair.nearest_monotone(loss), repair.repair_floor(loss)
    assert repaired.is_monotone()
    assert min(cost for row in repaired.rows for cost in row if cost) >= floor
    a, b, c, d, e, f = np.indices((5,) * 6).reshape(6, -1) + int(floor)
    candidates = np.array([[0 * a, a, b], [c, 0 * a, d], [e, f, 0 * a]]).T.swapaxes(1, 2)
    candidates = candidates[(b >= a + d) & (e >= c + f)]
    nearest = min(map(distance, candidates), default=math.inf)
    assert (
        sum(abs(x - y) for x, y in zip(sum(repaired.rows, ()), sum(loss.rows, ()), strict=True))
        <= nearest
    )


def test_a_repair_is_exact_where_floats_are_too_coarse():
    rows = [[0, 10**30, 2 * 10**30 - 1], [10**30, 0, 10**30], [2 * 10**30, 10**30, 0]]
    assert check_loss(rows, repair=True).values["total_change"] == "1"


def test_a_monotone_loss_comes_back_unchanged():
    values = check_loss("max(0, abs(y-k) - 1)", 3, repair=True).values
    assert (values["changed_cells"], values["repaired"][0]) == ([], ["0", "0", "1"])


def test_the_command_and_its_recheck(monocheck, tmp_path):
    assert monocheck("loss", "--expr", "(y-k)^2", "--classes", 3).code == 0
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    done = monocheck("loss", "--expr", "y != k", "--classes", 3, "--repair", "--json")
    bounds = done.results[0]["values"]["consequences"]["label_bounds"]
    assert (done.code, bounds["witness"]["sample"]["points"]) == (1, 2)
    page = (tmp_path / "reports/latest/report.html").read_text(encoding="utf-8")
    assert 'class="heat"' in page
    assert 'class="simplex"' in page
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    for change in ({"expression": "abs(y-k)"}, {"lower_label": 1}, {"upper": ["1", "0", "0"]}):
        document = json.loads(done.out)
        document["results"][0]["witness"] |= change
        (tmp_path / "edited.json").write_text(json.dumps(document))
        assert monocheck("recheck", "edited.json").code == 1


@pytest.mark.parametrize(
    ("expression", "phrase"),
    [
        ("9**9**9", "'9**9**9' at column 1"),
        ("1 + __import__('os').getpid()", "at column 5 of the expression: not allowed"),
        ("y.real", "not allowed"),
        ("[y][0]", "not allowed"),
        ("x + 1", "unknown name"),
        ("|y-k|", "write abs(x)"),
        ("1 / (y-k)", "division by zero, for y = 1 and k = 1"),
        ("(y-k) ** 0.5", "use abs()"),
        ("exp(exp(exp(9)))", "exponent"),
        ("1e999999", "supported range"),
        ("-" * 500 + "y", "nested"),
        ("y+" * 2000 + "y", "longer than"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_expressions(monocheck, expression, phrase):
    assert monocheck("loss", f"--expr={expression}", "--classes", 3).is_refusal(phrase)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--param", "p=2:1"], "from low to high"),
        (["--param", "p"], "NAME=VALUE"),
        (["--param", "p=1:2", "--param", "q=1"], "does not use the parameter 'q'"),
        (["--param", "p=1:2", "--repair"], "single value"),
        (["--param", "p=1/2", "--repair"], "irrational"),
    ],
)
def test_bad_options(monocheck, options, phrase):
    assert monocheck("loss", "--expr", "abs(y-k)**p", "--classes", 3, *options).is_refusal(phrase)


def test_the_table_in_the_docs_is_current():
    table = python(
        ROOT / "examples/loss_table.py", cwd=ROOT, PYTHONIOENCODING="utf-8", PYTHONSAFEPATH=1
    ).out
    assert table.count("\n") > 13
    assert table in (ROOT / "docs/losses.md").read_text(encoding="utf-8")
