"""The recheck of a stored failure of conformance, honest or edited."""

import math

import implementations
import pytest
from conforming import as_stored, recheck, run_one
from forgery import DROPPED, Edit

from verifier import CertificateError
from verifier.conformance.contracts import contract_names
from verifier.results.record import UnknownIdError

ODD_VALUES = [
    *(DROPPED, None, True, False, "", "text", "nan", [], [[]], [1, [2]], {}, {"a": 1}),
    *(0, -1, 1, 3, 2_001, 10**30, 10**400, 0.1, -0.5, 5e-324, 1e308, math.nan, math.inf),
]


def paths(value, start):
    """To every part of a JSON value, and not only to its leaves."""
    if isinstance(value, dict | list):
        keys = value if isinstance(value, dict) else range(len(value))
        for key in keys:
            yield (*start, key)
            yield from paths(value[key], (*start, key))


@pytest.fixture(scope="module")
def failures():
    """An honest one of each contract."""
    found = {}
    for contract, implementation, check in implementations.WRONG:
        if contract not in found:
            found[contract] = as_stored(run_one(implementation, contract, check))
    return found


@pytest.mark.parametrize("contract", contract_names())
def test_no_edit_breaks_the_checker_or_is_confirmed_as_a_value(failures, contract):
    honest = failures[contract]
    for path in [*paths(honest["witness"], ["witness"]), *paths(honest["values"], ["values"])]:
        for value in ODD_VALUES:
            stored = Edit(path, value).apply(honest)
            result = recheck(stored)
            assert result.verdict in ("proved", "refuted"), (path, value, result.scope)
            if result.verdict == "refuted" or stored == honest:
                continue
            assert path[1] != "expected", (path, value)
            if path[0] == "values" and stored["values"].get(path[1]) is not None:
                assert path[1] in result.values["values_not_checked"], (path, value)


@pytest.mark.parametrize(
    ("contract", "changes", "complaint"),
    [
        ("regression-1d", {"x": [0, 0], "y": [0, 1], "w": [-1, 2]}, "negative"),
        ("regression-1d", {"x": [0, 0], "y": [0, 1], "w": [0, 0]}, "not all zero"),
        ("regression-1d", {"x": []}, "empty"),
        ("regression-1d", {"x": [math.nan]}, "finite"),
        ("regression-1d", {"note": 1}, "more than its contract's input"),
        ("regression", {"X": [[0], [0, 1]]}, "one length"),
        ("classification", {"X": [[0]], "y": [4]}, "from 1 to 3"),
        ("classification", {"loss_matrix": [[1, 0], [0, 1]]}, "diagonal"),
        ("classification", {"loss_matrix": [[0, 2, 1], [1, 0, 1], [2, 1, 0]]}, "must not fall"),
        ("distribution", {"X": [[0]], "y": [3], "K": 2}, "from 1 to 2"),
        ("extension", {"X": [[0]], "y": [0], "X_new": [[0]]}, "from 1 to"),
        ("extension", {"X": [[0]], "y": [1], "X_new": [[1]]}, "start with the training rows"),
        ("quantile-1d", {"level": 0}, "between 0 and 1"),
        ("quantile-1d", {"level": 1}, "between 0 and 1"),
        ("ordinal-model", {"y": [1, 1]}, "two classes"),
        ("ordinal-model", {"X": [[3], [3]], "X_new": [[3], [3]]}, "independent"),
        ("ordinal-model", {"increasing": False}, "no decreasing fit"),
        ("ordinal-model", {"second_order": [0, 0]}, "each row once"),
        ("ordinal-model", {"second_order": [1, 0]}, "only if the classes overlap"),
        (
            "ordinal-model",
            {"X": [[0], [1]], "X_new": [[0], [1], [2]], "second_order": [1, 0]},
            "only at their training rows",
        ),
        ("bayes", {"p": [0.5, 0.25], "loss_matrix": [[0, 1], [1, 0]]}, "add up to 1"),
        ("bayes", {"p": [1.5, -0.5], "loss_matrix": [[0, 1], [1, 0]]}, "between 0 and 1"),
        ("bayes", {"increasing": False}, "more than its contract's input"),
    ],
)
def test_an_input_outside_the_contract_is_no_witness(failures, contract, changes, complaint):
    honest = failures[contract]
    result = recheck(honest | {"witness": honest["witness"] | changes})
    assert result.verdict == "refuted"
    assert complaint in result.scope


@pytest.mark.parametrize(
    ("X", "y", "verdict"),
    [
        ([[at] for at in range(40)], [1 + at // 10 for at in range(40)], "proved"),
        ([[0], [1]], [1, 2], "refuted"),
        ([[at] for at in range(40)], [1 for at in range(40)], "refuted"),
        ([[at] for at in range(40)], [1 + at // 39 for at in range(40)], "refuted"),
        ([[at] for at in range(40)], [1 + at % 2 for at in range(40)], "refuted"),
        ([[at, -at] for at in range(40)], [1 + at // 10 for at in range(40)], "refuted"),
    ],
    ids=["clear", "two rows", "one class", "one outlier", "not monotone", "none comparable"],
)
def test_constant_predictions_are_wrong_only_on_clearly_monotone_data(X, y, verdict):
    stored = as_stored(run_one(implementations.ConstantEstimator, "estimator", "not-constant"))
    assert recheck(stored).verdict == "proved"
    stored["witness"] |= {"X": X, "y": y, "X_new": X, "received": [1.5 for _ in y]}
    del stored["values"]["headline"]
    assert recheck(stored).verdict == verdict


def test_a_recheck_says_only_what_the_witness_shows(failures):
    honest = failures["regression-1d"]
    result = recheck(honest)
    assert "the recorded answer to the recorded input breaks the rule" in result.statement
    assert "equal x." not in result.statement
    assert "not that any implementation gives this answer" in result.scope
    assert {"snippet", "judged_with"} <= set(result.values["values_not_checked"])


@pytest.mark.parametrize(
    "changes",
    [
        {"verdict": "sampled", "witness": None},
        {"verdict": "exhausted", "method": "exhaustive", "witness": None, "values": {}},
        {"verdict": "sampled", "witness": None, "values": {}, "cases": 0},
        {"verdict": "proved", "witness": None, "values": {}},
        {"expected": "fails"},
        {"certificate": {}},
        {"id": "conform.regression.ties"},
    ],
    ids=str,
)
def test_a_failure_cannot_be_passed_off_as_something_else(failures, changes):
    assert recheck(failures["regression-1d"] | changes).verdict == "refuted"


@pytest.mark.parametrize("name", ["conform", "conform.sorting.ties", "conform.bayes.ties"])
def test_an_unknown_id_gets_no_verdict(failures, name):
    with pytest.raises(UnknownIdError):
        recheck(failures["bayes"] | {"id": name})


def test_a_fault_of_the_solver_is_not_held_against_a_witness(failures, monkeypatch):
    def reject(certificate):
        raise CertificateError("unsound")

    monkeypatch.setattr("verifier.conformance.judging.check_certificate", reject)
    assert recheck(failures["regression"]).verdict == "error"
