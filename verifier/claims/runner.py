"""Running checks, shard by shard, in this process or in several."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from typing import NamedTuple

from verifier.claims.catalogue import catalogue
from verifier.claims.claim import Claim
from verifier.core.errors import UndecidedError
from verifier.core.result import Expected, Result, Verdict
from verifier.engines.check import Check, Outcome
from verifier.engines.settings import Settings

_LOST = Outcome(Verdict.ERROR, reason="its process ended without an answer")


class _Shard(NamedTuple):
    claim_id: str
    method: str
    number: int


@dataclass(frozen=True)
class _Timed:
    outcome: Outcome
    seconds: float


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _settings_for(claim: Claim, settings: Settings) -> Settings:
    return settings.for_hunting() if claim.expected is Expected.FAILS else settings


def _run_shard(claim: Claim, check: Check, number: int, settings: Settings) -> _Timed:
    start = time.perf_counter()
    try:
        settings.seconds_left()
        outcome = check.run(claim.predicate, _settings_for(claim, settings), number)
    except UndecidedError as error:
        outcome = Outcome(Verdict.UNDECIDED, reason=str(error))
    except Exception as error:  # one broken check must not hide what the others show
        outcome = Outcome(Verdict.ERROR, reason=f"{type(error).__name__}: {error}")
    return _Timed(outcome, time.perf_counter() - start)


def _run_catalogued(shard: _Shard, settings: Settings) -> _Timed:
    claim = catalogue()[shard.claim_id]
    return _run_shard(claim, claim.check(shard.method), shard.number, settings)


def to_result(claim: Claim, method: str, scope: str, outcome: Outcome, seconds: float) -> Result:
    if outcome.verdict in (Verdict.UNDECIDED, Verdict.ERROR):
        scope = f"nothing shown, because {outcome.reason}. The aim was: {scope}"
    elif outcome.verdict is Verdict.REFUTED:
        scope = f"one witness, from a search of: {scope}"
    about = {"source": claim.source, "role": str(claim.role), "correction": claim.correction}
    return Result(
        id=claim.id,
        statement=claim.full_statement,
        expected=claim.expected,
        method=method,
        verdict=outcome.verdict,
        scope=scope,
        cases=outcome.cases,
        seconds=round(seconds, 3),
        witness=outcome.witness,
        certificate=outcome.certificate,
        values={**{key: text for key, text in about.items() if text}, **outcome.values},
    )


def lost_result(claim_id: str, method: str) -> Result:
    """For a check whose process ended before it could answer."""
    return to_result(catalogue()[claim_id], method, "this check", _LOST, 0)


def _combined(claim: Claim, check: Check, parts: Sequence[_Timed], settings: Settings) -> Result:
    own = _settings_for(claim, settings)
    outcome = check.combine([part.outcome for part in parts], own)
    return to_result(claim, check.method, check.scope(own), outcome, sum(p.seconds for p in parts))


def _shard_numbers(claim: Claim, check: Check, settings: Settings) -> range:
    return range(check.shards(_settings_for(claim, settings)))


def run_check(claim: Claim, check: Check, settings: Settings) -> Result:
    """One check of any claim, in this process."""
    numbers = _shard_numbers(claim, check, settings)
    return _combined(
        claim, check, [_run_shard(claim, check, n, settings) for n in numbers], settings
    )


def _finished_shards(
    shards: Sequence[_Shard], settings: Settings, jobs: int
) -> Iterator[tuple[_Shard, _Timed] | None]:
    """Yields `None` once the workers exist, so that no display thread is running when they fork."""
    if jobs == 1 or len(shards) == 1:
        yield None
        yield from ((shard, _run_catalogued(shard, settings)) for shard in shards)
        return
    # Ctrl-C reaches the whole process group; workers then end at once and in silence.
    quiet = (signal.SIGINT, signal.SIG_DFL)
    pool = ProcessPoolExecutor(min(jobs, len(shards)), initializer=signal.signal, initargs=quiet)
    try:
        futures = {pool.submit(_run_catalogued, shard, settings): shard for shard in shards}
        yield None
        for future in as_completed(futures):
            try:
                yield futures[future], future.result()
            except BrokenExecutor:
                yield futures[future], _Timed(_LOST, 0)
    finally:
        pool.shutdown(cancel_futures=True)


def verify(
    claims: Sequence[Claim],
    settings: Settings,
    jobs: int = 1,
    progress: Callable[[int, int, str], None] = lambda done, total, claim_id: None,
) -> list[Result]:
    """Every check of these catalogued claims. The results do not depend on `jobs`."""
    plan = [
        (claim, check, [_Shard(claim.id, check.method, n) for n in numbers])
        for claim in claims
        for check in claim.checks
        for numbers in [_shard_numbers(claim, check, settings)]
    ]
    shards = [shard for _, _, own in plan for shard in own]
    done: dict[_Shard, _Timed] = {}
    for finished in _finished_shards(shards, settings, jobs):
        if finished is not None:
            done[finished[0]] = finished[1]
        progress(len(done), len(shards), finished[0].claim_id if finished else "")
    return [_combined(claim, check, [done[s] for s in own], settings) for claim, check, own in plan]
