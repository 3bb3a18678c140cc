"""Proof by certificate: any method may find it, and a separate checker has the last word."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from verifier.core.errors import CertificateError
from verifier.core.result import Verdict
from verifier.engines.check import Check, Outcome
from verifier.engines.predicate import Predicate
from verifier.engines.settings import Settings


@dataclass(frozen=True)
class Certified(Check):
    """`confirm` raises unless the JSON proves this very statement; it returns the case count."""

    method = "certificate"
    description: str
    find: Callable[[], dict[str, Any]]
    confirm: Callable[[Mapping[str, Any]], int]

    def scope(self, settings: Settings) -> str:
        return self.description

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        certificate = self.find()
        return Outcome(Verdict.PROVED, self.confirm(certificate), certificate=certificate)

    def check_certificate(self, certificate: Mapping[str, Any], verdict: Verdict) -> None:
        if verdict is not Verdict.PROVED:
            raise CertificateError(f"the certificate supports `proved`, not `{verdict}`")
        self.confirm(certificate)
