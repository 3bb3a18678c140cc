"""A matrix of costs from a table, with or without names on its rows and columns."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from verifier.core.costs import CostTable, class_count
from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.core.loss import Loss
from verifier.core.rounding import Printed
from verifier.core.time_limit import seconds_left
from verifier.files.formula_guard import unguarded
from verifier.files.grid import ReadOptions, Row
from verifier.files.matrix_layout import (
    Hints,
    Layout,
    find_layout,
    is_corner,
    is_name,
    with_names_first,
)
from verifier.files.numbers import NumberReader
from verifier.files.tables import Table, read_table
from verifier.files.totals import adds_up, summary_lines

_PREDICTED = r"\s*pred(icted|iction)?(?![a-z])"
_IF_IT_IS_A_CORNER = "; if the first row and column hold names, write 'class' there"
_SUMMARY = "a total or a summary"


def read_loss(
    path: Path, options: ReadOptions, true_class: str | None = None
) -> tuple[Loss, Table]:
    """`true_class` says whether that is the "rows", as by default, or the "columns"."""
    return _read(Loss, path, options, true_class, None)


def read_costs(
    path: Path, options: ReadOptions, true_class: str | None, reject: str | None
) -> tuple[CostTable, Table]:
    """The same for any number of actions, of which `reject` may name one."""
    return _read(CostTable, path, options, true_class, reject)


def _read[Costs: CostTable](
    kind: type[Costs], path: Path, options: ReadOptions, true_class: str | None, reject: str | None
) -> tuple[Costs, Table]:
    if true_class not in (None, "rows", "columns"):
        raise InputError(f"the true class is on the rows or the columns, not {shown(true_class)}")
    table = read_table(path, options)
    if true_class is None and _has_predictions_on_rows(table):
        raise InputError(
            f"{path} seems to have the predictions on its rows; say where the true classes are "
            "with --true-class columns, or --true-class rows"
        )
    if caption := _caption_of_rows(table):
        table = table.without([(caption, "the name of the rows")])
    hints = Hints(options.header, reject, must_be_square=kind is Loss)
    table = with_names_first(_without_summaries(table), hints)
    layout = find_layout(table, hints)
    _check_shape(table, layout, hints)
    costs = _costs(table, layout.body, layout.skip)
    if len(costs) != layout.width and hints.header is not False and table.grid.has_free_layout:
        _refuse_nameless_total(table, layout)
    row_names, column_names = _names(table, layout)
    if true_class == "columns":
        costs = [list(column) for column in zip(*costs, strict=True)]
        row_names, column_names = column_names, row_names
    try:
        loss = kind.with_names(costs, row_names, column_names, reject)
    except InputError as error:
        if not table.grid.may_be_transposed or true_class is not None:
            raise InputError(f"{table.name}: {error}") from None
        raise _side_unknown(path) from None
    if table.grid.may_be_transposed and true_class is None and not _is_symmetric(loss):
        raise _side_unknown(path)
    return loss, table


def _side_unknown(path: Path) -> InputError:
    return InputError(
        f"{path} does not say which keys are the true classes; pass --true-class rows if the "
        "outer ones are, or --true-class columns if the inner ones are, as pandas writes them"
    )


def _is_symmetric(loss: CostTable) -> bool:
    return loss.is_loss and loss.rows == tuple(zip(*loss.rows, strict=True))


def _columns(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(zip_longest(*(row.cells for row in rows), fillvalue=""))


def _without_summaries(table: Table) -> Table:
    rows = list(zip(*_columns(table.rows), strict=True))
    totals = summary_lines(rows, table, or_nameless=True)
    table = table.without([(table.rows[at], _SUMMARY) for at in totals])
    # Under a header that lacks its corner, the last column only seems to have no name.
    totals = summary_lines(_columns(table.rows), table, or_nameless=False)
    return table.without_columns(totals, _SUMMARY)


def _check_shape(table: Table, layout: Layout, hints: Hints) -> None:
    height = class_count(len(layout.body))
    width = layout.width
    for row in layout.body:
        found = len(row.cells) - layout.skip
        if found < width:
            raise InputError(f"{table.place(row, len(row.cells))}: the cell is empty")
        if found > width:
            raise InputError(
                f"{table.name}, row {row.number}: it has {found} costs, where others have {width}"
            )
    if hints.must_be_square and height != width:
        raise InputError(
            f"{table.name}: a loss matrix must be square, but this one has {height} rows and "
            f"{width} columns"
        )


def _refuse_nameless_total(table: Table, layout: Layout) -> None:
    costs = [Row(row.number, row.cells[layout.skip :]) for row in layout.body]
    sides: dict[str, Sequence[Sequence[str]]] = {}
    if not layout.skip:
        sides["row"] = [row.cells for row in costs]
    if layout.header is None or len(layout.header.cells) < layout.width + layout.skip:
        sides["column"] = _columns(costs)
    for side, (*others, last) in sides.items():
        # Two lines often add up to a third by chance, unless they make a square.
        is_telling = len(others) > 2 or len(others) == len(last)
        if is_telling and adds_up(last, others, table):
            raise InputError(
                f"{table.name}: the last {side} is the sum of the others; delete it if it is a "
                f"total, or else name the {side}s and leave the corner empty"
            )


def _names(table: Table, layout: Layout) -> tuple[list[str], list[str]]:
    """Of the rows, and of the columns."""
    down = [unguarded(row.cells[0]).strip() for row in layout.body] if layout.skip else []
    if not any(down):
        down = []
    if "" in down:
        raise InputError(f"{table.place(layout.body[down.index('')], 0)}: the row has no name")
    if layout.header is None:
        return down, []
    cells = layout.header.cells
    across = [unguarded(cell).strip() for cell in cells[-layout.width :]]
    lacks_a_name = len(cells) == layout.width and layout.skip and is_corner(cells)
    if len(cells) not in (layout.width, layout.width + layout.skip) or lacks_a_name or "" in across:
        raise InputError(
            f"{table.name}, row {layout.header.number}: expected a name for each of the "
            f"{layout.width} columns of costs"
        )
    return down, across


def _caption_of_rows(table: Table) -> Row | None:
    """pandas writes it on a line of its own, under the header, if both sides have one."""
    is_caption = len(table.rows) > 2 and len(table.rows[1].cells) == 1
    return table.rows[1] if is_caption and is_name(table.rows[1].cells[0]) else None


def _has_predictions_on_rows(table: Table) -> bool:
    """By a corner such as "predicted / true", or by what the rows are called."""
    corner, *sides = (row.cells[0] for row in table.rows)
    if re.match(rf"{_PREDICTED}.*[\\/]", corner, re.IGNORECASE):
        return True
    names = sides[:1] if _caption_of_rows(table) else sides
    return bool(names) and all(re.match(_PREDICTED, name, re.IGNORECASE) for name in names)


def _costs(table: Table, body: Sequence[Row], skip: int) -> list[list[Printed | Fraction]]:
    cells = {cell for row in body for cell in row.cells[skip:]}
    reader = NumberReader(cells, table.grid.delimiter)

    @lru_cache(maxsize=None, typed=True)
    def read(cell: str) -> Printed | Fraction:
        number = reader.read(cell)
        return Printed(number) if isinstance(number, Decimal) else number

    def cost(row: Row, column: int) -> Printed | Fraction:
        try:
            return read(row.cells[column])
        except InputError as error:
            is_top_left = row is table.rows[0] and column == 0
            advice = _IF_IT_IS_A_CORNER if is_top_left else ""
            raise InputError(f"{table.place(row, column)}: {error}{advice}") from None

    costs = []
    for row in body:
        seconds_left()
        costs.append([cost(row, column) for column in range(skip, len(row.cells))])
    return costs
