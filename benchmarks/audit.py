"""Time of the audit on large models, beside a plain z3 encoding; and time and cost of a repair.

`audit.py repair FOLDER` runs only the repairs and the order of outputs. The folder, which may be
left out, has esl.csv, swd.csv and lev.csv.
`audit.py deployed` times pipelines, and the harm to data.
"""

import sys
import tempfile
from fractions import Fraction
from functools import partial
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
import z3
from measuring import command_seconds, header, row, seconds
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler

from verifier import audit_model, repair_model
from verifier.audit.ensemble import LEAF
from verifier.audit.readers import read_object
from verifier.audit.readers.options import ModelOptions

Z3_SECONDS = 15
CONSTRAINTS = [1, -1, 0, 0, 0, 0, 0, 0]


def data(rows, missing=0.0):
    rng = np.random.default_rng(1)
    X = rng.random((rows, len(CONSTRAINTS)))
    y = (
        X[:, 0] * (1 + X[:, 2])
        - X[:, 1]
        + np.sin(6 * X[:, 3]) * X[:, 4]
        + rng.normal(size=rows) / 10
    )
    return np.where(rng.random(X.shape) < missing, np.nan, X), y


def plain_z3(model):
    """Seconds in `check` alone, for feature 0 and without missing values."""
    ensemble = read_object(model, ModelOptions()).ensemble
    lower = [z3.Real(f"x{at}") for at in range(len(CONSTRAINTS))]
    upper = [z3.Real("raised"), *lower[1:]]

    def term(node, xs):
        if ensemble.feature[node] == LEAF:
            return z3.RealVal(Fraction(ensemble.value[node]))
        goes_left = xs[ensemble.feature[node]] <= z3.RealVal(Fraction(ensemble.threshold[node]))
        return z3.If(goes_left, term(ensemble.left[node], xs), term(ensemble.right[node], xs))

    solver = z3.Solver()
    solver.set(timeout=1000 * Z3_SECONDS)
    before, after = (z3.Sum([term(root, xs) for root in ensemble.roots]) for xs in (lower, upper))
    solver.add(lower[0] < upper[0], before > after)
    return seconds(solver.check)


def boosted(trees, missing=0.0, **options):
    shape = {"max_depth": 6, "num_leaves": 64, "learning_rate": 0.05, "verbose": -1}
    model = lightgbm.LGBMRegressor(
        n_estimators=trees, monotone_constraints=CONSTRAINTS, **shape, **options
    )
    return model.fit(*data(20_000, missing))


MODELS = {
    "LightGBM, 500 trees of depth 6": lambda: boosted(500),
    "the same, `intermediate`": lambda: boosted(500, monotone_constraints_method="intermediate"),
    "the same, `advanced`, with NaN": lambda: boosted(
        500, 0.1, monotone_constraints_method="advanced"
    ),
    "LightGBM, 2,000 trees": lambda: boosted(2_000),
    "the same, `intermediate` ": lambda: boosted(2_000, monotone_constraints_method="intermediate"),
    "XGBoost, 2,000 trees": lambda: xgboost.XGBRegressor(
        n_estimators=2_000, learning_rate=0.05, monotone_constraints=tuple(CONSTRAINTS)
    ).fit(*data(20_000)),
    "full-depth forest": lambda: RandomForestRegressor(
        100, monotonic_cst=CONSTRAINTS, max_features=4, n_jobs=-1, random_state=0
    ).fit(*data(30_000)),
}

FREE_MODELS = {
    "LightGBM, 500 trees of depth 6": lambda: lightgbm.LGBMRegressor(
        n_estimators=500, max_depth=6, num_leaves=64, verbose=-1
    ).fit(*data(20_000, 0.05)),
    "XGBoost, 500 trees": lambda: xgboost.XGBRegressor(n_estimators=500).fit(*data(20_000, 0.05)),
    "CatBoost, 500 trees": lambda: catboost.CatBoostRegressor(
        500, verbose=0, allow_writing_files=False
    ).fit(*data(20_000, 0.05)),
    "full-depth forest of 20 trees": lambda: RandomForestRegressor(20, random_state=0).fit(
        *data(5_000, 0.05)
    ),
}


def time_repairs():
    header("model", "leaves", "changed", "whole repair, two features")
    for name, train in FREE_MODELS.items():
        mend = partial(repair_model, train(), 0, 1, time_limit=120)
        took, repair = seconds(mend, repeats=2)  # the first may compile the solver
        values = repair.results[-1].values
        row(name, f"{values['leaves']:,}", f"{values['leaves_changed']:,}", f"{took:.1f}")


def time_orders():
    header("XGBoost, three quantiles", "verdict", "seconds")
    X, y = data(20_000)
    y = y + np.random.default_rng(0).normal(size=len(y))
    for rounds, depth in ((30, 3), (100, 3), (200, 6)):
        model = xgboost.XGBRegressor(
            n_estimators=rounds,
            max_depth=depth,
            learning_rate=0.1,
            objective="reg:quantileerror",
            quantile_alpha=[0.1, 0.5, 0.9],
        ).fit(X, y)
        (result,) = audit_model(model, ordered_outputs=True)
        row(f"{rounds} rounds of depth {depth}", result.verdict, f"{result.seconds:.2f}")


def repair_costs(folder):
    """Errors on held-out rows, of LightGBM with its default settings."""
    header("data", "error", "free", "repaired", "retrained", "repaired / retrained")
    for name in ("esl", "swd", "lev"):
        table = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
        X, y = table[:, :-1], table[:, -1]
        every = list(range(X.shape[1]))
        misses = []
        for train, test in RepeatedKFold(n_splits=10, n_repeats=3, random_state=0).split(X):
            free = lightgbm.LGBMRegressor(verbose=-1).fit(X[train], y[train])
            retrained = lightgbm.LGBMRegressor(verbose=-1, monotone_constraints=[1 for _ in every])
            models = (free, repair_model(free, every).model, retrained.fit(X[train], y[train]))
            misses.append([model.predict(X[test]) - y[test] for model in models])
        misses = np.hstack(misses)
        errors = {"RMSE": np.sqrt((misses**2).mean(axis=1)), "MAE": abs(misses).mean(axis=1)}
        for kind, sizes in errors.items():
            figures = (f"{size:.4f}" for size in sizes)
            row(name.upper(), kind, *figures, f"{sizes[1] / sizes[2] - 1:+.1%}")


def time_harm():
    header("model, refuted", "rows", "rows affected", "first call", "second call")
    X, y = data(100_000)
    models = {
        "LightGBM, 500 trees of depth 6": lightgbm.LGBMRegressor(
            n_estimators=500, max_depth=6, num_leaves=64, verbose=-1
        ),
        "XGBoost, 500 trees": xgboost.XGBRegressor(n_estimators=500),
    }
    for name, model in models.items():
        call = partial(audit_model, model.fit(X[:20_000], y[:20_000]), 0, data=X)
        first, _ = seconds(call)
        second, (result,) = seconds(call)
        assert result.values["harm_is_exact"]
        row(name, len(X), result.values["rows_affected"], f"{first:.1f}", f"{second:.1f}")


def time_pipelines():
    header("300 constrained LightGBM trees behind", "verdicts", "whole call")
    X, y = data(5_000, missing=0.05)
    table = pd.DataFrame(X).add_prefix("x").assign(town=np.resize(list("abcdefghijkl"), len(X)))
    numbers = list(table.columns[:-1])
    is_high = y > np.median(y)

    def pipeline(*stages):
        parts = [("numbers", make_pipeline(*stages), numbers), ("town", OneHotEncoder(), ["town"])]
        trees = lightgbm.LGBMClassifier(
            n_estimators=300, monotone_constraints=CONSTRAINTS + 12 * [0], verbose=-1
        )
        return make_pipeline(ColumnTransformer(parts), trees)

    plain = pipeline(SimpleImputer(), StandardScaler())
    models = {
        "an imputer, a scaler and one-hot columns": plain,
        "a quantile transform": pipeline(QuantileTransformer(output_distribution="normal")),
        "GridSearchCV": GridSearchCV(plain, {"lgbmclassifier__num_leaves": [15, 31]}, cv=2),
        "sigmoid calibration, five folds": CalibratedClassifierCV(plain),
        "isotonic calibration, five folds": CalibratedClassifierCV(plain, method="isotonic"),
    }
    for name, model in models.items():
        took, results = seconds(partial(audit_model, model.fit(table, is_high)))
        row(name, ", ".join(result.verdict for result in results), f"{took:.2f}")


def time_audits():
    header("model", "leaves", "verdicts", "slowest feature", "whole call, two features")
    for name, train in MODELS.items():
        model = train()
        took, results = seconds(lambda model=model: audit_model(model))
        leaves = (read_object(model, ModelOptions()).ensemble.feature == LEAF).sum()
        verdicts = ", ".join(result.verdict for result in results)
        row(name, f"{leaves:,}", verdicts, f"{max(r.seconds for r in results):.3f}", f"{took:.2f}")
    model = boosted(500)
    took, answer = plain_z3(model)
    row("plain z3 on the first model", "", answer, f"{took:.1f}", "")
    with tempfile.TemporaryDirectory() as folder:
        model.booster_.save_model(file := Path(folder, "model.txt"))
        row(
            "`monocheck audit` on the first model",
            "",
            "",
            "",
            f"{command_seconds('audit', file)[0]:.2f}",
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["deployed"]:
        time_pipelines()
        time_harm()
        sys.exit()
    if sys.argv[1:2] != ["repair"]:
        time_audits()
    time_repairs()
    time_orders()
    if folders := sys.argv[2:]:
        repair_costs(Path(folders[0]))
