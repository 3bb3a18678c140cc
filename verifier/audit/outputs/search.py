"""Searching for one row whose outputs are at fault."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from verifier.audit.drawing import ROUNDS, mixed_rows, random_rows, within_domain
from verifier.audit.problem import Problem
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

_ROWS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Searched:
    # Those for which the model gave numbers.
    rows: int
    witness: Array | None = None
    # Whether the witness is one of the given rows.
    is_given: bool = False


def search_rows(
    excess: Callable[[Array], Array],
    problem: Problem,
    given: Array | None,
    rng: np.random.Generator,
    rounds: int = ROUNDS,
) -> Searched:
    """`excess` is positive for a row at fault, and NaN for one that shows nothing. All the given
    rows of the domain are tried first. A fault counts if it is seen again on its row alone."""
    tried = 0
    for rows, is_given in _batches(problem, given, rng, rounds):
        seconds_left()
        sizes = excess(rows.copy())  # a model may write to its input
        tried += int((~np.isnan(sizes)).sum())
        worst = int(np.nan_to_num(sizes, nan=-np.inf).argmax())
        if sizes[worst] > 0 and excess(rows[[worst]])[0] > 0:
            return Searched(tried, rows[worst], is_given)
    return Searched(tried)


def _batches(
    problem: Problem, given: Array | None, rng: np.random.Generator, rounds: int
) -> Iterator[tuple[Array, bool]]:
    cells = problem.cells
    seeds = None if given is None else within_domain(cells, given)
    if seeds is not None:
        for start in range(0, len(seeds), _ROWS_AT_ONCE):
            yield seeds[start : start + _ROWS_AT_ONCE], True
    knows_thresholds = problem.model.known_trees is not None
    for round_number in range(ROUNDS, ROUNDS - rounds, -1):
        rows = random_rows(cells, _ROWS_AT_ONCE, rng)
        if seeds is not None:
            rows = mixed_rows(cells, seeds, rows, knows_thresholds, round_number, rng)
        yield rows, False
