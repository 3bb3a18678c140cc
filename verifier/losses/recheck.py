"""The recheck of a result on a loss. Each function returns the names of the values it confirmed."""

from msgspec.structs import asdict, replace

from verifier.core.costs import CostTable
from verifier.core.errors import InputError, UndecidedError, require
from verifier.core.loss import Loss, class_count, loss_or_table
from verifier.core.time_limit import within
from verifier.losses.diagnosis import cost_window, diagnose
from verifier.losses.naming import Names, numbered_names, stated_names
from verifier.losses.parameters import Ranges, is_inside, stored_ranges
from verifier.losses.recheck_sizes import check_least_classes, check_proof_for_sizes
from verifier.losses.repair import is_allowed_repair, nearest_monotone
from verifier.losses.source import FromFormula, FromTable, Source, cost_texts
from verifier.losses.stored import SPANS, Costs, CostWindow, Diagnosis, LossValues, ReversalWitness
from verifier.losses.values import STATEMENT, matrix_scope, proof_scope, statement, with_repair
from verifier.losses.verdict import Matrix, decide
from verifier.losses.witness import check_witness, explain, source_of
from verifier.results.evidence import Support
from verifier.results.typed import confirm_values, decode

_SURVEY_SECONDS = 60
_FORMULA = {"expression", "classes", "parameters"}


def check_refutation(witness: ReversalWitness, values: LossValues) -> Support:
    source = source_of(witness)
    matrix = source.matrix()
    check_witness(witness, matrix)
    checked = _check_description(values, matrix, witness)
    family = _formula(values)
    if family is not None:
        ranges = stored_ranges(values.ranges, values.parameters)
        require(_is_member(source, family, ranges), "the witness is for another loss")
        checked |= _FORMULA
        if ranges:
            checked |= _check_family(values, family, ranges, is_proved=False)
    checked |= check_least_classes(values, family or source)
    refuted = statement(has_reject=matrix.has_reject)
    return Support(refuted, "the stored witness", checked, subject=f"Take {source}.")


def check_proof(values: LossValues) -> Support:
    require(
        values.explanation is None and not values.not_monotone_for,
        "the verdict is `proved`, but the result describes a counterexample",
    )
    confirm_values(values, least_classes=None)
    if values.class_range is not None:
        return check_proof_for_sizes(values)
    formula = _formula(values)
    ranges = stored_ranges(values.ranges, values.parameters)
    if formula is not None and ranges:
        of_one_loss = ("matrix", "diagnosis", "heat_map", "repaired", "consequences")
        confirm_values(values, last_column_rejects=False, **dict.fromkeys(of_one_loss))
        checked = _FORMULA | _check_family(values, formula, ranges, is_proved=True)
        scope = proof_scope(formula.classes, ranges)
        return Support(STATEMENT, scope, checked, subject=f"Take {formula}.")
    source = _one_loss(values, formula)
    matrix = source.matrix()
    require(decide(matrix).pair is None, "the loss has a counterexample")
    confirm_values(values, ranges=None, **dict.fromkeys(SPANS))
    checked = _check_description(values, matrix, None) | (_FORMULA if formula else set())
    proved = statement(has_reject=matrix.has_reject)
    return Support(proved, matrix_scope(matrix), checked, subject=f"Take {source}.")


def _formula(values: LossValues) -> FromFormula | None:
    if values.expression is None:
        return None
    return FromFormula(values.expression, class_count(values.classes), values.parameters or {})


def _one_loss(values: LossValues, formula: FromFormula | None) -> Source:
    """Only the result on a family has no diagnosis."""
    if formula is not None and values.diagnosis is not None:
        return formula
    costs = values.matrix or _costs_in_passing(values)
    if costs is None:
        raise UndecidedError("the result does not store its whole problem; run it again")
    try:
        return FromTable(loss_or_table(costs, has_reject=values.last_column_rejects))
    except InputError as error:
        raise UndecidedError(f"its costs cannot be read ({error}); run it again") from None


def _costs_in_passing(values: LossValues) -> Costs | None:
    """The first release stored no matrix, but the costs may stand in a witness or the heat map."""
    for found in (values.consequences or {}).values():
        if found.witness is not None:
            return decode(found.witness.get("loss"), list[list[str]])
    window = values.heat_map
    return window.texts if window is not None and window.is_whole else None


def _is_member(source: Source, family: FromFormula, ranges: Ranges) -> bool:
    if not isinstance(source, FromFormula):
        return False
    setting = {name: value for name, value in source.parameters.items() if name in ranges}
    return is_inside(setting, ranges) and source == family.at(setting)


def _check_family(
    values: LossValues, family: FromFormula, ranges: Ranges, *, is_proved: bool
) -> set[str]:
    from verifier.losses.family import survey_in_isolation  # sympy is slow to import

    if len(ranges) > 1 and not is_proved:  # the witness is all that such a result has
        return confirm_values(values, **dict.fromkeys(SPANS)) | {"ranges"}
    # A refuted family may have had parts that no time would settle.
    with within(None if is_proved else _SURVEY_SECONDS):
        found = survey_in_isolation(family, ranges)
    if is_proved:
        require(found.setting is None, "a member of the family has a counterexample")
        if found.gap:
            raise UndecidedError(found.gap)
    elif values.undecided_for not in (None, found.spans["undecided_for"]):
        raise UndecidedError("other parts of the range are undecided this time")
    return confirm_values(values, **dict.fromkeys(SPANS) | found.spans) | {"ranges"}


def _check_description(
    values: LossValues, matrix: Matrix, witness: ReversalWitness | None
) -> set[str]:
    """All that is said of one loss."""
    checked = confirm_values(values, last_column_rejects=matrix.has_reject)
    if values.matrix is not None:
        require(values.matrix == cost_texts(matrix), "the result misstates its matrix")
        checked.add("matrix")
    if values.diagnosis is not None and _check_diagnosis(values.diagnosis, matrix):
        checked.add("diagnosis")
    if values.heat_map is not None:
        checked |= _check_named_parts(values, values.heat_map, matrix, witness)
    if values.repaired is not None:
        repaired = loss_or_table(values.repaired, has_reject=matrix.has_reject)
        checked |= _check_repair(values, repaired, matrix, is_proved=witness is None)
    if values.consequences is not None:
        from verifier.losses.consequences import check_consequences

        require(matrix.is_rational, "consequences are searched for rational costs only")
        require(matrix.is_loss, "consequences are searched for square losses only")
        if check_consequences(values.consequences, Loss(matrix.rows)):
            checked.add("consequences")
    return checked


def _check_named_parts(
    values: LossValues, window: CostWindow, matrix: Matrix, witness: ReversalWitness | None
) -> set[str]:
    """Names follow from no evidence, so they only have to agree with each other."""
    checked = {"heat_map"} if _check_window(window, matrix) else set()
    if not window.is_whole:
        return checked
    names = Names(window.rows, window.columns)
    if witness is not None:
        checked |= confirm_values(values, explanation=explain(witness, matrix, names))
    return checked if matrix.is_loss or names == stated_names(values) else set()


def _check_diagnosis(stored: Diagnosis, matrix: Matrix) -> bool:
    """Whether all of it is confirmed; an answer may have been undecided then, or be so now."""
    found = diagnose(matrix)
    given = asdict(stored)
    settled = {
        name: answer
        for name, answer in asdict(found).items()
        if "undecided" not in (answer, given[name])
    }
    confirm_values(stored, **settled)
    return stored == found


def _check_window(stored: CostWindow, matrix: Matrix) -> bool:
    """Whether all of it is confirmed; releases differ in how they round its texts."""
    found = cost_window(matrix, numbered_names(len(matrix.rows), len(matrix.rows[0])))
    confirm_values(stored, shades=found.shades, marks=found.marks, is_whole=found.is_whole)
    require(
        _exact_texts(stored) == _exact_texts(found)
        and (len(stored.rows), len(stored.columns)) == (len(found.rows), len(found.columns))
        and (stored.rows == stored.columns or not stored.is_whole or not matrix.is_loss),
        "the heat map is not that of the loss",
    )
    return stored == replace(found, rows=stored.rows, columns=stored.columns)


def _exact_texts(window: CostWindow) -> list[list[str | None]]:
    return [
        [None if text.startswith(("≈", "huge")) else text for text in row] for row in window.texts
    ]


def _check_repair(
    values: LossValues, repaired: CostTable, matrix: Matrix, *, is_proved: bool
) -> set[str]:
    loss = matrix.nearest
    has_its_shape = (repaired.classes, repaired.actions) == (loss.classes, loss.actions)
    require(matrix.is_rational and has_its_shape, "the repair is of another loss")
    honest = with_repair(values, loss, repaired)
    if is_proved:
        require(repaired.rows == loss.rows, "the repair changes a loss that needs none")
    else:
        require(
            is_allowed_repair(repaired, loss),
            "the repair is not monotone, has too small a cost, or changes the reject option",
        )
        nearest = with_repair(values, loss, nearest_monotone(loss))
        require(honest.total_change == nearest.total_change, "the repair is not the nearest")
    return confirm_values(
        values,
        repaired=honest.repaired,
        changed_cells=honest.changed_cells,
        total_change=honest.total_change,
        least_cost_allowed=honest.least_cost_allowed,
        repair_undecided=None,
    )
