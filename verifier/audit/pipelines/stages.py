"""Which stages we know, and those that only choose, join or chain others."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit.pipelines import encoding, imputing, numeric
from verifier.audit.pipelines.columns import NotModelledError, of_numbers
from verifier.audit.pipelines.optbinning import binning_process
from verifier.audit.pipelines.tables import Columns, Findings, Passage

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

type Reader = Callable[[BaseEstimator, Columns, Findings], Columns]


def kind_of(stage: object) -> str:
    """With its package, since a subclass from elsewhere may do anything."""
    return f"{type(stage).__module__.partition('.')[0]}.{type(stage).__name__}"


def is_skipped(stage: object) -> bool:
    return stage is None or (isinstance(stage, str) and stage == "passthrough")


def read_stage(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    if is_skipped(stage):
        return given
    if kind_of(stage) not in _READERS:
        raise NotModelledError(f"we do not know its stage {type(stage).__name__}")
    made = _READERS[kind_of(stage)](stage, given, findings)
    findings.passages.append(Passage(stage, given, made))
    return made


def _chained(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    for _, part in stage.steps:
        given = read_stage(part, given, findings)
    return given


def _frozen(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    return read_stage(stage.estimator, given, findings)


def _selected(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    return given.taking(np.flatnonzero(stage.get_support()).tolist())


def _side_by_side(
    stage: BaseEstimator,
    parts: Iterable[tuple[str, BaseEstimator, Columns]],
    findings: Findings,
) -> Columns:
    blocks = []
    unknown = []
    for name, part, given in parts:
        if (isinstance(part, str) and part == "drop") or len(given) == 0:
            continue
        try:
            block = read_stage(part, given, findings)
        except NotModelledError as error:  # the categories of the others still serve the search
            unknown.append(error)
            continue
        weight = (stage.transformer_weights or {}).get(name)
        if weight is not None:
            block = block.then([of_numbers(partial(np.multiply, weight))] * len(block))
        blocks.append(block)
    if unknown:
        raise unknown[0]
    columns = [column for block in blocks for column in block.each]
    joined = Columns(columns, is_sparse=any(block.is_sparse for block in blocks))
    gives_frame = getattr(stage, "_sklearn_output_config", {}).get("transform") == "pandas"
    return joined if gives_frame else joined.in_one_type()


def _feature_union(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    parts = ((name, part, given) for name, part in stage.transformer_list)
    return _side_by_side(stage, parts, findings)


def _column_transformer(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    places = stage._transformer_to_input_indices
    parts = ((name, part, given.taking(places[name])) for name, part, _ in stage.transformers_)
    return Columns(_side_by_side(stage, parts, findings).each, stage.sparse_output_)


_SELECTORS = (
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr"),
    *("SelectFwe", "GenericUnivariateSelect", "SelectFromModel", "SequentialFeatureSelector"),
    *("RFE", "RFECV"),
)
_READERS: dict[str, Reader] = {
    "sklearn.Pipeline": _chained,
    "sklearn.FrozenEstimator": _frozen,
    "sklearn.ColumnTransformer": _column_transformer,
    "sklearn.FeatureUnion": _feature_union,
    **{f"sklearn.{name}": _selected for name in _SELECTORS},
    "sklearn.SimpleImputer": imputing.simple_imputer,
    "sklearn.MissingIndicator": imputing.missing_indicator,
    "sklearn.StandardScaler": numeric.standard_scaler,
    "sklearn.RobustScaler": numeric.robust_scaler,
    "sklearn.MaxAbsScaler": numeric.max_abs_scaler,
    "sklearn.MinMaxScaler": numeric.min_max_scaler,
    "sklearn.QuantileTransformer": numeric.quantile_transformer,
    "sklearn.PowerTransformer": numeric.power_transformer,
    "sklearn.FunctionTransformer": numeric.function_transformer,
    "sklearn.Binarizer": numeric.binarizer,
    "sklearn.KBinsDiscretizer": numeric.bins_discretizer,
    "sklearn.OrdinalEncoder": encoding.ordinal_encoder,
    "sklearn.OneHotEncoder": encoding.one_hot_encoder,
    "sklearn.TargetEncoder": encoding.target_encoder,
    "optbinning.BinningProcess": binning_process,
}
