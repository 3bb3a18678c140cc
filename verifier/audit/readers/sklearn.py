"""scikit-learn's trees, which cast to float32, and its histogram boosting, which does not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit import links
from verifier.audit.ensemble import LEAF, Ensemble, Tree, after_float32
from verifier.audit.model import Call, Categories, Model, Outputs
from verifier.audit.pipelines.chain import read_chain
from verifier.audit.pipelines.heads import is_chain
from verifier.audit.probing import SUM_ROUNDING
from verifier.audit.readers import black_box
from verifier.audit.readers.formats import Format, Objects
from verifier.audit.readers.linear import is_linear, read_linear
from verifier.audit.readers.options import ModelOptions
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.ensemble._gb import BaseGradientBoosting
    from sklearn.ensemble._hist_gradient_boosting.gradient_boosting import BaseHistGradientBoosting
    from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
    from sklearn.tree._tree import Tree as FittedTree

_AVERAGED = tuple(
    f"{family}{task}"
    for family in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
    for task in ("Regressor", "Classifier")
)
_IDENTITY_LOSSES = ("squared_error", "absolute_error", "quantile", "huber")
_LOG_LINK_LOSSES = ("poisson", "gamma")
_CLASS_LOSSES = ("log_loss", "exponential")
_REFITS = "With this loss the leaves are refitted without the constraints; use squared_error."


def _tree(fitted: FittedTree, values: Array, output: int, is_twin: bool = False) -> Tree:
    return Tree(
        feature=np.where(fitted.children_left == -1, LEAF, fitted.feature),
        threshold=after_float32(fitted.threshold),
        left=fitted.children_left,
        right=fitted.children_right,
        missing_left=fitted.missing_go_to_left,
        value=values,
        output=output,
        cover=fitted.weighted_n_node_samples,
        is_twin=is_twin,
    )


def _histogram_tree(
    predictor: TreePredictor, columns: Array, known: Mapping[int, Sequence[int]], output: int
) -> Tree:
    nodes = predictor.nodes
    categories = {}
    feature = np.where(nodes["is_leaf"], LEAF, columns[nodes["feature_idx"]])
    for node in np.flatnonzero(nodes["is_categorical"] & (feature != LEAF)).tolist():
        words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]].astype("<u4")
        goes_left = np.unpackbits(words.view(np.uint8), bitorder="little")
        categories[node] = frozenset(code for code in known[feature[node]] if goes_left[code])
    return Tree(
        feature=feature,
        threshold=nodes["num_threshold"],
        left=nodes["left"],
        right=nodes["right"],
        missing_left=nodes["missing_go_to_left"],
        value=nodes["value"],
        categories=categories,
        output=output,
        cover=nodes["count"],
    )


def _boosting_scores(
    live: BaseGradientBoosting | BaseHistGradientBoosting, box: Model, outputs: int, start: Array
) -> Model:
    """Both kinds of boosting add their trees up to a raw score, which is what is audited."""
    intercepts = np.ravel(start).tolist()
    if live.loss in _CLASS_LOSSES:
        link = links.logistic(intercepts, slope=2 if live.loss == "exponential" else 1)
        call = Call("model.decision_function(rows)", live.decision_function)
    elif live.loss in _LOG_LINK_LOSSES:
        link = links.exponential(intercepts)
        call = Call("np.log(model.predict(rows))", lambda rows: np.log(live.predict(rows)))
    else:
        link = links.identity(intercepts)
        call = Call("model.predict(rows)", live.predict)
    return replace(
        box,
        call=call,
        classify=None,
        chances=None,
        outputs=Outputs.SOFTMAX if outputs > 1 else Outputs.SEPARATE,
        output_name="raw score",
        intercepts=intercepts if outputs > 1 else (),
        link=link if outputs == 1 else None,
    )


def _histogram_categories(live: BaseHistGradientBoosting) -> dict[int, Categories]:
    if live.is_categorical_ is None:
        return {}
    found = live._preprocessor.named_transformers_["encoder"].categories_
    return {
        at: Categories([value for value in values.tolist() if value == value])
        for at, values in zip(np.flatnonzero(live.is_categorical_).tolist(), found, strict=True)
    }


def _histogram(live: BaseHistGradientBoosting, box: Model) -> Model:
    # Its encoder puts the categorical columns first, and numbers their values.
    columns = np.array(sorted(range(len(box.names)), key=lambda at: at not in box.categories))
    known = {at: range(len(categories.values)) for at, categories in box.categories.items()}
    trees = [
        _histogram_tree(predictor, columns, known, output)
        for step in live._predictors
        for output, predictor in enumerate(step)
    ]
    return replace(
        _boosting_scores(live, box, live.n_trees_per_iteration_, live._baseline_prediction),
        ensemble=Ensemble(trees, len(box.names)),
        causes=[_REFITS] if live.loss in ("absolute_error", "quantile") else [],
    )


def _boosted(live: BaseGradientBoosting, box: Model) -> Model:
    if live.init not in (None, "zero"):
        return replace(box, not_modelled="it starts from another estimator", is_float32=True)
    trees = [
        _tree(part.tree_, part.tree_.value[:, 0, 0], output)
        for step in live.estimators_
        for output, part in enumerate(step)
    ]
    start = live._raw_predict_init(np.zeros((1, len(box.names)), np.float32))
    return replace(
        _boosting_scores(live, box, live.estimators_.shape[1], start),
        ensemble=Ensemble(trees, len(box.names), Fraction(live.learning_rate)),
        is_float32=True,
    )


def value_table(fitted: FittedTree, is_classifier: bool) -> Array:
    """A view with a row for each node, and a column for each class or output."""
    table: Array = fitted.value[:, 0, :] if is_classifier else fitted.value[:, :, 0]
    return table


def _are_distributions(table: Array) -> bool:
    return bool((table >= 0).all() and np.allclose(table.sum(axis=1), 1, rtol=SUM_ROUNDING))


def _averaged(live: BaseEstimator, box: Model) -> Model:
    is_classifier = hasattr(live, "classes_")
    if is_classifier and not box.classes:
        return replace(box, not_modelled="it is a classifier of several targets", is_float32=True)
    parts = [part.tree_ for part in getattr(live, "estimators_", [live])]
    tables = [value_table(part, is_classifier) for part in parts]
    trees = []
    for part, table in zip(parts, tables, strict=True):
        columns = table.T[1:] if len(box.classes) == 2 else table.T
        trees += [
            _tree(part, values, output, is_twin=output > 0) for output, values in enumerate(columns)
        ]
    return replace(
        box,
        ensemble=Ensemble(trees, len(box.names), Fraction(1, len(parts))),
        intercepts=[0.0 for _ in box.classes] if len(box.classes) > 2 else (),
        separate_intercepts=[0.0 for _ in columns],
        # A mean of distributions is one. Negative weights on the rows can spoil a leaf.
        chances=None if all(map(_are_distributions, tables)) else box.chances,
        is_float32=True,
    )


def _boosting(live: BaseEstimator, options: ModelOptions, is_histogram: bool) -> Model:
    categories = _histogram_categories(live) if is_histogram else {}
    box = black_box.from_object(live, options, categories)
    if live.loss not in (*_IDENTITY_LOSSES, *_LOG_LINK_LOSSES, *_CLASS_LOSSES):
        return replace(box, not_modelled=f"we do not know its loss, {live.loss}")
    return _histogram(live, box) if is_histogram else _boosted(live, box)


def _from_object(live: BaseEstimator, options: ModelOptions) -> Model:
    kind = type(live).__name__
    if is_chain(live):
        return read_chain(live, options)
    if is_linear(live):
        return read_linear(live, black_box.from_object(live, options, categories={}))
    if kind in _AVERAGED:
        model = _averaged(live, black_box.from_object(live, options, categories={}))
    elif kind.startswith(("GradientBoosting", "HistGradientBoosting")):
        model = _boosting(live, options, is_histogram=kind.startswith("Hist"))
    else:
        return black_box.from_object(live, options)
    stored = getattr(live, "monotonic_cst", None)
    if isinstance(stored, dict):
        stored = [stored.get(name, 0) for name in model.names]
    return replace(model, directions=() if stored is None else list(stored))


FORMAT = Format("scikit-learn", objects=Objects("sklearn", _from_object))
