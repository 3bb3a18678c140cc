"""A job for each feature, on inputs as users' own tools write them."""

from pathlib import Path
from typing import NamedTuple

import joblib
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from measuring import measured_command
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ROOT = Path(__file__).resolve().parents[1]
TUTORIAL = ROOT / "examples" / "tutorial.py"
FEATURES = list("abcde")


class Job(NamedTuple):
    """Both run in the folder of the inputs, where `verifier` has been imported."""

    name: str
    python: str | None
    command: str | None


def table(rows, classes=4):
    rng = np.random.default_rng(rows)
    X = pd.DataFrame(rng.normal(size=(rows, len(FEATURES))), columns=FEATURES)
    score = X.sum(axis=1) + rng.normal(size=rows)
    return X.assign(label=pd.qcut(score, classes, labels=False) + 1)


def table_jobs(folder, scale):
    rows = 10_000 * scale
    data = table(rows)
    data.to_csv(folder / "t.csv")
    data.to_csv(folder / "commas.csv", sep=";", decimal=",", index=False)
    data.to_parquet(folder / "t.parquet")
    data[: rows // 10].to_excel(folder / "t.xlsx", index=False)
    prices = table(rows, 200 * scale).eval("label = label ** 2")
    prices.to_csv(folder / "prices.csv", index=False)
    files = {
        f"{rows:,} rows": "t.csv",
        f"{rows:,} rows with decimal commas": "commas.csv",
        f"{rows:,} rows of Parquet": "t.parquet",
        f"{rows // 10:,} rows of xlsx": "t.xlsx",
        f"{rows:,} rows, {200 * scale:,} classes": "prices.csv",
    }
    for name, file in files.items():
        yield Job(f"relabel, {name}", None, f"relabel {file} --target label")
    measured_command("relabel", "t.csv", "--target=label", "--out=stored", "--force", cwd=folder)
    yield Job(f"recheck, {rows:,} rows", None, "recheck stored/results.json")
    for estimator in ("IsotonicClassifier", "IsotonicRegressor"):
        python = (
            "import pandas; X = pandas.read_parquet('t.parquet'); y = X.pop('label'); "
            f"verifier.estimators.{estimator}().fit(X, y).predict(X + 0.1)"
        )
        yield Job(f"{estimator}, {rows:,} rows", python, None)


def loss_jobs(folder, scale):
    classes = 10 * scale
    gaps = abs(np.arange(classes)[:, None] - np.arange(classes))
    noise = np.random.default_rng(scale).uniform(0.9, 1.1, gaps.shape)
    names = [f"grade {at}" for at in range(classes)]
    pd.DataFrame(np.sqrt(gaps) * noise, names, names).to_csv(folder / "costs.csv")
    yield Job(
        f"loss --repair, {classes} classes",
        "import pathlib; verifier.check_loss(pathlib.Path('costs.csv'), repair=True)",
        "loss costs.csv --repair --true-class rows",
    )
    yield Job(
        f"loss --expr, {200 * scale:,} classes",
        f"verifier.check_loss('abs(y-k)', classes={200 * scale})",
        f"loss --expr abs(y-k) --classes {200 * scale}",
    )
    yield Job(
        f"training-loss, {3 * scale} classes",
        f"verifier.check_training_loss('focal', {3 * scale}, task='absolute')",
        f"training-loss focal --classes {3 * scale} --task absolute",
    )


def curve_jobs(folder, scale):
    losses = [[0, 2, 1], [3, 0, 1], [1, 1, 0]]
    last = 50 * scale
    atoms = ", ".join(f"{{ probability = {p} }}" for p in (0.5, 0.3, 0.2))
    problem = f'atoms = [{atoms}]\n[learner]\nname = "erm"\nlosses = {losses}\n'
    (folder / "problem.toml").write_text(problem)
    yield Job(
        f"curve, to n = {last}",
        f"verifier.learning_curve(verifier.learning.ERM({losses}), [0.5, 0.3, 0.2], {last})",
        f"curve problem.toml --up-to {last}",
    )


def audit_jobs(folder, scale):
    trees = 200 * scale
    X = table(10_000)
    y = X.pop("label")
    table(10_000 * scale).to_csv(folder / "rows.csv", index=False)
    kept = lightgbm.LGBMRegressor(
        n_estimators=trees, monotone_constraints=[1, 1, 0, 0, 0], verbose=-1
    )
    kept.fit(X, y).booster_.save_model(folder / "kept.txt")
    columns = ColumnTransformer(
        [("all", make_pipeline(SimpleImputer(), StandardScaler()), FEATURES)]
    )
    joblib.dump(make_pipeline(columns, kept).fit(X, y), folder / "pipeline.joblib")
    free = lightgbm.LGBMRegressor(n_estimators=trees, verbose=-1)
    free.fit(X, y).booster_.save_model(folder / "free.txt")
    xgboost.XGBRegressor(
        n_estimators=trees // 10,
        max_depth=3,
        objective="reg:quantileerror",
        quantile_alpha=[0.1, 0.5, 0.9],
    ).fit(X, y).save_model(folder / "quantiles.json")

    yield Job(f"audit, {trees:,} trees", "verifier.audit_model('kept.txt')", "audit kept.txt")
    yield Job(
        f"audit of a pipeline, {trees:,} trees",
        "import joblib; verifier.audit_model(joblib.load('pipeline.joblib'))",
        None,
    )
    yield Job(
        f"audit --data, {trees:,} trees, {10_000 * scale:,} rows",
        "import pandas; verifier.audit_model('free.txt', 'a', data=pandas.read_csv('rows.csv'))",
        "audit free.txt --increasing a --data rows.csv",
    )
    yield Job(
        f"audit --repair, {trees:,} trees",
        "verifier.repair_model('free.txt', 'a')",
        "audit free.txt --increasing a --repair -o mended.txt --force",
    )
    yield Job(
        f"audit --ordered-outputs, {trees // 10} rounds",
        "verifier.audit_model('quantiles.json', ordered_outputs=True)",
        "audit quantiles.json --ordered-outputs",
    )


def jobs_of_one_size():
    yield Job(
        "erm",
        "verifier.check_erm(['00', '01', '11'], 2, 4)",
        "erm --hypotheses 00,01,11 --sizes 2:4",
    )
    yield Job(
        "loss, every number of classes",
        "verifier.check_loss('(y-k)**2', classes='all')",
        "loss --expr (y-k)**2 --classes all",
    )
    for contract, module, name in (
        ("regression-1d", "verifier.conformance.adapters", "scipy_isotonic"),
        ("quantile-1d", "implementations", "quantile"),
        ("ordinal-model", "ordinal_implementations", "Cumulative"),
    ):
        yield Job(
            f"conform, {contract}",
            f"import {module}; verifier.check_implementation({module}.{name}, {contract!r})",
            f"conform {module}:{name} --contract {contract}",
        )
    yield Job(
        "conjecture",
        f"import runpy; verifier.check_conjecture(runpy.run_path({str(TUTORIAL)!r})['mixture'])",
        f"verify own.mixture --claims {str(TUTORIAL)!r}",
    )


def all_jobs(folder, scale):

    for jobs in (table_jobs, loss_jobs, curve_jobs, audit_jobs):
        yield from jobs(folder, scale)
    if scale == 1:
        yield from jobs_of_one_size()
