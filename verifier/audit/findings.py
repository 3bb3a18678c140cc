"""What an auditor is told of a fall, besides its two rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from verifier.audit.boxes import Box
from verifier.audit.cells import Cells
from verifier.audit.decision import Fall
from verifier.audit.parts import Plain
from verifier.audit.problem import Aim
from verifier.core.exact import Array

_MOST_TREES_NAMED = 10
LEAF_ROUNDING = 2.0**-50


def _restricting(cells: Sequence[Cells], fall: Fall) -> Box:
    return {at: mask for at, mask in sorted(fall.box.items()) if mask != cells[at].allowed}


def region(cells: Sequence[Cells], fall: Fall) -> list[str]:
    box = _restricting(cells, fall)
    lines = [f"{cells[at].name}: {cells[at].describe(mask)}" for at, mask in box.items()]
    return lines or ["all values of the other features"]


def are_in_region(cells: Sequence[Cells], fall: Fall, rows: Array) -> Array:
    inside = np.ones(len(rows), bool)
    for at, mask in _restricting(cells, fall).items():
        inside &= cells[at].holds(mask, rows[:, at])
    return inside


def are_beside_threshold(aim: Aim, fall: Fall, rows: Array) -> Array:
    return aim.own_cells.holds(1 << fall.lower | 1 << fall.upper, rows[:, aim.feature])


def tree_terms(aim: Aim, rows: Array, output: int) -> Array:
    """What each tree adds, at each of the two rows, to the sum that must not fall."""
    ensemble = aim.problem.ensemble
    terms: Array = ensemble.value[ensemble.leaves(rows)] * ensemble.weights * aim.signs()[output]
    return terms


def trees_at_fault(terms: Array) -> list[int]:
    """Those that fall between the two rows, worst first."""
    changes = terms[1] - terms[0]
    worst = np.argsort(changes, kind="stable")[:_MOST_TREES_NAMED]
    return [int(tree) for tree in worst if changes[tree] < 0]


def rounding_of_leaves(aim: Aim, terms: Array) -> float:
    """A fall up to this size may come from nothing but the last digits of the leaves."""
    return LEAF_ROUNDING * float(aim.problem.ensemble.scale) * float(abs(terms[0]).sum())


class Replay(NamedTuple):
    """What the model's own library gives for the two rows."""

    figures: list[Plain | list[float]]
    shows_fall: bool


def replay(aim: Aim, rows: Array) -> Replay:
    outputs = aim.question.by_library(rows)
    changes = aim.direction * (outputs[1] - outputs[0])
    return Replay(aim.question.shown(outputs), bool((changes < 0).any()))
