"""The order of a model's outputs, and the validity of its probabilities."""

import json
import random
import sys
from dataclasses import replace
from fractions import Fraction as F
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
from conftest import CASES, rechecked
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from test_audit import catboost, lightgbm, xgboost
from test_audit_decision import flattened, generated, grow, walk
from test_audit_faults import xgboost_stump
from test_audit_readers import X, Y, replayed
from test_audit_refitting import axes, problem_of

from verifier import InputError, assert_monotone, audit_model, repair_model
from verifier.audit import Domain
from verifier.audit.outputs import proving
from verifier.audit.outputs.ladder import ladders_of
from verifier.audit.outputs.order import audit_order
from verifier.audit.outputs.proving import find_crossing
from verifier.core.errors import UndecidedError
from verifier.core.time_limit import until

CROSSING = CASES / "models/xgb_crossing_quantiles.json"
ORDER = "audit.outputs-ordered"
PROBABILITIES = "audit.probabilities-valid"
CLASSES = np.digitize(Y, [1, 2])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def without_xgboost(monkeypatch):
    """Then the release that saved a file decides whether its quantiles are sorted."""
    monkeypatch.setitem(sys.modules, "xgboost", None)


def order_of(model, **options):
    results = audit_model(model, ordered_outputs=True, **options)
    (result,) = (result for result in results if result.id == ORDER)
    return result


def stumps(*leaves, base, levels=None, objective="reg:quantileerror", version=(3, 2, 0), name="x"):
    """A file with one tree for each output, which has two leaves, on each side of 1."""
    documents = [json.loads(xgboost_stump(1, *pair))["learner"] for pair in leaves]
    learner = documents[0] | {"feature_names": [name], "objective": {"name": objective}}
    learner["learner_model_param"] = {"base_score": str(base), "num_target": str(len(leaves))}
    learner["gradient_booster"]["model"] = {
        "trees": [own["gradient_booster"]["model"]["trees"][0] for own in documents],
        "tree_info": list(range(len(leaves))),
    }
    if levels:
        learner["objective"]["quantile_loss_param"] = {"quantile_alpha": str(levels)}
    Path("stumps.json").write_text(json.dumps({"learner": learner, "version": version}))
    return "stumps.json"


def test_150_models_against_enumeration():
    verdicts = []
    for seed, (_, domains) in enumerate(generated(150)):
        rng = random.Random(seed)
        levels = rng.choices([0.1, 0.3, 0.5, 0.9], k=2)
        levels.insert(rng.randrange(3), 0.7)
        intercepts = [rng.choice((4, 8, 16)) * level for level in levels]
        grown = [
            (grow(rng, 2, -8, 8, 0.4), rng.choice((1.0, 0.3)), output)
            for output in [0, 1, 2] * rng.randint(1, 2)
        ]
        rows = product(*([None if x != x else x for x in axis] for axis in axes(domains)))

        def crossing(row, grown=grown, intercepts=intercepts, levels=levels):
            scores = list(map(F, intercepts))
            for root, weight, output in grown:
                scores[output] += F(weight) * walk(root, row)
            pairs = permutations(range(3), 2)
            return max(scores[a] - scores[b] for a, b in pairs if levels[a] < levels[b])

        worst = max(map(crossing, rows))
        trees = [replace(flattened(root, weight), output=at) for root, weight, at in grown]
        problem = problem_of(trees, domains, separate_intercepts=intercepts, levels=levels)
        generator = np.random.default_rng(seed)
        ladders = ladders_of(problem, None, generator)
        assert (find_crossing(ladders[0]) is None) == (worst <= 0)
        result = audit_order(ladders, None, generator)
        expected = "proved" if worst <= 0 else "refuted" if worst > 1e-14 else "undecided"
        assert result.verdict == expected
        if result.witness:
            assert float(crossing(result.witness["row"])) >= result.values["crossing"] > 0
        verdicts.append(result.verdict)
    assert min(verdicts.count("proved"), verdicts.count("refuted")) > 25


def two_stumps(low, high, scale=1, **model):
    """The second output has these leaves, and the first is 0."""
    leaves = [(0.0, 0.0), (low, high)]
    trees = [
        replace(flattened((0, 0.5, False, False, *pair), 1.0), output=output)
        for output, pair in enumerate(leaves)
    ]
    problem = problem_of(trees, {0: Domain(-9, 9)}, levels=[0.1, 0.9], **model)
    problem.ensemble.scale = F(scale)
    return ladders_of(problem, None, np.random.default_rng(0))


def test_intercepts_are_set_exactly_against_scaled_leaves():
    def crosses(scale, intercept):
        (ladder,) = two_stumps(-3.0, 0.0, scale, separate_intercepts=[0, intercept])
        return find_crossing(ladder) is not None

    assert [crosses(F(1, 3), 1), crosses(F(1, 2), 1)] == [False, True]
    (ladder,) = two_stumps(0.0, 1.0, separate_intercepts=[1e-40, 0])
    assert find_crossing(ladder).size == F(1e-40)


def test_a_clear_crossing_is_preferred_to_one_within_rounding():
    splits = [((0, 0.5, False, False, -2.0, 0.0), 1), ((0, 0.5, False, False, -1.5, 0.0), 0)]
    splits += [((0, 0.5, False, False, 0.5 - 2**-53, -0.25), 1)]
    trees = [replace(flattened(root, 1.0), output=output) for root, output in splits]
    problem = problem_of(trees, {}, levels=[0.1, 0.9], separate_intercepts=[0, 0])
    (ladder,) = ladders_of(problem, None, np.random.default_rng(0))
    assert find_crossing(ladder).size == 0.25


def test_a_search_cut_short_or_a_guessed_domain_proves_nothing(monkeypatch):
    def verdict(**model):
        ladders = two_stumps(0.0, 1.0, separate_intercepts=[0, 0], **model)
        return audit_order(ladders, None, np.random.default_rng(0)).verdict

    def run_out(*arguments):
        raise UndecidedError("the time limit ran out")

    assert [verdict(), verdict(guessed_categories=[0])] == ["proved", "undecided"]
    monkeypatch.setattr(proving, "row_under", run_out)
    assert verdict() == "undecided"


def test_the_stored_quantiles_cross(monocheck, without_xgboost):
    done = monocheck("audit", CROSSING, "--ordered-outputs", "--json")
    (result,) = done.results
    assert (done.code, result["id"], result["verdict"]) == (1, ORDER, "refuted")
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    assert monocheck("audit", CROSSING).is_refusal("stores no monotone constraints")


@pytest.mark.parametrize(
    ("model", "options", "verdict"),
    [
        ({"base": [0, 2], "levels": [0.1, 0.9]}, {}, "proved"),
        ({"base": [0, 1], "levels": [0.1, 0.9]}, {}, "refuted"),
        ({"base": [0, 1], "levels": [0.1, 0.9]}, {"domain": {"x": (None, 0.9)}}, "refuted"),
        (
            {"base": [0, 1], "levels": [0.1, 0.9]},
            {"domain": {"x": Domain(1, 5, missing=False)}},
            "refuted",
        ),
        (
            {"base": [0, 1], "levels": [0.1, 0.9]},
            {"domain": {"x": Domain(0, 0.9, missing=False)}},
            "proved",
        ),
        ({"base": [0, 2], "levels": [0.9, 0.1]}, {}, "refuted"),
        ({"base": [2, 0], "levels": [0.9, 0.1]}, {}, "proved"),
        ({"base": [0, 1], "levels": [0.1, 0.9], "version": (3, 4, 0)}, {}, "proved"),
        ({"base": [2, 0], "levels": [0.9, 0.1], "version": (3, 4, 0)}, {}, "refuted"),
        # As probabilities these are too close, but their margins are far apart.
        ({"base": [0.01, 0.1], "objective": "binary:logistic"}, {}, "proved"),
        ({"base": [0.1, 0.01], "objective": "binary:logistic"}, {}, "proved"),
        ({"base": [0.3, 0.5], "objective": "binary:logistic"}, {}, "refuted"),
        ({"base": [0.5, 0.5], "objective": "binary:logistic"}, {}, "proved"),
        ({"base": [10, 12], "objective": "count:poisson"}, {}, "refuted"),
    ],
)
def test_intercepts_levels_sorting_and_domains(without_xgboost, model, options, verdict):
    """The first output gains 2 on the second from x = 1 on, and where x is missing."""
    result = order_of(stumps((0, 2), (0, 0), **model), **options)
    assert result.verdict == verdict
    assert rechecked(result)
    assert ("once sorted" in result.statement) == ("version" in model)


def test_a_later_release_does_not_hide_the_crossings_of_an_earlier_file(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("xgboost"), "__version__", "3.4.0")
    result = order_of(CROSSING)
    assert (result.method, result.verdict) == ("exact", "refuted")
    assert result.values["sorted_quantiles"] is False
    assert rechecked(result)


def test_what_the_intercepts_leave_open_is_undecided(without_xgboost):
    meeting = stumps((0, 1.386294), (0, 0), base=[0.2, 0.5], objective="binary:logistic")
    assert "rounding" in order_of(meeting).scope
    unknown = order_of(stumps((0, 0), (9, 9), base=[0, 0], objective="rank:map"))
    assert (unknown.verdict, "its intercepts" in unknown.scope) == ("undecided", True)
    assert rechecked(unknown) is None


def test_a_crossing_that_random_rows_miss_is_found():
    corner = np.eye(24)
    rows = np.vstack([1 - corner, np.ones((1, 24))])
    targets = np.column_stack([np.zeros(25), np.append(np.ones(24), -1)])
    model = DecisionTreeRegressor(random_state=0).fit(rows, targets)
    whole = {at: Domain(0, 1, integer=True, missing=False) for at in range(24)}
    result = order_of(model, domain=whole)
    assert (result.witness["row"], result.values["crossing"]) == ([1] * 24, 1)


def test_a_direction_that_the_sample_does_not_show_may_be_either():
    rows = np.vstack([1 - np.eye(24), np.ones((1, 24))])
    for rare in (1, -1):
        targets = np.column_stack([np.zeros(25), np.append(np.zeros(24), rare)])
        result = order_of(DecisionTreeRegressor(random_state=0).fit(rows, targets), data=rows[:9])
        assert result.verdict == "proved"
        assert result.values["direction"] == ("increasing" if rare > 0 else "decreasing")


def test_no_proof_when_the_time_runs_out(without_xgboost):
    model = stumps((0, 2), (0, 0), base=[0, 2], levels=[0.1, 0.9])
    honest = order_of(model)
    with until(0):
        assert order_of(model).verdict == "undecided"
        assert rechecked(honest).verdict == "undecided"


def test_a_feature_may_be_named_as_the_result_is(without_xgboost):
    model = stumps((0, 2), (0, 0), base=[0, 1], levels=[0.1, 0.9], name="outputs-ordered")
    feature, order = audit_model(model, 0, ordered_outputs=True)
    assert (feature.id, feature.verdict) == (f"{ORDER}.feature", "proved")
    assert (order.id, order.verdict) == (ORDER, "refuted")
    (alone,) = audit_model(model, 0)
    assert alone.id == ORDER
    assert all(map(rechecked, [feature, order, alone]))
    assert "As outputs-ordered rises" in rechecked(alone).statement


def test_a_repair_says_if_its_quantiles_cross(without_xgboost):
    repair = repair_model(
        stumps((2, 0), (0, 0), base=[0, 0.5], levels=[0.1, 0.9]), "x", ordered_outputs=True
    )
    assert [result.verdict for result in repair.results] == ["proved", "refuted", "proved"]
    assert not repair


@pytest.mark.parametrize(
    "edit",
    [
        {"witness": {"row": [0.5]}},
        {"witness": {"row": [7]}},
        {"values": {"crossing": 2.0}},
        {"values": {"outputs": [1, 0]}},
        {"values": {"levels": [0.9, 0.1]}},
        {"values": {"direction": "decreasing"}},
        {"values": {"domains": None}},
        {"id": "audit.x"},
        {"method": "search"},
        {
            "verdict": "proved",
            "witness": None,
            "values": dict.fromkeys(["outputs", "crossing", "snippet"]),
        },
    ],
    ids=str,
)
def test_a_forged_order_is_rejected(without_xgboost, edit):
    model = stumps((0, 2), (0, 0), base=[0, 1], levels=[0.1, 0.9])
    forged = dict(vars(order_of(model, domain={"x": (0, 5)})))
    for part, change in edit.items():
        forged[part] = forged[part] | change if isinstance(change, dict) else change
    assert rechecked(forged).verdict == "refuted"


@pytest.mark.parametrize(
    ("levels", "verdict"), [("0.9,0.1,0.5", "proved"), ("0.51,0.49,0.5", "refuted")]
)
def test_catboost_quantiles_out_of_order(levels, verdict):
    model = catboost(loss_function=f"MultiQuantile:alpha={levels}", learning_rate=0.1)
    model.fit(X, Y + np.random.default_rng(1).normal(size=len(Y)))
    exact = order_of(model)
    assert (exact.method, exact.verdict) == ("exact", verdict)
    searched = order_of(make_pipeline(FunctionTransformer(lambda rows: rows), model), data=X)
    assert (searched.method, searched.statement.split("level")[1]) == (
        "search",
        exact.statement.split("level")[1],
    )
    assert searched.verdict == verdict.replace("proved", "sampled")
    if exact.witness:
        lower, upper = exact.values["outputs"]
        figures = replayed(exact, model)
        assert figures[lower] - figures[upper] == pytest.approx(exact.values["crossing"])


def test_cumulative_probabilities_in_xgboost():
    targets = np.column_stack([Y > 0.5, Y > 1.5, Y > 1.6])
    model = xgboost("Classifier").fit(X, targets)
    result = order_of(model)
    assert (result.method, result.values["direction"]) == ("exact", "decreasing")
    (chances,) = model.predict_proba(np.array([result.witness["row"]], float))
    lower, upper = result.values["outputs"]
    assert (lower > upper, chances[lower] > chances[upper]) == (True, True)


def test_intercepts_that_the_library_does_not_have_prove_nothing(monkeypatch):
    model = DecisionTreeRegressor(max_depth=2).fit(X, np.column_stack([Y, Y + 1]))
    assert_monotone(model, ordered_outputs=True)
    predict = model.predict
    monkeypatch.setattr(model, "predict", lambda rows: predict(rows) + np.array([0, 5]))
    assert order_of(model).verdict == "sampled"


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        (HistGradientBoostingClassifier(max_iter=2), "proved"),
        (RandomForestClassifier(2, max_depth=3, random_state=0), "proved"),
        (LogisticRegression(), "sampled"),
    ],
)
def test_the_classes_of_a_sound_classifier(model, verdict):
    (result,) = audit_model(model.fit(X, CLASSES), ordered_outputs=True)
    assert (result.id, result.verdict, bool(result)) == (ORDER, verdict, verdict == "proved")


def test_nothing_to_order_is_refused(without_xgboost):
    with pytest.raises(InputError, match="one quantity"):
        order_of(stumps((0, 0), base=0, objective="rank:map"))
    with pytest.raises(InputError, match="one quantity"):
        order_of(DecisionTreeRegressor(max_depth=2).fit(X, Y))
    with pytest.raises(InputError, match="one level"):
        order_of(stumps((0, 0), (0, 0), base=[0, 0], levels=[0.5, 0.5]))
    with pytest.raises(InputError, match="True or False"):
        audit_model(CROSSING, ordered_outputs="no")


class Thresholds:
    """It takes differences of P(y ≥ k), which cross where the second feature is over 2.9."""

    classes_ = np.arange(3)

    def predict_proba(self, rows):
        top = np.where(rows[:, 1] > 2.9, 0.6, 0.4)
        return np.column_stack([np.full(len(rows), 0.5), 0.5 - top, top])


class Constant:
    def __init__(self, *chances):
        self.chances = chances

    def predict_proba(self, rows):
        return np.tile(self.chances, (len(rows), 1))


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (Thresholds(), "a probability is negative"),
        (Constant(0.2, 0.3, 0.4), "they do not add up to 1"),
        (Constant(0.5, 0.5005), "they do not add up to 1"),
        (Constant(-0.1, 1.1), "a probability is negative"),
        (Constant(1.5), "a probability is over 1"),
    ],
)
def test_any_audit_reports_invalid_probabilities(model, fault):
    results = audit_model(model, 0, data=X)
    result = results[-1]
    assert (result.id, result.verdict, result.values["fault"]) == (PROBABILITIES, "refuted", fault)
    assert results.exit_code == 1
    assert replayed(result, model) == result.values["predict_gives"]
    assert rechecked(result).verdict == "undecided"
    forged = vars(result) | {"values": result.values | {"predict_gives": [1.0]}}
    assert rechecked(forged).verdict == "refuted"


class Batched:
    """Its outputs cross only in the company of other rows."""

    def predict(self, rows):
        return np.column_stack([np.zeros(len(rows)), np.where(np.arange(len(rows)) == 1, -1, 1)])


def test_a_crossing_counts_only_on_its_row_alone():
    assert order_of(Batched(), data=X).verdict == "sampled"


def test_a_negative_probability_is_a_crossing_within_the_domain():
    assert order_of(Thresholds(), data=X).values["outputs"] == [1]
    (result,) = audit_model(Thresholds(), ordered_outputs=True, data=X, domain={1: (0, 2)})
    assert result.verdict == "sampled"


@pytest.mark.parametrize("wrapper", [MultiOutputClassifier, OneVsRestClassifier])
def test_several_targets_need_not_add_up(wrapper):
    model = wrapper(LogisticRegression()).fit(X, np.column_stack([Y > 1, Y > 2]).astype(int))
    (result,) = audit_model(model, ordered_outputs=True, data=X)
    assert (result.verdict, result.values["direction"]) == ("sampled", "decreasing")


def test_one_negative_leaf_is_found():
    rows = np.vstack([1 - np.eye(24), np.ones((1, 24))])
    model = DecisionTreeClassifier(random_state=0).fit(rows, np.arange(25) == 24)
    model.tree_.value[model.apply(rows[-1:])] = [-0.25, 1.25]
    whole = {at: Domain(0, 1, integer=True, missing=False) for at in range(24)}
    feature, fault = audit_model(model, 0, domain=whole)
    assert (feature.verdict, fault.witness["row"]) == ("proved", [1] * 24)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lightgbm("Classifier", objective="multiclassova"),
        lambda: catboost("Classifier", loss_function="MultiClassOneVsAll"),
    ],
)
def test_one_against_all_does_not_add_up(make):
    model = make().fit(X, CLASSES)
    fault = audit_model(model, 0, domain={0: (1, 1)})[-1]
    assert fault.id == PROBABILITIES
    assert abs(model.predict_proba(np.array([fault.witness["row"]], float)).sum() - 1) > 1e-4
