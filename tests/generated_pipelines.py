"""Random pipelines on a table so small that every input can be listed."""

import itertools
import warnings
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn import preprocessing as pre
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

GRADES = ["low", "middle", "high"]
VALUES = {
    "income": [-1.0, 0.0, 1.0, 2.0, 3.0, 4.0, np.nan],
    "debt": [1.0, 2.0, 3.0, 4.0],
    "grade": GRADES,
    "town": ["east", "north", "west"],
}
DIRECTIONS = {"income": 1, "debt": -1, "grade": 1}


def frame(rows):
    table = pd.DataFrame(list(rows), columns=list(VALUES))
    table["grade"] = pd.Categorical(table["grade"], GRADES, ordered=True)
    return table.astype({"income": float, "debt": float})


EVERY_ROW = frame(itertools.product(*VALUES.values()))


@dataclass
class Generated:
    model: object
    data: pd.DataFrame

    def outputs(self, rows):
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(rows)[:, 1]
        return self.model.predict(rows)


def _one_of(rng, *makers):
    return makers[rng.integers(len(makers))]()


def _number_stage(rng, is_positive):
    makers = [
        pre.StandardScaler,
        pre.RobustScaler,
        pre.MaxAbsScaler,
        lambda: pre.MinMaxScaler(clip=bool(rng.integers(2))),
        lambda: pre.QuantileTransformer(n_quantiles=7),
        pre.PowerTransformer,
        lambda: pre.FunctionTransformer(np.negative),
        lambda: make_pipeline(pre.StandardScaler(), pre.FunctionTransformer(np.abs)),
        lambda: pre.Binarizer(threshold=2),
        lambda: pre.KBinsDiscretizer(3, encode="ordinal", strategy="uniform"),
        lambda: pre.KBinsDiscretizer(4, encode="onehot", strategy="uniform"),
        lambda: "passthrough",
    ]
    if is_positive:
        makers += [
            lambda: pre.FunctionTransformer(np.log),
            lambda: pre.PowerTransformer("box-cox"),
            lambda: pre.OneHotEncoder(drop="first"),
        ]
    return _one_of(rng, *makers)


def _imputer(rng):
    return _one_of(
        rng,
        SimpleImputer,
        lambda: SimpleImputer(strategy="median", add_indicator=True),
        lambda: SimpleImputer(strategy="constant", fill_value=9),
        lambda: make_pipeline(SimpleImputer(), SimpleImputer(missing_values=0)),
    )


def _word_stage(rng, order):
    return _one_of(
        rng,
        pre.OrdinalEncoder,
        lambda: pre.OrdinalEncoder(categories=[order]),
        lambda: pre.OneHotEncoder(handle_unknown="ignore"),
        lambda: pre.OneHotEncoder(drop="first", sparse_output=False),
        lambda: pre.OneHotEncoder(max_categories=2),
        lambda: pre.TargetEncoder(target_type="binary"),
    )


def _estimator(rng, signs):
    """With these constraints on its columns, if it takes any."""
    makers = [
        LogisticRegression,
        Ridge,
        PoissonRegressor,
        lambda: DecisionTreeRegressor(max_depth=4, monotonic_cst=signs, random_state=0),
        lambda: RandomForestClassifier(3, max_depth=3, monotonic_cst=signs, random_state=0),
        lambda: HistGradientBoostingClassifier(max_iter=5, max_depth=3, monotonic_cst=signs),
    ]
    if find_spec("lightgbm") and find_spec("xgboost"):
        from lightgbm import LGBMClassifier
        from xgboost import XGBRegressor

        options = {"n_estimators": 6, "max_depth": 3, "n_jobs": 1}
        makers += [
            lambda: LGBMClassifier(**options, monotone_constraints=signs, verbose=-1),
            lambda: XGBRegressor(**options, monotone_constraints=tuple(signs)),
        ]
    return _one_of(rng, *makers)


def generate(seed):
    rng = np.random.default_rng(seed)
    data = EVERY_ROW.sample(300, replace=True, random_state=seed).reset_index(drop=True)
    signal = data["income"].fillna(2) / 2 - data["debt"] / 2 + data["grade"].cat.codes / 2
    y = (signal + rng.normal(size=len(data)) > 0).astype(int)
    parts = [
        ("income", make_pipeline(_imputer(rng), _number_stage(rng, False)), ["income"]),
        ("debt", _number_stage(rng, True), ["debt"]),
        ("grade", _word_stage(rng, GRADES), ["grade"]),
        ("town", _word_stage(rng, VALUES["town"]), ["town"]),
    ]
    if rng.random() < 0.2:
        parts.append(("again", pre.KBinsDiscretizer(2, strategy="uniform"), ["debt"]))
    front = ColumnTransformer(parts, sparse_threshold=0)
    with warnings.catch_warnings(action="ignore"):
        front.fit(data, y)
        signs = np.zeros(front.transform(data).shape[1], int)
        for name, sign in DIRECTIONS.items():
            signs[front.output_indices_[name]] = sign * (rng.random() < 0.8)
        last = _estimator(rng, signs.tolist())
        if not isinstance(last, HistGradientBoostingClassifier):
            front.sparse_threshold = rng.integers(2)
        stages = [front, *[VarianceThreshold()] * isinstance(last, Ridge)]
        model = _wrapped(rng, stages, last).fit(data, y)
    return Generated(model, data)


def _wrapped(rng, stages, last):
    makers = [
        lambda: make_pipeline(*stages, last),
        lambda: make_pipeline(*stages, last),
        lambda: GridSearchCV(make_pipeline(*stages, last), {}, cv=2),
    ]
    if hasattr(last, "predict_proba"):
        method = rng.choice(["sigmoid", "isotonic"]).item()
        calibration = {"method": method, "cv": 2, "ensemble": bool(rng.integers(2))}
        makers += [
            lambda: make_pipeline(*stages, CalibratedClassifierCV(last, **calibration)),
            lambda: CalibratedClassifierCV(make_pipeline(*stages, last), **calibration),
        ]
    return _one_of(rng, *makers)
