"""The evidence of an audit: the problem, and for a refutation two rows between which it falls."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import astuple

from verifier.audit.certificate.document import AuditCertificate
from verifier.audit.parts import METHODS, AuditValues, AuditWitness, MovedRow
from verifier.audit.recheck import confirm_fall, confirm_proof, reopen_aim, require_consistent
from verifier.audit.snippet import replay_block
from verifier.core.errors import require
from verifier.results.blocks import Block, Curves, Fields, Table, Witness
from verifier.results.evidence import Methods, Support
from verifier.results.fields import Lines, fields, inline
from verifier.results.record import Record
from verifier.results.typed import TypedEvidence
from verifier.results.verdicts import Verdict


@dataclass(frozen=True)
class AuditEvidence(TypedEvidence):
    witness: AuditWitness | None
    values: AuditValues
    certificate: AuditCertificate | None = None

    @property
    def methods(self) -> Methods:
        return METHODS

    def leaves_open(self, verdict: Verdict) -> bool:
        """An audit asks for a proof."""
        return verdict is Verdict.SAMPLED

    def check(self, stored: Record) -> Support | None:
        require_consistent(stored, self.values)
        if stored.verdict is Verdict.SAMPLED:
            return None
        reopened = reopen_aim(stored, self.values)
        if self.witness is None:
            require(stored.verdict is Verdict.PROVED, "only a witness can support `refuted`")
            return confirm_proof(reopened, self.certificate)
        require(self.certificate is None, "a certificate cannot support `refuted`")
        return confirm_fall(reopened, self.witness, stored.method)

    def blocks(self) -> Sequence[Block]:
        witness = self.witness
        values = self.values
        blocks: list[Block] = []
        if witness is not None:
            rows = fields(features=witness.features, lower=witness.lower, upper=witness.upper)
            blocks.append(Witness([rows]))
        blocks += [self._listed_values(), values.problem_fields(), values.remark_fields()]
        if values.worst_rows:
            blocks.append(self._worst_rows(values.worst_rows))
        if values.curves and values.quantity and values.marked:
            marks = [(values.marked[0], values.marked[-1])]
            blocks.append(Curves(values.curves, values.quantity, values.axis, marks))
        if values.snippet:
            blocks.append(replay_block(values.snippet))
        return blocks

    def _worst_rows(self, moves: Sequence[MovedRow]) -> Table:
        values = self.values
        header = ["worst rows", values.feature, "moved to", values.own_scale or "", "becomes"]
        rows = [[inline(cell) for cell in astuple(move)] for move in moves]
        return Table(header, rows)

    def _counted(self, count: int | None) -> str | None:
        if count is None:
            return None
        return f"{count}" if self.values.harm_is_exact else f"at least {count}"

    def _listed_values(self) -> Fields:
        values = self.values
        return fields(
            classes=values.classes,
            largest_step=values.largest_step,
            largest_step_is_at_most=values.largest_step_is_at_most,
            step_found=values.step_found,
            output=values.output,
            region=Lines(values.region),
            rows_in_region=values.rows_in_region,
            of_those_beside_the_threshold=values.of_those_beside_the_threshold,
            rows_in_data=values.rows_in_data,
            rows_outside_the_domain=values.rows_outside_the_domain,
            rows_affected=self._counted(values.rows_affected),
            largest_change=values.largest_change,
            on_the_scale_of=values.own_scale if values.worst_rows else None,
            cutoff=values.cutoff,
            decisions_flipped=self._counted(values.decisions_flipped),
            witness_row=values.witness_row,
            trees_at_fault=values.trees_at_fault,
            predict_gives=values.predict_gives,
            predict_shows_it=values.predict_shows_it,
            notes=Lines(values.notes),
        )
