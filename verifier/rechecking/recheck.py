"""The recheck of a file. Its verdicts are about the evidence: `proved` if that is sound, and
`refuted` if it is not."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import msgspec

from verifier.core.errors import CertificateError, InputError, UndecidedError, require
from verifier.core.exact import shown
from verifier.core.json_object import JsonObject
from verifier.engines.proofs.replay import replay
from verifier.files.text import parse_json, read_text
from verifier.rechecking.evidence import RecheckEvidence
from verifier.rechecking.kinds import BARE_CHECKERS, read_evidence
from verifier.results.builder import ResultBuilder, nothing_shown
from verifier.results.evidence import Support, require_fitting
from verifier.results.record import Record, UnknownIdError
from verifier.results.result import Result
from verifier.results.run import SCHEMA
from verifier.results.verdicts import Verdict

if TYPE_CHECKING:
    from verifier.engines.claim import Claim

_CONFIRMABLE = (Verdict.PROVED, Verdict.REFUTED)


@dataclass(frozen=True)
class _StoredRun:
    command: str
    seed: int
    versions: dict[str, str]
    results: list[Record]


def read_records(document: JsonObject) -> list[Record]:
    if document.get("schema") != SCHEMA:
        raise InputError(
            f"the file has schema {shown(document.get('schema'))}; this release reads {SCHEMA}"
        )
    try:
        return msgspec.convert(document, _StoredRun).results
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise InputError(f"the results file is malformed: {error}") from None


@dataclass
class Recheck:
    """`own` has the user's claims. `on_cvc5` replays each proof on that solver too."""

    own: Mapping[str, Claim] | None = None
    on_cvc5: bool = False
    # The stored verdicts that no evidence can confirm, and in which no fault was found.
    passed_over: Counter[Verdict] = field(default_factory=Counter)

    def of_file(self, path: Path) -> Iterator[Result]:
        """A results file, or a bare certificate."""
        document = parse_json(read_text(path), path)
        if isinstance(document, dict) and "results" in document:
            results = map(self.of_record, read_records(document))
            return (result for result in results if result is not None)
        for key, checker in BARE_CHECKERS.items():
            if isinstance(document, dict) and key in document:
                name, check = resolve_name(checker)(document)
                return iter([_of_bare_certificate(name, check)])
        raise InputError(f"{path} is neither a results file nor a certificate")

    def of_record(self, stored: Record) -> Result | None:
        """`None` if it is passed over."""
        claimed = f"The stored evidence supports `{stored.verdict}`"
        builder = ResultBuilder(f"recheck.{stored.id}", f"{claimed}.")
        notes = RecheckEvidence(f"recheck of {stored.method}")
        try:
            support = self._support(stored)
            if self.on_cvc5 and support and support.script:
                replay(support.script)
                notes = replace(notes, replayed_on="cvc5")
        except UnknownIdError:
            raise
        except UndecidedError as error:
            if stored.verdict in _CONFIRMABLE:
                return _not_confirmed(builder, notes, error)
            support = None
        except Exception as error:
            return _not_confirmed(builder, notes, error)
        if support is None:
            self.passed_over[stored.verdict] += 1
            return None
        notes = replace(
            notes,
            unchecked=[name for name in stored.values if name not in support.values],
            states_another_scope=stored.verdict is Verdict.PROVED and stored.scope != support.scope,
            states_another_statement=stored.statement != support.statement,
        )
        shown_for = f"{support.subject} {support.statement}".strip()
        statement = f"{claimed}, within its scope and no further, for: {shown_for}"
        return _confirmed(replace(builder, statement=statement), notes, support)

    def _support(self, stored: Record) -> Support | None:
        evidence = read_evidence(stored, self.own)
        require_fitting(stored, evidence)
        if not stored.verdict.shows_something:
            return None
        if stored.verdict is Verdict.REFUTED:
            has_evidence = stored.witness is not None or stored.certificate is not None
            require(has_evidence, "the verdict is `refuted`, but its evidence is missing")
        support = evidence.check(stored)
        if stored.verdict not in _CONFIRMABLE:
            return None
        if support is None:
            raise UndecidedError("the result holds nothing to check it by")
        require(
            support.cases in (None, stored.cases),
            f"the evidence covers {support.cases} cases, not {stored.cases}",
        )
        return support


def _of_bare_certificate(name: str, check: Callable[[], Support]) -> Result:
    builder = ResultBuilder(f"recheck.{name}", "The certificate is sound.")
    notes = RecheckEvidence("recheck")
    try:
        support = check()
    except Exception as error:
        return _not_confirmed(builder, notes, error)
    return _confirmed(replace(builder, statement=support.statement), notes, support)


def _confirmed(builder: ResultBuilder, notes: RecheckEvidence, support: Support) -> Result:
    return builder.result(
        notes, method=notes.method, verdict=Verdict.PROVED, scope=support.scope, cases=1
    )


def _not_confirmed(builder: ResultBuilder, notes: RecheckEvidence, error: Exception) -> Result:
    notes = replace(notes, headline=f"{builder.id}: the stored verdict is not confirmed")
    finish = partial(builder.result, notes, method=notes.method, cases=1)
    match error:
        case CertificateError() | InputError():
            return finish(verdict=Verdict.REFUTED, scope=str(error))
        case UndecidedError():
            return finish(verdict=Verdict.UNDECIDED, scope=nothing_shown(error))
    # A checker that breaks down has shown nothing, for the evidence or against it.
    reason = f"the checker raised {type(error).__name__}: {error}"
    return finish(verdict=Verdict.ERROR, scope=nothing_shown(reason))
