"""Orders, and samples on them.

An order is drawn as a list of rows. Each row holds its label and a few numbers that a shape
turns into edges, so deleting a row or simplifying the shape leaves a valid order.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hypothesis import strategies as st

from verifier.core.order import Poset, Preorder, down_sets, down_sets_among, members
from verifier.core.sample import Sample
from verifier.strategies._arguments import class_counts, require_range


class _Row(NamedTuple):
    label: int
    links: int  # as bits, bit i joins the row to the one i + 1 places before it
    spare: int
    tie: int  # if positive, picks an earlier row to be tied with
    rank: int  # rows are numbered in this order, so that numbering is no linear extension
    kept: int  # 0 drops the point but keeps the relations through it, which deleting it may not


_PART_BITS = 6

type Edges = Iterator[tuple[int, int]]
type Shape = Callable[[Sequence[_Row]], Edges]


def _linked(rows: Sequence[_Row]) -> Edges:
    for at, row in enumerate(rows):
        yield from ((at - 1 - back, at) for back in members(row.links) if back < at)


def _thinly_linked(rows: Sequence[_Row]) -> Edges:
    return _linked([row._replace(links=row.links & row.spare) for row in rows])


def _sparse(rows: Sequence[_Row]) -> Edges:
    for at, row in enumerate(rows):
        picks = (pick % (at + 1) for pick in (row.links, row.spare))
        yield from ((at - back, at) for back in picks if back)


def _dense(rows: Sequence[_Row]) -> Edges:
    missing = set(_sparse(rows))
    return ((low, at) for at in range(len(rows)) for low in range(at) if (low, at) not in missing)


def _chain(rows: Sequence[_Row]) -> Edges:
    return ((at - 1, at) for at in range(1, len(rows)))


def _antichain(rows: Sequence[_Row]) -> Edges:
    return iter(())


def _tree(rows: Sequence[_Row]) -> Edges:
    return ((row.links % at, at) for at, row in enumerate(rows) if at)


def _layered(rows: Sequence[_Row]) -> Edges:
    previous: list[int] = []
    layer: list[int] = []
    for at, row in enumerate(rows):
        if layer and row.spare % 3 == 1:
            previous = layer
            layer = []
        layer.append(at)
        if previous:
            yield from ((previous[bit % len(previous)], at) for bit in members(row.links or 1))


def _grid_edges(size: int, width: int) -> Edges:
    yield from ((at - 1, at) for at in range(size) if at % width)
    yield from ((at - width, at) for at in range(width, size))


def _grid(rows: Sequence[_Row]) -> Edges:
    return _grid_edges(len(rows), 2 + rows[0].links % 3)


# `_linked` reaches every poset. It comes first so that the others can shrink into it.
_ALL_SHAPES = (_linked, _thinly_linked, _sparse, _tree, _layered, _grid, _dense, _chain, _antichain)


def _rows(
    min_size: int, max_size: int, labels: st.SearchStrategy[int] | None, ties: bool
) -> st.SearchStrategy[list[_Row]]:
    # Hypothesis draws narrow ranges evenly and wide ones mostly small, so wide masks come in parts.
    part = st.integers(0, (1 << _PART_BITS) - 1)
    tie = st.integers(0, 4 * max_size)
    rank = st.integers(0, max_size - 1)
    kept = st.integers(0, 15)

    def mask(draw: st.DrawFn) -> int:
        return sum(draw(part) << low for low in range(0, max_size - 1, _PART_BITS))

    @st.composite  # which draws twice as fast as `tuples` or `builds`
    def row(draw: st.DrawFn) -> _Row:
        return _Row(
            label=0 if labels is None else draw(labels),
            links=mask(draw),
            spare=mask(draw),
            tie=max(0, draw(tie) - 3 * max_size) if ties else 0,
            rank=draw(rank),
            kept=draw(kept),
        )

    return st.lists(row(), min_size=min_size, max_size=max_size)


def _assemble[Order: Preorder](
    kind: type[Order], shape: Shape, rows: Sequence[_Row], min_size: int
) -> tuple[Order, list[int]]:
    edges = list(shape(rows))
    for at, row in enumerate(rows):
        if at and row.tie:
            edges += [(at, (row.tie - 1) % at), ((row.tie - 1) % at, at)]
    dropped = [at for at, row in enumerate(rows) if not row.kept][: max(0, len(rows) - min_size)]
    listing = sorted(set(range(len(rows))).difference(dropped), key=lambda at: (rows[at].rank, at))
    below = down_sets_among(listing, down_sets(len(rows), edges))
    return kind.from_down_sets(below), [rows[at].label for at in listing]


def _orders[Order: Preorder](
    kind: type[Order], shapes: Sequence[Shape], min_size: int, max_size: int
) -> st.SearchStrategy[Order]:
    require_range("size", min_size, max_size, 1)
    rows = _rows(min_size, max_size, None, ties=kind is Preorder)
    # Dropping points could spoil a promised shape.
    fewest = min_size if len(shapes) > 1 else max_size
    drawn = st.tuples(st.sampled_from(shapes), rows)
    return drawn.map(lambda parts: _assemble(kind, *parts, fewest)[0])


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
        order, labels = _assemble(Preorder if ties else Poset, shape, listed, min_size)
        return Sample(order, [first_label + y % classes for y in labels], classes, first_label)

    return st.tuples(counts, st.sampled_from(_ALL_SHAPES), rows).map(sample)
