"""Whole numbers that go with the classes: how many there are, one of them, or one at each point."""

from collections.abc import Iterator
from itertools import product

from hypothesis import strategies as st

from verifier.core.json_values import from_json
from verifier.domains.domain import Domain, Shape


class SingleLabels(Domain[int]):
    noun = "class"

    def listed(self, shape: Shape, size: int) -> range:
        return range(1, shape.classes + 1)

    def count(self, shape: Shape, size: int) -> int:
        return len(self.listed(shape, size))

    def drawn(self, shape: Shape) -> st.SearchStrategy[int]:
        return st.sampled_from(self.listed(shape, 1))

    def read(self, stored: object) -> int:
        return from_json(stored, int)

    def contains(self, value: int, shape: Shape) -> bool:
        return value in self.listed(shape, 1)


class ClassCounts(SingleLabels):
    noun = "number of classes"

    def listed(self, shape: Shape, size: int) -> range:
        return range(shape.classes, shape.classes + 1)

    def family(self, size: str) -> str:
        return ""


_ONE = SingleLabels()


class LabelVectors(Domain[tuple[int, ...]]):
    noun = "vector of labels"
    is_vector = True

    def listed(self, shape: Shape, size: int) -> Iterator[tuple[int, ...]]:
        return product(_ONE.listed(shape, size), repeat=shape.length)

    def count(self, shape: Shape, size: int) -> int:
        return int(shape.classes**shape.length)

    def drawn(self, shape: Shape) -> st.SearchStrategy[tuple[int, ...]]:
        return st.tuples(*[_ONE.drawn(shape)] * shape.length)

    def read(self, stored: object) -> tuple[int, ...]:
        return from_json(stored, tuple[int, ...])

    def contains(self, value: tuple[int, ...], shape: Shape) -> bool:
        return len(value) == shape.length and all(_ONE.contains(label, shape) for label in value)
