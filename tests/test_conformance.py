import json
import shlex
import shutil
import sys
from dataclasses import replace

import implementations
import pytest
from conforming import as_stored, recheck, run_one
from conftest import ROOT, python
from forgery import Edit
from ordinal_implementations import WITNESS_ROWS

from verifier import InputError, check_implementation
from verifier.conformance import Command, Supports, adapters, contracts
from verifier.conformance.contract import Check
from verifier.conformance.contracts import contract_names, load_contract
from verifier.conformance.run import Suite
from verifier.core.time_limit import NEVER, current_deadline, within


def assert_every_check_passes(implementation, contract):
    """A check that tries no input gives no result, so passing results alone show little."""
    results = check_implementation(implementation, contract)
    results.assert_passed()
    supports = Supports.of(implementation)
    checks = [check.name for check in load_contract(contract).checks if check.applies(supports)]
    assert [result.id for result in results] == [f"conform.{contract}.{name}" for name in checks]
    assert all(result.cases >= 2 for result in results)


def name_of(value):
    return getattr(value, "__name__", value)


@pytest.mark.parametrize(("contract", "implementation"), implementations.RIGHT, ids=name_of)
def test_our_own_solvers_conform(contract, implementation):
    assert_every_check_passes(implementation, contract)


@pytest.mark.parametrize("adapter", [adapters.scipy_isotonic, adapters.sklearn_isotonic])
def test_no_false_alarm_in_float64(adapter):
    assert_every_check_passes(adapter, "regression-1d")


@pytest.mark.parametrize(
    ("contract", "implementation", "check"), implementations.WRONG, ids=name_of
)
def test_each_bug_is_caught_with_a_small_witness(contract, implementation, check):
    result = run_one(implementation, contract, check)
    assert result.values["kind"] == "wrong value"
    most_rows = WITNESS_ROWS.get(implementation, 6)
    assert len(result.witness.get("y") or result.witness["p"]) <= most_rows
    assert recheck(as_stored(result)).verdict == "proved"


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_rare_bug_is_not_caught_by_luck(seed):
    result = run_one(implementations.greedy_pooling, "regression", "random-cases", seed=seed)
    assert result.verdict == "refuted"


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
    assert recheck(as_stored(result)).verdict == "undecided"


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
    results = check_implementation(fit, "regression-1d", supports=declared)
    assert results
    assert "conform.regression-1d.row-order" in [result.id for result in results]
    assert "the check ties" in results[0].values["left_out"]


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
        Suite(implementations.regression, "regression-1d", known_failures={"ties": ""})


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
    shown = python("-c", failure["values"]["snippet"], cwd=tmp_path).out.splitlines()[-1]
    assert list(map(float, shown.strip("[]").split())) == failure["witness"]["received"]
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
    assert_every_check_passes(program, "regression-1d")


def test_a_program_that_breaks_the_protocol():
    program = Command(shlex.join([sys.executable, "-c", "print('hello')"]), Supports(max_rows=1))
    result = run_one(program, "regression-1d", "small-cases")
    assert result.values["cause"] == "each reply must be one line of the protocol"
    assert result.witness["received"] == "hello"


@pytest.mark.parametrize("answer", ["null", '{"points": NaN, "edges": 1}'])
def test_any_json_can_be_shown_and_rechecked_as_an_answer(answer):
    reply = f'{{"result": {answer}}}'
    program = Command([sys.executable, "-c", f"while input(): print({reply!r}, flush=True)"])
    result = run_one(program, "regression-1d", "small-cases")
    assert "received" in result.describe()
    assert recheck(as_stored(result)).verdict == "proved"


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["absent:fit", "--contract", "bayes"], "cannot load"),
        (["math:pi", "--contract", "bayes"], "must be a function"),
        (["math:sqrt", "--contract", "sorting"], "unknown contract"),
        (["math:sqrt", "--contract", "bayes", "--supports", "ties=maybe"], "yes or no"),
        (["math:sqrt", "--contract", "bayes", "--call-seconds", "0"], "positive number"),
        (["--command", "./absent", "--contract", "bayes"], "cannot be started"),
    ],
)
def test_bad_arguments(monocheck, arguments, phrase):
    assert monocheck("conform", *arguments).is_refusal(phrase)


def test_the_pytest_front_fails_with_the_witness(tmp_path):
    (tmp_path / "test_own.py").write_text(
        "from verifier.conformance import parametrize_with_checks\n"
        "def mode(p, loss):\n"
        "    return p.argmax() + 1\n"
        "@parametrize_with_checks(mode, 'bayes', known_failures={'random-cases': 'later'})\n"
        "def test_it(implementation, check):\n"
        "    check(implementation)\n"
    )
    done = python("-m", "pytest", "-k", "cases", "test_own.py", cwd=tmp_path)
    assert "REFUTED  bayes: the label must have the least expected loss" in done.out
    assert "1 failed, 1 deselected, 1 xfailed" in done.out


def test_the_enclosing_time_budget_holds():
    with within(1e-9):
        results = check_implementation(implementations.bayes, "bayes", time_limit=600)
    assert [result.verdict for result in results] == ["undecided", "undecided", "undecided"]
    assert current_deadline() == NEVER


def test_too_few_rows_do_not_oblige_an_estimator_to_vary():
    constant = implementations.ConstantEstimator
    results = check_implementation(constant, "estimator", supports=Supports(max_rows=3))
    assert results
    assert "the check not-constant" in results[0].values["left_out"]


def test_adding_a_check_does_not_reseed_the_others(monkeypatch, tmp_path):
    def drawn_inputs(seed):
        log = tmp_path / "calls.txt"
        log.write_text("")

        def fit(x, y, w):
            with log.open("a") as stream:
                print(x, y, file=stream)
            return adapters.scipy_isotonic(x, y, w)

        assert run_one(fit, "regression-1d", "row-order", seed=seed)
        return log.read_text()

    before = drawn_inputs(1)
    assert before != drawn_inputs(2)
    contract = load_contract("regression-1d")
    checks = [Check("new", "on anything", lambda inputs: inputs.mixed()), *contract.checks]
    monkeypatch.setattr(contracts.regression_1d, "CONTRACT", replace(contract, checks=checks))
    assert drawn_inputs(1) == before


def test_a_check_draws_the_same_in_every_process(tmp_path):
    program = (
        "from verifier.conformance import contract, search\n"
        "print(search.generator(contract.Check('ties', '', list), seed=1).random())"
    )
    first, second = (python("-c", program, cwd=tmp_path, PYTHONHASHSEED=n) for n in (1, 2))
    assert float(first.out) == float(second.out)


def test_each_contract_is_named_as_its_file_and_has_a_right_and_a_wrong_implementation():
    names = contract_names()
    assert [load_contract(name).name for name in names] == names
    assert {contract for contract, _ in implementations.RIGHT} == set(names)
    assert {contract for contract, _, _ in implementations.WRONG} == set(names)


def test_the_help_lists_the_contracts_without_loading_them(tmp_path):
    program = (
        "import sys, verifier.cli\n"
        "verifier.cli.main(['conform', '--help'])\n"
        "sys.exit('numpy' in sys.modules or 'hypothesis' in sys.modules)"
    )
    done = python("-c", program, cwd=tmp_path)
    assert done.code == 0
    assert "estimator" in done.out


@pytest.mark.parametrize("contract", contract_names())
def test_the_worker_process_loads_nothing_of_ours(contract):
    def report_modules(*arguments: Supports) -> OnlyForTypeCheckers:  # noqa: F821
        raise RuntimeError([name for name in ("verifier", "hypothesis") if name in sys.modules])

    result = run_one(report_modules, contract, "small-cases")
    assert result.witness["received"] == "RuntimeError: []"


TOY_CONTRACT = """
from dataclasses import dataclass, replace

import numpy as np

from verifier.conformance.case import Case
from verifier.conformance.contract import Check, Contract, Inputs
from verifier.conformance.judging import Demands
from verifier.core.errors import require


@dataclass(frozen=True, eq=False, kw_only=True)
class RankCase(Case):
    values: np.ndarray
    k: int

    @classmethod
    def read(cls, stored):
        case = cls(values=stored.vector("values"), k=stored.value("k", int))
        require(0 <= case.k < case.size, "k must be a place among the values")
        return case

    @property
    def size(self):
        return len(self.values)

    def arguments(self):
        return {"values": self.values, "k": self.k}

    def demands(self, precision):
        right = np.sort(self.values)[self.k]
        return Demands(right, (), lambda answer: [("it must have rank k", answer == right)])

    def simpler(self):
        if self.size > self.k + 1:
            yield replace(self, values=self.values[1:])


def shuffled(inputs):
    return [RankCase(values=inputs.rng.permutation(9), k=k) for k in range(9)]


CONTRACT = Contract(
    name="kth-least",
    demand="returns the value of rank k",
    source="folklore",
    case=RankCase,
    inputs=Inputs,
    checks=[Check("shuffled", "on shuffled values", shuffled)],
)
"""


def test_a_new_contract_takes_one_file(monocheck, monkeypatch, tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/kth_least.py").write_text(TOY_CONTRACT)
    monkeypatch.setattr(contracts, "__path__", [*contracts.__path__, str(tmp_path / "contracts")])
    (tmp_path / "ranks.py").write_text(
        "def right(values, k):\n"
        "    return sorted(values)[k]\n"
        "def wrong(values, k):\n"
        "    return sorted(values)[-1 - k]\n"
    )
    assert monocheck("conform", "ranks:right", "--contract=kth-least").code == 0
    done = monocheck("conform", "ranks:wrong", "--contract=kth-least", "--json")
    (failure,) = done.results
    assert done.code == 1
    assert failure["values"]["headline"] == "kth-least: it must have rank k (2 rows, shrunk from 9)"
    shown = python("-c", failure["values"]["snippet"], cwd=tmp_path)
    assert float(shown.out) == failure["witness"]["received"]
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    mended = Edit(("witness", "received"), failure["witness"]["expected"]).apply(failure)
    assert recheck(mended).verdict == "refuted"
