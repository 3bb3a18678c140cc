"""The solver's view of the data: tied rows merged into nodes, in an order that suits the index."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from verifier.core.certificate import Flow
from verifier.core.columns import Features
from verifier.core.exact import Array, with_headroom
from verifier.core.order import Points, Preorder
from verifier.solvers.kernels.arcs import Graph


@dataclass(frozen=True, eq=False)
class Nodes:
    points: Points
    graph: Graph
    of_row: Array

    @classmethod
    def merge(cls, points: Points) -> Self:
        if isinstance(points, Preorder):
            groups = points.tie_groups
            return cls(points, _listed_graph(int(groups.max()) + 1, groups[points.edges]), groups)
        ranks = points.ranks()
        rows = np.lexsort([*ranks.T, z_order(ranks)])
        is_new = np.append(True, np.diff(ranks[rows], axis=0).any(axis=1))
        of_row = np.empty(len(rows), dtype=np.int64)
        of_row[rows] = np.cumsum(is_new) - 1
        return cls(points, _indexed_graph(ranks[rows[is_new]]), of_row)

    @property
    def size(self) -> int:
        return len(self.graph.coordinates)

    @property
    def is_chain(self) -> bool:
        """Whether each node is known to dominate the one before it."""
        return bool(self.graph.coordinates.shape[1] == 1)

    def add_up(self, per_row: Array) -> Array:
        return grouped_sums(per_row, self.of_row, self.size)

    def layered(self, layers: int) -> Graph:
        """The order on nodes `layer * size + node`, in which a lower layer counts as higher."""
        if isinstance(self.points, Features):
            depths = np.repeat(np.arange(layers)[::-1], self.size)
            return _indexed_graph(
                np.column_stack([np.tile(self.graph.coordinates, (layers, 1)), depths])
            )
        offsets = np.arange(layers)[:, None, None] * self.size
        within = (self.of_row[self.points.edges] + offsets).reshape(-1, 2)
        deeper = np.arange(self.size, layers * self.size)
        between = np.stack([deeper, deeper - self.size], axis=1)
        return _listed_graph(layers * self.size, np.concatenate([within, between]))

    def flow_on_rows(self, flow: Flow) -> Flow:
        """Restate a flow between (layered) nodes as one between (layered) rows."""
        flow = flow[(flow.amounts != 0) & (flow.lower != flow.upper)]
        (low_layer, low), (high_layer, high) = (
            np.divmod(ends.astype(np.int64), self.size) for ends in (flow.lower, flow.upper)
        )
        rows = len(self.of_row)
        some_row = np.empty(self.size, dtype=np.int64)
        some_row[self.of_row] = np.arange(rows)
        lower, upper = some_row[low], some_row[high]
        if isinstance(self.points, Preorder):  # the checker accepts only the edges it was given
            edges, across = self.points.edges, low != high
            keys = self.of_row[edges] @ [self.size, 1]
            by_key = np.argsort(keys)
            found = by_key[np.searchsorted(keys, (low * self.size + high)[across], sorter=by_key)]
            lower[across], upper[across] = edges[found].T
        return Flow(low_layer * rows + lower, high_layer * rows + upper, flow.amounts)


def grouped_sums(values: Array, groups: Array, count: int) -> Array:
    """The exact sum of the values in each group."""
    addends = with_headroom(values, len(values))
    sums = np.zeros(count, dtype=addends.dtype)
    np.add.at(sums, groups, addends)
    return sums


def z_order(ranks: Array) -> Array:
    """A key that keeps nearby rows together: the leading bits of the columns, interleaved."""
    rows, width = ranks.shape[0], min(ranks.shape[1], 62)
    bits = min(62 // width, -(-(rows.bit_length() + 2) // width))
    cells = np.arange(1 << bits) if width > 1 else None
    if cells is None:
        return np.asarray(ranks[:, 0])
    spread = sum((cells >> bit & 1) << bit * width for bit in range(bits))
    key = np.zeros(rows, dtype=np.int64)
    for axis, column in enumerate(ranks.T[:width]):
        key |= np.asarray(spread)[(column << bits) // (column.max() + 1)] << axis
    return key


def _indexed_graph(coordinates: Array) -> Graph:
    table = np.ascontiguousarray(coordinates, dtype=np.int32)
    return Graph(table, np.zeros(0, np.int64), np.zeros(0, np.int32))


def _listed_graph(size: int, edges: Array) -> Graph:
    lower, upper = edges[edges[:, 0] != edges[:, 1]].T
    starts = np.append(0, np.cumsum(np.bincount(lower, minlength=size)))
    heads = upper[np.argsort(lower, kind="stable")].astype(np.int32)
    return Graph(np.zeros((size, 0), np.int32), starts, heads)
