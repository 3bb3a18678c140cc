"""An upper set of greatest weight, by lowest-label pseudoflow.

Invariants: no arc leads to a label more than one lower; labels never fall from a root towards its
leaves; and a root without excess has label 0. So when a label empties, no strong tree over it can
reach a deficit, and it belongs to the optimal set.

Taking the lowest label first lets every excess try its nearest deficits before any travels far.
On labels that run against the order, that is many times faster than taking the highest.
"""

from typing import NamedTuple

from verifier.core.exact import Array
from verifier.solvers.kernels.arcs import Arcs, next_head, retag
from verifier.solvers.kernels.blocks import END, LOWER, START, UPPER, Blocks, Cut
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
    next_in_tree,
    push,
)
from verifier.solvers.kernels.lanes import borrowed
from verifier.solvers.kernels.wide import assign, sign


class Forest(NamedTuple):
    nodes: Array
    labels: Array
    amounts: Array


def relabel(nodes: Array, labels: Array, arcs: Arcs, node: int, to: int) -> None:
    labels[nodes[node, LABEL], POPULATION] -= 1
    nodes[node, LABEL] = to
    if to != LIFTED:
        labels[to, POPULATION] += 1
    if nodes[node, NEXT_ARC] != NONE:
        nodes[node, NEXT_ARC] = 0
    retag(arcs, nodes, node)


def merge_or_raise(nodes: Array, labels: Array, amounts: Array, arcs: Arcs, root: int) -> int:
    """Walk the nodes that share the root's label, raising each that has no arc down, until one
    has. Return the lowest label at which a strong root may now be waiting."""
    label = int(nodes[root, LABEL])
    node = root
    while node != NONE:
        if label > 0 and nodes[node, NEXT_ARC] != NONE:
            head = next_head(arcs, nodes, node)
            if head != NONE:
                hang(nodes, amounts, node, head)
                return push(nodes, labels, amounts, root)
        following = first_with_label(nodes, int(nodes[node, FIRST_CHILD]), label)
        while following == NONE:
            relabel(nodes, labels, arcs, node, label + 1)
            if node == root:
                break
            following = first_with_label(nodes, int(nodes[node, NEXT_SIBLING]), label)
            node = int(nodes[node, PARENT])
        node = following
    enqueue(nodes, labels, root)
    return label


def settle(forest: Forest, arcs: Arcs) -> None:
    """Run the algorithm to its end."""
    nodes, labels, amounts = forest
    label = 0
    highest = 1
    while label <= highest:
        root = int(labels[label, HEAD])
        if root == NONE:
            label += 1
            continue
        labels[label, HEAD] = nodes[root, NEXT_QUEUED]
        if label > 0 and labels[label - 1, POPULATION] == 0:
            while root != NONE:
                relabel(nodes, labels, arcs, root, LIFTED)
                root = next_in_tree(nodes, root)
        else:
            highest = max(highest, label + 1)
            label = min(label, merge_or_raise(nodes, labels, amounts, arcs, root))


def plant(forest: Forest, arcs: Arcs, amounts: Array, first: int, size: int) -> None:
    """One tree for each node of a block, with the label 1 if it is strong and 0 if not."""
    nodes, labels, excess = forest
    for label in range(size + 3):
        labels[label, HEAD] = NONE
        labels[label, POPULATION] = 0
    strong = 0
    for node in range(size):
        assign(excess, node, amounts, first + node)
        label = 1 if sign(excess, node) > 0 else 0
        if len(arcs.cells) == 0:
            place = first + node
            has_arcs = arcs.starts[place] < arcs.starts[place + 1]
        else:
            place = strong if label == 1 else node - strong
            has_arcs = label == 1
        strong += label
        nodes[node, PARENT] = nodes[node, FIRST_CHILD] = NONE
        nodes[node, UNDER_PARENT] = 0
        nodes[node, PLACE] = place
        nodes[node, NEXT_ARC] = 0 if has_arcs else NONE
        nodes[node, LABEL] = LIFTED if label == 1 and not has_arcs else label
    # Later nodes are higher in the order and have fewer choices, so they go first.
    for node in range(size - 1, -1, -1):
        if nodes[node, LABEL] != LIFTED:
            labels[nodes[node, LABEL], POPULATION] += 1
        if nodes[node, LABEL] == 1:
            enqueue(nodes, labels, node)


def harvest(forest: Forest, members: Array, into: Cut, first: int, size: int) -> None:
    nodes, _, amounts = forest
    for node in range(size):
        place = first + node
        into.chosen[place] = nodes[node, LABEL] == LIFTED
        parent = node if nodes[node, PARENT] == NONE else int(nodes[node, PARENT])
        side = LOWER if nodes[node, UNDER_PARENT] == 1 else UPPER
        into.ends[place, side] = members[place]
        into.ends[place, 1 - side] = members[first + parent]
        assign(into.flows, place, amounts, node)


def pseudoflow_cuts(blocks: Blocks, arcs: Arcs, forest: Forest, into: Cut) -> None:
    """`forest` is scratch space for the largest block."""
    members, spans, amounts = borrowed(blocks)
    arcs = borrowed(arcs)
    forest = borrowed(forest)
    into = borrowed(into)
    for block in range(len(spans)):
        first = spans[block, START]
        size = spans[block, END] - first
        plant(forest, arcs, amounts, first, size)
        settle(forest, arcs)
        harvest(forest, members, into, first, size)
