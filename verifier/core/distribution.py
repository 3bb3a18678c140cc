"""Distributions over the classes 1..K, and stochastic dominance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Self

from verifier.core.errors import InputError
from verifier.core.exact import Numbers, listed, rational, shown
from verifier.core.loss import literal
from verifier.core.order import Preorder
from verifier.core.rounding import rounded_cells, simple_readings
from verifier.core.terms import Term


def tails(probabilities: Sequence[Term]) -> list[Term]:
    """P(y ≥ k) for k = 2..K, from numbers or from symbolic terms."""
    return list(accumulate(reversed(probabilities[1:])))[::-1]


@dataclass(frozen=True, init=False, repr=False)
class Distribution:
    """Exact probabilities of the classes 1..K.

    >>> Distribution([0.1, 0.5, 0.4]).dominates(Distribution([0.3, 0.3, 0.4]))
    True
    """

    probabilities: tuple[Fraction, ...]

    def __init__(self, probabilities: Numbers) -> None:
        given = listed(probabilities, "a distribution")
        exact = [rational(value, f"probability {label}") for label, value in enumerate(given, 1)]
        if sum(exact) != 1:  # as with three times the float 1/3
            for (_, at), fraction in simple_readings(rounded_cells([given])).items():
                exact[at] = fraction
        for label, value in enumerate(exact, 1):
            if value < 0:
                raise InputError(f"probability {label} is negative: {shown(value)}")
        if sum(exact) != 1:
            raise InputError(
                f"the probabilities add up to {shown(sum(exact))}, not 1; give them as fractions"
            )
        object.__setattr__(self, "probabilities", tuple(exact))

    @classmethod
    def from_counts(cls, counts: Sequence[int | Fraction]) -> Self:
        """Probabilities in proportion to `counts`."""
        exact = [rational(count, "a count") for count in counts]
        total = sum(exact)
        if total <= 0:
            raise InputError("the counts must have a positive total")
        return cls([count / total for count in exact])

    @property
    def classes(self) -> int:
        return len(self.probabilities)

    @property
    def at_least(self) -> list[Fraction]:
        """P(y ≥ k) for k = 2..K."""
        return tails(self.probabilities)

    def dominates(self, other: Distribution) -> bool:
        """Stochastic dominance (5): no P(y ≥ k) is smaller here than in `other`."""
        if self.classes != other.classes:
            raise InputError(f"cannot compare {self.classes} classes with {other.classes}")
        return all(
            mine >= theirs for mine, theirs in zip(self.at_least, other.at_least, strict=True)
        )

    def __repr__(self) -> str:
        return f"Distribution({[literal(value) for value in self.probabilities]})"


@dataclass(frozen=True, init=False)
class Conditionals:
    """A class distribution P(y | x) at each point of an order."""

    order: Preorder
    distributions: tuple[Distribution, ...]

    def __init__(self, order: Preorder, distributions: Iterable[Distribution | Numbers]) -> None:
        exact = tuple(
            item if isinstance(item, Distribution) else Distribution(item)
            for item in listed(distributions, "the distributions")
        )
        if len(exact) != order.size:
            raise InputError(f"there are {len(exact)} distributions for {order.size} points")
        if len({item.classes for item in exact}) != 1:
            raise InputError("the distributions differ in their number of classes")
        object.__setattr__(self, "order", order)
        object.__setattr__(self, "distributions", exact)

    @property
    def classes(self) -> int:
        return self.distributions[0].classes

    def is_monotone(self) -> bool:
        """Whether it is monotonically constrained (6): dominance of points carries over."""
        at = self.distributions
        return all(at[upper].dominates(at[lower]) for lower, upper in self.order.edges.tolist())
