"""Tables 1, 2 and 4 of the paper, measured again. Nothing here is a proof, so all is `sampled`."""

import statistics
import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.core.result import Expected, Result, Verdict
from verifier.core.sample import Sample
from verifier.core.time_limit import seconds_left
from verifier.experiments.generator import ArtificialModel
from verifier.files.grid import ReadOptions
from verifier.files.records import Records
from verifier.reference import linear_program
from verifier.solvers.classification import isotonic_classification

# Mean absolute error and its standard error, from the paper's Table 4.
_TABLE_4 = {
    "esl": (0.328, 0.023), "swd": (0.442, 0.018), "lev": (0.398, 0.017), "car": (0.045, 0.006),
    "housing": (0.286, 0.020), "cpu_erp": (0.099, 0.020), "ljubljana": (0.241, 0.024),
    "wisconsin": (0.030, 0.007),
}  # fmt: skip
# The paper names no preprocessing, and only these need none.
_REPRODUCIBLE = ("esl", "swd", "lev", "car")
_STAND_INS = (
    "C4.5: an entropy tree with at least 2 rows a leaf",
    "AdaBoost: 20 rounds on that tree",
    "Logistic: multinomial logistic regression",
    "RankBoost: 50 rounds of gradient-boosted stumps for regression, cut at the class quantiles",
)


def _result(
    name: str, statement: str, shown: bool, scope: str, cases: int, started: float, **values: Any
) -> Result:
    verdict, seconds = (
        Verdict.SAMPLED if shown else Verdict.UNDECIDED,
        round(time.perf_counter() - started, 3),
    )
    scope = scope if shown else f"the measurements do not show it: {scope}"
    return Result(
        f"reproduce.{name}",
        statement,
        Expected.HOLDS,
        "experiment",
        verdict,
        scope,
        cases,
        seconds,
        values=values,
    )


def _predictions(X: Array, y: Array, test: Array) -> Iterator[Array]:
    from sklearn.ensemble import AdaBoostClassifier, GradientBoostingRegressor
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    boosted = AdaBoostClassifier(tree, n_estimators=20, random_state=0)
    for model in (tree, boosted, LogisticRegression(C=1e4, max_iter=2_000)):
        model.fit(X, y)
        if model is boosted:  # its `predict_proba` is nearly flat, so the weighted votes serve
            votes = zip(boosted.estimators_, boosted.estimator_weights_, strict=False)
            shares = sum(
                weight * (part.predict(test)[:, None] == model.classes_) for part, weight in votes
            )
        else:
            shares = model.predict_proba(test)
        totals = np.cumsum(shares, axis=1)
        yield model.classes_[(totals < totals[:, -1:] / 2).sum(axis=1)]
    ranker = GradientBoostingRegressor(
        n_estimators=50, max_depth=1, learning_rate=0.5, random_state=0
    ).fit(X, y)
    yield np.sort(y)[
        np.searchsorted(np.sort(ranker.predict(X)), ranker.predict(test)).clip(max=len(y) - 1)
    ]


def table_1(seed: int, short: bool) -> list[Result]:
    started, (models, repeats) = time.perf_counter(), (2, 1) if short else (20, 10)
    settings = list(
        product(("0.2", "0.4"), (4, 8))
        if short
        else product(("0.1", "0.2", "0.3", "0.4"), (4, 6, 8, 10))
    )
    table, gains = [["R*", "m", *(name.partition(":")[0] for name in _STAND_INS)]], []
    for at, (risk, features) in enumerate(settings):
        rng, errors = np.random.default_rng([seed, at]), np.zeros((models, 2, len(_STAND_INS)))
        for number in range(models):
            model = ArtificialModel.draw(rng, features, bayes_risk=risk)
            for _ in range(repeats):
                seconds_left()
                (X, y), (test, truth) = model.sample(rng, 1_000), model.sample(rng, 1_000)
                for side, labels in enumerate((y, isotonic_classification(X, y).least)):
                    errors[number, side] += [
                        abs(p - truth).mean() / repeats for p in _predictions(X, labels, test)
                    ]
        wins = (errors[:, 1] < errors[:, 0]).sum(axis=0)
        cells = zip(*errors.mean(axis=0), wins, strict=True)
        table.append(
            [risk, str(features), *(f"{a:.3f} → {b:.3f} ({won}/{models})" for a, b, won in cells)]
        )
        gains.append(float((errors[:, 0] - errors[:, 1]).mean()))
    scope = (
        f"{len(settings)} settings, {models} models each, {repeats} training and test sets "
        "of 1,000 rows each; no error rate is claimed"
    )
    legend = (
        "Each cell is the absolute error before → after relabelling, and the models on "
        "which it fell."
    )
    statement = "On average over the table, repairing the training labels lowers the test error."
    return [
        _result(
            "table1",
            statement,
            statistics.fmean(gains) > 0,
            scope,
            len(settings) * models * repeats,
            started,
            table=table,
            notes=[legend, *_STAND_INS],
        )
    ]


def table_2(seed: int, short: bool) -> list[Result]:
    started, sizes = time.perf_counter(), (200, 500) if short else (200, 500, 1_000, 2_000, 5_000)
    table, agree, rng = (
        [["R*", "m", *(f"n = {size:,}" for size in sizes)]],
        True,
        np.random.default_rng(seed),
    )
    isotonic_classification(
        *ArtificialModel.draw(rng, 3).sample(rng, 20_000)
    )  # loads the compiled code
    for risk, features in product(("0.1", "0.2"), (6, 8)):
        model, cells = ArtificialModel.draw(rng, features, bayes_risk=risk), []
        for size in sizes:
            seconds_left()
            X, y = model.sample(rng, size)
            sample, before = (
                Sample(Preorder.from_features(X), y, model.classes),
                time.perf_counter(),
            )
            whole = linear_program(sample, Loss.absolute(model.classes)).total_loss
            between, split = time.perf_counter(), isotonic_classification(X, y).total_loss
            cells.append(f"{between - before:.3f} / {time.perf_counter() - between:.3f}")
            agree &= whole == split
        table.append([risk, str(features), *cells])
    statement = "The program (17) and its decomposition into cuts reach the same optimum."
    notes = ["Seconds for (17) as one program in HiGHS / for monocheck's solver."]
    return [
        _result(
            "table2",
            statement,
            agree,
            "one data set for each cell",
            4 * len(sizes),
            started,
            table=table,
            notes=notes,
        )
    ]


def table_4(folder: Path, seed: int, short: bool) -> list[Result]:
    from sklearn.model_selection import RepeatedStratifiedKFold

    from verifier.estimators import IsotonicClassifier

    files = {
        path.stem.lower(): path
        for path in folder.iterdir()
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".arff", ".parquet")
    }
    results, repeats = [], 1 if short else 10
    for name in (name for name in _TABLE_4 if name in files):
        started = time.perf_counter()
        records = Records.read(files[name], ReadOptions(), ["label"])
        records = records.using(range(len(records.names)))
        paper, error = _TABLE_4[name]
        label_at = records.find("label")
        X = np.stack(
            [
                records.numbers(at).exact().astype(float)
                for at in range(len(records.names))
                if at != label_at
            ],
            axis=1,
        )
        y, errors = records.numbers(label_at).exact(), []
        with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
            folds = list(
                RepeatedStratifiedKFold(
                    n_splits=10, n_repeats=repeats, random_state=seed % (1 << 32)
                ).split(X, y)
            )
        for train, test in folds:
            seconds_left()
            model = IsotonicClassifier().fit(X[train], y[train])
            guesses = model.predict(X[test]), model.predict_interval(X[test])[:, 0]
            errors.append([abs(guess - y[test]).mean() for guess in guesses])
        distance, minimal = np.mean(errors, axis=0).tolist()
        is_claimed = name in _REPRODUCIBLE
        statement = (
            "The mean absolute error is within one standard error of the paper's."
            if is_claimed
            else "A comparison only: the paper's preprocessing of these data is unknown."
        )
        values = {
            "paper": f"{paper:.3f} ± {error:.3f}",
            "distance_rule": round(distance, 3),
            "minimal_extension": round(minimal, 3),
            **records.table.remarks(),
        }
        scope = f"{repeats} × 10-fold stratified cross-validation on {len(y):,} rows"
        results.append(
            _result(
                f"table4.{name}",
                statement,
                abs(distance - paper) <= error or not is_claimed,
                scope,
                len(folds),
                started,
                **values,
            )
        )
    if not results:
        raise InputError(f"{folder} has none of the tables {', '.join(_TABLE_4)}")
    return results
