"""Trying the cases of one check until one fails."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from verifier.conformance.case import Case
from verifier.conformance.contract import Drawn, SomeCheck
from verifier.conformance.declarations import excuses, is_declared_out, what_to_declare
from verifier.conformance.faults import Fault
from verifier.conformance.session import Session
from verifier.core.errors import UndecidedError
from verifier.engines.random import find_failure


@dataclass(frozen=True)
class Failure:
    case: Case
    fault: Fault


@dataclass
class Tally:
    # The distinct inputs that were judged.
    seen: set[bytes] = field(default_factory=set)
    skipped: int = 0
    # For each input that was refused, the features that it needs and that are not declared.
    refused: dict[bytes, set[str]] = field(default_factory=dict)
    failure: Failure | None = None
    # Why finding no failure shows nothing, if that is so.
    open_because: str | None = None


def generator(check: SomeCheck, seed: int) -> np.random.Generator:
    """From the check's name, so that no check depends on which others there are."""
    of_name = int.from_bytes(hashlib.sha256(check.name.encode()).digest()[:8])
    return np.random.default_rng([of_name, 0 if check.is_exhaustive else seed])


def search(session: Session, check: SomeCheck, seed: int) -> Tally:
    tally = Tally()
    try:
        session.require_alive()
        _try_cases(session, check, seed, tally)
    except UndecidedError as error:
        tally.open_because = str(error)
        return tally
    if tally.refused:
        tally.open_because = what_to_declare(tally.refused.values(), session.answered)
    return tally


def _try_cases(session: Session, check: SomeCheck, seed: int, tally: Tally) -> None:
    def fails(case: Case) -> bool:
        # Hypothesis asks again after a failure, and must get the same answer.
        if tally.failure is None:
            _try_case(session, check, case.rounded(session.supports.dtype), tally)
        return tally.failure is not None

    rng = generator(check, seed)
    cases = check.cases(session.contract.inputs(session.supports, rng))
    if isinstance(cases, Drawn):
        own_seed = int(rng.integers(1 << 32))
        find_failure(
            cases.makers, lambda make: fails(make()), cases.examples, own_seed, shrink=False
        )
        return
    for case in cases:
        if fails(case):
            return


def _try_case(session: Session, check: SomeCheck, case: Case, tally: Tally) -> None:
    key = _fingerprint(case)
    if key in tally.seen:
        return
    if is_declared_out(case, session.supports):
        tally.skipped += 1
        return
    fault = session.fault(case, check.asks_twice)
    if undeclared := excuses(case, fault, session.supports):
        tally.refused[key] = undeclared
        return
    tally.seen.add(key)
    session.answered |= case.needs()
    if fault is not None:
        tally.failure = Failure(case, fault)


def _fingerprint(case: Case) -> bytes:
    values = [value for request in case.requests() for value in request.arguments().values()]
    values += case.options().values()
    return b"|".join(np.asarray(value).tobytes() for value in values)
