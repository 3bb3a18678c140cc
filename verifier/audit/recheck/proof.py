"""The recheck of a proof: by its certificate, or by making it again if it was stored without."""

from verifier.audit.certificate.checking import check_certificate
from verifier.audit.certificate.document import AuditCertificate
from verifier.audit.recheck.aim import ReopenedAim
from verifier.audit.recheck.reopening import recheck_budget
from verifier.audit.wording import proved_scope
from verifier.core.errors import CertificateError, UndecidedError, require
from verifier.results.evidence import Support


def confirm_proof(reopened: ReopenedAim, certificate: AuditCertificate | None) -> Support:
    aim = reopened.aim
    if not reopened.has_stored_domain:
        raise UndecidedError("the result gives its restricted domain only in words; audit again")
    if doubt := aim.problem.doubt:
        raise UndecidedError(doubt)
    if certificate is None:
        _prove_again(reopened)
    else:
        with recheck_budget():
            check_certificate(aim, certificate)
    return reopened.support_of_aim(proved_scope(aim), counts_thresholds=True)


def _prove_again(reopened: ReopenedAim) -> None:
    decisions = reopened.decide()
    require(len(decisions) > 0, "the exact method cannot answer this question")
    for decision in decisions:
        if decision.fall:
            size = float(decision.fall.size)
            raise CertificateError(
                f"the proof fails: a sum of the model's trees moves the wrong way, by {size:.3g}"
            )
    if not all(decision.finished for decision in decisions):
        raise UndecidedError("the time ran out before it was proved again; see --time-limit")
