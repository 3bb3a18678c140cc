"""Arcs as a list, arranged by their lower ends."""

from typing import NamedTuple

import numpy as np

from verifier.core.exact import Array
from verifier.solvers.compilation import fastest
from verifier.solvers.kernels.arcs import arrange_arcs
from verifier.solvers.pairs import Pairs, Stakes

_STEPS_PER_ENTRY = 1 / 200


class Graph(NamedTuple):
    """Node v has an arc up to each of `above[reach[v, START] : reach[v, END]]`."""

    reach: Array
    above: Array

    def joined(self, other: Graph, nodes: Array) -> Graph:
        """With the other's arcs from these nodes, which have none yet. Shares `reach`."""
        self.reach[nodes] = other.reach[nodes] + len(self.above)
        return Graph(self.reach, np.concatenate([self.above, other.above]))


def graph_without_arcs(size: int) -> Graph:
    return Graph(np.zeros((size, 2), np.int32), np.zeros(0, np.int32))


def graph_of(pairs: Pairs, stakes: Stakes) -> tuple[Graph, Array]:
    """Of the pairs that a cut with these stakes can need; and which nodes are in one."""
    size = len(stakes.highs)
    reach = np.zeros((size, 2), np.int32)
    above = np.empty(len(pairs), np.int32)
    is_paired = np.zeros(size, bool)
    if len(pairs) == 0:
        return Graph(reach, above), is_paired
    arrange = fastest(arrange_arcs, (size + len(pairs)) * _STEPS_PER_ENTRY)
    count = arrange((pairs, *stakes, reach, above, is_paired))
    return Graph(reach, above[:count]), is_paired
