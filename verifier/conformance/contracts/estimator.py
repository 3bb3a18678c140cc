"""`f()` gives a model with `fit` and `predict`, whose predictions are monotone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol, Self

import numpy as np

from verifier.conformance import row_checks
from verifier.conformance.contract import Call, Check, Contract
from verifier.conformance.judging import Demands, Precision, Rules
from verifier.conformance.order_rules import greatest_below, is_monotone
from verifier.conformance.row_cases import PredictionCase
from verifier.conformance.row_inputs import RowInputs
from verifier.conformance.stored_input import StoredInput
from verifier.core.exact import Array

_FEWEST_CLEAR_ROWS = 20
_USUAL_CLEAR_ROWS = 400


class Model(Protocol):
    def fit(self, X: Array, y: Array, /) -> object: ...

    def predict(self, X: Array, /) -> object: ...


def _fit_and_predict(
    make: Callable[..., Model], X: Array, y: Array, X_new: Array, **options: bool
) -> object:
    model = make(**options)
    model.fit(X, y)
    return model.predict(X_new)


def _snippet_lines(arguments: Sequence[str], options: Sequence[str]) -> list[str]:
    return [f"model = f({', '.join(options)})", "model.fit(X, y)", "print(model.predict(X_new))"]


@dataclass(frozen=True, eq=False, kw_only=True)
class EstimatorCase(PredictionCase):
    # Never set unless the data are clearly monotone.
    must_vary: bool = False

    @classmethod
    def read(cls, stored: StoredInput) -> Self:
        case = super().read(stored)
        return replace(case, must_vary=case.is_clearly_monotone())

    def is_clearly_monotone(self) -> bool:
        """There are enough rows, and no label falls. Class 1 and a higher top class each hold a
        fifth of the rows, and most rows of the top class dominate one of class 1."""
        X = self.oriented(self.X)
        is_bottom = self.y == 1
        is_top = self.y == max(2, self.y.max())
        if self.size < _FEWEST_CLEAR_ROWS or 5 * min(is_bottom.sum(), is_top.sum()) < self.size:
            return False
        is_over_bottom = greatest_below(X, is_bottom.astype(float)) > 0
        return is_monotone(X, self.y) and bool(2 * is_over_bottom[is_top].sum() > is_top.sum())

    def demands(self, precision: Precision) -> Demands:
        points = self.oriented(self.points)
        slack = precision.model_slack() * float(self.y.max())

        def rules(answer: Array) -> Rules:
            never_fall = is_monotone(points, answer, slack)
            yield "predictions must be monotone in every feature", never_fall
            if self.must_vary:
                varies = np.ptp(answer) > slack
                yield "predictions must not be constant on clearly monotone data", varies

        return Demands("any monotone predictions", (len(points),), rules)

    def needs(self) -> set[str]:
        features = super().needs()
        if (self.y == self.y[0]).all() or not np.ptp(self.X, axis=0).any():
            features.add("constant_data")
        return features

    def simpler(self) -> Iterator[Self]:
        # With fewer rows, a model may have good reason to stay constant.
        return iter(()) if self.must_vary else super().simpler()


class EstimatorInputs(RowInputs[EstimatorCase]):
    is_slow: ClassVar[bool] = True

    def case(self, X: Array, y: Array, classes: int) -> EstimatorCase:
        return EstimatorCase(X=X, y=y, probes=self.probes(X))


def _clearly_monotone(inputs: EstimatorInputs) -> Iterator[EstimatorCase]:
    supports = inputs.supports
    size = min(max(_USUAL_CLEAR_ROWS, supports.min_rows), supports.max_rows)
    for width in range(1, min(2, inputs.most_features) + 1):
        case = inputs.trend(size, width, noise=0)
        if case.is_clearly_monotone():
            yield replace(case, must_vary=True)


CONTRACT = Contract(
    name="estimator",
    demand="predicts monotonically",
    source="Kotłowski and Słowiński, section 2 and Corollary 2",
    case=EstimatorCase,
    inputs=EstimatorInputs,
    checks=(
        *row_checks.BASICS,
        *row_checks.INVARIANCES,
        row_checks.ABSENT_CLASSES,
        row_checks.SQUARE_INPUTS,
        Check("not-constant", "and not constantly, on clearly monotone data", _clearly_monotone),
        row_checks.STABILITY,
        row_checks.LARGE_CASES,
    ),
    call=Call(_fit_and_predict, _snippet_lines),
)
