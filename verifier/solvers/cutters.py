"""The one step that every solver takes: in each block, an upper set of greatest weight.

A cutter serves one problem. The blocks of each later call lie within those of the calls before.
"""

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Protocol

import numpy as np

from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left
from verifier.solvers.compilation import fastest
from verifier.solvers.graph import Graph, graph_of, graph_without_arcs
from verifier.solvers.index import build_index, with_tags
from verifier.solvers.kernels.arcs import Arcs, arcs_within
from verifier.solvers.kernels.blocks import END, START, Blocks, Cut
from verifier.solvers.kernels.forest import FIELDS, LABEL_FIELDS
from verifier.solvers.kernels.lanes import LANE_BITS
from verifier.solvers.kernels.plane import plane_cuts
from verifier.solvers.kernels.pseudoflow import Forest, pseudoflow_cuts
from verifier.solvers.limbs import is_positive, negated
from verifier.solvers.pairs import Stakes, violating_pairs
from verifier.solvers.threads import on_threads, thread_count


class Cutter(Protocol):
    def cut(self, blocks: Blocks, into: Cut) -> None:
        """Places outside the blocks are left as they are."""


def new_cut(size: int, limbs: int) -> Cut:
    return Cut(
        np.zeros(size, bool), np.zeros((size, 2), np.int32), np.zeros((size, limbs), np.int64)
    )


def _sizes(blocks: Blocks) -> Array:
    return np.asarray(blocks.spans[:, END] - blocks.spans[:, START])


def _shares(blocks: Blocks) -> list[Blocks]:
    """A run of blocks for each thread, with about as many nodes in each."""
    sizes = _sizes(blocks)
    total = int(sizes.sum())
    threads = thread_count(total)
    if threads == 1:
        return [blocks] if total else []
    middles = np.cumsum(sizes) - sizes // 2
    runs = np.split(blocks.spans, np.searchsorted(middles, np.arange(1, threads) * total / threads))
    return [blocks._replace(spans=run) for run in runs if len(run)]


class PlaneCutter:
    """For points numbered from left to right, with `heights` as `kernels.plane` takes them."""

    def __init__(self, heights: Array, steps: float) -> None:
        self._heights = heights
        self._steps = steps
        words = [len(heights)]
        while len(words) == 1 or words[-1] > 1:
            words.append((words[-1] - 1 >> LANE_BITS) + 1)
        self._starts = np.cumsum([0, *words[1:]])

    def cut(self, blocks: Blocks, into: Cut) -> None:
        seconds_left()
        on_threads(partial(self._cut_share, into=into), _shares(blocks), len(blocks.members))

    def _cut_share(self, blocks: Blocks, into: Cut) -> None:
        words = np.zeros(self._starts[-1], np.int64)
        place_at = np.empty(len(self._heights), np.int32)
        reach = np.empty(len(blocks.members), np.int32)
        sweep = fastest(plane_cuts, self._steps, blocks.amounts.shape[1])
        self._steps = 0
        sweep(blocks, into, (self._heights, words, self._starts, place_at, reach))


def _run_pseudoflow(blocks: Blocks, arcs: Arcs, into: Cut, steps: float) -> None:
    size = int(_sizes(blocks).max())
    forest = Forest(
        nodes=np.empty((size, FIELDS), np.int32),
        labels=np.empty((size + 3, LABEL_FIELDS), np.int32),
        amounts=np.empty((size + 1, blocks.amounts.shape[1]), np.int64),
    )
    fastest(pseudoflow_cuts, steps, blocks.amounts.shape[1])(blocks, arcs, forest, into)


_NO_CELLS = np.empty((0, 0, 0), np.int32)
_NO_QUERIES = np.empty((0, 0), np.int32)
_NO_SCRATCH = np.empty(0, np.int64)


class ListCutter:
    """For an acyclic graph. `is_transitive` says that it has a direct arc wherever a cut needs a
    path."""

    def __init__(self, graph: Graph, steps: float, *, is_transitive: bool) -> None:
        self.graph = graph
        self._is_transitive = is_transitive
        self._steps = steps

    def cut(self, blocks: Blocks, into: Cut) -> None:
        seconds_left()
        on_threads(partial(self.cut_share, into=into), _shares(blocks), len(blocks.members))

    def cut_share(self, blocks: Blocks, into: Cut) -> None:
        # The first cut answers for the work of all, so that compiling is not put off.
        steps = self._steps
        self._steps = 0
        reach, above = self.graph
        marks = np.full(len(reach), -1, np.int32)
        starts = np.empty(len(blocks.members) + 1, np.int64)
        heads = np.empty(len(above) + 1, np.int32)
        arrays = (reach, above, marks, starts, heads)
        fastest(arcs_within, steps, blocks.amounts.shape[1])(blocks, arrays, self._is_transitive)
        arcs = Arcs(_NO_CELLS, starts, heads, _NO_QUERIES, _NO_SCRATCH)
        _run_pseudoflow(blocks, arcs, into, steps)


class SpaceCutter:
    """For points with any number of coordinates. A block is searched through the dominance index,
    unless its arcs are few enough to list; that list then serves all of its parts."""

    def __init__(self, coordinates: Array, stakes: Stakes, steps: float) -> None:
        self._coordinates = coordinates
        self._stakes = stakes
        self._steps = steps
        self._listed = ListCutter(graph_without_arcs(len(coordinates)), steps, is_transitive=True)
        self._is_listed = np.zeros(len(coordinates), bool)

    def cut(self, blocks: Blocks, into: Cut) -> None:
        seconds_left()
        self._list_more(blocks)
        is_listed = self._is_listed[blocks.members[blocks.spans[:, START]]]
        jobs: list[Callable[[], None]] = [
            partial(self._cut_by_index, blocks, slice(*span), into)
            for span in blocks.spans[~is_listed].tolist()
        ]
        shares = _shares(blocks._replace(spans=blocks.spans[is_listed]))
        jobs += [partial(self._listed.cut_share, share, into) for share in shares]
        on_threads(lambda job: job(), jobs, len(blocks.members))

    def _list_more(self, blocks: Blocks) -> None:
        spans = blocks.spans[~self._is_listed[blocks.members[blocks.spans[:, START]]]]
        groups = [blocks.members[start:end] for start, end in spans.tolist()]
        listing = partial(violating_pairs, self._coordinates, self._stakes)
        listings = on_threads(listing, groups, len(blocks.members))
        found = [pairs for pairs in listings if pairs is not None]
        if found:
            nodes = np.concatenate(
                list(compress(groups, (pairs is not None for pairs in listings)))
            )
            self._is_listed[nodes] = True
            more, _ = graph_of(np.concatenate(found), self._stakes)
            self._listed.graph = self._listed.graph.joined(more, nodes)

    def _cut_by_index(self, blocks: Blocks, span: slice, into: Cut) -> None:
        members = blocks.members[span]
        amounts = blocks.amounts[span]
        points = self._coordinates.take(members, axis=0)
        # Searches start from the positive side, so the order is turned over if that is the larger.
        if 2 * np.count_nonzero(is_positive(amounts)) <= len(members):
            self._search(members, points, amounts, Cut(*(part[span] for part in into)))
            return
        mirrored = new_cut(*amounts.shape)
        self._search(members[::-1].copy(), -points[::-1], negated(amounts[::-1]), mirrored)
        into.chosen[span] = ~mirrored.chosen[::-1]
        into.ends[span] = mirrored.ends[:, ::-1]
        into.flows[span] = mirrored.flows

    def _search(self, members: Array, points: Array, amounts: Array, into: Cut) -> None:
        has_excess = is_positive(amounts)
        heads = np.flatnonzero(~has_excess).astype(np.int32)
        cells, starts, pending = build_index(points.take(heads, axis=0))
        queries = with_tags(points.compress(has_excess, axis=0))
        block = Blocks(members, np.array([[0, len(members)]]), amounts)
        # As plain Python a search is far slower than a list.
        _run_pseudoflow(block, Arcs(cells, starts, heads, queries, pending), into, len(members))
