"""The audit of one feature: exactly if the model's form allows it, and otherwise by a search."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from verifier.audit import findings, wording
from verifier.audit.certificate.combinations import all_combinations
from verifier.audit.certificate.document import AuditCertificate
from verifier.audit.certificate.making import certified
from verifier.audit.data import Data
from verifier.audit.decision import Decision, Fall, greatest_fall
from verifier.audit.evidence import AuditEvidence
from verifier.audit.harm.measuring import NO_HARM, measure_harm, real_witness
from verifier.audit.harm.recording import with_harm
from verifier.audit.ids import result_id
from verifier.audit.parts import EXACT, SEARCH, AuditValues
from verifier.audit.probing import probe
from verifier.audit.problem import Aim
from verifier.audit.proving import Sums, decide_sums
from verifier.audit.questions import PredictedClass
from verifier.audit.record import recorded_values
from verifier.audit.refutation import falling_output, refutation, rounding_share, shows_fall
from verifier.audit.witness import witness_rows
from verifier.core.errors import CertificateError, UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left, within
from verifier.results.builder import ResultBuilder, nothing_shown
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

# Of the time, for a proof that is not needed if the search finds a witness.
_PROOF_SHARE = 0.1
# Of the time, for finding the greatest fall when there are data to go through.
_FIRST_LOOK_SHARE = 0.1
# Of the time, for an exact decision after which the data are still to be gone through.
_SHARE_BEFORE_HARM = 0.6
# Of the time left, for going through the data if a search may follow.
_HARM_SHARE = 0.4
_DATA_ROWS_AMONG_SEEDS = 50


@dataclass(frozen=True)
class Setting:
    """What the audits of all features share."""

    data: Data | None
    # On the model's own scale: a decision changes where the output reaches it.
    cutoff: float | None
    rng: np.random.Generator


def audit_feature(aims: Sequence[Aim], setting: Setting, time_limit: float) -> list[Result]:
    """The aims are those of one feature, which share their sums and their time."""
    with within(time_limit):
        first = _Attempt(aims[0], setting)
        if first.aim.is_about_sums:
            if setting.data is None:
                return [first.exactly(_decide(first.aim))]
            return [first.exactly(_decide_before_harm(first.aim, time_limit))]
        share = _PROOF_SHARE if first.aim.model.ensemble else _SHARE_BEFORE_HARM
        with within(share * time_limit):
            sums = decide_sums(first.aim)
        return [first.by_sums(sums), *(_Attempt(aim, setting).by_sums(sums) for aim in aims[1:])]


def _decide(aim: Aim) -> list[Decision]:
    problem = aim.problem
    return [greatest_fall(problem.ensemble, problem.cells, aim.feature, s) for s in aim.signs()]


def _decide_before_harm(aim: Aim, time_limit: float) -> list[Decision]:
    """Once a fall is known, the harm to the data says more than the greatest fall would."""
    with within(_FIRST_LOOK_SHARE * time_limit):
        decisions = _decide(aim)
    is_refuted = any(decision.fall for decision in decisions)
    if is_refuted or all(decision.finished for decision in decisions):
        return decisions
    with within(_SHARE_BEFORE_HARM * time_limit):
        return _decide(aim)


class _Attempt:
    """The work on one statement."""

    def __init__(self, aim: Aim, setting: Setting) -> None:
        self.aim = aim
        self._builder = ResultBuilder(
            result_id(aim.name, aim.question.name), wording.statement(aim)
        )
        self._data_rows = None if setting.data is None else setting.data.rows(aim.model)
        # What the result records, whatever its verdict.
        self._values = recorded_values(aim, setting.data)
        self._cutoff = None if isinstance(aim.question, PredictedClass) else setting.cutoff
        self._rng = setting.rng

    def exactly(self, decisions: Sequence[Decision]) -> Result:
        aim = self.aim
        if all(decision.is_monotone for decision in decisions):
            return self._proved()
        scope = wording.exact_scope(aim)
        bound = float(max(decision.bound for decision in decisions))
        sizes = [decision.greatest_found for decision in decisions]
        output = sizes.index(max(sizes))
        fall = decisions[output].fall
        rows = self._harmed_row()
        if rows is not None:
            output = falling_output(aim, rows)
        elif fall is not None:
            rows = witness_rows(aim.problem.cells, aim.feature, fall, self._data_rows)
            if aim.for_output(output).exact_drop(rows) != fall.size:
                raise CertificateError("the two rows do not show the fall that the search found")
        else:
            scope = f"not settled in time; no fall is over {bound:.3g}. The aim was: {scope}"
            return self._result(EXACT, Verdict.UNDECIDED, scope, aim.thresholds)

        terms = findings.tree_terms(aim, rows, output)
        is_finished = all(decision.finished for decision in decisions)
        values = replace(
            self._values if fall is None else self._values_with_region(fall),
            largest_step=float(max(sizes)),
            largest_step_is_at_most=None if is_finished else bound,
            output=output if len(decisions) > 1 else None,
            trees_at_fault=findings.trees_at_fault(terms),
        )
        evidence = refutation(aim.for_output(output), rows, values)
        size = aim.for_output(output).exact_drop(rows)
        if size <= findings.rounding_of_leaves(aim, terms) and not evidence.values.predict_shows_it:
            scope = (
                f"not settled, because the only fall found, of {float(size):.3g}, lies within "
                f"the leaves' rounding. The aim was: {scope}"
            )
            self._values = replace(self._values, witness_row=None)
            return self._result(EXACT, Verdict.UNDECIDED, scope, aim.thresholds)
        return self._result(EXACT, Verdict.REFUTED, scope, aim.thresholds, evidence)

    def _harmed_row(self) -> Array | None:
        """Record the harm to the data. The answer is a witness that starts from one of its rows."""
        rows = self._data_rows
        if rows is None:
            return None
        harm = measure_harm(self.aim, rows, self._cutoff)
        found = real_witness(self.aim, rows, harm)
        if found is not None and not shows_fall(self.aim, found[1]):
            return None  # as with a model that answers by chance, so its harm says nothing
        self._values = with_harm(self._values, self.aim, rows, harm, self._cutoff)
        if found is None:
            return None
        number, pair = found
        self._values = replace(self._values, witness_row=number)
        return pair

    def _values_with_region(self, fall: Fall) -> AuditValues:
        cells = self.aim.problem.cells
        values = replace(self._values, region=findings.region(cells, fall))
        if self._data_rows is None:
            return values
        inside = findings.are_in_region(cells, fall, self._data_rows)
        beside = findings.are_beside_threshold(self.aim, fall, self._data_rows)
        return replace(
            values,
            rows_in_region=int(inside.sum()),
            of_those_beside_the_threshold=int((inside & beside).sum()),
            rows_in_data=len(self._data_rows),
        )

    def by_sums(self, sums: Sums) -> Result:
        """Monotone sums are enough for a proof. Where one falls, a witness is likeliest."""
        aim = self.aim
        model = aim.model
        if sums.are_monotone:
            return self._proved()
        if not model.is_read and not model.can_predict:
            reason = wording.cannot_search(model)
            return self._result(SEARCH, Verdict.UNDECIDED, nothing_shown(reason), cases=0)
        try:
            with within(_HARM_SHARE * seconds_left()):
                real = self._harmed_row()
            if real is not None:
                return self._refuted(real, "one witness, from a row of the data", cases=1)
            # For trees the search finds a greater fall, starting from these.
            for rows in sums.falls if model.ensemble is None else ():
                if shows_fall(aim, rows):
                    return self._refuted(rows, "one witness, from where a sum falls", cases=1)
            return self._by_combinations() or self._by_search(self._seeds(sums))
        except UndecidedError as error:
            return self._result(SEARCH, Verdict.UNDECIDED, nothing_shown(error), cases=0)

    def _by_combinations(self) -> Result | None:
        found = all_combinations(self.aim)
        if found is None:
            return None
        if found.worst is None:
            return self._proved(found.total)
        if not shows_fall(self.aim, found.worst):
            return None
        scope = f"one witness, from all {found.total:,} combinations of cells"
        return self._refuted(found.worst, scope, found.total)

    def _seeds(self, sums: Sums) -> Array | None:
        # Without thresholds to draw from, a search would only shuffle the values of these rows.
        if not sums.falls or not self.aim.model.is_stepwise_in(self.aim.feature):
            return self._data_rows
        if self._data_rows is None:
            return np.vstack(sums.falls)
        return np.vstack([*sums.falls, self._data_rows[:_DATA_ROWS_AMONG_SEEDS]])

    def _by_search(self, seeds: Array | None) -> Result:
        aim = self.aim
        found = probe(
            measure=lambda rows: aim.direction * aim.question.measure(rows),
            tolerance=rounding_share(aim.model),
            cells=aim.problem.cells,
            feature=aim.feature,
            seeds=seeds,
            rng=self._rng,
        )
        pairs = f"{found.pairs:,} pairs of rows"
        if found.rows is None:
            verdict = Verdict.SAMPLED if found.pairs else Verdict.UNDECIDED
            scope = f"{pairs}; a search only, as {wording.why_searched(aim.model)}"
            return self._result(SEARCH, verdict, scope, found.pairs)
        if aim.model.form and not aim.question.falls_exactly(found.rows, aim.direction):
            scope = "a fall seen in floats was not confirmed exactly"
            return self._result(SEARCH, Verdict.UNDECIDED, scope, found.pairs)
        return self._refuted(found.rows, f"one witness, from {pairs}", found.pairs)

    def _refuted(self, rows: Array, scope: str, cases: int) -> Result:
        aim = self.aim
        drops = aim.drops(rows)
        values = replace(self._values, step_found=max(0.0, float(np.nanmax(drops))))
        if aim.has_separate_outputs:
            output = falling_output(aim, rows)
            aim = aim.for_output(output)
            values = replace(values, output=output if len(drops) > 1 else None)
        return self._result(SEARCH, Verdict.REFUTED, scope, cases, refutation(aim, rows, values))

    def _proved(self, combinations: int | None = None) -> Result:
        aim = self.aim
        reason = aim.problem.doubt or "the time ran out before the proof was certified"
        certificate: AuditCertificate | None = None
        if not aim.problem.doubt:
            with suppress(UndecidedError):
                certificate = certified(aim, combinations)
        if certificate is None:
            evidence = AuditEvidence(None, self._values)
            return self._builder.undecided(
                reason, method=EXACT, evidence=evidence, cases=aim.thresholds
            )
        values = self._values
        if self._data_rows is not None:
            values = with_harm(values, aim, self._data_rows, NO_HARM, self._cutoff)
        return self._builder.result(
            AuditEvidence(None, values, certificate),
            method=EXACT,
            verdict=Verdict.PROVED,
            scope=wording.proved_scope(aim, combinations),
            cases=aim.thresholds,
        )

    def _result(
        self,
        method: str,
        verdict: Verdict,
        scope: str,
        cases: int,
        evidence: AuditEvidence | None = None,
    ) -> Result:
        return self._builder.result(
            evidence or AuditEvidence(None, self._values),
            method=method,
            verdict=verdict,
            scope=wording.with_assumptions(self.aim.problem, scope),
            cases=cases,
        )
