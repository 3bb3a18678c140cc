"""Ready checks for statements about labelled orders."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, wraps

from hypothesis import strategies as st

from verifier import strategies
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.core.sample import Batch, Sample
from verifier.domains.domain import Shape
from verifier.domains.orders import Samples, labellings
from verifier.engines.check import Check
from verifier.engines.exhaustive import OrderSweep
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding, Predicate
from verifier.engines.random import Random
from verifier.engines.settings import Settings


def two_label_points(settings: Settings) -> int:
    return settings.two_label_points


def three_label_points(settings: Settings) -> int:
    return settings.three_label_points


def modest_points(settings: Settings) -> int:
    """For side statements whose predicates are slow."""
    return min(settings.three_label_points, 5)


def small_points(settings: Settings) -> int:
    """For predicates that take labellings one at a time, and so cost far more for each."""
    return min(max(3, settings.three_label_points - 1), 5)


def on_two_labels(predicate: Predicate) -> Predicate:
    """The predicate of `sample`, with the premise that the labels are 0 and 1."""

    @wraps(predicate)
    def restricted(sample: Batch) -> Finding:
        return predicate(sample) if sample.label_range == range(2) else NOT_APPLICABLE

    return restricted


def two_label_checks(
    also: str = "", points: Callable[[Settings], int] = two_label_points
) -> tuple[Check, ...]:
    """For a predicate of `sample`, with the labels 0 and 1. `also` names what it ranges over."""
    samples = Samples(first_label=0).drawn(Shape(2, max_points=9))
    return (
        OrderSweep(
            points,
            lambda order: ({"sample": batch} for batch in labellings(order, 2, first_label=0)),
            f"every labelling with 0 and 1{also}",
        ),
        Random(
            samples.map(lambda sample: {"sample": sample}),
            f"a preorder of up to 9 points with the labels 0 and 1{also}",
        ),
    )


def many_label_checks(
    also: str = "", points: Callable[[Settings], int] = three_label_points
) -> tuple[Check, ...]:
    """For a predicate of `sample`, with labels from 1 to K."""
    samples = strategies.labelled_samples(max_size=6, min_classes=3, max_classes=5)
    return (
        OrderSweep(
            points,
            lambda order: ({"sample": batch} for batch in labellings(order, 3)),
            f"every labelling with three classes{also}",
        ),
        Random(
            samples.map(lambda sample: {"sample": sample}),
            f"a preorder of up to 6 points with 3 to 5 classes{also}",
        ),
    )


def sweep_with_losses(
    losses: Callable[[], Sequence[Loss]],
    description: str,
    points: Callable[[Settings], int] = three_label_points,
    ties: bool = True,
) -> OrderSweep:
    """For a predicate of `sample` and `loss`, on three classes."""

    def cases(order: Preorder) -> Iterator[Case]:
        return ({"sample": b, "loss": loss} for loss in losses() for b in labellings(order, 3))

    return OrderSweep(points, cases, f"every labelling with three classes; {description}", ties)


@cache  # building a strategy takes longer than drawing from it
def with_classes(
    losses: Callable[..., st.SearchStrategy[Loss]], classes: int
) -> st.SearchStrategy[Loss]:
    return losses(min_classes=classes, max_classes=classes)


def random_with_losses(losses: Callable[..., st.SearchStrategy[Loss]], description: str) -> Random:
    """For a predicate of `sample` and `loss`. `losses` takes `min_classes` and `max_classes`."""

    def with_loss(sample: Sample) -> st.SearchStrategy[Case]:
        fitting = with_classes(losses, sample.classes)
        return fitting.map(lambda loss: {"sample": sample, "loss": loss})

    samples = strategies.labelled_samples(max_size=6, min_classes=3, max_classes=4)
    return Random(
        samples.flatmap(with_loss),
        f"a preorder of up to 6 points with 3 or 4 classes; {description}",
    )
