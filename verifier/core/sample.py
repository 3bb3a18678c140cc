"""Labelled points of an order: one labelling, or many at once."""

from dataclasses import dataclass

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array, Numbers, listed, whole
from verifier.core.loss import Loss, class_count
from verifier.core.order import Preorder


@dataclass(frozen=True, init=False)
class Sample:
    """A training set. Labels run from 1 to `classes`, or from 0 as in the paper's binary case.

    >>> Sample(Preorder.chain(3), [1, 3, 2]).classes
    3
    """

    order: Preorder
    labels: tuple[int, ...]
    classes: int
    first_label: int

    def __init__(
        self, order: Preorder, labels: Numbers, classes: int | None = None, first_label: int = 1
    ) -> None:
        if not isinstance(order, Preorder):
            raise InputError("a sample needs a Poset or a Preorder; see Preorder.from_features")
        first = whole(first_label, "the first label", 0, 1)
        last = None if classes is None else first + class_count(classes) - 1
        exact = tuple(
            whole(label, f"the label of point {point}", first, last)
            for point, label in enumerate(listed(labels, "the labels"))
        )
        if len(exact) != order.size:
            raise InputError(f"there are {len(exact)} labels for {order.size} points")
        count = class_count(max(exact) - first + 1 if classes is None else classes)
        fields = {"order": order, "labels": exact, "classes": count, "first_label": first}
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    @property
    def y(self) -> Array:
        return np.array(self.labels)

    def as_batch(self) -> Batch:
        return Batch(self.order, self.y[None, :], self.classes, self.first_label)


@dataclass(frozen=True, eq=False)
class Batch:
    """Many labellings of one order: `y` has a row for each."""

    order: Preorder
    y: Array
    classes: int
    first_label: int = 1

    @property
    def label_range(self) -> range:
        return range(self.first_label, self.first_label + self.classes)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, row: int) -> Sample:
        return Sample(self.order, self.y[row].tolist(), self.classes, self.first_label)


type Labelled = Sample | Batch


def require_same_classes(classes: int, loss: Loss) -> None:
    if classes != loss.classes:
        raise InputError(f"the loss has {loss.classes} classes, but the data have {classes}")
