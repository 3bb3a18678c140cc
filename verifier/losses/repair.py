"""The nearest monotone loss, in total absolute change, with its optimality checked exactly.

With a zero diagonal and positive costs off it, (7) implies the V shape. So the change d solves a
linear program: minimise Σ|d| subject to A d ≥ b, for the rows of (7) and the floor on each cost.
A table with more or fewer actions than classes has no diagonal. A reject option is left as it is.
"""

from fractions import Fraction
from itertools import product

from verifier.core import loss_conditions as conditions
from verifier.core.costs import CostTable
from verifier.core.errors import InputError, UndecidedError
from verifier.core.rounding import Cell
from verifier.losses.least_change import Constraint, least_change

MAX_CLASSES = 100


def _has_diagonal(loss: CostTable) -> bool:
    return loss.actions == loss.classes


def repair_floor(loss: CostTable) -> Fraction:
    """The least cost of an ordered action. With a diagonal, the least positive one, or else 1."""
    costs = [cost for row in loss.rows for cost in row[: loss.actions]]
    if _has_diagonal(loss):
        return min((cost for cost in costs if cost > 0), default=Fraction(1))
    return min(costs)


def _free_cells(loss: CostTable) -> list[Cell]:
    cells = product(range(loss.classes), range(loss.actions))
    return [(y, k) for y, k in cells if y != k or not _has_diagonal(loss)]


def _with_zero_diagonal(loss: CostTable) -> list[list[Fraction]]:
    rows = [list(row) for row in loss.rows]
    if _has_diagonal(loss):
        for y, row in enumerate(rows):
            row[y] = Fraction(0)
    return rows


def is_allowed_repair(repaired: CostTable, loss: CostTable) -> bool:
    """Whether it meets all the constraints. The two have one shape."""
    floor = repair_floor(loss)
    free = _free_cells(loss)
    expected = _with_zero_diagonal(loss)
    for y, k in free:
        expected[y][k] = max(floor, repaired.rows[y][k])
    return repaired.rows == tuple(map(tuple, expected)) and not repaired.violations()


def require_repairable(classes: int, actions: int) -> None:
    if classes * actions > MAX_CLASSES**2:
        raise InputError(
            f"a repair is limited to {MAX_CLASSES} classes, or {MAX_CLASSES**2:,} costs, not "
            f"{classes} by {actions}"
        )


def nearest_monotone[Table: CostTable](loss: Table) -> Table:
    require_repairable(loss.classes, loss.actions)
    scale = loss.scaled.denominator
    costs = _with_zero_diagonal(loss)
    rows = [[int(cost * scale) for cost in row[: loss.actions]] for row in costs]
    free = {cell: at for at, cell in enumerate(_free_cells(loss))}
    floor = int(repair_floor(loss) * scale)
    constraints = [Constraint({at: 1}, floor - rows[y][k]) for (y, k), at in free.items()]
    for (y, k), slack in conditions.slacks(rows):
        corners = {(y - 1, k): 1, (y - 1, k - 1): -1, (y, k): -1, (y, k - 1): 1}
        signs = {free[cell]: sign for cell, sign in corners.items() if cell in free}
        constraints.append(Constraint(signs, -slack))
    for (y, k), step in zip(free, least_change(constraints, len(free)), strict=True):
        costs[y][k] += step / scale
    repaired = loss.with_costs(costs)
    if not is_allowed_repair(repaired, loss):
        raise UndecidedError("the repair fails the exact check")
    return repaired
