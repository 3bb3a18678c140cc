"""Results, and their status. Every report, exit code and truth value comes from that."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Self

from verifier.results.blocks import Field
from verifier.results.evidence import Evidence, NoEvidence
from verifier.results.fields import counted
from verifier.results.record import Record
from verifier.results.text import block_lines, printable
from verifier.results.verdicts import ExitCode, Expected, Status, Verdict


class Result(Record):
    """What one method showed about one statement: the fields of its JSON, and its evidence."""

    # A slot, so that `vars` and `dataclasses.asdict` give just the JSON.
    __slots__ = ("_evidence",)
    _evidence: Evidence

    @classmethod
    def of(cls, record: Record, evidence: Evidence) -> Self:
        """The witness, the certificate and the values are those that the evidence writes."""
        frame = {field.name: getattr(record, field.name) for field in fields(record)}
        result = cls(**frame | vars(evidence.write()))
        result._evidence = evidence
        return result

    @property
    def evidence(self) -> Evidence:
        return self._evidence if hasattr(self, "_evidence") else NoEvidence.read(self)

    @property
    def status(self) -> Status:
        if not self.verdict.shows_something:
            return Status.OPEN
        if (self.verdict is Verdict.REFUTED) == (self.expected is Expected.FAILS):
            return Status.OPEN if self.evidence.leaves_open(self.verdict) else Status.AS_EXPECTED
        # Sampling that misses an expected counterexample does not show that there is none.
        return Status.OPEN if self.verdict is Verdict.SAMPLED else Status.CONTRADICTED

    def __bool__(self) -> bool:
        """True only if it came out as expected, so that `assert result` is a test."""
        return self.status is Status.AS_EXPECTED

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        Results([self]).assert_passed()

    def write_report(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        Results([self]).write_report(folder, force=force)

    def describe(self, replay: str | None = None) -> str:
        """In full: the verdict, the statement, the evidence, the scope, and how to replay it."""
        headline = self.evidence.heading.headline
        closing = []
        if headline:
            closing.append(Field("check", [self.id]))
        if not self and self.expected is Expected.FAILS:
            closing.append(Field("expected to", ["fail"]))
        closing.append(Field("scope", [self.scope]))
        if replay and (self.witness or self.certificate):
            closing.append(Field("replay", [replay]))
        title = printable(headline or f"{self.id}: {self.statement}")
        body = [f"  {line}".rstrip() for line in block_lines(self.evidence.blocks(), closing)]
        return "\n".join([f"{self.verdict.upper()}  {title}", *body])


class Results(tuple[Result, ...]):
    """Several results. It is true only if all are as expected, so `assert results` is a test."""

    @property
    def status(self) -> Status:
        statuses = count_statuses(self)
        if statuses[Status.CONTRADICTED]:
            return Status.CONTRADICTED
        return Status.OPEN if statuses[Status.OPEN] or len(self) == 0 else Status.AS_EXPECTED

    @property
    def exit_code(self) -> ExitCode:
        return _EXIT_CODES[self.status]

    def __bool__(self) -> bool:
        return self.status is Status.AS_EXPECTED

    @property
    def failures(self) -> list[Result]:
        return [result for result in self if not result]

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        if not self:
            raise AssertionError(self.describe_failures())

    def describe_failures(self) -> str:
        firsts = [result for result in self.failures if not result.evidence.heading.is_repeat]
        return "\n\n".join(result.describe() for result in firsts or self.failures)

    def write_report(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write what a command's `--out` does. `force` lets it replace files of other origin."""
        # The renderers are built on this module, so it finds them by name.
        import_module("verifier.report.files").write_for_python(self, Path(folder), force)

    def summary(self) -> str:
        if len(self) == 0:
            return "No results."
        verdicts = Counter(result.verdict for result in self)
        statuses = count_statuses(self)
        by_verdict = ", ".join(f"{verdicts[v]} {v}" for v in Verdict if verdicts[v])
        by_status = ", ".join(f"{statuses[s]} {s}" for s in Status if statuses[s])
        return f"{counted(len(self), 'result')} ({by_verdict}): {by_status}."


_EXIT_CODES = {
    Status.AS_EXPECTED: ExitCode.OK,
    Status.CONTRADICTED: ExitCode.CONTRADICTED,
    Status.OPEN: ExitCode.OPEN,
}


def count_statuses(results: Iterable[Result]) -> Counter[Status]:
    return Counter(result.status for result in results)
