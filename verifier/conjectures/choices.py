"""The orders and labels that the method `z3` lists, each with all real values of the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

from verifier.conjectures.frames import cases_of, count_cases, orders_of, shapes_on
from verifier.domains.parameters import Case, Parameters, Shapes
from verifier.engines.settings import Settings

# At each grid level: the most choices for one K, and the most points.
_CHOICES = (80, 300, 4_000)
_MOST_POINTS = (3, 3, 4)
# About how many numberings an order has, from one point up.
_NUMBERINGS = (1, 1.5, 3, 11)


@dataclass(frozen=True)
class Choice:
    """Values for the parameters that are not real."""

    classes: int
    shapes: Shapes
    case: Case


def listed_parameters(parameters: Parameters) -> dict[str, int]:
    return {name: 1 for name in parameters.domains if name not in parameters.real}


@dataclass(frozen=True)
class Plan:
    """The orders to list."""

    # For each K, the largest.
    points: Mapping[int, int]
    # Whether each comes in every numbering, on which a function may depend by mistake.
    is_renumbered: bool

    @classmethod
    def of(cls, parameters: Parameters, settings: Settings) -> Self:
        level = settings.grid_level
        largest = {}
        is_renumbered = True
        for classes in parameters.distinct_classes:
            count = partial(count_cases, parameters, classes, sizes=listed_parameters(parameters))
            points = min(_MOST_POINTS[level], settings.max_points or _MOST_POINTS[level])
            while points > 2 and count(points) > _CHOICES[level]:
                points -= 1
            largest[classes] = points
            numberings = _NUMBERINGS[points - 1] ** len(parameters.ordered)
            is_renumbered &= count(points) * numberings <= _CHOICES[level]
        return cls(largest, is_renumbered)

    def choices(self, parameters: Parameters) -> Iterator[Choice]:
        for classes, shapes in self._shapes(parameters):
            for case in cases_of(parameters, shapes, listed_parameters(parameters)):
                yield Choice(classes, shapes, case)

    def _shapes(self, parameters: Parameters) -> Iterator[tuple[int, Shapes]]:
        """With their K. Small orders come first, and then few classes."""
        if not parameters.ordered:
            yield from ((classes, parameters.shapes(classes)) for classes in self.points)
            return
        for size in range(1, max(self.points.values()) + 1):
            orders = orders_of(size, ties=True, renumbered=self.is_renumbered)
            for classes, most in self.points.items():
                for order in orders if size <= most else ():
                    for shapes in shapes_on(parameters, classes, order, most, self.is_renumbered):
                        yield classes, shapes
