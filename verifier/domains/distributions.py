"""Distributions over the classes: alone, in a dominating pair, or at each point of an order.

The coordinates of one are its tails P(y ≥ k) for k = 2..K. Rounding those keeps both the total
and dominance. A size is a common denominator of the probabilities.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, pairwise, product
from math import comb
from typing import NamedTuple

from hypothesis import strategies as st

from verifier import strategies
from verifier.core.distribution import Conditionals, Distribution
from verifier.core.json_values import entry, from_json
from verifier.core.order import Preorder
from verifier.core.terms import Term
from verifier.domains.domain import RealDomain, Shape
from verifier.domains.orders import OrderedDomain


class DominatingPair(NamedTuple):
    """Two distributions, of which `upper` stochastically dominates `lower`."""

    lower: Distribution
    upper: Distribution


@cache
def grid_distributions(classes: int, denominator: int) -> list[Distribution]:
    """Every distribution whose probabilities are multiples of 1/denominator."""
    cuts = combinations_with_replacement(range(denominator + 1), classes - 1)
    counts = ([high - low for low, high in pairwise((0, *cut, denominator))] for cut in cuts)
    return [Distribution.from_counts(row) for row in sorted(counts, key=lambda row: -max(row))]


@cache
def grid_pairs(classes: int, denominator: int) -> list[DominatingPair]:
    pairs = product(grid_distributions(classes, denominator), repeat=2)
    return [DominatingPair(lower, upper) for lower, upper in pairs if upper.dominates(lower)]


def _each_tails(coordinates: Sequence[Term], shape: Shape) -> list[Sequence[Term]]:
    step = shape.classes - 1
    return [coordinates[start : start + step] for start in range(0, len(coordinates), step)]


def _dominance(lower: Sequence[Term], upper: Sequence[Term]) -> Iterator[Term]:
    return (low <= high for low, high in zip(lower, upper, strict=True))


class Distributions(RealDomain[Distribution]):
    noun = "distribution"
    is_nested = False

    def probabilities(self, coordinates: Sequence[Term]) -> list[Term]:
        return [tail - following for tail, following in pairwise([1, *coordinates, 0])]

    def dimension(self, shape: Shape) -> int:
        return shape.classes - 1

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        return (probability >= 0 for probability in self.probabilities(coordinates))

    def build(self, coordinates: Sequence[Fraction], shape: Shape) -> Distribution:
        return Distribution(self.probabilities(coordinates))

    def coordinates(self, value: Distribution) -> list[Fraction]:
        return value.at_least

    def listed(self, shape: Shape, size: int) -> list[Distribution]:
        return grid_distributions(shape.classes, size)

    def count(self, shape: Shape, size: int) -> int:
        return comb(size + shape.classes - 1, size)

    def family(self, size: str) -> str:
        return f"every {self.noun} with a common denominator up to {size}"

    def drawn(self, shape: Shape) -> st.SearchStrategy[Distribution]:
        return strategies.distributions(min_classes=shape.classes, max_classes=shape.classes)

    def read(self, stored: object) -> Distribution:
        return from_json(stored, Distribution)


_ONE = Distributions()


class DominatingPairs(RealDomain[DominatingPair]):
    noun = "dominating pair"
    is_nested = False

    def dimension(self, shape: Shape) -> int:
        return 2 * _ONE.dimension(shape)

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        lower, upper = _each_tails(coordinates, shape)
        yield from _ONE.premises(lower, shape)
        yield from _ONE.premises(upper, shape)
        yield from _dominance(lower, upper)

    def build(self, coordinates: Sequence[Fraction], shape: Shape) -> DominatingPair:
        lower, upper = _each_tails(coordinates, shape)
        return DominatingPair(_ONE.build(lower, shape), _ONE.build(upper, shape))

    def coordinates(self, value: DominatingPair) -> list[Fraction]:
        return [*value.lower.at_least, *value.upper.at_least]

    def listed(self, shape: Shape, size: int) -> list[DominatingPair]:
        return grid_pairs(shape.classes, size)

    def count(self, shape: Shape, size: int) -> int:
        return _ONE.count(shape, size) ** 2

    def family(self, size: str) -> str:
        return f"every {self.noun} with a common denominator up to {size}"

    def drawn(self, shape: Shape) -> st.SearchStrategy[DominatingPair]:
        pairs = strategies.dominating_pairs(min_classes=shape.classes, max_classes=shape.classes)
        return pairs.map(DominatingPair._make)

    def write(self, value: DominatingPair) -> object:
        return {"lower": _ONE.write(value.lower), "upper": _ONE.write(value.upper)}

    def read(self, stored: object) -> DominatingPair:
        return DominatingPair(_ONE.read(entry(stored, "lower")), _ONE.read(entry(stored, "upper")))


@dataclass(frozen=True)
class AnyConditionals(OrderedDomain[Conditionals], RealDomain[Conditionals]):
    noun = "choice of distributions"
    is_nested = False

    def order_of(self, value: Conditionals) -> Preorder:
        return value.order

    def dimension(self, shape: Shape) -> int:
        return shape.length * _ONE.dimension(shape)

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        for tails in _each_tails(coordinates, shape):
            yield from _ONE.premises(tails, shape)

    def build(self, coordinates: Sequence[Fraction], shape: Shape) -> Conditionals:
        at_points = [_ONE.build(tails, shape) for tails in _each_tails(coordinates, shape)]
        return Conditionals(self.on(shape), at_points)

    def coordinates(self, value: Conditionals) -> list[Fraction]:
        return [tail for distribution in value.distributions for tail in distribution.at_least]

    def listed(self, shape: Shape, size: int) -> Iterator[Conditionals]:
        order = self.on(shape)
        choices = product(_ONE.listed(shape, size), repeat=order.size)
        return (Conditionals(order, at_points) for at_points in choices)

    def count(self, shape: Shape, size: int) -> int:
        return int(_ONE.count(shape, size) ** shape.length)

    def family(self, size: str) -> str:
        return f"every {self.noun} with a common denominator up to {size}"

    def drawn(self, shape: Shape) -> st.SearchStrategy[Conditionals]:
        def on(order: Preorder) -> st.SearchStrategy[Conditionals]:
            at_points = st.tuples(*[_ONE.drawn(shape)] * order.size)
            return st.builds(Conditionals, st.just(order), at_points)

        # Few of the first kind are monotone, and many a premise asks for that.
        return self.drawn_orders(shape).flatmap(on) | MonotoneChoices(self.ties).drawn(shape)

    def read(self, stored: object) -> Conditionals:
        return from_json(stored, Conditionals)


class MonotoneChoices(AnyConditionals):
    noun = "monotone choice of distributions"

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        yield from super().premises(coordinates, shape)
        tails = _each_tails(coordinates, shape)
        for lower, upper in self.on(shape).edges.tolist():
            yield from _dominance(tails[lower], tails[upper])

    def listed(self, shape: Shape, size: int) -> Iterator[Conditionals]:
        return filter(Conditionals.is_monotone, super().listed(shape, size))

    def drawn(self, shape: Shape) -> st.SearchStrategy[Conditionals]:
        return strategies.monotone_distributions(
            self.drawn_orders(shape), min_classes=shape.classes, max_classes=shape.classes
        )
