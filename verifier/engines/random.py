"""The random engine: Hypothesis draws cases, and shrinks the first that fails."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.strategies import SearchStrategy

from verifier.core.errors import UndecidedError
from verifier.core.sample import Sample
from verifier.core.time_limit import seconds_left
from verifier.engines.check import Check, Notes, Outcome
from verifier.engines.predicate import Case, Predicate, PredicateOnDomains, evaluate, write_witness
from verifier.engines.settings import Settings
from verifier.results.verdicts import Verdict


class _FoundError(Exception):
    pass


class _AbortError(BaseException):
    """Passes through Hypothesis, which would otherwise replay and shrink the exception."""


def find_failure[Value](
    strategy: SearchStrategy[Value],
    fails: Callable[[Value], bool],
    examples: int,
    seed: int,
    shrink: bool = True,
) -> Value | None:
    """The simplest failing value that Hypothesis reaches, or `None`.

    An exception from `fails` ends the search. Once a failure is known, running out of time only
    ends the shrinking.
    """
    found: list[Value] = []
    raised: list[Exception] = []

    # Every option is set, since profiles and CI=true change the defaults.
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        derandomize=False,
        database=None,
        verbosity=Verbosity.quiet,
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        deadline=None,
        print_blob=False,
        backend="hypothesis",
    )
    @hypothesis.given(strategy)
    def attempt(value: Value) -> None:
        try:
            failed = fails(value)
        except Exception as error:
            raised.append(error)
            raise _AbortError from None
        if failed:
            found[:] = [value]
            raise _FoundError

    with suppress(_FoundError, _AbortError):
        attempt()
    if raised and not (found and isinstance(raised[0], UndecidedError)):
        raise raised[0]
    return found[0] if found else None


@dataclass(frozen=True)
class Random(Check):
    """Cases from a strategy. A drawn `Sample` reaches the predicate as a batch of one."""

    method = "random"
    verdicts = (Verdict.SAMPLED, Verdict.REFUTED)
    strategy: SearchStrategy[Case]
    description: str

    def scope(self, settings: Settings) -> str:
        return f"up to {settings.examples:,} draws of {self.description}"

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        met: set[str] = set()
        passed: set[str] = set()
        failed = False
        tally: Counter[str] = Counter()

        def fails(drawn: Case) -> bool:
            nonlocal failed
            seconds_left()
            written = repr(drawn)
            if written in passed:
                return False
            count, failure = evaluate(predicate, _batched(predicate, drawn), tally)
            if failure is None:
                passed.add(written)
            if count and not failed:  # neither repeats nor the steps of shrinking count as cases
                met.add(written)
            failed |= failure is not None
            return failure is not None

        drawn = find_failure(
            self.strategy, fails, settings.examples, settings.seed, settings.shrink
        )
        if drawn is None:
            return Outcome(Verdict.SAMPLED, len(met), notes=Notes(figures=dict(tally)))
        return Outcome(
            Verdict.REFUTED, len(met), write_witness(predicate, _batched(predicate, drawn))
        )


def _batched(predicate: Predicate, case: Case) -> Case:
    if isinstance(predicate, PredicateOnDomains):
        return case
    return {key: v.as_batch() if isinstance(v, Sample) else v for key, v in case.items()}
