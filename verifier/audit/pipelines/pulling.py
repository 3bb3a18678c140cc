"""Rewriting the last stage of a chain in terms of the raw features."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from verifier.audit.ensemble import LEAF, Ensemble, Tree
from verifier.audit.linear import USUAL_LEVELS, Linear, Term
from verifier.audit.model import Categories
from verifier.audit.pipelines.columns import Column, NotModelledError, Step, spans, under
from verifier.audit.pipelines.raw import by_code, raw_values
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left


def pulled_linear(
    inner: Linear, columns: Sequence[Column], categories: Mapping[int, Categories]
) -> Linear:
    def pulled(term: Term) -> Term:
        column = columns[term.feature]
        if column.feature in categories:
            table = column(raw_values(categories[column.feature])).astype(float)
            codes = np.arange(len(table) - 1.0)
            values = partial(by_code, table)
            return Term(column.feature, term.weights, values, codes[:-1], codes, is_smooth=False)
        edges = column.edges()
        if column.is_discrete:
            return Term(column.feature, term.weights, column, edges, np.array([]), is_smooth=False)
        landmarks = column.crossings_within(edges, USUAL_LEVELS)
        return Term(column.feature, term.weights, column, edges, landmarks)

    return replace(inner, terms=list(map(pulled, inner.terms)))


class PulledTrees:
    """The same nodes, each with a test of a raw feature that sends every row the same way."""

    def __init__(
        self, inner: Ensemble, columns: Sequence[Column], categories: Mapping[int, Categories]
    ) -> None:
        self._inner = inner
        self._feature = np.full(len(inner.feature), LEAF)
        self._threshold = np.full(len(inner.feature), math.inf)
        self._is_swapped = np.zeros(len(inner.feature), bool)
        self._missing_left = np.zeros(len(inner.feature), bool)
        self._turns: dict[int, Array] = {}
        self._codes: dict[int, frozenset[int]] = {}
        by_column = np.argsort(inner.feature, kind="stable")
        starts = np.searchsorted(inner.feature[by_column], np.arange(len(columns) + 1))
        for column, nodes in zip(columns, np.split(by_column, starts)[1:], strict=False):
            seconds_left()
            if len(nodes) == 0:
                continue
            self._feature[nodes] = column.feature
            if column.feature in categories:
                self._pull_categories(column, nodes, categories[column.feature])
            else:
                self._pull_numbers(column, nodes)

    def ensemble(self, features: int) -> Ensemble:
        inner = self._inner
        left = np.where(self._is_swapped, inner.right, inner.left)
        right = np.where(self._is_swapped, inner.left, inner.right)
        missing_left = self._missing_left != self._is_swapped
        trees = []
        for root, tree in zip(inner.roots.tolist(), inner.trees, strict=True):
            own = slice(root, root + len(tree.feature))
            splits = (root + np.flatnonzero(self._feature[own] != LEAF)).tolist()
            trees.append(
                Tree(
                    feature=self._feature[own],
                    threshold=self._threshold[own],
                    left=left[own] - root,
                    right=right[own] - root,
                    missing_left=missing_left[own],
                    value=inner.value[own],
                    categories={at - root: self._codes[at] for at in splits if at in self._codes},
                    turns={at - root: self._turns[at] for at in splits if at in self._turns},
                    weight=tree.weight,
                    output=tree.output,
                    is_twin=tree.is_twin,
                )
            )
        return Ensemble(trees, features, inner.scale)

    def _sides(self, nodes: Array, values: Array) -> Array:
        """Whether each value of the column goes left, with a row for each node."""
        grid = np.broadcast_arrays(nodes[:, None], values.astype(float))
        return self._inner.goes_left(*grid)

    def _pull_categories(self, column: Column, nodes: Array, categories: Categories) -> None:
        sides = self._sides(nodes, column(raw_values(categories)))
        self._missing_left[nodes] = sides[:, -1]
        by_codes = sides[:, :-1]
        if categories.is_ordered:
            borders = np.arange(by_codes.shape[1] - 1.0)
            self._set_tests(nodes, by_codes, np.broadcast_to(borders, by_codes[:, 1:].shape))
            return
        for node, goes_left in zip(nodes.tolist(), by_codes, strict=True):
            self._codes[node] = frozenset(np.flatnonzero(goes_left).tolist())

    def _pull_numbers(self, column: Column, nodes: Array) -> None:
        inner = self._inner
        self._missing_left[nodes] = self._sides(nodes, column(np.array([math.nan])))[:, 0]
        if not column.is_discrete and nodes[0] in inner.categories:
            self._keep_codes(column, nodes)
            return
        if inner.marker_is_missing[nodes].any():
            least, greatest = inner.marker
            column = column.then(Step(np.asarray, [under(least), greatest]))
        if turns := [inner.turns[node] for node in nodes.tolist() if node in inner.turns]:
            column = column.then(Step(np.asarray, np.concatenate(turns).tolist()))
        # On each piece a test changes once at most, so its two ends and that place say it all.
        edges = column.edges()
        lows, highs = spans(edges)
        sides = self._sides(nodes, column(np.column_stack([lows, highs]).ravel()))
        borders = np.full((len(nodes), sides.shape[1] - 1), math.nan)
        borders[:, 1::2] = edges
        for piece, (low, high) in enumerate(zip(lows, highs, strict=True)):
            changes = sides[:, 2 * piece] != sides[:, 2 * piece + 1]
            levels, places = np.unique(inner.threshold[nodes[changes]], return_inverse=True)
            if len(levels):
                borders[changes, 2 * piece] = column.crossings(low, high, levels)[places]
        self._set_tests(nodes, sides, borders)

    def _keep_codes(self, column: Column, nodes: Array) -> None:
        """The last stage takes whole numbers as categories."""
        if not column.is_raw or len(column.edges()) or self._inner.marker_is_missing[nodes].any():
            raise NotModelledError("its last stage takes computed numbers as categories")
        self._codes |= {node: self._inner.categories[node] for node in nodes.tolist()}

    def _set_tests(self, nodes: Array, sides: Array, borders: Array) -> None:
        """`sides` has rising values of the feature, and `borders` what parts each from the next."""
        self._is_swapped[nodes] = ~sides[:, 0]
        changes = sides[:, 1:] != sides[:, :-1]
        self._threshold[nodes] = np.where(changes, borders, math.inf).min(axis=1, initial=math.inf)
        for at in np.flatnonzero(changes.sum(axis=1) > 1).tolist():
            self._turns[int(nodes[at])] = borders[at, changes[at]][1:]
