"""Rechecking stored witnesses and certificates. Each statement is rebuilt from its id."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from verifier.audit.evidence import check_witness as check_fall
from verifier.certificates import certificate_from_json, check_certificate
from verifier.certificates.erm import check_no_monotone_erm
from verifier.claims.catalogue import catalogue
from verifier.claims.claim import Claim
from verifier.claims.own import OwnClaims
from verifier.conformance import evidence
from verifier.conformance.checks import CHECKS
from verifier.conformance.run import statement
from verifier.core.errors import CertificateError, InputError, UndecidedError
from verifier.core.exact import shown
from verifier.core.result import SCHEMA, Expected, Result, Run, Verdict
from verifier.engines.predicate import check_witness
from verifier.files.text import parse_json, read_text
from verifier.learning import curve, monotone_erm
from verifier.losses import check as losses
from verifier.losses.consequences import check_consequences
from verifier.losses.witness import check_witness as check_reversal
from verifier.relabelling import relabel

_WITNESSED = "the stored witness does refute the statement"
_CERTIFIED = "the stored certificate passes"


@dataclass(frozen=True)
class Recheck:
    """One result for each piece of evidence, and how many stored results had none."""

    results: list[Result]
    nothing_to_recheck: int = 0


def recheck_file(path: Path, own: OwnClaims | None = None) -> Recheck:
    """A results file, or a bare certificate."""
    document = parse_json(read_text(path), path)
    if isinstance(document, dict) and "results" in document:
        return _recheck_run(read_run(document), catalogue() | (own.load() if own else {}))
    if isinstance(document, dict) and "kind" in document:
        return Recheck([_recheck_bare(document)])
    if isinstance(document, dict) and "terms" in document:
        subject = "No ERM over the class in the certificate is monotone at its sizes."
        check = partial(check_no_monotone_erm, document)
        return Recheck([_judged(subject, "no-monotone-erm", check, _CERTIFIED)])
    raise InputError(f"{path} is neither a results file nor a certificate")


def read_run(document: dict[str, Any]) -> Run:
    if document.get("schema") != SCHEMA:
        raise InputError(
            f"the file has schema {shown(document.get('schema'))}; this release reads {SCHEMA}"
        )
    try:
        return msgspec.convert(document, Run)
    except msgspec.ValidationError as error:
        raise InputError(f"the results file is malformed: {error}") from None


def _judged(subject: str, name: str, check: Callable[[], object], sound: str) -> Result:
    """The verdict is about the evidence: `proved` if it is sound, and `refuted` if it is not."""
    start, verdict, scope = time.perf_counter(), Verdict.PROVED, sound
    try:
        check()
    except (CertificateError, InputError) as error:
        verdict, scope = Verdict.REFUTED, str(error)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        verdict, scope = Verdict.REFUTED, f"the evidence is malformed: {error}"
    except UndecidedError as error:
        verdict, scope = Verdict.UNDECIDED, f"nothing shown, because {error}"
    seconds = round(time.perf_counter() - start, 3)
    return Result(f"recheck.{name}", subject, Expected.HOLDS, "recheck", verdict, scope, 1, seconds)


def _recheck_bare(document: dict[str, Any]) -> Result:
    certificate = certificate_from_json(document)
    subject = "The answer in the certificate is optimal for the problem in it."
    return _judged(subject, document["kind"], partial(check_certificate, certificate), _CERTIFIED)


@dataclass(frozen=True)
class _Subject:
    """What an id stands for, and how to check its witnesses and certificates."""

    statement: str
    check_witness: Callable[[Mapping[str, Any]], object] | None = None
    check_certificate: Callable[[Mapping[str, Any], Result], object] | None = None
    expected: Expected = Expected.HOLDS


def _subject(stored: Result, claims: Mapping[str, Claim]) -> _Subject:
    if claim := claims.get(stored.id):
        return _Subject(
            claim.full_statement,
            partial(check_witness, claim.predicate),
            lambda document, result: claim.check(result.method).check_certificate(document, result),
            claim.expected,
        )
    match stored.id.split(".", 1):
        case [_, name] if name.endswith("unfinished") and stored.verdict is Verdict.UNDECIDED:
            return _Subject("Work that the time limit cut off.")
        case ["loss", "bayes-monotone"]:
            return _Subject(losses.STATEMENT, check_reversal)
        case ["curve", "monotone"]:
            return _Subject(curve.STATEMENT, curve.check_witness)
        case ["conform", name]:
            contract, _, check_name = name.partition(".")
            for check in CHECKS:
                if check.name == check_name and contract in check.contracts:
                    recheck = partial(evidence.check_witness, contract, values=stored.values)
                    return _Subject(statement(contract, check), recheck, None, stored.expected)
        case ["audit", name]:
            recheck = partial(check_fall, values=stored.values, name=name)
            return _Subject(f"The model is monotone as audited for {name}.", recheck)
        case ["relabel", "optimal"]:
            return _Subject(relabel.STATEMENT, None, relabel.check_stored)
        case ["reproduce", _]:
            return _Subject("A measurement, which only a new run can confirm.")
        case ["erm", "exists"]:
            return _Subject(monotone_erm.STATEMENT, None, monotone_erm.check_stored)
    raise InputError(
        f"no claim has the id {shown(stored.id)}, so it cannot be rechecked; see --claims"
    )


def _recheck_run(run: Run, claims: Mapping[str, Claim]) -> Recheck:
    results = []
    for stored in run.results:
        subject = _subject(stored, claims)
        if _owes_evidence(subject, stored):
            text = f"The stored evidence supports `{stored.verdict}` for: {subject.statement}"
            sound = _WITNESSED if stored.witness else _CERTIFIED
            judged = _judged(text, stored.id, partial(_check_stored, subject, stored), sound)
            results.append(replace(judged, method=f"recheck of {stored.method}"))
    nothing = len(run.results) - len(results)
    for stored in run.results:
        found = stored.values.get("consequences")
        if isinstance(found, dict) and any(
            isinstance(c, dict) and c.get("witness") for c in found.values()
        ):
            text, check = (
                "The stored consequences on data follow.",
                partial(check_consequences, found),
            )
            results.append(_judged(text, "loss.consequences", check, _WITNESSED))
    return Recheck(results, nothing)


def _owes_evidence(subject: _Subject, stored: Result) -> bool:
    has_some = stored.witness is not None or stored.certificate is not None
    certified = stored.method == "certificate" and stored.verdict is Verdict.PROVED
    misfiled = stored.expected is not subject.expected
    return has_some or certified or misfiled or stored.verdict is Verdict.REFUTED


def _check_stored(subject: _Subject, stored: Result) -> None:
    if stored.expected is not subject.expected:
        raise CertificateError(f"the statement is expected as `{subject.expected}`, not as stored")
    if stored.witness is None and stored.certificate is None:
        raise CertificateError(f"the verdict is `{stored.verdict}`, but its evidence is missing")
    if stored.witness is not None:
        if stored.verdict is not Verdict.REFUTED or subject.check_witness is None:
            raise CertificateError(f"a witness cannot support this `{stored.verdict}`")
        subject.check_witness(stored.witness)
    if stored.certificate is not None:
        if subject.check_certificate is None:
            raise CertificateError("this statement has no certificates")
        subject.check_certificate(stored.certificate, stored)
