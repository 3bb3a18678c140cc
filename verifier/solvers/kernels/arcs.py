"""Where a cut finds its arcs: in a list, or in the dominance index."""

from typing import NamedTuple

from verifier.core.exact import Array
from verifier.solvers.kernels.blocks import END, LOWER, START, UPPER, Blocks
from verifier.solvers.kernels.forest import LABEL, LIFTED, NEXT_ARC, NONE, PLACE
from verifier.solvers.kernels.index import first_match, set_tag
from verifier.solvers.kernels.lanes import borrowed
from verifier.solvers.kernels.wide import sign

TAGS = 31


class Arcs(NamedTuple):
    """The arcs of some blocks, whose nodes are numbered from 0 within each.

    If `cells` is empty, the node at place i has an arc to each of `heads[starts[i] : starts[i+1]]`.

    If not, there is one block, and `cells` and `starts` index its nodes without excess. `heads` has
    the node at each place of the index. `queries` has a row of coordinates, and a column for a tag,
    for each node with excess. `pending` is scratch space.
    """

    cells: Array
    starts: Array
    heads: Array
    queries: Array
    pending: Array


def arrange_arcs(arrays: tuple[Array, Array, Array, Array, Array, Array]) -> int:
    """Sort the pairs (u, v) with `highs[u] > lows[v]` by u, into a graph as `arcs_within` takes it,
    and return their number. `reach` starts as 0 everywhere."""
    pairs, highs, lows, reach, above, is_paired = borrowed(arrays)
    for pair in range(len(pairs)):
        lower = pairs[pair, LOWER]
        reach[lower, START] += highs[lower] > lows[pairs[pair, UPPER]]
    count = 0
    for node in range(len(reach)):
        arcs = reach[node, START]
        reach[node, START] = reach[node, END] = count
        count += arcs
    for pair in range(len(pairs)):
        lower = pairs[pair, LOWER]
        upper = pairs[pair, UPPER]
        if highs[lower] > lows[upper]:
            above[reach[lower, END]] = upper
            reach[lower, END] += 1
            is_paired[lower] = is_paired[upper] = True
    return count


def arcs_within(
    blocks: Blocks, arrays: tuple[Array, Array, Array, Array, Array], is_transitive: bool
) -> None:
    """List the arcs that stay within a block. Node v of the whole graph has one to each of
    `above[reach[v, START] : reach[v, END]]`; those that are seen to leave their block are dropped
    from there for good. `marks` starts as -1 everywhere.

    A transitive graph needs only the arcs from a node with excess to one without.
    """
    members, spans, amounts = borrowed(blocks)
    reach, above, marks, starts, heads = borrowed(arrays)
    count = 0
    for block in range(len(spans)):
        first = spans[block, START]
        # A mark is twice the node's place, and 1 more if arcs may lead to it.
        for place in range(first, spans[block, END]):
            marks[members[place]] = 2 * place + (not is_transitive or sign(amounts, place) <= 0)
        starts[first] = count
        for place in range(first, spans[block, END]):
            node = members[place]
            if not is_transitive or marks[node] & 1 == 0:
                kept = reach[node, START]
                for arc in range(kept, reach[node, END]):
                    # Earlier blocks have lower marks, and later ones have none yet.
                    mark = marks[above[arc]] - 2 * first
                    # Writing an arc before counting it spares branches that are hard to predict.
                    above[kept] = above[arc]
                    kept += mark >= 0
                    heads[count] = mark >> 1
                    count += (mark >= 0) & mark
                reach[node, END] = kept
            starts[place + 1] = count


def tag_of(label: int) -> int:
    """Labels share tags, so a match in the index is only a candidate."""
    return 1 << label % TAGS


def next_head(arcs: Arcs, nodes: Array, node: int) -> int:
    """A node that dominates `node` and has the next lower label, or NONE."""
    wanted = nodes[node, LABEL] - 1
    own = nodes[node, PLACE]
    place = int(nodes[node, NEXT_ARC])
    if len(arcs.cells) == 0:
        for arc in range(arcs.starts[own] + place, arcs.starts[own + 1]):
            if nodes[arcs.heads[arc], LABEL] == wanted:
                nodes[node, NEXT_ARC] = arc - arcs.starts[own]
                return int(arcs.heads[arc])
        return NONE
    arcs.queries[own, arcs.queries.shape[1] - 1] = tag_of(wanted)
    while True:
        place = first_match(arcs.cells, arcs.starts, arcs.queries, int(own), place, arcs.pending)
        if place < 0:
            return NONE
        if nodes[arcs.heads[place], LABEL] == wanted:
            nodes[node, NEXT_ARC] = place
            return int(arcs.heads[place])
        place += 1


def retag(arcs: Arcs, nodes: Array, node: int) -> None:
    """Tell the index of a node's new label."""
    if len(arcs.cells) > 0 and nodes[node, NEXT_ARC] == NONE:
        label = int(nodes[node, LABEL])
        tag = 0 if label == LIFTED else tag_of(label)
        set_tag(arcs.cells, arcs.starts, int(nodes[node, PLACE]), tag)
