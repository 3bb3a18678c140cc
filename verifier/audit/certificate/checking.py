"""Checking a certificate against a model, with none of the code that searches."""

from verifier.audit.certificate.combinations import all_combinations
from verifier.audit.certificate.document import AuditCertificate, SumProof, model_hash
from verifier.audit.certificate.terms import never_falls
from verifier.audit.certificate.trees import TreeChecker
from verifier.audit.problem import Aim
from verifier.core.errors import require
from verifier.core.exact import Array


def check_certificate(aim: Aim, certificate: AuditCertificate) -> None:
    """Raises `CertificateError` unless it proves the aim."""
    is_same_model = certificate.model_sha256 == model_hash(aim.problem)
    require(is_same_model, "the certificate is for another model")
    is_same_aim = (certificate.feature, certificate.direction) == (aim.name, aim.direction_name)
    require(is_same_aim, "the certificate is for another feature or direction")
    if certificate.combinations is not None:
        found = all_combinations(aim)
        is_shown = found is not None and found.worst is None and not certificate.sums
        require(is_shown, "the combinations of the model's cells do not show it")
        assert found is not None
        require(found.total == certificate.combinations, "the certificate miscounts them")
        return
    sums = aim.sums()
    require(len(sums) > 0, "no certificate can answer this question")
    require(len(certificate.sums) == len(sums), "the certificate does not cover each sum once")
    for (part, lead), proof in zip(sums, certificate.sums, strict=True):
        _check_sum(part, lead, proof)


def _check_sum(aim: Aim, lead: Array, proof: SumProof) -> None:
    problem = aim.problem
    linear = problem.model.linear
    if linear is None:
        TreeChecker(problem, aim.feature, lead[problem.ensemble.outputs]).check(proof)
        return
    is_right = proof == SumProof(len(linear.terms_of(aim.feature)), steps=[])
    require(is_right, "the certificate miscounts the feature's terms")
    require(never_falls(problem, aim.feature, lead), "a term of the feature moves the wrong way")
