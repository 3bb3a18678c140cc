"""What can be held against a result without its model."""

import math

from verifier.audit.ids import WHOLE_MODEL_IDS, id_beside, result_id
from verifier.audit.import_check import was_modelled
from verifier.audit.parts import (
    EXACT,
    OF_A_FALL_BY,
    OF_ANY_FALL,
    SEARCH,
    AuditValues,
    ProblemValues,
)
from verifier.core.errors import require
from verifier.results.record import Record
from verifier.results.verdicts import Verdict


def require_consistent(stored: Record, values: AuditValues) -> None:
    own_id = result_id(values.feature, values.question)
    is_named = stored.id in (own_id, id_beside(own_id, WHOLE_MODEL_IDS))
    require(is_named, "the result misnames its feature")
    require(values.needs_proof, "the result misstates needs_proof, which an audit always does")
    require_consistent_problem(stored, values)

    is_refuted = stored.verdict is Verdict.REFUTED
    allowed = (*OF_ANY_FALL, *OF_A_FALL_BY[stored.method]) if is_refuted else ()
    for name in (*OF_A_FALL_BY[EXACT], *OF_A_FALL_BY[SEARCH], *OF_ANY_FALL):
        require(
            name in allowed or getattr(values, name) is None,
            f"the result has {name}, which does not go with `{stored.verdict}` by that method",
        )
    _require_consistent_harm(values, is_refuted)
    if is_refuted:
        _require_consistent_fall(values, stored.method)


def require_consistent_problem(stored: Record, values: ProblemValues) -> None:
    require(
        (values.model_file is None) == (values.sha256 is None),
        "a model file and its hash go together",
    )
    require(
        stored.method != EXACT or was_modelled(values.import_check),
        "the exact method needs a model that is modelled",
    )


def _require_consistent_harm(values: AuditValues, is_refuted: bool) -> None:
    counts = [values.decisions_flipped, values.rows_affected, values.rows_in_data]
    given = [count for count in counts if count is not None]
    require(given == sorted(given), "the counts of harmed rows contradict each other")
    is_harmed = any([values.rows_affected, values.decisions_flipped, values.worst_rows])
    require(is_refuted or not is_harmed, "harmed rows go only with `refuted`")


def _require_consistent_fall(values: AuditValues, method: str) -> None:
    step = values.largest_step if method == EXACT else values.step_found
    require(step is not None and step >= 0, "the result does not give the size of its fall")
    bound = values.largest_step_is_at_most
    require(
        bound is None or (step or 0) <= bound < math.inf,
        "largest_step_is_at_most is no bound on the step that was found",
    )
    counts = [values.of_those_beside_the_threshold, values.rows_in_region, values.rows_in_data]
    given = [count for count in counts if count is not None]
    require(given == sorted(given), "the counts of rows contradict each other")
