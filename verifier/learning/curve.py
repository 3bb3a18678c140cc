"""`verifier.learning_curve`: the expected risk at every sample size."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from verifier.core.errors import CertificateError, InputError, UndecidedError
from verifier.core.exact import rational, whole
from verifier.core.json_values import entry, to_json
from verifier.core.result import Expected, Result, Verdict
from verifier.engines.settings import deadline_after, seconds_until
from verifier.learning.erm_curve import TooLargeError, erm_risks
from verifier.learning.learners import MAX_FITS, expected_risk
from verifier.learning.problem import Problem

CURVE_ID = "curve.monotone"
STATEMENT = "One more training example never raises the expected risk."
MAX_SIZE = 1_000_000
MAX_EXAMPLES_FITTED = 50_000_000
_SAMPLED_SIZES = 40
_RECHECK_BY_DEFINITION = 3_000
_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Curve:
    """`risks[n]` is a `Fraction`; in a sampled curve it is a float, and has `intervals[n]`.
    `rises` lists each n from which the curve goes up to the next size."""

    risks: dict[int, Any]
    rises: list[int]
    result: Result
    intervals: dict[int, tuple[float, float]] | None = None


def learning_curve(
    learner: Any,
    distribution: Any,
    up_to: int,
    *,
    loss: Any = None,
    ignores_order: bool = False,
    start: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
) -> Curve:
    """The exact expected risk at each n up to `up_to`, or with `samples` a Monte Carlo estimate.

    `learner` is an `ERM`, a `Learner`, a name, a scikit-learn estimator, or a function of the
    sample together with `loss(hypothesis, atom)`. `distribution` maps atoms to probabilities, or
    lists those of the atoms 0, 1, ...

    >>> from verifier.learning import ERM
    >>> curve = learning_curve(ERM([[0, 1], [1, 0]]), ["3/4", "1/4"], up_to=3)
    >>> [str(risk) for risk in curve.risks.values()], curve.rises
    (['1/2', '3/8', '3/8', '21/64'], [])
    """
    problem = Problem.of(learner, distribution, loss, ignores_order)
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
    except (InputError, UndecidedError):
        raise
    except Exception as error:
        raise InputError(f"the learner raised {type(error).__name__}: {error}") from error


def exact_risks(problem: Problem, sizes: range, tick: Callable[[], object] = int) -> list[Fraction]:
    if problem.erm is not None:
        return erm_risks(problem.erm, problem.chances, sizes, tick)
    return _enumerated_risks(problem, sizes, tick)


def _enumerated_risks(problem: Problem, sizes: range, tick: Callable[[], object]) -> list[Fraction]:
    require_enumerable(problem, sizes)
    with blaming_the_learner():
        tables = (problem.learner.table(size, problem.atoms, tick) for size in sizes)
        return [expected_risk(table, problem.chances) for table in tables]


def _risks_again(problem: Problem, size: int) -> list[Fraction]:
    """At n and n+1: from the definition, unless only the fast method can reach that far."""
    sizes = range(size, size + 2)
    if problem.learner.fits_needed(sizes, len(problem.atoms)) <= _RECHECK_BY_DEFINITION:
        return _enumerated_risks(problem, sizes, int)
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


def curve_of(
    problem: Problem, sizes: range, samples: int | None, seed: int, time_limit: float | None
) -> Curve:
    started, tick = time.perf_counter(), partial(seconds_until, deadline_after(time_limit))
    scope = f"{problem.learner.name}, on this distribution, for n = {sizes[0]} to {sizes[-1]:,}"

    def result(method: str, verdict: Verdict, scope: str, cases: int, **more: Any) -> Result:
        seconds = round(time.perf_counter() - started, 3)
        return Result(
            CURVE_ID, STATEMENT, Expected.HOLDS, method, verdict, scope, cases, seconds, **more
        )

    try:
        if samples is not None:
            return _sampled(
                problem,
                sizes,
                whole(samples, "the number of samples", 30),
                seed,
                tick,
                partial(result, "monte carlo"),
            )
        risks = dict(zip(sizes, exact_risks(problem, sizes, tick), strict=True))
    except TooLargeError as error:
        raise InputError(f"{error}; --samples gives a Monte Carlo estimate") from None
    except UndecidedError as error:
        return Curve(
            {}, [], result("exact", Verdict.UNDECIDED, f"nothing shown, because {error}", 0)
        )
    rises = [size for size in sizes[:-1] if risks[size] < risks[size + 1]]
    line = {"name": "exact", "n": list(sizes), "value": [float(risk) for risk in risks.values()]}
    values = {
        "rises_at": rises,
        "risks": to_json(risks),
        "curves": [line],
        "quantity": "expected risk",
    }
    witness = (
        rise_witness(problem, rises[0], [risks[rises[0] + at] for at in (0, 1)]) if rises else None
    )
    verdict = Verdict.REFUTED if rises else Verdict.EXHAUSTED
    return Curve(
        risks,
        rises,
        result("exact", verdict, scope, len(sizes) - 1, witness=witness, values=values),
    )


def _sampled(
    problem: Problem,
    sizes: range,
    samples: int,
    seed: int,
    tick: Callable[[], object],
    result: Callable[..., Result],
) -> Curve:
    spread = np.geomspace(max(1, sizes[0]), sizes[-1], _SAMPLED_SIZES).round().astype(int).tolist()
    chosen = list(sizes) if len(sizes) <= _SAMPLED_SIZES else sorted({sizes[0], *spread})
    rng, p = (
        np.random.default_rng(whole(seed, "the seed", 0)),
        np.array(problem.chances, dtype=float),
    )
    width = statistics.NormalDist().inv_cdf(1 - (1 - _CONFIDENCE) / (2 * len(chosen)))
    means, spans = {}, {}
    for size in chosen:
        draws = []
        for _ in range(samples):
            tick()
            with blaming_the_learner():
                losses = problem.learner.losses(
                    rng.choice(len(p), size, p=p).tolist(), problem.atoms
                )
            draws.append(float(np.array(losses, dtype=float) @ p))
        means[size], error = statistics.fmean(draws), width * statistics.stdev(draws) / samples**0.5
        spans[size] = (means[size] - error, means[size] + error)
    rises = [
        size
        for size, later in pairwise(chosen)
        if spans[later][0] > min(spans[n][1] for n in chosen if n <= size)
        and means[later] > means[size]
    ]
    low, high = ([span[side] for span in spans.values()] for side in (0, 1))
    line = {
        "name": "Monte Carlo",
        "n": chosen,
        "value": list(means.values()),
        "low": low,
        "high": high,
    }
    scope = (
        f"{problem.learner.name}; {samples:,} training sets at each of {len(chosen)} sizes up to "
        f"{sizes[-1]:,}, with simultaneous {_CONFIDENCE:.0%} normal intervals, which "
        "rare samples can "
        "mislead. They show "
        f"{'a rise, which sampling cannot confirm exactly' if rises else 'no rise'}"
    )
    values = {"seems_to_rise_at": rises, "curves": [line], "quantity": "expected risk"}
    verdict = Verdict.UNDECIDED if rises else Verdict.SAMPLED
    return Curve(means, rises, result(verdict, scope, samples * len(chosen), values=values), spans)
