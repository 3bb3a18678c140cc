"""Values that bring an order of their own. A sweep lists the orders, and these what is on each."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from hypothesis.strategies import SearchStrategy

from verifier import strategies
from verifier.core.exact import Array
from verifier.core.json_values import from_json
from verifier.core.order import Poset, Preorder
from verifier.core.sample import Batch, Sample
from verifier.domains.domain import Domain, Shape

LABELLINGS_AT_ONCE = 512


@lru_cache(maxsize=32)
def _all_labellings(size: int, classes: int, first_label: int) -> Array:
    labellings = first_label + np.indices((classes,) * size).reshape(size, -1).T
    labellings.flags.writeable = False
    return labellings


def labellings(order: Preorder, classes: int, first_label: int = 1) -> Iterator[Batch]:
    """Every labelling of `order`, in lexicographic order, a batch at a time."""
    y = _all_labellings(order.size, classes, first_label)
    for start in range(0, len(y), LABELLINGS_AT_ONCE):
        yield Batch(order, y[start : start + LABELLINGS_AT_ONCE], classes, first_label)


@dataclass(frozen=True)
class OrderedDomain[Value](Domain[Value]):
    # Whether points may be tied, as equal feature rows are.
    ties: bool = True

    @abstractmethod
    def order_of(self, value: Value) -> Preorder: ...

    def without_ties(self) -> Self:
        return replace(self, ties=False)

    def allows(self, order: Preorder) -> bool:
        return self.ties or len(set(order.below)) == order.size

    def on(self, shape: Shape) -> Preorder:
        assert shape.order is not None
        return shape.order

    def drawn_orders(self, shape: Shape) -> SearchStrategy[Preorder]:
        orders = strategies.preorders if self.ties else strategies.posets
        return orders(max_size=shape.max_points)


class Orders(OrderedDomain[Preorder]):
    noun = "order"
    has_classes = False

    def _of_own_type(self, order: Preorder) -> Preorder:
        return order if self.ties or not self.allows(order) else Poset(order.size, order.edges)

    def order_of(self, value: Preorder) -> Preorder:
        return value

    def listed(self, shape: Shape, size: int) -> list[Preorder]:
        return [self._of_own_type(self.on(shape))]

    def count(self, shape: Shape, size: int) -> int:
        return 1

    def family(self, size: str) -> str:
        return ""

    def drawn(self, shape: Shape) -> SearchStrategy[Preorder]:
        return self.drawn_orders(shape)

    def read(self, stored: object) -> Preorder:
        return self._of_own_type(from_json(stored, Preorder))

    def contains(self, value: Preorder, shape: Shape) -> bool:
        return True


@dataclass(frozen=True)
class Samples(OrderedDomain[Sample]):
    noun = "labelling"
    first_label: int = 1

    def order_of(self, value: Sample) -> Preorder:
        return value.order

    def listed(self, shape: Shape, size: int) -> Iterator[Sample]:
        batches = labellings(self.on(shape), shape.classes, self.first_label)
        return (batch[row] for batch in batches for row in range(len(batch)))

    def count(self, shape: Shape, size: int) -> int:
        return int(shape.classes**shape.length)

    def drawn(self, shape: Shape) -> SearchStrategy[Sample]:
        return strategies.labelled_samples(
            max_size=shape.max_points,
            min_classes=shape.classes,
            max_classes=shape.classes,
            ties=self.ties,
            first_label=self.first_label,
        )

    def read(self, stored: object) -> Sample:
        return from_json(stored, Batch)[0]

    def contains(self, value: Sample, shape: Shape) -> bool:
        return (value.classes, value.first_label) == (shape.classes, self.first_label)
