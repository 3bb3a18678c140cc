"""What the core and the reference code need in order to compute with numbers that are not known.

`engines/paths` runs a conjecture on such numbers. They add, multiply and compare as fractions do,
but have no numerator or denominator, so code that scales to integers cannot take them by mistake.
"""

from abc import abstractmethod
from collections import UserList
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction


class Unknown(Fraction):
    """Any real number within some constraints. Each comparison splits the run in two."""

    __slots__ = ()

    @abstractmethod
    def place_of_least(self, values: Sequence[Fraction | int]) -> int:
        """The first place of the least of `values`, with one split for each place. Comparing
        them in turn would double the runs with each value."""


def has_unknowns(values: Iterable[object]) -> bool:
    return any(Unknown in kind.__mro__ for kind in set(map(type, values)))


def place_of_least(values: Sequence[Fraction | int]) -> int:
    for value in values:
        if isinstance(value, Unknown):
            return value.place_of_least(values)
    return values.index(min(values))


class LazyList[Item](UserList[Item]):
    """A list that is worked out only as far as it is used. Asking whether it is empty then splits
    a run once for each item, and not once for each subset of them."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._found: list[Item] = []
        self._rest: Iterator[Item] = iter(items)

    @property
    def data(self) -> list[Item]:  # type: ignore[override]
        self._found.extend(self._rest)
        return self._found

    def __bool__(self) -> bool:
        if not self._found:
            for first in self._rest:
                self._found.append(first)
                break
        return bool(self._found)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, list) and not other:
            return not self
        return super().__eq__(other)
