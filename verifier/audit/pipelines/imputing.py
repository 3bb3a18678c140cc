"""Stages that fill in missing values, or flag them."""

import math
from collections.abc import Hashable
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit.pipelines.columns import NotModelledError, Step, under
from verifier.audit.pipelines.tables import Columns, Findings
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def is_nan(value: object) -> bool:
    """Or pandas' own sign for a missing value."""
    return type(value).__name__ == "NAType" or value != value


def _are_marked(values: Array, marker: Hashable) -> Array:
    return np.asarray(values != values if is_nan(marker) else values == marker, dtype=bool)


def _around(marker: Hashable) -> list[float]:
    if isinstance(marker, Real) and math.isfinite(marker):
        return [under(float(marker)), float(marker)]
    return []


def simple_imputer(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    marker = stage.missing_values
    if given.is_sparse:
        raise NotModelledError("its SimpleImputer is given a sparse matrix")

    def filled(filling: Hashable) -> Step:
        def apply(values: Array) -> Array:
            kind = values.dtype if isinstance(filling, Real) else object
            return np.where(_are_marked(values, marker), np.array(filling, kind), values)

        return Step(apply, _around(marker), only_fills=True)

    fillings = stage.statistics_.astype(np.float32 if given.is_single else object).tolist()
    for column, filling in zip(given.each, fillings, strict=True):
        if stage.strategy == "constant" and column.is_raw:
            findings.made_up.setdefault(column.feature, []).append(filling)
        if marker is None:
            findings.knowing_none.add(column.feature)
    # A column that was empty in training is dropped.
    kept = [at for at, filling in enumerate(fillings) if not is_nan(filling)]
    made = given.then(map(filled, fillings)).taking(kept)
    if not stage.add_indicator:
        return made
    return Columns([*made.each, *missing_indicator(stage.indicator_, given, findings).each])


def missing_indicator(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    marker = stage.missing_values
    flag = Step(lambda x: _are_marked(x, marker).astype(float), _around(marker), is_discrete=True)
    flags = given.then([flag] * len(given)).taking(stage.features_.tolist())
    return Columns(flags.each, given.is_sparse if stage.sparse == "auto" else stage.sparse)
