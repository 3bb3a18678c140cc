"""The record of one check, and of one run. Every report and exit code comes from these."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from platform import python_version
from typing import Any

SCHEMA = 1
_RECORDED_PACKAGES = (
    "monocheck", "hypothesis", "numpy", "scipy", "sympy", "mpmath", "z3-solver", "numba",
)  # fmt: skip


class Verdict(StrEnum):
    PROVED = "proved"
    EXHAUSTED = "exhausted"
    SAMPLED = "sampled"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    ERROR = "error"


class Expected(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"


class Status(StrEnum):
    """A verdict set against what was expected."""

    AS_EXPECTED = "as expected"
    CONTRADICTED = "contradicted"
    OPEN = "open"


class ExitCode(IntEnum):
    OK = 0
    CONTRADICTED = 1
    BAD_INPUT = 2
    OPEN = 3


@dataclass(frozen=True)
class Result:
    """What one method showed about one statement. All fields hold plain JSON values."""

    id: str
    statement: str
    expected: Expected
    method: str
    verdict: Verdict
    scope: str
    cases: int
    seconds: float
    witness: dict[str, Any] | None = None
    certificate: dict[str, Any] | None = None
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        if self.verdict in (Verdict.UNDECIDED, Verdict.ERROR):
            return Status.OPEN
        if self.verdict is Verdict.SAMPLED and self.values.get("needs_proof"):
            return Status.OPEN
        if (self.verdict is Verdict.REFUTED) == (self.expected is Expected.FAILS):
            return Status.AS_EXPECTED
        # Sampling that misses an expected counterexample does not show that there is none.
        return Status.OPEN if self.verdict is Verdict.SAMPLED else Status.CONTRADICTED

    def __bool__(self) -> bool:
        """True only if it came out as expected, so that `assert result` is a test."""
        return self.status is Status.AS_EXPECTED

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        Results([self]).assert_passed()


@dataclass(frozen=True)
class Run:
    """The content of a results file."""

    schema: int
    command: str
    seed: int
    versions: dict[str, str]
    results: tuple[Result, ...]


def library_versions() -> dict[str, str]:
    from importlib import metadata  # slow to import

    return {name: metadata.version(name) for name in _RECORDED_PACKAGES}


def record_run(command: str, seed: int, results: Iterable[Result]) -> Run:
    versions = {"python": python_version(), **library_versions()}
    return Run(SCHEMA, command, seed, versions, tuple(results))


def count_statuses(results: Sequence[Result]) -> Counter[Status]:
    return Counter(result.status for result in results)


def exit_code(results: Sequence[Result]) -> ExitCode:
    statuses = count_statuses(results)
    if statuses[Status.CONTRADICTED]:
        return ExitCode.CONTRADICTED
    return ExitCode.OPEN if statuses[Status.OPEN] or len(results) == 0 else ExitCode.OK


class Results(tuple[Result, ...]):
    """Several results. It is true only if all are as expected, so `assert results` is a test."""

    def __bool__(self) -> bool:
        return exit_code(list(self)) is ExitCode.OK

    @property
    def failures(self) -> list[Result]:
        return [result for result in self if result.status is not Status.AS_EXPECTED]

    def assert_passed(self) -> None:
        from verifier.core.wording import describe

        __tracebackhide__ = True
        if not self:
            first = [result for result in self.failures if "same_cause_as" not in result.values]
            raise AssertionError("\n\n".join(map(describe, first or self.failures)))
