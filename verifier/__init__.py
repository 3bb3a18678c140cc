"""monocheck: a verification suite for monotone machine learning.

pytest imports this package in every run, through the plugin, so each name loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verifier.audit import assert_monotone as assert_monotone
    from verifier.audit import audit_model as audit_model
    from verifier.audit import repair_model as repair_model
    from verifier.certificates import check_certificate as check_certificate
    from verifier.conformance import check_implementation as check_implementation
    from verifier.conjectures.declaring import conjecture as conjecture
    from verifier.conjectures.noting import note as note
    from verifier.conjectures.run import check_conjecture as check_conjecture
    from verifier.core.distribution import Conditionals as Conditionals
    from verifier.core.distribution import Distribution as Distribution
    from verifier.core.errors import CertificateError as CertificateError
    from verifier.core.errors import InputError as InputError
    from verifier.core.loss import Loss as Loss
    from verifier.core.order import Poset as Poset
    from verifier.core.order import Preorder as Preorder
    from verifier.core.sample import Sample as Sample
    from verifier.learning.curve import learning_curve as learning_curve
    from verifier.learning.monotone_erm import check_erm as check_erm
    from verifier.learning.search import find_rising_curve as find_rising_curve
    from verifier.losses.check import check_loss as check_loss
    from verifier.losses.training.check import check_training_loss as check_training_loss
    from verifier.results.result import Result as Result
    from verifier.results.result import Results as Results
    from verifier.results.verdicts import Verdict as Verdict
    from verifier.solvers.classification import isotonic_classification as isotonic_classification
    from verifier.solvers.multiple import (
        multiple_isotonic_regression as multiple_isotonic_regression,
    )
    from verifier.solvers.regression import isotonic_regression as isotonic_regression

_HOMES = {
    "CertificateError": "core.errors",
    "Conditionals": "core.distribution",
    "Distribution": "core.distribution",
    "InputError": "core.errors",
    "Loss": "core.loss",
    "Poset": "core.order",
    "Preorder": "core.order",
    "Result": "results.result",
    "Results": "results.result",
    "Sample": "core.sample",
    "Verdict": "results.verdicts",
    "check_loss": "losses.check",
    "check_training_loss": "losses.training.check",
    "check_implementation": "conformance",
    "assert_monotone": "audit",
    "audit_model": "audit",
    "repair_model": "audit",
    "check_erm": "learning.monotone_erm",
    "check_conjecture": "conjectures.run",
    "conjecture": "conjectures.declaring",
    "note": "conjectures.noting",
    "find_rising_curve": "learning.search",
    "learning_curve": "learning.curve",
    "check_certificate": "certificates",
    "isotonic_classification": "solvers.classification",
    "isotonic_regression": "solvers.regression",
    "multiple_isotonic_regression": "solvers.multiple",
}
_SUBPACKAGES = (
    "audit",
    "certificates",
    "conformance",
    "domains",
    "estimators",
    "learning",
    "reference",
    "strategies",
)

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES]
