"""Checking that a sum of trees never falls as one feature rises.

It is enough to look at each two neighbouring values of the feature. A tree changes between them
only if it has a split that parts them. If that split sends the lower value left, and no leaf on its
left is over one on its right, the tree cannot fall there. For every other step the certificate
splits the other features into cases. In each case, the least changes of the trees must add up to at
least 0, in exact arithmetic. Trees that have the same splits count as one.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from verifier.audit.certificate.document import CLOSED, StepProof, SumProof
from verifier.audit.certificate.points import domain_points
from verifier.audit.ensemble import LEAF
from verifier.audit.problem import Problem
from verifier.core.errors import require
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

# The product of two doubles is a whole multiple of this power of a half.
_FRACTION_BITS = 2 * 1074
_OF_THE_SPLITS = ("feature", "threshold", "left", "right", "missing_left", "marker_splits")


class _Change(NamedTuple):
    """Of one tree, wherever each feature has one of the points in its bitmask."""

    amount: int
    where: Mapping[int, int]


class TreeChecker:
    """`signs` has -1, 0 or 1 for each tree."""

    def __init__(self, problem: Problem, feature: int, signs: Array) -> None:
        self._problem = problem
        self._trees = trees = problem.ensemble
        self._feature = feature
        self._signs = signs[trees.tree_of]
        self._twins = cache(self._find_twins)
        self._points = domain_points(problem, feature)
        self._splits = np.flatnonzero((trees.feature == feature) & (self._signs != 0))
        self._parent = np.full(len(trees.feature), -1)
        every_split = np.flatnonzero(trees.feature != LEAF)
        self._parent[trees.left[every_split]] = every_split
        self._parent[trees.right[every_split]] = every_split
        self._points_with_missing = cache(self._find_points_with_missing)
        self._going_left = cache(self._find_going_left)
        self._leaf = cache(self._find_leaf)

    def check(self, proof: SumProof) -> None:
        require(proof.uses == len(self._splits), "the certificate miscounts the feature's splits")
        steps = {float(point): step for step, point in enumerate(self._points[:-1])}
        given = [steps.get(own.after) for own in proof.steps]
        is_valid = None not in given and len(set(given)) == len(given)
        require(is_valid, "the certificate names a step that the feature does not have")
        for step in self._doubtful_steps().difference(given):
            after = self._points[step]
            require(
                False, f"a tree may fall after {after:.9g}, and the certificate is silent there"
            )
        for own in proof.steps:
            self._check_step(steps[own.after], own)

    def _doubtful_steps(self) -> set[int]:
        trees = self._trees
        splits = self._splits
        least, greatest = self._leaf_ranges()
        is_plain = ~trees.marker_is_missing[splits] & ~np.isin(splits, list(trees.turns))
        may_fall = greatest[trees.left[splits]] > least[trees.right[splits]]
        thresholds = trees.threshold[splits[is_plain & may_fall]]
        steps = set((np.searchsorted(self._points, thresholds, side="right") - 1).tolist())
        for node in splits[~is_plain]:
            sides = trees.goes_left(np.full(len(self._points), node), self._points)
            steps.update(np.flatnonzero(sides[:-1] != sides[1:]).tolist())
        return steps - {-1, len(self._points) - 1}

    def _leaf_ranges(self) -> tuple[Array, Array]:
        """The least and the greatest leaf under each node."""
        trees = self._trees
        is_leaf = trees.feature == LEAF
        least = np.where(is_leaf, trees.value * self._signs, np.inf)
        greatest = np.where(is_leaf, trees.value * self._signs, -np.inf)
        for level in reversed(trees.levels):
            children = np.stack([trees.left[level], trees.right[level]])
            least[level] = least[children].min(axis=0)
            greatest[level] = greatest[children].max(axis=0)
        return least, greatest

    def _check_step(self, step: int, proof: StepProof) -> None:
        after = f"after {proof.after:.9g}"
        open_cases: list[tuple[dict[int, int], list[list[_Change]]]] = [({}, self._changes(step))]
        for node in proof.cases:
            seconds_left()
            require(len(open_cases) > 0, f"the certificate has spare cases {after}")
            where, trees = open_cases.pop()
            if node == CLOSED:
                total = sum(min(change.amount for change in changes) for changes in trees)
                require(total >= 0, f"in one of the certificate's cases the sum may fall {after}")
                continue
            is_split = 0 <= node < len(self._parent) and self._trees.feature[node] != LEAF
            require(is_split, f"the certificate splits a case by no test of the model, {after}")
            feature = int(self._trees.feature[node])
            require(feature != self._feature, "the certificate splits on the audited feature")
            sides = self._sides(node, where)
            require(len(sides) == 2, f"the certificate has a test that splits nothing, {after}")
            for _, part in reversed(sides):
                open_cases.append((part, [_within(own, feature, part[feature]) for own in trees]))
        require(not open_cases, f"the certificate leaves out a case {after}")

    def _changes(self, step: int) -> list[list[_Change]]:
        """Of each tree that has a split between the step's two values."""
        trees = self._trees
        splits = np.flatnonzero(trees.feature == self._feature)
        left_before = trees.goes_left(splits, np.full(len(splits), self._points[step]))
        left_after = trees.goes_left(splits, np.full(len(splits), self._points[step + 1]))
        above = set()
        for node in splits[(left_before != left_after) & (self._signs[splits] != 0)].tolist():
            node = self._places_in_twins(node)[0]
            while node != -1 and node not in above:
                above.add(node)
                node = int(self._parent[node])
        lefts = [set(splits[sides].tolist()) for sides in (left_before, left_after)]
        roots = [node for node in sorted(above) if self._parent[node] == -1]
        return [list(self._changes_of_tree(root, above, *lefts)) for root in roots]

    def _places_in_twins(self, node: int) -> list[int]:
        trees = self._trees
        tree = trees.tree_of[node]
        return [int(node - trees.roots[tree] + root) for root in self._twins(trees.twins[tree])]

    def _find_twins(self, run: range) -> list[int]:
        """The roots of trees that are said to have the same splits, once that is seen to be so."""
        first, *others = (self._trees.trees[tree] for tree in run)
        for other in others:
            are_same = [
                np.array_equal(getattr(first, name), getattr(other, name), equal_nan=True)
                for name in _OF_THE_SPLITS
            ]
            turns = [{at: list(own) for at, own in tree.turns.items()} for tree in (first, other)]
            are_same += [first.categories == other.categories, turns[0] == turns[1]]
            require(all(are_same), "trees that should share their splits do not")
        return [int(self._trees.roots[tree]) for tree in run]

    def _changes_of_tree(
        self, root: int, above: set[int], lower_lefts: set[int], upper_lefts: set[int]
    ) -> Iterator[_Change]:
        """`above` has the nodes on the way to a split that parts the two values."""
        trees = self._trees
        stack: list[tuple[int, dict[int, int]]] = [(root, {})]
        while stack:
            seconds_left()
            node, where = stack.pop()
            if node not in above:
                yield _Change(0, where)
            elif trees.feature[node] != self._feature:
                stack += self._sides(node, where)
            elif (node in lower_lefts) == (node in upper_lefts):
                stack.append((self._child(node, lower_lefts), where))
            else:
                for before, part in self._leaves(node, where, lower_lefts):
                    for after, smaller in self._leaves(node, part, upper_lefts):
                        yield _Change(self._leaf(after) - self._leaf(before), smaller)

    def _leaves(
        self, top: int, where: dict[int, int], lefts: set[int]
    ) -> Iterator[tuple[int, dict[int, int]]]:
        """Those that can be reached if the audited feature goes left at just these nodes."""
        stack = [(top, where)]
        while stack:
            node, where = stack.pop()
            feature = self._trees.feature[node]
            if feature == LEAF:
                yield node, where
            elif feature == self._feature:
                stack.append((self._child(node, lefts), where))
            else:
                stack += self._sides(node, where)

    def _child(self, node: int, lefts: set[int]) -> int:
        return int(self._trees.left[node] if node in lefts else self._trees.right[node])

    def _sides(self, node: int, where: dict[int, int]) -> list[tuple[int, dict[int, int]]]:
        """The children that some point goes to, left first, each with its points."""
        trees = self._trees
        feature = int(trees.feature[node])
        points = where.get(feature, (1 << len(self._points_with_missing(feature))) - 1)
        left = points & self._going_left(node)
        sides = [(trees.left[node], left), (trees.right[node], points ^ left)]
        return [(int(child), {**where, feature: part}) for child, part in sides if part]

    def _find_points_with_missing(self, feature: int) -> Array:
        points = domain_points(self._problem, feature)
        missing = np.array([np.nan])
        return np.append(points, missing[self._problem.cells[feature].admits(missing)])

    def _find_going_left(self, node: int) -> int:
        points = self._points_with_missing(int(self._trees.feature[node]))
        sides = self._trees.goes_left(np.full(len(points), node), points)
        return int.from_bytes(np.packbits(sides, bitorder="little").tobytes(), "little")

    def _find_leaf(self, node: int) -> int:
        trees = self._trees
        total = 0
        for leaf in self._places_in_twins(node):
            value, value_scale = float(trees.value[leaf]).as_integer_ratio()
            weight, weight_scale = float(trees.weights[trees.tree_of[leaf]]).as_integer_ratio()
            product = int(self._signs[leaf]) * value * weight
            total += (product << _FRACTION_BITS) // (value_scale * weight_scale)
        return total


def _within(changes: list[_Change], feature: int, points: int) -> list[_Change]:
    return [change for change in changes if change.where.get(feature, points) & points]
