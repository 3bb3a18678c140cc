"""Proving or refuting that a trained model is monotone, and repairing one that is not."""

from verifier.audit.domain import Domain
from verifier.audit.live_recheck import check_proof
from verifier.audit.repair.job import Repair
from verifier.audit.run import assert_monotone, audit_model, repair_model

__all__ = ["Domain", "Repair", "assert_monotone", "audit_model", "check_proof", "repair_model"]
