"""The three forms that an order on nodes takes, and the cutter that suits each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from verifier.core.exact import Array
from verifier.core.ranks import dense_ranks
from verifier.solvers.cutters import Cutter, ListCutter, PlaneCutter, SpaceCutter
from verifier.solvers.graph import graph_of
from verifier.solvers.pairs import Pairs, Stakes, violating_pairs

# Stakes are found only if the order can make use of them.
type FindStakes = Callable[[], Stakes]


class Cutting(NamedTuple):
    """For one problem. A node that is not contested is in no pair that a cut can need, so it takes
    the value that it would take alone."""

    cutter: Cutter
    is_contested: Array


# From a problem's own stakes, and the steps of plain Python that all its cuts would take.
type Cutters = Callable[[FindStakes, float], Cutting]


@dataclass(frozen=True, eq=False)
class Space:
    """Distinct points, with a row of int32 coordinates each."""

    coordinates: Array

    def cutters(self, find_stakes: FindStakes) -> Cutters:
        """For problems that need no pair beyond those of these stakes."""
        nodes = np.arange(len(self.coordinates), dtype=np.int32)
        return partial(self._cutting, violating_pairs(self.coordinates, find_stakes(), nodes))

    def _cutting(self, pairs: Pairs | None, find_stakes: FindStakes, steps: float) -> Cutting:
        if pairs is None:
            cutter = SpaceCutter(self.coordinates, find_stakes(), steps)
            return Cutting(cutter, np.ones(len(self.coordinates), bool))
        graph, is_paired = graph_of(pairs, find_stakes())
        return Cutting(ListCutter(graph, steps * is_paired.mean(), is_transitive=True), is_paired)

    def layered(self, layers: int) -> Space:
        return _stacked(self.coordinates, layers)


@dataclass(frozen=True, eq=False)
class Plane:
    """Distinct points with one or two coordinates, in lexicographic order."""

    coordinates: Array

    @cached_property
    def _heights(self) -> Array:
        size = len(self.coordinates)
        return dense_ranks(self.coordinates[:, -1].astype(np.int64) * size + np.arange(size))

    def cutters(self, find_stakes: FindStakes) -> Cutters:
        heights = self._heights
        return lambda _, steps: Cutting(PlaneCutter(heights, steps), np.ones(len(heights), bool))

    def layered(self, layers: int) -> Space:
        return _stacked(self.coordinates, layers)


def _stacked(coordinates: Array, layers: int) -> Space:
    depths = np.repeat(np.arange(layers)[::-1], len(coordinates))
    return Space(np.column_stack([np.tile(coordinates, (layers, 1)), depths]).astype(np.int32))


@dataclass(frozen=True, eq=False)
class Edges:
    """Rows (lower, upper), which make no cycle but for loops."""

    size: int
    edges: Array

    def cutters(self, find_stakes: FindStakes) -> Cutters:
        return lambda _, steps: self._cutting(steps)

    def _cutting(self, steps: float) -> Cutting:
        """An edge may be a step on the way between a pair, so every one is kept."""
        arcs = self.edges[self.edges[:, 0] != self.edges[:, 1]].astype(np.int32, order="C")
        graph, _ = graph_of(
            arcs, Stakes(np.ones(self.size, np.int32), np.zeros(self.size, np.int32))
        )
        return Cutting(ListCutter(graph, steps, is_transitive=False), np.ones(self.size, bool))

    def layered(self, layers: int) -> Edges:
        offsets = np.arange(layers)[:, None, None] * self.size
        within = (self.edges + offsets).reshape(-1, 2)
        deeper = np.arange(self.size, layers * self.size)
        between = np.stack([deeper, deeper - self.size], axis=1)
        return Edges(layers * self.size, np.concatenate([within, between]))


type Order = Space | Plane | Edges
