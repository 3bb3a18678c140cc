"""Stages that look categories up. The stage itself is asked what each category becomes."""

import math
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit.model import Categories
from verifier.audit.pipelines.columns import Column, NotModelledError, Step
from verifier.audit.pipelines.imputing import is_nan
from verifier.audit.pipelines.tables import Columns, Encoding, Findings
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class Lookup:
    """The numbers that a stage gives for the values of one column, each asked for once."""

    def __init__(self, ask: Callable[[Sequence[Hashable]], Array], width: int) -> None:
        self._ask = ask
        self._width = width
        # `None` for a value that the stage refuses.
        self._answers: dict[Hashable, Array | None] = {}

    def _keys(self, values: Array) -> list[Hashable]:
        keys = [math.nan if is_nan(value) else value for value in values.tolist()]
        if new := [key for key in dict.fromkeys(keys) if key not in self._answers]:
            self._learn(new)
        return keys

    def _learn(self, values: Sequence[Hashable]) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self._answers.update(zip(values, self._ask(values), strict=True))
        except ValueError, TypeError:
            if len(values) == 1:
                self._answers[values[0]] = None
            else:
                self._learn(values[: len(values) // 2])
                self._learn(values[len(values) // 2 :])

    def _numbers(self, place: int, values: Array) -> Array:
        answers = (self._answers[key] for key in self._keys(values))
        return np.array([math.nan if own is None else own[place] for own in answers], dtype=float)

    def columns(self, given: Column, known: Categories, findings: Findings) -> list[Column]:
        """What the stage makes of the column, whose categories it takes to be `known`."""

        def accepts(raw: Hashable) -> bool:
            (key,) = self._keys(given(np.array([raw], dtype=object)))
            return self._answers[key] is not None

        if given.is_raw:
            values = [value for value in known.values if value is not None and not is_nan(value)]
            self._keys(np.array(values, dtype=object))
            if None in known.values:
                findings.knowing_none.add(given.feature)
            if any(map(is_nan, known.values)):
                findings.knowing_nan.add(given.feature)
            findings.add_encoding(
                given, Encoding(values, known.is_ordered, accepts, known.needs_dtype)
            )
        elif not given.is_discrete:
            raise NotModelledError("one of its stages takes computed numbers as categories")
        steps = (Step(partial(self._numbers, at), is_discrete=True) for at in range(self._width))
        return [replace(given.then(step), is_single=False) for step in steps]


def _encoded(
    stage: BaseEstimator, given: Columns, widths: Sequence[int], findings: Findings
) -> list[Column]:
    known = [own.tolist() for own in stage.categories_]
    starts = np.cumsum([0, *widths])
    is_ordered = type(stage).__name__ == "OrdinalEncoder" and not isinstance(stage.categories, str)

    def ask(at: int, values: Sequence[Hashable]) -> Array:
        table = np.array([[own[0] for own in known]] * len(values), dtype=object)
        table[:, at] = values
        return dense(stage.transform(table))[:, starts[at] : starts[at + 1]]

    made = []
    for at, (column, width) in enumerate(zip(given.each, widths, strict=True)):
        made += Lookup(partial(ask, at), width).columns(
            column, Categories(known[at], is_ordered), findings
        )
    return made


def dense(table: object) -> Array:
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table)


def ordinal_encoder(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    return Columns(_encoded(stage, given, [1] * len(given), findings))


def target_encoder(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    width = len(stage.encodings_) // len(given)
    return Columns(_encoded(stage, given, [width] * len(given), findings))


def one_hot_encoder(stage: BaseEstimator, given: Columns, findings: Findings) -> Columns:
    widths = [len(own) for own in stage.categories_]
    for at, rare in enumerate(getattr(stage, "infrequent_categories_", ())):
        if rare is not None:  # they share one column
            widths[at] -= len(rare) - 1
    for at, dropped in enumerate(() if stage.drop_idx_ is None else stage.drop_idx_):
        if dropped is not None:
            widths[at] -= 1
    return Columns(_encoded(stage, given, widths, findings), is_sparse=stage.sparse_output)
