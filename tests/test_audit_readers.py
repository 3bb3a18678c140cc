"""Each model is read as what it is, in its user's terms, or else left to the search."""

import contextlib
import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import CASES, python, seeded_copy
from sklearn import ensemble
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from test_audit import catboost, lightgbm, xgboost

from verifier import InputError, audit_model
from verifier.audit import Domain
from verifier.estimators import IsotonicClassifier

MODELS = CASES / "models"
RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, (400, 2)).round(2)
Y = X[:, 0] + RNG.normal(size=len(X)) / 5


@pytest.fixture
def audit(monocheck):
    def run(name, *options):
        return monocheck("audit", MODELS / name, *options, "--json")

    return run


@pytest.fixture(params=["as installed", "without the libraries"])
def anywhere(request, monkeypatch):
    if request.param != "as installed":
        for library in ("lightgbm", "xgboost", "catboost"):
            monkeypatch.setitem(sys.modules, library, None)


def replayed(result, model=None):
    """What the snippet prints."""
    printed = []
    with contextlib.redirect_stderr(io.StringIO()):
        exec(result.values["snippet"], {"model": model, "print": printed.append})
    return np.ravel(printed).tolist()


def histogram(**options):
    return ensemble.HistGradientBoostingRegressor(max_iter=15, **options)


def categorised(categories, is_ordered=False):
    """Rows whose target falls with income in the second category alone."""
    rng = np.random.default_rng(1)
    codes = rng.integers(0, len(categories), 600)
    region = pd.Categorical.from_codes(codes, categories, is_ordered)
    frame = pd.DataFrame({"region": region, "income": rng.integers(0, 2, len(codes)) + 0.5})
    return frame, np.where(codes == 1, -5, 5) * frame.income + codes


TRAINERS = {
    "lightgbm": lambda: lightgbm(min_data_per_group=5, cat_smooth=1),
    "xgboost": lambda: xgboost(enable_categorical=True),
    "catboost": lambda: catboost(cat_features=["region"], one_hot_max_size=9),
    "sklearn": lambda: histogram(categorical_features="from_dtype"),
}
SUFFIXES = {"lightgbm": "txt", "xgboost": "json", "catboost": "cbm"}


@pytest.mark.parametrize("is_ordered", [False, True])
@pytest.mark.parametrize(
    "categories", [["west", "nan'a", "north"], [30, 10, 20], ["é", "süd", "z"]], ids=str
)
@pytest.mark.parametrize("library", TRAINERS)
def test_witnesses_and_snippets_replay_on_a_frame(library, categories, is_ordered, tmp_path):
    frame, y = categorised(categories, is_ordered)
    model = TRAINERS[library]().fit(frame, y)
    forms = [model]
    if library in SUFFIXES:
        forms.append(path := str(tmp_path / f"model.{SUFFIXES[library]}"))
        getattr(model, "booster_", model).save_model(path)
    for form in forms:
        (result,) = audit_model(
            form, "income", data=frame, domain={"region": Domain(missing=False)}
        )
        witness, figures = result.witness, result.values["predict_gives"]
        rows = pd.DataFrame([witness["lower"], witness["upper"]], columns=witness["features"])
        assert rows.region.tolist() == [categories[1]] * 2
        assert model.predict(rows.astype(frame.dtypes)) == pytest.approx(figures)
        assert replayed(result, model) == pytest.approx(figures)
        step = result.values.get("largest_step") or result.values["step_found"]
        assert figures[0] - figures[1] == pytest.approx(step, rel=1e-4)


@pytest.mark.parametrize("library", TRAINERS)
def test_data_are_matched_by_value(library, tmp_path):
    frame, y = categorised(["west", "south", "north"])
    model = TRAINERS[library]().fit(frame, y)
    reordered = frame.region.cat.set_categories(["unused", "north", "west", "south"])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    forms = [frame.assign(region=reordered), frame.astype({"region": str}), tmp_path / "rows.csv"]
    for data in [*forms, frame.to_numpy()]:
        (result,) = audit_model(model, "income", data=data)
        assert result.witness["lower"][0] in ("south", None)
        if library != "catboost":  # which is only searched
            assert result.values["rows_in_region"] == (frame.region == "south").sum()


def test_a_range_over_ordered_categories(audit, monocheck, anywhere):
    done = audit("lgb_ordered_cat.txt", "--increasing=grade", "--range=grade=1:4")
    (result,) = done.results
    assert (result["witness"]["lower"], result["witness"]["upper"]) == ([1], [2])
    assert result["values"]["largest_step"] == pytest.approx(8.86 - 2.08, abs=0.01)
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    assert audit("lgb_ordered_cat.txt", "--increasing=grade", "--range=grade=2:4").code == 0
    assert audit("lgb_ordered_cat.txt", "--increasing=grade", "--range=grade=5:").is_refusal(
        "empty"
    )


def test_ordered_words_and_a_look_alike_column():
    frame, y = categorised(["poor", "fair", "good"], is_ordered=True)
    frame = frame.assign(children=np.arange(len(frame)) % 3)[["children", "region", "income"]]
    model = lightgbm().fit(frame, y)
    (result,) = audit_model(model, "region", data=frame)
    assert (result.witness["lower"][1], result.witness["upper"][1]) == ("poor", "fair")
    assert audit_model(model, "region", data=frame, domain={"region": ("good", "good")})
    (guessed,) = audit_model(model, "region", domain={"region": (9, 9)})
    assert (guessed.verdict, "give data" in guessed.scope) == ("undecided", True)


def test_a_range_over_unordered_numbers():
    frame, y = categorised([10, 20, 30])
    model = histogram(categorical_features=[1]).fit(frame[["income", "region"]].to_numpy(float), y)
    (result,) = audit_model(model, 0, domain={1: (10, 30)})
    assert (result.verdict, result.witness["lower"][1]) == ("refuted", 20)
    assert audit_model(model, 0, domain={1: Domain(30, 30, missing=False)})
    with pytest.raises(InputError, match="is empty"):
        audit_model(model, 0, domain={1: (0, 2)})


def test_categories_that_the_model_has_not_seen(audit, tmp_path):
    options = ("lgb_pandas_words.txt", "--increasing=income", "--data=rows.csv")
    (tmp_path / "rows.csv").write_text("income,region\n1,North\n2,east\n")
    found = audit(*options).results[0]["values"]
    assert (found["rows_in_region"], "'east'" in found["unknown_categories_taken_as_missing"]) == (
        1,
        True,
    )
    (tmp_path / "rows.csv").write_text("income,region\n1,north\n2,north.\n")
    assert audit(*options).is_refusal("'north.', where the model has 'north'")


def test_words_in_a_data_file(audit, anywhere):
    data = f"--data={MODELS / 'lgb_pandas_words.csv'}"
    (result,) = audit("lgb_pandas_words.txt", "--increasing=income", data).results
    assert result["values"]["rows_in_region"] == 201
    assert result["witness"]["lower"][1] in ("north", "south", "west")


@pytest.mark.parametrize(
    ("name", "options", "verdicts"),
    [
        ("lgb_nbsp.txt", ["--increasing=income"], ["refuted"]),
        ("lgb_2.0.12.txt", ["--increasing=Column_0"], ["proved"]),
        ("cb_sum_multiclass.json", ["--increasing=0"], ["proved", "proved"]),
        ("cb_unused_class.json", ["--increasing=0"], ["proved", "proved"]),
        ("cb_nan_min.json", ["--increasing=0", "--never-missing=0"], ["proved"]),
        ("xgb_missing0.json", ["--increasing=f0"], ["proved"]),
        ("xgb_missing0.json", ["--increasing=f0", "--missing=0"], ["refuted"]),
        ("xgb_early_stopped.json", ["--increasing=f0"], ["refuted"]),
        ("xgb_early_stopped.json", ["--increasing=f0", "--trees=best"], ["proved"]),
    ],
)
def test_stored_models(audit, monocheck, anywhere, name, options, verdicts):
    results = audit(name, *options).results
    assert [result["verdict"] for result in results] == verdicts
    assert results[0]["values"]["import_check"].startswith(("agrees", "NOT compared"))
    assert monocheck("recheck", "reports/latest/results.json").code == 0


def test_a_scope_says_what_the_file_leaves_open(audit):
    assert "Only NaN is taken as missing" in audit("xgb_missing0.json", "--increasing=f0").out
    scope = audit("xgb_early_stopped.json", "--increasing=f0").results[0]["scope"]
    assert "All 27 rounds count, as in Booster.predict" in scope
    assert "--trees best" in scope


def test_a_missing_marker_must_fit_float32(audit):
    assert audit("xgb_missing0.json", "--increasing=f0", "--missing=1e39").is_refusal("float32")


def test_a_wrapper_has_its_own_missing_marker():
    model = pytest.importorskip("xgboost").XGBRegressor(missing=0)
    model.load_model(MODELS / "xgb_missing0.json")
    (result,) = audit_model(model, 0)
    rows = [result.witness["lower"], result.witness["upper"]]
    assert (result.method, rows[0][0]) == ("exact", 0)
    figures = pytest.approx(result.values["predict_gives"])
    assert model.predict(np.array(rows, dtype=float)) == figures
    assert replayed(result, model) == figures


def test_an_unknown_objective_is_only_searched(audit, anywhere):
    (result,) = audit("xgb34_expectile.json", "--increasing=f0").results
    assert result["verdict"] in ("sampled", "undecided")
    assert "reg:expectileerror" in result["scope"]


@pytest.mark.parametrize(
    ("name", "edit", "feature"),
    [
        ("lgb_nbsp.txt", ("objective=regression", "objective=novel"), "tenure"),
        ("lgb_nbsp.txt", ("version=v4", "version=v9"), "tenure"),
        ("lgb_nbsp.txt", ("shrinkage=", "leaf_bonus=1\nshrinkage="), "tenure"),
        ("xgb_missing0.json", ("reg:squarederror", "reg:novel"), "f0"),
        ("cb_nan_min.json", ('"RMSE"', '"Novel"'), "0"),
        ("cb_nan_min.json", ("AsFalse", "AsNovel"), "0"),
    ],
)
def test_what_a_reader_does_not_know_is_never_proved(monkeypatch, tmp_path, name, edit, feature):
    for library in ("lightgbm", "xgboost", "catboost"):
        monkeypatch.setitem(sys.modules, library, None)
    assert audit_model(MODELS / name, feature)
    text = (MODELS / name).read_text(encoding="utf-8")
    (tmp_path / name).write_text(text.replace(*edit), encoding="utf-8")
    (result,) = audit_model(tmp_path / name, feature)
    assert (result.verdict, "we do not know" in result.scope) == ("undecided", True)


def test_quantiles_replay_whether_or_not_the_library_sorts_them():
    model = xgboost(objective="reg:quantileerror", quantile_alpha=[0.45, 0.5, 0.55]).fit(X, Y)
    (result,) = audit_model(model, 1)
    rows = np.array([result.witness["lower"], result.witness["upper"]], dtype=float)
    before, after = model.predict(rows)[:, result.values["output"]]
    assert before > after
    assert replayed(result, model) == pytest.approx([before, after])


def test_a_lightgbm_forest_is_averaged():
    model = lightgbm(boosting_type="rf", subsample=0.7, subsample_freq=1).fit(X, -Y)
    (result,) = audit_model(model, 0)
    rows = np.array([result.witness["lower"], result.witness["upper"]], dtype=float)
    before, after = model.booster_.predict(rows)
    assert result.values["largest_step"] == pytest.approx(before - after)
    assert replayed(result, model) == pytest.approx([before, after])


def test_a_split_of_missing_from_all_numbers_is_no_fall(tmp_path):
    """Old releases of LightGBM write its infinite threshold as 1e300."""
    text = (
        "tree\nversion=v2\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
        "max_feature_idx=0\nobjective=regression\nfeature_names=x\nfeature_infos=[0:1]\n\n"
        "Tree=0\nnum_leaves=2\nnum_cat=0\nsplit_feature=0\nthreshold=1e300\ndecision_type=8\n"
        "left_child=-1\nright_child=-2\nleaf_value=1 0\nshrinkage=1\n\n\nend of trees\n"
    )
    (tmp_path / "model.txt").write_text(text)
    assert audit_model(tmp_path / "model.txt", 0)


def test_a_log_link_replays_as_the_raw_score():
    model = histogram(loss="poisson").fit(X, 4 - X[:, 0])
    (result,) = audit_model(model, 0)
    assert replayed(result, model) == pytest.approx(result.values["predict_gives"])


def test_multiclass_snippets_give_the_reported_figures():
    words = np.array(["low", "medium", "high"])
    model = ensemble.HistGradientBoostingClassifier(max_iter=5).fit(
        X, words[2 - np.digitize(X[:, 0], [1, 2])]
    )
    tails, label = audit_model(model, 0, classes=words)
    assert replayed(tails, model) == pytest.approx(np.ravel(tails.values["predict_gives"]))
    assert replayed(label, model) == label.values["predict_gives"]


def test_catboost_rankers_texts_and_constraints_after_a_category():
    ranker = catboost("Ranker").fit(X, X[:, 0] > 1, group_id=np.arange(len(X)) // 20)
    assert audit_model(ranker, 0)[0].values["import_check"].startswith("agrees")
    frame = pd.DataFrame({"word": np.where(X[:, 1] > 1, "good one", "bad one"), "x": X[:, 0]})
    texts = catboost("Classifier", text_features=["word"]).fit(frame, Y < 1)
    assert audit_model(texts, "x")[0].verdict == "refuted"
    constrained = catboost(cat_features=["word"], monotone_constraints={"x": 1}).fit(frame, Y)
    assert [result.id for result in audit_model(constrained, data=frame)] == ["audit.x"]


def test_a_linear_booster_that_stopped_early():
    library = pytest.importorskip("xgboost")
    model = library.XGBRegressor(booster="gblinear", early_stopping_rounds=1, n_jobs=1)
    model.fit(X, Y, eval_set=[(X, -Y)], verbose=False)
    assert audit_model(model, 0)[0].verdict == "sampled"


def test_a_model_that_refuses_nan_gets_a_verdict(monkeypatch):
    """As forests with constraints do in some releases of scikit-learn."""
    model = ensemble.RandomForestRegressor(3, monotonic_cst=[1, 0], random_state=0).fit(X, Y)
    assert audit_model(model)
    predict = model.predict
    monkeypatch.setattr(model, "predict", lambda rows: predict(np.asarray_chkfinite(rows)))
    (result,) = audit_model(model)
    assert (result.verdict, "missing" in result.values["domain"][0]) == ("proved", False)


@pytest.mark.parametrize("wrapper", [MultiOutputClassifier, OneVsRestClassifier])
def test_several_targets_are_audited_one_by_one(wrapper):
    targets = np.column_stack([Y > 0.5, Y > 1.5, Y > 2.5]).astype(int)
    model = wrapper(DecisionTreeClassifier(monotonic_cst=[1, 0], random_state=0)).fit(X, targets)
    assert [result.verdict for result in audit_model(model, 0, data=X)] == ["sampled"]
    (result,) = audit_model(model, decreasing=0, data=X)
    assert replayed(result, model) == pytest.approx(result.values["predict_gives"])


class Scorecard:
    """Its probability dips, but never so far as to change its label."""

    def predict_proba(self, rows):
        chance = np.where((rows[:, 0] > 1) & (rows[:, 0] < 2), 0.6, 0.9)
        return np.column_stack([1 - chance, chance])

    def predict(self, rows):
        return np.ones(len(rows), dtype=int)


def test_probabilities_are_probed_even_without_classes():
    (result,) = audit_model(Scorecard(), 0, data=X)
    assert (result.verdict, result.values["predict_gives"]) == ("refuted", [0.9, 0.6])
    assert "the probability" in result.statement


def test_the_predicted_class_is_the_models_own():
    labels = np.random.default_rng(2).integers(0, 3, len(X)) + (X[:, 0] > 1.5)
    assert audit_model(IsotonicClassifier().fit(X, labels), 0, data=X)[1].verdict == "sampled"
    words = np.array(["low", "medium", "high"])
    model = LinearSVC().fit(X[:, :1], words[np.digitize(X[:, 0], [1, 2])])
    assert audit_model(model, 0, classes=words)[0].verdict == "sampled"
    assert audit_model(model, decreasing=0, classes=words)[0].verdict == "refuted"


@pytest.mark.parametrize("marker", [np.nan, -1])
def test_the_search_tries_missing_values_that_the_data_lack(marker):
    rows = X.copy()
    rows[::3, 1] = marker
    y = np.where(np.arange(len(X)) % 3, X[:, 0], -X[:, 0]).round()
    imputer = SimpleImputer(missing_values=marker, strategy="constant", fill_value=-5)
    unknown = FunctionTransformer(lambda table: table)
    model = make_pipeline(imputer, unknown, DecisionTreeRegressor(random_state=0))
    (result,) = audit_model(model.fit(rows, y + 9 * (y > 0)), 0, data=X)
    assert result.witness["lower"][1] == (None if np.isnan(marker) else marker)
    line = make_pipeline(unknown, LinearRegression()).fit(X, Y)
    assert audit_model(line, 0, data=X)[0].verdict == "sampled"


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (json.dumps({"name": "tree", "version": "v4", "tree_info": []}), "a LightGBM dump; save"),
        (json.dumps([{"nodeid": 0, "leaf": 1}], indent=2), "an XGBoost dump; save"),
        (json.dumps(['  { "nodeid": 0, "leaf": 1 }']), "an XGBoost dump; save"),
        ("booster[0]:\n0:leaf=1\n", "an XGBoost dump; save"),
        ("\x08\x08\x12\x08skl2onnx", "an ONNX model; save"),
        ("tree\nmax_feature_idx=1\nfeature_names=a\nend of trees\n", "1 names for 2 features"),
    ],
)
def test_other_formats_are_named(monocheck, tmp_path, content, phrase):
    (tmp_path / "model").write_text(content)
    assert monocheck("audit", "model").is_refusal(phrase)


def test_a_ubj_file_names_the_extra_that_it_needs(monocheck, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "ubjson", None)
    (tmp_path / "model.ubj").write_bytes(b"{i\x07learner{}}")
    assert monocheck("audit", "model.ubj").is_refusal("UBJ", "monocheck[boosting]")


def test_a_ubj_file_keeps_what_xgboost_would_lose(monkeypatch, tmp_path):
    """The release that saved it, and an objective that the installed one does not know."""
    ubjson = pytest.importorskip("ubjson")
    monkeypatch.setitem(sys.modules, "xgboost", None)
    document = json.loads((MODELS / "xgb_crossing_quantiles.json").read_bytes())
    (tmp_path / "model.ubj").write_bytes(ubjson.dumpb(document | {"version": [3, 4, 0]}))
    assert audit_model(tmp_path / "model.ubj", 0)[0].values["sorted_quantiles"]


TOY_READER = """
import numpy as np

from verifier.audit.ensemble import LEAF, Ensemble, Tree
from verifier.audit.model import Model
from verifier.audit.readers.formats import Files, Format, Objects


def stump(text):
    threshold, low, high = map(float, text.split()[1:])
    tree = Tree(
        feature=np.array([0, LEAF, LEAF]),
        threshold=np.array([threshold, 0, 0]),
        left=np.array([1, 0, 0]),
        right=np.array([2, 0, 0]),
        missing_left=np.zeros(3, bool),
        value=np.array([0, low, high]),
    )
    return Model("toy", ["x"], Ensemble([tree], features=1))


FORMAT = Format(
    "Toy",
    Files(
        "Toy stumps",
        "a Toy model",
        recognises=lambda file: file.begins(b"stump"),
        read=lambda file, options: stump(file.content.decode()),
    ),
    Objects("toylib", read=lambda live, options: stump(live.text)),
)
"""


def test_a_format_takes_one_new_file_and_one_line(tmp_path):
    seeded_copy(tmp_path, "audit/readers/__init__.py", "READERS = (", 'READERS = ("toy", ')
    (tmp_path / "verifier/audit/readers/toy.py").write_text(TOY_READER)
    (tmp_path / "toylib.py").write_text("class Stump:\n    text = 'stump 1 0 5'\n")
    (tmp_path / "falling").write_text("stump 1 5 2")
    (tmp_path / "damaged").write_text("stump 1")

    def command(*arguments):
        return python("-m", "verifier", *arguments, "--json", cwd=tmp_path)

    assert command("audit", "falling", "--increasing=x").results[0]["values"]["largest_step"] == 3
    assert command("recheck", "reports/latest/results.json").code == 0
    assert command("audit", "damaged").is_refusal("cannot be read as a Toy model")
    assert command("audit", "toylib.py").is_refusal("is not a model in Toy stumps, LightGBM")
    live = "import toylib, verifier; verifier.assert_monotone(toylib.Stump(), 'x')"
    assert python("-c", live, cwd=tmp_path).code == 0
