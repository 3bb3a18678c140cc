"""Laying out the Hasse diagram of a witness."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from verifier.core.json_values import from_json
from verifier.core.order import Preorder, members
from verifier.core.wording import inline, is_order

MAX_POINTS = 40
_ROW_HEIGHT, _CHARACTER_WIDTH, _MARGIN = 72, 9, 24


@dataclass(frozen=True)
class Node:
    """A point, or a group of tied points."""

    x: float
    y: float
    width: float
    text: str
    points: str


@dataclass(frozen=True)
class Diagram:
    caption: str
    width: float
    height: float
    nodes: list[Node]
    # Lower end, upper end, and whether the labels fall along the edge.
    edges: list[tuple[Node, Node, bool]]


def diagrams(witness: Mapping[str, Any]) -> list[Diagram]:
    """One for each order in the witness that is small enough to draw."""
    return [
        _diagram(name, value)
        for name, value in witness.items()
        if is_order(value) and value["points"] <= MAX_POINTS
    ]


def _rows(order: Preorder, groups: Sequence[list[int]]) -> list[list[int]]:
    """The groups' first points by height, each row sorted to stand over its lower neighbours."""
    height: dict[int, int] = {}
    for point in sorted((group[0] for group in groups), key=lambda p: order.below[p].bit_count()):
        height[point] = 1 + max(
            (height.get(p, -1) for p in members(order.below[point])), default=-1
        )
    rows: list[list[int]] = []
    place: dict[int, float] = {}
    for level in range(max(height.values()) + 1):
        pull = {
            point: fmean([place[p] for p in members(order.below[point]) if p in place] or [0])
            for point in height
            if height[point] == level
        }
        rows.append(sorted(pull, key=pull.__getitem__))
        place |= {point: (at + 0.5) / len(pull) for at, point in enumerate(rows[-1])}
    return rows


def _diagram(name: str, value: Mapping[str, Any]) -> Diagram:
    order: Preorder = from_json(value, Preorder)
    kind = next((key for key in ("labels", "distributions") if key in value), None)
    tied: dict[int, list[int]] = {}
    for point, mask in enumerate(order.below):
        tied.setdefault(mask, []).append(point)
    groups = {group[0]: group for group in tied.values()}
    texts = {
        first: ", ".join(inline(value[kind][point]) for point in group) if kind else ""
        for first, group in groups.items()
    }
    widths = {first: max(30, 18 + _CHARACTER_WIDTH * len(text)) for first, text in texts.items()}
    rows = _rows(order, list(groups.values()))
    width = (max(widths.values()) + 2.4 * _MARGIN) * max(map(len, rows)) + _MARGIN
    height = _ROW_HEIGHT * (len(rows) - 1) + 2 * _MARGIN
    nodes = {
        first: Node(
            x=round(width * (at + 0.5) / len(row)),
            y=height - _MARGIN - level * _ROW_HEIGHT,
            width=widths[first],
            text=texts[first],
            points=",".join(map(str, groups[first])),
        )
        for level, row in enumerate(rows)
        for at, first in enumerate(row)
    }

    def falls(lower: int, upper: int) -> bool:
        labels = value.get("labels", [0] * order.size)
        return bool(max(labels[p] for p in groups[lower]) > min(labels[p] for p in groups[upper]))

    edges = [
        (nodes[lower], nodes[upper], falls(lower, upper))
        for lower, upper in order.covers()
        if order.below[lower] != order.below[upper]
    ]
    caption = f"{name}: {kind} inside, point numbers beside" if kind else f"{name}: point numbers"
    return Diagram(caption, width, height, list(nodes.values()), edges)
