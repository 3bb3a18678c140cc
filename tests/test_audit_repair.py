"""A repaired model loads in its library, is monotone there, and differs only in its leaves."""

import json
import shutil
import sys
import tarfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import CASES, ROOT, rechecked
from sklearn import ensemble
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from test_audit import TRAINED, catboost, lightgbm, xgboost
from test_audit_faults import MODELS as SMALL_MODELS
from test_audit_faults import lightgbm_text

from verifier import InputError, audit_model, repair_model
from verifier.audit import Domain
from verifier.audit.decision import Decision
from verifier.audit.readers.formats import ModelFile
from verifier.audit.readers.xgboost_document import Document
from verifier.audit.repair import job, planning
from verifier.audit.writers import WRITERS
from verifier.core.time_limit import until

MODELS = CASES / "models"
SUFFIXES = {"lightgbm": ["txt"], "xgboost": ["json", "ubj"], "catboost": ["json", "cbm"]}
RNG = np.random.default_rng(0)
WHOLE = pd.DataFrame(RNG.normal(size=(150, 3)).round(1), columns=["income", "debt", "age"])
WHOLE["region"] = RNG.integers(0, 5, len(WHOLE)).astype(float)
Y = np.sin(3 * WHOLE.income) + WHOLE.region % 2 - WHOLE.debt / 3 + RNG.normal(size=len(WHOLE)) / 5
X = WHOLE.mask(RNG.random(WHOLE.shape) < 0.1)


@pytest.fixture(autouse=True)
def beside_a_model(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/credit_model.txt", tmp_path / "model.txt")
    monkeypatch.chdir(tmp_path)


def library_of(model):
    return type(model).__module__.partition(".")[0]


def loaded(library, path):
    """By the library alone, from the file's path."""
    module = pytest.importorskip(library)
    if library == "catboost":
        return module.CatBoost().load_model(str(path), Path(path).suffix[1:])
    return module.Booster(model_file=str(path))


def predictions(model, rows):
    if type(model).__module__ == "xgboost.core":
        rows = sys.modules["xgboost"].DMatrix(rows, enable_categorical=True)
    return model.predict(rows)


def saved(model, suffix):
    path = f"trained.{suffix}"
    options = [suffix] if library_of(model) == "catboost" else []
    getattr(model, "booster_", model).save_model(path, *options)
    return path


def least_step(predict, rows):
    """Along income, from some of the rows."""
    grid = np.arange(-30, 31) / 10
    lines = rows.iloc[np.repeat(np.arange(20), len(grid))].assign(income=np.tile(grid, 20))
    return np.diff(np.reshape(predict(lines), (20, len(grid), -1)), axis=1).min()


def changes(repair):
    return repair.results[-1].values


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    with tarfile.open(CASES / "known_models.tar.xz") as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.mark.parametrize(
    ("name", "library", "changed"),
    [
        ("lgb_intermediate_rare.txt", "lightgbm", 7),
        ("lgb_advanced.txt", "lightgbm", 146),
        ("lgb_refit.txt", "lightgbm", 143),
        ("lgb_path_smooth.txt", "lightgbm", 6),
        ("xgb_absolute_error.json", "xgboost", 355),
        # One tree of this falls, but their sum does not.
        ("lgb_monotone_sum.txt", "lightgbm", 0),
        ("cat_rmse.json", "catboost", 0),
    ],
)
def test_known_models(monocheck, known, name, library, changed):
    pytest.importorskip(library)
    directions = ["--increasing=income", "--decreasing=debt"]
    done = monocheck("audit", known / name, *directions, "--repair", "-o", name, "--json")
    assert done.code == 0
    assert [result["id"] for result in done.results] == [
        *("audit.income", "audit.debt", "audit.repair")
    ]
    assert done.results[-1]["values"]["leaves_changed"] == changed
    assert (Path(name).read_bytes() == (known / name).read_bytes()) == (changed == 0)
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    assert audit_model(loaded(library, name), "income", "debt")


@pytest.mark.parametrize("name", [name for name in TRAINED if TRAINED[name][2] == "refuted"])
def test_every_kind_of_model_in_every_form(name):
    make, prepare, _ = TRAINED[name]
    rows = (prepare or pd.DataFrame)(X)
    model = make()
    if library_of(model) == "sklearn" and "n_estimators" in model.get_params():
        model.set_params(n_estimators=3)
    before = model.fit(rows, Y).predict(rows)
    repair = repair_model(model, "income", "debt", rows)
    after = repair.model.predict(rows)

    assert type(repair.model) is type(model)
    assert np.array_equal(model.predict(rows), before)
    assert least_step(model.predict, rows) < -0.01
    assert least_step(repair.model.predict, rows) > -1e-6
    moved = abs(after - before)
    cost = changes(repair)
    assert cost["largest_change"] == pytest.approx(moved.max(), abs=1e-5)
    assert cost["mean_change"] == pytest.approx(moved.mean(), abs=1e-5)
    assert cost["root_mean_square_change"] == pytest.approx((moved**2).mean() ** 0.5, abs=1e-5)
    assert (moved > 1e-5).sum() <= cost["rows_changed"] <= cost["rows_in_data"] == len(rows)
    assert cost["largest_change"] <= cost["change_is_at_most"]
    for suffix in SUFFIXES.get(library_of(model), ()):
        of_file = repair_model(saved(model, suffix), "income", "debt", output=f"new.{suffix}")
        assert changes(of_file)["leaves_changed"] == cost["leaves_changed"]
        for form in (of_file.model, loaded(library_of(model), f"new.{suffix}")):
            assert predictions(form, rows) == pytest.approx(after, abs=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lightgbm().set_params(n_estimators=1, learning_rate=1),
        lambda: xgboost(reg_lambda=0).set_params(n_estimators=1, learning_rate=1),
        lambda: catboost(l2_leaf_reg=0, learning_rate=1).set_params(iterations=1),
        lambda: catboost(l2_leaf_reg=0, learning_rate=1, grow_policy="Depthwise", subsample=1),
        lambda: DecisionTreeRegressor(),
        lambda: ensemble.HistGradientBoostingRegressor(max_iter=1, learning_rate=1),
    ],
)
def test_leaves_are_weighted_by_cover(make):
    """The two leaves are pooled to the mean of the rows, and not to the middle between them."""
    rows = np.repeat([[0.0], [1.0]], [30, 90], axis=0)
    model = make().fit(rows, 8 - 8 * rows[:, 0])
    assert repair_model(model, 0).model.predict(rows) == pytest.approx(np.full(120, 2), abs=1e-4)


@pytest.mark.parametrize("classes", [["no", "yes"], ["yes", "no"]])
@pytest.mark.parametrize(
    "make",
    [
        lambda: lightgbm("Classifier"),
        lambda: lightgbm("Classifier", objective="multiclass", num_class=2),
        lambda: catboost("Classifier"),
        lambda: ensemble.RandomForestClassifier(2, max_depth=4, random_state=0),
        lambda: ensemble.GradientBoostingClassifier(n_estimators=3, random_state=0),
    ],
)
def test_two_classes_in_either_order(make, classes):
    model = make().fit(WHOLE, np.where(Y > 0.5, "yes", "no"))
    repaired = repair_model(model, "income", classes=classes).model
    upper = list(repaired.classes_).index(classes[1])
    assert least_step(lambda rows: repaired.predict_proba(rows)[:, upper], WHOLE) > -1e-12
    assert repaired.predict_proba(WHOLE).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("policy", ["SymmetricTree", "Lossguide"])
def test_classes_that_share_their_trees(policy):
    words = np.array(["low", "medium", "high"])
    model = catboost("Classifier", grow_policy=policy).fit(X, words[np.digitize(Y, [0, 1])])
    model.set_scale_and_bias(-2.0, [0.0, 1.0, 0.5])
    places = [list(model.classes_).index(word) for word in words[::-1]]
    for form in (model, saved(model, "json")):
        repair = repair_model(form, "income", classes=words)
        assert [result.verdict for result in repair.results] == ["proved"] * 3

        def tails(rows, repaired=repair.model):
            return repaired.predict(rows, "Probability")[:, places].cumsum(axis=1)

        assert least_step(tails, X) > -1e-12


@pytest.mark.parametrize(
    "make",
    [lambda: xgboost(), lambda: ensemble.RandomForestRegressor(2, max_depth=4, random_state=0)],
)
def test_several_targets(make):
    model = make().fit(X, np.column_stack([X.income > 0, Y]))
    assert least_step(model.predict, X) < -0.01
    assert least_step(repair_model(model, "income").model.predict, X) > -1e-6


def test_an_output_that_is_monotone_in_the_sum_is_left_alone():
    model = ensemble.RandomForestRegressor(2, bootstrap=False).fit([[0], [1]], [[1, 1], [0, 0]])
    model.estimators_[1].tree_.value[2, 0] = 5
    repair = repair_model(model, 0)
    assert repair.model.predict([[0], [1]]).tolist() == [[1, 0.5], [2.5, 0.5]]
    assert (changes(repair)["leaves_changed"], changes(repair)["change_is_at_most"]) == (4, 0.5)


def test_a_variance_is_left_alone():
    model = catboost(loss_function="RMSEWithUncertainty").fit(X, Y)
    repaired = repair_model(model, "income").model
    assert np.array_equal(repaired.predict(X)[:, 1], model.predict(X)[:, 1])
    assert least_step(lambda rows: repaired.predict(rows)[:, 0], X) > -1e-12


@pytest.mark.parametrize(
    ("make", "target", "phrase"),
    [
        (lambda: lightgbm("Classifier"), np.digitize(Y, [0, 1]), "separate trees"),
        (lambda: ensemble.ExtraTreesClassifier(1), np.digitize(Y, [0, 1]), "trees that vote"),
        (lambda: lightgbm(linear_tree=True), Y, "linear leaves"),
        (LinearRegression, Y, "it has no leaves"),
    ],
)
def test_what_no_proof_could_follow_is_refused(make, target, phrase):
    with pytest.raises(InputError, match=f"cannot be repaired.*{phrase}|{phrase}.*cannot be"):
        repair_model(make().fit(WHOLE, target), "income")


def test_a_monotone_object_comes_back_as_an_equal_copy():
    model = xgboost(monotone_constraints=(1, -1, 0, 0)).fit(X, Y)
    repair = repair_model(model)
    assert repair.model.get_booster() is not model.get_booster()
    assert repair.model.get_booster().save_raw() == model.get_booster().save_raw()
    assert [result.id for result in audit_model(repair.model)] == ["audit.income", "audit.debt"]
    assert repair.results[-1].statement == "The new model has the original's splits and leaves."


def test_early_stopping_in_lightgbm():
    library = pytest.importorskip("lightgbm")
    settings = {"verbose": -1, "num_threads": 1}
    booster = library.train(settings, library.Dataset(X, Y), 8, keep_training_booster=True)
    booster.best_iteration = 3
    best = repair_model(booster, "income").model
    assert (best.best_iteration, best.num_trees()) == (3, 8)
    assert audit_model(best, "income")
    assert not audit_model(best, "income", trees="all")
    assert audit_model(repair_model(booster, "income", trees="all").model, "income", trees="all")


@pytest.mark.parametrize(
    ("name", "options", "is_changed"),
    [
        ("xgb_early_stopped.json", {}, True),
        ("xgb_early_stopped.json", {"trees": "best"}, False),
        ("xgb_missing0.json", {"missing": 0}, True),
        ("xgb_missing0.json", {}, False),
        ("lgb_ordered_cat.txt", {}, True),
        ("lgb_ordered_cat.txt", {"domain": {"grade": (2, 4)}}, False),
        ("lgb_nbsp.txt", {}, True),
        ("cb_sum_multiclass.json", {}, False),
    ],
)
def test_stored_models_need_no_library(monkeypatch, name, options, is_changed):
    for library in SUFFIXES:
        monkeypatch.setitem(sys.modules, library, None)
    feature = "income" if name == "lgb_nbsp.txt" else 0
    repair = repair_model(MODELS / name, feature, output=name, **options)
    assert (changes(repair)["leaves_changed"] > 0) == is_changed
    assert all(map(rechecked, repair.results))
    assert audit_model(name, feature, **options)
    with pytest.raises(InputError, match="is not installed"):
        _ = repair.model


@pytest.mark.parametrize("name", ["lgb_2.0.12.txt", "lgb_nbsp.txt"])
def test_lightgbm_loads_the_repair_of_an_edited_file(name):
    Path(name).write_bytes(b"\xef\xbb\xbf" + (MODELS / name).read_bytes().replace(b"\n", b"\r\n"))
    assert changes(repair_model(name, decreasing=0, output="new.txt"))["leaves_changed"] > 0
    assert audit_model(loaded("lightgbm", "new.txt"), decreasing=0)


def test_only_the_domain_is_repaired():
    Path("dips.txt").write_text(lightgbm_text(("x", 1, 4, ("x", 2, 9, ("x", 2.5, 0, 3)))))
    for domain, leaves in [
        (Domain(), "4 4.0 4.0 4.0"),
        (Domain(low=1.5, integer=True), "4 6.0 0 6.0"),
        (Domain(high=2), "4 9 0 3"),
    ]:
        repair_model("dips.txt", "x", domain={"x": domain}, output="new.txt", force=True)
        assert f"leaf_value={leaves}\n" in Path("new.txt").read_text()


def test_a_feature_that_rose_only_in_the_sum_still_rises():
    """The second tree falls in y, which the first makes up for until it is refitted in x."""
    trees = [("x", 1, ("y", 1, 0, 9), ("y", 1, 0, 4)), ("y", 1, 4, 0), ("x", 1, 0, 0)]
    Path("sum.txt").write_text(lightgbm_text(*trees))
    repair = repair_model("sum.txt", ["x", "y"])
    assert repair
    assert changes(repair)["refitted_for"] == ["x"]
    assert changes(repair)["trees_changed"] == 2


def test_float32_leaves_one_step_apart(monkeypatch):
    """Their mean is no float32."""
    monkeypatch.setitem(sys.modules, "xgboost", None)
    document = json.loads(SMALL_MODELS["xgboost-falls-at-1"])
    (tree,) = document["learner"]["gradient_booster"]["model"]["trees"]
    tree["split_conditions"][1:] = [float(np.nextafter(np.float32(1), np.float32(2))), 1.0]
    Path("close.json").write_text(json.dumps(document))
    repair = repair_model("close.json", "x", output="new.json")
    assert repair
    assert changes(repair)["leaves_changed"] == 1


def test_xgboost_keeps_its_names_and_the_weights_of_its_trees():
    rows = pd.DataFrame({"âge": [0.0, 1.0] * 10})
    model = xgboost(booster="dart", rate_drop=1).set_params(n_estimators=2)
    before = model.fit(rows, -rows["âge"]).predict(rows)
    repair = repair_model(saved(model, "json"), "âge", output="new.json")
    booster = loaded("xgboost", "new.json")
    assert booster.feature_names == ["âge"]
    largest = abs(predictions(booster, rows) - before).max()
    assert changes(repair)["change_is_at_most"] == pytest.approx(largest, rel=0.01)


def test_a_base_weight_follows_its_leaf_only_if_it_was_a_copy():
    document = json.loads(SMALL_MODELS["xgboost-falls-at-1"])
    (tree,) = Document(document).trees
    tree["base_weights"] = [9, 1, 9]
    rewrite = WRITERS["xgboost"].files.rewrite
    written = rewrite(ModelFile(Path(), json.dumps(document).encode()), {0: {1: 0.5, 2: 0.5}})
    assert Document(json.loads(written)).trees[0]["base_weights"] == [9, 0.5, 9]


def test_a_model_that_may_be_monotone_is_not_refitted(monkeypatch):
    unsettled = Decision(None, Fraction(1), finished=False)
    monkeypatch.setattr(planning, "greatest_fall", lambda *given, **options: unsettled)
    with pytest.raises(TimeoutError, match="before 'income' was settled"):
        repair_model("model.txt")


def test_a_repair_that_is_not_proved_is_not_written(monocheck, monkeypatch):
    monkeypatch.setattr(job, "new_leaves", lambda *arguments: {1: {3: 0.9}})
    done = monocheck("audit", "model.txt", "--repair", "-o", "new.txt")
    assert (done.code, "is refuted" in done.err) == (3, True)
    assert not Path("new.txt").exists()


def test_nothing_is_written_if_the_time_runs_out(monocheck):
    with until(0), pytest.raises(TimeoutError, match="no model was repaired"):
        repair_model("model.txt", output="new.txt")
    options = ["--repair", "-o", "new.txt", "--time-limit=1e-9", "--json"]
    done = monocheck("audit", "model.txt", *options)
    assert (done.code, [result["id"] for result in done.results]) == (3, ["audit.unfinished"])
    assert not Path("new.txt").exists()


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--repair"], "go together"),
        (["-o", "new.txt"], "go together"),
        (["--repair", "-o", "model.txt", "--force"], "is an input"),
        (["--repair", "-o", "link.txt", "--force"], "is an input"),
        (["--repair", "-o", "rows.txt", "--data=rows.txt", "--force"], "is an input"),
        (["--repair", "-o", "rows.txt"], "is not this repair"),
        (["--repair", "-o", "new.json"], "should end in .txt"),
        (["--repair", "-o", "nowhere/new.txt"], "does not exist"),
        (["--repair", "-o", "reports/latest/report.md"], "one of the reports"),
    ],
)
def test_a_bad_output_is_refused_and_destroys_nothing(monocheck, options, phrase):
    Path("rows.txt").write_text("income,age\n1,30\n")
    Path("link.txt").symlink_to("model.txt")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert monocheck("audit", "model.txt", *options).is_refusal(phrase)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_the_same_repair_may_be_written_again_and_another_with_force(monocheck):
    command = ["audit", "model.txt", "--repair", "-o", "new.txt"]
    assert [monocheck(*command).code for _ in range(2)] == [0, 0]
    assert monocheck(*command, "--never-missing=age").is_refusal("--force")
    assert monocheck(*command, "--never-missing=age", "--force").code == 0
    assert Path("new.txt").read_bytes() == Path("model.txt").read_bytes()


def test_bad_requests_in_python():
    with pytest.raises(InputError, match="is an input"):
        repair_model("model.txt", output="model.txt", force=True)
    with pytest.raises(InputError, match="for a model file"):
        repair_model(DecisionTreeRegressor().fit(X, Y), "income", output="new.txt")
    with pytest.raises(InputError, match="needs features"):
        repair_model(MODELS / "xgb_crossing_quantiles.json", ordered_outputs=True)


def test_a_feature_named_repair_keeps_its_own_result():
    Path("cars.txt").write_text(Path("model.txt").read_text().replace("income", "repair"))
    results = repair_model("cars.txt", output="new.txt").results
    assert [result.id for result in results] == ["audit.repair.feature", "audit.repair"]
    assert all(map(rechecked, results))
    (alone,) = audit_model("cars.txt")
    assert (alone.id, bool(rechecked(alone))) == ("audit.repair", True)


def test_a_stored_repair_still_passes(monocheck, monkeypatch):
    monkeypatch.chdir(ROOT / "tests/stored/audit-repair-schema-1")
    done = monocheck("recheck", "results.json", "--json")
    assert [result["verdict"] for result in done.results] == ["proved", "proved"]


def test_the_recheck_compares_both_files_again():
    honest = vars(repair_model("model.txt", output="new.txt").results[-1])

    def verdict(**values):
        return rechecked(honest | {"values": honest["values"] | values}).verdict

    assert verdict() == "proved"
    for name in ("leaves", "leaves_changed", "trees_changed", "change_is_at_most"):
        assert verdict(**{name: honest["values"][name] + 1}) == "refuted"
    Path("other.txt").write_text(Path("model.txt").read_text().replace("=inf 2", "=inf 3"))
    other = audit_model("other.txt")[0].values["sha256"]
    assert verdict(original_file="other.txt", original_sha256=other) == "refuted"
    assert verdict(original_file="other.txt") == "undecided"
