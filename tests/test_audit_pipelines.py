"""Pipelines, linear models and tables as they are deployed, audited by their raw features."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from verifier import CertificateError, InputError, assert_monotone, audit_model, repair_model
from verifier.audit import Domain, check_proof
from verifier.audit.pipelines import stages
from verifier.audit.pipelines.columns import Column, of_numbers

pytestmark = pytest.mark.filterwarnings("ignore")

GRADES = ["low", "middle", "high"]
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "income": RNG.lognormal(10, 0.5, 400).round(),
        "year": RNG.integers(1990, 2020, 400),
        "grade": pd.Categorical(RNG.choice(GRADES, 400), GRADES, ordered=True),
        "town": RNG.choice(["east", "north", "west"], 400),
    }
)
SCORE = np.log(DATA["income"]) - 10 + (DATA["year"] - 2005) / 20 + DATA["grade"].cat.codes - 1
Y = (SCORE + RNG.normal(size=400) / 2 > 0).astype(int)
NUMBERS = DATA[["income", "year"]]


def lightgbm(signs, **options):
    module = pytest.importorskip("lightgbm")
    return module.LGBMClassifier(
        n_estimators=15, monotone_constraints=signs, verbose=-1, n_jobs=1, **options
    )


def front(numbers=None, grade=None):
    return ColumnTransformer(
        [
            ("numbers", numbers or make_pipeline(SimpleImputer(), pre.StandardScaler()), [0, 1]),
            ("grade", grade or pre.OrdinalEncoder(categories=[GRADES]), ["grade"]),
            ("town", pre.OneHotEncoder(handle_unknown="ignore"), ["town"]),
        ]
    )


def boosted(**parts):
    return make_pipeline(front(**parts), lightgbm([1, 1, 1, 0, 0, 0]))


def replayed(result, model):
    """What the snippet prints, after the fall has been seen in the model's own probabilities."""
    rows = pd.DataFrame([result.witness["lower"], result.witness["upper"]])
    lower, upper = model.predict_proba(rows.set_axis(result.witness["features"], axis=1))[:, 1]
    assert (upper < lower) == (result.values["direction"] == "increasing")
    assert upper != lower
    printed = []
    exec(result.values["snippet"], {"model": model, "print": printed.append})
    return np.ravel(printed).tolist()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: GridSearchCV(model, {"lgbmclassifier__num_leaves": [3, 7]}, cv=2),
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: CalibratedClassifierCV(
            GridSearchCV(model, {}, cv=2), method="isotonic", cv=2
        ),
    ],
)
def test_constrained_boosting_is_proved_through_its_stages(wrap):
    model = wrap(boosted()).fit(DATA, Y)
    results = audit_model(model)
    assert [(result.id, result.verdict) for result in results] == [
        (f"audit.{name}", "proved") for name in ("income", "year", "grade")
    ]
    assert "rises through low, middle, high" in results[2].statement
    assert "town: east or north or west or any other or missing" in results[0].scope
    check_proof(json.loads(json.dumps(vars(results[0]))), model)


def test_a_negative_scale_and_an_unordered_encoding_are_refuted():
    scaled = boosted().fit(DATA, Y)
    scaled[0].named_transformers_["numbers"][-1].scale_[0] *= -1
    by_alphabet = boosted(grade=pre.OrdinalEncoder()).fit(DATA, Y)
    for model, name, data in ((scaled, "income", None), (by_alphabet, "grade", DATA)):
        (result,) = audit_model(model, name, data=data)
        assert result.verdict == "refuted"
        assert replayed(result, model) == pytest.approx(result.values["predict_gives"])
    with pytest.raises(InputError, match="give data in which it is an ordered category"):
        audit_model(by_alphabet, "grade")


def test_pandas_categories_that_pass_through():
    table = DATA.astype({"town": "category"})
    passing = ColumnTransformer([("scale", pre.RobustScaler(), [0, 1])], remainder="passthrough")
    model = make_pipeline(passing.set_output(transform="pandas"), lightgbm([1, 1, 1, 0]))
    assert_monotone(model.fit(table, Y), ["income", "grade"], data=table)
    assert not audit_model(model, decreasing="grade", data=table)


def test_a_wrapper_around_a_bare_model():
    model = GridSearchCV(lightgbm([1, 1]), {}, cv=2).fit(NUMBERS, Y)
    assert_monotone(model)
    (result,) = audit_model(model, decreasing="year")
    assert replayed(result, model) == pytest.approx(result.values["predict_gives"])
    with pytest.raises(InputError, match="repair the tree model inside"):
        repair_model(model, "year")


def test_logistic_regression_is_decided_far_from_zero():
    model = make_pipeline(front(), linear_model.LogisticRegression()).fit(DATA, Y)
    assert_monotone(model, ["income", "year", "grade"])
    for result in audit_model(model, decreasing=["income", "year", "grade"]):
        assert result.verdict == "refuted"
        assert replayed(result, model) == pytest.approx(result.values["predict_gives"])


@pytest.mark.parametrize(
    "make",
    [
        linear_model.LinearRegression,
        linear_model.LogisticRegression,
        linear_model.RidgeClassifier,
        linear_model.GammaRegressor,
        lambda: linear_model.TweedieRegressor(power=1.5),
        lambda: linear_model.SGDClassifier(loss="log_loss", alpha=0.1, random_state=0),
        LinearSVC,
    ],
)
def test_bare_linear_models(make):
    rows = pre.scale(NUMBERS)
    model = make().fit(rows, Y + 1)
    assert_monotone(model, [0, 1])
    model.coef_[..., 1] = -1e-300
    assert [result.verdict for result in audit_model(model, [0, 1])] == ["proved", "refuted"]


def test_a_linear_model_of_three_classes():
    model = linear_model.LogisticRegression().fit(pre.scale(NUMBERS), np.digitize(SCORE, [-1, 1]))
    assert [result.verdict for result in audit_model(model, 0)] == ["proved", "proved"]
    model.coef_[:, 0] = [0, 1, 0]
    assert [result.verdict for result in audit_model(model, 0)] == ["refuted", "refuted"]
    assert audit_model(model, ordered_outputs=True)[0].verdict == "sampled"


def test_a_jump_is_set_against_the_slope_on_whole_numbers_only():
    both = make_union(pre.Binarizer(threshold=2.5), pre.FunctionTransformer())
    rows = np.arange(6.0)[:, None]
    model = make_pipeline(both, linear_model.LinearRegression()).fit(rows, rows[:, 0])
    model[-1].coef_[:] = [-0.5, 1]
    assert audit_model(model, 0)[0].verdict == "refuted"
    assert audit_model(model, 0, domain={0: Domain(0, 2)})[0].verdict == "proved"
    assert audit_model(model, 0, domain={0: Domain(integer=True)})[0].verdict == "proved"
    model[-1].coef_[:] = [-1.5, 1]
    assert audit_model(model, 0, domain={0: Domain(integer=True)})[0].verdict == "refuted"


def test_terms_that_pull_against_each_other_are_never_proved_from_their_ends():
    both = make_union(pre.FunctionTransformer(np.tanh), pre.FunctionTransformer())
    model = make_pipeline(both, linear_model.LinearRegression()).fit([[0], [1], [2]], [0, 1, 2])
    model[-1].coef_[:] = [-2, 1]
    assert audit_model(model, 0)[0].verdict == "refuted"
    model[-1].coef_[:] = [-0.5, 1]
    assert audit_model(model, 0)[0].verdict == "sampled"


def test_a_logarithm_leaves_out_only_what_the_model_refuses():
    logarithm = pre.FunctionTransformer(np.log)
    line = make_pipeline(logarithm, linear_model.LinearRegression()).fit(NUMBERS, SCORE)
    (result,) = audit_model(line, "income")
    assert result.verdict == "proved"
    assert "but for those up to 0, which the model refuses" in result.scope
    trees = HistGradientBoostingRegressor(max_iter=5, monotonic_cst=[1, 1])
    taking_nan = make_pipeline(logarithm, trees).fit(NUMBERS, SCORE)
    (result,) = audit_model(taking_nan, "income")
    assert (result.verdict, result.witness["lower"][0] < 0) == ("refuted", True)
    assert_monotone(taking_nan, "income", domain={"income": (1, None)})


@pytest.mark.parametrize(
    "encoder",
    [
        pre.OneHotEncoder(),
        pre.OneHotEncoder(handle_unknown="ignore"),
        make_pipeline(
            SimpleImputer(strategy="constant"), pre.OneHotEncoder(handle_unknown="ignore")
        ),
        make_pipeline(
            SimpleImputer(missing_values=None, strategy="constant"), pre.OrdinalEncoder()
        ),
    ],
)
def test_a_missing_word_that_is_none(encoder):
    def fitted(words):
        table = pd.DataFrame(
            {"x": [0, 1] * 3, "word": pd.Series(np.repeat(words, 2), dtype=object)}
        )
        parts = ColumnTransformer([("word", encoder, ["word"])], remainder="passthrough")
        return make_pipeline(parts, DecisionTreeRegressor()).fit(table, [0, 1, 0, 1, 9, 5]), table

    model, table = fitted(np.array(["a", "b", None]))
    (result,) = audit_model(model, "x", data=table)
    assert (result.verdict, result.method, result.values["rows_affected"]) == (
        "refuted",
        "exact",
        2,
    )
    assert "missing value of 'word' is given as None" in result.scope
    printed = []
    exec(result.values["snippet"], {"model": model, "print": printed.append})
    assert printed[0].tolist() == [9, 5]
    assert audit_model(model, "x")[0].verdict == "refuted"
    if len(getattr(encoder, "steps", ())) == 0 or encoder[0].missing_values is not None:
        model, table = fitted(np.array(["a", None, np.nan], dtype=object))
        assert audit_model(model, "x", data=table)[0].method == "search"


@pytest.mark.parametrize(
    "stage",
    [
        pre.StandardScaler(),
        make_pipeline(SimpleImputer(), pre.MinMaxScaler(), pre.FunctionTransformer(np.log1p)),
        ColumnTransformer([("a", pre.RobustScaler(), [0]), ("b", pre.PowerTransformer(), [1])]),
    ],
)
def test_float32_data_are_followed_in_float32(stage):
    """XGBoost's thresholds lie on training values, so the last bit decides."""
    xgboost = pytest.importorskip("xgboost")
    levels = np.arange(1, 13, dtype=np.float32) / np.float32(7)
    rows = np.random.default_rng(0).choice(levels, (200, 2))
    model = make_pipeline(stage, xgboost.XGBRegressor(n_estimators=5, max_depth=3))
    model.fit(rows, np.sin(9 * rows[:, 0]) * rows[:, 1])
    (result,) = audit_model(model, 0, data=rows, domain={0: (levels[0], levels[-1])})
    lines = [
        model.predict(np.column_stack([np.full_like(rows[:, 0], x), rows[:, 1]])) for x in levels
    ]
    is_wrong = (np.array(lines) - model.predict(rows)) * (levels[:, None] - rows[:, 0]) < 0
    assert (result.method, result.values["rows_affected"]) == ("exact", is_wrong.any(axis=0).sum())
    assert "as float32" in result.scope


def test_a_number_that_the_last_stage_takes_as_missing():
    xgboost = pytest.importorskip("xgboost")
    rows = np.arange(-4.0, 5).repeat(5)[:, None]
    y = np.where(rows[:, 0] == 0, -9, rows[:, 0])
    trees = {"n_estimators": 3, "monotone_constraints": (1,)}
    marked = make_pipeline(pre.MaxAbsScaler(), xgboost.XGBRegressor(**trees, missing=0))
    # In a sparse matrix, XGBoost takes every zero as missing.
    beside_flags = make_union(pre.MaxAbsScaler(), pre.KBinsDiscretizer(2, strategy="uniform"))
    sparse = make_pipeline(beside_flags, xgboost.XGBRegressor(**trees))
    for model in (marked, sparse):
        (result,) = audit_model(model.fit(rows, y), 0)
        assert (result.method, result.verdict, result.witness["upper"]) == ("exact", "refuted", [0])


def test_a_made_up_category_has_no_place_in_the_order():
    rows = np.array([[1], [2], [3], [np.nan]])
    filling = SimpleImputer(strategy="constant", fill_value=0)
    model = make_pipeline(filling, pre.OneHotEncoder(), linear_model.LinearRegression())
    (result,) = audit_model(model.fit(rows, [1, 2, 3, 9]), 0)
    assert (result.verdict, "rises through 1.0, 2.0, 3.0 and" in result.statement) == (
        "proved",
        True,
    )


def test_a_calibration_that_flattens_a_fall():
    rows = np.arange(4.0).repeat(10)[:, None]
    trees = DecisionTreeClassifier()
    scores = np.array([0] * 10 + [1] * 9 + [0] + [1] * 7 + [0] * 3 + [1] * 10)
    frozen = FrozenEstimator(trees.fit(rows, scores))
    model = CalibratedClassifierCV(frozen, method="isotonic").fit(rows, rows[:, 0] > 0)
    assert not audit_model(trees, 0)
    (result,) = audit_model(model, 0)
    assert (result.verdict, result.certificate["combinations"]) == ("proved", 4)
    check_proof(result, model)
    model.fit(rows, scores)
    assert audit_model(model, 0)[0].verdict == "refuted"
    with pytest.raises(CertificateError, match="do not show it"):
        check_proof(result, model)


def test_a_calibration_of_many_features_is_decided_on_cells():
    rows = np.zeros((40, 70))
    rows[:, 3] = np.arange(4.0).repeat(10)
    scores = np.array([0] * 10 + [1] * 9 + [0] + [1] * 7 + [0] * 3 + [1] * 10)
    frozen = FrozenEstimator(GradientBoostingClassifier(n_estimators=5).fit(rows, scores))
    model = CalibratedClassifierCV(frozen, method="isotonic").fit(rows, rows[:, 3] > 0)
    (result,) = audit_model(model, 3)
    assert (result.verdict, result.certificate["combinations"]) == ("proved", 4)
    check_proof(result, model)


def test_a_calibration_of_a_slope_is_not_decided_on_cells():
    both = make_union(pre.FunctionTransformer(np.tanh), pre.FunctionTransformer())
    model = make_pipeline(both, linear_model.LogisticRegression())
    rows = np.linspace(-3, 3, 40)[:, None]
    model.fit(rows, rows[:, 0] > 0)[-1].coef_[:] = [-0.5, 1]
    calibrated = CalibratedClassifierCV(FrozenEstimator(model)).fit(rows, rows[:, 0] > 0)
    assert audit_model(calibrated, 0)[0].verdict == "sampled"


def test_a_split_that_turns_needs_a_case_at_each_turn():
    rows = np.arange(6.0)[:, None]
    model = make_pipeline(pre.KBinsDiscretizer(3, strategy="uniform"), DecisionTreeRegressor())
    model.fit(rows, [0, 0, 1, 1, 0, 0])
    (result,) = audit_model(model, 0, domain={0: (0, 3)})
    assert result.verdict == "proved"
    with pytest.raises(CertificateError, match="the certificate is silent"):
        check_proof(vars(result) | {"values": result.values | {"domains": []}}, model)


def test_only_a_softmax_of_three_classes_is_read(explainable):
    labels = np.digitize(SCORE, [-1, 1])
    machine = clone(explainable).set_params(interactions=0).fit(DATA, labels)
    for result in audit_model(machine, "income"):
        assert result.values["import_check"].startswith("agrees")
    against_the_rest = linear_model.SGDClassifier(loss="log_loss", alpha=0.1, random_state=0)
    results = audit_model(against_the_rest.fit(pre.scale(NUMBERS), labels), 0)
    assert {result.method for result in results} == {"search"}


def test_a_slope_without_bound_crosses_any_cutoff():
    rows = np.arange(4.0)[:, None]
    model = linear_model.LinearRegression().fit(rows, [3, 2, 1, 0])
    values = audit_model(model, 0, data=rows, cutoff=5)[0].values
    assert (values["decisions_flipped"], values["harm_is_exact"]) == (4, True)
    assert values["largest_change"] == pytest.approx(3)


def test_a_threshold_is_pulled_back_to_the_last_bit():
    column = Column(0).then(of_numbers(lambda x: (x - 0.1) / -3))
    levels = np.array([-7.3, 0.0, 1e-9, 5e300])
    last = column.crossings(-1e308, 1e308, levels)
    assert (column(last) > levels).all()
    assert (column(np.nextafter(last, np.inf)) <= levels).all()


@pytest.mark.parametrize(
    ("model", "phrase"),
    [
        (make_pipeline(front(PCA(2)), linear_model.Ridge()), "its stage PCA"),
        (make_pipeline(front(), KNeighborsRegressor()), "its last stage, KNeighborsRegressor"),
        (
            make_pipeline(front(pre.FunctionTransformer(lambda x: x)), linear_model.Ridge()),
            "the function <lambda> of its FunctionTransformer",
        ),
    ],
)
def test_an_unknown_stage_is_named_and_searched(model, phrase):
    (result,) = audit_model(model.fit(DATA, SCORE), "year")
    assert result.verdict in ("sampled", "refuted")
    assert phrase in result.values["import_check"]


def test_a_subclass_is_not_trusted():
    class StandardScaler(pre.StandardScaler):
        def transform(self, X):
            return -super().transform(X)

    model = make_pipeline(StandardScaler(), DecisionTreeRegressor(monotonic_cst=[1, 1]))
    (result,) = audit_model(model.fit(NUMBERS, -SCORE), "year", data=NUMBERS)
    assert (result.method, result.verdict) == ("search", "refuted")


def test_a_misread_stage_is_noticed(monkeypatch):
    monkeypatch.setitem(stages._READERS, "sklearn.StandardScaler", lambda stage, given, _: given)
    model = make_pipeline(pre.StandardScaler(), linear_model.Ridge()).fit(NUMBERS, SCORE)
    (result,) = audit_model(model, "year")
    assert result.verdict == "sampled"
    assert "our reading of its stage StandardScaler differs" in result.scope


def test_a_calibration_that_turns_the_score_round():
    model = make_pipeline(pre.StandardScaler(), linear_model.LogisticRegression())
    calibrated = CalibratedClassifierCV(model, cv=2).fit(NUMBERS, Y)
    proof = audit_model(calibrated, "year")[0]
    assert proof.verdict == "proved"
    for fold in calibrated.calibrated_classifiers_:
        fold.calibrators[0].a_ *= -1
    assert audit_model(calibrated, "year")[0].verdict == "refuted"
    assert_monotone(calibrated, decreasing="year")
    with pytest.raises(CertificateError, match="another model"):
        check_proof(proof, calibrated)


def test_an_isotonic_calibration_that_falls():
    model = make_pipeline(pre.StandardScaler(), linear_model.LogisticRegression()).fit(NUMBERS, Y)
    calibrated = CalibratedClassifierCV(FrozenEstimator(model), method="isotonic").fit(NUMBERS, Y)
    assert_monotone(calibrated, increasing="year")
    (calibrator,) = calibrated.calibrated_classifiers_[0].calibrators
    calibrator.set_params(increasing=False).fit(model.predict_proba(NUMBERS)[:, 1], 1 - Y)
    assert audit_model(calibrated, "year")[0].verdict == "refuted"
    assert_monotone(calibrated, decreasing="year")


@pytest.fixture(scope="module")
def explainable():
    glassbox = pytest.importorskip("interpret.glassbox")
    options = {"outer_bags": 1, "max_rounds": 20, "max_bins": 8, "max_interaction_bins": 4}
    machine = glassbox.ExplainableBoostingClassifier(**options, interactions=[(1, 3)], n_jobs=1)
    return machine.fit(DATA, Y)


def test_an_explainable_boosting_machine_with_a_pair(explainable):
    year, pair = (explainable.term_scores_[at] for at in (1, 4))
    year[1:-1] = np.arange(len(year) - 2) / 100
    pair[:] = 0
    assert_monotone(explainable, "year")
    pair[2:, 2] = -0.005  # for one town, and less than the main term gains
    is_on_a_step = explainable.bins_[1][1][0] in explainable.bins_[1][0]
    assert bool(audit_model(explainable, "year")) == is_on_a_step
    pair[2:, 2] = -1
    (result,) = audit_model(explainable, "year")
    assert (result.verdict, result.witness["lower"][3]) == ("refuted", "north")
    assert replayed(result, explainable) == pytest.approx(result.values["predict_gives"])
    assert "rises through low, middle, high" in audit_model(explainable, "grade")[0].statement


def test_a_scorecard():
    optbinning = pytest.importorskip("optbinning")
    table = DATA.astype({"grade": str}).assign(year=DATA["year"].where(DATA.index % 9 > 0, -1))
    rising = {name: {"monotonic_trend": "ascending"} for name in ("income", "year")}
    bins = optbinning.BinningProcess(
        list(table), max_n_prebins=5, special_codes=[-1], binning_fit_params=rising
    )
    card = optbinning.Scorecard(bins, linear_model.LogisticRegression()).fit(table, Y)
    assert_monotone(card, ["income", "year"], domain={"income": (0, None), "year": (0, None)})
    (result,) = audit_model(card, "year")
    assert (result.verdict, -1 in (result.witness["lower"][1], result.witness["upper"][1])) == (
        "refuted",
        True,
    )
    assert replayed(result, card) == pytest.approx(result.values["predict_gives"])


def test_a_plain_function():
    def price(rows):
        return rows["income"] - (rows["town"] == "west") * rows["year"]

    income, year = audit_model(price, ["income", "year"], data=DATA)
    assert (income.verdict, year.verdict) == ("sampled", "refuted")
    assert year.values["rows_affected"] == (DATA["town"] == "west").sum()
    assert not year.values["harm_is_exact"]
    with pytest.raises(InputError, match="pass `data`"):
        audit_model(price, "income")
