"""How much of each domain the catalogue lists in each profile."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from verifier.core.loss import Loss
from verifier.core.loss_conditions import rows_by_difference
from verifier.domains.domain import Shape
from verifier.domains.losses import MonotoneLosses, usual_losses, whole_losses
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.settings import Settings

# For each grid level, the greatest cost at each number of classes.
_MAX_COSTS = ({2: 2, 3: 2}, {2: 3, 3: 3}, {2: 5, 3: 4, 4: 2})
_DENOMINATORS = (3, 4, 6)


@cache
def monotone_three_class_losses() -> list[Loss]:
    return MonotoneLosses().listed(Shape(3), 3)


def loss_grid(settings: Settings, min_cost: int = 1) -> Scope[Loss]:
    limits = _MAX_COSTS[settings.grid_level]
    ranges = ", ".join(f"up to {cost} at K = {classes}" for classes, cost in limits.items())
    return Scope(
        f"every V-shaped loss with whole costs from {min_cost}: {ranges}",
        lambda: (loss for size in limits.items() for loss in whole_losses(*size, min_cost)),
    )


def each_loss(settings: Settings, min_cost: int = 1) -> Scope[Case]:
    grid = loss_grid(settings, min_cost)
    return Scope(grid.description, lambda: ({"loss": loss} for loss in grid.items()))


def difference_losses(settings: Settings) -> Scope[Case]:
    most = 3 + settings.grid_level

    def cases() -> Iterator[Case]:
        for classes in (2, 3):
            for sides in product(range(1, most + 1), repeat=2 * classes - 2):
                costs = [*sides[: classes - 1], 0, *sides[classes - 1 :]]
                yield {"loss": Loss(rows_by_difference(costs))}

    return Scope(f"every c with whole values up to {most}, for K = 2 and 3", cases)


def grid_denominator(settings: Settings) -> int:
    return _DENOMINATORS[settings.grid_level]


def named_losses(max_classes: int) -> Scope[Loss]:
    """Losses in common use, with the 0-1 loss as one that is not monotone."""
    return Scope(
        f"the absolute, squared, linear (α = 1/3) and 0-1 losses for K = 2 to {max_classes}",
        lambda: (loss for classes in range(2, max_classes + 1) for loss in usual_losses(classes)),
    )
