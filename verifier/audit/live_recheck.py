"""`verifier.audit.check_proof`, the recheck of a proof about a model that is no file."""

from collections.abc import Mapping

import msgspec

from verifier.audit.certificate.checking import check_certificate
from verifier.audit.data import Data
from verifier.audit.evidence import AuditEvidence
from verifier.audit.opening import Audit, Request
from verifier.audit.readers.options import ModelOptions
from verifier.audit.recheck.aim import stored_aim
from verifier.audit.record import read_domain
from verifier.audit.wording import proved_scope, statement
from verifier.core.errors import InputError, require
from verifier.files.grid import ReadOptions
from verifier.results.record import Record
from verifier.results.verdicts import Verdict


def check_proof(result: Record | Mapping[str, object], model: object, data: object = None) -> None:
    """Raise `CertificateError` unless the certificate of a proved `audit.<feature>` shows its
    statement, in its scope, of this model. `result` may be an entry of results.json. If the audit
    took categories from data, give data with the same ones."""
    try:
        stored = msgspec.convert(vars(result) if isinstance(result, Record) else result, Record)
    except msgspec.ValidationError as error:
        raise InputError(f"that is no result: {error}") from None
    evidence = AuditEvidence.read(stored)
    values = evidence.values
    certificate = evidence.certificate
    require(stored.verdict is Verdict.PROVED, "the result is no proof")
    require(certificate is not None, "the result has no certificate; audit the model again")
    assert certificate is not None
    options = ModelOptions(
        data=None if data is None else Data(data, ReadOptions()),
        domains=[(own.feature, read_domain(own)) for own in values.domains or ()],
        classes=values.classes,
        trees=values.trees,
        # A pipeline brings its own.
        missing=None if values.stages else values.missing_marker,
    )
    audit = Audit.open(model, Request(options, [values.feature], None, seed=0))
    problem = audit.problem
    require(problem.model.is_read, f"the model is not modelled: {problem.model.not_modelled}")
    require(not problem.doubt, problem.doubt)
    aim = stored_aim(problem, values)
    check_certificate(aim, certificate)
    shown = (statement(aim), proved_scope(aim, certificate.combinations))
    require(
        (stored.statement, stored.scope) == shown,
        f"the certificate shows only: {shown[0]} {shown[1]}",
    )
