"""The quantity along the audited feature, through the two rows of a witness."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from verifier.audit.cells import LARGEST_DRAWN
from verifier.audit.problem import Aim
from verifier.core.exact import Array
from verifier.results.blocks import Series

_CELLS_ON_EACH_SIDE = 12
_EVEN_POINTS = 31


@dataclass(frozen=True)
class Slice:
    quantity: str
    # Values of the feature, and their names if they are categories.
    grid: Array
    ticks: list[str] | None
    # A column for each quantity that must be monotone.
    heights: Array
    # The feature in the two rows.
    marked: list[float]

    @classmethod
    def through(cls, aim: Aim, rows: Array) -> Self:
        marked = rows[:, aim.feature].tolist()
        places = _places_near(aim, *marked)
        if aim.feature in {*aim.model.refused, *aim.model.overflowing}:
            places = aim.own_cells.drawable(places)
        grid = np.unique([*marked, *places])
        line = np.tile(rows[0], (len(grid), 1))
        line[:, aim.feature] = grid
        ticks = None
        if categories := aim.model.categories.get(aim.feature):
            ticks = [str(categories.values[int(code)]) for code in grid]
        return cls(
            quantity=aim.question.quantity,
            grid=grid,
            ticks=ticks,
            heights=aim.question.measure(line),
            marked=marked,
        )

    @property
    def changes(self) -> Array:
        """The size of each column's change between the two rows."""
        before, after = self.heights[np.searchsorted(self.grid, self.marked)]
        sizes: Array = abs(before - after)
        return sizes

    def series(self, column: int) -> Series:
        heights = np.nan_to_num(self.heights[:, column])
        return Series(self.quantity, self.grid.tolist(), heights.tolist(), ticks=self.ticks)


def _places_near(aim: Aim, low: float, high: float) -> Array:
    own = aim.own_cells
    if aim.feature in aim.model.categories:
        return np.arange(own.low, own.high + 1)
    top = min(own.high, LARGEST_DRAWN)
    edges = np.array([edge for edge in own.edges if own.low <= edge < top])
    if len(edges) == 0 or not own.knows_thresholds:
        return np.linspace(2 * low - high, 2 * high - low, _EVEN_POINTS).clip(own.low, own.high)
    middle = int(np.searchsorted(edges, low))
    near = edges[max(0, middle - _CELLS_ON_EACH_SIDE) : middle + _CELLS_ON_EACH_SIDE]
    return np.append(near, np.nextafter(near, np.inf))
