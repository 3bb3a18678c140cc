import json
import shlex
import shutil
import sys
from dataclasses import replace

import implementations
import pytest
from conftest import ROOT, python

from verifier import InputError, check_implementation
from verifier.conformance import Command, Supports, adapters, evidence
from verifier.conformance.run import Session


def run_one(implementation, contract, name, **options):
    session = Session(implementation, contract, **options)
    try:
        return session.run(next(check for check in session.checks if check.name == name))
    finally:
        session.worker.close()


def name_of(value):
    return getattr(value, "__name__", value)


@pytest.mark.parametrize(("contract", "implementation"), implementations.RIGHT, ids=name_of)
def test_our_own_solvers_conform(contract, implementation):
    check_implementation(implementation, contract).assert_passed()


@pytest.mark.parametrize("adapter", [adapters.scipy_isotonic, adapters.sklearn_isotonic])
def test_no_false_alarm_in_float64(adapter):
    check_implementation(adapter, "regression-1d").assert_passed()


@pytest.mark.parametrize(
    ("contract", "implementation", "check"), implementations.WRONG, ids=name_of
)
def test_each_bug_is_caught_with_a_small_witness(contract, implementation, check):
    result = run_one(implementation, contract, check)
    assert result.values["kind"] == "wrong value"
    assert len(result.witness.get("y") or result.witness["p"]) <= 6
    evidence.check_witness(contract, json.loads(json.dumps(result.witness)), result.values)


@pytest.mark.parametrize(
    ("implementation", "kind"),
    [
        ("refuses", "refusal"),
        ("raises", "crash"),
        ("dies", "crash"),
        ("hangs", "hang"),
        ("sorts_in_place", "changed input"),
    ],
)
def test_kinds_of_failure_are_told_apart(implementation, kind):
    seconds = 0.3 if kind == "hang" else 60
    result = run_one(
        getattr(implementations, implementation),
        "regression-1d",
        "small-cases",
        call_seconds=seconds,
    )
    assert (result.verdict, result.values["kind"]) == ("refuted", kind)


def test_unstable_and_constant_answers():
    assert (
        run_one(implementations.unstable, "classification", "stability").values["kind"]
        == "unstable output"
    )
    assert (
        run_one(implementations.ConstantEstimator, "estimator", "not-constant").verdict == "refuted"
    )


def test_refusing_everything_does_not_pass():
    results = check_implementation(implementations.refuses, "regression-1d")
    assert not results
    refuted = [result for result in results if result.verdict == "refuted"]
    assert sum("same_cause_as" not in result.values for result in refuted) == 1


def test_a_refusal_that_was_not_declared_is_undecided():
    def fit(x, y, w):
        if len(set(x)) < len(x) or (w != 1).any():
            raise ValueError("no ties or weights")
        return implementations.regression(x, y, w)

    results = check_implementation(fit, "regression-1d", supports=Supports(max_rows=50))
    advice = {result.id.rpartition(".")[2]: result.scope for result in results.failures}
    assert {result.verdict for result in results.failures} == {"undecided"}
    assert "with --supports ties=no," in advice["ties"]
    assert "--supports weights=no" in advice["weights"]
    declared = Supports(max_rows=50, ties=False, weights=False)
    assert check_implementation(fit, "regression-1d", supports=declared)


def test_a_known_failure_must_fail():
    known = {"known_failures": {"small-cases": "not mended yet"}}
    assert (
        run_one(lambda x, y, w: y, "regression-1d", "small-cases", **known).status == "as expected"
    )
    assert (
        run_one(implementations.regression, "regression-1d", "small-cases", **known).status
        == "contradicted"
    )
    with pytest.raises(InputError, match="needs a reason"):
        Session(implementations.regression, "regression-1d", known_failures={"ties": ""})


def test_a_refusal_counts_only_if_the_feature_was_declared():
    declared = replace(adapters.scipy_isotonic.supports, zero_weights=True, ties=False)
    check = (adapters.scipy_isotonic, "regression-1d", "zero-weights")
    assert run_one(*check, supports=declared).values["kind"] == "refusal"
    tried = run_one(*check, supports=replace(declared, zero_weights=None))
    assert (tried.verdict, "--supports zero_weights=no" in tried.scope) == ("undecided", True)


def test_float32_finds_merged_inputs_and_the_snippet_shows_it(monocheck, tmp_path):
    (tmp_path / "merging.py").write_text(
        "import verifier\n"
        "def fit(x, y, w):\n"
        "    print('noise')\n"
        "    return verifier.isotonic_regression(x.astype(float).round(6), y, w).values\n"
    )
    options = ("--contract", "regression-1d", "--dtype", "float32", "--supports", "max-rows=99")
    done = monocheck("conform", "merging:fit", *options, "--json")
    (failure,) = (result for result in done.results if result["witness"])
    assert (done.code, failure["id"]) == (1, "conform.regression-1d.close-inputs")
    assert "more than 99 rows" in done.results[0]["values"]["left_out"]
    assert python("-c", failure["values"]["snippet"], cwd=tmp_path).code == 0
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    document = json.loads(done.out)
    document["results"] = [
        failure | {"witness": failure["witness"] | {"received": failure["witness"]["expected"]}}
    ]
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert monocheck("recheck", "edited.json").code == 1


@pytest.mark.skipif(shutil.which("node") is None, reason="Node.js is not installed")
def test_a_program_in_another_language():
    program = Command(["node", ROOT / "examples/conform/pool.js"])
    check_implementation(program, "regression-1d").assert_passed()


def test_a_program_that_breaks_the_protocol():
    program = Command(shlex.join([sys.executable, "-c", "print('hello')"]), Supports(max_rows=1))
    assert run_one(program, "regression-1d", "small-cases").values["kind"] == "crash"


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["absent:fit", "--contract", "bayes"], "cannot load"),
        (["math:pi", "--contract", "bayes"], "must be a function"),
        (["math:sqrt", "--contract", "sorting"], "unknown contract"),
        (["math:sqrt", "--contract", "bayes", "--supports", "ties=maybe"], "yes or no"),
        (["--command", "./absent", "--contract", "bayes"], "cannot be started"),
    ],
)
def test_bad_arguments(monocheck, arguments, phrase):
    assert monocheck("conform", *arguments).is_refusal(phrase)
