"""The forest of Hochbaum's pseudoflow algorithm. Only its arcs carry flow.

`nodes[v, FIELD]` describes node v. `amounts[v]` is the excess of a root, and for any other node
the flow on the arc to its parent. The last row of `amounts` is the excess being moved. A tree is
strong when its root's excess is positive; strong roots wait in a queue for their label.
"""

from verifier.core.exact import Array
from verifier.solvers.kernels.wide import add, clear, is_less, sign, swap

NONE = -1
LIFTED = (1 << 31) - 1  # the label of a node known to be in the optimal set

PARENT = 0
FIRST_CHILD = 1
NEXT_SIBLING = 2
PREVIOUS_SIBLING = 3
UNDER_PARENT = 4  # 1 if the arc runs from the node to its parent, 0 if the other way
LABEL = 5
NEXT_ARC = 6  # where the search for an arc resumes; NONE for a node that has no arcs
NEXT_QUEUED = 7
PLACE = 8  # in the list of arcs; or among the queries if it has arcs, and otherwise in the index
FIELDS = 9

# The fields of each label.
HEAD = 0
TAIL = 1
POPULATION = 2
LABEL_FIELDS = 3


def enqueue(nodes: Array, labels: Array, root: int) -> None:
    label = nodes[root, LABEL]
    nodes[root, NEXT_QUEUED] = NONE
    if labels[label, HEAD] == NONE:
        labels[label, HEAD] = root
    else:
        nodes[labels[label, TAIL], NEXT_QUEUED] = root
    labels[label, TAIL] = root


def attach(nodes: Array, child: int, parent: int) -> None:
    sibling = nodes[parent, FIRST_CHILD]
    nodes[child, PARENT] = parent
    nodes[parent, FIRST_CHILD] = child
    nodes[child, NEXT_SIBLING] = sibling
    nodes[child, PREVIOUS_SIBLING] = NONE
    if sibling != NONE:
        nodes[sibling, PREVIOUS_SIBLING] = child


def detach(nodes: Array, child: int) -> None:
    following = nodes[child, NEXT_SIBLING]
    previous = nodes[child, PREVIOUS_SIBLING]
    if previous == NONE:
        nodes[nodes[child, PARENT], FIRST_CHILD] = following
    else:
        nodes[previous, NEXT_SIBLING] = following
    if following != NONE:
        nodes[following, PREVIOUS_SIBLING] = previous
    nodes[child, PARENT] = NONE


def hang(nodes: Array, amounts: Array, lower: int, upper: int) -> None:
    """Turn the tree of `lower` over and hang it from `upper`, taking up its root's excess."""
    moving = len(amounts) - 1
    clear(amounts, moving)
    node = lower
    parent = upper
    under = 1
    while node != NONE:
        former = int(nodes[node, PARENT])
        was_under = nodes[node, UNDER_PARENT]
        if former != NONE:
            detach(nodes, node)
        attach(nodes, node, parent)
        nodes[node, UNDER_PARENT] = under
        swap(amounts, node, moving)
        node, parent, under = former, node, 1 - was_under


def push(nodes: Array, labels: Array, amounts: Array, node: int) -> int:
    """Move the excess from `node` to its root, and return that root's label. An arc that cannot
    carry it all is cut."""
    moving = len(amounts) - 1
    while nodes[node, PARENT] != NONE:
        parent = int(nodes[node, PARENT])
        if nodes[node, UNDER_PARENT] == 1:
            add(amounts, node, amounts, moving, 1)
        else:
            if is_less(amounts, node, moving):
                swap(amounts, node, moving)
                detach(nodes, node)
                enqueue(nodes, labels, node)
            add(amounts, node, amounts, moving, -1)
        node = parent
    was_strong = sign(amounts, node) > 0
    add(amounts, node, amounts, moving, 1)
    if not was_strong and sign(amounts, node) > 0:
        enqueue(nodes, labels, node)
    return int(nodes[node, LABEL])


def first_with_label(nodes: Array, sibling: int, label: int) -> int:
    while sibling != NONE and nodes[sibling, LABEL] != label:
        sibling = int(nodes[sibling, NEXT_SIBLING])
    return sibling


def next_in_tree(nodes: Array, node: int) -> int:
    """The node after `node` in a depth-first walk from its root."""
    if nodes[node, FIRST_CHILD] != NONE:
        return int(nodes[node, FIRST_CHILD])
    while nodes[node, PARENT] != NONE and nodes[node, NEXT_SIBLING] == NONE:
        node = nodes[node, PARENT]
    return NONE if nodes[node, PARENT] == NONE else int(nodes[node, NEXT_SIBLING])
