"""The harm to a user's rows, as the values of a result."""

from msgspec.structs import replace

from verifier.audit.drawing import are_in_domain
from verifier.audit.harm.measuring import Harm
from verifier.audit.parts import AuditValues, MovedRow, Plain, plain
from verifier.audit.problem import Aim
from verifier.core.exact import Array

_WORST_ROWS = 5


def with_harm(
    values: AuditValues, aim: Aim, rows: Array, harm: Harm, cutoff: float | None
) -> AuditValues:
    moves = harm.moves
    outside = int((~are_in_domain(aim.problem.cells, rows)).sum())
    values = replace(
        values,
        rows_in_data=len(rows),
        rows_outside_the_domain=outside or None,
        rows_affected=len(moves.row),
        harm_is_exact=harm.is_exact,
        cutoff=cutoff,
        decisions_flipped=None if cutoff is None else int(moves.flips.sum()),
        own_scale=aim.question.own_scale,
    )
    if len(moves.row) == 0:
        return values
    worst = [_moved_row(aim, rows, harm, at) for at in range(len(moves.row))[:_WORST_ROWS]]
    return replace(values, largest_change=float(moves.sizes[0]), worst_rows=worst)


def _moved_row(aim: Aim, rows: Array, harm: Harm, at: int) -> MovedRow:
    def written(value: float) -> Plain:
        categories = aim.model.categories.get(aim.feature)
        return value if categories is None else plain(categories.values[int(value)])

    moves = harm.moves
    number = int(moves.row[at])
    return MovedRow(
        row=number,
        value=written(float(rows[number, aim.feature])),
        moved_to=written(harm.moved_value(at)),
        before=float(moves.before[at]),
        after=float(moves.after[at]),
    )
