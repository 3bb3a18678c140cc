"""The check `empty-input`, which runs only if it is declared."""

import numpy as np
import pytest
from conforming import as_stored, recheck, run_one
from conftest import python

from verifier.conformance import Supports
from verifier.conformance.contracts import contract_names
from verifier.conformance.run import Suite

DECLARED = Supports(empty_input=True)
# The shape and type of the first two arguments.
EMPTY_ARGUMENTS = {
    "classification": "(0, 1) float32, (0,) int64",
    "distribution": "(0, 1) float32, (0,) int64",
    "quantile-1d": "(0,) float32, (0,) float32",
    "regression": "(0, 1) float32, (0,) float32",
    "regression-1d": "(0,) float32, (0,) float32",
}


def invents_a_row(X, y, *others):
    return [X.ndim]


@pytest.fixture(scope="module")
def failure():
    return as_stored(run_one(invents_a_row, "regression", "empty-input", supports=DECLARED))


def test_it_runs_only_if_declared_and_only_where_each_row_gets_an_answer():
    def contracts_with_the_check(supports):
        suites = {name: Suite(print, name, supports=supports) for name in contract_names()}
        return [
            name
            for name, suite in suites.items()
            if "empty-input" in [check.name for check in suite.checks]
        ]

    assert contracts_with_the_check(Supports()) == []
    assert contracts_with_the_check(DECLARED) == list(EMPTY_ARGUMENTS)


@pytest.mark.parametrize("contract", EMPTY_ARGUMENTS)
def test_empty_arguments_keep_their_shape_and_type_and_a_refusal_fails(contract):
    def describe(X, y, *others):
        raise ValueError(f"{X.shape} {X.dtype}, {y.shape} {y.dtype}")

    supports = Supports(empty_input=True, dtype="float32")
    result = run_one(describe, contract, "empty-input", supports=supports)
    assert (result.verdict, result.values["kind"]) == ("refuted", "refusal")
    assert result.witness["received"] == f"ValueError: {EMPTY_ARGUMENTS[contract]}"
    assert recheck(as_stored(result)).verdict == "undecided"


def test_a_refusal_is_undecided_if_empty_input_is_only_tried():
    tried = Supports(empty_input=None)
    result = run_one(lambda x, y, w: y.max(), "regression-1d", "empty-input", supports=tried)
    assert (result.verdict, "--supports empty_input=no" in result.scope) == ("undecided", True)


def test_an_empty_answer_passes_whatever_the_fewest_rows():
    supports = Supports(empty_input=True, min_rows=5, decreasing=True)
    result = run_one(
        lambda X, y, K, increasing=True: np.empty((0, K)),
        "distribution",
        "empty-input",
        supports=supports,
    )
    assert (result.verdict, result.cases) == ("sampled", 2)


def test_an_answer_that_is_not_empty_is_rechecked_and_reproduced(failure, tmp_path):
    assert failure["witness"] == {"X": [], "y": [], "w": [], "expected": [], "received": [2]}
    assert recheck(failure).verdict == "proved"
    snippet = failure["values"]["snippet"].replace("from test_conformance_empty import", "#")
    assert python("-c", f"f = lambda X, y, w: X.shape\n{snippet}", cwd=tmp_path).out == "(0, 1)\n"


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [({"received": []}, "breaks no rule"), ({"y": [1]}, "0 values"), ({"X": [[]]}, "empty")],
)
def test_an_edited_witness_is_rejected(failure, changes, complaint):
    result = recheck(failure | {"witness": failure["witness"] | changes})
    assert result.verdict == "refuted"
    assert complaint in result.scope


def test_empty_input_is_no_witness_for_another_check(failure):
    result = recheck(failure | {"id": "conform.regression.ties"})
    assert (result.verdict, "X is empty" in result.scope) == ("refuted", True)
