"""Losses that meet the paper's assumptions: a zero diagonal, positive costs off it, a V shape."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product
from math import comb, prod

from hypothesis.strategies import SearchStrategy

from verifier import strategies
from verifier.core import loss_conditions as conditions
from verifier.core.json_values import from_json
from verifier.core.loss import Loss
from verifier.core.terms import Term
from verifier.domains.domain import RealDomain, Shape


def _rising(length: int, min_cost: int, max_cost: int) -> Iterator[tuple[int, ...]]:
    return combinations_with_replacement(range(min_cost, max_cost + 1), length)


def _count_rising(length: int, max_cost: int) -> int:
    return comb(max_cost + length - 1, length)


@cache
def whole_losses(classes: int, max_cost: int, min_cost: int = 1) -> list[Loss]:
    """Every V-shaped loss with a zero diagonal and whole costs in this range off it."""
    rows = (
        [
            (*left[::-1], 0, *right)
            for left in _rising(y, min_cost, max_cost)
            for right in _rising(classes - 1 - y, min_cost, max_cost)
        ]
        for y in range(classes)
    )
    return [Loss(matrix) for matrix in sorted(product(*rows), key=lambda m: sum(map(sum, m)))]


def usual_losses(classes: int) -> list[Loss]:
    """Three monotone ones, and the 0-1 loss, which is not if there are three classes or more."""
    monotone = [Loss.absolute(classes), Loss.squared(classes), Loss.linear(classes, "1/3")]
    return [*monotone, Loss.zero_one(classes)]


def costs_by_difference(loss: Loss) -> list[Fraction]:
    """c(1-K), ..., c(K-1), if the loss is c(y - k)."""
    return [*loss.rows[0][:0:-1], *(row[0] for row in loss.rows)]


def _sized(shape: Shape) -> dict[str, int]:
    return {"min_classes": shape.classes, "max_classes": shape.classes}


class Losses(RealDomain[Loss]):
    """The coordinates are the costs off the diagonal, row by row. A size is the greatest cost."""

    noun = "loss"
    is_cone = True

    def rows(self, coordinates: Sequence[Term], shape: Shape) -> list[list[Term]]:
        costs = iter(coordinates)
        labels = range(shape.classes)
        return [[0 if k == y else next(costs) for k in labels] for y in labels]

    def dimension(self, shape: Shape) -> int:
        return shape.classes * (shape.classes - 1)

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        return conditions.standing_assumptions(self.rows(coordinates, shape))

    def build(self, coordinates: Sequence[Fraction], shape: Shape) -> Loss:
        return Loss(self.rows(coordinates, shape))

    def coordinates(self, value: Loss) -> list[Fraction]:
        return [cost for y, row in enumerate(value.rows) for k, cost in enumerate(row) if k != y]

    def listed(self, shape: Shape, size: int) -> list[Loss]:
        return whole_losses(shape.classes, size)

    def count(self, shape: Shape, size: int) -> int:
        return prod(_count_rising(length, size) for length in range(shape.classes)) ** 2

    def usual(self, shape: Shape) -> list[Loss]:
        return [loss for loss in usual_losses(shape.classes) if self.contains(loss, shape)]

    def family(self, size: str) -> str:
        if size == "1":
            return "the usual losses"
        return f"the usual losses, and every {self.noun} with whole costs up to {size}"

    def drawn(self, shape: Shape) -> SearchStrategy[Loss]:
        # Past three classes few losses are monotone, and many a premise asks for one that is.
        return strategies.v_shaped_losses(**_sized(shape)) | MonotoneLosses().drawn(shape)

    def read(self, stored: object) -> Loss:
        return from_json(stored, Loss)


class MonotoneLosses(Losses):
    noun = "monotone loss"

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        yield from super().premises(coordinates, shape)
        yield from conditions.condition_7(self.rows(coordinates, shape))

    def listed(self, shape: Shape, size: int) -> list[Loss]:
        return [loss for loss in super().listed(shape, size) if loss.is_monotone()]

    def drawn(self, shape: Shape) -> SearchStrategy[Loss]:
        return strategies.monotone_losses(**_sized(shape)) | ConvexLosses().drawn(shape)


class ConvexLosses(Losses):
    """c(y - k) with c convex. The coordinates are c(1-K), ..., c(K-1), without c(0)."""

    noun = "convex loss c(y - k)"

    def _costs(self, coordinates: Sequence[Term], shape: Shape) -> list[Term]:
        middle = shape.classes - 1
        return [*coordinates[:middle], 0, *coordinates[middle:]]

    def rows(self, coordinates: Sequence[Term], shape: Shape) -> list[list[Term]]:
        return conditions.rows_by_difference(self._costs(coordinates, shape))

    def dimension(self, shape: Shape) -> int:
        return 2 * (shape.classes - 1)

    def premises(self, coordinates: Sequence[Term], shape: Shape) -> Iterator[Term]:
        yield from (cost > 0 for cost in coordinates)
        yield from (bend >= 0 for bend in conditions.bends(self._costs(coordinates, shape)))

    def coordinates(self, value: Loss) -> list[Fraction]:
        costs = costs_by_difference(value)
        del costs[value.classes - 1]
        return costs

    def listed(self, shape: Shape, size: int) -> list[Loss]:
        sides = product(_rising(shape.classes - 1, 1, size), repeat=2)
        costs = ([*map(Fraction, (*left[::-1], *right))] for left, right in sides)
        return [self.build(own, shape) for own in costs if all(self.premises(own, shape))]

    def count(self, shape: Shape, size: int) -> int:
        return _count_rising(shape.classes - 1, size) ** 2

    def drawn(self, shape: Shape) -> SearchStrategy[Loss]:
        return strategies.convex_losses(**_sized(shape))
