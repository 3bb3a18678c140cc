"""The solver's view of the data: tied rows merged into nodes, in an order that suits the index."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from verifier.core.certificate import Flow
from verifier.core.exact import Array, with_headroom
from verifier.core.order import Points, Preorder
from verifier.core.ranks import dense_ranks
from verifier.solvers.orders import Edges, Order, Plane, Space
from verifier.solvers.pairs import Stakes


@dataclass(frozen=True, eq=False)
class Nodes:
    points: Points
    size: int
    # Whether each node is known to dominate the one before it.
    is_chain: bool
    # `None` stands for a chain whose rows are already its nodes, in order.
    _merged: tuple[Order, Array] | None

    @classmethod
    def merge(cls, points: Points) -> Self:
        if points.is_rising_chain:
            return cls(points, points.size, True, None)
        if isinstance(points, Preorder):
            groups = points.tie_groups
            size = int(groups.max()) + 1
            return cls(points, size, False, (Edges(size, groups[points.edges]), groups))
        ranks = points.ranks()
        of_row = row_numbers(ranks)
        coordinates = np.empty((int(of_row.max()) + 1, ranks.shape[1]), dtype=np.int32)
        coordinates[of_row] = ranks
        order = Plane(coordinates) if ranks.shape[1] <= 2 else Space(coordinates)
        return cls(points, len(coordinates), ranks.shape[1] == 1, (order, of_row))

    @cached_property
    def order(self) -> Order:
        return self._merged[0] if self._merged else Plane(self.of_row[:, None])

    @cached_property
    def of_row(self) -> Array:
        return self._merged[1] if self._merged else np.arange(self.size)

    def add_up(self, per_row: Array) -> Array:
        return grouped_sums(per_row, self.of_row, self.size) if self._merged else per_row

    def spread(self, per_node: Array) -> Array:
        return per_node[self.of_row] if self._merged else per_node

    def stakes(self, highs: Array, lows: Array) -> Stakes:
        """From those of the rows."""
        stakes = Stakes(np.empty(self.size, np.int32), np.empty(self.size, np.int32))
        stakes.highs[self.of_row] = highs
        stakes.lows[self.of_row] = lows
        if self.size < len(self.of_row):
            np.maximum.at(stakes.highs, self.of_row, highs.astype(np.int32))
            np.minimum.at(stakes.lows, self.of_row, lows.astype(np.int32))
        return stakes

    def layered(self, layers: int) -> Order:
        """The order on nodes `layer * size + node`, in which a lower layer counts as higher."""
        if isinstance(self.points, Preorder):
            return Edges(self.size, self.of_row[self.points.edges]).layered(layers)
        return self.order.layered(layers)

    def _step_by_step(self, flow: Flow) -> Flow:
        """On a chain, arcs within a layer may skip nodes; send their amounts along the edges."""
        within = flow.lower // self.size == flow.upper // self.size
        along = flow[within]
        ends = np.concatenate([along.lower, along.upper])
        changes = np.concatenate([along.amounts, -along.amounts])
        carried = np.cumsum(grouped_sums(changes, ends, int(ends.max(initial=0)) + 1))
        steps = np.flatnonzero(carried)
        return Flow.joined([flow[~within], Flow(steps, steps + 1, carried[steps])])

    def flow_on_rows(self, flow: Flow) -> Flow:
        """Restate a flow between (layered) nodes as one between (layered) rows."""
        flow = flow[(flow.amounts != 0) & (flow.lower != flow.upper)]
        if isinstance(self.points, Preorder) and self.is_chain:
            flow = self._step_by_step(flow)
        (low_layer, low), (high_layer, high) = (
            np.divmod(ends.astype(np.int64), self.size) for ends in (flow.lower, flow.upper)
        )
        rows = len(self.of_row)
        some_row = np.empty(self.size, dtype=np.int64)
        some_row[self.of_row] = np.arange(rows)
        lower = some_row[low]
        upper = some_row[high]
        if isinstance(self.points, Preorder):  # the checker accepts only the edges it was given
            edges = self.points.edges
            across = low != high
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
    width = min(ranks.shape[1], 30)
    bits = min(30 // width, -(-len(ranks).bit_length() // width))
    cells = np.arange(1 << bits)
    spread = np.sum([(cells >> bit & 1) << bit * width for bit in range(bits)], axis=0)
    firsts = np.arange(len(cells) + 1)
    key = np.zeros(len(ranks), dtype=np.int64)
    for axis, column in enumerate(ranks.T[:width]):
        levels = int(column.max()) + 1
        widths = np.diff(-(-firsts * levels >> bits))
        key |= np.repeat(spread << axis, widths).take(column)
    return key


def row_numbers(ranks: Array) -> Array:
    """Number the distinct rows: in Z-order, or with one or two columns in lexicographic order.
    Either way a row comes after all that it dominates."""
    key = z_order(ranks) if ranks.shape[1] > 2 else np.zeros(len(ranks), dtype=np.int64)
    for column in ranks.T:
        levels = int(column.max()) + 1
        if int(key.max()) * levels >= 1 << 62:
            key = dense_ranks(key).astype(np.int64)
        key = key * levels + column
        if levels == len(ranks):  # this column tells all rows apart
            break
    return dense_ranks(key).astype(np.int64)
