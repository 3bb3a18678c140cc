"""What every engine offers: a check that runs in shards, and the outcome of one."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from verifier.core.errors import CertificateError
from verifier.core.result import Result, Verdict
from verifier.engines.predicate import Case, Predicate, evaluate, write_witness
from verifier.engines.settings import Settings

Item = TypeVar("Item")


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    cases: int = 0
    witness: dict[str, Any] | None = None
    certificate: dict[str, Any] | None = None
    values: dict[str, Any] = field(default_factory=dict)
    # Why nothing was shown, when the verdict is `undecided` or `error`.
    reason: str = ""


@dataclass(frozen=True)
class Scope(Generic[Item]):
    """What a check covers: in words, and as a function that starts listing it."""

    description: str
    items: Callable[[], Iterable[Item]]


class Check(ABC):
    method: ClassVar[str]

    @abstractmethod
    def scope(self, settings: Settings) -> str:
        """What a finished run of every shard has covered."""

    @abstractmethod
    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome: ...

    def shards(self, settings: Settings) -> int:
        return 1

    def combine(self, outcomes: Sequence[Outcome], settings: Settings) -> Outcome:
        """One outcome from those of all the shards, in order. The first witness wins."""
        for verdict in (Verdict.REFUTED, Verdict.ERROR, Verdict.UNDECIDED):
            for at, outcome in enumerate(outcomes):
                if outcome.verdict is verdict:
                    counted = outcomes[: at + 1] if verdict is Verdict.REFUTED else outcomes
                    return replace(outcome, cases=sum(part.cases for part in counted))
        cases = sum(part.cases for part in outcomes)
        if cases == 0:
            return Outcome(Verdict.UNDECIDED, reason="no case met the premises")
        return replace(outcomes[0], cases=cases)

    def check_certificate(self, certificate: Mapping[str, Any], stored: Result) -> None:
        """Raise `CertificateError` unless a stored certificate supports the stored verdict."""
        raise CertificateError(f"the method {self.method} gives no certificates")


def search(predicate: Predicate, cases: Iterable[Case], settings: Settings) -> Outcome:
    """Evaluate the cases in order, up to the first that fails."""
    total, tally = 0, Counter[str]()
    for case in cases:
        settings.seconds_left()
        count, failure = evaluate(predicate, case, tally)
        total += count
        if failure is not None:
            return Outcome(Verdict.REFUTED, total, write_witness(predicate, failure))
    return Outcome(Verdict.EXHAUSTED, total, values=dict(tally))


def probe(predicate: Predicate, cases: Iterable[Case], settings: Settings, failure: str) -> Outcome:
    """After a proof has failed: a witness among the cases, or else nothing shown."""
    found = search(predicate, cases, settings)
    return found if found.verdict is Verdict.REFUTED else Outcome(Verdict.UNDECIDED, reason=failure)
