"""The contract `ordinal-model`: what it demands, and what it must leave free."""

import json
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import ordinal_implementations as models
import pytest
from conforming import as_stored, recheck, run_one
from conftest import ROOT, python
from forgery import DROPPED, Edit

from verifier import check_implementation
from verifier.conformance import Command, Supports
from verifier.conformance.contracts.ordinal_model import CONTRACT
from verifier.conformance.judging import Precision
from verifier.conformance.ordinal_cases import OrdinalCase
from verifier.conformance.ordinal_inputs import OrdinalInputs
from verifier.conformance.ordinal_tables import classes_overlap, is_clearly_separated, is_trainable
from verifier.conformance.run import Suite

PROGRAM = f"""
import json, sys
sys.path.append({str(ROOT / "tests")!r})
import numpy as np
import ordinal_implementations
for line in sys.stdin:
    contract, dtype, X, y, X_new = map(np.array, json.loads(line).values())
    model = ordinal_implementations.DropsTheLastBatch().fit(X, y)
    answer = dict(predictions=model.predict(X_new), probabilities=model.predict_proba(X_new))
    print(json.dumps(dict(result=answer), default=np.ndarray.tolist), flush=True)
"""


def column(values):
    return np.array(values, dtype=float)[:, None]


def case_on_a_line(x, y, **fields):
    return OrdinalCase(X=column(x), y=np.array(y), probes=column([]), **fields)


def cases_of(name, **declared):
    (check,) = (check for check in CONTRACT.checks if check.name == name)
    return list(check.cases(OrdinalInputs(Supports(**declared), np.random.default_rng(0))))


def broken_rule(case, answer, **declared):
    fault = case.fault_in(answer, Precision.of(Supports(**declared)))
    return "none" if fault is None else fault.cause


def uniform(columns):
    return np.full((2, columns), 1 / columns).tolist()


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({}, "none"),
        ({"classes": None}, "none"),
        ({"classes": [3, 5]}, "none"),
        ({"predictions": [[3.0], [5.0]]}, "none"),
        ({"probabilities": [[1 + 1e-7, -1e-7], [0.3, 0.7000001]]}, "none"),
        ({"probabilities": uniform(3), "predictions": [4, 4]}, "none"),
        ({"probabilities": uniform(5), "predictions": [1, 2]}, "none"),
        ({"probabilities": uniform(6), "predictions": [0, 5]}, "none"),
        ({"probabilities": uniform(4), "classes": [3, 5, 7, 9], "predictions": [9, 7]}, "none"),
        ({"probabilities": uniform(1)}, "a column for each class"),
        ({"probabilities": uniform(4)}, "a column for each class"),
        ({"probabilities": uniform(3), "classes": [3, 5]}, "a column for each class"),
        ({"probabilities": [0.5, 0.5]}, "a row for each row"),
        ({"probabilities": [[0.5, 0.5]]}, "a row for each row"),
        ({"probabilities": [[1], [0.5, 0.5]]}, "the probabilities must be numbers"),
        ({"probabilities": [[1.0001, -0.0001], [1, 0]]}, "negative"),
        ({"probabilities": [[0.5, 0.4999], [1, 0]]}, "add up to 1"),
        ({"probabilities": [["nan", 1], [1, 0]]}, "finite"),
        ({"classes": [5, 3]}, "rising order"),
        ({"classes": [3, 3, 5]}, "rising order"),
        ({"classes": [3, 5, "inf"]}, "rising order"),
        ({"classes": [0, 1]}, "every training label"),
        ({"classes": [[3, 5]]}, "every training label"),
        ({"predictions": [3]}, "a prediction for each row"),
        ({"predictions": [3, 4]}, "one of the classes"),
        ({"predictions": ["low", "high"]}, "the predictions must be numbers"),
    ],
    ids=str,
)
def test_the_rules_on_one_answer(changes, rule):
    answer = {"predictions": [5, 3], "probabilities": uniform(2)} | changes
    assert rule in broken_rule(case_on_a_line([0, 1], [3, 5]), answer)


def test_negative_labels_are_not_taken_for_classes_that_start_at_one():
    answer = {"predictions": [-1, 2], "probabilities": uniform(2)}
    assert broken_rule(case_on_a_line([0, 1], [-1, 2]), answer) == "none"


def test_small_falls_from_class_to_class_add_up():
    y = np.repeat([1, 2, 3], 10)
    probabilities = np.repeat([[0.6, 0.4, 0], [0.8, 0.2, 0], [1, 0, 0]], 10, axis=0)
    answer = {"predictions": y, "probabilities": probabilities}
    assert "must follow the order" in broken_rule(case_on_a_line(y, y), answer)


def test_a_declared_tolerance_allows_more_between_two_fits():
    case = case_on_a_line([0, 0, 1, 1], [1, 2, 1, 2], second_order=np.arange(4))
    first = {"predictions": case.y, "probabilities": [[0.5, 0.5]] * 4}
    answers = {"first": first, "second": first | {"probabilities": [[0.485, 0.515]] * 4}}
    assert broken_rule(case, answers) != "none"
    assert broken_rule(case, answers, tolerance=0.01) == "none"


@pytest.mark.parametrize(
    ("rows", "chances_of_the_top", "predictions", "rule"),
    [
        (10, [0.1, 0.9], [1, 2], "none"),
        (10, [0.6, 0.4], [1, 1], "none"),
        (10, [0.7, 0.3], [1, 2], "the probabilities must follow the order"),
        (10, [0.1, 0.9], [2, 1], "the predictions must follow the order"),
        (9, [0.9, 0.1], [2, 1], "none"),
    ],
)
def test_only_a_clear_reversal_of_clear_classes_is_wrong(
    rows, chances_of_the_top, predictions, rule
):
    y = np.repeat([1, 2], rows)
    answer = {
        "predictions": np.repeat(predictions, rows),
        "probabilities": np.repeat([[1 - top, top] for top in chances_of_the_top], rows, axis=0),
    }
    assert rule in broken_rule(case_on_a_line(y, y), answer)


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({}, "none"),
        ({"probabilities": [[0.505, 0.495], [0.9, 0.1], [0.9, 0.1], [0.5, 0.5]]}, "none"),
        ({"predictions": [2, 1, 1, 2]}, "none"),
        (
            {"probabilities": [[0.52, 0.48], [0.9, 0.1], [0.9, 0.1], [0.5, 0.5]]},
            "the probabilities",
        ),
        ({"predictions": [1, 2, 1, 1]}, "a clear prediction"),
        ({"probabilities": [[0.5, 0.5, 0]] * 4}, "change the classes"),
        ({"predictions": [1, 1, 1, 7]}, "one of the classes"),
    ],
    ids=str,
)
def test_another_order_may_move_a_fit_by_rounding_and_break_a_tie(changes, rule):
    order = np.array([3, 0, 1, 2])
    probabilities = np.array([[0.9, 0.1], [0.9, 0.1], [0.5, 0.5], [0.5, 0.5]])
    first = {"predictions": [1, 1, 1, 1], "probabilities": probabilities}
    second = first | {"probabilities": probabilities[order]} | changes
    case = case_on_a_line([0, 0, 1, 1], [1, 2, 1, 2], second_order=order)
    assert rule in broken_rule(case, {"first": first, "second": second})


@pytest.mark.parametrize(
    ("X", "y", "trainable", "overlapping"),
    [
        ([[0], [0], [1], [1]], [1, 2, 1, 2], True, True),
        ([[0], [0], [1], [1]], [1, 2, 2, 2], True, False),
        ([[0], [0], [1], [1], [1]], [1, 2, 1, 2, 3], True, False),
        ([[0, 0], [0, 0], [1, 0], [1, 0], [0, 1]], [1, 2, 1, 2, 2], True, False),
        ([[0, 5], [1, 3], [2, 1]], [1, 2, 1], False, False),
        ([[-1e308], [1e308]], [1, 2], True, False),
    ],
)
def test_which_tables_can_be_trained_on_and_which_fix_the_fit(X, y, trainable, overlapping):
    table = (np.array(X, dtype=float), np.array(y))
    assert (is_trainable(*table), classes_overlap(*table)) == (trainable, overlapping)


def test_classes_are_clearly_separated_only_in_every_feature():
    y = np.repeat([1, 2], 10)
    assert is_clearly_separated(np.column_stack([y, 2 * y]), y)
    assert not is_clearly_separated(np.column_stack([y, y / 2]), y)


@pytest.mark.parametrize(
    ("x", "y", "needs"),
    [
        ([0, 0, 0, 1, 1, 1], [1, 2, 3, 1, 2, 3], {"ties"}),
        ([0, 0, 1, 1], [1, 3, 1, 3], {"ties", "two_classes", "label_gaps"}),
        ([0, 1, 2], [0, 1, 2], {"shifted_labels", "separable_data"}),
    ],
)
def test_what_a_case_needs_can_be_declared(x, y, needs):
    assert case_on_a_line(x, y).needs() == needs
    declared = Supports().with_texts(dict.fromkeys(needs, "no"))
    left_out = {part.replace(" ", "_") for part in OrdinalInputs.left_out(declared)}
    assert needs - left_out <= {"ties"}


def test_dropping_rows_keeps_the_second_order_of_the_rest():
    case = case_on_a_line([0, 1, 2, 3], [1, 2, 1, 2], second_order=np.array([2, 0, 3, 1]))
    _, second = case.with_rows(np.array([0, 1, 2])).requests()
    assert second.X.ravel().tolist() == [2, 0, 1]


def test_the_habits_of_real_models_raise_no_alarm():
    supports = Supports(dtype="float32", extremes=True, min_rows=3, max_rows=500, max_features=2)
    results = check_implementation(models.Untidy, "ordinal-model", supports=supports, seed=1)
    results.assert_passed()
    assert len(results) == len(CONTRACT.checks)


def test_tight_limits_never_give_an_input_outside_the_contract():
    case = case_on_a_line([0, 1], [1, 2])
    assert case.fits(Supports())
    assert not replace(case, X=np.eye(2), probes=np.empty((0, 2))).fits(Supports())


def test_shrinking_never_leaves_the_contract():
    simpler = list(case_on_a_line([0, 0, 1, 1], [1, 2, 1, 2]).simpler())
    assert {case.flaw() for case in simpler} == {None}


def test_the_inputs_follow_the_declarations():
    assert not any("ties" in case.needs() for case in cases_of("scales", ties=False))
    assert abs(cases_of("far-rows")[0].probes).max() <= 1e4
    assert abs(cases_of("far-rows", extremes=True)[0].probes).max() > 1e29
    # With fewer rows the order is not judged, so the check must not be said to pass.
    assert cases_of("class-order", max_rows=19) == []
    random_model = Suite(print, "ordinal-model", supports=Supports(deterministic=False))
    assert "row-order" not in [check.name for check in random_model.checks]


def test_a_model_that_refuses_gaps_is_told_what_to_declare():
    class RefusesGaps(models.Cumulative):
        def find_classes(self, y):
            if np.ptp(y) >= len(set(y)):
                raise ValueError("a class is absent")
            return np.unique(y)

    results = check_implementation(RefusesGaps, "ordinal-model", supports=Supports(max_rows=200))
    (refusal,) = results.failures
    assert (refusal.id, refusal.verdict) == ("conform.ordinal-model.label-gaps", "undecided")
    assert "with --supports label_gaps=no," in refusal.scope


@pytest.fixture(scope="module")
def two_fits():
    return run_one(models.DropsTheLastBatch, "ordinal-model", "row-order")


def test_both_fits_are_shown_and_reproduced(two_fits):
    assert "received second probabilities" in two_fits.describe()
    shown = python("-c", two_fits.values["snippet"], cwd=ROOT / "tests").out
    for answer in two_fits.witness["received"].values():
        assert str(np.array(answer["probabilities"])) in shown


@pytest.mark.parametrize("part", [("second_order",), ("received",), ("received", "second")])
@pytest.mark.parametrize("value", [DROPPED, None, "text", [], [0.5], {}])
def test_a_witness_with_a_part_missing_does_not_show_a_dependence_on_order(two_fits, part, value):
    assert recheck(Edit(("witness", *part), value).apply(as_stored(two_fits))).verdict == "refuted"


def test_a_program_is_asked_twice_in_the_plain_protocol():
    result = run_one(Command([sys.executable, "-c", PROGRAM]), "ordinal-model", "row-order")
    assert result.values["cause"] == "the order of the rows must not change the probabilities"
    words = shlex.split(result.values["snippet"], comments=True)
    bar = words.index("|")
    requests = "".join(f"{request}\n" for request in words[2:bar])
    replies = subprocess.check_output(words[bar + 1 :], input=requests, text=True).splitlines()
    answers = [json.loads(reply)["result"] for reply in replies]
    assert answers == list(result.witness["received"].values())
