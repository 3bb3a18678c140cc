"""Running a claim's checks shard by shard, and putting the shards together."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from verifier.core.errors import UndecidedError
from verifier.core.time_limit import RAN_OUT, seconds_left
from verifier.engines.check import Check, Outcome
from verifier.engines.claim import Claim
from verifier.engines.evidence import ClaimEvidence
from verifier.engines.settings import Settings
from verifier.execution.checkpoint import Checkpoint, Shard, Timed, code_digest
from verifier.execution.own_claims import OwnClaims
from verifier.execution.pools import run_tasks
from verifier.results.builder import ResultBuilder, nothing_shown, one_witness
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

# Claims cannot be sent to a worker, so it is sent this, which loads them by their ids.
type ClaimSource = Callable[[], Mapping[str, Claim]]

_LOST = Outcome(Verdict.ERROR, reason="its process ended without an answer")
_CUT_OFF = Outcome(Verdict.UNDECIDED, reason=RAN_OUT)


def _run_shard(claim: Claim, check: Check, number: int, settings: Settings) -> Timed:
    start = time.perf_counter()
    try:
        seconds_left()
        outcome = check.run(claim.predicate, claim.settings_for(settings), number)
    except UndecidedError as error:
        outcome = Outcome(Verdict.UNDECIDED, reason=str(error))
    except (Exception, SystemExit) as error:  # one broken check must not hide the others
        outcome = Outcome(Verdict.ERROR, reason=f"{type(error).__name__}: {error}")
    return Timed(outcome, time.perf_counter() - start)


def _run_by_name(shard: Shard, settings: Settings, source: ClaimSource, digest: str) -> Timed:
    """What a worker does. It may be on another machine, with its own copy of the package."""
    if code_digest() != digest:
        return Timed(Outcome(Verdict.ERROR, reason="a worker has other code or libraries"), 0)
    claim = source()[shard.claim_id]
    return _run_shard(claim, claim.check(shard.method), shard.number, settings)


def scope_of(outcome: Outcome, aim: str) -> str:
    if not outcome.verdict.shows_something:
        return nothing_shown(outcome.reason, aim)
    if outcome.verdict is Verdict.REFUTED:
        return one_witness(outcome.scope or aim)
    return outcome.scope or aim


def _to_result(claim: Claim, method: str, aim: str, timed: Timed) -> Result:
    outcome = timed.outcome
    return ResultBuilder(claim.id, claim.full_statement).result(
        ClaimEvidence(claim, outcome.witness, outcome.certificate, outcome.notes, outcome.script),
        method=method,
        verdict=outcome.verdict,
        scope=scope_of(outcome, aim),
        cases=outcome.cases,
        seconds=timed.seconds,
    )


def lost_result(claim: Claim, method: str) -> Result:
    """For a check whose process ended before it could answer."""
    return _to_result(claim, method, "this check", Timed(_LOST, 0))


def _results(
    claim: Claim, parts: Mapping[str, Sequence[Timed]], settings: Settings
) -> list[Result]:
    """`parts` has the shards of each method that was run."""
    own = claim.settings_for(settings)
    outcomes = {
        method: claim.check(method).combine([shard.outcome for shard in shards], own)
        for method, shards in parts.items()
    }
    results = []
    for method, outcome in claim.reconcile(outcomes).items():
        timed = Timed(outcome, sum(shard.seconds for shard in parts[method]))
        results.append(_to_result(claim, method, claim.check(method).scope(own), timed))
    return results


def _shards(claim: Claim, check: Check, settings: Settings) -> list[Shard]:
    count = check.shards(claim.settings_for(settings))
    return [Shard(claim.id, check.method, number) for number in range(count)]


def _run_up_to_a_witness(claim: Claim, check: Check, settings: Settings) -> list[Timed]:
    parts = []
    for shard in _shards(claim, check, settings):
        parts.append(_run_shard(claim, check, shard.number, settings))
        if parts[-1].outcome.verdict is Verdict.REFUTED:
            break
    return parts


def run_claim(claim: Claim, settings: Settings, checks: Sequence[Check] = ()) -> list[Result]:
    """These checks of a claim, or else all of them, in this process."""
    parts = {
        check.method: _run_up_to_a_witness(claim, check, settings)
        for check in checks or claim.checks
    }
    return _results(claim, parts, settings)


def run_check(claim: Claim, check: Check, settings: Settings) -> Result:
    (result,) = run_claim(claim, settings, [check])
    return result


def _kind_of(shard: Shard) -> tuple[str, int]:
    """Such shards share lemmas, listed orders or compiled code, which each process makes anew."""
    return shard.method, shard.number


def verify(
    claims: Sequence[Claim],
    source: ClaimSource,
    settings: Settings,
    jobs: int = 1,
    scheduler: str | None = None,
    folder: Path | None = None,
    progress: Callable[[int, int, str], None] = lambda done, total, claim_id: None,
) -> list[Result]:
    """Every check of these claims, which come from `source`. The results do not depend on where
    the shards ran. Finished ones are kept in `folder` until the run is whole."""
    plan = {
        claim.id: {check.method: _shards(claim, check, settings) for check in claim.checks}
        for claim in claims
    }
    shards = [shard for methods in plan.values() for parts in methods.values() for shard in parts]
    users_code = source.text if isinstance(source, OwnClaims) else None
    checkpoint = Checkpoint(folder, settings, users_code)
    saved = checkpoint.load()
    done = {shard: saved[shard] for shard in shards if shard in saved}
    waiting = [shard for shard in shards if shard not in done]
    # Small sizes go first, and one claim with a long sweep does not hold up the others.
    waiting.sort(key=lambda shard: shard.number)
    task = partial(_run_by_name, settings=settings, source=source, digest=code_digest())
    for shard, timed in run_tasks(task, waiting, jobs, scheduler, _kind_of):
        done[shard] = timed or Timed(_LOST, 0)
        checkpoint.save(shard, done[shard])
        progress(len(done), len(shards), shard.claim_id)
    for shard in waiting:
        done.setdefault(shard, Timed(_CUT_OFF, 0))
    if saved.keys() <= done.keys() and all(timed.is_decisive for timed in done.values()):
        checkpoint.discard()
    results = []
    for claim in claims:
        parts = {method: [done[shard] for shard in own] for method, own in plan[claim.id].items()}
        results += _results(claim, parts, settings)
    return results
