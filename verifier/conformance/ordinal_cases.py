"""The cases of `ordinal-model`: one fit, or two fits of the same rows in different orders."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from verifier.conformance.case import FIRST, SECOND
from verifier.conformance.judging import JsonDemands, Precision, Rules
from verifier.conformance.ordinal_rules import (
    Reading,
    class_order_rules,
    row_order_rules,
    valid_outputs,
)
from verifier.conformance.ordinal_tables import classes_overlap, is_clearly_separated, is_trainable
from verifier.conformance.row_cases import PredictionCase
from verifier.conformance.stored_input import StoredInput
from verifier.conformance.supports import Supports
from verifier.core.errors import require
from verifier.core.exact import Array
from verifier.core.json_object import JsonObject
from verifier.core.loss import MAX_CLASSES
from verifier.core.ranks import dense_ranks


@dataclass(frozen=True, eq=False, kw_only=True)
class OrdinalCase(PredictionCase):
    label_fields: ClassVar[tuple[str, ...]] = ("y", "second_order")
    lowest_label: ClassVar[int] = -MAX_CLASSES

    # If given, a second model gets the rows `X[second_order]`.
    second_order: Array | None = None

    @classmethod
    def read(cls, stored: StoredInput) -> Self:
        case = super().read(stored)
        require(case.increasing, "this contract has no decreasing fit")
        if "second_order" in stored.fields:
            order = stored.value("second_order", list[int])
            require(sorted(order) == list(range(case.size)), "second_order must have each row once")
            case = replace(case, second_order=np.array(order))
        flaw = case.flaw()
        require(flaw is None, str(flaw))
        return case

    def flaw(self) -> str | None:
        """Why the contract does not cover this input, if it does not."""
        if not is_trainable(self.X, self.y):
            return "a model needs two classes, and features that are independent"
        if self.second_order is None:
            return None
        if len(self.probes) > 0:
            return "two models are compared only at their training rows"
        if not classes_overlap(self.X, self.y):
            return "two models are compared only if the classes overlap"
        return None

    def fits(self, supports: Supports) -> bool:
        # Tight limits on the size can leave too few rows for the features.
        return super().fits(supports) and self.flaw() is None

    def to_json(self) -> JsonObject:
        if self.second_order is None:
            return super().to_json()
        return super().to_json() | {"second_order": self.second_order.tolist()}

    def requests(self) -> list[Self]:
        if self.second_order is None:
            return [self]
        first = replace(self, second_order=None)
        return [first, first.with_rows(self.second_order)]

    def demands(self, precision: Precision) -> JsonDemands:
        def outputs_in(received: object) -> Reading:
            # Each class may add a rounding to the sum of a row.
            slack = precision.model_slack(terms=len(np.unique(self.y)))
            return valid_outputs(received, self.y, len(self.points), slack)

        def rules(received: object) -> Rules:
            if self.second_order is None:
                outputs = yield from outputs_in(received)
                if is_clearly_separated(self.X, self.y):
                    yield from class_order_rules(outputs, self.y)
                return
            answers = received if isinstance(received, dict) else {}
            first = yield from outputs_in(answers.get(FIRST))
            second = yield from outputs_in(answers.get(SECOND))
            yield from row_order_rules(first, second, self.second_order, precision.tolerance)

        return JsonDemands(rules)

    def needs(self) -> set[str]:
        classes = np.unique(self.y)
        uses = {
            "two_classes": len(classes) == 2,
            "shifted_labels": classes[0] != 1,
            "label_gaps": (np.diff(classes) > 1).any(),
            "separable_data": not classes_overlap(self.X, self.y),
        }
        return super().needs() | {feature for feature, is_used in uses.items() if is_used}

    def with_rows(self, kept: Array) -> Self:
        case = super().with_rows(kept)
        if self.second_order is None:
            return case
        second_places = np.argsort(self.second_order)
        return replace(case, second_order=np.argsort(second_places[kept]))

    def with_plain_labels(self) -> Self:
        return replace(self, y=1 + dense_ranks(self.y))

    def simpler(self) -> Iterator[Self]:
        return (case for case in self._candidates() if case.flaw() is None)

    def _candidates(self) -> Iterator[Self]:
        # Rows that are dropped blindly seldom leave the classes separated, or overlapping.
        fewer_classes = [self.with_rows(self.y != label) for label in np.unique(self.y)]
        plain = self.with_plain_labels()
        if np.array_equal(plain.y, self.y):
            # The labels get gaps only if the fault goes away without them.
            yield from (case.with_plain_labels() for case in fewer_classes)
            yield from fewer_classes
            yield from (case.with_plain_labels() for case in super().simpler())
        else:
            yield plain
            yield from fewer_classes
            yield from super().simpler()
