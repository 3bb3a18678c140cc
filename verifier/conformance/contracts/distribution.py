"""`f(X, y, K)` gives stochastically ordered class probabilities, with a row for each row of X."""

from dataclasses import dataclass
from typing import Self

from verifier.conformance.case import Arguments
from verifier.conformance.contract import Contract
from verifier.conformance.judging import Demands, Precision, Rules, certify
from verifier.conformance.order_rules import are_close, is_monotone
from verifier.conformance.row_cases import RowsCase
from verifier.conformance.row_checks import EMPTY_INPUT, ON_LABELS
from verifier.conformance.row_inputs import RowInputs
from verifier.conformance.stored_input import StoredInput
from verifier.conformance.supports import Supports
from verifier.core.exact import Array
from verifier.core.loss import class_count
from verifier.solvers.multiple import multiple_isotonic_regression


@dataclass(frozen=True, eq=False, kw_only=True)
class DistributionCase(RowsCase):
    classes: int

    @classmethod
    def read(cls, stored: StoredInput) -> Self:
        X = stored.matrix("X")
        classes = class_count(stored.value("K", int))
        return cls(
            X=X,
            y=stored.labels("y", len(X), classes),
            classes=classes,
            increasing=stored.option("increasing", default=True),
        )

    def arguments(self) -> Arguments:
        return {"X": self.X, "y": self.y, "K": self.classes}

    def demands(self, precision: Precision) -> Demands:
        X = self.oriented(self.X)
        fit = multiple_isotonic_regression(X, self.y, classes=self.classes)
        certify(fit.certificate)
        slack = precision.slack(self.size, self.classes)

        def rules(answer: Array) -> Rules:
            yield "probabilities must not be negative", (answer >= -slack).all()
            yield "each row must add up to 1", (abs(answer.sum(axis=1) - 1) <= slack).all()
            tails = answer[:, ::-1].cumsum(axis=1).T
            are_ordered = all(is_monotone(X, tail, slack) for tail in tails)
            yield "the rows must be stochastically ordered", are_ordered
            if precision.exact:
                is_exact = are_close(answer, fit.probabilities, slack)
                yield "the probabilities must be those of multiple isotonic regression", is_exact

        return Demands(fit.probabilities, (self.size, self.classes), rules)


class DistributionInputs(RowInputs[DistributionCase]):
    def case(self, X: Array, y: Array, classes: int) -> DistributionCase:
        return DistributionCase(X=X, y=y, classes=classes)

    @classmethod
    def left_out(cls, supports: Supports) -> list[str]:
        parts = super().left_out(supports)
        if not supports.exact:
            parts.append("equality with multiple isotonic regression")
        return parts


CONTRACT = Contract(
    name="distribution",
    demand="returns stochastically ordered distributions",
    source="Kotłowski and Słowiński, equations (12), (13) and Theorem 5",
    case=DistributionCase,
    inputs=DistributionInputs,
    checks=(*ON_LABELS, EMPTY_INPUT),
)
