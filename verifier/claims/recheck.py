"""Rechecking stored witnesses and certificates. Each statement is rebuilt from its id."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from verifier.certificates import certificate_from_json, check_certificate
from verifier.claims.catalogue import catalogue
from verifier.claims.claim import Claim
from verifier.core.errors import CertificateError, InputError, UndecidedError
from verifier.core.exact import shown
from verifier.core.result import SCHEMA, Expected, Result, Run, Verdict
from verifier.engines.predicate import check_witness

MAX_FILE_BYTES = 1 << 30
_WITNESSED = "the stored witness does refute the statement"
_CERTIFIED = "the stored certificate passes"


@dataclass(frozen=True)
class Recheck:
    """One result for each piece of evidence, and how many stored results had none."""

    results: list[Result]
    nothing_to_recheck: int = 0


def recheck_file(path: Path) -> Recheck:
    """A results file, or a bare certificate."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
    try:
        document = json.loads(path.read_bytes())
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a results file") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if isinstance(document, dict) and "results" in document:
        return _recheck_run(read_run(document))
    if isinstance(document, dict) and "kind" in document:
        return Recheck([_recheck_bare(document)])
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
    except UndecidedError as error:
        verdict, scope = Verdict.UNDECIDED, f"nothing shown, because {error}"
    seconds = round(time.perf_counter() - start, 3)
    return Result(f"recheck.{name}", subject, Expected.HOLDS, "recheck", verdict, scope, 1, seconds)


def _recheck_bare(document: dict[str, Any]) -> Result:
    certificate = certificate_from_json(document)
    subject = "The answer in the certificate is optimal for the problem in it."
    return _judged(subject, document["kind"], partial(check_certificate, certificate), _CERTIFIED)


def _recheck_run(run: Run) -> Recheck:
    results = []
    for stored in run.results:
        if stored.id not in catalogue():
            raise InputError(f"no claim has the id {shown(stored.id)}, so it cannot be rechecked")
        claim = catalogue()[stored.id]
        if _owes_evidence(claim, stored):
            subject = f"The stored evidence supports `{stored.verdict}` for: {claim.full_statement}"
            sound = _WITNESSED if stored.witness else _CERTIFIED
            judged = _judged(subject, stored.id, partial(_check_stored, claim, stored), sound)
            results.append(replace(judged, method=f"recheck of {stored.method}"))
    return Recheck(results, len(run.results) - len(results))


def _owes_evidence(claim: Claim, stored: Result) -> bool:
    has_some = stored.witness is not None or stored.certificate is not None
    certified = stored.method == "certificate" and stored.verdict is Verdict.PROVED
    misfiled = stored.expected is not claim.expected
    return has_some or certified or misfiled or stored.verdict is Verdict.REFUTED


def _check_stored(claim: Claim, stored: Result) -> None:
    if stored.expected is not claim.expected:
        raise CertificateError(f"the claim is expected to be `{claim.expected}`, not as stored")
    if stored.witness is None and stored.certificate is None:
        raise CertificateError(f"the verdict is `{stored.verdict}`, but its evidence is missing")
    if stored.witness is not None:
        if stored.verdict is not Verdict.REFUTED:
            raise CertificateError(f"a witness supports `refuted`, not `{stored.verdict}`")
        check_witness(claim.predicate, stored.witness)
    if stored.certificate is not None:
        claim.check(stored.method).check_certificate(stored.certificate, stored.verdict)
