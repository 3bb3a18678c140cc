"""Any object that predicts. It can only be searched."""

import math
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from verifier.audit.domain import all_cells
from verifier.audit.drawing import random_rows
from verifier.audit.inputs import read_domains
from verifier.audit.model import Call, Categories, Chances, Model, Outputs, Span, Table
from verifier.audit.readers.levels import read_levels
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.names import CLASSES_OPTION, rising_order

_TRIAL_ROWS = 16
_MOST_TRIED_ALONE = 500


def from_object(
    live: object,
    options: ModelOptions,
    categories: Mapping[int, Categories] | None = None,
    refused: Mapping[int, Sequence[Span]] | None = None,
    overflowing: Mapping[int, Sequence[Span]] | None = None,
) -> Model:
    """The `categories` are those of the data, unless they are given."""
    if not hasattr(live, "predict") and not hasattr(live, "predict_proba"):
        raise InputError(f"a {type(live).__name__} is not a model: it has no predict")
    data = options.data
    names = feature_names(live, options)
    if categories is None:
        categories = categories_in_data(names, options)
    follows_the_data = data is not None and data.is_frame and not hasattr(live, "n_features_in_")
    model = Model(
        library=type(live).__module__.partition(".")[0],
        names=names,
        not_modelled=f"it is a {type(live).__name__}",
        takes_frame=hasattr(live, "feature_names_in_") or follows_the_data,
        missing_markers=_missing_markers(live),
        categories=categories,
        refused=refused or {},
        overflowing=overflowing or {},
    )
    rows = trial_rows(model, options)
    method = "predict" if hasattr(live, "predict") else "predict_proba"
    try:
        model.answer(Call(method, getattr(live, method)), rows)
    except InputError as error:
        if data is not None and data.is_frame:
            raise
        raise InputError(f"{error}; if it takes categories, pass `data` as a data frame") from error
    model = _with_outputs(model, live, rows, options)
    return replace(model, never_missing=_never_missing(model, rows))


def feature_names(live: object, options: ModelOptions) -> list[str]:
    if hasattr(live, "feature_names_in_"):
        return [str(name) for name in live.feature_names_in_]
    count = getattr(live, "n_features_in_", None)
    own = options.data.own_names() if options.data else []
    if own and count in (None, len(own)):
        return own
    if not count:
        raise InputError(
            "the model does not say what features it has; is it fitted? Or pass `data`"
        )
    return [f"x{at}" for at in range(count)]


def categories_in_data(names: Sequence[str], options: ModelOptions) -> dict[int, Categories]:
    columns = options.data.columns(names) if options.data else []
    found = [column.found_categories() for column in columns]
    return {at: own for at, own in enumerate(found) if own is not None}


def _settings(live: object, *names: str) -> list[object]:
    """The values of the parameters that have these names, anywhere inside the model."""
    settings = live.get_params() if hasattr(live, "get_params") else {}
    return [value for name, value in settings.items() if name.rpartition("__")[2] in names]


def _missing_markers(live: object) -> list[float]:
    """Numbers that an imputer or a booster, anywhere inside the model, takes as missing."""
    return sorted(
        {
            float(value)
            for value in _settings(live, "missing", "missing_values")
            if isinstance(value, numbers.Real) and math.isfinite(value)
        }
    )


def _levels(live: object) -> list[float]:
    """Of the quantiles of a booster inside the model, if there is just one such."""
    losses = _settings(live, "loss_function", "objective")
    given = [loss for loss in losses if str(loss).startswith("MultiQuantile")]
    given += [np.asarray(alpha).tolist() for alpha in _settings(live, "quantile_alpha")]
    return read_levels(given[0]) if len(given) == 1 else []


def trial_rows(model: Model, options: ModelOptions) -> Array:
    """A few rows that the model should take."""
    if options.data is not None:
        return options.data.rows(model)[:_TRIAL_ROWS].copy()  # a model may write to its input
    complete = replace(model, never_missing=range(len(model.names)), missing_markers=())
    cells = all_cells(complete, read_domains(model, options.domains))
    rng = np.random.default_rng(0)
    return random_rows(cells, _TRIAL_ROWS, rng)


def _with_outputs(model: Model, live: object, rows: Array, options: ModelOptions) -> Model:
    """What to ask of the model: its probabilities if it gives any, and otherwise the next best."""
    labels = getattr(live, "classes_", [])
    has_targets = len(labels) > 0 and np.ndim(labels[0]) > 0
    classes: list[Hashable] = [] if has_targets else np.asarray(labels).tolist()
    predict = Call("model.predict(rows)", getattr(live, "predict", None))
    ordered = getattr(live, "ordered_classes_", None)
    if ordered is not None:
        model = replace(model, ordered_classes=ordered.tolist())
    if hasattr(live, "predict_proba"):
        call = Call("model.predict_proba(rows)", live.predict_proba)
        model = replace(model, call=call, output_name="probability")
        if isinstance(model.answer(call, rows[:1]), list) and has_targets:
            return _with_tails_of_each_target(model, live.predict_proba, labels, options)
        is_single = predict.function is None or np.size(model.answer(predict, rows)) == len(rows)
        classify = predict if classes and predict.function else None
        return _with_probabilities(model, classes, rows, classify, is_single)
    model = replace(model, call=predict, output_name="prediction")
    if not classes or np.size(model.answer(predict, rows)) != len(rows):
        return replace(model, levels=_levels(live))
    if len(classes) == 2 and hasattr(live, "decision_function"):
        call = Call("model.decision_function(rows)", live.decision_function)
        return replace(model, call=call, output_name="decision function", classes=classes)
    return replace(model, classify=predict, outputs=Outputs.UNKNOWN_LINK, classes=classes)


def _with_probabilities(
    model: Model, classes: Sequence[Hashable], rows: Array, classify: Call | None, is_single: bool
) -> Model:
    """`is_single` says whether the model predicts one label for a row."""
    chances = model.predict(rows)
    width = chances.shape[1]
    adds_up = np.allclose(np.nan_to_num(chances.sum(axis=1), nan=1), 1, atol=1e-3)
    is_distribution = is_single and width > 1 and len(classes) in (0, width)
    model = replace(model, chances=Chances(model.call, [range(width)] if is_distribution else []))
    if width == 1:
        return replace(model, classes=classes if len(classes) == 2 else ())
    if not is_single or not (adds_up or len(classes) == width):
        return model
    classes = classes if len(classes) == width else range(width)
    if width > 2:
        return replace(model, outputs=Outputs.PROBABILITIES, classes=classes, classify=classify)
    both = model.call.function
    assert both is not None
    call = Call(f"np.array({model.call.source})[:, 1]", lambda table: np.array(both(table))[:, 1])
    return replace(model, call=call, classes=classes)


def _with_tails_of_each_target(
    model: Model,
    predict_proba: Callable[[Table], Sequence[Array]],
    labels: Sequence[Array],
    options: ModelOptions,
) -> Model:
    """One output for each target and each class k but its lowest: P(y ≥ k)."""
    tails = []
    for target, classes in enumerate(labels):
        order = rising_order(classes.tolist(), options.classes, CLASSES_OPTION)
        tails += [(target, order[first:]) for first in range(1, len(order))]

    def predict(table: Table) -> Array:
        chances = predict_proba(table)
        return np.column_stack([chances[target][:, top].sum(axis=1) for target, top in tails])

    source = (
        f"np.column_stack([model.predict_proba(rows)[t][:, k].sum(axis=1) for t, k in {tails}])"
    )
    side_by_side = Call(
        "np.hstack(model.predict_proba(rows))", lambda table: np.hstack(predict_proba(table))
    )
    ends = accumulate(map(len, labels), initial=0)
    return replace(
        model,
        call=Call(source, predict),
        output_name="P(y ≥ k) of any target",
        chances=Chances(side_by_side, [range(start, end) for start, end in pairwise(ends)]),
    )


def is_accepted(model: Model, rows: Array) -> bool:
    try:
        model.answer(model.call, rows)
    except InputError:
        return False
    return True


def _never_missing(model: Model, rows: Array) -> list[int]:
    """The features in which the model refuses NaN."""

    def refusing(features: range) -> list[int]:
        row = rows[:1].copy()
        row[:, features] = np.nan
        if is_accepted(model, row):
            return []
        if len(features) == 1 or len(features) > _MOST_TRIED_ALONE:
            return list(features)
        half = len(features) // 2
        return refusing(features[:half]) + refusing(features[half:])

    return refusing(range(len(model.names)))
