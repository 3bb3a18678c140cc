"""The audit of one feature: exactly if the trees allow it, and otherwise by a search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from verifier.audit import findings, wording
from verifier.audit.data import Data
from verifier.audit.decision import Decision, Fall, greatest_fall
from verifier.audit.evidence import AuditEvidence
from verifier.audit.ids import result_id
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.parts import EXACT, SEARCH, AuditValues
from verifier.audit.probing import SUM_ROUNDING, probe
from verifier.audit.problem import Aim
from verifier.audit.questions import Score
from verifier.audit.record import recorded_values
from verifier.audit.slices import Slice
from verifier.audit.snippet import snippet
from verifier.audit.witness import witness_rows, write_witness
from verifier.core.errors import CertificateError, UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import within
from verifier.results.builder import ResultBuilder, nothing_shown
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

# Of the time, for a proof that is not needed if the search finds a witness.
_PROOF_SHARE = 0.1
_DATA_ROWS_AMONG_SEEDS = 50


def audit_feature(
    aims: Sequence[Aim], data: Data | None, rng: np.random.Generator, time_limit: float
) -> list[Result]:
    """The aims are those of one feature, which share their sums and their time."""
    with within(time_limit):
        first = _Attempt.start(aims[0], data, rng)
        if first.aim.is_about_sums:
            return [first.exactly()]
        with within(_PROOF_SHARE * time_limit):
            decisions = _decide(first.aim)
        results = [first.by_bound(decisions)]
        for aim in aims[1:]:
            results.append(_Attempt.start(aim, data, rng).by_bound(decisions))
        return results


def _decide(aim: Aim) -> list[Decision]:
    ensemble = aim.model.ensemble
    if ensemble is None:
        return []
    return [greatest_fall(ensemble, aim.problem.cells, aim.feature, signs) for signs in aim.signs()]


@dataclass(frozen=True)
class _Attempt:
    """The work on one statement."""

    aim: Aim
    builder: ResultBuilder
    # What the result records, whatever its verdict.
    values: AuditValues
    data_rows: Array | None
    rng: np.random.Generator

    @classmethod
    def start(cls, aim: Aim, data: Data | None, rng: np.random.Generator) -> "_Attempt":
        builder = ResultBuilder(result_id(aim.name, aim.question.name), wording.statement(aim))
        rows = None if data is None else data.rows(aim.model)
        return cls(aim, builder, recorded_values(aim, data), rows, rng)

    def exactly(self) -> Result:
        aim = self.aim
        decisions = _decide(aim)
        if all(decision.is_monotone for decision in decisions):
            return self._proved()
        scope = wording.exact_scope(aim)
        bound = float(max(decision.bound for decision in decisions))
        sizes = [decision.greatest_found for decision in decisions]
        output = sizes.index(max(sizes))
        fall = decisions[output].fall
        if fall is None:
            scope = f"not settled in time; no fall is over {bound:.3g}. The aim was: {scope}"
            return self._result(EXACT, Verdict.UNDECIDED, scope, aim.thresholds)

        rows = witness_rows(aim.problem.cells, aim.feature, fall)
        if aim.for_output(output).exact_drop(rows) != fall.size:
            raise CertificateError("the two rows do not show the fall that the search found")
        terms = findings.tree_terms(aim, rows, output)
        is_finished = all(decision.finished for decision in decisions)
        values = replace(
            self._values_with_region(fall),
            largest_step=float(fall.size),
            largest_step_is_at_most=None if is_finished else bound,
            output=output if len(decisions) > 1 else None,
            trees_at_fault=findings.trees_at_fault(terms),
        )
        evidence = _refutation(aim.for_output(output), rows, values)
        is_tiny = fall.size <= findings.rounding_of_leaves(aim, terms)
        if is_tiny and not evidence.values.predict_shows_it:
            scope = (
                f"not settled, because the only fall found, of {float(fall.size):.3g}, lies within "
                f"the leaves' rounding. The aim was: {scope}"
            )
            return self._result(EXACT, Verdict.UNDECIDED, scope, aim.thresholds)
        return self._result(EXACT, Verdict.REFUTED, scope, aim.thresholds, evidence)

    def _values_with_region(self, fall: Fall) -> AuditValues:
        cells = self.aim.problem.cells
        values = replace(self.values, region=findings.region(cells, fall))
        if self.data_rows is None:
            return values
        inside = findings.are_in_region(cells, fall, self.data_rows)
        beside = findings.are_beside_threshold(self.aim, fall, self.data_rows)
        return replace(
            values,
            rows_in_region=int(inside.sum()),
            of_those_beside_the_threshold=int((inside & beside).sum()),
            rows_in_data=len(self.data_rows),
        )

    def by_bound(self, decisions: Sequence[Decision]) -> Result:
        """Monotone sums are enough for a proof. Where one falls, a witness is likeliest."""
        if decisions and all(decision.is_monotone for decision in decisions):
            return self._proved()
        falls = [decision.fall for decision in decisions if decision.fall]
        if not falls:
            return self._by_search(self.data_rows)
        seeds = [witness_rows(self.aim.problem.cells, self.aim.feature, fall) for fall in falls]
        if self.data_rows is not None:
            seeds.append(self.data_rows[:_DATA_ROWS_AMONG_SEEDS])
        return self._by_search(np.vstack(seeds))

    def _by_search(self, seeds: Array | None) -> Result:
        model = self.aim.model
        why = (
            wording.why_searched(model) if model.ensemble is None else "no rigorous bound was found"
        )
        if model.ensemble is None and not model.can_predict:
            reason = wording.cannot_search(model)
            return self._result(SEARCH, Verdict.UNDECIDED, nothing_shown(reason), cases=0)
        try:
            return self._search(seeds, why)
        except UndecidedError as error:
            return self._result(SEARCH, Verdict.UNDECIDED, nothing_shown(error), cases=0)

    def _search(self, seeds: Array | None, why: str) -> Result:
        aim = self.aim
        is_modelled = aim.model.ensemble is not None
        found = probe(
            measure=lambda rows: aim.direction * aim.question.measure(rows),
            tolerance=SUM_ROUNDING if is_modelled else FLOAT32_ROUNDING,
            cells=aim.problem.cells,
            feature=aim.feature,
            seeds=seeds,
            rng=self.rng,
        )
        pairs = f"{found.pairs:,} pairs of rows"
        if found.rows is None:
            verdict = Verdict.SAMPLED if found.pairs else Verdict.UNDECIDED
            return self._result(SEARCH, verdict, f"{pairs}; a search only, as {why}", found.pairs)
        if is_modelled and not aim.question.falls_exactly(found.rows, aim.direction):
            scope = "a fall seen in floats was not confirmed exactly"
            return self._result(SEARCH, Verdict.UNDECIDED, scope, found.pairs)

        values = replace(self.values, step_found=found.size)
        if isinstance(aim.question, Score):
            drops = aim.drops(found.rows)
            output = int(np.nanargmax(drops))
            aim = aim.for_output(output)
            values = replace(values, output=output if len(drops) > 1 else None)
        evidence = _refutation(aim, found.rows, values)
        scope = f"one witness, from {pairs}"
        return self._result(SEARCH, Verdict.REFUTED, scope, found.pairs, evidence)

    def _proved(self) -> Result:
        aim = self.aim
        evidence = AuditEvidence(None, self.values)
        if doubt := aim.problem.doubt:
            return self.builder.undecided(
                doubt, method=EXACT, evidence=evidence, cases=aim.thresholds
            )
        scope = wording.proved_scope(aim)
        return self.builder.result(
            evidence, method=EXACT, verdict=Verdict.PROVED, scope=scope, cases=aim.thresholds
        )

    def _result(
        self,
        method: str,
        verdict: Verdict,
        scope: str,
        cases: int,
        refutation: AuditEvidence | None = None,
    ) -> Result:
        return self.builder.result(
            refutation or AuditEvidence(None, self.values),
            method=method,
            verdict=verdict,
            scope=wording.with_assumptions(self.aim.problem, scope),
            cases=cases,
        )


def _refutation(aim: Aim, rows: Array, values: AuditValues) -> AuditEvidence:
    """With all that is shown of any fall, however it was found."""
    if aim.model.can_predict:
        replay = findings.replay(aim, rows)
        values = replace(values, predict_gives=replay.figures, predict_shows_it=replay.shows_fall)
    drawn = Slice.through(aim, rows)
    values = replace(
        values,
        notes=list(aim.model.causes),
        snippet=snippet(aim, rows),
        curves=[drawn.series(int(drawn.changes.argmax()))],
        quantity=drawn.quantity,
        axis=aim.name,
        marked=drawn.marked,
    )
    return AuditEvidence(write_witness(aim.model, rows), values)
