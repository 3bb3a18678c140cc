"""The inputs that reach each node of a tree, as a box of cells."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verifier.audit.cells import Cells
from verifier.audit.ensemble import LEAF, Ensemble

# For each feature that it restricts, a bitmask of cells.
type Box = dict[int, int]
# By feature. Those that no tree splits may be left out.
type AllCells = Sequence[Cells] | Mapping[int, Cells]


class Split(NamedTuple):
    feature: int
    # The cells that go left.
    mask: int
    left: int
    right: int


class Reached(NamedTuple):
    box: Box
    # `None` at a leaf.
    split: Split | None


def read_split(ensemble: Ensemble, cells: AllCells, node: int) -> Split | None:
    """`None` at a leaf."""
    feature = int(ensemble.feature[node])
    if feature == LEAF:
        return None
    mask = cells[feature].left_of(ensemble, node)
    return Split(feature, mask, int(ensemble.left[node]), int(ensemble.right[node]))


def children_within(box: Box, split: Split, cells: AllCells) -> list[tuple[int, Box]]:
    """The children that some input of the box goes to, each with its part of the box."""
    feature, mask, left, right = split
    allowed = box.get(feature) or cells[feature].allowed
    parts = ((left, allowed & mask), (right, allowed & ~mask))
    return [(child, box | {feature: part}) for child, part in parts if part]


def reached_nodes(ensemble: Ensemble, cells: AllCells, root: int) -> dict[int, Reached]:
    """The nodes of a tree that some input of the domain reaches."""
    reached = {}
    stack: list[tuple[int, Box]] = [(root, {})]
    while stack:
        node, box = stack.pop()
        split = read_split(ensemble, cells, node)
        reached[node] = Reached(box, split)
        if split is not None:
            stack += children_within(box, split, cells)
    return reached
