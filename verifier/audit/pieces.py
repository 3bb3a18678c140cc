"""A tree's value, or its change across one step of a feature, as boxes on which it is constant.

Trees that share their splits count as one, so that what cancels between them is never searched.
"""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from operator import itemgetter

import numpy as np

from verifier.audit.boxes import Box, children_within, reached_nodes, read_split
from verifier.audit.cells import Cells
from verifier.audit.ensemble import Ensemble
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

# A value or a change, in whole units, and where the tree has it.
type Piece = tuple[int, Box]
_MANTISSA_BITS = 53


def _unit(values: Array) -> int:
    """A power of two that makes all these floats whole."""
    _, exponents = np.frexp(values[values != 0])
    least = int(exponents.min(initial=_MANTISSA_BITS))
    return 1 << (_MANTISSA_BITS - least)


def _in_units(value: float, unit: int) -> int:
    numerator, denominator = value.as_integer_ratio()
    return numerator * (unit // denominator)


class TreeCutter:
    """`values` has the leaves, each times the sign of its tree. Pieces count in 1/`unit`."""

    def __init__(self, ensemble: Ensemble, cells: Sequence[Cells], values: Array) -> None:
        self._ensemble = ensemble
        self._cells = cells
        self._values = values
        self._leaf_unit = _unit(ensemble.value)
        self._weight_unit = _unit(ensemble.weights)
        self.unit = self._leaf_unit * self._weight_unit
        # Few nodes are ever visited, but those are visited often.
        self._split = cache(partial(read_split, ensemble, cells))
        self._leaf = cache(self._read_leaf)

    def _read_leaf(self, node: int) -> int:
        """Of a tree and its twins together."""
        ensemble = self._ensemble
        tree = ensemble.tree_of[node]
        place = node - ensemble.roots[tree]
        total = 0
        for twin in ensemble.twins[tree]:
            value = _in_units(float(self._values[ensemble.roots[twin] + place]), self._leaf_unit)
            total += value * _in_units(float(ensemble.weights[twin]), self._weight_unit)
        return total

    def _first_root(self, tree: int) -> int:
        """The first of several twins stands for all."""
        return int(self._ensemble.roots[self._ensemble.twins[tree].start])

    def whole_trees(self, trees: Sequence[int]) -> list[list[Piece]]:
        """The leaves of each tree that the domain reaches, lowest first."""
        found = []
        for root in dict.fromkeys(map(self._first_root, trees)):
            seconds_left()
            nodes = reached_nodes(self._ensemble, self._cells, root).items()
            pieces = [(self._leaf(node), box) for node, (box, split) in nodes if split is None]
            found.append(sorted(pieces, key=itemgetter(0)))
        return found

    @cached_property
    def _parents(self) -> Array:
        """A root is its own parent."""
        splits = np.concatenate(self._ensemble.levels)
        parents = np.arange(len(self._values))
        parents[self._ensemble.left[splits]] = splits
        parents[self._ensemble.right[splits]] = splits
        return parents

    def trees_at(self, feature: int, step: int, splits: Sequence[int]) -> list[list[Piece]]:
        """The pieces of each tree that has one of the splits, lowest change first."""
        by_root: dict[int, list[int]] = {}
        for node in splits:
            tree = int(self._ensemble.tree_of[node])
            root = self._first_root(tree)
            by_root.setdefault(root, []).append(root + node - int(self._ensemble.roots[tree]))
        lower, upper = self._cells[feature].present[step : step + 2].tolist()
        trees = []
        for root, nodes in by_root.items():
            seconds_left()
            pieces = self._pieces(root, self._paths_to(nodes), feature, 1 << lower, 1 << upper)
            trees.append(sorted(pieces, key=itemgetter(0)))
        return trees

    def _paths_to(self, splits: Sequence[int]) -> set[int]:
        paths = set()
        for node in splits:
            while node not in paths:
                paths.add(node)
                node = int(self._parents[node])
        return paths

    def _pieces(
        self, root: int, may_part: set[int], feature: int, lower: int, upper: int
    ) -> list[Piece]:
        """Walk the tree for the two cells at once. `before` is the node that the lower one has
        reached, and `after` the upper one's. Once they have parted, `before` goes down first."""
        pieces = []
        stack: list[tuple[int, int, Box]] = [(root, root, {})]
        while stack:
            before, after, box = stack.pop()
            if before == after and before not in may_part:
                pieces.append((0, box))
                continue
            split_before = self._split(before)
            split = split_before or self._split(after)
            if split is None:
                pieces.append((self._leaf(after) - self._leaf(before), box))
                continue
            before_moves = split_before is not None
            after_moves = before == after or not before_moves
            if split.feature == feature:
                if before_moves:
                    before = split.left if split.mask & lower else split.right
                if after_moves:
                    after = split.left if split.mask & upper else split.right
                stack.append((before, after, box))
                continue
            for child, part in children_within(box, split, self._cells):
                next_before = child if before_moves else before
                next_after = child if after_moves else after
                stack.append((next_before, next_after, part))
        return pieces
