"""`verifier.learning_curve`: the expected risk at every sample size."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import Number, whole
from verifier.core.time_limit import within
from verifier.learning import monte_carlo
from verifier.learning.curve_evidence import (
    CURVE_ID,
    QUANTITY,
    STATEMENT,
    CurveEvidence,
    CurveValues,
    drawn,
    rise_at,
)
from verifier.learning.floats import FloatWatch
from verifier.learning.limits import TooLargeError
from verifier.learning.problem import Problem
from verifier.learning.risks import WITHIN_ROUNDING, blaming_the_learner, exact_risks, read_sizes
from verifier.results.blocks import Series
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

_FEWEST_SAMPLES = 30


@dataclass(frozen=True)
class Curve:
    """`risks[n]` is a `Fraction`; in a sampled curve it is a float, and has `intervals[n]` if
    the loss is bounded. `rises` lists each n from which the curve goes up to the next size."""

    risks: dict[int, Fraction] | dict[int, float]
    rises: list[int]
    result: Result
    intervals: dict[int, tuple[float, float]] | None = None

    def __bool__(self) -> bool:
        """True only if no rise was found, so that `assert curve` is a test."""
        return bool(self.result)

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        self.result.assert_passed()

    def write_report(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        self.result.write_report(folder, force=force)


def learning_curve(
    learner: object,
    distribution: object,
    up_to: int,
    *,
    loss: object = None,
    ignores_order: bool = False,
    start: int | None = None,
    samples: int | None = None,
    loss_range: Sequence[Number] | None = None,
    seed: int = 0,
    time_limit: float | None = None,
) -> Curve:
    """The exact expected risk at each n up to `up_to`, or with `samples` a Monte Carlo estimate.

    `learner` is an `ERM`, a `Learner`, a name, a scikit-learn estimator, or a function of the
    sample together with `loss(hypothesis, atom)`. `distribution` maps atoms to probabilities, or
    lists those of the atoms 0, 1, ... A sampled curve needs a `loss_range`, unless that is evident.

    >>> from verifier.learning import ERM
    >>> curve = learning_curve(ERM([[0, 1], [1, 0]]), ["3/4", "1/4"], up_to=3)
    >>> [str(risk) for risk in curve.risks.values()], curve.rises
    (['1/2', '3/8', '3/8', '21/64'], [])
    """
    problem = Problem.of(learner, distribution, loss, ignores_order).with_loss_range(loss_range)
    with within(time_limit):
        return curve_of(problem, read_sizes(problem, start, up_to), samples, seed)


def curve_of(problem: Problem, sizes: range, samples: int | None, seed: int) -> Curve:
    builder = ResultBuilder(CURVE_ID, STATEMENT)
    try:
        if samples is None:
            return _exact(builder, problem, sizes)
        count = whole(samples, "the number of samples", _FEWEST_SAMPLES)
        return _sampled(builder, problem, sizes, count, whole(seed, "the seed", 0))
    except TooLargeError as error:
        raise InputError(f"{error}; --samples gives a Monte Carlo estimate") from None
    except UndecidedError as error:
        return Curve({}, [], builder.undecided(error, method="exact"))


def _exact(builder: ResultBuilder, problem: Problem, sizes: range) -> Curve:
    floats = FloatWatch(problem.atoms)
    risks = exact_risks(problem, sizes, floats)
    rises = []
    doubtful = []
    for size in sizes[:-1]:
        if risks[size + 1] <= risks[size]:
            continue
        if risks[size + 1] > risks[size] + floats.allowance(risks[size], risks[size + 1]):
            rises.append(size)
        else:
            doubtful.append(size)
    witness = rise_at(problem, rises[0], risks) if rises else None
    curves = drawn(risks)
    values = CurveValues(
        problem=None if rises else problem.document,
        rises_at=rises,
        within_rounding_at=doubtful or None,
        risks={str(size): risk for size, risk in risks.items()},
        curves=curves,
        quantity=QUANTITY if curves else None,
    )
    scope = f"{problem.learner.name}, on this distribution, for n = {sizes[0]} to {sizes[-1]:,}"
    if rises:
        verdict = Verdict.REFUTED
    elif doubtful:
        verdict = Verdict.UNDECIDED
        scope = f"not settled, because {WITHIN_ROUNDING}. The aim was: {scope}"
    else:
        verdict = Verdict.EXHAUSTED
    result = builder.result(
        CurveEvidence(witness, values),
        method="exact",
        verdict=verdict,
        scope=scope,
        cases=len(sizes) - 1,
    )
    return Curve(risks, rises, result)


def _sampled(
    builder: ResultBuilder, problem: Problem, sizes: range, samples: int, seed: int
) -> Curve:
    with blaming_the_learner():
        found = monte_carlo.estimate(problem, sizes, samples, seed)
    intervals = list((found.intervals or {}).values())
    line = Series(
        name="Monte Carlo",
        n=list(found.means),
        value=list(found.means.values()),
        low=[low for low, _ in intervals] or None,
        high=[high for _, high in intervals] or None,
    )
    scope = (
        f"{problem.learner.name}; {samples:,} training sets at each of {len(found.means)} sizes up "
        f"to {sizes[-1]:,}{_what_it_shows(found)}"
    )
    values = CurveValues(seems_to_rise_at=found.rises, curves=[line], quantity=QUANTITY)
    result = builder.result(
        CurveEvidence(None, values),
        method="monte carlo",
        verdict=Verdict.SAMPLED if intervals and not found.rises else Verdict.UNDECIDED,
        scope=scope,
        cases=samples * len(found.means),
    )
    return Curve(found.means, found.rises, result, found.intervals)


def _what_it_shows(found: monte_carlo.Estimate) -> str:
    """The end of the scope."""
    if found.intervals is None:
        return (
            ". These are estimates with no bound on their error, since a rare sample may have any "
            "loss; if the loss is bounded, give its loss_range"
        )
    intervals = f", with intervals that all hold at {monte_carlo.CONFIDENCE:.0%} (Hoeffding)."
    if found.rises:
        return f"{intervals} They show a rise, which sampling cannot confirm exactly"
    return (
        f"{intervals} They allow a rise of up to {found.largest_hidden_rise:.2g} from one of these "
        "sizes to the next, and show none"
    )
