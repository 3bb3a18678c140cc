"""Searching for a fall with nothing but a model's predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from verifier.audit.domain import Cells
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array

_ROUNDS = 12
_BASE_ROWS = 64
_GRID_POINTS = 160


@dataclass(frozen=True)
class Probe:
    pairs: int
    # Two rows, and by how much the worst column falls between them.
    rows: Array | None = None
    size: float = 0.0


def _lines(
    cells: Sequence[Cells], feature: int, seeds: Array | None, rng: np.random.Generator
) -> Iterator[Array]:
    """Arrays of shape (rows, grid, features), in which only the feature changes along the grid."""
    if seeds is not None:
        admitted = np.all([own.admits(c) for own, c in zip(cells, seeds.T, strict=True)], axis=0)
        seeds = seeds[admitted] if admitted.any() else None
    for round_number in range(_ROUNDS):
        rows = np.column_stack([own.candidates(rng, _BASE_ROWS) for own in cells])
        grid = cells[feature].candidates(rng, 2 * _GRID_POINTS)
        if seeds is not None:
            # The given rows as they are, then with more and more of their values redrawn or mixed.
            given = seeds[rng.integers(len(seeds), size=_BASE_ROWS)]
            others = rng.permuted(given, axis=0) if not cells[feature].edges else rows
            rows = np.where(rng.random(rows.shape) < round_number / _ROUNDS, others, given)
            grid = grid if cells[feature].edges else rng.choice(seeds[:, feature], 2 * _GRID_POINTS)
        grid = np.sort(rng.permutation(np.unique(grid[~np.isnan(grid)]))[:_GRID_POINTS])
        lines = np.repeat(rows[:, None, :], len(grid), axis=1)
        lines[:, :, feature] = grid
        yield lines


def probe(
    measure: Callable[[Array], Array],
    tolerance: float,
    cells: Sequence[Cells],
    feature: int,
    seeds: Array | None,
    rng: np.random.Generator,
    tick: Callable[[], object],
) -> Probe:
    """`measure` gives columns that should not fall. A fall counts if it is over `tolerance`, as a
    share of the largest value, and is seen again on its two rows alone."""
    found = Probe(0)
    try:
        for lines in _lines(cells, feature, seeds, rng):
            tick()
            if lines.shape[1] < 2:
                continue
            values = measure(lines.reshape(-1, lines.shape[2])).reshape(*lines.shape[:2], -1)
            falls = np.nan_to_num((values[:, :-1] - values[:, 1:]).max(axis=2))
            row, at = np.unravel_index(falls.argmax(), falls.shape)
            pair, floor = (
                lines[row, at : at + 2],
                max(found.size, tolerance * float(np.nanmax(abs(values)))),
            )
            again = float(-np.diff(measure(pair), axis=0).min()) if falls[row, at] > floor else 0
            found = Probe(
                found.pairs + falls.size,
                *((pair, again) if again > floor else (found.rows, found.size)),
            )
    except UndecidedError:
        if found.rows is None:
            raise
    return found
