"""The two matrices that may come with a training loss: the task's costs, and the targets."""

import os
import re
from fractions import Fraction
from pathlib import Path

import numpy as np

from verifier.core.costs import CostTable
from verifier.core.errors import InputError
from verifier.core.exact import Numbers
from verifier.core.loss import Loss
from verifier.core.names import in_words, value_key
from verifier.files.grid import ReadOptions
from verifier.files.matrix import read_loss
from verifier.files.remarks import TableRemarks
from verifier.losses.reading import LossInput, read_given
from verifier.results.typed import decode
from verifier.solvers.costs import loss_between

type Targets = Loss | Numbers | str | os.PathLike[str]

_LARGEST_ROUNDING = Fraction(1, 100)
# Text without y or k can be no formula for a task.
_FORMULA = re.compile(r"\b[yk]\b")


class Tables:
    def __init__(self, options: ReadOptions, true_class: str | None, classes: int) -> None:
        self.options = options
        self.true_class = true_class
        self.classes = classes
        # What a result must say of how they were read.
        self.read_as: list[str] = []
        self.are_rounded = False
        self._names: tuple[str, ...] = ()

    def task(self, task: LossInput) -> Loss:
        true_class = self.true_class if isinstance(task, os.PathLike) else None
        try:
            if isinstance(task, str) and not _FORMULA.search(task):
                return loss_between(np.arange(1, self.classes + 1), task)
            given = read_given(task, self.classes, {}, self.options, true_class)
            matrix = given.source.matrix()
        except InputError as error:
            raise InputError(f"the task: {error}") from None
        if not matrix.is_rational:
            raise InputError("the task needs rational costs")
        if not isinstance(matrix.nearest, Loss):
            raise InputError(f"the task has {matrix.actions} actions, not one for each class")
        self._note("the task", matrix.nearest, given.remarks)
        self.read_as += given.remarks.read_as or ()
        return matrix.nearest

    def targets(self, targets: Targets) -> Loss:
        remarks = TableRemarks()
        try:
            if isinstance(targets, str | os.PathLike):
                matrix, table = read_loss(Path(targets), self.options, self.true_class)
                remarks = decode(table.remarks(), TableRemarks)
            else:
                matrix = targets if isinstance(targets, Loss) else Loss(targets)
        except InputError as error:
            raise InputError(f"the targets: {error}") from None
        if matrix.classes != self.classes:
            raise InputError(f"the targets have {matrix.classes} classes, not {self.classes}")
        self._note("the targets", matrix, remarks)
        self.read_as += decode(matrix.remarks_on_rounding().get("read_as", []), list[str])
        meant = matrix.as_meant()
        scaled = _as_distributions(meant)
        if scaled is not None:
            self.read_as.append("each rounded row of the targets as a distribution")
        return scaled or meant

    def _note(self, what: str, matrix: CostTable, remarks: TableRemarks) -> None:
        self.are_rounded |= bool(matrix.rounding)
        self.read_as += [f"{what} without {line}" for line in remarks.left_out or ()]
        if remarks.sheet:
            self.read_as.append(f"{what} from the sheet {remarks.sheet}")
        if matrix.names and not self._names:
            self._names = matrix.names
            self.read_as.append(f"the classes as {' < '.join(matrix.names)}")
        if matrix.names and list(map(value_key, matrix.names)) != list(map(value_key, self._names)):
            raise InputError(
                f"the task has the classes {in_words(self._names)}, but the targets have "
                f"{in_words(matrix.names)}; give both the same, from the lowest up"
            )


def _as_distributions(targets: Loss) -> Loss | None:
    """`None` unless rounding alone keeps some rows from being such. A row that adds up to a little
    more would weight its class, and an entry just under 0 would make the loss unbounded."""
    allowed = targets.classes * max((own.radius for own in targets.rounding.values()), default=0)
    misses = [abs(sum(row, Fraction(-1))) for row in targets.rows]
    flaw = max(*misses, -min(map(min, targets.rows)))
    if not 0 < flaw <= allowed < _LARGEST_ROUNDING:
        return None
    rows = [[max(entry, Fraction(0)) for entry in row] for row in targets.rows]
    return Loss([[entry / sum(row) for entry in row] for row in rows])
