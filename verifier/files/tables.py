"""Finding the table in a file. Every other line of the file is reported as left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from verifier.core.errors import InputError
from verifier.core.names import name_key
from verifier.files.formats import arff, delimited, json_table, parquet, workbook
from verifier.files.grid import Grid, ReadOptions, Row
from verifier.files.numbers import is_number
from verifier.files.text import LEGACY_ENCODING, decode, read_bytes

_ROWS_TO_COMPARE = 200
_TOP_CHARACTERS = 100_000
_MOST_REPORTED = 20
_LONGEST_QUOTE = 60
_UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file; save it as plain xlsx",
    b"\x1f\x8b": "compressed; unpack it first",
}


@dataclass(frozen=True)
class Table:
    """Rows without empty cells at their ends, and without empty columns."""

    grid: Grid
    rows: list[Row]
    # Where each column stands in the file, from 1.
    columns: Sequence[int]
    # Lines that are not rows of the table, each with what it is taken for.
    left_out: Sequence[tuple[Row, str]] = ()
    # The same for columns, in words.
    columns_left_out: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.grid.name

    def place(self, row: Row, column: int) -> str:
        return f"{self.name}, row {row.number}, column {self.columns[column]}"

    def only(self, columns: Sequence[int]) -> Table:
        """These columns, in this order."""
        rows = [
            _trimmed(Row(row.number, [cell_at(row, at) for at in columns])) for row in self.rows
        ]
        return replace(self, rows=rows, columns=[self.columns[at] for at in columns])

    def without(self, left_out: Sequence[tuple[Row, str]]) -> Table:
        if not left_out:
            return self
        numbers = {row.number for row, _ in left_out}
        rows = [row for row in self.rows if row.number not in numbers]
        return replace(self, rows=rows, left_out=[*self.left_out, *left_out])

    def without_columns(self, columns: Sequence[int], why: str) -> Table:
        if not columns:
            return self
        lines = [
            f"column {self.columns[at]}, {why}: {cell_at(self.rows[0], at)[:_LONGEST_QUOTE]}"
            for at in columns
        ]
        kept = self.only([at for at in range(len(self.columns)) if at not in columns])
        return replace(kept, columns_left_out=[*self.columns_left_out, *lines])

    def remarks(self) -> dict[str, object]:
        """What a result must say of how the file was read."""
        lines = [
            f"row {row.number}, {why}: {' '.join(_filled(row))[:_LONGEST_QUOTE]}"
            for row, why in sorted(self.left_out)
        ]
        if len(lines) > _MOST_REPORTED:
            lines[_MOST_REPORTED:] = [f"and {len(lines) - _MOST_REPORTED:,} more rows"]
        lines += self.columns_left_out[:_MOST_REPORTED]
        remarks: dict[str, object] = {"left_out": lines} if lines else {}
        if self.grid.has_other_sheets:
            remarks["sheet"] = self.grid.sheet
        if self.grid.is_guessed_legacy:
            remarks["encoding"] = (
                f"taken as Windows-1252 ({LEGACY_ENCODING}); if accents look wrong, give --encoding"
            )
        return remarks


def read_table(
    path: Path, options: ReadOptions, wanted: Sequence[str] = (), *, only_the_top: bool = False
) -> Table:
    """`wanted` lists names that the header should have, if any are known. With `only_the_top`, a
    long text is cut off after some line."""
    grid = _read_grid(path, options, wanted, only_the_top)
    if grid.may_be_transposed and wanted and not _names_any(grid.rows[0], wanted):
        grid = _transposed(grid)
    left_out = _lines_around(grid, wanted) if grid.has_free_layout else []
    rows = [_trimmed(row) for row in grid.rows]
    width = max(len(row.cells) for row in rows)
    table = Table(grid, rows, range(1, width + 1)).without(left_out)
    used = [at for at in range(width) if any(cell_at(row, at).strip() for row in table.rows)]
    return table if len(used) == width else table.only(used)


def _read_grid(path: Path, options: ReadOptions, wanted: Sequence[str], only_the_top: bool) -> Grid:
    content = read_bytes(path)
    if content.startswith(workbook.MAGIC):
        return workbook.read(content, path, options.sheet, wanted)
    if options.sheet is not None:
        raise InputError(f"{path} is not an xlsx workbook, so it has no sheets")
    if content.startswith(parquet.MAGIC) and b"\0" in content:
        return parquet.read(content, path)
    for magic, kind in _UNREAD_FORMATS.items():
        if content.startswith(magic):
            raise InputError(f"{path} is {kind}")
    text = decode(content, path, options.encoding)
    if path.suffix.lower() == ".json":
        return replace(
            json_table.read(text.content, path), is_guessed_legacy=text.is_guessed_legacy
        )
    if path.suffix.lower() == ".arff" or arff.OPENING.match(text.content):
        return arff.read(text, path)
    if only_the_top and len(text.content) > _TOP_CHARACTERS:
        text = replace(text, content=text.content[:_TOP_CHARACTERS].rpartition("\n")[0])
    return delimited.read(text, path, options.delimiter, wanted)


def _transposed(grid: Grid) -> Grid:
    columns = zip_longest(*(row.cells for row in grid.rows), fillvalue="")
    rows = [Row(number, list(cells)) for number, cells in enumerate(columns, 1)]
    return replace(grid, rows=rows, has_header=grid.has_row_names, has_row_names=grid.has_header)


def cell_at(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def column_of(rows: Sequence[Row], column: int) -> list[str]:
    try:
        return [row.cells[column] for row in rows]
    except IndexError:
        return [cell_at(row, column) for row in rows]


def _trimmed(row: Row) -> Row:
    width = len(row.cells)
    while width and not row.cells[width - 1]:
        width -= 1
    return row if width == len(row.cells) else Row(row.number, row.cells[:width])


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells if cell.strip()]


def _names_any(row: Row, wanted: Sequence[str]) -> bool:
    # numpy writes its header as a comment.
    names = {name_key(cell.removeprefix("# ")) for cell in row.cells}
    return not names.isdisjoint(map(name_key, wanted))


def _lines_around(grid: Grid, wanted: Sequence[str]) -> list[tuple[Row, str]]:
    """Titles, comments and notes. A line that is shaped like a row is never one of them."""
    rows = grid.rows
    widths = Counter(len(_filled(row)) for row in rows[:_ROWS_TO_COMPARE])
    width = max(widths, key=lambda cells: (widths[cells] * (cells - 1), cells))
    start = _first_row(rows, width, wanted)
    left_out = [(row, "above the table") for row in rows[:start]]
    if width == 1:
        return left_out
    header_cells = len(_trimmed(rows[start]).cells)
    end = len(rows)
    while end > start + 1 and _is_text_alone(rows[end - 1], width):
        end -= 1
    # Text straight under the table may be a row with missing values, unless it has too few cells.
    is_apart = False
    for before, row in zip(rows[end - 1 :], rows[end:], strict=False):
        is_short = grid.format == "text" and len(row.cells) == 1
        is_apart = is_apart or is_short or row.number > before.number + 1 or _is_marked(row)
        if is_apart:
            left_out.append((row, "under the table"))
    for row in rows[start + 1 : end]:
        is_short = len(_trimmed(row).cells) < header_cells
        if is_short and _is_marked(row) and not any(map(is_number, row.cells)):
            is_padded = len(row.cells) >= header_cells and not row.cells[0].startswith("# ")
            if not is_padded:
                left_out.append((row, "a comment"))
    return left_out


def _is_marked(row: Row) -> bool:
    return row.cells[0].lstrip().startswith("#")


def _is_text_alone(row: Row, width: int) -> bool:
    """A line of prose, which commas may have cut into a few cells."""
    filled = _filled(row)
    is_prose = len(filled) == 1 or _is_marked(row) or all(c[:1] == " " for c in row.cells[1:])
    return is_prose and len(filled) < width and not any(map(is_number, filled))


def _first_row(rows: Sequence[Row], width: int, wanted: Sequence[str]) -> int:
    """The header, or the first row of a table that has none."""

    def is_title(row: Row) -> bool:
        filled = _filled(row)
        if not any(character.isalpha() for cell in filled for character in cell):
            return False
        if _is_marked(row) and not any(map(is_number, filled)):
            return len(filled) == 1 or filled[0] != "#"
        # A header may lack one name, that of the corner.
        return len(filled) < width - 1 or len(filled) == 1 < width

    top = rows[:_ROWS_TO_COMPARE]
    named = []
    for at, row in enumerate(top):
        if _names_any(row, wanted):
            named.append(at)
        elif len(_filled(row)) >= width and any(map(is_number, row.cells)):
            break  # the rows have begun
    if named:
        # A title may name a column too, but it is narrower than the header.
        return max(named, key=lambda at: min(len(_filled(top[at])), width))
    return next((at for at, row in enumerate(top) if not is_title(row)), 0)
