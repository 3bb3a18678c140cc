"""The evidence of a conformance check: for a failure, the input and the answer that it got."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import msgspec

from verifier.conformance.case import Case
from verifier.conformance.contract import SomeCheck
from verifier.conformance.contracts import contract_names, load_contract
from verifier.conformance.faults import Fault, Kind, plain
from verifier.conformance.judging import Precision
from verifier.conformance.stored_input import StoredInput
from verifier.conformance.supports import Supports
from verifier.core.errors import CertificateError, UndecidedError, require
from verifier.core.json_object import JsonObject
from verifier.results.blocks import Block, Code, Witness
from verifier.results.evidence import Evidence, Heading, Methods, Support
from verifier.results.fields import Lines, case_blocks, counted, fields, inline
from verifier.results.record import Contents, Record, UnknownIdError
from verifier.results.typed import Values, confirm_values, decode, encode
from verifier.results.verdicts import Expected, Verdict

EXHAUSTIVE = "exhaustive"
RANDOM = "random"
# The fields of a witness that are no part of the input.
_OUTCOME = ("expected", "received")


class ConformanceValues(Values, frozen=True):
    source: str | None = None
    known_because: Annotated[str, msgspec.Meta(min_length=1)] | None = None
    kind: Kind | None = None
    cause: str | None = None
    headline: str | None = None
    snippet: str | None = None
    judged_with: Precision | None = None
    # Only the first result of a run has it.
    left_out: list[str] | None = None
    # The id of the first failure with this cause.
    same_cause_as: str | None = None


def result_id(contract: str, check: str) -> str:
    return f"conform.{contract}.{check}"


def write_witness(case: Case, fault: Fault) -> JsonObject:
    witness = case.to_json()
    if fault.expected is not None:
        witness["expected"] = plain(fault.expected)
    witness["received"] = plain(fault.received)
    return witness


def size_in_words(case: Case, shrunk_from: int = 0) -> str:
    size = counted(case.size, case.unit)
    return f"{size}, shrunk from {shrunk_from:,}" if shrunk_from > case.size else size


def headline(contract: str, cause: str, size: str) -> str:
    return f"{contract}: {cause} ({size})"


@dataclass(frozen=True)
class ConformanceEvidence(Evidence):
    contract_name: str
    check_name: str
    values: ConformanceValues
    # The contract's arguments by name, and then `expected` and `received`.
    witness: JsonObject | None = None

    @classmethod
    def read(cls, stored: Record) -> Self:
        contract, _, check = stored.id.removeprefix("conform.").partition(".")
        if contract not in contract_names():
            raise UnknownIdError(stored.id)
        if check not in [known.name for known in load_contract(contract).checks]:
            raise UnknownIdError(stored.id)
        require(stored.certificate is None, "such a result has no certificate")
        return cls(contract, check, decode(stored.values, ConformanceValues), stored.witness)

    def write(self) -> Contents:
        return Contents(witness=self.witness, values=encode(self.values))

    def with_values(self, **changes: object) -> Self:
        return replace(self, values=msgspec.structs.replace(self.values, **changes))

    @property
    def _check(self) -> SomeCheck:
        checks = load_contract(self.contract_name).checks
        return next(check for check in checks if check.name == self.check_name)

    @property
    def methods(self) -> Methods:
        methods = {RANDOM: (Verdict.SAMPLED, Verdict.REFUTED)}
        if self._check.is_exhaustive:
            methods[EXHAUSTIVE] = (Verdict.EXHAUSTED, Verdict.REFUTED)
        return methods

    @property
    def expected(self) -> Expected:
        return Expected.HOLDS if self.values.known_because is None else Expected.FAILS

    @property
    def heading(self) -> Heading:
        values = self.values
        return Heading(
            source=values.source or "",
            headline=values.headline or "",
            is_repeat=values.same_cause_as is not None,
            caveat=f"Left out: {'; '.join(values.left_out)}." if values.left_out else "",
        )

    def blocks(self) -> Sequence[Block]:
        values = self.values
        blocks: list[Block] = []
        if self.witness is not None:
            blocks.append(Witness(case_blocks(_flattened(self.witness))))
        blocks.append(
            fields(
                known_because=values.known_because,
                kind=values.kind,
                left_out=Lines(values.left_out),
                same_cause_as=values.same_cause_as,
            )
        )
        if values.snippet is not None:
            blocks.append(Code("To reproduce it", values.snippet))
        return blocks

    def check(self, stored: Record) -> Support | None:
        require(stored.cases > 0, "no input was tried")
        checked = confirm_values(self.values, source=load_contract(self.contract_name).source)
        if stored.verdict is not Verdict.REFUTED:
            self._require_no_failure()
            return None
        witness = self.witness
        precision = self.values.judged_with
        if witness is None or precision is None or None in (self.values.kind, self.values.cause):
            raise CertificateError("a failure needs its witness, kind, cause and judged_with")
        # Raises `InputError` for a dtype or a tolerance that nobody can declare.
        Supports(dtype=precision.dtype, tolerance=precision.tolerance)
        case = self._read_case(witness, precision.dtype)
        if self.values.kind is not Kind.WRONG_VALUE:
            raise UndecidedError(
                "only running the implementation could confirm this kind of failure"
            )
        fault = _judge_again(case, precision, witness)
        checked |= confirm_values(self.values, kind=fault.kind, cause=fault.cause)
        checked |= self._confirm_headline(case, fault)
        return Support(
            statement=(
                f"Under the contract {self.contract_name}, the recorded answer to the recorded "
                f"input breaks the rule that {fault.cause}."
            ),
            scope=(
                f"one answer to one input of {size_in_words(case)}, judged in {precision.dtype} "
                f"with a tolerance of {inline(precision.tolerance)}; not that any implementation "
                "gives this answer"
            ),
            values=checked,
        )

    def _require_no_failure(self) -> None:
        confirm_values(
            self.values,
            kind=None,
            cause=None,
            headline=None,
            snippet=None,
            judged_with=None,
            same_cause_as=None,
        )

    def _read_case(self, witness: JsonObject, dtype: str) -> Case:
        given = {name: value for name, value in witness.items() if name not in _OUTCOME}
        stored = StoredInput(given, dtype, may_be_empty=self._check.needs == "empty_input")
        case = load_contract(self.contract_name).case.read(stored)
        require(case.to_json() == given, "the witness has more than its contract's input")
        return case

    def _confirm_headline(self, case: Case, fault: Fault) -> set[str]:
        """What it was shrunk from does not follow from the witness, so a headline that says so is
        never wholly confirmed."""
        stated = self.values.headline
        if stated is None:
            return set()
        honest = headline(self.contract_name, fault.cause, size_in_words(case))
        without_history = re.sub(r", shrunk from [0-9,]+\)\Z", ")", stated)
        require(without_history == honest, f"the result misstates its headline, which is {honest}")
        return {"headline"} if stated == honest else set()


def _flattened(parts: JsonObject, prefix: str = "") -> JsonObject:
    """Each part of an answer under a name of its own, so none is taken for an order to draw."""
    flat: JsonObject = {}
    for name, value in parts.items():
        if isinstance(value, dict) and value:
            flat |= _flattened(value, f"{prefix}{name} ")
        else:
            flat[prefix + name] = value
    return flat


def _judge_again(case: Case, precision: Precision, witness: JsonObject) -> Fault:
    require("received" in witness, "the witness has no answer")
    fault = case.fault_in(witness["received"], precision)
    if fault is None:
        raise CertificateError("the recorded answer breaks no rule")
    is_as_stated = witness.get("expected") == plain(fault.expected)
    require(is_as_stated, "the witness misstates what was expected")
    return fault
