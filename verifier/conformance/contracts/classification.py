"""`f(X, y, loss_matrix)` gives any monotone labelling of least total loss."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from verifier.conformance.case import Arguments
from verifier.conformance.contract import Contract
from verifier.conformance.judging import Demands, Precision, Rules, certify, fractions
from verifier.conformance.loss_matrices import LossInputs, read_loss_matrix
from verifier.conformance.order_rules import label_rules
from verifier.conformance.row_cases import RowsCase
from verifier.conformance.row_checks import EMPTY_INPUT, ON_LABELS
from verifier.conformance.row_inputs import RowInputs
from verifier.conformance.stored_input import StoredInput
from verifier.core.exact import Array
from verifier.solvers.classification import isotonic_classification


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassificationCase(RowsCase):
    loss_matrix: Array
    # Only a search needs to know it, so a witness does not store it.
    loss_kind: str = "v-shaped"

    @classmethod
    def read(cls, stored: StoredInput) -> Self:
        X = stored.matrix("X")
        loss_matrix = read_loss_matrix(stored)
        return cls(
            X=X,
            y=stored.labels("y", len(X), classes=len(loss_matrix)),
            loss_matrix=loss_matrix,
            increasing=stored.option("increasing", default=True),
        )

    def arguments(self) -> Arguments:
        return {"X": self.X, "y": self.y, "loss_matrix": self.loss_matrix}

    def demands(self, precision: Precision) -> Demands:
        X = self.oriented(self.X)
        costs = fractions(self.loss_matrix)
        fit = isotonic_classification(X, self.y, costs)
        certify(fit.certificate)

        def rules(answer: Array) -> Rules:
            yield from label_rules(X, answer, len(costs))
            counts = np.zeros(costs.shape, dtype=np.int64)
            np.add.at(counts, (self.y - 1, answer.astype(np.int64) - 1), 1)
            total_loss = (counts * costs).sum()
            yield "the total loss must be the least possible", total_loss == fit.total_loss

        return Demands(fit.least, self.y.shape, rules)

    def needs(self) -> set[str]:
        return super().needs() | {self.loss_kind}

    def mirrored(self) -> Self:
        y = len(self.loss_matrix) + 1 - self.y
        return replace(self, X=-self.X, y=y, loss_matrix=self.loss_matrix[::-1, ::-1])


class ClassificationInputs(LossInputs, RowInputs[ClassificationCase]):
    def case(self, X: Array, y: Array, classes: int) -> ClassificationCase:
        kind = self.next_loss_kind()
        loss_matrix = self.loss_matrix(kind, classes)
        return ClassificationCase(X=X, y=y, loss_matrix=loss_matrix, loss_kind=kind)


CONTRACT = Contract(
    name="classification",
    demand="returns a monotone labelling of least total loss",
    source="Kotłowski and Słowiński, problem (15) and Theorem 10",
    case=ClassificationCase,
    inputs=ClassificationInputs,
    checks=(*ON_LABELS, EMPTY_INPUT),
)
