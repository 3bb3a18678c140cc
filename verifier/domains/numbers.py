"""Real numbers, alone and in vectors. Each number is a coordinate."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product

from hypothesis import strategies as st

from verifier import strategies
from verifier.core.json_values import from_json
from verifier.core.terms import Term
from verifier.domains.domain import RealDomain, Shape

_LARGEST_DRAWN = 20
_DRAWN_DENOMINATOR = 12


@cache
def farey(denominator: int) -> list[Fraction]:
    """The fractions in [0, 1] with at most this denominator, in increasing order."""
    return sorted(
        {Fraction(top, low) for low in range(1, denominator + 1) for top in range(low + 1)}
    )


def simplest_first(fractions: Iterable[Fraction]) -> list[Fraction]:
    return sorted(fractions, key=lambda value: (value.denominator, abs(value), value < 0))


def _drawn_numbers(least_numerator: int) -> st.SearchStrategy[Fraction]:
    """Half of them are whole, so that ties are common."""
    numerators = st.integers(least_numerator, _LARGEST_DRAWN)
    denominators = st.just(1) | st.integers(1, _DRAWN_DENOMINATOR)
    return st.builds(Fraction, numerators, denominators)


class Reals(RealDomain[Fraction]):
    noun = "real number"
    has_classes = False

    def dimension(self, shape: Shape) -> int:
        return 1

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterable[Term]:
        return ()

    def build(self, coordinates: Sequence[Fraction], shape: Shape) -> Fraction:
        return coordinates[0]

    def coordinates(self, value: Fraction) -> list[Fraction]:
        return [value]

    def listed(self, shape: Shape, size: int) -> list[Fraction]:
        parts = product(range(-size, size + 1), range(1, size + 1))
        return simplest_first({Fraction(top, low) for top, low in parts})

    def count(self, shape: Shape, size: int) -> int:
        return (2 * size + 1) * size

    def family(self, size: str) -> str:
        return f"every ±p/q with p and q up to {size}"

    def drawn(self, shape: Shape) -> st.SearchStrategy[Fraction]:
        return _drawn_numbers(-_LARGEST_DRAWN)

    def read(self, stored: object) -> Fraction:
        return from_json(stored, Fraction)


class Alphas(Reals):
    """A size is the greatest denominator. The usual α, 1/2, stands in at the first."""

    noun = "α"

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        yield coordinates[0] > 0
        yield coordinates[0] < 1

    def listed(self, shape: Shape, size: int) -> list[Fraction]:
        return simplest_first(farey(size)[1:-1])

    def count(self, shape: Shape, size: int) -> int:
        return size * (size + 1) // 2

    def usual(self, shape: Shape) -> list[Fraction]:
        return [Fraction(1, 2)]

    def family(self, size: str) -> str:
        return "1/2" if size == "1" else f"every α with a denominator up to {size}"

    def drawn(self, shape: Shape) -> st.SearchStrategy[Fraction]:
        return strategies.alphas()


class RealVectors(RealDomain[tuple[Fraction, ...]]):
    noun = "vector of numbers"
    has_classes = False
    is_vector = True
    is_cone = True

    def _entries(self, size: int) -> Sequence[int]:
        return sorted(range(-size, size + 1), key=abs)

    def dimension(self, shape: Shape) -> int:
        return shape.length

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterable[Term]:
        return ()

    def build(self, coordinates: Sequence[Fraction], shape: Shape) -> tuple[Fraction, ...]:
        return tuple(coordinates)

    def coordinates(self, value: tuple[Fraction, ...]) -> list[Fraction]:
        return list(value)

    def listed(self, shape: Shape, size: int) -> Iterator[tuple[Fraction, ...]]:
        return product(map(Fraction, self._entries(size)), repeat=shape.length)

    def count(self, shape: Shape, size: int) -> int:
        return int(len(self._entries(size)) ** shape.length)

    def family(self, size: str) -> str:
        return f"every vector of whole numbers from -{size} to {size}"

    def drawn(self, shape: Shape) -> st.SearchStrategy[tuple[Fraction, ...]]:
        return st.tuples(*[_drawn_numbers(-_LARGEST_DRAWN)] * shape.length)

    def read(self, stored: object) -> tuple[Fraction, ...]:
        return from_json(stored, tuple[Fraction, ...])


class WeightVectors(RealVectors):
    noun = "vector of positive weights"

    def _entries(self, size: int) -> Sequence[int]:
        return range(1, size + 1)

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        return (weight > 0 for weight in coordinates)

    def family(self, size: str) -> str:
        if size == "1":
            return "weights of 1"
        return f"every vector of whole weights from 1 to {size}"

    def drawn(self, shape: Shape) -> st.SearchStrategy[tuple[Fraction, ...]]:
        return st.tuples(*[_drawn_numbers(1)] * shape.length)
