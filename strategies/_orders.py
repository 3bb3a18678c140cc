"""Orders, and samples on them.

An order is drawn as a list of rows. Each row holds its label and a few numbers that a shape
turns into edges, so deleting a row or simplifying the shape leaves a valid order.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from hypothesis import strategies as st

from verifier.core.order import Poset, Preorder
from verifier.core.sample import Sample
from verifier.strategies._arguments import class_counts, require_range


class _Row(NamedTuple):
    label: int
    links: list[int]
    tie: int  # if positive, picks an earlier row to be tied with
    rank: int  # rows are numbered in this order, so that numbering is no linear extension


Edges: TypeAlias = Iterator[tuple[int, int]]
Shape: TypeAlias = Callable[[Sequence[_Row]], Edges]
Order = TypeVar("Order", bound=Preorder)


def _linked(rows: Sequence[_Row], most: int | None = None) -> Edges:
    return ((link % at, at) for at, row in enumerate(rows) if at for link in row.links[:most])


def _sparse(rows: Sequence[_Row]) -> Edges:
    return _linked(rows, most=2)


def _dense(rows: Sequence[_Row]) -> Edges:
    missing = set(_sparse(rows))
    return ((low, at) for at in range(len(rows)) for low in range(at) if (low, at) not in missing)


def _chain(rows: Sequence[_Row]) -> Edges:
    return ((at - 1, at) for at in range(1, len(rows)))


def _antichain(rows: Sequence[_Row]) -> Edges:
    return iter(())


def _tree(rows: Sequence[_Row]) -> Edges:
    return ((sum(row.links) % at, at) for at, row in enumerate(rows) if at)


def _layered(rows: Sequence[_Row]) -> Edges:
    previous: list[int] = []
    layer: list[int] = []
    for at, row in enumerate(rows):
        if layer and sum(row.links) % 3 == 1:
            previous, layer = layer, []
        layer.append(at)
        if previous:
            yield from ((previous[link % len(previous)], at) for link in row.links or [0])


def _grid_edges(size: int, width: int) -> Edges:
    yield from ((at - 1, at) for at in range(size) if at % width)
    yield from ((at - width, at) for at in range(width, size))


def _grid(rows: Sequence[_Row]) -> Edges:
    return _grid_edges(len(rows), 2 + sum(rows[0].links) % 3)


# `_linked` reaches every poset. It comes first so that the others can shrink into it.
_ALL_SHAPES = (_linked, _sparse, _linked, _tree, _layered, _grid, _dense, _chain, _antichain)


def _rows(
    min_size: int, max_size: int, labels: st.SearchStrategy[int], ties: bool
) -> st.SearchStrategy[list[_Row]]:
    links = st.lists(st.integers(0, max(0, max_size - 2)), max_size=max_size - 1)
    tie = st.integers(0, 4 * max_size).map(lambda pick: max(0, pick - 3 * max_size))
    row = st.tuples(labels, links, tie if ties else st.just(0), st.integers(0, max_size - 1))
    return st.lists(row.map(_Row._make), min_size=min_size, max_size=max_size)


def _assemble(kind: type[Order], shape: Shape, rows: Sequence[_Row]) -> tuple[Order, list[int]]:
    edges = list(shape(rows))
    for at, row in enumerate(rows):
        if at and row.tie:
            edges += [(at, (row.tie - 1) % at), ((row.tie - 1) % at, at)]
    listing = sorted(range(len(rows)), key=lambda at: rows[at].rank)
    name = {at: place for place, at in enumerate(listing)}
    closure = Preorder(len(rows), [(name[lower], name[upper]) for lower, upper in edges]).below
    return kind.from_down_sets(closure), [rows[at].label for at in listing]


def _orders(
    kind: type[Order], shapes: Sequence[Shape], min_size: int, max_size: int
) -> st.SearchStrategy[Order]:
    require_range("size", min_size, max_size, 1)
    rows = _rows(min_size, max_size, st.just(0), ties=kind is Preorder)
    return st.tuples(st.sampled_from(shapes), rows).map(lambda drawn: _assemble(kind, *drawn)[0])


def posets(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Poset]:
    """Any poset: a mix of all the shapes, with the points in any order."""
    return _orders(Poset, _ALL_SHAPES, min_size, max_size)


def preorders(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Preorder]:
    """Any preorder: points may be tied, as equal feature rows are."""
    return _orders(Preorder, _ALL_SHAPES, min_size, max_size)


def chains(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Poset]:
    """Posets in which every two points are comparable."""
    return _orders(Poset, [_chain], min_size, max_size)


def antichains(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Poset]:
    """Posets in which no two points are comparable."""
    require_range("size", min_size, max_size, 1)
    return st.integers(min_size, max_size).map(Poset)


def trees(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Poset]:
    """Rooted trees, with the root as the least point."""
    return _orders(Poset, [_tree], min_size, max_size)


def layered_posets(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Poset]:
    """Posets in layers, where each point covers some points of the layer before its own."""
    return _orders(Poset, [_layered], min_size, max_size)


def sparse_posets(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Poset]:
    """Posets in which each point covers at most two others."""
    return _orders(Poset, [_sparse], min_size, max_size)


def dense_posets(*, min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Poset]:
    """Chains with at most two comparisons taken away for each point."""
    return _orders(Poset, [_dense], min_size, max_size)


def grids(*, min_side: int = 1, max_side: int = 3) -> st.SearchStrategy[Poset]:
    """Products of two chains."""
    require_range("side", min_side, max_side, 1)

    def grid(width: int, height: int) -> Poset:
        return Poset(width * height, list(_grid_edges(width * height, width)))

    return st.builds(grid, st.integers(min_side, max_side), st.integers(min_side, max_side))


def labelled_samples(
    *,
    min_size: int = 1,
    max_size: int = 8,
    min_classes: int = 2,
    max_classes: int = 4,
    ties: bool = True,
    first_label: int = 1,
) -> st.SearchStrategy[Sample]:
    """Labelled preorders, or labelled posets if `ties` is false. Labels need not be monotone."""
    require_range("size", min_size, max_size, 1)
    counts = class_counts(min_classes, max_classes, least=1)
    rows = _rows(min_size, max_size, st.integers(0, max_classes - 1), ties)

    def sample(drawn: tuple[int, Shape, list[_Row]]) -> Sample:
        classes, shape, listed = drawn
        order, labels = _assemble(Preorder if ties else Poset, shape, listed)
        return Sample(order, [first_label + y % classes for y in labels], classes, first_label)

    return st.tuples(counts, st.sampled_from(_ALL_SHAPES), rows).map(sample)
