"""The recheck of an audit confirms honest results anywhere, and nothing false."""

import copy
import json
import shutil
import sys
from dataclasses import asdict
from functools import reduce
from itertools import chain, repeat
from operator import getitem
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import CASES, ROOT
from sklearn.tree import DecisionTreeRegressor
from test_audit import lightgbm, xgboost
from test_audit_faults import MODELS as SMALL_MODELS
from test_audit_readers import categorised

from verifier import audit_model
from verifier.audit import Domain
from verifier.audit.parts import OF_A_FALL_BY, OF_ANY_FALL
from verifier.core.errors import InputError
from verifier.core.time_limit import until
from verifier.rechecking.recheck import Recheck, read_records

INCOME = {"increasing": "income"}
# The model, the options, and the verdict.
HONEST = {
    "refuted": ("credit_model.txt", {}, "refuted"),
    "proved": ("credit_model.txt", {"domain": {"age": Domain(missing=False)}}, "proved"),
    "range": ("credit_model.txt", {"domain": {"income": ("1/3", 9)}}, "refuted"),
    "range-proved": ("credit_model.txt", {"domain": {"income": Domain(2.5, 9, True)}}, "proved"),
    "binary": ("binary", {"increasing": "x", "classes": [1, 0]}, "refuted"),
    "multiclass": ("lowest-class-gains", {"increasing": "x"}, "refuted"),
    "multiclass-proved": ("cb_sum_multiclass.json", {"increasing": 0}, "proved"),
    "words": ("lgb_pandas_words.txt", INCOME | {"data": "lgb_pandas_words.csv"}, "refuted"),
    "ordered": ("lgb_ordered_cat.txt", {"increasing": "grade"}, "refuted"),
    "ordered-proved": (
        "lgb_ordered_cat.txt",
        {"increasing": "grade", "domain": {"grade": (2, 4)}},
        "proved",
    ),
    "quantiles": ("xgb_crossing_quantiles.json", {"decreasing": 0}, "refuted"),
    "sorted-quantiles": ("sorted.json", {"decreasing": 0}, "refuted"),
    "missing": ("xgb_missing0.json", {"increasing": 0, "missing": 0}, "refuted"),
    "trees": ("xgb_early_stopped.json", {"increasing": 0, "trees": "best"}, "proved"),
}
NEVER_CHECKED = {
    *("rows_affected", "harm_is_exact", "own_scale", "largest_change", "worst_rows", "witness_row"),
    *("library", "import_check", "rows_in_region", "of_those_beside_the_threshold", "rows_in_data"),
}


@pytest.fixture(autouse=True)
def beside_models(tmp_path, monkeypatch):
    shutil.copytree(CASES / "models", tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "examples/credit_model.txt", tmp_path)
    for name, text in SMALL_MODELS.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    quantiles = json.loads((tmp_path / "xgb_crossing_quantiles.json").read_bytes())
    (tmp_path / "sorted.json").write_text(json.dumps(quantiles | {"version": [3, 4, 0]}))
    monkeypatch.chdir(tmp_path)


def hide_libraries(monkeypatch):
    for library in ("lightgbm", "xgboost", "catboost"):
        monkeypatch.setitem(sys.modules, library, None)


def audited(model, **options):
    return json.loads(json.dumps([asdict(result) for result in audit_model(model, **options)]))


def honest(name):
    model, options, _ = HONEST[name]
    return audited(model, **options)[0]


def rechecked(result):
    run = {"schema": 1, "command": "", "seed": 0, "versions": {}, "results": [result]}
    return Recheck().of_record(*read_records(run))


def unchecked(outcome):
    return set(outcome.values.get("values_not_checked", ()))


def edited(result, **values):
    """`None` removes a value."""
    merged = result["values"] | values
    return result | {"values": {key: value for key, value in merged.items() if value is not None}}


def as_proved(result):
    of_a_fall = [*OF_ANY_FALL, *OF_A_FALL_BY[result["method"]], "rows_affected", "worst_rows"]
    bare = edited(result, **dict.fromkeys(of_a_fall))
    return bare | {"verdict": "proved", "method": "exact", "witness": None}


@pytest.mark.parametrize("without_libraries", ["neither", "audit", "recheck"])
@pytest.mark.parametrize("name", HONEST)
def test_honest_results_pass_on_any_machine(monkeypatch, name, without_libraries):
    model, options, verdict = HONEST[name]
    with monkeypatch.context() as patch:
        if without_libraries == "audit":
            hide_libraries(patch)
        results = audited(model, **options)
    may_be_unchecked = set(NEVER_CHECKED)
    if without_libraries == "recheck":
        hide_libraries(monkeypatch)
        may_be_unchecked |= {"predict_gives", "predict_shows_it"}
    for result in results:
        outcome = rechecked(result)
        assert (result["verdict"], outcome.verdict) == (verdict, "proved")
        assert unchecked(outcome) <= may_be_unchecked
        assert "states_another_scope" not in outcome.values
        assert result["statement"] in outcome.statement
        assert f"{model}, sha256 {result['values']['sha256'][:12]}" in outcome.scope


def places(value, path=()):
    """Of all parts of a JSON value; in a list, only of the first and the last item."""
    keys = ()
    if isinstance(value, dict):
        keys = value
    elif isinstance(value, list) and value:
        keys = sorted({0, len(value) - 1})
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


DROPPED = object()
STRANGE = [DROPPED, None, True, -1, 10**400, 1e308, float("nan"), "", "\0", [], [[1], [1, 2]], {}]


def replacements(value):
    yield from STRANGE
    match value:
        case bool():
            yield not value
        case int() | float():
            yield from (value + 1, value + 0.25)
        case str():
            yield from (f"{value}s", "x" * 5000, "decreasing", "all", "tails", "class")
        case list():
            yield from (value[::-1], value + value)


def forgeries(result):
    parts = ["values"]
    if result["witness"]:
        parts.append("witness")
    if result["method"] == "exact":  # how many pairs a search tried follows from nothing
        parts.append("cases")
    for *outer, last in places(result):
        if (outer or [last])[0] not in parts:
            continue
        old = reduce(getitem, outer, result)[last]
        for new in replacements(old):
            forged = copy.deepcopy(result)
            holder = reduce(getitem, outer, forged)
            if new is DROPPED:
                del holder[last]
            else:
                holder[last] = new
            if forged != result:
                yield (*outer, last), forged


@pytest.mark.parametrize("name", HONEST)
def test_no_edit_breaks_the_checker_or_is_confirmed(monkeypatch, name):
    """An edit may pass only as unchecked, or as part of the problem that the recheck states."""
    hide_libraries(monkeypatch)
    result = honest(name)
    truth = rechecked(result)
    for path, forged in forgeries(result):
        try:
            outcome = rechecked(forged)
        except InputError:  # the file itself is malformed
            continue
        assert outcome.verdict != "error", (path, outcome.scope)
        if outcome.verdict != "proved":
            continue
        assert path[0] == "values", path
        is_claimed = forged["values"].get(path[1]) is not None and path[1] not in unchecked(outcome)
        is_other_problem = (outcome.statement, outcome.scope) != (truth.statement, truth.scope)
        is_same_domain = path[1] == "domains" and outcome.scope == truth.scope
        assert not is_claimed or is_other_problem or is_same_domain, (path, forged["values"])


@pytest.mark.parametrize("name", [name for name, case in HONEST.items() if case[2] == "refuted"])
def test_a_refutation_cannot_be_turned_into_a_proof(name):
    outcome = rechecked(as_proved(honest(name)))
    assert (outcome.verdict, "the proof fails" in outcome.scope) == ("refuted", True)


@pytest.mark.parametrize(("verdict", "method"), [("proved", "exact"), ("sampled", "search")])
def test_a_result_that_contradicts_itself_needs_no_model(tmp_path, verdict, method):
    flipped = honest("refuted") | {"verdict": verdict, "method": method, "witness": None}
    (tmp_path / "credit_model.txt").unlink()
    assert rechecked(flipped).verdict == "refuted"


def test_what_cannot_be_rechecked_says_why(monkeypatch, tmp_path):
    def reason(result):
        outcome = rechecked(result)
        assert outcome.verdict == "undecided"
        return outcome.scope

    (live,) = audited(DecisionTreeRegressor().fit([[0], [1]], [0, 1]), increasing=0)
    assert "live object" in reason(live)
    (live,) = audited(DecisionTreeRegressor().fit([[0], [1]], [0, 1]), decreasing=0)
    assert "live object" in reason(edited(live, predict_gives=[0, None]))
    hide_libraries(monkeypatch)
    (unknown,) = audited("xgb34_expectile.json", increasing=0)
    assert "not modelled" in reason(as_proved(edited(unknown, import_check="agrees")))
    proved = honest("proved")
    with (tmp_path / "credit_model.txt").open("a") as file:
        file.write("\n")
    assert "has changed" in reason(proved)
    (tmp_path / "credit_model.txt").unlink()
    assert "is not here" in reason(proved)


def test_a_file_that_needs_an_absent_extra_is_not_rejected(monkeypatch):
    pytest.importorskip("ubjson")
    xgboost().fit([[0], [1]], [0, 1]).save_model("model.ubj")
    (result,) = audited("model.ubj", increasing=0)
    monkeypatch.setitem(sys.modules, "ubjson", None)
    outcome = rechecked(result)
    assert (outcome.verdict, "boosting extra" in outcome.scope) == ("undecided", True)


def test_without_time_a_proof_is_undecided_and_a_witness_stands():
    refuted = honest("refuted")
    with until(0):
        assert rechecked(as_proved(refuted)).verdict == "undecided"
        outcome = rechecked(refuted)
    assert outcome.verdict == "proved"
    assert {"largest_step", "region"} <= unchecked(outcome)


def test_a_refutation_that_was_cut_short_passes(monkeypatch):
    cut_short = 0
    for looks in range(2, 40):
        times = chain(repeat(0, looks), repeat(1e6))
        with monkeypatch.context() as patch:
            patch.setattr("verifier.core.time_limit.time", SimpleNamespace(time=times.__next__))
            (result,) = audited("xgb_early_stopped.json", decreasing=0)
        if "largest_step_is_at_most" in result["values"]:
            cut_short += 1
            outcome = rechecked(result)
            assert outcome.verdict == "proved"
            assert "largest_step_is_at_most" not in unchecked(outcome)
    assert cut_short


def test_a_bound_on_the_step_must_hold():
    (result,) = audited("falls-twice", increasing="x")
    result["witness"] |= {"lower": [0, 0], "upper": [2, 0]}
    smaller = edited(result, largest_step=1, curves=None, marked=None, predict_gives=None)
    assert rechecked(smaller).verdict == "refuted"
    assert rechecked(edited(smaller, largest_step_is_at_most=2)).verdict == "refuted"
    outcome = rechecked(edited(smaller, largest_step_is_at_most=3))
    assert (outcome.verdict, "region" in unchecked(outcome)) == ("proved", True)


def test_the_figures_of_the_library_are_checked():
    pytest.importorskip("lightgbm")
    result = honest("refuted")
    for figures in ([1.5, 1.0], [1.5], [[1.5], [1.25, 1]], ["1.5", "1.25"], [10**400, 1]):
        assert rechecked(edited(result, predict_gives=figures)).verdict == "refuted"
    assert rechecked(edited(result, predict_shows_it=False)).verdict == "refuted"
    elsewhere = edited(result, predict_gives=[1.5, 1.0], library="lightgbm 0.1")
    assert "predict_gives" in unchecked(rechecked(elsewhere))


def test_an_earlier_release_gave_its_domain_only_in_words():
    (whole,) = audited("rising", increasing="x")
    assert rechecked(edited(whole, domains=None)).verdict == "proved"
    first = {"domains": None, "domain": ["all features: finite numbers, or missing"]}
    assert rechecked(edited(whole, **first)).verdict == "proved"
    assert rechecked(edited(honest("proved"), **first)).verdict == "refuted"
    assert rechecked(edited(honest("proved"), domains=None)).verdict == "undecided"
    outcome = rechecked(edited(honest("range"), domains=None))
    assert (outcome.verdict, "is not checked" in outcome.scope) == ("proved", True)
    assert {"domain", "largest_step"} <= unchecked(outcome)


def test_a_scope_does_not_round_the_domain():
    (result,) = audited("falls-twice", increasing="x", domain={"x": (np.nextafter(2, 3), 9)})
    assert "x: numbers in [2.0000000000000004, 9]" in rechecked(result).scope


def test_a_scope_gives_the_range_of_numbered_categories():
    frame, y = categorised([0, 1, 2])
    model = lightgbm(min_data_per_group=5, cat_smooth=1)
    model.fit(frame.to_numpy(float), y, categorical_feature=[0]).booster_.save_model("model.txt")
    (result,) = audited("model.txt", increasing=1, domain={0: Domain(2, 9, missing=False)})
    assert "Column_0: whole numbers in [2, 9];" in rechecked(result).scope


def test_categories_that_the_data_placed():
    frame, y = categorised(["poor", "fair", "good"], is_ordered=True)
    frame = frame.assign(children=np.arange(len(frame)) % 3)[["children", "region", "income"]]
    lightgbm().fit(frame, y).booster_.save_model("model.txt")
    for domain in ({}, {"region": ("good", "good")}):
        (result,) = audited("model.txt", increasing="region", data=frame, domain=domain)
        outcome = rechecked(result)
        assert (outcome.verdict, "takes that from the data" in outcome.scope) == ("proved", True)
        assert "states_another_scope" not in outcome.values
        assert "categories" in unchecked(outcome)
    for forged in ({"region": ["bad", "fair", "good"]}, {"income": ["poor", "fair", "good"]}):
        assert rechecked(edited(result, categories=forged)).verdict == "refuted"


@pytest.mark.parametrize("is_restricted", [False, True])
def test_category_names_that_only_the_data_gave_are_not_confirmed(tmp_path, is_restricted):
    frame, y = categorised([111, 222, 333])
    booster = xgboost(enable_categorical=True).fit(frame, y).get_booster()
    document = json.loads(booster.save_raw("json")) | {"version": [3, 0, 0]}
    del document["learner"]["gradient_booster"]["model"]["cats"]
    (tmp_path / "model.json").write_text(json.dumps(document))
    domain = {"region": Domain(300, 400, missing=False)} if is_restricted else {}
    (result,) = audited("model.json", **INCOME, data=frame, domain=domain)
    assert result["verdict"] == ("proved" if is_restricted else "refuted")
    outcome = rechecked(result)
    assert outcome.verdict == "proved"
    assert "states_another_scope" not in outcome.values
    assert {"categories", "domain"} <= unchecked(outcome)
    assert "code 2" in outcome.scope
    assert "333" not in outcome.scope.partition("sha256")[0]
