"""The three forms that an order on nodes takes, and the cutter that suits each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from verifier.core.columns import dense_ranks
from verifier.core.exact import Array
from verifier.solvers.cutters import (
    Cutter,
    ListCutter,
    PlaneCutter,
    SpaceCutter,
    graph_without_arcs,
)
from verifier.solvers.pairs import Stakes, violating_pairs

# Gives a new cutter for a problem, from the steps of plain Python that all its cuts would take.
Cutters: TypeAlias = Callable[[float], Cutter]


@dataclass(frozen=True, eq=False)
class Space:
    """Distinct points, with a row of int32 coordinates each."""

    coordinates: Array

    def cutters(self, find_stakes: Callable[[], Stakes]) -> Cutters:
        """For problems that share their stakes, and so their pairs."""
        stakes = find_stakes()
        size = len(self.coordinates)
        pairs = violating_pairs(self.coordinates, stakes, np.arange(size, dtype=np.int32))
        if pairs is None:
            return partial(SpaceCutter, self.coordinates, stakes)
        return partial(_among_pairs, size, pairs)

    def layered(self, layers: int) -> "Space":
        return _stacked(self.coordinates, layers)


def _among_pairs(size: int, pairs: tuple[Array, Array], steps: float) -> Cutter:
    return ListCutter(graph_without_arcs(size).with_arcs(*pairs), steps, is_transitive=True)


@dataclass(frozen=True, eq=False)
class Plane:
    """Distinct points with one or two coordinates, in lexicographic order."""

    coordinates: Array

    @cached_property
    def _heights(self) -> Array:
        size = len(self.coordinates)
        return dense_ranks(self.coordinates[:, -1].astype(np.int64) * size + np.arange(size))

    def cutters(self, find_stakes: Callable[[], Stakes]) -> Cutters:
        return partial(PlaneCutter, self._heights)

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

    def cutters(self, find_stakes: Callable[[], Stakes]) -> Cutters:
        arcs = self.edges[self.edges[:, 0] != self.edges[:, 1]]
        lower, upper = arcs[np.argsort(arcs[:, 0], kind="stable")].T
        return lambda steps: ListCutter(
            graph_without_arcs(self.size).with_arcs(lower, upper), steps, is_transitive=False
        )

    def layered(self, layers: int) -> "Edges":
        offsets = np.arange(layers)[:, None, None] * self.size
        within = (self.edges + offsets).reshape(-1, 2)
        deeper = np.arange(self.size, layers * self.size)
        between = np.stack([deeper, deeper - self.size], axis=1)
        return Edges(layers * self.size, np.concatenate([within, between]))


Order: TypeAlias = Space | Plane | Edges
