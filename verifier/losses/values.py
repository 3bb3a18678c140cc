"""The values of a result on a loss, part by part. A check and a recheck both get them here."""

from fractions import Fraction

from msgspec.structs import replace

from verifier.core.costs import CostTable
from verifier.core.exact import ratio_text
from verifier.losses.parameters import Ranges, ranges_in_words
from verifier.losses.repair import repair_floor
from verifier.losses.source import FromFormula, Source, cost_texts
from verifier.losses.stored import LossValues
from verifier.losses.verdict import Matrix

LOSS_ID = "loss.bayes-monotone"
STATEMENT = (
    "Under this loss, a class distribution that stochastically dominates another never gets a "
    "lower Bayes label."
)
_STATEMENT_WITH_REJECT = (
    "Under this loss, of two class distributions that both get an ordered action and not the "
    "reject option, one that stochastically dominates the other never gets a lower action."
)
# Past this, the expression stands in the result for the matrix that it gives.
_MOST_CLASSES_WRITTEN_OUT = 200


def statement(*, has_reject: bool) -> str:
    return _STATEMENT_WITH_REJECT if has_reject else STATEMENT


def proof_scope(classes: int | str, ranges: Ranges | None = None) -> str:
    pairs = f"all pairs of distributions on {classes} classes, with ties going to the lowest label"
    return f"every {ranges_in_words(ranges)}; {pairs}" if ranges else pairs


def matrix_scope(matrix: Matrix) -> str:
    if matrix.is_loss:
        return proof_scope(matrix.classes)
    pairs = f"all pairs of distributions on {matrix.classes} classes"
    if matrix.has_reject:
        return (
            f"{pairs} that both get one of the {matrix.actions} ordered actions, with ties going "
            "to the lowest action, and to an ordered action rather than the reject option"
        )
    return f"{pairs}, with {matrix.actions} ordered actions and ties going to the lowest"


def with_formula(values: LossValues, source: FromFormula, ranges: Ranges) -> LossValues:
    return replace(
        values,
        expression=source.expression,
        classes=source.classes,
        parameters=dict(source.parameters) or None,
        ranges={name: list(ends) for name, ends in ranges.items()} or None,
    )


def with_problem(values: LossValues, source: Source, matrix: Matrix) -> LossValues:
    if isinstance(source, FromFormula):
        values = with_formula(values, source, {})
        if source.classes > _MOST_CLASSES_WRITTEN_OUT:
            return values
    return replace(values, matrix=cost_texts(matrix), last_column_rejects=matrix.has_reject)


def with_repair(values: LossValues, loss: CostTable, repaired: CostTable) -> LossValues:
    changes = [
        (y, k, before, after)
        for y, rows in enumerate(zip(loss.rows, repaired.rows, strict=True), 1)
        for k, (before, after) in enumerate(zip(*rows, strict=True), 1)
        if before != after
    ]
    return replace(
        values,
        repaired=cost_texts(Matrix.of(repaired)),
        changed_cells=[
            f"({y}, {k}): {ratio_text(before)} → {ratio_text(after)}"
            for y, k, before, after in changes
        ],
        total_change=sum((abs(after - before) for *_, before, after in changes), Fraction(0)),
        least_cost_allowed=repair_floor(loss),
        repair_undecided=None,
    )
