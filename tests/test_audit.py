import json
import pickle
import tarfile
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from conftest import CASES, ROOT, python
from sklearn import ensemble, tree
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from verifier import InputError, assert_monotone, audit_model
from verifier.audit import Domain

EXAMPLE = ROOT / "examples/credit_model.txt"


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 3)).round(2), columns=["income", "debt", "age"])
    X["region"] = rng.integers(0, 5, len(X)).astype(float)
    X.loc[rng.random(len(X)) < 0.1, "age"] = 0
    y = X.income - X.debt + np.sin(3 * X.age) + X.region % 2 + rng.normal(size=len(X)) / 2
    return X.mask(rng.random(X.shape) < 0.1), y


def lightgbm(kind="Regressor", **options):
    return getattr(pytest.importorskip("lightgbm"), f"LGBM{kind}")(
        n_estimators=15, verbose=-1, n_jobs=1, **options
    )


def xgboost(kind="Regressor", **options):
    return getattr(pytest.importorskip("xgboost"), f"XGB{kind}")(
        n_estimators=15, max_depth=4, n_jobs=1, **options
    )


def catboost(kind="Regressor", **options):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return getattr(pytest.importorskip("catboost"), f"CatBoost{kind}")(
        15, depth=4, **quiet, **options
    )


def as_category(X):
    return X.assign(region=X.region.map(dict(enumerate("abcde"))).astype("category"))


RISING = [1, -1, 0, 0]
# Name: the model, how to prepare its data, and the verdict on `income`.
TRAINED = {
    "lightgbm": (lambda: lightgbm(monotone_constraints=RISING), None, "proved"),
    "lightgbm-no-nan": (lambda: lightgbm(), lambda X: X.fillna(1), "refuted"),
    "lightgbm-categories": (
        lambda: lightgbm(min_data_per_group=5, cat_smooth=1),
        as_category,
        "refuted",
    ),
    "lightgbm-dart": (
        lambda: lightgbm(boosting_type="dart", monotone_constraints=RISING),
        None,
        "proved",
    ),
    "lightgbm-forest": (
        lambda: lightgbm(boosting_type="rf", subsample=0.7, subsample_freq=1),
        None,
        "refuted",
    ),
    "lightgbm-zero": (
        lambda: lightgbm(zero_as_missing=True, monotone_constraints=RISING),
        None,
        "refuted",
    ),
    "xgboost": (lambda: xgboost(monotone_constraints=tuple(RISING)), None, "proved"),
    "xgboost-dart": (lambda: xgboost(booster="dart", rate_drop=0.3), None, "refuted"),
    "xgboost-categories": (
        lambda: xgboost(enable_categorical=True, max_cat_to_onehot=1),
        as_category,
        "refuted",
    ),
    "catboost": (lambda: catboost(monotone_constraints=RISING), None, "proved"),
    "catboost-nan-max": (lambda: catboost(nan_mode="Max"), None, "refuted"),
    "catboost-depthwise": (lambda: catboost(grow_policy="Depthwise"), None, "refuted"),
    "tree": (lambda: tree.DecisionTreeRegressor(max_depth=8, random_state=0), None, "refuted"),
    "forest": (
        lambda: ensemble.RandomForestRegressor(5, monotonic_cst=RISING, random_state=0),
        lambda X: X.fillna(0),
        "proved",
    ),
    "extra-trees": (
        lambda: ensemble.ExtraTreesRegressor(3, max_depth=6, random_state=0),
        None,
        "refuted",
    ),
    "boosting": (
        lambda: ensemble.GradientBoostingRegressor(n_estimators=60, random_state=0),
        lambda X: X.fillna(0),
        "refuted",
    ),
    "histogram": (
        lambda: ensemble.HistGradientBoostingRegressor(max_iter=15, monotonic_cst=RISING),
        None,
        "proved",
    ),
    "histogram-categories": (
        lambda: ensemble.HistGradientBoostingRegressor(max_iter=15),
        as_category,
        "refuted",
    ),
}


@pytest.mark.parametrize("name", TRAINED)
def test_fresh_models_pass_the_import_check(data, name, tmp_path):
    make, prepare, verdict = TRAINED[name]
    model = make().fit((prepare or pd.DataFrame)(data[0]), data[1])
    forms = [model]
    for suffix in {
        "lightgbm": ["txt"],
        "xgboost": ["json", "ubj"],
        "catboost": ["json", "cbm"],
    }.get(name.split("-")[0], ()):
        forms.append(path := str(tmp_path / f"model.{suffix}"))
        getattr(model, "booster_", model).save_model(path, *[suffix] * name.startswith("cat"))
    results = [audit_model(form, "income")[0] for form in forms]
    for result in results:
        assert result.values["import_check"].startswith("agrees")
        assert result.verdict == verdict
        assert result.values.get("predict_shows_it", True)
        assert result.values.get("largest_step") == pytest.approx(
            results[0].values.get("largest_step")
        )
    if verdict == "proved":
        assert [result.id for result in audit_model(model)] == ["audit.income", "audit.debt"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: lightgbm("Classifier", monotone_constraints=RISING),
        lambda: xgboost("Classifier", monotone_constraints=tuple(RISING)),
        lambda: catboost("Classifier"),
        lambda: ensemble.RandomForestClassifier(5, random_state=0),
        lambda: ensemble.GradientBoostingClassifier(n_estimators=15),
        lambda: ensemble.HistGradientBoostingClassifier(max_iter=10),
    ],
)
def test_monotone_class_scores_do_not_make_an_ordinal_model(data, make):
    X, y = data[0].fillna(0), np.digitize(data[1], [-0.5, 1])
    tails, label = audit_model(make().fit(X, y), "income")
    assert tails.values["import_check"].startswith("agrees")
    assert (tails.verdict, tails.values["predict_shows_it"]) == ("refuted", True)
    assert label.id == "audit.income.class"
    assert label.verdict in ("refuted", "sampled")


@pytest.mark.parametrize(
    "make",
    [
        lambda: ensemble.RandomForestClassifier(5, monotonic_cst=RISING),
        lambda: xgboost("Classifier", monotone_constraints=tuple(RISING)),
    ],
)
def test_binary_classifiers_are_decided_exactly(data, make):
    assert_monotone(make().fit(data[0].fillna(0), data[1] > 0))


def test_what_is_not_modelled_is_never_proved(data):
    X, y = data[0].fillna(0), data[1]
    line = make_pipeline(PolynomialFeatures(1), LinearRegression()).fit(X, y)
    results = audit_model(line, "income")
    assert (results[0].verdict, bool(results)) == ("sampled", False)
    curve = make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(X, X.income**2)
    assert audit_model(curve, "income", data=X)[0].verdict == "refuted"
    assert audit_model(curve, "income", data=X, domain={"income": (0.1, 9)})[0].verdict == "sampled"
    linear = lightgbm(linear_tree=True, monotone_constraints=RISING).fit(X, y)
    worded = catboost(cat_features=["region"], monotone_constraints=RISING).fit(
        X.assign(region=X.region.astype(int).astype(str)), y
    )
    assert {r.verdict for model in (linear, worded) for r in audit_model(model)} <= {
        "sampled",
        "refuted",
    }


def test_the_known_models(monocheck, tmp_path):
    with tarfile.open(CASES / "known_models.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for name, expected in json.loads((tmp_path / "expected.json").read_bytes()).items():
        done = monocheck("audit", name, "--increasing=income", "--decreasing=debt", "--json")
        for result, feature in zip(done.results, ("income", "debt"), strict=True):
            assert result["verdict"] == expected[feature]["verdict"]
            assert result["values"].get("largest_step", 0) == pytest.approx(
                expected[feature].get("largest_step", 0), rel=1e-6
            )
        assert monocheck("recheck", "reports/latest/results.json").code == 0


def test_a_violation_that_needs_a_missing_value(monocheck, tmp_path):
    (tmp_path / "rows.csv").write_text("Age;Income\n;1,5\n30;1,5\nn/a;9\n")
    done = monocheck("audit", EXAMPLE, "--data", "rows.csv", "--json")
    values, witness = done.results[0]["values"], done.results[0]["witness"]
    assert (done.code, witness["lower"][1], values["largest_step"]) == (1, None, 0.25)
    assert (values["rows_in_region"], values["trees_at_fault"], values["region"]) == (
        2,
        [1],
        ["age: missing"],
    )
    document = json.loads(done.out)
    document["results"][0]["witness"] |= {"lower": [1, 30], "upper": [3, 30]}
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert monocheck("recheck", "edited.json").code == 1
    assert monocheck("audit", EXAMPLE, "--never-missing", "age").code == 0
    assert monocheck("audit", EXAMPLE, "--range", "income=3:").code == 0
    with pytest.raises(AssertionError, match="REFUTED"):
        assert_monotone(EXAMPLE, domain={"income": Domain(0, 5, integer=True)})
    pytest.importorskip("lightgbm")
    assert python("-c", values["snippet"], cwd=tmp_path).out.split() == ["[1.5", "1.25]"]


def test_without_the_library_the_report_says_so(monkeypatch):
    monkeypatch.setattr(
        import_module("verifier.audit.readers.lightgbm"), "find_spec", lambda name: None
    )
    assert "NOT compared" in audit_model(EXAMPLE)[0].values["import_check"]


@pytest.mark.parametrize(
    ("content", "options", "phrase"),
    [
        (EXAMPLE.read_bytes()[:400], [], "cut short"),
        (
            EXAMPLE.read_bytes().replace(b"right_child=1", b"right_child=0"),
            [],
            "do not form a tree",
        ),
        (
            EXAMPLE.read_bytes().replace(b"monotone_constraints=1 0\n", b""),
            [],
            "stores no monotone constraints",
        ),
        (EXAMPLE.read_bytes(), ["--increasing", "incomes"], "there is 'income'"),
        (EXAMPLE.read_bytes(), ["--range", "age=3:1"], "is empty"),
        (EXAMPLE.read_bytes(), ["--range", "age=3"], "NAME=LOW:HIGH"),
        (EXAMPLE.read_bytes(), ["--range", "age=3:", "--range", "age=:9"], "once for each name"),
        (EXAMPLE.read_bytes(), ["--missing", "0"], "only XGBoost"),
        (pickle.dumps([1]), [], "is a pickle"),
        (b'{"learner": {"gradient', [], "cannot be read as a JSON model"),
        (b'{"learner": {}}', [], "it lacks 'learner_model_param'"),
        (b"a,b\n1,2\n", [], "is not a model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(monocheck, tmp_path, content, options, phrase):
    (tmp_path / "model").write_bytes(content)
    assert monocheck("audit", "model", *options).is_refusal(phrase)


def test_objects_that_are_no_fitted_models():
    for model in (object(), ensemble.RandomForestRegressor()):
        with pytest.raises(InputError):
            audit_model(model, [0])


def test_the_data_of_a_black_box_are_converted_once(data, monkeypatch):
    X = data[0].fillna(0)
    model = make_pipeline(StandardScaler(), LinearRegression()).fit(X, data[1])
    conversions = []
    numbers = import_module("verifier.audit.data")._ArrayColumn.numbers
    monkeypatch.setattr(
        "verifier.audit.data._ArrayColumn.numbers",
        lambda column: conversions.append(column.name) or numbers(column),
    )
    audit_model(model, ["income", "age"], data=X)
    assert conversions == list(X.columns)
