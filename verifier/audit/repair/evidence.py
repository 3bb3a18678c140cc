"""The evidence of what a repair changed: the two model files, which a recheck compares again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from verifier.audit.ids import REPAIR_ID
from verifier.audit.parts import EXACT, Count, ProblemValues
from verifier.audit.recheck.consistency import require_consistent_problem
from verifier.audit.recheck.reopening import reopen, stored_problem
from verifier.audit.repair.comparison import Comparison
from verifier.core.errors import require
from verifier.results.blocks import Block
from verifier.results.evidence import Methods, Support
from verifier.results.fields import fields
from verifier.results.record import Record
from verifier.results.typed import TypedEvidence
from verifier.results.verdicts import Verdict


class RepairValues(ProblemValues, frozen=True, kw_only=True):
    """The problem is that of the repaired model."""

    question: Literal["repair"]
    original_file: str | None = None
    original_sha256: str | None = None
    # The features in which a sum of the original's trees was shown to move the wrong way.
    refitted_for: list[str]

    leaves: Count
    leaves_changed: Count
    trees_changed: Count
    # Of a sum of trees, on any input.
    change_is_at_most: float

    # On the data.
    rows_in_data: Count | None = None
    rows_changed: Count | None = None
    largest_change: float | None = None
    mean_change: float | None = None
    root_mean_square_change: float | None = None


@dataclass(frozen=True)
class RepairEvidence(TypedEvidence):
    values: RepairValues

    @property
    def methods(self) -> Methods:
        return {EXACT: (Verdict.PROVED,)}

    def check(self, stored: Record) -> Support:
        values = self.values
        require(stored.id == REPAIR_ID, "the result misnames its question")
        require_consistent_problem(stored, values)
        _require_consistent_cost(values)
        reopened = reopen(values)
        of_original = replace(
            values, model_file=values.original_file, sha256=values.original_sha256
        )
        comparison = Comparison(stored_problem(of_original), reopened.problem)
        reopened.confirmed.update(["original_file", "original_sha256"])
        reopened.demand(
            leaves=comparison.leaves,
            leaves_changed=comparison.leaves_changed,
            trees_changed=comparison.trees_changed,
            change_is_at_most=comparison.bound,
        )
        return reopened.support(comparison.statement, comparison.scope, comparison.leaves)

    def blocks(self) -> Sequence[Block]:
        values = self.values
        changes = fields(
            refitted_for=values.refitted_for,
            leaves_changed=f"{values.leaves_changed:,} of {values.leaves:,}",
            trees_changed=values.trees_changed,
            rows_in_data=values.rows_in_data,
            rows_changed=values.rows_changed,
            largest_change=values.largest_change,
            mean_change=values.mean_change,
            root_mean_square_change=values.root_mean_square_change,
            original_file=values.original_file,
            original_sha256=values.original_sha256,
        )
        return [changes, values.problem_fields(), values.remark_fields()]


def _require_consistent_cost(values: RepairValues) -> None:
    require(
        (values.rows_changed or 0) <= (values.rows_in_data or 0),
        "the counts of rows contradict each other",
    )
