"""The recheck of the order of outputs. A proof is made again, and a witness evaluated exactly."""

from contextlib import suppress

import numpy as np

from verifier.audit.ids import ORDER_ID
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.outputs import proving, wording
from verifier.audit.outputs.ladder import Gap, Ladder, orderable, with_intercepts
from verifier.audit.outputs.order_values import (
    OF_A_CROSSING,
    OrderValues,
    order_values,
    with_replay,
)
from verifier.audit.parts import EXACT, RowWitness
from verifier.audit.recheck.consistency import require_consistent_problem
from verifier.audit.recheck.fall import are_close
from verifier.audit.recheck.reopening import Reopened, recheck_budget, reopen
from verifier.audit.witness import read_witness
from verifier.audit.wording import whole_scope, why_searched
from verifier.core.errors import CertificateError, InputError, UndecidedError, require
from verifier.core.exact import Array, shown
from verifier.results.evidence import Support
from verifier.results.record import Record
from verifier.results.verdicts import Verdict


def recheck_order(
    stored: Record, values: OrderValues, witness: RowWitness | None
) -> Support | None:
    _require_consistent(stored, values)
    if stored.verdict is Verdict.SAMPLED:
        return None
    reopened = reopen(values)
    ladder = _ladder(reopened)
    is_exact = stored.method == EXACT
    require(is_exact == proving.is_decidable(ladder), "the method does not fit the model")
    if witness is None:
        scope = _prove_again(ladder)
    else:
        scope = _confirm_crossing(reopened, ladder, witness)
    cases = len(ladder.gaps) if is_exact else None
    return reopened.support(wording.statement(ladder), scope, cases)


def _require_consistent(stored: Record, values: OrderValues) -> None:
    require(stored.id == ORDER_ID, "the result misnames its question")
    require(values.needs_proof, "the result misstates needs_proof, which an audit always does")
    require_consistent_problem(stored, values)
    if stored.verdict is Verdict.REFUTED:
        require((values.crossing or 0) > 0, "the result does not give the size of its crossing")
        return
    for name in OF_A_CROSSING:
        require(
            getattr(values, name) is None,
            f"the result has {name}, which does not go with `{stored.verdict}`",
        )


def _ladder(reopened: Reopened[OrderValues]) -> Ladder:
    problem = with_intercepts(reopened.problem, np.random.default_rng(0))
    if problem.model.ensemble is None:
        raise UndecidedError(why_searched(problem.model))
    falls = reopened.stored.direction == "decreasing"
    ladder = orderable(Ladder(problem, problem.ensemble.output_count, falls))
    derived = order_values(ladder)
    reopened.demand(direction=derived.direction, levels=derived.levels, needs_proof=True)
    return ladder


def _prove_again(ladder: Ladder) -> str:
    if doubt := ladder.problem.doubt:
        raise UndecidedError(doubt)
    with recheck_budget():
        crossing = proving.find_crossing(ladder)
    if crossing is not None:
        raise CertificateError("the proof fails: the model's outputs cross, or may")
    return wording.proved_scope(ladder)


def _confirm_crossing(reopened: Reopened[OrderValues], ladder: Ladder, witness: RowWitness) -> str:
    stored = reopened.stored
    (row,) = read_witness(witness, ladder.model.names, stored.categories or {})
    for cells, value in zip(ladder.problem.cells, row, strict=True):
        outside = f"the witness has a value of {shown(cells.name)} outside the domain"
        require(bool(cells.admits(np.array([value])).all()), outside)
    gaps = [gap for gap in proving.open_gaps(ladder) if gap.outputs == stored.outputs]
    require(len(gaps) == 1, "those outputs cannot cross")
    (gap,) = gaps
    size = ladder.exact_crossing(gap, row)
    require(size > ladder.uncertainty(gap), "the outputs do not cross on that row")
    reopened.demand(crossing=float(size), outputs=gap.outputs)
    with suppress(InputError):  # a library that refuses the row says nothing of the trees
        _confirm_replay(reopened, ladder, gap, row)
    opening = "one witness, evaluated exactly"
    if size <= proving.rounding(ladder, gap):
        opening += "; the crossing lies within the leaves' rounding"
    return whole_scope(ladder.problem, opening)


def _confirm_replay(reopened: Reopened[OrderValues], ladder: Ladder, gap: Gap, row: Array) -> None:
    stored = reopened.stored
    derived = with_replay(order_values(ladder), ladder, gap, row)
    # Code changes with the release, and with where the model file is.
    reopened.compare("snippet", stored.snippet == derived.snippet, may_differ=True)
    if derived.predict_gives is None:
        return
    # Another release of the library may add its trees up otherwise.
    may_differ = stored.library != derived.library
    is_right = are_close(stored.predict_gives, derived.predict_gives, FLOAT32_ROUNDING)
    reopened.compare("predict_gives", is_right, may_differ=may_differ)
    shows_same = stored.predict_shows_it == derived.predict_shows_it
    reopened.compare("predict_shows_it", shows_same, may_differ=may_differ)
