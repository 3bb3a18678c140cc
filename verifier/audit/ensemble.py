"""The one form of a tree ensemble. Each library's split rule becomes "left if x ≤ t" on doubles."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from verifier.core.exact import Array

LEAF = -1
_CELLS_AT_ONCE = 1 << 18
# A node and a category's code share one integer, in which the code has these low bits.
_CODE_BITS = 32


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays with one entry for each node; node 0 is the root. `feature` is LEAF at a leaf."""

    feature: Array
    threshold: Array
    left: Array
    right: Array
    missing_left: Array
    value: Array
    # Whether a split takes the ensemble's marker as missing.
    marker_is_missing: Array | None = None
    # For each categorical split, the codes that go left.
    categories: Mapping[int, frozenset[int]] = field(default_factory=dict)
    weight: float = 1.0
    output: int = 0
    # The weight of the training rows at each node, if the model keeps it. Only leaves are read.
    cover: Array | None = None
    # Whether it has the splits of the tree before it, as the outputs of one tree of vectors do.
    is_twin: bool = False
    # For a split behind a stage that is not monotone: more thresholds, rising from its first one.
    # Past each of them, values go the other way again.
    turns: Mapping[int, Array] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        columns = (self.threshold, self.left, self.right, self.missing_left, self.value)
        size = len(self.feature)
        return size > 0 and all(len(column) == size for column in columns)

    @property
    def marker_splits(self) -> Array:
        if self.marker_is_missing is None:
            return np.zeros(len(self.feature), bool)
        return self.marker_is_missing


def after_float32(thresholds: ArrayLike, strict: bool = False) -> Array:
    """The greatest doubles x with float32(x) ≤ t, or with float32(x) < t if `strict`."""
    given = np.asarray(thresholds, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = given.astype(np.float32)
        is_past = nearest >= given if strict else nearest > given
        last = np.where(is_past, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        following = np.nextafter(last, np.float32(np.inf))
        # Doubles round to `last` up to halfway, and halfway itself goes to the even side.
        middle = last.astype(np.float64) / 2 + following.astype(np.float64) / 2
        return np.where(middle.astype(np.float32) <= last, middle, np.nextafter(middle, -np.inf))


class Ensemble:
    """All trees in one set of arrays. An output is `scale` × Σ weight × leaf, plus a constant.

    `marker` has the least and the greatest of the numbers that a split may take as missing.
    """

    def __init__(
        self,
        trees: Sequence[Tree],
        features: int,
        scale: Fraction = Fraction(1),
        marker: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        if not trees or not all(tree.is_whole for tree in trees):
            raise ValueError("it has no trees, or a tree whose lists differ in length")
        self.trees = trees
        self.features = features
        self.scale = scale
        self.marker = marker

        sizes = [len(tree.feature) for tree in trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        self.weights = np.array([tree.weight for tree in trees], float)
        self.outputs = np.array([tree.output for tree in trees])

        self.tree_of = np.repeat(np.arange(len(trees)), sizes)
        self.feature = np.concatenate([tree.feature for tree in trees]).astype(np.int64)
        self.threshold = np.concatenate([tree.threshold for tree in trees]).astype(np.float64)
        self.missing_left = np.concatenate([tree.missing_left for tree in trees]).astype(bool)
        self.value = np.concatenate([tree.value for tree in trees]).astype(np.float64)
        self.marker_is_missing = np.concatenate([tree.marker_splits for tree in trees])
        self.categories = {
            root + node: codes
            for root, tree in zip(self.roots.tolist(), trees, strict=True)
            for node, codes in tree.categories.items()
        }
        self.turns = {
            root + node: turns
            for root, tree in zip(self.roots.tolist(), trees, strict=True)
            for node, turns in tree.turns.items()
        }
        self.left = self._joined_children([tree.left for tree in trees])
        self.right = self._joined_children([tree.right for tree in trees])

        self.levels, is_reached = self._walk()
        self.feature[~is_reached] = LEAF
        self.value[~is_reached | (self.feature != LEAF)] = 0
        self._check_numbers()

    def _joined_children(self, children: Sequence[Array]) -> Array:
        """A leaf is its own child, so that a walk can take more steps than it needs."""
        joined = np.concatenate(children).astype(np.int64) + self.roots[self.tree_of]
        return np.where(self.feature != LEAF, joined, np.arange(len(joined)))

    def _walk(self) -> tuple[list[Array], Array]:
        """The splits that can be reached, by depth; and whether each node can."""
        levels = []
        is_reached = np.zeros(len(self.feature), dtype=bool)
        nodes = self.roots
        while len(nodes):
            is_reached[nodes] = True
            splits = nodes[self.feature[nodes] != LEAF]
            levels.append(splits)
            nodes = np.concatenate([self.left[splits], self.right[splits]])
            parents = np.tile(splits, 2)
            is_tree = (
                ((nodes >= 0) & (nodes < len(is_reached))).all()
                and not is_reached[nodes].any()
                and (self.tree_of[nodes] == self.tree_of[parents]).all()
                and np.bincount(nodes).max(initial=0) <= 1
            )
            if not is_tree:
                raise ValueError("the children of a node do not form a tree")
        return levels, is_reached

    def _check_numbers(self) -> None:
        splits = np.concatenate(self.levels)
        numeric = np.setdiff1d(splits, list(self.categories)) if self.categories else splits
        has_feature = (self.feature[splits] >= 0) & (self.feature[splits] < self.features)
        if not has_feature.all() or np.isnan(self.threshold[numeric]).any():
            raise ValueError("a split has no valid feature or threshold")
        is_finite = np.isfinite(self.value).all() and np.isfinite(self.weights).all()
        if not is_finite or self.weights.min() < 0:
            raise ValueError("a leaf or a tree weight is not a finite number")

    @property
    def output_count(self) -> int:
        return int(self.outputs.max()) + 1

    @cached_property
    def twins(self) -> list[range]:
        """For each tree, the run of trees that share its splits."""
        firsts = [at for at, tree in enumerate(self.trees) if at == 0 or not tree.is_twin]
        runs = [range(first, end) for first, end in pairwise([*firsts, len(self.trees)])]
        return [run for run in runs for _ in run]

    def trees_of(self, output: int) -> Array:
        """1 for each tree of the output, and 0 for the others."""
        return np.asarray(self.outputs == output).astype(int)

    def values_of(self, tree: int) -> Array:
        """One for each node of the tree, which is 0 unless that is a leaf."""
        root = self.roots[tree]
        return self.value[root : root + len(self.trees[tree].value)]

    def alone(self, tree: int) -> Ensemble:
        return Ensemble([self.trees[tree]], self.features, marker=self.marker)

    def with_values(self, values: Array) -> Self:
        """The same splits, with a value for each node."""
        other = copy(self)
        other.value = values
        return other

    @cached_property
    def categorical(self) -> dict[int, list[int]]:
        """For each categorical feature, the codes that some split lists."""
        codes: dict[int, set[int]] = {}
        for node, listed in self.categories.items():
            codes.setdefault(int(self.feature[node]), set()).update(listed)
        return {feature: sorted(found) for feature, found in codes.items() if feature != LEAF}

    @cached_property
    def _is_categorical(self) -> Array:
        return np.isin(np.arange(len(self.feature)), list(self.categories))

    @cached_property
    def is_irregular(self) -> Array:
        """For each node, whether it is a split that does more than compare with its threshold."""
        is_marked = self._is_categorical | self.marker_is_missing | (self._turn_rows >= 0)
        return np.asarray(is_marked & (self.feature != LEAF))

    @cached_property
    def _turn_rows(self) -> Array:
        """For each node its row in `_turn_table`, or -1."""
        rows = np.full(len(self.feature), -1)
        rows[list(self.turns)] = range(len(self.turns))
        return rows

    @cached_property
    def _turn_table(self) -> Array:
        table = np.full((len(self.turns), max(map(len, self.turns.values()))), np.inf)
        for row, turns in zip(table, self.turns.values(), strict=True):
            row[: len(turns)] = turns
        return table

    @cached_property
    def _has_markers(self) -> bool:
        return bool(self.marker_is_missing.any())

    def edges_of(self, feature: int) -> Array:
        """The values after which a split on the feature may change its side."""
        here = self.feature == feature
        parts = [self.threshold[here], *(own for node, own in self.turns.items() if here[node])]
        if self.marker_is_missing[here].any():
            least, greatest = self.marker
            parts.append(np.array([np.nextafter(least, -np.inf), greatest]))
        return np.concatenate(parts)

    @cached_property
    def _listed_pairs(self) -> Array:
        pairs = [
            node << _CODE_BITS | code for node, codes in self.categories.items() for code in codes
        ]
        return np.array(pairs, np.int64)

    def _are_listed(self, nodes: Array, values: Array) -> Array:
        codes = values.clip(-1, 1 << (_CODE_BITS - 1)).astype(np.int64)
        low_bits = codes & ((1 << _CODE_BITS) - 1)
        return np.isin(nodes << _CODE_BITS | low_bits, self._listed_pairs)

    def goes_left(self, nodes: Array, values: Array) -> Array:
        """At each node, for the value in the same place; NaN is missing."""
        is_missing = np.isnan(values)
        goes_left = values <= self.threshold[nodes]
        if self._has_markers:
            is_marker = (self.marker[0] <= values) & (values <= self.marker[1])
            is_missing |= self.marker_is_missing[nodes] & is_marker
        if self.turns:
            at = self._turn_rows[nodes] >= 0
            passed = values[at, None] > self._turn_table[self._turn_rows[nodes[at]]]
            goes_left[at] ^= passed.sum(axis=1) % 2 == 1
        if self.categories:
            at = self._is_categorical[nodes] & ~is_missing
            goes_left[at] = self._are_listed(nodes[at], values[at])
        return np.where(is_missing, self.missing_left[nodes], goes_left)

    def leaves(self, rows: Array) -> Array:
        """The leaf that each row reaches in each tree."""
        nodes = np.tile(self.roots, (len(rows), 1))
        flat = np.ascontiguousarray(rows).ravel()
        row_starts = np.arange(len(rows))[:, None] * rows.shape[1]
        for _ in self.levels[1:]:
            goes_left = self.goes_left(nodes, flat[row_starts + self.feature[nodes]])
            nodes = np.where(goes_left, self.left[nodes], self.right[nodes])
        return nodes

    def scores(self, rows: Array) -> Array:
        """In floats, without the constant; a column for each output."""
        belongs = np.eye(self.output_count)[self.outputs]
        shares = belongs * self.weights[:, None] * float(self.scale)
        parts = np.array_split(rows, 1 + len(rows) * len(self.roots) // _CELLS_AT_ONCE)
        return np.concatenate([self.value[self.leaves(part)] @ shares for part in parts])

    def exact_scores(self, row: Sequence[float]) -> list[Fraction]:
        totals = [Fraction(0) for _ in range(self.output_count)]
        leaves = self.value[self.leaves(np.array([row], dtype=float))[0]]
        terms = zip(self.outputs.tolist(), self.weights.tolist(), leaves.tolist(), strict=True)
        for output, weight, leaf in terms:
            totals[output] += Fraction(leaf) if weight == 1 else Fraction(weight) * Fraction(leaf)
        return [self.scale * total for total in totals]
