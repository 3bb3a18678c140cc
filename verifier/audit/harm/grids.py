"""The lines of any other model, over a grid of the feature's values."""

from collections.abc import Iterator

import numpy as np

from verifier.audit.cells import Cells
from verifier.audit.harm.lines import Lines, Tracer
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.model import Outputs
from verifier.audit.probing import NOISE_AROUND_ZERO
from verifier.audit.problem import Aim
from verifier.core.exact import Array

_QUANTILES = 33
_ENTRIES_AT_ONCE = 20_000
_DOUBLE_ROUNDING = 1e-12


class GridTracer(Tracer):
    """`own` has the values to move to, and `seen` those of the data."""

    def __init__(self, aim: Aim, own: Cells, seen: Array) -> None:
        self._aim = aim
        model = aim.model
        is_stepwise = model.is_stepwise_in(aim.feature)
        grid = []
        if own.edges or is_stepwise:
            grid = [own.value_in(1 << cell) for cell in own.present.tolist()]
        if not is_stepwise:
            spread = np.quantile(seen, np.linspace(0, 1, _QUANTILES), method="nearest")
            # A feature with one value in the data still moves.
            beside = [seen[0] - 1, seen[0] + 1] if seen.min() == seen.max() else []
            grid += [*own.ends, *spread, *beside]
        near = np.unique(grid)
        # Our own arithmetic can go to the very ends, where a slope crosses any cutoff.
        ends = [side[own.present] for side in own.spans] if model.linear else []
        values = np.unique(np.concatenate([near, *ends]))
        self._grid = values[own.admits(values)]
        self._is_far = ~np.isin(self._grid, near)
        self.is_complete = is_stepwise or self._is_monotone_in_each_cell(own)

    def _is_monotone_in_each_cell(self, own: Cells) -> bool:
        """Then the ends of the cells are the worst moves."""
        linear = self._aim.model.linear
        if linear is None or self._aim.model.outputs is not Outputs.SEPARATE:
            return False
        lows, highs = (side[own.present] for side in own.spans)
        ways = []
        for term in linear.terms_of(self._aim.feature):
            low, high = term.values(lows), term.values(highs)
            ways.append(np.outer((high > low).astype(int) - (high < low), np.sign(term.weights)))
        return not (np.max(ways, axis=0) * np.min(ways, axis=0) < 0).any()

    def are_far(self, places: Array) -> Array:
        return np.asarray(self._is_far[places])

    def value_at(self, place: int) -> float:
        return float(self._grid[place])

    def rounding(self, heights: Array) -> float:
        model = self._aim.model
        share = _DOUBLE_ROUNDING if model.is_read and not model.is_float32 else FLOAT32_ROUNDING
        largest = float(abs(heights[np.isfinite(heights)]).max(initial=0))
        return max(share * largest, NOISE_AROUND_ZERO)

    def _outputs(self, rows: Array) -> Array:
        model = self._aim.model
        return model.scores(rows) if model.form else self._aim.question.by_library(rows.copy())

    def lines(self, rows: Array) -> Iterator[Lines]:
        feature = self._aim.feature
        size = 1 + _ENTRIES_AT_ONCE // len(self._grid)
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            row, place = np.indices((len(part), len(self._grid))).reshape(2, -1)
            way = np.sign(self._grid[place] - part[row, feature]).astype(np.int8)
            own_outputs = self._outputs(part)
            if linear := self._aim.model.linear:
                rest = own_outputs - linear.share_of(feature, part[:, feature])
                outputs = rest[row] + linear.share_of(feature, self._grid)[place]
            else:
                moved = part[row]
                moved[:, feature] = self._grid[place]
                outputs = self._outputs(moved)
            yield Lines(len(part), row, way, place, outputs, own_outputs)
