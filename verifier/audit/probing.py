"""Searching for a fall with nothing but a model's predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from verifier.audit.domain import Cells
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array

_ROUNDS = 12
_BASE_ROWS = 64
_GRID_POINTS = 160
# An output that should be zero throughout has nothing else to measure its rounding by.
_NOISE_AROUND_ZERO = 1e-12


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
            if round_number > 0:  # the data may lack the missing values that a fall needs
                columns = zip(cells, rows.T, strict=True)
                rows = np.column_stack([own.with_gaps(column, rng) for own, column in columns])
            seen = rng.choice(seeds[:, feature], 2 * _GRID_POINTS)
            if not cells[feature].edges and len(set(seen[~np.isnan(seen)])) > 1:
                grid = cells[feature].with_gaps(seen, rng)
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
            drops = values[:, :-1] - values[:, 1:]
            falls = np.nan_to_num(drops).max(axis=2)
            row, at = np.unravel_index(falls.argmax(), falls.shape)
            pair = lines[row, at : at + 2]
            largest = float(abs(values[np.isfinite(values)]).max(initial=0))
            floor = max(found.size, tolerance * largest, _NOISE_AROUND_ZERO)
            if falls[row, at] > floor:
                again = float(np.nan_to_num(-np.diff(measure(pair), axis=0)).max())
                if again > floor:
                    found = Probe(found.pairs, pair, again)
            # A pair on which the model gives NaN shows nothing.
            found = replace(found, pairs=found.pairs + int((~np.isnan(drops)).any(axis=2).sum()))
    except UndecidedError:
        if found.rows is None:
            raise
    return found
