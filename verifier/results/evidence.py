"""Evidence: what a verdict rests on. Each feature owns a frozen dataclass of this protocol."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from verifier.core.errors import require
from verifier.results.blocks import Block, Witness
from verifier.results.fields import case_blocks, fields
from verifier.results.record import Contents, Record
from verifier.results.verdicts import Expected, Role, Verdict

# For each method, the verdicts that it can give. Any method can also show nothing.
type Methods = Mapping[str, Collection[Verdict]]


@dataclass(frozen=True)
class Support:
    """What the evidence itself shows, in words that never come from the file."""

    statement: str
    scope: str
    # The names of the stored values that were found right. A recheck lists all others as unchecked.
    values: Collection[str] = ()
    # `None` if the number of cases does not follow from the evidence.
    cases: int | None = None
    # Names what the statement is about, where it speaks of "this loss" or the like.
    subject: str = ""
    # The steps of a proof, in SMT-LIB.
    script: str = ""


@dataclass(frozen=True)
class Heading:
    """How a report introduces a result, and where it puts it."""

    role: Role = Role.STATEMENT
    source: str = ""
    # For an erratum or a slip: what is true instead.
    correction: str = ""
    # Says what went wrong, in place of the id and the statement.
    headline: str = ""
    # Whether an earlier result has the same cause, so that this one need not be shown in full.
    is_repeat: bool = False
    # A sentence on the whole run, which no summary of it may leave out.
    caveat: str = ""


class Evidence(Protocol):
    @classmethod
    @abstractmethod
    def read(cls, stored: Record) -> Self:
        """Raises `CertificateError` if the record is malformed, and `UnknownIdError` if the
        feature has no such result."""

    @abstractmethod
    def write(self) -> Contents: ...

    @property
    @abstractmethod
    def methods(self) -> Methods: ...

    @abstractmethod
    def check(self, stored: Record) -> Support | None:
        """Confirm a `proved` or a `refuted`, and say for what. Of an `exhausted` or a `sampled`,
        look for what contradicts it, and return `None`.

        Raises `CertificateError` or `InputError` if the evidence is unsound, and `UndecidedError`
        if it cannot be checked here. Any other exception is a bug in the checker.
        """

    @abstractmethod
    def blocks(self) -> Sequence[Block]: ...

    @property
    def expected(self) -> Expected:
        return Expected.HOLDS

    @property
    def heading(self) -> Heading:
        return Heading()

    def proof_script(self) -> str:
        """In SMT-LIB, for a report folder. Empty unless the evidence is a proof."""
        return ""

    def leaves_open(self, verdict: Verdict) -> bool:
        """Whether the user asked for more than this verdict gives."""
        return False


def require_fitting(record: Record, evidence: Evidence) -> None:
    """The rules that every result keeps, whether it is being built or rechecked."""
    verdict = record.verdict
    require(
        record.expected is evidence.expected,
        f"the statement is expected as `{evidence.expected}`, not as stored",
    )
    require(
        not verdict.shows_something or verdict in evidence.methods.get(record.method, ()),
        f"the stored method cannot give `{verdict}` here",
    )
    if record.witness is not None:
        require(verdict is Verdict.REFUTED, f"a witness cannot support `{verdict}`")
    if record.certificate is not None:
        is_decided = verdict in (Verdict.PROVED, Verdict.REFUTED)
        require(is_decided, f"a certificate cannot support `{verdict}`")


@dataclass(frozen=True)
class NoEvidence(Evidence):
    """Contents that no feature vouches for. They can be shown, and support no verdict."""

    contents: Contents

    @classmethod
    def read(cls, stored: Record) -> Self:
        return cls(Contents(stored.witness, stored.certificate, stored.values))

    def write(self) -> Contents:
        return self.contents

    @property
    def methods(self) -> Methods:
        return {}

    def check(self, stored: Record) -> None:
        return None

    def blocks(self) -> Sequence[Block]:
        values = fields(**self.contents.values)
        if self.contents.witness is None:
            return [values]
        return [Witness(case_blocks(self.contents.witness)), values]


NO_EVIDENCE = NoEvidence(Contents())
