"""The evidence on the order of outputs: the problem, and for a refutation a row that crosses."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifier.audit.outputs.order_recheck import recheck_order
from verifier.audit.outputs.order_values import OrderValues
from verifier.audit.parts import METHODS, RowWitness
from verifier.audit.snippet import replay_block
from verifier.results.blocks import Block
from verifier.results.evidence import Methods, Support
from verifier.results.fields import fields
from verifier.results.record import Record
from verifier.results.typed import TypedEvidence
from verifier.results.verdicts import Verdict


@dataclass(frozen=True)
class OrderEvidence(TypedEvidence):
    witness: RowWitness | None
    values: OrderValues

    @property
    def methods(self) -> Methods:
        return METHODS

    def leaves_open(self, verdict: Verdict) -> bool:
        """An audit asks for a proof."""
        return verdict is Verdict.SAMPLED

    def check(self, stored: Record) -> Support | None:
        return recheck_order(stored, self.values, self.witness)

    def blocks(self) -> Sequence[Block]:
        values = self.values
        blocks: list[Block] = [] if self.witness is None else [self.witness.block()]
        found = fields(
            levels=values.levels,
            outputs=values.outputs,
            crossing=values.crossing,
            predict_gives=values.predict_gives,
            predict_shows_it=values.predict_shows_it,
        )
        blocks += [found, values.problem_fields(), values.remark_fields()]
        if values.snippet:
            blocks.append(replay_block(values.snippet))
        return blocks
