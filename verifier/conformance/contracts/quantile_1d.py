"""`f(x, y, w, level)` gives any monotone fit of least pinball loss, at each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import cycle, product, starmap
from typing import Self

import numpy as np

from verifier.conformance import row_checks
from verifier.conformance.case import Arguments
from verifier.conformance.contract import Check, Contract, small_cases
from verifier.conformance.contracts import regression
from verifier.conformance.contracts.regression_1d import Regression1dCase, Regression1dInputs
from verifier.conformance.judging import Demands, Precision, Rules, fractions
from verifier.conformance.order_rules import fit_rules
from verifier.conformance.row_cases import RowsCase
from verifier.conformance.stored_input import StoredInput
from verifier.conformance.supports import Supports
from verifier.core.errors import require
from verifier.core.exact import Array, Ratios
from verifier.core.ranks import dense_ranks
from verifier.reference.pinball import QuantileProblem, Row

_MEDIAN = 0.5
_QUARTILES = (_MEDIAN, 0.25, 0.75)
# Seven, so that they keep step with no other cycle in a check.
_USUAL_LEVELS = (*_QUARTILES, _MEDIAN, 0.1, 0.9, _MEDIAN)
# Near the ends, near the median, and where a share of the rows meets the level but for rounding.
_AWKWARD_LEVELS = (0.001, 0.999, 0.05, 0.95, 0.499, 0.501, 1 / 3, 2 / 3, 0.2, 0.7)
_LONG_RUN = 60


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantileCase(Regression1dCase):
    level: float = _MEDIAN

    @classmethod
    def read(cls, stored: StoredInput) -> Self:
        level = stored.value("level", float)
        require(0 < level < 1, "the level must lie strictly between 0 and 1")
        return replace(super().read(stored), level=level)

    def arguments(self) -> Arguments:
        return super().arguments() | {"level": self.level}

    def demands(self, precision: Precision) -> Demands:
        X = self.oriented(self.X)
        points = dense_ranks(X[:, 0]).tolist()
        # Scaling the weights changes no optimum.
        weights = Ratios.of(fractions(self.w)).numerators.tolist()
        targets = fractions(self.y)
        rows = list(map(Row, points, targets, weights, strict=True))
        problem = QuantileProblem(rows, Fraction(self.level))
        fit = np.array(problem.optimal_fit())[points]
        slack = self.slack(precision)

        def rules(answer: Array) -> Rules:
            yield from fit_rules(X, answer, slack)
            excess = problem.loss(fractions(answer)) - problem.loss(fit)
            # What moving every value of an optimum by the slack could cost.
            allowed = Fraction(slack) * sum(weights)
            yield "the pinball loss must be the least possible", excess <= allowed

        return Demands(fit.astype(float), self.y.shape, rules)

    def needs(self) -> set[str]:
        features = super().needs()
        if self.level != _MEDIAN:
            features.add("levels")
        return features

    def mirrored(self) -> Self:
        return replace(super().mirrored(), level=1 - self.level)

    def simpler(self) -> Iterator[Self]:
        yield from super().simpler()
        if self.level != _MEDIAN:
            yield replace(self, level=_MEDIAN)


class QuantileInputs(Regression1dInputs):
    """Takes the levels in turn. The median is first, since no refusal of it is excused."""

    def __init__(self, supports: Supports, rng: np.random.Generator) -> None:
        super().__init__(supports, rng)
        self._levels = cycle(self.declared_levels(_USUAL_LEVELS))

    @classmethod
    def left_out(cls, supports: Supports) -> list[str]:
        parts = super().left_out(supports)
        if supports.levels is False:
            parts.append("every level but the median")
        return parts

    def declared_levels(self, levels: Sequence[float]) -> Sequence[float]:
        return [_MEDIAN] if self.supports.levels is False else levels

    def case(self, X: Array, y: Array, classes: int) -> QuantileCase:
        return QuantileCase(X=X, y=y, w=np.ones(len(y)), level=next(self._levels))


def _at_level(case: RowsCase, level: float) -> QuantileCase:
    return QuantileCase(X=case.X, y=case.y, w=np.ones(case.size), level=level)


def _small(inputs: QuantileInputs) -> Iterator[QuantileCase]:
    levels = inputs.declared_levels(_QUARTILES)
    return starmap(_at_level, product(row_checks.smallest_cases(inputs), levels))


def _levels(inputs: QuantileInputs) -> Iterator[QuantileCase]:
    for level in _AWKWARD_LEVELS:
        for _ in inputs.rounds(4):
            yield _at_level(inputs.random_case(), level)
        # With distinct targets and long runs, a neighbouring quantile is another value.
        size = min(max(_LONG_RUN, inputs.supports.min_rows), inputs.supports.max_rows)
        yield _at_level(inputs.from_table(np.arange(size), np.arange(size)[::-1]), level)


CONTRACT = Contract(
    name="quantile-1d",
    demand="returns a monotone fit of least pinball loss",
    source="Kotłowski and Słowiński, problem (15) with the linear loss (9)",
    case=QuantileCase,
    inputs=QuantileInputs,
    checks=(
        small_cases(_small),
        row_checks.RANDOM_CASES,
        row_checks.TIES,
        *regression.WEIGHT_CHECKS,
        Check("levels", "at levels near 0, 1/2 and 1, and between", _levels, needs="levels"),
        *row_checks.INVARIANCES,
        regression.SCALES,
        row_checks.EMPTY_INPUT,
        row_checks.STABILITY,
        row_checks.LARGE_CASES,
    ),
)
