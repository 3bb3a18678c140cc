"""The evidence for a claim: a witness, a certificate, or a proof that can be run again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Self

from verifier.core.errors import CertificateError, UndecidedError, require
from verifier.core.json_object import JsonObject
from verifier.engines.certified import Certified
from verifier.engines.check import Check, Notes, Outcome
from verifier.engines.claim import Claim
from verifier.engines.predicate import check_witness
from verifier.engines.proofs.check import Proof
from verifier.engines.settings import PROFILES
from verifier.results.blocks import Block, Code, Curves, Sentence, Witness
from verifier.results.evidence import Evidence, Heading, Methods, Support
from verifier.results.fields import case_blocks, fields, is_order
from verifier.results.record import Contents, Record, UnknownIdError
from verifier.results.scripts import script_name
from verifier.results.typed import decode, encode
from verifier.results.verdicts import Expected, Verdict

_FROM_THE_CLAIM = ("source", "role", "correction")
_NOTED = frozenset(Notes.__struct_fields__) - {"figures"}


@dataclass(frozen=True)
class ClaimEvidence(Evidence):
    claim: Claim
    witness: JsonObject | None
    certificate: JsonObject | None
    notes: Notes
    # Of a proof that has just been run. A results file does not hold it.
    script: str = ""

    @classmethod
    def read(cls, stored: Record, claims: Mapping[str, Claim] = MappingProxyType({})) -> Self:
        if stored.id not in claims:
            raise UnknownIdError(stored.id)
        values = {key: value for key, value in stored.values.items() if key not in _FROM_THE_CLAIM}
        noted = {key: value for key, value in values.items() if key in _NOTED}
        figures = {key: value for key, value in values.items() if key not in _NOTED}
        notes = decode({**noted, "figures": figures}, Notes)
        return cls(claims[stored.id], stored.witness, stored.certificate, notes)

    def write(self) -> Contents:
        noted = encode(self.notes)
        figures = noted.pop("figures", {})
        return Contents(self.witness, self.certificate, {**self._about, **figures, **noted})

    @property
    def _about(self) -> dict[str, str]:
        texts = {name: str(getattr(self.claim, name)) for name in _FROM_THE_CLAIM}
        return {name: text for name, text in texts.items() if text}

    @property
    def methods(self) -> Methods:
        kinds = [*self.claim.formerly, *(type(check) for check in self.claim.checks)]
        return {kind.method: kind.verdicts for kind in kinds}

    @property
    def expected(self) -> Expected:
        return self.claim.expected

    @property
    def heading(self) -> Heading:
        claim = self.claim
        caveat = " ".join(f"{claim.id}: {sentence}" for sentence in self._on_methods_left_out)
        return Heading(claim.role, claim.source, claim.correction, caveat=caveat)

    @property
    def _on_methods_left_out(self) -> list[str]:
        left_out = self.notes.methods_left_out or {}
        return [f"The method {method} {reason}." for method, reason in left_out.items()]

    def blocks(self) -> Sequence[Block]:
        notes = self.notes
        blocks: list[Block] = [fields(**notes.figures), *map(Sentence, self._on_methods_left_out)]
        if self.witness is not None:
            is_smallest = notes.fewest_points is not None
            blocks.insert(0, Witness(case_blocks(_in_parts(self.witness)), is_smallest))
        if notes.curves and notes.quantity:
            blocks.append(Curves(notes.curves, notes.quantity))
        if notes.formal_statement is not None:
            blocks += _proof_blocks(self.claim.id, notes, notes.formal_statement)
        return blocks

    def proof_script(self) -> str:
        if self.script or self.notes.proof_steps is None:
            return self.script
        check = self.claim.check(Proof.method)
        return check.proved().script() if isinstance(check, Proof) else ""

    def check(self, stored: Record) -> Support | None:
        support = self._support(stored)
        role = self.claim.role
        require(stored.values.get("role", role) == role, f"the result misstates its role, {role}")
        if support is None:
            return None
        # The wording of a source may change between releases, so other words are no fault.
        known = [name for name, text in self._about.items() if stored.values.get(name) == text]
        return replace(support, values=[*support.values, *known])

    def _support(self, stored: Record) -> Support | None:
        claim = self.claim
        check = claim.check(stored.method)
        if self.witness is not None:
            self._check_witness(self.witness)
            return Support(claim.full_statement, "the stored witness")
        require(stored.verdict is not Verdict.REFUTED, "only a witness can support `refuted`")
        if claim.expected is Expected.FAILS and stored.verdict is not Verdict.SAMPLED:
            self._require_no_counterexample(check)
        if stored.verdict is not Verdict.PROVED:
            return None
        if not isinstance(check, Certified):
            require(self.certificate is None, f"the method {check.method} gives no certificates")
            return self._proved_again(check, stored)
        if self.certificate is None:
            raise CertificateError("the verdict is `proved`, but its certificate is missing")
        covered = check.confirm(self.certificate)
        statement = claim.under_premises(covered.statement or claim.statement)
        return Support(statement, covered.scope, cases=covered.cases)

    def _check_witness(self, witness: JsonObject) -> None:
        require(self.certificate is None, "a certificate cannot support `refuted`")
        check_witness(self.claim.predicate, witness)
        sizes = [value["points"] for value in witness.values() if is_order(value)]
        require(
            self.notes.fewest_points in (None, *sizes),
            "the witness does not have the number of points that the result gives as the fewest",
        )

    def _require_no_counterexample(self, check: Check) -> None:
        """A search for one that is expected is the same in every profile, and is short."""
        settings = self.claim.settings_for(PROFILES["quick"])
        found = check.run_whole(self.claim.predicate, settings)
        require(found.verdict is not Verdict.REFUTED, "the statement has a counterexample")

    def _proved_again(self, check: Check, stored: Record) -> Support:
        """The stored scope only picks the profile. What is confirmed is what this run covers."""
        profiles = [self.claim.settings_for(profile) for profile in PROFILES.values()]
        alike = [settings for settings in profiles if check.scope(settings) == stored.scope]
        if not check.has_fixed_count:  # it works on a budget, and the last profile has the largest
            alike.reverse()
        settings = alike[0] if alike else self.claim.settings_for(PROFILES["standard"])
        found = check.run_whole(self.claim.predicate, settings)
        require(found.verdict is not Verdict.REFUTED, "the statement has a counterexample")
        if found.verdict is not Verdict.PROVED:
            raise UndecidedError(found.reason)
        support = Support(self.claim.full_statement, check.scope(settings))
        if isinstance(check, Proof):
            return self._with_proof(support, found, stored)
        return replace(support, cases=found.cases if alike and check.has_fixed_count else None)

    def _with_proof(self, support: Support, found: Outcome, stored: Record) -> Support:
        """Other steps are no fault, since a later release may have another proof."""
        proved = found.notes
        require(
            self.notes.formal_statement in (None, proved.formal_statement),
            "the stored formal statement is not the one that is proved",
        )
        assumed = ", ".join(proved.assumes or ()) or "nothing"
        require(
            (self.notes.assumes or []) == proved.assumes,
            f"the result misstates what the proof assumes, which is {assumed}",
        )
        same = [
            key for key, value in encode(found.notes).items() if stored.values.get(key) == value
        ]
        return replace(
            support,
            values=same,
            cases=found.cases if found.cases == stored.cases else None,
            script=found.script,
        )


def _in_parts(witness: JsonObject) -> JsonObject:
    """With each side of a pair on a line of its own."""
    parts: JsonObject = {}
    for name, value in witness.items():
        if isinstance(value, dict) and value.keys() == {"lower", "upper"}:
            parts |= {f"{name}.{side}": own for side, own in value.items()}
        else:
            parts[name] = value
    return parts


def _proof_blocks(claim_id: str, notes: Notes, formal_statement: str) -> list[Block]:
    about = fields(
        assumes=", ".join(notes.assumes or ()) or None,
        small_cases_that_agree=notes.small_cases,
        proof_fails_at=notes.proof_fails_at,
    )
    steps = [Sentence(f"Step {at}, {text}") for at, text in enumerate(notes.proof_steps or (), 1)]
    if steps:
        where = f"The solver's part of them is in {script_name(claim_id)}, beside a report."
        steps.append(Sentence(f"These sentences only describe the checked steps. {where}"))
    return [about, Code("Formal statement", formal_statement), *steps]
