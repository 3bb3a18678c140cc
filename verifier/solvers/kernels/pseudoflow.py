"""An upper set of greatest weight, by highest-label pseudoflow.

Invariants: no arc leads to a label more than one lower; labels never fall from a root towards its
leaves; and a root without excess has label 0. So when a label empties, no strong tree over it can
reach a deficit, and it belongs to the optimal set.
"""

import numpy as np

from verifier.core.exact import Array
from verifier.solvers.kernels.arcs import (
    Graph,
    indexed_arcs,
    indexed_head,
    listed_arcs,
    listed_head,
    tag_of,
)
from verifier.solvers.kernels.forest import (
    FIRST_CHILD,
    HEAD,
    LABEL,
    LIFTED,
    NEXT_ARC,
    NEXT_QUEUED,
    NEXT_SIBLING,
    NONE,
    PARENT,
    PLACE,
    POPULATION,
    UNDER_PARENT,
    enqueue,
    first_with_label,
    hang,
    new_forest,
    next_in_tree,
    push,
)
from verifier.solvers.kernels.index import set_tag
from verifier.solvers.kernels.wide import assign, negate, sign, swap

LOWER, UPPER = 0, 1


def relabel(nodes: Array, labels: Array, cells: Array, starts: Array, node: int, to: int) -> None:
    labels[nodes[node, LABEL], POPULATION] -= 1
    nodes[node, LABEL] = to
    if to != LIFTED:
        labels[to, POPULATION] += 1
    if nodes[node, NEXT_ARC] != NONE:
        nodes[node, NEXT_ARC] = 0
    if nodes[node, PLACE] != NONE:
        set_tag(cells, starts, nodes[node, PLACE], 0 if to == LIFTED else tag_of(to))


def settle(graph: Graph, members: Array, amounts: Array, direction: int, local: Array) -> Array:
    """Run the algorithm to its end and return the forest."""
    nodes, labels = new_forest(amounts)
    coordinates = graph.coordinates
    width = coordinates.shape[1]
    if width == 0:
        cells = np.empty((0, 0, 0), np.int32)
        starts, heads = listed_arcs(graph, members, local, nodes)
    else:
        cells, starts, heads = indexed_arcs(graph, members, direction, nodes)
    query, pending = np.empty(width + 1, np.int32), np.empty(8, np.int64)
    label = 1
    while label >= 0:
        root = int(labels[label, HEAD])
        if root == NONE:
            label -= 1
            continue
        labels[label, HEAD] = nodes[root, NEXT_QUEUED]
        node, head = root, NONE
        if label > 0 and labels[label - 1, POPULATION] == 0:
            while node != NONE:
                relabel(nodes, labels, cells, starts, node, LIFTED)
                node = next_in_tree(nodes, node)
            continue
        # Walk the nodes that share the root's label, raising each one that has no arc down.
        while node != NONE:
            if label > 0 and nodes[node, NEXT_ARC] != NONE:
                if width == 0:
                    head = listed_head(starts, heads, nodes, node)
                else:
                    for axis in range(width):
                        query[axis] = direction * coordinates[members[node], axis]
                    head = indexed_head(cells, starts, heads, query, pending, nodes, node)
                if head != NONE:
                    break
            following = first_with_label(nodes, nodes[node, FIRST_CHILD], label)
            while following == NONE:
                relabel(nodes, labels, cells, starts, node, label + 1)
                if node == root:
                    break
                following = first_with_label(nodes, nodes[node, NEXT_SIBLING], label)
                node = nodes[node, PARENT]
            node = following
        if head == NONE:
            enqueue(nodes, labels, root)
            label += 1
        else:
            hang(nodes, amounts, node, head)
            push(nodes, labels, amounts, root)
    return nodes


def cut(
    graph: Graph, members: Array, amounts: Array, local: Array, ends: Array, flows: Array
) -> Array:
    """Which of `members` form an upper set of greatest weight.

    `members` must hold every point between two of its own. `amounts` has their weights and one
    spare row, and is used up. Row i of `ends` and `flows` receives one arc of the proof, or a zero
    amount; no arc joins a chosen point to one left out.
    """
    size = len(members)
    positives = 0
    for node in range(size):
        positives += sign(amounts, node) > 0
    # Searches start from the positive side, so the order is turned over if that is the larger.
    mirrored = graph.coordinates.shape[1] > 0 and 2 * positives > size
    points = members.copy()
    if mirrored:
        for node in range(size):
            points[node] = members[size - 1 - node]
            negate(amounts, node)
        for node in range(size // 2):
            swap(amounts, node, size - 1 - node)
    nodes = settle(graph, points, amounts, -1 if mirrored else 1, local)
    chosen = np.empty(size, np.bool_)
    for node in range(size):
        row = size - 1 - node if mirrored else node
        chosen[row] = (nodes[node, LABEL] == LIFTED) != mirrored
        parent = node if nodes[node, PARENT] == NONE else nodes[node, PARENT]
        side = LOWER if (nodes[node, UNDER_PARENT] == 1) != mirrored else UPPER
        ends[row, side], ends[row, 1 - side] = points[node], points[parent]
        assign(flows, row, amounts, node)
    return chosen
