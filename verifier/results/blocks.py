"""What evidence is shown as. A renderer draws these, and knows nothing of where they came from.

All text in a block is plain, and may be a user's. Each renderer escapes it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec


@dataclass(frozen=True)
class Sentence:
    text: str


class Field(NamedTuple):
    # Empty on the later rows of a value that takes several.
    name: str
    cells: Sequence[str]


@dataclass(frozen=True)
class Fields:
    rows: Sequence[Field]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Code:
    caption: str
    text: str


@dataclass(frozen=True)
class Order:
    """A Hasse diagram. An edge along which `labels` fall is marked."""

    caption: str
    points: int
    edges: Sequence[Sequence[int]]
    # What stands inside each point.
    texts: Sequence[str] | None = None
    labels: Sequence[int] | None = None


class Series(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One line of a plot, as results store it. `low` and `high` bound it, if it was sampled."""

    name: str
    n: list[int | float]
    value: list[float]
    low: list[float] | None = None
    high: list[float] | None = None
    # Names for the places `n`, where those are categories.
    ticks: list[str] | None = None


@dataclass(frozen=True)
class Curves:
    series: Sequence[Series]
    quantity: str
    # `None` for the size of the training set.
    axis: str | None = None
    # Pairs of places on the first line, each joined in red.
    marks: Sequence[tuple[float, float]] = ()
    caption: str = ""


@dataclass(frozen=True)
class HeatMap:
    corner: str
    rows: Sequence[str]
    columns: Sequence[str]
    texts: Sequence[Sequence[str]]
    # From -1 to 1.
    shades: Sequence[Sequence[float]]
    # The cells, by row and column, that have a dot at their lower right corner.
    dots: Sequence[tuple[int, int]]
    caption: str


@dataclass(frozen=True)
class Simplex:
    """All distributions on three classes, coloured by the decision of least expected cost."""

    names: Sequence[str]
    costs: Sequence[Sequence[float]]
    # Distributions to mark, by their names. A line joins them.
    points: Sequence[tuple[str, Sequence[float]]]
    caption: str


@dataclass(frozen=True)
class SimplexMap:
    """The same, coloured by a decision that is known only at some of them."""

    names: Sequence[str]
    # The decision, from 1, as a digit for each of the `triangles` of that many rows.
    labels: Sequence[str]
    points: Sequence[tuple[str, Sequence[float]]]
    caption: str


def triangles(rows: int) -> list[list[list[tuple[float, float, float]]]]:
    """The simplex cut into small triangles of distributions, row by row from the second class."""

    def corner(row: int, place: int) -> tuple[float, float, float]:
        return (row - place) / rows, 1 - row / rows, place / rows

    def triangle(row: int, at: int) -> list[tuple[float, float, float]]:
        place, is_upside_down = divmod(at, 2)
        third = corner(row, place + 1) if is_upside_down else corner(row + 1, place)
        return [corner(row, place), corner(row + 1, place + 1), third]

    return [[triangle(row, at) for at in range(2 * row + 1)] for row in range(rows)]


@dataclass(frozen=True)
class Witness:
    """Of several witnesses against one statement, a report shows one."""

    blocks: Sequence[Block]
    # Whether the scope that was searched holds none with fewer points.
    is_smallest: bool = False


type Picture = Order | Curves | HeatMap | Simplex | SimplexMap
type Block = Sentence | Fields | Table | Code | Witness | Picture


def joined(blocks: Iterable[Block]) -> list[Block]:
    """With neighbouring `Fields` made one, so that they line up."""
    merged: list[Block] = []
    for block in blocks:
        if merged and isinstance(last := merged[-1], Fields) and isinstance(block, Fields):
            merged[-1] = Fields([*last.rows, *block.rows])
        else:
            merged.append(block)
    return merged
