"""Searching for a fall with nothing but a model's predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from verifier.audit.cells import Cells
from verifier.audit.drawing import ROUNDS, mixed_rows, random_rows, within_domain
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

# Of our own sums of leaves, in floats, as a share of the largest.
SUM_ROUNDING = 1e-9
_BASE_ROWS = 64
_GRID_POINTS = 160
# An output that should be zero throughout has nothing else to measure its rounding by.
NOISE_AROUND_ZERO = 1e-12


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
    own = cells[feature]
    seeds = None if seeds is None else within_domain(cells, seeds)
    for round_number in range(ROUNDS):
        rows = random_rows(cells, _BASE_ROWS, rng)
        grid = own.candidates(rng, 2 * _GRID_POINTS)
        if seeds is not None:
            rows = mixed_rows(cells, seeds, rows, bool(own.knows_thresholds), round_number, rng)
            seen = rng.choice(seeds[:, feature], 2 * _GRID_POINTS)
            if not own.knows_thresholds and len(_distinct(seen)) > 1:
                grid = own.with_gaps(seen, rng)
        grid = np.sort(rng.permutation(_distinct(grid))[:_GRID_POINTS])
        lines = np.repeat(rows[:, None, :], len(grid), axis=1)
        lines[:, :, feature] = grid
        yield lines


def _distinct(values: Array) -> Array:
    return np.unique(values[~np.isnan(values)])


def probe(
    measure: Callable[[Array], Array],
    tolerance: float,
    cells: Sequence[Cells],
    feature: int,
    seeds: Array | None,
    rng: np.random.Generator,
) -> Probe:
    """`measure` gives columns that should not fall. A fall counts if it is over `tolerance`, as a
    share of the largest value, and is seen again on its two rows alone."""
    found = Probe(0)
    try:
        for lines in _lines(cells, feature, seeds, rng):
            seconds_left()
            if lines.shape[1] < 2:
                continue
            values = measure(lines.reshape(-1, lines.shape[2])).reshape(*lines.shape[:2], -1)
            drops = values[:, :-1] - values[:, 1:]
            falls = np.nan_to_num(drops).max(axis=2)
            row, at = np.unravel_index(falls.argmax(), falls.shape)
            pair = lines[row, at : at + 2]
            largest = float(abs(values[np.isfinite(values)]).max(initial=0))
            floor = max(found.size, tolerance * largest, NOISE_AROUND_ZERO)
            if falls[row, at] > floor:
                again = float(np.nan_to_num(-np.diff(measure(pair), axis=0)).max())
                if again > floor:
                    found = Probe(found.pairs, pair, again)
            # A pair on which the model gives NaN shows nothing.
            is_answered = (~np.isnan(drops)).any(axis=2)
            found = replace(found, pairs=found.pairs + int(is_answered.sum()))
    except UndecidedError:
        if found.rows is None:
            raise
    return found
