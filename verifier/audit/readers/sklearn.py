"""scikit-learn's trees, which cast to float32; its histogram boosting, which does not; and any
other object with `predict`, as a black box."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.audit.ensemble import LEAF, Ensemble, Model, Tree, after_float32
from verifier.core.errors import InputError
from verifier.core.exact import Array

_AVERAGED = tuple(
    f"{family}{task}"
    for family in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
    for task in ("Regressor", "Classifier")
)
_REFITS = "With this loss the leaves are refitted without the constraints; use squared_error."


def _tree(fitted: Any, values: Array, output: int) -> Tree:
    feature = np.where(fitted.children_left == -1, LEAF, fitted.feature)
    sides = fitted.children_left, fitted.children_right, fitted.missing_go_to_left
    return Tree(feature, after_float32(fitted.threshold), *sides, values, output=output)


def _histogram_tree(
    predictor: Any, columns: Array, known: Mapping[int, Sequence[int]], output: int
) -> Tree:
    nodes, categories = predictor.nodes, {}
    feature = np.where(nodes["is_leaf"], LEAF, columns[nodes["feature_idx"]])
    for node in np.flatnonzero(nodes["is_categorical"] & (feature != LEAF)).tolist():
        words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]].astype("<u4")
        goes_left = np.unpackbits(words.view(np.uint8), bitorder="little")
        categories[node] = frozenset(code for code in known[feature[node]] if goes_left[code])
    return Tree(
        feature,
        nodes["num_threshold"],
        nodes["left"],
        nodes["right"],
        nodes["missing_go_to_left"],
        nodes["value"],
        None,
        categories,
        output=output,
    )


def _caller(
    model: Any,
    method: str,
    names: list[str],
    labels: Mapping[int, Sequence[Any]],
    dtypes: Any = None,
) -> Callable[[Array], Array]:
    def predict(rows: Array) -> Array:
        table: Any = rows.astype(object) if labels else rows
        for at, words in labels.items():
            table[:, at] = [
                words[int(code)] if code == code else np.nan for code in rows[:, at].tolist()
            ]
        if hasattr(model, "feature_names_in_") or dtypes is not None:
            import pandas

            table = pandas.DataFrame(table, columns=names).infer_objects().astype(dtypes or {})
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.asarray(getattr(model, method)(table), dtype=float).reshape(len(rows), -1)
        except Exception as error:
            raise InputError(
                f"the model's {method} raised {type(error).__name__}: {error}"
            ) from error

    return predict


def _black_box(model: Any, data: Any) -> Model:
    if not hasattr(model, "predict"):
        raise InputError(f"a {type(model).__name__} is not a model: it has no predict")
    count = getattr(model, "n_features_in_", None) or (np.shape(data) or (0,))[-1]
    names = [
        str(name)
        for name in getattr(
            model, "feature_names_in_", getattr(data, "columns", [f"x{at}" for at in range(count)])
        )
    ]
    if not names:
        raise InputError(
            "the model does not say what features it has; is it fitted? Or pass `data`"
        )
    columns = {
        at: data[name] for at, name in enumerate(names) if name in getattr(data, "columns", ())
    }
    labels = {
        at: column.dropna().unique().tolist()
        for at, column in columns.items()
        if column.dtype.kind not in "iufb"
    }
    dtypes = {names[at]: columns[at].dtype for at in labels} if columns else None
    classes = len(getattr(model, "classes_", ()))
    method = "predict_proba" if classes and hasattr(model, "predict_proba") else "predict"
    call = _caller(model, method, names, labels, dtypes)
    is_binary = classes == 2 and method == "predict_proba"
    return Model(
        library=type(model).__module__.partition(".")[0],
        names=names,
        ensemble=None,
        not_modelled=f"it is a {type(model).__name__}",
        predict=(lambda rows: call(rows)[:, 1:]) if is_binary else call,
        replay=f"model.{method}(rows)",
        kind="probabilities" if method == "predict_proba" and classes > 2 else "separate",
        takes_missing=False,
        labels=labels,
    )


def _histogram(model: Any, box: Model) -> Model:
    flags = (
        np.zeros(len(box.names), bool) if model.is_categorical_ is None else model.is_categorical_
    )
    # Its encoder puts the categorical columns first, and numbers their values.
    columns = np.concatenate([np.flatnonzero(flags), np.flatnonzero(~flags)])
    found = model._preprocessor.named_transformers_["encoder"].categories_ if flags.any() else []
    labels = {
        int(at): [v for v in values.tolist() if v == v]
        for at, values in zip(columns, found, strict=False)
    }
    known = {at: range(len(values)) for at, values in labels.items()}
    trees = [
        _histogram_tree(p, columns, known, k)
        for step in model._predictors
        for k, p in enumerate(step)
    ]
    is_ordinal = model.n_trees_per_iteration_ > 1
    return replace(
        box,
        ensemble=Ensemble(trees, len(box.names)),
        predict=_caller(model, "_raw_predict", box.names, labels),
        replay="model.decision_function(rows)"
        if hasattr(model, "classes_")
        else "model.predict(rows)",
        kind="softmax" if is_ordinal else "separate",
        intercepts=np.ravel(model._baseline_prediction).tolist() if is_ordinal else (),
        takes_missing=True,
        labels=labels,
        causes=[_REFITS] * (model.loss in ("absolute_error", "quantile")),
    )


def _boosted(model: Any, box: Model) -> Model:
    if model.init not in (None, "zero"):
        return replace(box, not_modelled="it starts from another estimator")
    trees = [
        _tree(part.tree_, part.tree_.value[:, 0, 0], k)
        for step in model.estimators_
        for k, part in enumerate(step)
    ]
    method, is_ordinal = (
        "decision_function" if hasattr(model, "classes_") else "predict",
        model.estimators_.shape[1] > 1,
    )
    start = model._raw_predict_init(np.zeros((1, len(box.names)), np.float32))[0]
    return replace(
        box,
        ensemble=Ensemble(trees, len(box.names), Fraction(model.learning_rate)),
        predict=_caller(model, method, box.names, {}),
        replay=f"model.{method}(rows)",
        kind="softmax" if is_ordinal else "separate",
        intercepts=start.tolist() if is_ordinal else (),
        is_float32=True,
    )


def _averaged(model: Any, box: Model) -> Model:
    from sklearn.utils import get_tags

    parts, classes = (
        [part.tree_ for part in getattr(model, "estimators_", [model])],
        len(getattr(model, "classes_", ())),
    )
    if classes and model.n_outputs_ > 1:
        raise InputError("a classifier with several outputs cannot be audited")
    tables = [
        part.value[:, 0, int(classes == 2) :] if classes else part.value[:, :, 0] for part in parts
    ]
    trees = [
        _tree(part, values, k)
        for part, table in zip(parts, tables, strict=True)
        for k, values in enumerate(table.T)
    ]
    return replace(
        box,
        ensemble=Ensemble(trees, len(box.names), Fraction(1, len(parts))),
        intercepts=[0.0] * classes * (classes > 2),
        is_float32=True,
        takes_missing=get_tags(model).input_tags.allow_nan,
    )


def from_object(model: Any, data: Any) -> Model:
    box, name = _black_box(model, data), type(model).__name__
    reader = (
        _averaged
        if name in _AVERAGED
        else _boosted
        if name.startswith("GradientBoosting")
        else _histogram
        if name.startswith("HistGradientBoosting")
        else None
    )
    if box.library != "sklearn" or reader is None:
        return box
    stored = getattr(model, "monotonic_cst", None)
    directions = (
        [stored.get(name, 0) for name in box.names]
        if isinstance(stored, dict)
        else ()
        if stored is None
        else list(stored)
    )
    return replace(reader(model, box), directions=directions)
