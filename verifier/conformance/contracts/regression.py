"""`f(X, y, w)` gives the isotonic regression at each row, on the dominance order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from typing import ClassVar, Self

import numpy as np

from verifier.conformance import row_checks
from verifier.conformance.case import Arguments
from verifier.conformance.contract import Check, Contract
from verifier.conformance.judging import Demands, Precision, Rules, certify
from verifier.conformance.order_rules import are_close, fit_rules
from verifier.conformance.row_cases import RowsCase
from verifier.conformance.row_inputs import RowInputs
from verifier.conformance.stored_input import StoredInput
from verifier.core.errors import require
from verifier.core.exact import Array
from verifier.core.ranks import dense_ranks
from verifier.solvers.regression import isotonic_regression


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionCase(RowsCase):
    label_fields: ClassVar[tuple[str, ...]] = ()

    w: Array

    @classmethod
    def read(cls, stored: StoredInput) -> Self:
        X = cls.read_features(stored)
        w = stored.vector("w", len(X))
        are_weights = len(w) == 0 or (w.min() >= 0 and w.max() > 0)
        require(are_weights, "no weight may be negative, and not all zero")
        increasing = stored.option("increasing", default=True)
        return cls(X=X, y=stored.vector("y", len(X)), w=w, increasing=increasing)

    @classmethod
    def read_features(cls, stored: StoredInput) -> Array:
        return stored.matrix("X")

    def arguments(self) -> Arguments:
        return {"X": self.X, "y": self.y, "w": self.w}

    def slack(self, precision: Precision) -> float:
        return precision.slack(self.size, float(abs(self.y).max()))

    def demands(self, precision: Precision) -> Demands:
        X = self.oriented(self.X)
        fit = isotonic_regression(X, self.y, self.w)
        certify(fit.certificate)
        slack = self.slack(precision)
        # A row of weight zero may get any value that keeps the fit monotone.
        weighted = self.w > 0

        def rules(answer: Array) -> Rules:
            yield from fit_rules(X, answer, slack)
            is_least = are_close(answer[weighted], fit.values[weighted], slack)
            yield "the fit must be the least-squares one", is_least

        return Demands(fit.values, self.y.shape, rules)

    def needs(self) -> set[str]:
        features = super().needs()
        if (self.w != 1).any():
            features.add("weights")
        if (self.w == 0).any():
            features.add("zero_weights")
        return features

    def with_rows(self, kept: Array) -> Self:
        return replace(super().with_rows(kept), w=self.w[kept])

    def repeated(self, copies: Array) -> list[Self]:
        return [*super().repeated(copies), replace(self, w=copies)]

    def mirrored(self) -> Self:
        return replace(self, X=-self.X, y=-self.y)

    def simpler(self) -> Iterator[Self]:
        for case in super().simpler():
            if case.w.any():
                yield case
        if (self.w != 1).any():
            yield replace(self, w=np.ones(self.size))
        if (self.w != np.ceil(self.w)).any():
            yield replace(self, w=np.ceil(self.w))
        if (self.y != dense_ranks(self.y)).any():
            yield replace(self, y=dense_ranks(self.y))


class RegressionInputs(RowInputs[RegressionCase]):
    def case(self, X: Array, y: Array, classes: int) -> RegressionCase:
        return RegressionCase(X=X, y=y, w=np.ones(len(y)))

    def trend(self, size: int, width: int, noise: float) -> RegressionCase:
        case = super().trend(size, width, noise)
        return replace(case, y=case.y + self.rng.normal(size=size))


def _weights(inputs: RegressionInputs) -> Iterator[RegressionCase]:
    # Powers of ten to either side of 1. `None` is for small whole weights.
    for case, spread in zip(inputs.mixed(), cycle([None, 1, 1, 6])):
        if spread is None:
            yield replace(case, w=case.y[::-1])
        else:
            yield replace(case, w=10 ** inputs.rng.uniform(-spread, spread, case.size))


def _zero_weights(inputs: RegressionInputs) -> Iterator[RegressionCase]:
    for case in inputs.mixed():
        w = inputs.rng.integers(0, 2, case.size)
        w[inputs.rng.integers(case.size)] = 1
        yield replace(case, w=w)


def _scales(inputs: RegressionInputs) -> Iterator[RegressionCase]:
    limits = np.finfo(inputs.supports.dtype)
    tiny = float(limits.tiny) ** 0.4
    huge = float(limits.max) / 5 if inputs.supports.extremes else float(limits.max) ** 0.4
    changes = [(1 / 3, -1.0), (tiny, 0.0), (huge, 0.0), (1e-3, 1.0), (1.0, 1e3)]
    for case, (factor, shift) in zip(inputs.mixed(), cycle(changes)):
        uneven = case.y + inputs.rng.random(case.size) / 2
        yield replace(case, y=uneven * factor + shift)


WEIGHT_CHECKS = (
    Check("weights", "under weights of many sizes", _weights, needs="weights"),
    Check("zero-weights", "when some weights are zero", _zero_weights, needs="zero_weights"),
)
SCALES = Check("scales", "on tiny, huge and shifted targets", _scales)

CONTRACT = Contract(
    name="regression",
    demand="returns the least-squares monotone fit",
    source="Kotłowski and Słowiński, problem (11) and Theorem 3",
    case=RegressionCase,
    inputs=RegressionInputs,
    checks=(
        *row_checks.BASICS,
        *WEIGHT_CHECKS,
        *row_checks.INVARIANCES,
        SCALES,
        row_checks.SQUARE_INPUTS,
        row_checks.EMPTY_INPUT,
        row_checks.STABILITY,
        row_checks.LARGE_CASES,
    ),
)
