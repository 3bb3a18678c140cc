"""The target of a relabelling: its classes, their spelling, and the loss between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array, ratio_text, rational, shown
from verifier.core.loss import Loss
from verifier.core.names import Places, are_numbers, in_words
from verifier.files.grid import ReadOptions
from verifier.files.matrix import read_loss
from verifier.files.numbers import is_number
from verifier.files.records import Column, Records
from verifier.relabelling.columns import Parts, Request
from verifier.solvers.costs import loss_between

_ADVICE = "; give its column an --order"


@dataclass(frozen=True)
class Target:
    """`labels` and `loss` are as the solver takes them."""

    column: Column
    labels: Array
    loss: str | Loss
    order: Sequence[str] | None
    # What a result must say of how the loss was read.
    remarks: dict[str, object]

    def spelt(self, labels: Array) -> Array:
        """As the file first spells each; a class that it lacks, as the order or a number does."""
        spelling: dict[Fraction, str] = {}
        for value, text in zip(self.column.values, self.column.texts, strict=True):
            spelling.setdefault(Fraction(value), text)
        distinct, codes = np.unique(labels, return_inverse=True)
        for label in set(distinct.tolist()) - spelling.keys():
            spelling[label] = self.order[int(label) - 1] if self.order else ratio_text(label)
        texts = np.array([spelling[label] for label in distinct.tolist()], dtype=object)
        return np.asarray(texts[codes])


def read_target(records: Records, parts: Parts, request: Request) -> Target:
    order = parts.orders.get(parts.target)
    loss: str | Loss = request.loss
    remarks: dict[str, object] = {}
    if Path(request.loss).is_file():
        matrix, table = read_loss(Path(request.loss), ReadOptions(), request.true_class)
        remarks = {f"loss_{key}": remark for key, remark in table.remarks().items()}
        remarks |= matrix.remarks_on_rounding()
        loss = matrix.as_meant()
        if order is None and loss.names and are_numbers(loss.names):
            order = loss.names
            _require_classes(records.numbers(parts.target, _ADVICE), order, request.loss)
        if order is None and not loss.names:
            order = _as_many_labels(records.numbers(parts.target, _ADVICE), loss.classes)
        if order is not None:
            loss = _in_order(loss, order, request.loss)
    elif order is not None:
        # A class that no row has can still be part of the least or the greatest optimum.
        loss = loss_between(np.arange(len(order)) + 1, request.loss)
    if order is None:
        column = records.numbers(parts.target, _ADVICE)
    else:
        column = records.words(parts.target, order)
    return Target(column, column.exact(), loss, order, remarks)


def _as_many_labels(column: Column, classes: int) -> list[str] | None:
    """The labels from the lowest up, if there is one for each class of a matrix without names."""
    values = sorted(set(column.values))
    if len(values) != classes or values == list(range(1, classes + 1)):
        return None
    spelling = dict(zip(column.values, column.texts, strict=True))
    return [str(value) if is_number(spelling[value]) else spelling[value] for value in values]


def _in_order(loss: Loss, order: Sequence[str], file: str) -> Loss:
    # The words of an order count as 1, 2, 3, so a matrix may name them so.
    numbers = [str(place) for place in range(1, len(order) + 1)]
    by_place = list(loss.names) == numbers and not are_numbers(order)
    try:
        return loss.for_classes(numbers if by_place else order)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _require_classes(column: Column, classes: Sequence[str], loss: str) -> None:
    places = Places(classes)
    for value, text in zip(column.values, column.texts, strict=True):
        if places.of(rational(value, "a label")) is None:
            raise InputError(
                f"{loss} has the classes {in_words(classes)}, but the target has {shown(text)}"
            )
