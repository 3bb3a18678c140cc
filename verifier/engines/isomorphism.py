"""Posets and preorders up to isomorphism, as tuples of down-set bitmasks.

Each poset is grown from exactly one smaller poset, the one left when its canonical last point is
removed. So the posets of one size split into shards that need not know of each other.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise

from verifier.core.order import members

type Relation = tuple[int, ...]

# OEIS A000112 and A001930, from one point up. A sweep that lists another number is an error.
POSET_COUNTS = (1, 2, 5, 16, 63, 318, 2045, 16999, 183231, 2567284)
PREORDER_COUNTS = (1, 3, 9, 33, 139, 718, 4535)


def canonical_form(below: Relation) -> Relation:
    """The same relation, renumbered so that isomorphic ones become equal.

    Points with smaller down-sets come first, so the last point is maximal.
    """
    downs = [list(members(mask)) for mask in below]
    ups: list[list[int]] = [[] for _ in below]
    for upper, down in enumerate(downs):
        for lower in down:
            ups[lower].append(upper)
    return min(_numberings(downs, ups, [len(down) for down in downs]))


def _numberings(
    downs: list[list[int]], ups: list[list[int]], colours: Sequence[int]
) -> Iterator[Relation]:
    """Refine the colours by those of the neighbours; where that stalls, try each way to go on."""
    size = len(colours)
    distinct = 0
    while distinct < (distinct := len(set(colours))) and distinct < size:
        marks = [size**colour for colour in colours]
        keys = [
            (colours[point], sum(marks[p] for p in downs[point]), sum(marks[p] for p in ups[point]))
            for point in range(size)
        ]
        ranked = sorted(keys)
        colours = [ranked.index(key) for key in keys]
    listing = sorted(range(size), key=colours.__getitem__)
    for first, second in pairwise(listing):
        if colours[first] == colours[second] and not _are_twins(downs, ups, first, second):
            cell = [point for point in listing if colours[point] == colours[first]]
            for at, chosen in enumerate(cell):
                if not any(_are_twins(downs, ups, chosen, tried) for tried in cell[:at]):
                    split = [2 * colour + (point != chosen) for point, colour in enumerate(colours)]
                    yield from _numberings(downs, ups, split)
            return
    bits = {point: 1 << place for place, point in enumerate(listing)}
    yield tuple(sum(bits[lower] for lower in downs[point]) for point in listing)


def _are_twins(downs: list[list[int]], ups: list[list[int]], first: int, second: int) -> bool:
    """Whether exchanging two points of one colour changes nothing."""
    pair = {first, second}
    return all(set(side[first]) ^ set(side[second]) <= pair for side in (downs, ups))


def _children(parent: Relation) -> list[Relation]:
    size = len(parent)
    lower_sets = [0]
    for point, below in enumerate(parent):
        lower_sets += [mask | 1 << point for mask in lower_sets if below & ~mask == 1 << point]
    tallest = parent[-1].bit_count() if parent else 0
    forms = {
        canonical_form((*parent, mask | 1 << size))
        for mask in lower_sets
        if mask.bit_count() + 1 >= tallest
    }
    return sorted(
        form
        for form in forms
        if form[-1].bit_count() > tallest or canonical_form(form[:-1]) == parent
    )


def poset_shard(size: int, shard: int, shards: int) -> Iterator[Relation]:
    """One of `shards` disjoint parts of the posets on `size` points."""
    if shards == 1:
        return iter(posets(size))
    return (child for parent in posets(size - 1)[shard::shards] for child in _children(parent))


@cache
def posets(size: int) -> list[Relation]:
    """One poset of each isomorphism class."""
    return [child for parent in posets(size - 1) for child in _children(parent)] if size else [()]


@cache
def tied_preorders(size: int) -> list[Relation]:
    """One of each class of preorders that have a tie: posets with some points repeated."""
    forms = set()
    for groups in range(1, size):
        for cuts in combinations(range(1, size), groups - 1):
            blocks = [(1 << end) - (1 << start) for start, end in pairwise((0, *cuts, size))]
            for poset in posets(groups):
                downs = [sum(blocks[group] for group in members(mask)) for mask in poset]
                repeated = zip(downs, blocks, strict=True)
                forms.add(canonical_form(tuple(d for d, block in repeated for _ in members(block))))
    return sorted(forms)
