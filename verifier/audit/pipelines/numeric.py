"""Stages that turn each number into one number. The arithmetic is scikit-learn's, in its order."""

import warnings
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit.pipelines.columns import NotModelledError, Step, of_numbers, under
from verifier.audit.pipelines.tables import Columns, Findings
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_MONOTONE = ("negative", "positive", "cbrt", "tanh", "arctan", "arcsinh", "expit", "exp", "expm1")
_TURNING_AT_ZERO = ("absolute", "fabs", "square")
# What stages learn of each column, along their last axis.
_FITTED = ("mean_", "center_", "scale_", "min_", "quantiles_", "lambdas_")
# Each is NaN under its number, may be infinite at it, and rises from there.
_STARTS = {"log": 0.0, "log2": 0.0, "log10": 0.0, "log1p": -1.0, "sqrt": 0.0}


def _standardised(given: Columns, centres: Array | None, scales: Array | None) -> Columns:
    def step(centre: float, scale: float) -> Step:
        if given.is_sparse:
            return of_numbers(lambda values: values * (1 / scale))
        return of_numbers(lambda values: (values - centre) / scale)

    centres = np.zeros(len(given)) if centres is None else centres
    scales = np.ones(len(given)) if scales is None else scales
    return given.then(map(step, centres, scales, strict=True))


def standard_scaler(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    if given.is_single:
        return _by_the_library(stage, given)
    centres = stage.mean_ if stage.with_mean else None
    return _standardised(given, centres, stage.scale_ if stage.with_std else None)


def robust_scaler(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    if given.is_single:
        return _by_the_library(stage, given)
    return _standardised(given, stage.center_, stage.scale_)


def max_abs_scaler(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    if given.is_single:
        return _by_the_library(stage, given)
    scaled = _standardised(given, None, stage.scale_)
    return _clipped(scaled, -1, 1) if getattr(stage, "clip", False) else scaled


def min_max_scaler(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    def step(scale: float, shift: float) -> Step:
        return of_numbers(lambda values: values * scale + shift)

    if given.is_single:
        return _by_the_library(stage, given)
    scaled = given.then(map(step, stage.scale_, stage.min_, strict=True))
    return _clipped(scaled, *stage.feature_range) if stage.clip else scaled


def _clipped(given: Columns, low: float, high: float) -> Columns:
    return given.then([of_numbers(lambda values: values.clip(low, high))] * len(given))


def binarizer(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    step = of_numbers(lambda values: values > stage.threshold, [stage.threshold], is_discrete=True)
    return given.then([step] * len(given))


def _for_one_column(stage: BaseEstimator, at: int, is_single: bool) -> Callable[[Array], Array]:
    """The library's own transform, where its last bits cannot be had otherwise."""
    alone = copy(stage)
    fitted = {name: getattr(stage, name, None) for name in _FITTED}
    vars(alone).update({name: own[..., [at]] for name, own in fitted.items() if own is not None})
    vars(alone).update(n_features_in_=1, copy=True, standardize=False)
    vars(alone).pop("feature_names_in_", None)

    def transform(values: Array) -> Array:
        finite = np.nan_to_num(values.astype(np.float32 if is_single else float), nan=np.nan)
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(alone.transform(finite[:, None]))[:, 0]

    return transform


def _by_the_library(stage: BaseEstimator, given: Columns) -> Columns:
    each = (_for_one_column(stage, at, given.is_single) for at in range(len(given)))
    return given.then(map(of_numbers, each))


def quantile_transformer(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    return _by_the_library(stage, given)


def power_transformer(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    def step(at: int) -> Step:
        transform = _for_one_column(stage, at, given.is_single)
        if stage.method != "box-cox":
            return of_numbers(transform)
        return of_numbers(lambda x: np.where(x > 0, transform(np.where(x > 0, x, 1)), np.nan), [0])

    made = given.then(map(step, range(len(given))))
    findings.partial += made.each
    return standard_scaler(stage._scaler, made, findings) if stage.standardize else made


def function_transformer(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    function = stage.func
    if function is None:
        return given
    name = getattr(function, "__name__", type(function).__name__)
    is_known = name in (*_MONOTONE, *_TURNING_AT_ZERO, *_STARTS)
    if not (isinstance(function, np.ufunc) and is_known) or stage.kw_args:
        raise NotModelledError(f"we do not know the function {name} of its FunctionTransformer")
    breaks = [0.0] if name in _TURNING_AT_ZERO else []
    if name in _STARTS:
        breaks = [under(_STARTS[name]), _STARTS[name]]
    kind = np.float32 if given.is_single else float
    step = of_numbers(lambda values: function(values.astype(kind)), breaks)
    made = given.then([step] * len(given))
    findings.partial += made.each
    return made


def bins_discretizer(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    def binned(edges: Array) -> Step:
        inner = edges[1:-1].astype(float)
        breaks = [under(edge) for edge in inner]
        return of_numbers(lambda x: np.searchsorted(inner, x, "right"), breaks, is_discrete=True)

    def is_bin(number: int) -> Step:
        return of_numbers(lambda numbers: numbers == number)

    if stage.dtype is np.float32:
        given = given.then([of_numbers(lambda values: values.astype(np.float32))] * len(given))
    numbered = given.then(map(binned, stage.bin_edges_))
    if stage.encode == "ordinal":
        return numbered
    pairs = zip(numbered.each, stage.n_bins_, strict=True)
    flags = [column.then(is_bin(number)) for column, count in pairs for number in range(count)]
    return Columns(flags, is_sparse=stage.encode == "onehot")
