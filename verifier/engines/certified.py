"""Proof by certificate: any method may find it, and a separate checker has the last word."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from verifier.core.errors import CertificateError
from verifier.core.result import Result, Verdict
from verifier.engines.check import Check, Outcome, Scope, probe
from verifier.engines.predicate import Case, Predicate
from verifier.engines.settings import Settings


@dataclass(frozen=True)
class Certified(Check):
    """`confirm` raises unless the JSON proves this very statement; it returns the case count.

    Failing to find a certificate refutes nothing, so the engine then tries `probes` for a witness.
    """

    method = "certificate"
    description: Callable[[Settings], str]
    find: Callable[[Settings], dict[str, Any]]
    confirm: Callable[[Mapping[str, Any]], int]
    probes: Callable[[Settings], Scope[Case]] | None = None

    def scope(self, settings: Settings) -> str:
        return self.description(settings)

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        try:
            certificate = self.find(settings)
            return Outcome(Verdict.PROVED, self.confirm(certificate), certificate=certificate)
        except CertificateError as error:
            cases = self.probes(settings).items() if self.probes else ()
            return probe(predicate, cases, settings, failure=str(error))

    def check_certificate(self, certificate: Mapping[str, Any], stored: Result) -> None:
        if stored.verdict is not Verdict.PROVED:
            raise CertificateError(f"the certificate supports `proved`, not `{stored.verdict}`")
        if (cases := self.confirm(certificate)) != stored.cases:
            raise CertificateError(f"the certificate covers {cases} cases, not {stored.cases}")
