"""Whether an answer is right. Each judge demands only what the theory does.

Exact answers come from the solver, and only after its certificate has passed.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from verifier.certificates import check_certificate
from verifier.certificates.dominance import Dominance
from verifier.conformance.case import Case, Fault, Kind
from verifier.conformance.supports import Supports
from verifier.core.columns import Features, dense_ranks
from verifier.core.exact import Array
from verifier.solvers.classification import isotonic_classification
from verifier.solvers.extension import extensions
from verifier.solvers.multiple import multiple_isotonic_regression
from verifier.solvers.regression import isotonic_regression

# Pairs of a rule and whether the answer keeps it, from the most basic rule on.
Rules: TypeAlias = Iterator[tuple[str, Any]]
Judge: TypeAlias = Callable[[Case, Supports], tuple[Any, tuple[int, ...], Callable[[Array], Rules]]]
_FEW_ROWS = 64


def _certified(fit: Any) -> Any:
    check_certificate(fit.certificate)
    return fit


def _slack(case: Case, supports: Supports, scale: float) -> float:
    """A sum of n floats can be off by about n roundings of its largest term."""
    limits = np.finfo(case.dtype)
    share = (16 + len(case.y)) * float(limits.eps) + supports.tolerance
    return share * scale + 16 * float(limits.tiny)


def _is_monotone(X: Array, values: Array, slack: float = 0) -> bool:
    if len(X) <= _FEW_ROWS:
        floors = np.where((X[:, None] >= X).all(axis=2), values, -np.inf).max(axis=1)
    elif slack == 0:
        return Dominance(Features.read(X)).is_monotone(dense_ranks(values))
    else:
        floors = extensions(Features.read(X), Features.read(X), values, values, -np.inf, np.inf)[0]
    return bool((floors - slack <= values).all())


def _ties_agree(X: Array, values: Array, slack: float = 0) -> bool:
    groups = Dominance(Features.read(X)).groups
    some = np.empty(len(X))
    some[groups] = values
    return bool((abs(some[groups] / 2 - values / 2) <= slack / 2).all())


def _regression(case: Case, supports: Supports) -> Any:
    X = case.X if case.increasing else -case.X
    fit = _certified(isotonic_regression(X, case.y, case.w)).values
    slack = _slack(case, supports, float(abs(case.y).max()))

    def rules(answer: Array) -> Rules:
        yield "equal x must get equal fits", _ties_agree(X, answer, slack)
        yield "the fit must be monotone", _is_monotone(X, answer, slack)
        yield (
            "the fit must be the least-squares one",
            (abs(answer / 2 - fit / 2) <= slack / 2)[case.w > 0].all(),
        )

    return fit, fit.shape, rules


def _label_rules(X: Array, answer: Array, classes: int) -> Rules:
    yield "every label must be one of the classes", np.isin(answer, np.arange(classes) + 1).all()
    yield "equal x must get equal labels", _ties_agree(X, answer)
    yield "the labels must be monotone", _is_monotone(X, answer)


def _fractions(values: Array) -> Array:
    return np.asarray(np.frompyfunc(Fraction, 1, 1)(values.astype(object)))


def _classification(case: Case, supports: Supports) -> Any:
    X, costs = case.X if case.increasing else -case.X, _fractions(case.loss_matrix)
    fit = _certified(isotonic_classification(X, case.y, costs))

    def rules(answer: Array) -> Rules:
        yield from _label_rules(X, answer, len(costs))
        counts = np.zeros(costs.shape, dtype=np.int64)
        np.add.at(counts, (case.y - 1, answer.astype(np.int64) - 1), 1)
        yield "the total loss must be the least possible", (counts * costs).sum() == fit.total_loss

    return fit.least, case.y.shape, rules


def _distribution(case: Case, supports: Supports) -> Any:
    X, slack = case.X if case.increasing else -case.X, _slack(case, supports, len(case.loss_matrix))
    fit = _certified(multiple_isotonic_regression(X, case.y, classes=len(case.loss_matrix)))

    def rules(answer: Array) -> Rules:
        yield "probabilities must not be negative", (answer >= -slack).all()
        yield "each row must add up to 1", (abs(answer.sum(axis=1) - 1) <= slack).all()
        tails = answer[:, ::-1].cumsum(axis=1).T
        yield (
            "the rows must be stochastically ordered",
            all(_is_monotone(X, t, slack) for t in tails),
        )
        if supports.exact:
            is_close = (abs(answer - fit.probabilities) <= slack).all()
            yield "the probabilities must be those of multiple isotonic regression", is_close

    return fit.probabilities, fit.probabilities.shape, rules


def _extension(case: Case, supports: Supports) -> Any:
    sign = 1 if case.increasing else -1
    X, queries = sign * case.X, sign * case.queries
    fit, top = _certified(isotonic_classification(X, case.y)), int(case.y.max())
    least = extensions(Features.read(X), Features.read(queries), fit.least, fit.least, 1, top)[0]

    def rules(answer: Array) -> Rules:
        yield from _label_rules(queries, answer, top)
        error = int(abs(answer[: len(X)] - case.y).sum())
        yield "the labels must be optimal on the training rows", error == fit.total_loss

    return least, least.shape, rules


def _bayes(case: Case, supports: Supports) -> Any:
    risks = _fractions(case.w) @ _fractions(case.loss_matrix)
    slack = Fraction(_slack(case, supports, float(abs(case.loss_matrix).max())))

    def rules(answer: Array) -> Rules:
        yield "the label must be one of the classes", float(answer) in range(1, len(risks) + 1)
        yield (
            "the label must have the least expected loss",
            risks[int(answer) - 1] <= min(risks) + slack,
        )

    return 1 + np.flatnonzero(risks == min(risks)), (), rules


def _estimator(case: Case, supports: Supports) -> Any:
    # Boosters add up their trees in float32 whatever they are given.
    slack = (64 * float(np.finfo(np.float32).eps) + supports.tolerance) * float(case.y.max())

    def rules(answer: Array) -> Rules:
        queries = case.queries if case.increasing else -case.queries
        yield "predictions must be monotone in every feature", _is_monotone(queries, answer, slack)
        yield MUST_VARY, not case.must_vary or np.ptp(answer) > slack

    return "any monotone predictions", (len(case.queries),), rules


MUST_VARY = "predictions must not be constant on clearly monotone data"
_JUDGES: dict[str, Judge] = {
    "regression-1d": _regression,
    "regression": _regression,
    "classification": _classification,
    "distribution": _distribution,
    "extension": _extension,
    "bayes": _bayes,
    "estimator": _estimator,
}


def judge(case: Case, supports: Supports, received: Any) -> Fault | None:
    expected, shape, rules = _JUDGES[case.contract](case, supports)

    def all_rules() -> Rules:
        try:
            answer = np.asarray(received, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            yield "the answer must be numbers", False
            return
        yield "the answer must have the right shape", answer.shape == shape
        yield "every value must be finite", np.isfinite(answer).all()
        yield from rules(answer)

    broken = next((rule for rule, is_kept in all_rules() if not is_kept), None)
    return None if broken is None else Fault(Kind.WRONG_VALUE, broken, expected, received)
