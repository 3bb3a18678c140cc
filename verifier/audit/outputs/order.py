"""The audit of the order of outputs: exactly if the trees allow it, and otherwise by a search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from verifier.audit.data import Data
from verifier.audit.ids import ORDER_ID
from verifier.audit.outputs import proving, wording
from verifier.audit.outputs.ladder import Gap, Ladder
from verifier.audit.outputs.order_evidence import OrderEvidence
from verifier.audit.outputs.order_values import OrderValues, order_values, with_replay
from verifier.audit.outputs.proving import Crossing
from verifier.audit.outputs.search import search_rows
from verifier.audit.parts import EXACT, SEARCH, RowWitness
from verifier.audit.witness import written_row
from verifier.audit.wording import cannot_search, why_searched, with_assumptions
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.results.builder import ResultBuilder, nothing_shown
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

# Most crossings are common, and random rows then find one sooner than the exact search does.
_ROUNDS_BEFORE_A_PROOF = 1


def audit_order(ladders: Sequence[Ladder], data: Data | None, rng: np.random.Generator) -> Result:
    """The result for the first ladder, unless a later one is proved."""
    results = []
    for ladder in ladders:
        results.append(_Attempt.start(ladder, data, rng).result())
        if results[-1].verdict is Verdict.PROVED:
            return results[-1]
    return results[0]


@dataclass(frozen=True)
class _Attempt:
    ladder: Ladder
    builder: ResultBuilder
    # What the result records, whatever its verdict.
    values: OrderValues
    data_rows: Array | None
    rng: np.random.Generator

    @classmethod
    def start(cls, ladder: Ladder, data: Data | None, rng: np.random.Generator) -> _Attempt:
        builder = ResultBuilder(ORDER_ID, wording.statement(ladder))
        rows = None if data is None else data.rows(ladder.model)
        return cls(ladder, builder, order_values(ladder, data), rows, rng)

    def result(self) -> Result:
        is_exact = proving.is_decidable(self.ladder)
        try:
            return self._exactly() if is_exact else self._by_search()
        except UndecidedError as error:
            method = EXACT if is_exact else SEARCH
            return self._result(method, Verdict.UNDECIDED, nothing_shown(error), cases=0)

    def _exactly(self) -> Result:
        ladder = self.ladder
        crossing = self._common_crossing() or proving.find_crossing(ladder)
        if crossing is None:
            return self._proved()
        evidence = self._refutation(crossing.gap, crossing.row, float(crossing.size))
        is_real = crossing.size > ladder.uncertainty(crossing.gap)
        is_shown = is_real and evidence.values.predict_shows_it
        if not (proving.is_clear(ladder, crossing) or is_shown):
            raise UndecidedError("the outputs meet, or cross by no more than the model's rounding")
        scope = wording.exact_scope(ladder)
        return self._result(EXACT, Verdict.REFUTED, scope, len(ladder.gaps), evidence)

    def _common_crossing(self) -> Crossing | None:
        ladder = self.ladder
        if not proving.open_gaps(ladder):
            return None
        problem = ladder.problem
        found = search_rows(
            ladder.excess, problem, self.data_rows, self.rng, _ROUNDS_BEFORE_A_PROOF
        )
        row = found.witness
        if row is None:
            return None
        if not found.is_given:
            row = np.array([own.plain(x) for own, x in zip(problem.cells, row, strict=True)])
        crossing = proving.worst_crossing(ladder, row)
        return crossing if proving.is_clear(ladder, crossing) else None

    def _proved(self) -> Result:
        ladder = self.ladder
        if doubt := ladder.problem.doubt:
            raise UndecidedError(doubt)
        return self.builder.result(
            OrderEvidence(None, self.values),
            method=EXACT,
            verdict=Verdict.PROVED,
            scope=wording.proved_scope(ladder),
            cases=len(ladder.gaps),
        )

    def _by_search(self) -> Result:
        ladder = self.ladder
        model = ladder.model
        if model.ensemble is None and not model.can_predict:
            raise UndecidedError(cannot_search(model))
        found = search_rows(ladder.excess, ladder.problem, self.data_rows, self.rng)
        rows = f"{found.rows:,} rows"
        if found.witness is None:
            why = why_searched(model)
            if model.ensemble is not None:
                why = "its library sorts the outputs, and not in the order of their levels"
            verdict = Verdict.SAMPLED if found.rows else Verdict.UNDECIDED
            return self._result(SEARCH, verdict, f"{rows}; a search only, as {why}", found.rows)
        evidence = self._refutation_at(found.witness)
        scope = f"one witness, from {rows}"
        return self._result(SEARCH, Verdict.REFUTED, scope, found.rows, evidence)

    def _refutation_at(self, row: Array) -> OrderEvidence:
        ladder = self.ladder
        if ladder.model.ensemble is None:
            sizes = ladder.crossings(ladder.model.predict(row[None].copy()))[0]
            worst = int(np.nanargmax(sizes))
            gap = ladder.gaps[worst]
            size = float(min(sizes[worst], np.finfo(float).max))  # which JSON can hold
        else:
            gap, _, exact_size = proving.worst_crossing(ladder, row)
            size = float(exact_size)
        if not size > 0:
            raise UndecidedError("a crossing that the search saw was not confirmed")
        return self._refutation(gap, row, size)

    def _refutation(self, gap: Gap, row: Array, size: float) -> OrderEvidence:
        model = self.ladder.model
        values = replace(self.values, outputs=gap.outputs, crossing=size)
        witness = RowWitness(model.names, written_row(model, row))
        return OrderEvidence(witness, with_replay(values, self.ladder, gap, row))

    def _result(
        self,
        method: str,
        verdict: Verdict,
        scope: str,
        cases: int,
        refutation: OrderEvidence | None = None,
    ) -> Result:
        return self.builder.result(
            refutation or OrderEvidence(None, self.values),
            method=method,
            verdict=verdict,
            scope=with_assumptions(self.ladder.problem, scope),
            cases=cases,
        )
