"""A pipeline or a wrapper, as one model of the raw features."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit.data import Data
from verifier.audit.domain import all_cells
from verifier.audit.drawing import random_rows
from verifier.audit.model import Categories, Member, Model, Outputs, Span
from verifier.audit.pipelines.checking import check_calibration, check_conversion, check_stages
from verifier.audit.pipelines.columns import Column, NotModelledError, of_numbers, under
from verifier.audit.pipelines.encoding import Lookup
from verifier.audit.pipelines.heads import Head, Route, heads_of
from verifier.audit.pipelines.pulling import PulledTrees, pulled_linear
from verifier.audit.pipelines.raw import (
    joined,
    overflowing_spans,
    raw_categories,
    spans_without_a_number,
)
from verifier.audit.pipelines.tables import Columns, Findings
from verifier.audit.readers import black_box, read_object
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.names import in_words
from verifier.files.grid import ReadOptions

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_CHECKED_ROWS = 400
# XGBoost takes what a sparse matrix leaves out as missing, not as zero.
_ZERO_AS_MISSING = of_numbers(lambda x: np.where(x == 0, np.nan, x), [under(0.0), 0.0])


def read_chain(live: BaseEstimator, options: ModelOptions, face: object = None) -> Model:
    """`face` stands in for a model that does not describe itself as scikit-learn's do."""
    face = face or live
    findings = Findings()
    names = black_box.feature_names(face, options)
    singles = options.data.singles(names) if options.data else []
    raw = Columns([Column.raw(at, is_single=at in singles) for at in range(len(names))])
    ends: list[tuple[Head, Model]] = []
    why_not = ""
    try:
        heads = heads_of(Head(live, raw, Route()), findings)
        if not heads[0].route.transforms and heads[0].calibrator is None:
            inner = read_object(heads[0].estimator, options)
            return replace(_called_through(heads[0].route, inner), stages=findings.stage_names())
        ends = [_read_end(head, names, options, findings) for head in heads]
        if both := findings.knowing_none & findings.knowing_nan:
            raise NotModelledError(f"it takes None and NaN in {names[min(both)]} as two categories")
    except NotModelledError as error:
        why_not = str(error)
    except AttributeError as error:  # another release may keep what it has learnt elsewhere
        why_not = f"one of its stages cannot be read: {error}"
    box = _box(face, names, options, findings)
    box = replace(box, library=type(live).__module__.partition(".")[0], singles=singles)
    if why_not:
        return replace(box, not_modelled=why_not)
    try:
        model = _checked(_joined(box, ends), [head for head, _ in ends], findings)
        if options.data is not None:
            check_conversion(model, options.data)
    except NotModelledError as error:
        return replace(box, not_modelled=str(error))
    return replace(model, assumptions=[*model.assumptions, *_types_in_words(model)])


def _types_in_words(model: Model) -> list[str]:
    """A stage may give another answer for the same value in another type."""
    singles = in_words([model.names[at] for at in model.singles])
    sentences = ["Numbers are given as doubles; for float32, audit with such data"]
    if model.singles:
        sentences = [f"Numbers are given as doubles, but in {singles} as float32"]
    for gap, word in ((None, "None"), (math.nan, "NaN")):
        features = [
            model.names[at]
            for at, own in sorted(model.categories.items())
            if own.are_objects and not own.needs_dtype and (own.gap is None) == (gap is None)
            if at not in model.never_missing
        ]
        if features:
            sentences.append(f"A missing value of {in_words(features)} is given as {word}")
    return sentences


def _called_through(route: Route, inner: Model) -> Model:
    chances = inner.chances and replace(inner.chances, call=route.wrapped(inner.chances.call))
    classify = inner.classify and route.wrapped(inner.classify)
    return replace(inner, call=route.wrapped(inner.call), classify=classify, chances=chances)


def _read_end(
    head: Head, names: Sequence[str], options: ModelOptions, findings: Findings
) -> tuple[Head, Model]:
    """The estimator by itself, and the head with its columns as the estimator's form takes them."""
    name = type(head.estimator).__name__
    own_options = replace(options, data=None, domains=())
    try:
        inner = read_object(head.estimator, own_options)
        frame = options.data.as_given(names) if options.data else None
        if not inner.settles_categories and frame is not None:
            data = Data(head.route.transformed(frame), ReadOptions())
            inner = read_object(head.estimator, replace(own_options, data=data))
    except InputError as error:
        raise NotModelledError(f"its last stage, {name}, cannot be read alone: {error}") from None
    if inner.form is None:
        if inner.not_modelled == f"it is a {name}":
            raise NotModelledError(f"we do not know its last stage, {name}")
        raise NotModelledError(f"of its last stage, {name}: {inner.not_modelled}")
    if inner.guessed_categories or inner.lost_categories or len(inner.names) != len(head.given):
        raise NotModelledError(f"we cannot tell the columns of its last stage, {name}; give data")
    columns = list(head.given.each)
    for at, categories in inner.categories.items():
        columns[at] = _as_codes(columns[at], categories, findings)
    if head.given.is_sparse and inner.library == "xgboost":
        columns = [column.then(_ZERO_AS_MISSING) for column in columns]
    return replace(head, given=Columns(columns)), inner


def _as_codes(column: Column, categories: Categories, findings: Findings) -> Column:
    codes = {value: code for code, value in enumerate(categories.values)}

    def ask(values: Sequence[Hashable]) -> Array:
        return np.array([[codes.get(value, math.nan)] for value in values])

    (coded,) = Lookup(ask, width=1).columns(column, categories, findings)
    return coded


def _box(face: object, names: list[str], options: ModelOptions, findings: Findings) -> Model:
    """The whole chain as the search would take it, with the values that it accepts."""
    categories = raw_categories(findings, black_box.categories_in_data(names, options))
    doubtful = spans_without_a_number(findings, categories)
    overflowing = overflowing_spans(findings, categories)
    box = black_box.from_object(face, options, categories, doubtful, overflowing)
    rows = black_box.trial_rows(box, options)

    def is_refused(feature: int, span: Span) -> bool:
        changed = rows.copy()
        changed[0, feature] = max(span.low, span.high - 1)
        return not black_box.is_accepted(box, changed)

    refused = {
        feature: joined([span for span in own if is_refused(feature, span)])
        for feature, own in doubtful.items()
    }
    return replace(box, refused={feature: own for feature, own in refused.items() if own})


def _joined(box: Model, ends: Sequence[tuple[Head, Model]]) -> Model:
    models = [_on_raw_features(box, head, inner) for head, inner in ends]
    heads = [head for head, _ in ends]
    if heads[0].calibrator is None:
        return models[0]
    if any(model.outputs is not Outputs.SEPARATE for model in models):
        raise NotModelledError("its calibration is of several scores")
    members = [Member(model, head.sign) for model, head in zip(models, heads, strict=True)]
    first = models[0]
    return replace(
        box,
        members=members,
        not_modelled="it is calibrated",
        is_float32=any(model.is_float32 for model in models),
        directions=first.directions,
        assumptions=first.assumptions,
        causes=first.causes,
        chances=None,
    )


def _on_raw_features(box: Model, head: Head, inner: Model) -> Model:
    columns = head.given.each
    ensemble = None
    if inner.ensemble is not None:
        ensemble = PulledTrees(inner.ensemble, columns, box.categories).ensemble(len(box.names))
    return replace(
        _called_through(head.route, inner),
        names=box.names,
        takes_frame=box.takes_frame,
        categories=box.categories,
        never_missing=box.never_missing,
        missing_markers=box.missing_markers,
        singles=box.singles,
        refused=box.refused,
        overflowing=box.overflowing,
        ensemble=ensemble,
        outline=None,
        linear=inner.linear and pulled_linear(inner.linear, columns, box.categories),
        directions=_raw_directions(inner, columns, box.categories, len(box.names)),
    )


def _raw_directions(
    inner: Model, columns: Sequence[Column], categories: Mapping[int, Categories], features: int
) -> list[int]:
    """The constraints on the columns are taken to be meant of their features. A stage that turns a
    feature round then shows as a fault. Features whose columns disagree get none."""
    signs: list[set[int]] = [set() for _ in range(features)]
    for column, sign in zip(columns, inner.directions, strict=False):
        own = categories.get(column.feature)
        if sign and (own is None or own.is_ordered):
            signs[column.feature].add(int(sign))
    return [own.pop() if len(own) == 1 else 0 for own in signs]


def _checked(model: Model, heads: Sequence[Head], findings: Findings) -> Model:
    rows = random_rows(all_cells(model, {}), _CHECKED_ROWS, np.random.default_rng(0))
    check_stages(findings.passages, model, rows)
    if not black_box.is_accepted(model, rows):
        raise NotModelledError("it refuses rows that we take it to accept")
    if model.members:
        check_calibration(heads, model, rows)
    return replace(model, stages=findings.stage_names())
