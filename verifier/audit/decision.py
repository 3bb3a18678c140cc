"""The greatest fall of a sum of trees across one threshold of a feature, exactly.

Only thresholds at which some split fails the simple test, that no left leaf is over a right one,
can fall. At each of those, a tree is a list of pieces: a box of the other features, and the tree's
change on it. Branch and bound then picks one piece of each tree.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from verifier.audit.domain import Cells
from verifier.audit.ensemble import LEAF, Ensemble
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array

# For each feature that it restricts, a bitmask of cells.
Box: TypeAlias = dict[int, int]
Piece: TypeAlias = tuple[int, Box]
_MANTISSA_BITS = 53


class Fall(NamedTuple):
    """From the cell `lower` to the cell `upper`, everywhere in `box`."""

    size: Fraction
    lower: int
    upper: int
    box: Box


@dataclass(frozen=True)
class Decision:
    thresholds: int
    fall: Fall | None
    # No fall is greater than this; it is the size of `fall`, or 0, if the search finished.
    bound: Fraction
    finished: bool


def _unit(values: Array) -> int:
    """A power of two that makes all these floats whole."""
    return 1 << max(
        0, _MANTISSA_BITS - int(np.frexp(values[values != 0])[1].min(initial=_MANTISSA_BITS))
    )


class _Search:
    def __init__(
        self,
        ensemble: Ensemble,
        cells: Sequence[Cells],
        feature: int,
        signs: Array,
        tick: Callable[[], object],
    ) -> None:
        self.ensemble, self.cells, self.feature, self.tick = ensemble, cells, feature, tick
        self.value = ensemble.value * signs[ensemble.tree_of]
        self.leaf_unit, self.weight_unit = _unit(ensemble.value), _unit(ensemble.weights)
        self.splits = np.flatnonzero((ensemble.feature == feature) & (signs[ensemble.tree_of] != 0))
        self.best, self.found = 0, (0, Box())
        self.node = cache(self._node)

    def _node(self, node: int) -> tuple[int, int, int, int]:
        """Its feature, the cells that go left, and its children; or LEAF and its whole value."""
        ensemble = self.ensemble
        feature = int(ensemble.feature[node])
        if feature != LEAF:
            return (
                feature,
                self.cells[feature].left_of(ensemble, node),
                int(ensemble.left[node]),
                int(ensemble.right[node]),
            )
        top, bottom = float(self.value[node]).as_integer_ratio()
        weight, parts = float(ensemble.weights[ensemble.tree_of[node]]).as_integer_ratio()
        return (
            LEAF,
            top * (self.leaf_unit // bottom) * weight * (self.weight_unit // parts),
            node,
            node,
        )

    def suspects(self) -> tuple[dict[int, list[int]], dict[int, Fraction]]:
        """For each step between neighbouring cells at which a tree may fall: the splits that tell
        the two cells apart, and a bound on the fall."""
        ensemble, own = self.ensemble, self.cells[self.feature]
        least, most = self.value.copy(), self.value.copy()
        for level in reversed(ensemble.levels):
            left, right = ensemble.left[level], ensemble.right[level]
            least[level], most[level] = (
                np.minimum(least[left], least[right]),
                np.maximum(most[left], most[right]),
            )
        splits, left, right = self.splits, ensemble.left[self.splits], ensemble.right[self.splits]
        is_odd = ensemble.marker_is_missing[splits]
        is_bad = (most[left] > least[right]) | is_odd
        if not is_bad.any():
            return {}, {}
        steps = (
            np.searchsorted(
                own.present, np.searchsorted(own.edges, ensemble.threshold[splits]), "right"
            )
            - 1
        )
        marker = int(np.searchsorted(own.present, np.searchsorted(own.edges, ensemble.marker[1])))
        # A split that takes a number as missing may also change on each side of that number.
        crossing = [
            *zip(steps.tolist(), range(len(splits)), strict=True),
            *((s, at) for at in np.flatnonzero(is_odd).tolist() for s in (marker - 1, marker)),
        ]
        wanted = {step for step, at in crossing if is_bad[at] and 0 <= step < len(own.present) - 1}
        at_step: dict[int, list[int]] = {step: [] for step in wanted}
        worst = dict.fromkeys(wanted, 0.0)
        drops = (
            np.where(is_odd, most[splits] - least[splits], most[left] - least[right]).clip(min=0)
            * ensemble.weights[ensemble.tree_of[splits]]
        )
        for step, at in crossing:
            if step in wanted:
                at_step[step].append(int(splits[at]))
                worst[step] += float(drops[at])
        # Generous room for the rounding of these sums; they only order the work and bound the rest.
        return at_step, {
            step: Fraction(total) * Fraction(1001, 1000) + Fraction(1, 10**300)
            for step, total in worst.items()
        }

    def pieces(self, tree: int, step: int, splits: Sequence[int]) -> list[Piece]:
        """Walk the tree for both cells at once, as far as they can still part."""
        low, high = (1 << int(cell) for cell in self.cells[self.feature].present[step : step + 2])
        on_the_way, root = set(), int(self.ensemble.roots[tree])
        for node in splits:
            while node not in on_the_way:
                on_the_way.add(node)
                node = int(self.parents[node])
        pieces, stack = [], [(root, root, Box())]
        while stack:
            first, second, box = stack.pop()
            if first == second and first not in on_the_way:
                pieces.append((0, box))
                continue
            moves_first = self.node(first)[0] != LEAF
            feature, mask, left, right = self.node(first if moves_first else second)
            moves_second = first == second or not moves_first
            if feature == LEAF:
                pieces.append((mask - self.node(first)[1], box))
            elif feature == self.feature:
                stack.append(
                    (
                        (left if mask & low else right) if moves_first else first,
                        (left if mask & high else right) if moves_second else second,
                        box,
                    )
                )
            else:
                allowed = box.get(feature) or self.cells[feature].allowed
                for child, part in ((left, allowed & mask), (right, allowed & ~mask)):
                    if part:
                        stack.append(
                            (
                                child if moves_first else first,
                                child if moves_second else second,
                                box | {feature: part},
                            )
                        )
        return sorted(pieces, key=lambda piece: piece[0])

    @cached_property
    def parents(self) -> Array:
        splits, parents = np.concatenate(self.ensemble.levels), np.arange(len(self.value))
        parents[self.ensemble.left[splits]] = parents[self.ensemble.right[splits]] = splits
        return parents

    def trees_at(self, step: int, splits: Sequence[int]) -> list[list[Piece]]:
        by_tree: dict[int, list[int]] = {}
        for node in splits:
            by_tree.setdefault(int(self.ensemble.tree_of[node]), []).append(node)
        return [self.pieces(tree, step, nodes) for tree, nodes in by_tree.items() if self.tick()]

    def branches(
        self, total: int, box: Box, trees: list[list[Piece]]
    ) -> Iterator[tuple[int, Box, list[list[Piece]]]]:
        """Split on the tree whose change varies most. Its pieces come lowest first."""
        widest = max(trees, key=lambda pieces: pieces[-1][0] - pieces[0][0])
        others = [pieces for pieces in trees if pieces is not widest]
        floor = total + sum(pieces[0][0] for pieces in others)
        for change, part in widest:
            if floor + change >= self.best:
                return
            narrowed = {f: mask & box.get(f, mask) for f, mask in part.items()}
            items = [(f, mask) for f, mask in narrowed.items() if mask != box.get(f)]
            kept = others
            for f, mask in items:
                kept = [
                    [piece for piece in pieces if piece[1].get(f, mask) & mask] for pieces in kept
                ]
            yield total + change, box | narrowed, kept

    def minimise(self, step: int, trees: list[list[Piece]], nodes: float) -> bool:
        """Lower `best` as far as this step allows; say whether that was finished within `nodes`."""
        stack = [iter([(0, Box(), trees)])]
        while stack and nodes > 0:
            self.tick()
            state, nodes = next(stack[-1], None), nodes - 1
            if state is None:
                stack.pop()
                continue
            total, box, open_trees = state
            varying = [pieces for pieces in open_trees if pieces[0][0] != pieces[-1][0]]
            total += sum(pieces[0][0] for pieces in open_trees if pieces[0][0] == pieces[-1][0])
            if varying:
                stack.append(self.branches(total, box, varying))
            elif total < self.best:
                self.best, self.found = total, (step, box)
        return not stack


def greatest_fall(
    ensemble: Ensemble,
    cells: Sequence[Cells],
    feature: int,
    signs: Array,
    tick: Callable[[], object],
) -> Decision:
    """Of Σ sign × weight × leaf, with a sign of -1, 0 or 1 for each tree. `tick` returns something
    true, or raises `UndecidedError` when time is up."""
    search, own = _Search(ensemble, cells, feature, signs, tick), cells[feature]
    at_step, bounds = search.suspects()
    unit, pending = search.leaf_unit * search.weight_unit, {}
    try:
        # A short dive at every step comes first, so that a large fall is known early.
        for step in sorted(bounds, key=bounds.__getitem__, reverse=True):
            tick()
            trees = (
                search.trees_at(step, at_step[step]) if bounds[step] * unit > -search.best else []
            )
            bounds[step] = Fraction(-sum(pieces[0][0] for pieces in trees), unit)
            if search.minimise(step, trees, nodes=2 * len(trees) + 20):
                del bounds[step]
            else:
                pending[step] = trees
        for step in sorted(pending, key=bounds.__getitem__, reverse=True):
            search.minimise(step, pending[step], nodes=float("inf"))
            del bounds[step]
    except UndecidedError:
        pass
    size, (step, box) = Fraction(-search.best, unit), search.found
    lower, upper = own.present[step : step + 2].tolist() if size else (0, 0)
    fall = Fall(size * ensemble.scale, lower, upper, box) if size else None
    return Decision(
        len(own.present) - 1, fall, max([size, *bounds.values()]) * ensemble.scale, not bounds
    )
