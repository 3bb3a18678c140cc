"""The one form of a tree ensemble. Each library's split rule becomes "left if x ≤ t" on doubles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.exact import Array

LEAF = -1
# LightGBM reads every number this close to zero as zero.
ZERO_BAND = float(np.float32(1e-35))
_CELLS_AT_ONCE = 1 << 18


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


def after_float32(thresholds: Any, strict: bool = False) -> Array:
    """The greatest doubles x with float32(x) ≤ t, or with float32(x) < t if `strict`."""
    given = np.asarray(thresholds, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        near = given.astype(np.float32)
        last = np.where(
            near >= given if strict else near > given, np.nextafter(near, np.float32(-np.inf)), near
        )
        middle = (
            last.astype(np.float64) / 2
            + np.nextafter(last, np.float32(np.inf)).astype(np.float64) / 2
        )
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
        marker: tuple[float, float] = (-ZERO_BAND, ZERO_BAND),
    ) -> None:
        self.marker = marker
        sizes = [len(tree.feature) for tree in trees]
        columns = ("threshold", "left", "right", "missing_left", "value")
        if (
            not trees
            or 0 in sizes
            or any(len(getattr(t, c)) != len(t.feature) for t in trees for c in columns)
        ):
            raise ValueError("it has no trees, or a tree whose lists differ in length")

        def joined(name: str, dtype: Any) -> Array:
            return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype)

        self.features, self.scale, self.roots = features, scale, np.cumsum([0, *sizes[:-1]])
        self.tree_of = np.repeat(np.arange(len(trees)), sizes)
        self.feature, self.threshold = joined("feature", np.int64), joined("threshold", np.float64)
        self.missing_left, self.value = joined("missing_left", bool), joined("value", np.float64)
        self.marker_is_missing = np.concatenate(
            [
                np.zeros(n, bool) if t.marker_is_missing is None else t.marker_is_missing
                for t, n in zip(trees, sizes, strict=True)
            ]
        )
        self.weights, self.outputs = (
            np.array([t.weight for t in trees], float),
            np.array([t.output for t in trees]),
        )
        self.categories = {
            root + node: split
            for root, t in zip(self.roots.tolist(), trees, strict=True)
            for node, split in t.categories.items()
        }
        is_split, own = self.feature != LEAF, np.arange(len(self.feature))
        # A leaf is its own child, so that a walk can take more steps than it needs.
        self.left, self.right = (
            np.where(is_split, joined(side, np.int64) + self.roots[self.tree_of], own)
            for side in ("left", "right")
        )
        self.levels = self._checked_levels()

    def _checked_levels(self) -> list[Array]:
        """The splits that can be reached, by depth."""
        levels, nodes, seen = [], self.roots, np.zeros(len(self.feature), dtype=bool)
        while len(nodes):
            seen[nodes] = True
            levels.append(splits := nodes[self.feature[nodes] != LEAF])
            nodes, parents = (
                np.concatenate([self.left[splits], self.right[splits]]),
                np.tile(splits, 2),
            )
            inside = ((nodes >= 0) & (nodes < len(seen))).all()
            if (
                not inside
                or seen[nodes].any()
                or (self.tree_of[nodes] != self.tree_of[parents]).any()
                or np.bincount(nodes).max(initial=0) > 1
            ):
                raise ValueError("the children of a node do not form a tree")
        self.feature[~seen], self.value[~seen | (self.feature != LEAF)] = LEAF, 0
        splits = np.concatenate(levels)
        numeric = np.setdiff1d(splits, list(self.categories)) if self.categories else splits
        if (
            not ((self.feature[splits] >= 0) & (self.feature[splits] < self.features)).all()
            or np.isnan(self.threshold[numeric]).any()
        ):
            raise ValueError("a split has no valid feature or threshold")
        if not (
            np.isfinite(self.value).all()
            and np.isfinite(self.weights).all()
            and self.weights.min() >= 0
        ):
            raise ValueError("a leaf or a tree weight is not a finite number")
        return levels

    @cached_property
    def categorical(self) -> dict[int, list[int]]:
        """For each categorical feature, the codes that some split lists."""
        codes: dict[int, set[int]] = {}
        for node, split in self.categories.items():
            codes.setdefault(int(self.feature[node]), set()).update(split)
        return {feature: sorted(found) for feature, found in codes.items() if feature != LEAF}

    @cached_property
    def _category_keys(self) -> tuple[Array, Array]:
        keys = [node << 32 | code for node, split in self.categories.items() for code in split]
        return np.isin(np.arange(len(self.feature)), list(self.categories)), np.array(
            keys, np.int64
        )

    def leaves(self, rows: Array) -> Array:
        """The leaf that each row reaches in each tree; NaN is missing."""
        nodes, starts = (
            np.tile(self.roots, (len(rows), 1)),
            np.arange(len(rows))[:, None] * rows.shape[1],
        )
        flat = np.ascontiguousarray(rows).ravel()
        for _ in self.levels[1:]:
            x = flat[starts + self.feature[nodes]]
            missing, goes_left = np.isnan(x), x <= self.threshold[nodes]
            if self.marker_is_missing.any():
                missing |= (
                    self.marker_is_missing[nodes] & (self.marker[0] <= x) & (x <= self.marker[1])
                )
            if self.categories:
                is_categorical, keys = self._category_keys
                at = is_categorical[nodes] & ~missing
                wanted = nodes[at] << 32 | x[at].clip(-1, 1 << 31).astype(np.int64) & 0xFFFFFFFF
                goes_left[at] = np.isin(wanted, keys)
            nodes = np.where(
                np.where(missing, self.missing_left[nodes], goes_left),
                self.left[nodes],
                self.right[nodes],
            )
        return nodes

    def scores(self, rows: Array) -> Array:
        """In floats, without the constant; a column for each output."""
        shares = (
            np.eye(self.outputs.max() + 1)[self.outputs] * self.weights[:, None] * float(self.scale)
        )
        parts = np.array_split(rows, 1 + len(rows) * len(self.roots) // _CELLS_AT_ONCE)
        return np.concatenate([self.value[self.leaves(part)] @ shares for part in parts])

    def exact_scores(self, row: Sequence[float]) -> list[Fraction]:
        totals = [Fraction(0)] * (int(self.outputs.max()) + 1)
        leaves = self.value[self.leaves(np.array([row], dtype=float))[0]].tolist()
        for output, weight, leaf in zip(
            self.outputs.tolist(), self.weights.tolist(), leaves, strict=True
        ):
            totals[output] += Fraction(leaf) if weight == 1 else Fraction(weight) * Fraction(leaf)
        return [self.scale * total for total in totals]
