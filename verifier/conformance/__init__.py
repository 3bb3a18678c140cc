"""Testing other people's isotonic and ordinal code against exact answers."""

from verifier.conformance import adapters
from verifier.conformance.run import check_implementation
from verifier.conformance.supports import Supports
from verifier.conformance.testing import parametrize_with_checks
from verifier.conformance.workers import Command

__all__ = ["Command", "Supports", "adapters", "check_implementation", "parametrize_with_checks"]
