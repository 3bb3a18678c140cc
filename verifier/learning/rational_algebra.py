"""Exact linear algebra, for turning a solution in floats into one in fractions."""

import math
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

# The entries that are not 0, by their row.
type Column = Mapping[int, int]
type _Row = dict[int, int]
# Where a row keeps its right-hand side: after every unknown.
_TARGET = sys.maxsize


class Equations:
    """Σ_j columns[j] x_j = targets in echelon form, solved for the earliest unknowns possible."""

    def __init__(self, columns: Sequence[Column], targets: Column) -> None:
        rows: dict[int, _Row] = {}
        for unknown, column in (*enumerate(columns), (_TARGET, targets)):
            for row, entry in column.items():
                if entry:
                    rows.setdefault(row, {})[unknown] = entry
        by_first: dict[int, list[_Row]] = defaultdict(list)
        for entries in rows.values():
            by_first[min(entries)].append(entries)
        self._pivots: dict[int, _Row] = {}
        for unknown in range(len(columns)):
            if unknown not in by_first:
                continue
            pivot, *others = sorted(by_first.pop(unknown), key=len)
            self._pivots[unknown] = pivot
            for other in others:
                seconds_left()
                if rest := _eliminated(other, pivot, unknown):
                    by_first[min(rest)].append(rest)
        # Whatever is left says that 0 equals something else.
        self.is_solvable = not by_first

    def solution(self, guess: Sequence[Fraction]) -> list[Fraction]:
        """The one that agrees with the guess on all free unknowns."""
        values = list(guess)
        for unknown, row in reversed(self._pivots.items()):
            others = sum(
                entry * values[other]
                for other, entry in row.items()
                if other not in (unknown, _TARGET)
            )
            values[unknown] = Fraction(row.get(_TARGET, 0) - others, row[unknown])
        return values


def _eliminated(row: _Row, pivot: _Row, unknown: int) -> _Row:
    combined = {other: entry * pivot[unknown] for other, entry in row.items()}
    for other, entry in pivot.items():
        combined[other] = combined.get(other, 0) - entry * row[unknown]
    divisor = math.gcd(*combined.values())
    return {other: entry // divisor for other, entry in combined.items() if entry}


def weighted_rows(matrix: Array) -> list[tuple[Fraction, Array]] | None:
    """Weights w > 0 and rows v such that a symmetric matrix of fractions is Σ w vᵀv; `None` if it
    is not semidefinite."""
    rows = []
    rest = matrix
    for at in range(len(matrix)):
        seconds_left()
        if not any(rest[at]):
            continue
        pivot = rest[at, at]
        if pivot <= 0:
            return None
        row = rest[at] / pivot
        rows.append((pivot, row))
        rest = rest - np.outer(rest[at], row)
    return rows
