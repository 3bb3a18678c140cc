"""Proving or refuting that a trained model is monotone."""

from verifier.audit.domain import Domain
from verifier.audit.run import assert_monotone, audit_model

__all__ = ["Domain", "assert_monotone", "audit_model"]
