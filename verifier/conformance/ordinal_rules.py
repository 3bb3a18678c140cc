"""What any ordinal classifier owes of its classes, predictions and probabilities."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from verifier.conformance.judging import Rule, Rules, numbers_in
from verifier.core.exact import Array

# In classes. A weak model may wobble by less, and two classes that are swapped fall by more.
_CLEAR_FALL = 0.25
# Optimisers stop near the maximum, at a point that rounding moves.
_CONVERGED = 0.01
# In classes. Under a half, the likeliest class is also the median and the rounded mean.
_SETTLED = 0.4


@dataclass(frozen=True)
class Outputs:
    """Of one model. They are valid, and have a row for each row that it was asked about."""

    classes: Array
    predictions: Array
    probabilities: Array

    @property
    def places(self) -> Array:
        return np.arange(len(self.classes))


# Yields rules, and returns the outputs if all of them were kept.
type Reading = Generator[Rule, None, Outputs]


def valid_outputs(received: object, y: Array, rows: int, slack: float) -> Reading:
    parts = received if isinstance(received, dict) else {}
    has_parts = {"predictions", "probabilities"} <= parts.keys()
    yield "the answer must have predictions and probabilities", has_parts

    probabilities = yield from numbers_in(parts["probabilities"], "the probabilities")
    is_table = probabilities.ndim == 2 and len(probabilities) == rows
    yield "the probabilities must have a row for each row", is_table
    columns = probabilities.shape[1]
    if parts.get("classes") is None:
        classes = _implied_classes(y, columns)
    else:
        classes = yield from _stated_classes(parts["classes"], y)
    yield "the probabilities must have a column for each class", columns == len(classes)
    yield "every probability must be finite", np.isfinite(probabilities).all()
    yield "probabilities must not be negative", (probabilities >= -slack).all()
    yield "each row must add up to 1", (abs(probabilities.sum(axis=1) - 1) <= slack).all()

    predictions = yield from numbers_in(parts["predictions"], "the predictions")
    yield "there must be a prediction for each row", predictions.shape in ((rows,), (rows, 1))
    yield "every prediction must be one of the classes", np.isin(predictions, classes).all()
    return Outputs(classes, predictions.ravel(), probabilities)


def _stated_classes(stated: object, y: Array) -> Generator[Rule, None, Array]:
    classes = yield from numbers_in(stated, "the classes")
    is_complete = classes.ndim == 1 and np.isin(y, classes).all()
    yield "the classes must include every training label", is_complete
    are_in_order = np.isfinite(classes).all() and (np.diff(classes) > 0).all()
    yield "the classes must be in rising order", are_in_order
    return classes


def _implied_classes(y: Array, columns: int) -> Array:
    """A model that does not say has the labels that it saw, or else every whole number up to the
    highest, from the lowest, from 1 or from 0. The number of columns tells which."""
    seen = np.unique(y)
    start = seen[-1] + 1 - columns
    if start <= seen[0] and start in (seen[0], 1, 0):
        return np.arange(start, seen[-1] + 1)
    return seen


def class_order_rules(outputs: Outputs, y: Array) -> Rules:
    """For clearly separated classes. A model need not tell them apart, but if it does, it must not
    take a higher one for a lower."""
    follow = "follow the order of clearly separated classes"
    likely_places = outputs.probabilities @ outputs.places
    yield f"the probabilities must {follow}", _never_falls(likely_places, y)
    predicted_places = np.searchsorted(outputs.classes, outputs.predictions)
    yield f"the predictions must {follow}", _never_falls(predicted_places, y)


def _never_falls(places: Array, y: Array) -> bool:
    """On average over the training rows of each class, which come first."""
    means = np.array([places[: len(y)][y == label].mean() for label in np.unique(y)])
    return bool((np.maximum.accumulate(means) - means <= _CLEAR_FALL).all())


def row_order_rules(first: Outputs, second: Outputs, order: Array, tolerance: float) -> Rules:
    """The second model was trained on, and asked about, the first one's rows taken in `order`."""
    same_classes = np.array_equal(first.classes, second.classes)
    yield "the order of the rows must not change the classes", same_classes
    probabilities = first.probabilities[order]
    are_close = abs(probabilities - second.probabilities) <= _CONVERGED + tolerance
    yield "the order of the rows must not change the probabilities", are_close.all()
    # Elsewhere two classes may tie, and rounding may then choose either.
    distances = abs(first.places - probabilities.argmax(axis=1, keepdims=True))
    is_settled = (probabilities * distances).sum(axis=1) < _SETTLED
    agree = first.predictions[order] == second.predictions
    yield "the order of the rows must not change a clear prediction", agree[is_settled].all()
