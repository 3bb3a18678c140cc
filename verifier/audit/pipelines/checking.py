"""Comparing our reading of each stage with what the library makes of the same rows."""

import warnings
from collections.abc import Sequence

import numpy as np

from verifier.audit.data import Data
from verifier.audit.model import Model, Table
from verifier.audit.pipelines.columns import NotModelledError
from verifier.audit.pipelines.encoding import dense
from verifier.audit.pipelines.heads import Head
from verifier.audit.pipelines.raw import by_code, raw_values
from verifier.audit.pipelines.tables import Columns, Passage
from verifier.core.exact import Array

_CALIBRATED_ROWS = 100
_SINGLE_ROUNDING = 1e-5
# A stage may be told to give float32.
_ROUNDING = 1e-6
# An isotonic map can be steep enough to magnify the rounding of a float32 score this much.
_LINK_ROUNDING = 1e-2


def check_stages(passages: Sequence[Passage], model: Model, rows: Array) -> None:
    raw = [
        by_code(raw_values(model.categories[at]), codes) if at in model.categories else codes
        for at, codes in enumerate(rows.T)
    ]
    for passage in passages:
        name = type(passage.stage).__name__
        try:
            with warnings.catch_warnings(action="ignore"):
                theirs = dense(passage.stage.transform(_input(passage, raw), **passage.options))
        except (ValueError, TypeError) as error:
            raise NotModelledError(
                f"its stage {name} refuses rows that we take it to accept"
            ) from error
        ours = _evaluated(passage.made, raw)
        if theirs.shape[1] != len(ours) or not all(map(_agree, ours, theirs.T, strict=True)):
            raise NotModelledError(f"our reading of its stage {name} differs from its transform")


def _evaluated(columns: Columns, raw: Sequence[Array]) -> list[Array]:
    return [column(raw[column.feature]) for column in columns.each]


def _input(passage: Passage, raw: Sequence[Array]) -> Table:
    stage = passage.stage
    columns = _evaluated(passage.given, raw)
    pairs = zip(columns, passage.given.each, strict=True)
    columns = [values.astype(np.float32) if own.is_single else values for values, own in pairs]
    names = getattr(stage, "feature_names_in_", getattr(stage, "variable_names", None))
    if names is None:
        return np.column_stack(columns)
    import pandas

    series = [pandas.Series(column, dtype=column.dtype) for column in columns]
    return pandas.concat(series, axis=1, keys=list(names))


def _agree(ours: Array, theirs: Array) -> bool:
    if ours.dtype == object:
        return bool(((ours == theirs) | ((ours != ours) & (theirs != theirs))).all())
    return bool(np.allclose(ours, theirs.astype(float), _ROUNDING, atol=0, equal_nan=True))


def check_conversion(model: Model, data: Data) -> None:
    """That the library answers alike for the user's rows and for ours, which are made of them."""
    given = data.as_given(model.names)
    if given is None or model.call.function is None:
        return
    ours = model.predict(data.rows(model)[: len(given)].copy())
    try:
        with warnings.catch_warnings(action="ignore"):
            theirs = np.asarray(model.call.function(given.copy()), float).reshape(ours.shape)
    except ValueError, TypeError, KeyError:  # as for columns that are spelt otherwise
        return
    rounding = _SINGLE_ROUNDING * np.nanmax(abs(ours), initial=0)
    if not np.allclose(theirs, ours, rtol=0, atol=rounding, equal_nan=True):
        raise NotModelledError(
            "its predictions depend on the types in the data, such as both None and NaN in a column"
        )


def check_calibration(heads: Sequence[Head], model: Model, rows: Array) -> None:
    """That the probability is the mean of the calibrators, each given a rising function of its
    member's score, and each going the way that we take it to."""
    probabilities = []
    rows = rows[:_CALIBRATED_ROWS]
    for head, member in zip(heads, model.members, strict=True):
        assert head.calibrator is not None
        with warnings.catch_warnings(action="ignore"):
            probabilities.append(head.calibrator.predict(head.response(model.table(rows))))
        by_score = probabilities[-1][np.argsort(member.model.scores(rows)[:, 0])]
        if (member.sign * np.diff(by_score) < -_LINK_ROUNDING).any():
            raise NotModelledError("its calibration does not follow the score as we read it")
    if not np.allclose(np.mean(probabilities, axis=0), model.predict(rows)[:, 0], atol=_ROUNDING):
        raise NotModelledError("our reading of its stage CalibratedClassifierCV differs from it")
