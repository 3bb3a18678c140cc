"""A loss matrix from a table, with or without class names on its rows and columns."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path

from verifier.core.errors import InputError
from verifier.core.loss import Loss, class_count
from verifier.files.numbers import NumberReader, is_number
from verifier.files.tables import Row, Table, read_table


def read_loss(path: Path, sheet: str | None = None) -> tuple[Loss, list[str]]:
    """The loss, and its class names; the list is empty if the file has none."""
    table = _names_first(read_table(path, sheet))
    header, body, skip = _layout(table)
    size = class_count(len(body))
    for row in body:
        if len(row.cells) - skip != size:
            if len(row.cells) - skip < size == max(len(other.cells) for other in body) - skip:
                raise InputError(f"{table.place(row, len(row.cells))}: the cell is empty")
            raise InputError(
                f"{table.name}, row {row.number}: a loss matrix must be square, "
                f"but this one has {size} rows and {len(row.cells) - skip} columns"
            )
    reader = NumberReader({cell for row in body for cell in row.cells[skip:]}, table.delimiter)
    read = cache(reader.read)

    def cost(row: Row, column: int) -> Fraction:
        try:
            return read(row.cells[column])
        except InputError as error:
            raise InputError(f"{table.place(row, column)}: {error}") from None

    loss = Loss([[cost(row, column) for column in range(skip, skip + size)] for row in body])
    row_names = [row.cells[0].strip() for row in body] * skip
    column_names = [cell.strip() for cell in header.cells[-size:]] if header else []
    if header and len(header.cells) not in (size, size + skip):
        raise InputError(f"{table.name}, row {header.number}: expected {size} class names")
    # Which of two opposite orders is meant does not matter to monotonicity.
    if (
        size > 1
        and [n.casefold() for n in row_names] == [n.casefold() for n in column_names[::-1]] != []
    ):
        loss, column_names = Loss([row[::-1] for row in loss.rows]), column_names[::-1]
    check_class_order(table.name, row_names, column_names)
    return loss, row_names or column_names


def _is_name(cell: str) -> bool:
    return bool(cell.strip()) and not is_number(cell)


def _names_first(table: Table) -> Table:
    """Of the columns that hold only text, the first names the classes; the others are notes."""
    body, columns = table.rows[1:], range(len(table.columns))
    texts = [at for at in columns if all(_is_name("".join(row.cells[at : at + 1])) for row in body)]
    if len(body) < 2 or texts in ([], [0]) or not all(map(_is_name, table.rows[0].cells[1:])):
        return table
    return table.only([texts[0], *(at for at in columns if at not in texts)])


def _counts_up(cells: Sequence[str]) -> bool:
    texts = [cell.strip() for cell in cells]
    return any(texts == [str(first + at) for at in range(len(texts))] for first in (0, 1))


def _is_zero(cell: str) -> bool:
    return is_number(cell) and not any(digit in cell for digit in "123456789")


def _layout(table: Table) -> tuple[Row | None, list[Row], int]:
    """The header if there is one, the other rows, and 1 if they begin with a name."""
    first, *rest = table.rows
    if not rest:
        return None, table.rows, 0
    size = len(rest)
    top, left = first.cells[-size:], [row.cells[0] for row in rest]
    named_rows = all(map(_is_name, left))
    if len(first.cells) > 1 and all(map(_is_name, first.cells[1:])):
        return first, rest, int(named_rows or all(len(row.cells) == size + 1 for row in rest))
    if all(len(row.cells) == size + 1 for row in rest) and (
        len(first.cells) == size or not is_number(first.cells[0])
    ):
        # Numbers serve as names when an empty or titled corner has the same ones on both sides.
        same = sorted(map(str.strip, top)) == sorted(map(str.strip, left))
        if (same and len(set(top)) == size > 1) or named_rows:
            return first, rest, 1
    if named_rows and _is_name(first.cells[0]):
        return None, table.rows, 1
    # Without a corner, only a zero diagonal tells numbered classes from a non-square matrix.
    if _counts_up(first.cells) and all(
        len(row.cells) == size and _is_zero(row.cells[at]) for at, row in enumerate(rest)
    ):
        return first, rest, 0
    numbered = _counts_up([first.cells[0], *left]) and all(
        len(row.cells) == size + 2 and _is_zero(row.cells[at + 1])
        for at, row in enumerate(table.rows)
    )
    return None, table.rows, int(numbered)


def check_class_order(name: str, rows: list[str], columns: list[str]) -> None:
    down, across = ([text.casefold() for text in names] for names in (rows, columns))
    shared = set(down) & set(across)
    if any(a != b and (a in shared or b in shared) for a, b in zip(down, across, strict=False)):
        raise InputError(f"{name}: the rows and the columns list the classes in different orders")
    for names in (down, across):
        if len(set(names)) != len(names):
            raise InputError(f"{name}: two classes have the same name")
        if all(text.isdecimal() for text in names):
            numbers = [int(text) for text in names]
            if sorted(numbers) not in (numbers, numbers[::-1]):
                raise InputError(f"{name}: the classes are numbered out of order")
