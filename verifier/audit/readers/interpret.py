"""InterpretML's explainable boosting machines: sums of tables over bins, each read as a tree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit import links
from verifier.audit.ensemble import LEAF, Ensemble, Tree
from verifier.audit.model import Call, Categories, Model, Outputs
from verifier.audit.readers import black_box
from verifier.audit.readers.formats import Format, Objects
from verifier.audit.readers.options import ModelOptions
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_MISSING_BIN = 0
_LINKS = {"identity": links.identity, "log": links.exponential, "logit": links.logistic}


@dataclass(frozen=True)
class _Axis:
    """One side of a table. Its cells are numbered from 0, without the missing value."""

    feature: int
    # For each cell, its place in the table.
    bins: Sequence[int]
    # The greatest value of each cell but the last; `None` if the cells are unordered codes.
    edges: Sequence[float] | None

    @classmethod
    def of(cls, live: BaseEstimator, feature: int, dimensions: int) -> _Axis:
        levels = live.bins_[feature]  # pairs have coarser bins
        own = levels[min(dimensions, len(levels)) - 1]
        if not isinstance(own, dict):
            return cls(feature, range(1, len(own) + 2), np.nextafter(own, -np.inf).tolist())
        bins = [own[value] for value in _values(live, feature)]
        return cls(feature, bins, range(len(bins)) if _is_ordinal(live, feature) else None)


def _values(live: BaseEstimator, feature: int) -> list[str]:
    bins = live.bins_[feature][0]
    return sorted(bins, key=bins.get)


def _is_ordinal(live: BaseEstimator, feature: int) -> bool:
    return bool(live.feature_types_in_[feature] == "ordinal")


class _Builder:
    """A tree that halves each axis in turn."""

    def __init__(self, axes: Sequence[_Axis], table: Array) -> None:
        # For each node: its feature, threshold, two children and value.
        self._nodes: list[tuple[int, float, int, int, float]] = []
        self._categories: dict[int, frozenset[int]] = {}
        self._whole(axes, table)

    def tree(self, output: int) -> Tree:
        feature, threshold, left, right, value = map(np.array, zip(*self._nodes, strict=True))
        missing_left = np.zeros(len(feature), bool)
        return Tree(
            feature,
            threshold,
            left,
            right,
            missing_left,
            value,
            None,
            self._categories,
            1.0,
            output,
        )

    def _new_node(self, value: float = 0.0) -> int:
        self._nodes.append((LEAF, 0.0, 0, 0, value))
        return len(self._nodes) - 1

    def _whole(self, axes: Sequence[_Axis], table: Array) -> int:
        """All values go left, and the missing one right."""
        if not axes:
            return self._new_node(float(table))
        cells = range(len(axes[0].bins))
        node = self._new_node()
        left = self._part(axes, table, cells)
        right = self._whole(axes[1:], table[_MISSING_BIN])
        self._split(node, axes[0], cells, left, right)
        return node

    def _part(self, axes: Sequence[_Axis], table: Array, cells: range) -> int:
        if len(cells) == 1:
            return self._whole(axes[1:], table[axes[0].bins[cells[0]]])
        half = len(cells) // 2
        node = self._new_node()
        left = self._part(axes, table, cells[:half])
        right = self._part(axes, table, cells[half:])
        self._split(node, axes[0], cells[:half], left, right)
        return node

    def _split(self, node: int, axis: _Axis, going_left: range, left: int, right: int) -> None:
        threshold = math.inf
        if axis.edges is None:
            self._categories[node] = frozenset(going_left)
        elif going_left.stop < len(axis.bins):
            threshold = axis.edges[going_left[-1]]
        self._nodes[node] = (axis.feature, threshold, left, right, 0.0)


def _trees(live: BaseEstimator, outputs: int) -> list[Tree]:
    trees = []
    for features, scores in zip(live.term_features_, live.term_scores_, strict=True):
        axes = [_Axis.of(live, feature, len(features)) for feature in features]
        for output in range(outputs):
            trees.append(
                _Builder(axes, scores[..., output] if outputs > 1 else scores).tree(output)
            )
    return trees


def _from_object(live: BaseEstimator, options: ModelOptions) -> Model:
    if not hasattr(live, "term_scores_"):
        return black_box.from_object(live, options)
    categories = {
        at: Categories(_values(live, at), _is_ordinal(live, at))
        for at, levels in enumerate(live.bins_)
        if isinstance(levels[0], dict)
    }
    box = black_box.from_object(live, options, categories)
    if live.link_ not in (*_LINKS, "mlogit") or not all(c.values for c in categories.values()):
        return replace(box, not_modelled=f"we do not know its link, {live.link_}, or its bins")
    if box.classes:
        call = Call("model.decision_function(rows)", live.decision_function)
    elif live.link_ == "log":
        call = Call("np.log(model.predict(rows))", lambda rows: np.log(live.predict(rows)))
    else:
        call = box.call
    intercepts = np.ravel(live.intercept_).tolist()
    is_softmax = live.link_ == "mlogit"
    stored = getattr(live, "monotone_constraints", None)
    return replace(
        box,
        ensemble=Ensemble(_trees(live, len(intercepts)), len(box.names)),
        call=call,
        classify=None,
        chances=None,
        outputs=Outputs.SOFTMAX if is_softmax else Outputs.SEPARATE,
        output_name="raw score",
        intercepts=intercepts if is_softmax else (),
        link=None if is_softmax else _LINKS[live.link_](intercepts),
        directions=() if stored is None else list(stored),
    )


FORMAT = Format("InterpretML", objects=Objects("interpret", _from_object))
