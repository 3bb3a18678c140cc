"""Where a cut finds its arcs: in a list, or in the dominance index."""

from typing import NamedTuple

import numpy as np

from verifier.core.exact import Array
from verifier.solvers.kernels.forest import LABEL, NEXT_ARC, NONE, PLACE
from verifier.solvers.kernels.index import build_index, first_match

TAGS = 31


class Graph(NamedTuple):
    """Distinct points with int32 `coordinates`; or, if there are no columns, an acyclic graph
    with an arc from v up to each of `heads[starts[v] : starts[v + 1]]`."""

    coordinates: Array
    starts: Array
    heads: Array


def tag_of(label: int) -> int:
    """Labels share tags, so a match in the index is only a candidate."""
    return 1 << label % TAGS


def listed_arcs(graph: Graph, members: Array, local: Array, nodes: Array) -> tuple[Array, Array]:
    """The arcs among `members`, in their own numbering. `local` is scratch space."""
    total = 0
    for node in range(len(members)):
        local[members[node]] = node
        total += graph.starts[members[node] + 1] - graph.starts[members[node]]
    starts, heads = np.zeros(len(members) + 1, np.int64), np.empty(total, np.int32)
    for node in range(len(members)):
        end = starts[node]
        for arc in range(graph.starts[members[node]], graph.starts[members[node] + 1]):
            head = graph.heads[arc]
            if local[head] < len(members) and members[local[head]] == head:
                heads[end] = local[head]
                end += 1
        starts[node + 1], nodes[node, NEXT_ARC] = end, 0
    return starts, heads


def indexed_arcs(
    graph: Graph, members: Array, direction: int, nodes: Array
) -> tuple[Array, Array, Array]:
    """Dominance is transitive, so only arcs from a strong node to a weak one are needed."""
    heads, points = np.empty(len(members), np.int32), np.empty(len(members), np.int32)
    count = 0
    for node in range(len(members)):
        if nodes[node, LABEL] == 0:
            heads[count], points[count], nodes[node, PLACE] = node, members[node], count
            count += 1
        else:
            nodes[node, NEXT_ARC] = 0
    cells, starts = build_index(graph.coordinates, points[:count], direction)
    return cells, starts, heads


def listed_head(starts: Array, heads: Array, nodes: Array, node: int) -> int:
    """A node that dominates `node` and has the next lower label, or NONE."""
    for arc in range(starts[node] + nodes[node, NEXT_ARC], starts[node + 1]):
        if nodes[heads[arc], LABEL] == nodes[node, LABEL] - 1:
            nodes[node, NEXT_ARC] = arc - starts[node]
            return int(heads[arc])
    return NONE


def indexed_head(
    cells: Array, starts: Array, heads: Array, query: Array, pending: Array, nodes: Array, node: int
) -> int:
    """The same from the index; `query` holds the coordinates of `node`."""
    wanted = nodes[node, LABEL] - 1
    query[len(query) - 1] = tag_of(wanted)
    place = int(nodes[node, NEXT_ARC])
    while True:
        place = first_match(cells, starts, query, place, pending)
        if place < 0:
            return NONE
        if nodes[heads[place], LABEL] == wanted:
            nodes[node, NEXT_ARC] = place
            return int(heads[place])
        place += 1
