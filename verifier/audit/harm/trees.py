"""The lines of a tree model, over all the cells of a feature."""

from collections.abc import Iterator

import numpy as np

from verifier.audit.cells import Cells
from verifier.audit.ensemble import LEAF
from verifier.audit.findings import LEAF_ROUNDING
from verifier.audit.harm.lines import Lines, Tracer
from verifier.audit.model import Outputs
from verifier.audit.problem import Aim
from verifier.core.exact import Array
from verifier.solvers.compilation import fastest
from verifier.solvers.kernels import tree_lines
from verifier.solvers.kernels.tree_lines import MISSING, MOST_ROWS, trace_block

# Leaves are rounded to whole numbers whose sums stay under this, so that sums cancel exactly.
_LARGEST_SUM = 2.0**61
_ENTRIES_AT_ONCE = 1 << 19
_CHANGES_AT_ONCE = 1 << 22
_ROWS_AT_ONCE = 5_000
# A walk of one row through one tree, in plain Python, is about this much quicker than a step
# of a solver.
_WALKS_IN_A_STEP = 50


class TreeTracer(Tracer):
    """`own` has the cells to move to. A place counts those that are in the domain."""

    is_complete = True

    def __init__(self, aim: Aim, own: Cells) -> None:
        self._aim = aim
        self._own = own
        self._trees = trees = aim.problem.ensemble
        weighted = trees.value * trees.weights[trees.tree_of]
        self._extent = float(np.maximum.reduceat(abs(weighted), trees.roots).sum())
        self._unit = self._extent / _LARGEST_SUM or 1.0
        self._amounts = np.rint(weighted / self._unit).astype(np.int64)
        self._nodes, self._flags = self._tests()

    def value_at(self, place: int) -> float:
        return self._own.value_in(1 << int(self._own.present[place]))

    def rounding(self, heights: Array) -> float:
        of_leaves = max(LEAF_ROUNDING * self._extent, self._unit * len(self._trees.roots))
        of_floats = LEAF_ROUNDING * float(abs(heights).max(initial=0))
        return of_leaves * float(self._trees.scale) + of_floats

    def _cells(self, feature: int) -> Cells:
        return self._own if feature == self._aim.feature else self._aim.problem.cells[feature]

    def _tests(self) -> tuple[Array, Array]:
        trees = self._trees
        last_left = np.zeros(len(trees.feature), np.int64)
        for feature in np.unique(trees.feature[trees.feature != LEAF]).tolist():
            cells = self._cells(feature)
            nodes = trees.feature == feature
            last_cell = np.searchsorted(cells.edges, trees.threshold[nodes])
            last_left[nodes] = np.searchsorted(cells.present, last_cell, side="right") - 1
        first_flag = np.full(len(trees.feature), -1)
        flags = [np.zeros(0, bool)]
        used = 0
        for node in np.flatnonzero(trees.is_irregular).tolist():
            cells = self._cells(trees.feature[node])
            values = cells.spans[0][cells.present]
            flags.append(trees.goes_left(np.full(len(values), node), values))
            first_flag[node] = used
            used += len(values)
        columns = {
            tree_lines.FEATURE: trees.feature,
            tree_lines.LAST_LEFT: last_left,
            tree_lines.FIRST_FLAG: first_flag,
            tree_lines.MISSING_LEFT: trees.missing_left,
            tree_lines.LEFT: trees.left,
            tree_lines.RIGHT: trees.right,
        }
        nodes = np.column_stack([columns[at] for at in sorted(columns)]).astype(np.int32)
        return nodes, np.concatenate(flags)

    def _places(self, rows: Array) -> Array:
        places = np.empty(rows.shape, np.int32)
        for feature, values in enumerate(rows.T):
            cells = self._cells(feature)
            present = np.searchsorted(cells.present, cells.cells_of(values))
            places[:, feature] = np.where(np.isnan(values), MISSING, present)
        return places

    def lines(self, rows: Array) -> Iterator[Lines]:
        trees = self._trees
        feature = self._aim.feature
        cells = len(self._own.present)
        places = self._places(rows)
        trace = fastest(trace_block, len(rows) * len(trees.roots) / _WALKS_IN_A_STEP)
        width = int(np.clip(_CHANGES_AT_ONCE // (cells * trees.output_count), 1, MOST_ROWS))
        counts = [len(self._cells(at).present) + 2 for at in range(rows.shape[1])]
        offsets = np.cumsum([0, *counts])
        model = (self._nodes, self._flags, self._amounts, trees.roots, trees.outputs)
        words = np.empty(offsets[-1], np.int64)
        stack = np.empty((len(trees.levels) + 2, 4), np.int64)
        changes = np.zeros((cells + 1, width, trees.output_count), np.int64)
        touched = np.zeros(cells, np.int64)
        following = np.empty(width, np.int64)
        firsts = np.empty(_ENTRIES_AT_ONCE + cells * width, np.int64)
        sums = np.empty((len(firsts), trees.output_count), np.int64)
        while len(places):
            starts = np.zeros(len(places) + 1, np.int64)
            done = 0
            while done < min(len(places), _ROWS_AT_ONCE) and starts[done] <= _ENTRIES_AT_ONCE:
                block = places[done : done + width]
                walking = (block, offsets, words, stack, changes, touched)
                listing = (following, starts[done : done + len(block) + 1], firsts, sums)
                trace(model, walking, listing, feature)
                done += len(block)
            used = starts[done]
            yield self._lines(
                places[:done, feature], starts[: done + 1], firsts[:used], sums[:used]
            )
            places = places[done:]

    def _lines(self, own_places: Array, starts: Array, firsts: Array, sums: Array) -> Lines:
        """Each run of cells gives one move, to its cell that is nearest to the row's own."""
        model = self._aim.model
        row = np.repeat(np.arange(len(own_places)), np.diff(starts))
        lasts = np.roll(firsts, -1) - 1
        lasts[starts[1:] - 1] = len(self._own.present) - 1
        own = own_places[row]
        way = (firsts > own).astype(np.int8) - (lasts < own)
        outputs = sums * (self._unit * float(self._trees.scale)) + (model.intercepts or 0)
        if model.outputs is Outputs.SORTED:
            outputs.sort()
        place = np.where(way > 0, firsts, lasts)
        return Lines(len(own_places), row, way, place, outputs, outputs[way == 0])
