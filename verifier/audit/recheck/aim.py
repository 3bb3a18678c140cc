"""The statement of a stored result about a feature, built again from its model file."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from verifier.audit import inputs, wording
from verifier.audit.decision import Decision, greatest_fall
from verifier.audit.parts import SEARCH, AuditValues
from verifier.audit.problem import Aim, Problem
from verifier.audit.recheck.reopening import (
    Reopened,
    confirm_record,
    feature_place,
    recheck_budget,
    stored_problem,
)
from verifier.core.errors import require
from verifier.results.evidence import Support
from verifier.results.record import Record

# How releases that did not record it otherwise said that they had proved sorted quantiles.
_SORTING_IN_A_SCOPE = "sorting them keeps that"


@dataclass(frozen=True, kw_only=True)
class ReopenedAim(Reopened[AuditValues]):
    aim: Aim

    def decide(self) -> Sequence[Decision]:
        aim = self.aim
        ensemble = self.problem.ensemble
        cells = self.problem.cells
        with recheck_budget():
            return [greatest_fall(ensemble, cells, aim.feature, signs) for signs in aim.signs()]

    def support_of_aim(self, scope: str, *, counts_thresholds: bool) -> Support:
        # The first release cut some domains otherwise, and so counted other thresholds.
        knows_cases = counts_thresholds and self.stored.domain == self.derived.domain
        cases = self.aim.thresholds if knows_cases else None
        return self.support(wording.statement(self.aim), scope, cases)


def reopen_aim(stored: Record, values: AuditValues) -> ReopenedAim:
    problem = stored_problem(_with_sorting_stated(stored, values))
    reopened = ReopenedAim(problem, values, aim=stored_aim(problem, values))
    confirm_record(reopened)
    # These were used to find the statement, or have been checked without it.
    reopened.confirmed.update(["feature", "direction", "needs_proof"])
    return reopened


def _with_sorting_stated(stored: Record, values: AuditValues) -> AuditValues:
    if values.domains is not None or values.sorted_quantiles is not None:
        return values
    is_sorted = stored.method == SEARCH or _SORTING_IN_A_SCOPE in stored.scope
    return replace(values, sorted_quantiles=is_sorted)


def stored_aim(problem: Problem, values: AuditValues) -> Aim:
    feature = feature_place(problem.model, values.feature)
    inputs.require_ordered(problem.model, [feature])
    direction = 1 if values.direction == "increasing" else -1
    aims = [aim for aim in problem.aims(feature, direction) if aim.question.name == values.question]
    require(len(aims) == 1, "the question does not fit the model")
    return aims[0]
