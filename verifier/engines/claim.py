"""A claim: a statement, what is expected of it, and the checks that test it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from verifier.core.errors import InputError
from verifier.core.json_object import JsonObject
from verifier.engines.check import Check, Outcome
from verifier.engines.predicate import Finding, Predicate
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.statement import Statement
from verifier.engines.settings import Settings
from verifier.results.verdicts import Expected, Role


def no_predicate() -> Finding:
    raise InputError("this statement is not about single cases, so it has no witnesses")


@dataclass(frozen=True)
class Claim:
    id: str
    source: str
    statement: str
    predicate: Predicate
    checks: Sequence[Check]
    premises: str = ""
    role: Role = Role.STATEMENT
    # For an erratum or a slip: what is true instead.
    correction: str = ""
    # Methods that stored results may name, and that the first of `checks` has replaced.
    formerly: Sequence[type[Check]] = ()

    def __post_init__(self) -> None:
        methods = [check.method for check in self.checks]
        if not methods or len(set(methods)) != len(methods):
            raise InputError(f"{self.id} needs at least one check, and at most one of each method")

    @property
    def expected(self) -> Expected:
        return Expected.HOLDS if self.role in (Role.STATEMENT, Role.CONTROL) else Expected.FAILS

    @property
    def has_proof(self) -> bool:
        return self.expected is Expected.HOLDS and any(isinstance(c, Proof) for c in self.checks)

    @property
    def full_statement(self) -> str:
        return self.under_premises(self.statement)

    def under_premises(self, statement: str) -> str:
        return f"{self.premises} {statement}".strip()

    def settings_for(self, asked: Settings) -> Settings:
        return asked.for_hunting() if self.expected is Expected.FAILS else asked

    def reconcile(self, outcomes: Mapping[str, Outcome]) -> Mapping[str, Outcome]:
        """Of the outcomes of all its methods, those to report."""
        return outcomes

    def description(self) -> JsonObject:
        return {
            "id": self.id,
            "source": self.source,
            "statement": self.full_statement,
            "expected": self.expected,
            "role": self.role,
            "methods": [check.method for check in self.checks],
        }

    def check(self, method: str) -> Check:
        for check in self.checks:
            if check.method == method:
                return check
        if any(kind.method == method for kind in self.formerly):
            return self.checks[0]
        raise InputError(f"{self.id} has no method {method!r}")

    def variant(
        self,
        suffix: str,
        statement: str,
        predicate: Predicate,
        checks: Sequence[Check] | None = None,
        *,
        role: Role = Role.NEIGHBOUR,
        premises: str | None = None,
        source: str | None = None,
        correction: str = "",
        formally: Callable[[], Statement] | None = None,
        formerly: Sequence[type[Check]] = (),
    ) -> Claim:
        """A related claim; by default a false neighbour under the same premises and checks.

        A proof is kept only with `formally`, the variant's formal statement, to be tried on that.
        """
        kept: list[Check] = []
        for check in self.checks if checks is None else checks:
            if not isinstance(check, Proof):
                kept.append(check)
            elif formally is not None:
                kept.append(replace(check, statement=formally))
        return replace(
            self,
            id=f"{self.id}.{suffix}",
            statement=statement,
            predicate=predicate,
            checks=kept,
            premises=self.premises if premises is None else premises,
            source=source or self.source,
            role=role,
            correction=correction,
            formerly=formerly,
        )
