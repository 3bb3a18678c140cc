"""Running a claim's checks shard by shard, and putting the shards together."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from verifier.claims.catalogue import catalogue
from verifier.claims.checkpoint import Checkpoint, Shard, Timed, code_digest
from verifier.claims.claim import Claim
from verifier.claims.own import OwnClaims
from verifier.core.errors import UndecidedError
from verifier.core.result import Expected, Result, Verdict
from verifier.core.time_limit import RAN_OUT
from verifier.engines.check import Check, Outcome
from verifier.engines.pools import run_tasks
from verifier.engines.settings import Settings

_LOST = Outcome(Verdict.ERROR, reason="its process ended without an answer")
_CUT_OFF = Outcome(Verdict.UNDECIDED, reason=RAN_OUT)


def _settings_for(claim: Claim, settings: Settings) -> Settings:
    return settings.for_hunting() if claim.expected is Expected.FAILS else settings


def _run_shard(claim: Claim, check: Check, number: int, settings: Settings) -> Timed:
    start = time.perf_counter()
    try:
        settings.seconds_left()
        outcome = check.run(claim.predicate, _settings_for(claim, settings), number)
    except UndecidedError as error:
        outcome = Outcome(Verdict.UNDECIDED, reason=str(error))
    except (Exception, SystemExit) as error:  # one broken check must not hide the others
        outcome = Outcome(Verdict.ERROR, reason=f"{type(error).__name__}: {error}")
    return Timed(outcome, time.perf_counter() - start)


def _run_by_name(shard: Shard, settings: Settings, own: OwnClaims | None, digest: str) -> Timed:
    """What a worker does. It may be on another machine, with its own copy of the package."""
    if code_digest() != digest:
        return Timed(Outcome(Verdict.ERROR, reason="a worker has other code or libraries"), 0)
    claim = (own.load() if own else catalogue())[shard.claim_id]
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


def _combined(claim: Claim, check: Check, parts: Sequence[Timed], settings: Settings) -> Result:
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


def verify(
    claims: Sequence[Claim],
    settings: Settings,
    jobs: int = 1,
    scheduler: str | None = None,
    own: OwnClaims | None = None,
    folder: Path | None = None,
    progress: Callable[[int, int, str], None] = lambda done, total, claim_id: None,
) -> list[Result]:
    """Every check of these claims, which come from the catalogue or from `own`. The results do not
    depend on where the shards ran. Finished ones are kept in `folder` until the run is whole."""
    plan = [
        (claim, check, [Shard(claim.id, check.method, n) for n in numbers])
        for claim in claims
        for check in claim.checks
        for numbers in [_shard_numbers(claim, check, settings)]
    ]
    shards, checkpoint = (
        [shard for *_, parts in plan for shard in parts],
        Checkpoint(folder, settings, own),
    )
    saved = checkpoint.load()
    done = {shard: saved[shard] for shard in shards if shard in saved}
    # Small sizes go first, and one claim with a long sweep does not hold up the others.
    waiting = sorted(
        (shard for shard in shards if shard not in done), key=lambda shard: shard.number
    )
    task = partial(_run_by_name, settings=settings, own=own, digest=code_digest())
    for shard, timed in run_tasks(task, waiting, jobs, scheduler, settings.deadline):
        done[shard] = timed or Timed(_LOST, 0)
        checkpoint.save(shard, done[shard])
        progress(len(done), len(shards), shard.claim_id)
    for shard in waiting:
        done.setdefault(shard, Timed(_CUT_OFF, 0))
    if saved.keys() <= done.keys() and all(timed.is_decisive for timed in done.values()):
        checkpoint.discard()
    return [
        _combined(claim, check, [done[s] for s in parts], settings) for claim, check, parts in plan
    ]
