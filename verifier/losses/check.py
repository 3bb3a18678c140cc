"""`verifier.check_loss`."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from verifier.core.costs import CostTable
from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import rational
from verifier.core.loss import Loss
from verifier.core.time_limit import RAN_OUT, within
from verifier.files.grid import ReadOptions
from verifier.losses.answers import answer_for_family, answer_for_one
from verifier.losses.check_sizes import read_sizes, result_for_sizes
from verifier.losses.reading import Given, LossInput, read_given
from verifier.losses.repair import nearest_monotone, require_repairable
from verifier.losses.sizes import ClassesInput
from verifier.losses.stored import LossValues
from verifier.losses.values import (
    LOSS_ID,
    statement,
    with_problem,
    with_repair,
)
from verifier.losses.verdict import Matrix
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.verdicts import Verdict


def check_loss(
    loss: LossInput,
    classes: ClassesInput | None = None,
    *,
    parameters: Mapping[str, object] | None = None,
    reject: str | int | None = None,
    repair: bool = False,
    consequences: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    true_class: str | None = None,
    time_limit: float = 60,
) -> Result:
    """Prove that the Bayes classifier of a loss is monotone, or find a counterexample.

    `loss` is a matrix, a `Loss`, a data frame or a `Path`; or, with `classes`, an expression in y
    and k or a function of them. `parameters` gives each name in an expression a number or a range
    `(low, high)`, and `classes` may be such a range too, or "all". A matrix may have more or fewer
    ordered actions than classes, and `reject` names a column that is outside the order.

    >>> check_loss("abs(y - k) ** 2", classes=4).verdict
    <Verdict.PROVED: 'proved'>
    >>> check_loss([[0, 1, 1], [1, 0, 1], [1, 1, 0]]).witness["upper_label"]
    2
    """
    builder = ResultBuilder(LOSS_ID, statement(has_reject=reject is not None))
    options = ReadOptions(sheet, encoding, delimiter, header)

    def read(size: object) -> Given:
        return read_given(loss, size, parameters or {}, options, true_class, reject)

    try:
        with within(time_limit):
            if sizes := read_sizes(classes, loss, repair):
                return result_for_sizes(builder, read, sizes)
            *_, result = growing_result(builder, read(classes), repair, consequences)
    except UndecidedError as error:
        return builder.undecided(error, method="z3")
    return result


def growing_result(
    builder: ResultBuilder,
    given: Given,
    repair: bool,
    consequences: bool,
    written_to: str | None = None,
) -> Iterator[Result]:
    """The verdict, and then the same with each extra that was asked for. Each is the result to
    give if time runs out before the next. `written_to` is where the caller will put a repair."""
    if given.ranges:
        if repair:
            raise InputError("a repair needs one loss; give each parameter a single value")
        answer = answer_for_family(given)
        yield answer.result(builder, answer.values)
        return
    matrix = given.source.matrix()
    if repair and not matrix.is_rational:
        raise InputError("a repair needs rational costs, and this loss has irrational ones")
    answer = answer_for_one(given.source, matrix, given.names, given.remarks)
    values = replace(
        with_problem(answer.values, given.source, matrix),
        repair_undecided=RAN_OUT if repair else None,
        consequences_not_searched=RAN_OUT if consequences else None,
    )
    yield answer.result(builder, values)
    if repair:
        values = _repaired(values, matrix, answer.verdict, written_to)
        yield answer.result(builder, values)
    if consequences:
        yield answer.result(builder, _with_consequences(values, matrix))


def repair_in(result: Result, given: Given) -> CostTable | None:
    """The repaired costs that a result holds, under the names that were given."""
    if "repaired" not in result.values:
        return None
    rows = [[rational(cost, "a cost") for cost in row] for row in result.values["repaired"]]
    return given.source.matrix().nearest.with_costs(rows)


def _repaired(
    values: LossValues, matrix: Matrix, verdict: Verdict, written_to: str | None
) -> LossValues:
    if verdict is not Verdict.PROVED:
        require_repairable(matrix.classes, matrix.actions)  # before the table is made
    loss = matrix.nearest
    try:
        repaired = loss if verdict is Verdict.PROVED else nearest_monotone(loss)
    except UndecidedError as error:
        return replace(values, repair_undecided=str(error))
    return replace(with_repair(values, loss, repaired), written_to=written_to)


def _with_consequences(values: LossValues, matrix: Matrix) -> LossValues:
    from verifier.losses.consequences import MAX_CLASSES, consequences

    if not matrix.is_loss:
        limit = "a square loss without a reject option"
    elif matrix.is_rational and not matrix.doubts and matrix.classes <= MAX_CLASSES:
        found = consequences(Loss(matrix.rows))
        return replace(values, consequences=found, consequences_not_searched=None)
    else:
        limit = f"unrounded rational costs and at most {MAX_CLASSES} classes"
    return replace(values, consequences_not_searched=f"the search on data needs {limit}")
