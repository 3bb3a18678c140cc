"""Rows of the domain, drawn at random or from given rows."""

from collections.abc import Sequence

import numpy as np

from verifier.audit.cells import Cells
from verifier.core.exact import Array

# Of a search. Each strays further from the given rows.
ROUNDS = 12


def random_rows(cells: Sequence[Cells], size: int, rng: np.random.Generator) -> Array:
    return np.column_stack([own.candidates(rng, size) for own in cells])


def are_in_domain(cells: Sequence[Cells], rows: Array) -> Array:
    columns = zip(cells, rows.T, strict=True)
    return np.asarray(np.all([own.admits(column) for own, column in columns], axis=0))


def within_domain(cells: Sequence[Cells], rows: Array) -> Array | None:
    """`None` if no row is."""
    is_admitted = are_in_domain(cells, rows)
    return rows[is_admitted] if is_admitted.any() else None


def mixed_rows(
    cells: Sequence[Cells],
    seeds: Array,
    drawn: Array,
    knows_thresholds: bool,
    round_number: int,
    rng: np.random.Generator,
) -> Array:
    """As many seeds as there are drawn rows, with more of their values replaced in each round: by
    drawn ones if those lie at the model's thresholds, and otherwise by other seeds' values."""
    given = seeds[rng.integers(len(seeds), size=len(drawn))]
    others = drawn if knows_thresholds else rng.permuted(given, axis=0)
    rows = np.where(rng.random(drawn.shape) < round_number / ROUNDS, others, given)
    if round_number == 0:
        return rows
    # The seeds may lack the missing values that a witness needs.
    columns = zip(cells, rows.T, strict=True)
    return np.column_stack([own.with_gaps(column, rng) for own, column in columns])
