"""`verifier.learning_curve`: the expected risk at every sample size."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from verifier.core.errors import CertificateError, InputError, UndecidedError
from verifier.core.exact import rational, whole
from verifier.core.json_values import entry, to_json
from verifier.core.result import Expected, Result, Verdict
from verifier.core.time_limit import deadline_after, until
from verifier.learning import monte_carlo
from verifier.learning.erm_curve import TooLargeError, erm_risks
from verifier.learning.floats import FloatWatch
from verifier.learning.learners import MAX_FITS, expected_risk
from verifier.learning.problem import Problem

CURVE_ID = "curve.monotone"
STATEMENT = "One more training example never raises the expected risk."
MAX_SIZE = 1_000_000
MAX_EXAMPLES_FITTED = 50_000_000
_RECHECK_BY_DEFINITION = 3_000
WITHIN_ROUNDING = (
    "the learner computes in floats, and its curve rises only within their rounding; compute in "
    "fractions to settle it"
)
BLANK = Result(
    id=CURVE_ID,
    statement=STATEMENT,
    expected=Expected.HOLDS,
    method="exact",
    verdict=Verdict.UNDECIDED,
    scope="",
    cases=0,
    seconds=0,
)
_LARGEST_DRAWN = 10**300


@dataclass(frozen=True)
class Curve:
    """`risks[n]` is a `Fraction`; in a sampled curve it is a float, and has `intervals[n]` if
    the loss is bounded. `rises` lists each n from which the curve goes up to the next size."""

    risks: dict[int, Any]
    rises: list[int]
    result: Result
    intervals: dict[int, tuple[float, float]] | None = None

    def __bool__(self) -> bool:
        """True only if no rise was found, so that `assert curve` is a test."""
        return bool(self.result)

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        self.result.assert_passed()


def learning_curve(
    learner: Any,
    distribution: Any,
    up_to: int,
    *,
    loss: Any = None,
    ignores_order: bool = False,
    start: int | None = None,
    samples: int | None = None,
    loss_range: Any = None,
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
    return curve_of(problem, read_sizes(problem, start, up_to), samples, seed, time_limit)


def read_sizes(problem: Problem, start: int | None, up_to: int) -> range:
    is_flexible = problem.erm is not None or problem.document is None
    least = 0 if is_flexible else problem.learner.first_size
    first = problem.learner.first_size if start is None else whole(start, "the first size", least)
    return range(first, whole(up_to, "the last size", first + 1, MAX_SIZE) + 1)


def require_enumerable(problem: Problem, sizes: range) -> None:
    fits = problem.learner.fits_needed(sizes, len(problem.atoms))
    if fits > MAX_FITS or fits * sizes[-1] > MAX_EXAMPLES_FITTED:
        raise TooLargeError(
            f"the exact curve to n = {sizes[-1]:,} is past the limit of {MAX_FITS:,} fits and "
            f"{MAX_EXAMPLES_FITTED:,} examples"
            + ", as the learner is not declared to ignore order"
            * (not problem.learner.ignores_order)
        )


@contextmanager
def blaming_the_learner() -> Iterator[None]:
    try:
        yield
    except (InputError, UndecidedError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"the learner raised {type(error).__name__}: {error}") from error


def exact_risks(problem: Problem, sizes: range, floats: FloatWatch | None = None) -> list[Fraction]:
    if problem.erm is not None:
        return erm_risks(problem.erm, problem.chances, sizes)
    return _enumerated_risks(problem, sizes, floats)


def _enumerated_risks(
    problem: Problem, sizes: range, floats: FloatWatch | None = None
) -> list[Fraction]:
    require_enumerable(problem, sizes)
    with blaming_the_learner():
        tables = (problem.learner.table(size, problem.atoms, floats) for size in sizes)
        return [expected_risk(table, problem.chances) for table in tables]


def _risks_again(problem: Problem, size: int) -> list[Fraction]:
    """At n and n+1: from the definition, unless only the fast method can reach that far."""
    sizes = range(size, size + 2)
    if problem.learner.fits_needed(sizes, len(problem.atoms)) <= _RECHECK_BY_DEFINITION:
        return _enumerated_risks(problem, sizes)
    return exact_risks(problem, sizes)


def rise_witness(problem: Problem, size: int, risks: Sequence[Fraction]) -> dict[str, Any]:
    if _risks_again(problem, size) != list(risks):
        raise InputError("the learner gave other answers when run again; return a Mixture instead")
    facts = {"distribution": problem.chances, "n": size, "risk": risks[0], "next_risk": risks[1]}
    witness: dict[str, Any] = to_json({**facts, "problem": problem.document})
    return witness


def check_witness(witness: Mapping[str, Any]) -> None:
    if entry(witness, "problem") is None:
        raise UndecidedError("the learner is code, which a recheck does not run")
    problem = Problem.from_document(witness["problem"])
    size = whole(entry(witness, "n"), "n", problem.learner.first_size, MAX_SIZE)
    stored = [rational(entry(witness, key), key) for key in ("risk", "next_risk")]
    if to_json(problem.chances) != entry(witness, "distribution") or stored != _risks_again(
        problem, size
    ):
        raise CertificateError("the witness misstates its distribution or its risks")
    if stored[0] >= stored[1]:
        raise CertificateError("the curve does not rise there")


def drawn(risks: Mapping[int, Fraction]) -> dict[str, Any]:
    """The values from which the report plots a curve, if floats can hold it."""
    if max(map(abs, risks.values())) > _LARGEST_DRAWN:
        return {}
    line = {"name": "exact", "n": list(risks), "value": list(map(float, risks.values()))}
    return {"curves": [line], "quantity": "expected risk"}


def curve_of(
    problem: Problem, sizes: range, samples: int | None, seed: int, time_limit: float | None
) -> Curve:
    started = time.perf_counter()
    try:
        with until(deadline_after(time_limit)):
            if samples is None:
                curve = _exact(problem, sizes)
            else:
                curve = _sampled(problem, sizes, whole(samples, "the number of samples", 30), seed)
    except TooLargeError as error:
        raise InputError(f"{error}; --samples gives a Monte Carlo estimate") from None
    except UndecidedError as error:
        curve = Curve({}, [], replace(BLANK, scope=f"nothing shown, because {error}"))
    seconds = round(time.perf_counter() - started, 3)
    return replace(curve, result=replace(curve.result, seconds=seconds))


def _exact(problem: Problem, sizes: range) -> Curve:
    floats = FloatWatch(problem.atoms)
    risks = dict(zip(sizes, exact_risks(problem, sizes, floats), strict=True))
    rises, doubtful = [], []
    for size in sizes[:-1]:
        if risks[size + 1] - risks[size] > floats.allowance(risks[size], risks[size + 1]):
            rises.append(size)
        elif risks[size + 1] > risks[size]:
            doubtful.append(size)
    values = {"rises_at": rises, "risks": to_json(risks), **drawn(risks)}
    if doubtful:
        values["within_rounding_at"] = doubtful
    result = replace(
        BLANK,
        verdict=Verdict.EXHAUSTED,
        scope=f"{problem.learner.name}, on this distribution, for n = {sizes[0]} to {sizes[-1]:,}",
        cases=len(sizes) - 1,
        values=values,
    )
    if rises:
        witness = rise_witness(problem, rises[0], [risks[rises[0]], risks[rises[0] + 1]])
        result = replace(result, verdict=Verdict.REFUTED, witness=witness)
    elif doubtful:
        scope = f"not settled, because {WITHIN_ROUNDING}. The aim was: {result.scope}"
        result = replace(result, verdict=Verdict.UNDECIDED, scope=scope)
    return Curve(risks, rises, result)


def _sampled(problem: Problem, sizes: range, samples: int, seed: int) -> Curve:
    with blaming_the_learner():
        found = monte_carlo.estimate(problem, sizes, samples, whole(seed, "the seed", 0))
    line = {"name": "Monte Carlo", "n": list(found.means), "value": list(found.means.values())}
    scope = (
        f"{problem.learner.name}; {samples:,} training sets at each of {len(found.means)} sizes up "
        f"to {sizes[-1]:,}"
    )
    verdict = Verdict.UNDECIDED
    if found.intervals is None:
        scope += (
            ". These are estimates with no bound on their error, since a rare sample may have any "
            "loss; if the loss is bounded, give its loss_range"
        )
    else:
        line["low"] = [low for low, _ in found.intervals.values()]
        line["high"] = [high for _, high in found.intervals.values()]
        scope += f", with intervals that all hold at {monte_carlo.CONFIDENCE:.0%} (Hoeffding). "
        if found.rises:
            scope += "They show a rise, which sampling cannot confirm exactly"
        else:
            verdict = Verdict.SAMPLED
            scope += (
                f"They allow a rise of up to {found.largest_hidden_rise:.2g} from one of these "
                "sizes to the next, and show none"
            )
    values = {"seems_to_rise_at": found.rises, "curves": [line], "quantity": "expected risk"}
    result = replace(
        BLANK,
        method="monte carlo",
        verdict=verdict,
        scope=scope,
        cases=samples * len(found.means),
        values=values,
    )
    return Curve(found.means, found.rises, result, found.intervals)
