"""What every engine offers: a check that runs in shards, and the outcome of one."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import msgspec

from verifier.core.json_object import JsonObject
from verifier.core.time_limit import seconds_left
from verifier.engines.predicate import Case, Predicate, evaluate, write_witness
from verifier.engines.settings import Settings
from verifier.results.blocks import Series
from verifier.results.typed import Part
from verifier.results.verdicts import Verdict

NO_CASE = "no case met the premises"


class Notes(Part, frozen=True):
    """What a check has to report besides its verdict."""

    # Of a sweep: the size of its witness, if it has shown that none is smaller.
    fewest_points: int | None = None
    # Of a finished sweep, for each size from 1 up.
    posets: list[int] | None = None
    cases_on_posets: list[int] | None = None
    tied_preorders: list[int] | None = None
    cases_on_tied_preorders: list[int] | None = None
    curves: list[Series] | None = None
    quantity: str | None = None
    error_rate: str | None = None
    # Of a proof. `assumes` names what it takes on trust besides the kernel.
    formal_statement: str | None = None
    assumes: list[str] | None = None
    proof_steps: list[str] | None = None
    small_cases: str | None = None
    proof_fails_at: str | None = None
    # Of a conjecture's first result: each method that gives none, and why.
    methods_left_out: dict[str, str] | None = None
    # Counts and the like, under names that the claim chooses.
    figures: JsonObject = {}  # noqa: RUF012 (msgspec copies it)

    def with_changes(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    cases: int = 0
    witness: JsonObject | None = None
    certificate: JsonObject | None = None
    notes: Notes = field(default_factory=Notes)
    # Why nothing was shown, when the verdict is `undecided` or `error`.
    reason: str = ""
    # In place of the check's own: what a certificate covers, or where a witness was looked for.
    scope: str = ""
    # The steps of a proof, in SMT-LIB.
    script: str = ""
    # If not, the method cannot be used on this statement, and gives no result.
    applies: bool = True


@dataclass(frozen=True)
class Scope[Item]:
    """What a check covers: in words, and as a function that starts listing it."""

    description: str
    items: Callable[[], Iterable[Item]]


class Check(ABC):
    method: ClassVar[str]
    # Those that the method can give, besides `undecided` and `error`.
    verdicts: ClassVar[tuple[Verdict, ...]]
    # Whether every run with the same settings counts as many cases.
    has_fixed_count: ClassVar[bool] = True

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
            return Outcome(Verdict.UNDECIDED, reason=NO_CASE)
        return replace(outcomes[0], cases=cases)

    def run_whole(self, predicate: Predicate, settings: Settings) -> Outcome:
        """Every shard up to the first witness, in this process."""
        outcomes = []
        for shard in range(self.shards(settings)):
            outcomes.append(self.run(predicate, settings, shard))
            if outcomes[-1].verdict is Verdict.REFUTED:
                break
        return self.combine(outcomes, settings)


def search(predicate: Predicate, cases: Iterable[Case]) -> Outcome:
    """Evaluate the cases in order, up to the first that fails."""
    total = 0
    tally = Counter[str]()
    for case in cases:
        seconds_left()
        count, failure = evaluate(predicate, case, tally)
        total += count
        if failure is not None:
            return Outcome(Verdict.REFUTED, total, write_witness(predicate, failure))
    return Outcome(Verdict.EXHAUSTED, total, notes=Notes(figures=dict(tally)))


def probe(predicate: Predicate, cases: Iterable[Case], failure: str) -> Outcome:
    """After a proof has failed: a witness among the cases, or else nothing shown."""
    found = search(predicate, cases)
    return found if found.verdict is Verdict.REFUTED else Outcome(Verdict.UNDECIDED, reason=failure)
