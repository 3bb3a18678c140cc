"""What every kind of value knows how to do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Self

from hypothesis.strategies import SearchStrategy

from verifier.core.json_values import to_json
from verifier.core.order import Preorder
from verifier.core.terms import Term


@dataclass(frozen=True)
class Shape:
    """What the values of one case share."""

    classes: int
    order: Preorder | None = None
    # For drawing a value that brings its own order.
    max_points: int = 1

    @property
    def length(self) -> int:
        """Of a vector: one entry for each point, or for each class if there is no order."""
        return self.classes if self.order is None else self.order.size


class Domain[Value](ABC):
    """A kind of value."""

    # In the singular and without an article, as scopes name it.
    noun: ClassVar[str]
    # Whether the number of classes makes a difference to it.
    has_classes: ClassVar[bool] = True
    # Whether it has an entry for each point of another value's order.
    is_vector: ClassVar[bool] = False

    @abstractmethod
    def listed(self, shape: Shape, size: int) -> Iterable[Value]:
        """A finite family, simplest first. Sizes count from 1."""

    @abstractmethod
    def count(self, shape: Shape, size: int) -> int:
        """How many values `listed` looks at, worked out without listing them."""

    @abstractmethod
    def drawn(self, shape: Shape) -> SearchStrategy[Value]: ...

    @abstractmethod
    def read(self, stored: object) -> Value:
        """From unchecked JSON. Raises `InputError`."""

    @abstractmethod
    def contains(self, value: Value, shape: Shape) -> bool: ...

    def without_ties(self) -> Self:
        return self

    def write(self, value: Value) -> object:
        """As JSON, which is also what reports show."""
        return to_json(value)

    def count_up_to(self, shape: Shape, size: int) -> int:
        """About how many values `listed_up_to` looks at."""
        return self.count(shape, size)

    def listed_up_to(self, shape: Shape, size: int) -> Iterable[Value]:
        """Those of this size and the smaller ones. A finite kind lists all at every size."""
        return self.listed(shape, size)

    def family(self, size: str) -> str:
        """What `listed_up_to` gives, in words. Empty if the shape says it all."""
        return f"every {self.noun}"


class RealDomain[Value](Domain[Value]):
    """A kind with infinitely many values, each given by a few real coordinates.

    With unknowns for coordinates it is symbolic, and with rounder ones it shrinks.
    """

    # Whether a positive multiple of the coordinates is in the domain too.
    is_cone: ClassVar[bool] = False
    # Whether the family of each size holds those of the smaller sizes.
    is_nested: ClassVar[bool] = True

    @abstractmethod
    def dimension(self, shape: Shape) -> int: ...

    @abstractmethod
    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterable[Term]:
        """Comparisons that all hold just when the coordinates give a value of the domain."""

    @abstractmethod
    def build(self, coordinates: Sequence[Fraction], shape: Shape) -> Value: ...

    @abstractmethod
    def coordinates(self, value: Value) -> list[Fraction]: ...

    @abstractmethod
    def family(self, size: str) -> str: ...

    def usual(self, shape: Shape) -> Sequence[Value]:
        """Values in common use, which a small size would leave out."""
        return ()

    def contains(self, value: Value, shape: Shape) -> bool:
        coordinates = self.coordinates(value)
        return (
            len(coordinates) == self.dimension(shape)
            and all(self.premises(coordinates, shape))
            and self.build(coordinates, shape) == value
        )

    def count_up_to(self, shape: Shape, size: int) -> int:
        counts = [self.count(shape, smaller) for smaller in range(1, size + 1)]
        return max(len(self.usual(shape)), counts[-1] if self.is_nested else sum(counts))

    def listed_up_to(self, shape: Shape, size: int) -> Iterable[Value]:
        def with_repeats() -> Iterator[Value]:
            yield from self.usual(shape)
            for smaller in range(1, size + 1):
                yield from self.listed(shape, smaller)

        return list(dict.fromkeys(with_repeats()))
