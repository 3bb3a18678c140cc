"""The harm to a user's rows, against moving each of them through the library's `predict`."""

import numpy as np
import pandas as pd
import pytest
from conftest import rechecked
from sklearn import ensemble
from test_audit_faults import lightgbm_text

from verifier import InputError, audit_model
from verifier.audit.harm import trees
from verifier.core.errors import UndecidedError
from verifier.solvers import compilation

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
LEVELS = np.arange(-1.0, 6.0)
X = RNG.choice(LEVELS, (150, 3))
X[RNG.random(X.shape) < 0.05] = np.nan
SIGNAL = np.nan_to_num(X[:, 0] - X[:, 1] + RNG.normal(size=len(X)))
BINARY = (SIGNAL > 0).astype(int)
COUNTS = np.round(np.exp(SIGNAL / 4))


def library(name, kind, **options):
    module = pytest.importorskip(name)
    quiet = {
        "lightgbm": {"verbose": -1, "min_child_samples": 3, "n_jobs": 1},
        "xgboost": {"n_jobs": 1},
        "catboost": {"verbose": 0, "allow_writing_files": False, "thread_count": 1},
    }
    return getattr(module, kind)(n_estimators=8, max_depth=4, **quiet[name], **options)


MODELS = {
    "lightgbm": (lambda: library("lightgbm", "LGBMClassifier", sigmoid=2), BINARY),
    "lightgbm zeros": (lambda: library("lightgbm", "LGBMRegressor", zero_as_missing=True), SIGNAL),
    "lightgbm root": (lambda: library("lightgbm", "LGBMRegressor", reg_sqrt=True), SIGNAL),
    "lightgbm counts": (lambda: library("lightgbm", "LGBMRegressor", objective="poisson"), COUNTS),
    "xgboost": (lambda: library("xgboost", "XGBClassifier", missing=2), BINARY),
    "xgboost counts": (
        lambda: library("xgboost", "XGBRegressor", objective="count:poisson"),
        COUNTS,
    ),
    "catboost": (lambda: library("catboost", "CatBoostClassifier"), BINARY),
    "catboost counts": (
        lambda: library("catboost", "CatBoostRegressor", objective="Poisson"),
        COUNTS,
    ),
    "forest": (lambda: ensemble.RandomForestClassifier(4, random_state=0), BINARY),
    "histogram": (lambda: ensemble.HistGradientBoostingClassifier(max_iter=5), BINARY),
    "three classes": (
        lambda: ensemble.HistGradientBoostingClassifier(max_iter=4, min_samples_leaf=3),
        np.digitize(SIGNAL, [-1, 1]),
    ),
}


def own_outputs(model, rows):
    if not hasattr(model, "predict_proba"):
        return model.predict(rows)[:, None]
    return model.predict_proba(rows)[:, :0:-1].cumsum(axis=1)


def by_brute_force(model, direction, cutoff):
    own = own_outputs(model, X)
    sizes = np.zeros(len(X))
    flips = np.zeros(len(X), bool)
    # Between the levels too, where a number that is taken as missing has neighbours.
    for value in np.arange(-1.75, 6, 0.25):
        moved = own_outputs(model, np.column_stack([np.full(len(X), value), X[:, 1:]]))
        is_wrong = direction * np.sign(value - X[:, :1]) * (moved - own) < -1e-7
        sizes = np.maximum(sizes, (abs(moved - own) * is_wrong).max(axis=1))
        flips |= (is_wrong & ((own >= cutoff) != (moved >= cutoff))).any(axis=1)
    return sizes, flips


@pytest.mark.parametrize("name", MODELS)
def test_harm_equals_brute_force(name, monkeypatch):
    monkeypatch.setattr(trees, "_ENTRIES_AT_ONCE", 100)
    monkeypatch.setattr(trees, "fastest", lambda kernel, steps: kernel)
    make, y = MODELS[name]
    model = make().fit(X, y)
    for direction, aim in ((1, "increasing"), (-1, "decreasing")):
        values = audit_model(model, **{aim: 0}, data=X, cutoff=0.51)[0].values
        sizes, flips = by_brute_force(model, direction, cutoff=0.51)
        assert values["harm_is_exact"]
        assert values["rows_affected"] == np.count_nonzero(sizes)
        assert values["decisions_flipped"] == flips.sum()
        assert values.get("largest_change", 0) == pytest.approx(sizes.max(), abs=1e-5)
        for move in values.get("worst_rows", ()):
            assert move["value"] == X[move["row"], 0]
            assert abs(move["after"] - move["before"]) == pytest.approx(
                sizes[move["row"]], abs=1e-5
            )
    assert values["rows_affected"] > 0


def test_the_compiled_kernel_agrees(monkeypatch):
    model = ensemble.RandomForestRegressor(3, random_state=0).fit(X + RNG.random(X.shape), SIGNAL)
    monkeypatch.setattr(trees, "fastest", lambda kernel, steps: compilation.fastest(kernel, 1e9))
    compiled = audit_model(model, 0, data=X)[0].values["rows_affected"]
    monkeypatch.setattr(trees, "fastest", lambda kernel, steps: kernel)
    assert compiled == audit_model(model, 0, data=X)[0].values["rows_affected"] > 0


@pytest.fixture
def dipping(tmp_path):
    """It dips by 3 between 1.2 and 1.4 if y ≤ 0, by 2 there if not, and falls by 1 past 5."""
    file = tmp_path / "model.txt"
    dips = [("x", 1.2, 0, ("x", 1.4, -depth, ("x", 5, 0, -1))) for depth in (3, 2)]
    file.write_text(lightgbm_text(("y", 0, *dips)))
    return file


def test_the_witness_starts_from_a_real_row_and_stays_whole(dipping):
    data = pd.DataFrame({"x": [9, 1, np.nan, 30], "y": [7.5, 7.25, 1, 1]})
    (result,) = audit_model(dipping, "x", data=data, domain={"x": (0, 20)})
    values = result.values
    assert (values["rows_affected"], values["rows_outside_the_domain"]) == (2, 1)
    assert (values["largest_change"], values["largest_step"]) == (2, 3)
    assert data.iloc[values["witness_row"]].tolist() in result.witness.values()
    assert all(row[0] % 1 == 0 for row in (result.witness["lower"], result.witness["upper"]))
    done = rechecked(result)
    assert done.verdict == "proved"
    assert "rows_affected" in done.values["values_not_checked"]
    for step in (1, 4):
        forged = vars(result) | {"values": values | {"largest_step": step}}
        assert rechecked(forged).verdict == "refuted"


def test_without_a_harmed_row_the_witness_is_like_one(tmp_path):
    file = tmp_path / "model.txt"
    file.write_text(lightgbm_text(("y", 0.2, 0, ("y", 1.05, ("x", 3, 1, 0), 0))))
    (result,) = audit_model(file, "x", data=[[2.25, 0], [7, 5]])
    assert (result.values["rows_affected"], result.witness["lower"]) == (0, [2.25, 1])


def test_the_command_counts_flipped_decisions(monocheck, tmp_path, dipping):
    (tmp_path / "rows.csv").write_text("x,y\n1,0\n1,1\n3,1\n")
    options = ("--increasing=x", "--data=rows.csv")
    done = monocheck("audit", dipping, *options, "--cutoff=-2.5")
    assert "decisions flipped 1" in " ".join(done.out.split())
    assert monocheck("audit", dipping, "--increasing=x", "--cutoff=1").is_refusal("give data")
    assert monocheck("audit", dipping, *options, "--cutoff=nan").is_refusal("finite")


def test_a_count_that_was_cut_short_is_a_lower_bound(dipping, monkeypatch):
    lines = trees.TreeTracer.lines

    def only_the_first(self, rows):
        yield next(lines(self, rows[:1]))
        raise UndecidedError("the time limit ran out")

    monkeypatch.setattr(trees.TreeTracer, "lines", only_the_first)
    (result,) = audit_model(dipping, "x", data=[[9, 1], [9, 2]])
    assert (result.values["rows_affected"], result.values["harm_is_exact"]) == (1, False)
    assert "at least 1" in result.describe()


def test_a_cutoff_must_fit_the_scale():
    model = ensemble.HistGradientBoostingClassifier(max_iter=1).fit(X, BINARY)
    with pytest.raises(InputError, match="probabilities"):
        audit_model(model, 0, data=X, cutoff=50)
