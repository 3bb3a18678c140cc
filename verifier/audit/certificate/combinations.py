"""Asking the library about one row of each combination of cells, on which the model is constant.

A calibration can flatten a fall of a score, or make up for it with another fold.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from verifier.audit.problem import Aim
from verifier.core.exact import Array
from verifier.core.order import members
from verifier.core.time_limit import seconds_left

_MOST_COMBINATIONS = 200_000
_ROWS_AT_ONCE = 20_000


class Combinations(NamedTuple):
    total: int
    # The two rows with the greatest fall, if there is any.
    worst: Array | None


def all_combinations(aim: Aim) -> Combinations | None:
    """`None` unless the model is a calibration that is constant on cells, and has few."""
    cells = aim.problem.cells
    is_stepwise = all(map(aim.model.is_stepwise_in, range(len(cells))))
    count = math.prod(own.allowed.bit_count() for own in cells)
    if not aim.model.members or not is_stepwise or count > _MOST_COMBINATIONS:
        return None
    axes = [[own.value_in(1 << cell) for cell in members(own.allowed)] for own in cells]
    audited = [value for value in axes[aim.feature] if not math.isnan(value)]
    axes[aim.feature] = audited[:1]
    # Not `np.meshgrid`, which takes at most 32 features.
    starts = np.array(list(product(*axes)), float)
    lines = np.repeat(starts[:, None], len(audited), axis=1)
    lines[:, :, aim.feature] = audited
    rows = lines.reshape(-1, len(cells))
    heights = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        seconds_left()
        heights.append(aim.question.by_library(rows[start : start + _ROWS_AT_ONCE]))
    drops = -aim.direction * np.diff(np.concatenate(heights).reshape(lines.shape[:2]))
    if (drops <= 0).all():
        return Combinations(len(rows), None)
    line, step = np.unravel_index(drops.argmax(), drops.shape)
    return Combinations(len(rows), lines[line, step : step + 2])
