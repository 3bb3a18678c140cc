"""Tables 1, 2 and 4 of the paper, measured again. Nothing here is a proof, so all is `sampled`."""

import statistics
import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.core.sample import Sample
from verifier.core.time_limit import seconds_left
from verifier.experiments.evidence import METHOD, Figures, Measurement
from verifier.experiments.generator import ArtificialModel
from verifier.files.grid import ReadOptions
from verifier.files.records import Records
from verifier.reference import linear_program
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.typed import decode
from verifier.results.verdicts import Verdict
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
    builder: ResultBuilder, figures: Figures, *, is_shown: bool, scope: str, cases: int
) -> Result:
    return builder.result(
        Measurement(figures),
        method=METHOD,
        verdict=Verdict.SAMPLED if is_shown else Verdict.UNDECIDED,
        scope=scope if is_shown else f"the measurements do not show it: {scope}",
        cases=cases,
    )


def _predictions(X: Array, y: Array, test: Array) -> Iterator[Array]:
    from sklearn.ensemble import AdaBoostClassifier, GradientBoostingRegressor
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    boosted = AdaBoostClassifier(tree, n_estimators=20, random_state=0)
    for model in (tree, boosted, LogisticRegression(alpha=1e-4, max_iter=2_000)):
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


def _errors_before_and_after(
    model: ArtificialModel, rng: np.random.Generator, repeats: int
) -> Array:
    """Of each stand-in: trained on the labels as drawn, and on the repaired ones."""
    errors = np.zeros((2, len(_STAND_INS)))
    for _ in range(repeats):
        seconds_left()
        X, y = model.sample(rng, 1_000)
        test, truth = model.sample(rng, 1_000)
        for side, labels in enumerate((y, isotonic_classification(X, y).least)):
            errors[side] += [abs(p - truth).mean() / repeats for p in _predictions(X, labels, test)]
    return errors


def table_1(seed: int, short: bool) -> list[Result]:
    statement = "On average over the table, repairing the training labels lowers the test error."
    builder = ResultBuilder("reproduce.table1", statement)
    if short:
        models = 2
        repeats = 1
        settings = list(product(("0.2", "0.4"), (4, 8)))
    else:
        models = 20
        repeats = 10
        settings = list(product(("0.1", "0.2", "0.3", "0.4"), (4, 6, 8, 10)))
    table = [["R*", "m", *(name.partition(":")[0] for name in _STAND_INS)]]
    gains = []
    for at, (risk, features) in enumerate(settings):
        rng = np.random.default_rng([seed, at])
        drawn = (ArtificialModel.draw(rng, features, bayes_risk=risk) for _ in range(models))
        errors = np.array([_errors_before_and_after(model, rng, repeats) for model in drawn])
        wins = (errors[:, 1] < errors[:, 0]).sum(axis=0)
        cells = [
            f"{before:.3f} → {after:.3f} ({won}/{models})"
            for before, after, won in zip(*errors.mean(axis=0), wins, strict=True)
        ]
        table.append([risk, str(features), *cells])
        gains.append(float((errors[:, 0] - errors[:, 1]).mean()))
    scope = (
        f"{len(settings)} settings, {models} models each, {repeats} training and test sets "
        "of 1,000 rows each; no error rate is claimed"
    )
    legend = (
        "Each cell is the absolute error before → after relabelling, and the models on "
        "which it fell."
    )
    figures = Figures(table=table, notes=[legend, *_STAND_INS])
    cases = len(settings) * models * repeats
    is_shown = statistics.fmean(gains) > 0
    return [_result(builder, figures, is_shown=is_shown, scope=scope, cases=cases)]


def table_2(seed: int, short: bool) -> list[Result]:
    statement = "The program (17) and its decomposition into cuts reach the same optimum."
    builder = ResultBuilder("reproduce.table2", statement)
    sizes = (200, 500) if short else (200, 500, 1_000, 2_000, 5_000)
    table = [["R*", "m", *(f"n = {size:,}" for size in sizes)]]
    agree = True
    rng = np.random.default_rng(seed)
    # This loads the compiled code, which is not to be timed.
    isotonic_classification(*ArtificialModel.draw(rng, 3).sample(rng, 20_000))
    for risk, features in product(("0.1", "0.2"), (6, 8)):
        model = ArtificialModel.draw(rng, features, bayes_risk=risk)
        cells = []
        for size in sizes:
            seconds_left()
            X, y = model.sample(rng, size)
            sample = Sample(Preorder.from_features(X), y, model.classes)
            before = time.perf_counter()
            whole = linear_program(sample, Loss.absolute(model.classes)).total_loss
            between = time.perf_counter()
            split = isotonic_classification(X, y).total_loss
            cells.append(f"{between - before:.3f} / {time.perf_counter() - between:.3f}")
            agree &= whole == split
        table.append([risk, str(features), *cells])
    notes = ["Seconds for (17) as one program in HiGHS / for monocheck's solver."]
    figures = Figures(table=table, notes=notes)
    scope = "one data set for each cell"
    return [_result(builder, figures, is_shown=agree, scope=scope, cases=4 * len(sizes))]


def table_4(folder: Path, seed: int, short: bool) -> list[Result]:
    files = {
        path.stem.lower(): path
        for path in folder.iterdir()
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".arff", ".parquet")
    }
    names = [name for name in _TABLE_4 if name in files]
    if not names:
        raise InputError(f"{folder} has none of the tables {', '.join(_TABLE_4)}")
    repeats = 1 if short else 10
    return [_row_of_table_4(name, files[name], seed, repeats) for name in names]


def _row_of_table_4(name: str, path: Path, seed: int, repeats: int) -> Result:
    is_claimed = name in _REPRODUCIBLE
    if is_claimed:
        statement = "The mean absolute error is within one standard error of the paper's."
    else:
        statement = "A comparison only: the paper's preprocessing of these data is unknown."
    builder = ResultBuilder(f"reproduce.table4.{name}", statement)
    records = Records.read(path, ReadOptions(), ["label"])
    records = records.using(range(len(records.names)))
    label_at = records.find("label")
    features = [at for at in range(len(records.names)) if at != label_at]
    X = np.stack([records.numbers(at).exact().astype(float) for at in features], axis=1)
    y = records.numbers(label_at).exact()
    errors = _cross_validated(X, y, seed, repeats)
    distance, minimal = np.mean(errors, axis=0).tolist()
    paper, error = _TABLE_4[name]
    figures = {
        "paper": f"{paper:.3f} ± {error:.3f}",
        "distance_rule": round(distance, 3),
        "minimal_extension": round(minimal, 3),
    }
    return _result(
        builder,
        decode({**figures, **records.table.remarks()}, Figures),
        is_shown=abs(distance - paper) <= error or not is_claimed,
        scope=f"{repeats} × 10-fold stratified cross-validation on {len(y):,} rows",
        cases=len(errors),
    )


def _cross_validated(X: Array, y: Array, seed: int, repeats: int) -> list[list[float]]:
    """For each fold: the mean absolute error of the distance rule, and of the minimal extension."""
    from sklearn.model_selection import RepeatedStratifiedKFold

    from verifier.estimators import IsotonicClassifier

    splitter = RepeatedStratifiedKFold(
        n_splits=10, n_repeats=repeats, random_state=seed % (1 << 32)
    )
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
        folds = list(splitter.split(X, y))
    errors = []
    for train, test in folds:
        seconds_left()
        model = IsotonicClassifier().fit(X[train], y[train])
        guesses = [model.predict(X[test]), model.predict_interval(X[test])[:, 0]]
        errors.append([abs(guess - y[test]).mean() for guess in guesses])
    return errors
