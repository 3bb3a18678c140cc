"""`f()` gives an ordinal classifier with `fit`, `predict` and `predict_proba`, monotone or not."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Protocol

import numpy as np
from hypothesis import strategies as st

from verifier.conformance.contract import (
    Call,
    Check,
    Contract,
    Drawn,
    random_cases,
    small_cases,
    stability,
)
from verifier.conformance.contracts.estimator import Model
from verifier.conformance.ordinal_cases import OrdinalCase
from verifier.conformance.ordinal_inputs import OrdinalInputs
from verifier.conformance.ordinal_tables import is_clearly_separated
from verifier.core.exact import Array


class Classifier(Model, Protocol):
    def predict_proba(self, X: Array, /) -> object: ...


def _fit_and_ask(
    make: Callable[[], Classifier], X: Array, y: Array, X_new: Array
) -> dict[str, object]:
    model = make()
    model.fit(X, y)
    return {
        "classes": getattr(model, "classes_", None),
        "predictions": model.predict(X_new),
        "probabilities": model.predict_proba(X_new),
    }


def _snippet_lines(arguments: Sequence[str], options: Sequence[str]) -> list[str]:
    return [
        "model = f()",
        "model.fit(X, y)",
        'print(getattr(model, "classes_", None))',
        "print(model.predict(X_new))",
        "print(model.predict_proba(X_new))",
    ]


def _small(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    """Every way to put two or three classes on up to four points of a line."""
    for size in (2, 3, 4):
        for y in product((1, 2, 3), repeat=size):
            if set(y) in ({1, 2}, {1, 2, 3}):
                yield inputs.from_table(np.arange(size), y)


def _drawn(inputs: OrdinalInputs) -> Drawn:
    def maker(extra_rows: list[int], width: int) -> Callable[[], OrdinalCase]:
        fewest = max(width + 2, inputs.supports.min_rows // len(extra_rows) + 1)
        return partial(inputs.overlapping, [fewest + extra for extra in extra_rows], width)

    extra_rows = st.lists(st.integers(0, 20), min_size=2, max_size=6)
    widths = st.integers(1, min(4, inputs.most_features))
    return Drawn(st.builds(maker, extra_rows, widths), examples=16)


def _usual(inputs: OrdinalInputs, classes: int = 4) -> OrdinalCase:
    return inputs.overlapping(inputs.even_counts(classes), inputs.width())


def _both_kinds(inputs: OrdinalInputs, classes: int) -> Iterator[OrdinalCase]:
    yield _usual(inputs, classes)
    yield inputs.separated(classes, inputs.width())


def _class_order(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    for classes in (2, 3, 4, 5):
        case = inputs.separated(classes, inputs.width())
        if is_clearly_separated(case.X, case.y):
            # Highest first, for a model that numbers the classes as it meets them.
            yield case.with_rows(np.argsort(-case.y, kind="stable"))


def _row_order(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    for classes in (2, 3, 4):
        case = inputs.crowded(classes, inputs.width())
        yield replace(case, second_order=inputs.rng.permutation(case.size))
        by_class = case.with_rows(np.argsort(case.y, kind="stable"))
        yield replace(by_class, second_order=np.arange(case.size)[::-1])


def _rare_classes(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    """Thresholds that are not kept in order cross around a rare class."""
    for classes, rare in ((3, [1]), (4, [1, 2]), (5, [2]), (5, [1, 3]), (3, [0]), (3, [2])):
        counts = inputs.even_counts(classes - len(rare))
        for place in rare:
            counts.insert(place, 1)
        yield inputs.overlapping(counts, inputs.width())


def _many_classes(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    """From 10 up, labels sort differently as text."""
    yield from _both_kinds(inputs, 10)
    yield from _both_kinds(inputs, 12)


def _relabelled(inputs: OrdinalInputs, *label_sets: Sequence[int]) -> Iterator[OrdinalCase]:
    for labels in label_sets:
        for case in _both_kinds(inputs, len(labels)):
            yield replace(case, y=np.array(labels)[case.y - 1])


def _shifted_labels(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    return _relabelled(inputs, (0, 1, 2), (3, 4, 5, 6), (-2, -1, 0, 1, 2), (8, 9, 10, 11))


def _label_gaps(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    return _relabelled(inputs, (1, 2, 4), (1, 3, 4, 5), (1, 5, 10, 20))


def _far_rows(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    """Thresholds with slopes of their own cross somewhere, and exponentials overflow."""
    distances = [3.0, 10.0, 30.0, 100.0, 1e3, 1e4]
    if inputs.supports.extremes:
        distances.append(1e30)
    for classes in (3, 4, 5, 6):
        width = min(classes - 2, inputs.most_features)
        case = inputs.overlapping(inputs.even_counts(classes), width)
        # Many, since a crossing shows only in a direction that leaves the classes in doubt.
        directions = inputs.rng.uniform(-1, 1, (32, width)).round(2)
        yield replace(case, probes=np.vstack([far * directions for far in distances]))


def _scales(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    for change in (lambda X: X / 1000, lambda X: X * 1000, lambda X: X + 100):
        yield _usual(inputs).mapped(change)


def _few(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    return (_usual(inputs, classes) for classes in (2, 3, 4))


def _large(inputs: OrdinalInputs) -> Iterator[OrdinalCase]:
    for rows, classes, width in ((2_000, 5, 8), (20_000, 4, 2)):
        count = min(max(rows, inputs.supports.min_rows), inputs.supports.max_rows) // classes
        yield inputs.overlapping([count] * classes, min(width, inputs.most_features))


CONTRACT = Contract(
    name="ordinal-model",
    demand="gives valid classes, predictions and probabilities",
    source="The definition of a distribution on ordered classes",
    case=OrdinalCase,
    inputs=OrdinalInputs,
    checks=(
        small_cases(_small),
        random_cases(_drawn),
        Check(
            "class-order",
            "that never reverse clearly separated classes",
            _class_order,
            needs="separable_data",
        ),
        Check(
            "row-order",
            "that do not depend on the order of the rows",
            _row_order,
            needs="deterministic",
        ),
        Check("rare-classes", "when some classes have few rows", _rare_classes),
        Check("many-classes", "with ten classes or more", _many_classes),
        Check(
            "shifted-labels",
            "when the lowest label is not 1",
            _shifted_labels,
            needs="shifted_labels",
        ),
        Check("label-gaps", "when the labels skip numbers", _label_gaps, needs="label_gaps"),
        Check("far-rows", "far from the training rows", _far_rows),
        Check("scales", "on tiny, huge and shifted features", _scales),
        stability(_few),
        Check("large-cases", "on large inputs", _large),
    ),
    call=Call(_fit_and_ask, _snippet_lines),
)
