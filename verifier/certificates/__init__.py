"""Small checkers in exact arithmetic. They share no code with the solvers."""

from collections.abc import Sequence

from verifier.certificates.classification import check_classification
from verifier.certificates.documents import certificate_from_json, certificate_to_json
from verifier.certificates.regression import check_regression
from verifier.core.certificate import Certificate, ClassificationCertificate, RegressionCertificate
from verifier.core.errors import InputError
from verifier.core.exact import shown

__all__ = ["certificate_from_json", "certificate_to_json", "check_certificate"]


def check_certificate(certificate: Certificate | Sequence[Certificate]) -> None:
    """Return if the certificate proves its answer optimal; raise `CertificateError` if not.

    >>> from verifier import isotonic_regression
    >>> check_certificate(isotonic_regression([1, 2], [5, 3]).certificate)
    """
    match certificate:
        case RegressionCertificate():
            check_regression(certificate)
        case ClassificationCertificate():
            check_classification(certificate)
        case tuple() | list():
            for part in certificate:
                check_certificate(part)
        case _:
            raise InputError(f"{shown(certificate)} is not a certificate")
