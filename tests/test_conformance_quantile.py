"""The contract `quantile-1d`, and the exact fit that it judges by."""

from fractions import Fraction
from itertools import combinations_with_replacement

import implementations
import numpy as np
import pytest
from conforming import run_one

from verifier.conformance import Supports
from verifier.conformance.contracts.quantile_1d import QuantileCase, QuantileInputs
from verifier.conformance.judging import Precision
from verifier.reference.pinball import QuantileProblem, Row

NOT_LEAST = "the pinball loss must be the least possible"


def pinball_loss(rows, level, fit):
    residuals = [(row.weight, row.target - fit[row.point]) for row in rows]
    return sum(weight * max(level * gap, (level - 1) * gap) for weight, gap in residuals)


def test_a_fit_is_called_optimal_exactly_when_no_monotone_fit_beats_it():
    rng = np.random.default_rng(0)
    # The odd values lie between the targets, and beyond them.
    fits = list(combinations_with_replacement(range(-1, 6), 3))
    for _ in range(40):
        points = [0, 1, 2, *rng.integers(3, size=2).tolist()]
        rows = [Row(at, Fraction(2 * int(rng.integers(3))), int(rng.integers(3))) for at in points]
        level = Fraction(int(rng.integers(1, 6)), 6)
        problem = QuantileProblem(rows, level)
        losses = {fit: pinball_loss(rows, level, fit) for fit in fits}
        least = min(losses.values())
        assert losses[tuple(problem.optimal_fit())] == least
        for fit, loss in losses.items():
            assert problem.loss([fit[at] for at in points]) == loss
            assert problem.is_optimal(fit) == (loss == least)


def test_a_proposal_that_is_not_optimal_is_never_used(monkeypatch):
    problem = QuantileProblem([Row(0, Fraction(1), 1), Row(1, Fraction(0), 1)], Fraction(1, 2))
    assert not problem.is_optimal([1, 0])
    monkeypatch.setattr(QuantileProblem, "_best_last_values", lambda problem: [2, 2])
    with pytest.raises(RuntimeError, match="not the least"):
        problem.optimal_fit()


@pytest.mark.parametrize(
    ("level", "fit", "declared", "cause"),
    [
        (0.5, [1, 1], {}, None),
        (0.5, [2.2, 2.2], {}, None),
        (0.5, [3, 3], {}, None),
        (0.5, [3 + 1e-15, 3 + 1e-15], {}, None),
        (0.5, [3 + 1e-12, 3 + 1e-12], {}, NOT_LEAST),
        (0.5, [3 + 1e-6, 3 + 1e-6], {"dtype": "float32"}, None),
        (0.5, [3.02, 3.02], {"tolerance": 0.01}, None),
        (0.5, [3.2, 3.2], {"tolerance": 0.01}, NOT_LEAST),
        (0.5, [1, 3], {}, NOT_LEAST),
        (0.5, [3, 1], {}, "the fit must be monotone"),
        (0.75, [3, 3], {}, None),
        (0.75, [2, 2], {}, NOT_LEAST),
        (0.25, [1, 1], {}, None),
    ],
)
def test_any_optimum_passes_and_nothing_else(level, fit, declared, cause):
    case = QuantileCase(X=np.array([[0], [1]]), y=np.array([3, 1]), w=np.full(2, 0.1), level=level)
    supports = Supports(**declared)
    fault = case.rounded(supports.dtype).fault_in(fit, Precision.of(supports))
    assert (fault and fault.cause) == cause


def test_a_fit_of_medians_alone_can_declare_that():
    def median(x, y, w, level):
        if level != 0.5:
            raise ValueError("only the median")
        return implementations.quantile(x, y, w, level)

    tried = run_one(median, "quantile-1d", "row-order")
    assert (tried.verdict, "--supports levels=no" in tried.scope) == ("undecided", True)
    declared = Supports(levels=False)
    assert run_one(median, "quantile-1d", "small-cases", supports=declared).verdict == "exhausted"
    assert "every level but the median" in QuantileInputs.left_out(declared)


def test_a_fault_that_needs_no_other_level_is_shown_at_the_median():
    result = run_one(lambda x, y, w, level: y, "quantile-1d", "levels")
    assert (result.verdict, result.witness["level"]) == ("refuted", 0.5)
