"""The evidence that a model's probabilities are not valid: one row, and what it gives there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from verifier.audit.ids import PROBABILITIES_ID
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.parts import SEARCH, Count, ProblemValues, RowWitness
from verifier.audit.probing import NOISE_AROUND_ZERO
from verifier.audit.recheck.consistency import require_consistent_problem
from verifier.audit.snippet import replay_block
from verifier.core.errors import UndecidedError, require
from verifier.core.exact import Array
from verifier.results.blocks import Block
from verifier.results.evidence import Methods
from verifier.results.fields import fields
from verifier.results.record import Record
from verifier.results.typed import TypedEvidence
from verifier.results.verdicts import Verdict

STATEMENT = "The probabilities lie between 0 and 1, and those of the classes add up to 1."
_FAULTS = ("a probability is negative", "they do not add up to 1", "a probability is over 1")


def _excesses(chances: Array, distributions: Sequence[Sequence[int]]) -> Array:
    """A column for each kind of fault: how far it is beyond rounding."""
    misses = np.zeros(len(chances))
    with np.errstate(invalid="ignore"):
        for start, stop in distributions:
            misses = np.fmax(misses, abs(chances[:, start:stop].sum(axis=1) - 1))
    under = -np.fmin.reduce(chances, axis=1) - NOISE_AROUND_ZERO
    over = np.fmax.reduce(chances, axis=1) - 1
    return np.column_stack([under, misses - FLOAT32_ROUNDING, over - FLOAT32_ROUNDING])


def faults(chances: Array, distributions: Sequence[Sequence[int]]) -> Array:
    """Positive for each row at fault. NaN shows nothing, as in every search."""
    return np.asarray(_excesses(chances, distributions).max(axis=1))


def fault_in(figures: Sequence[float], distributions: Sequence[Sequence[int]]) -> str:
    """In words; empty if there is none."""
    (excesses,) = _excesses(np.array([figures], float), distributions)
    return next((fault for fault, size in zip(_FAULTS, excesses, strict=True) if size > 0), "")


class ProbabilityValues(ProblemValues, frozen=True, kw_only=True):
    question: Literal["probabilities"]
    fault: str
    # A file has `None` for a figure that is not finite.
    predict_gives: list[float | None]
    # The first column, and the one after the last, of each run that must add up to 1.
    distributions: list[list[Count]]
    snippet: str


@dataclass(frozen=True)
class ProbabilityEvidence(TypedEvidence):
    witness: RowWitness | None
    values: ProbabilityValues

    @property
    def methods(self) -> Methods:
        return {SEARCH: (Verdict.REFUTED,)}

    def check(self, stored: Record) -> None:
        """No file that we model gives such probabilities, so only contradictions can be found."""
        values = self.values
        require(stored.id == PROBABILITIES_ID, "the result misnames its question")
        require_consistent_problem(stored, values)
        is_well_formed = all(len(ends) == 2 for ends in values.distributions)
        require(is_well_formed and bool(values.predict_gives), "the evidence is malformed")
        figures = [figure for figure in values.predict_gives if figure is not None]
        if len(figures) == len(values.predict_gives):
            fault = fault_in(figures, values.distributions)
            require(bool(fault) and fault == values.fault, "the stored figures lack that fault")
        raise UndecidedError("only the model's own library can give its probabilities")

    def blocks(self) -> Sequence[Block]:
        values = self.values
        blocks: list[Block] = [] if self.witness is None else [self.witness.block()]
        found = fields(fault=values.fault, predict_gives=values.predict_gives)
        return [
            *blocks,
            found,
            values.problem_fields(),
            values.remark_fields(),
            replay_block(values.snippet),
        ]
