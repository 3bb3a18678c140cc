"""The recheck of a refutation: its two rows, and all that the result says of them."""

import numpy as np
from msgspec.structs import replace

from verifier.audit import findings
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.parts import EXACT, AuditWitness
from verifier.audit.probing import SUM_ROUNDING
from verifier.audit.problem import Aim
from verifier.audit.questions import PredictedClass, Score
from verifier.audit.recheck.aim import ReopenedAim
from verifier.audit.slices import Slice
from verifier.audit.snippet import snippet
from verifier.audit.witness import read_witness
from verifier.audit.wording import whole_scope
from verifier.core.errors import CertificateError, InputError, UndecidedError, require
from verifier.core.exact import Array, shown
from verifier.core.time_limit import within
from verifier.results.blocks import Series
from verifier.results.evidence import Support
from verifier.results.fields import inline

# For a search that the audit itself did not finish.
_UNFINISHED_SEARCH_SECONDS = 5
_DOES_NOT_FALL = "the model does not fall between the rows"


def confirm_fall(reopened: ReopenedAim, witness: AuditWitness, method: str) -> Support:
    is_exact = method == EXACT
    require(is_exact == reopened.aim.is_about_sums, "the method does not fit the model")
    rows = _rows(reopened, witness)
    aim = _falling_aim(reopened, rows)
    if is_exact:
        _confirm_exact_fall(reopened, aim, rows)
    else:
        _confirm_step_found(reopened, aim, rows)
    _confirm_slice(reopened, aim, rows)
    _confirm_replay(reopened, aim, rows)
    # Advice and code change with the release, and with where the model file is.
    stored = reopened.stored
    reopened.compare("notes", stored.notes == list(aim.model.causes), may_differ=True)
    reopened.compare("snippet", stored.snippet == snippet(aim, rows), may_differ=True)
    return reopened.support_of_aim(_scope(reopened, aim, rows), counts_thresholds=is_exact)


def _rows(reopened: ReopenedAim, witness: AuditWitness) -> Array:
    aim = reopened.aim
    # The first release listed no categories, and gave their codes.
    rows = read_witness(witness, aim.model.names, reopened.stored.categories or {})
    others = np.delete(rows, aim.feature, axis=1)
    require(
        rows[0, aim.feature] < rows[1, aim.feature]
        and np.array_equal(others[0], others[1], equal_nan=True),
        "the rows must differ in the feature alone, and rise in it",
    )
    for cells, column in zip(aim.problem.cells, rows.T, strict=True):
        if cells.admits(column).all():
            continue
        outside = f"the witness has a value of {shown(cells.name)} outside the domain"
        if reopened.is_earlier_release and reopened.stored.domain != reopened.derived.domain:
            raise UndecidedError(f"{outside} that this release audits")
        raise CertificateError(outside)
    return rows


def _falling_aim(reopened: ReopenedAim, rows: Array) -> Aim:
    """The aim, for just the output that falls if there may be several."""
    aim = reopened.aim
    output = reopened.stored.output
    if not isinstance(aim.question, Score):
        reopened.demand(output=None)
        require(aim.question.falls_exactly(rows, aim.direction), _DOES_NOT_FALL)
        return aim
    require((output or 0) < len(aim.signs()), "the model has no such output")
    aim = aim.for_output(output or 0)
    require(aim.exact_drop(rows) > 0, _DOES_NOT_FALL)
    reopened.confirmed.add("output")
    return aim


def _confirm_exact_fall(reopened: ReopenedAim, aim: Aim, rows: Array) -> None:
    stored = reopened.stored
    step = stored.largest_step or 0.0
    is_that_step = float(aim.exact_drop(rows)) == step
    require(
        is_that_step or stored.witness_row is not None,
        "the model does not fall by that step between the rows",
    )

    # Trees that fall equally far may come in any order.
    terms = findings.tree_terms(aim, rows, stored.output or 0)
    changes = dict(enumerate((terms[1] - terms[0]).tolist()))
    named = stored.trees_at_fault or []
    worst = [changes[tree] for tree in findings.trees_at_fault(terms)]
    is_right = len(set(named)) == len(named) and [changes.get(tree) for tree in named] == worst
    reopened.compare("trees_at_fault", is_right, may_differ=False)

    if reopened.has_stored_domain:
        _confirm_by_searching_again(reopened, rows, step)


def _confirm_by_searching_again(reopened: ReopenedAim, rows: Array, step: float) -> None:
    """That no fall is greater, and the region. What there is no time for stays unchecked."""
    aim = reopened.aim
    stored = reopened.stored
    stated_bound = stored.largest_step_is_at_most
    is_cut_short = stated_bound is not None
    with within(_UNFINISHED_SEARCH_SECONDS if is_cut_short else None):
        decisions = reopened.decide()

    bound = step if stated_bound is None else stated_bound
    found = float(max(decision.greatest_found for decision in decisions))
    require(found <= bound, f"the model has a greater fall than the result allows, of {found:.6g}")
    greatest_possible = float(max(decision.bound for decision in decisions))
    require(step <= greatest_possible, "the model has no fall as great as the result states")
    # A row of the data does not show the largest step, so this search must.
    if greatest_possible <= bound and (stored.witness_row is None or step == found):
        reopened.confirmed.update(["largest_step", "largest_step_is_at_most"])

    if stored.witness_row is None:
        decision = decisions[stored.output or 0]
    else:
        decision = max(decisions, key=lambda own: own.greatest_found)
    fall = decision.fall
    if fall is None or float(fall.size) != step:
        return
    # Another region may fall by as much, and the witness may be in that one.
    cells = aim.problem.cells
    inside = findings.are_in_region(cells, fall, rows)
    is_the_witness = (inside & findings.are_beside_threshold(aim, fall, rows)).all()
    if is_the_witness or stored.witness_row is not None:
        may_differ = reopened.is_earlier_release or is_cut_short or not decision.finished
        is_right = stored.region == findings.region(cells, fall)
        reopened.compare("region", is_right, may_differ=may_differ)


def _confirm_step_found(reopened: ReopenedAim, aim: Aim, rows: Array) -> None:
    size = float(abs(aim.question.measure(rows)).max())
    gap = abs(float(aim.drops(rows).max()) - (reopened.stored.step_found or 0))
    reopened.compare("step_found", gap <= SUM_ROUNDING * size, may_differ=False)


def _confirm_slice(reopened: ReopenedAim, aim: Aim, rows: Array) -> None:
    stored = reopened.stored
    drawn = Slice.through(aim, rows)
    is_earlier = reopened.is_earlier_release
    reopened.demand(axis=aim.name, marked=drawn.marked)
    reopened.compare("quantity", stored.quantity == drawn.quantity, may_differ=is_earlier)
    # Rounding decides between columns that change equally far.
    columns = np.flatnonzero(drawn.changes >= drawn.changes.max() - SUM_ROUNDING).tolist()
    curves = stored.curves or []
    is_right = len(curves) == 1 and any(_is_alike(curves[0], drawn.series(at)) for at in columns)
    reopened.compare("curves", is_right, may_differ=is_earlier)


def _is_alike(stored: Series, derived: Series) -> bool:
    is_same_frame = replace(stored, value=derived.value) == derived
    return is_same_frame and are_close(stored.value, derived.value, SUM_ROUNDING)


def _confirm_replay(reopened: ReopenedAim, aim: Aim, rows: Array) -> None:
    if not aim.model.can_predict:
        return
    try:
        replay = findings.replay(aim, rows)
    except InputError:  # a library that refuses the rows says nothing of the trees
        return
    stored = reopened.stored
    if isinstance(aim.question, PredictedClass):
        is_right = stored.predict_gives == replay.figures
    else:
        is_right = are_close(stored.predict_gives, replay.figures, FLOAT32_ROUNDING)
    # Another release of the library may add its trees up otherwise.
    may_differ = reopened.is_earlier_release or stored.library != reopened.derived.library
    reopened.compare("predict_gives", is_right, may_differ=may_differ)
    shows_same = stored.predict_shows_it == replay.shows_fall
    reopened.compare("predict_shows_it", shows_same, may_differ=may_differ)


def are_close(stored: object, derived: object, rounding: float) -> bool:
    """Whether two tables of floats agree, up to this share of the largest number."""
    right = np.array(derived, dtype=float)
    try:
        given = np.array(stored)
    except ValueError:  # its rows differ in length
        return False
    if given.shape != right.shape or given.dtype.kind not in "if":
        return False
    return bool((abs(given - right) <= rounding * abs(right).max()).all())


def _scope(reopened: ReopenedAim, aim: Aim, rows: Array) -> str:
    lower, upper = (inline(aim.model.users_row(row)[aim.feature]) for row in rows.tolist())
    opening = f"one witness, evaluated exactly, in which {aim.name} rises from {lower} to {upper}"
    if aim.is_about_sums:
        terms = findings.tree_terms(aim, rows, reopened.stored.output or 0)
        if aim.exact_drop(rows) <= findings.rounding_of_leaves(aim, terms):
            opening += "; the fall lies within the leaves' rounding"
    if not reopened.has_stored_domain:
        opening += "; whether it lies in the narrower domain that the file states is not checked"
    return whole_scope(aim.problem, opening)
