"""What a search found, as results."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from verifier.conformance.contract import SomeCheck, SomeContract
from verifier.conformance.declarations import left_out
from verifier.conformance.evidence import (
    EXHAUSTIVE,
    RANDOM,
    ConformanceEvidence,
    ConformanceValues,
    headline,
    result_id,
    size_in_words,
    write_witness,
)
from verifier.conformance.search import Failure, Tally
from verifier.conformance.session import Session
from verifier.conformance.snippets import snippet
from verifier.core.errors import InputError
from verifier.results.builder import ResultBuilder
from verifier.results.fields import counted
from verifier.results.result import Result, Results
from verifier.results.verdicts import Expected, Verdict


class Outcome:
    """The result of one check. Make it when the check starts, since it keeps the time."""

    def __init__(self, session: Session, check: SomeCheck, known_because: str | None) -> None:
        contract = session.contract
        statement = f"The implementation {contract.demand} {check.on}."
        values = ConformanceValues(source=contract.source, known_because=known_because)
        self._session = session
        self._check = check
        self._builder = ResultBuilder(result_id(contract.name, check.name), statement)
        self._evidence = ConformanceEvidence(contract.name, check.name, values)

    def _method(self, tally: Tally) -> str:
        return EXHAUSTIVE if self._check.is_exhaustive and not tally.skipped else RANDOM

    def passed(self, tally: Tally) -> Result:
        scope = f"{counted(len(tally.seen), 'distinct input')} in {self._session.supports.dtype}"
        if tally.skipped:
            scope += f"; {tally.skipped:,} more were left out"
        method = self._method(tally)
        verdict = Verdict.EXHAUSTED if method == EXHAUSTIVE else Verdict.SAMPLED
        return self._builder.result(
            self._evidence, method=method, verdict=verdict, scope=scope, cases=len(tally.seen)
        )

    def undecided(self, tally: Tally) -> Result:
        return self._builder.undecided(
            tally.open_because,
            method=self._method(tally),
            evidence=self._evidence,
            cases=len(tally.seen),
        )

    def refuted(self, tally: Tally, failure: Failure, shrunk_from: int) -> Result:
        fault = failure.fault
        size = size_in_words(failure.case, shrunk_from)
        evidence = self._evidence.with_values(
            kind=fault.kind,
            cause=fault.cause,
            headline=headline(self._session.contract.name, fault.cause, size),
            snippet=snippet(self._session, failure),
            judged_with=self._session.precision,
        )
        return self._builder.result(
            replace(evidence, witness=write_witness(failure.case, fault)),
            method=self._method(tally),
            verdict=Verdict.REFUTED,
            scope=f"one witness of {size}",
            cases=len(tally.seen),
        )


def remaining_checks(contract: SomeContract) -> ResultBuilder:
    """For those that a time limit cuts off."""
    statement = "The implementation passes the remaining checks."
    return ResultBuilder(result_id(contract.name, "unfinished"), statement)


def summed_up(session: Session, results: Iterable[Result]) -> Results:
    """With what only the whole run shows: which failures are repeats, and what was left out."""
    marked = list(_with_repeats_marked(results))
    if not marked:
        raise InputError("the declared support leaves no input to test")
    evidences = [result.evidence for result in marked]
    ran = {each.check_name for each in evidences if isinstance(each, ConformanceEvidence)}
    first = evidences[0]
    if isinstance(first, ConformanceEvidence):
        untested = left_out(session.contract, session.supports, ran)
        marked[0] = Result.of(marked[0], first.with_values(left_out=untested))
    return Results(marked)


def _with_repeats_marked(results: Iterable[Result]) -> Iterator[Result]:
    # A known failure must not hide an unexpected one with the same cause.
    firsts: dict[tuple[Expected, str], str] = {}
    for result in results:
        evidence = result.evidence
        if isinstance(evidence, ConformanceEvidence) and evidence.values.cause is not None:
            first = firsts.setdefault((result.expected, evidence.values.cause), result.id)
            if first != result.id:
                result = Result.of(result, evidence.with_values(same_cause_as=first))
        yield result
