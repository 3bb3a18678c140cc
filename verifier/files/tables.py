"""Reading a table from delimited text, a workbook or JSON, as cells of text with their places."""

import csv
import io
import json
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from verifier.core.errors import InputError
from verifier.core.exact import shown

MAX_BYTES = 1 << 30
MAX_CELLS = 100_000_000
# On a tie the earlier wins: a comma is the likeliest to be inside a value.
_DELIMITERS = ("\t", ";", "|", ",")
_ROWS_TO_COMPARE = 200
_WORKBOOK_DIGITS = 15  # what a spreadsheet shows and exports; the rest is rounding noise


class Row(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """The rows of a file without its empty rows, title and closing notes."""

    name: str
    rows: list[Row]
    # `None` for a workbook or JSON, whose numbers have no local spelling.
    delimiter: str | None
    # Where each column stands in the file, from 1.
    columns: Sequence[int]
    sheet: str | None = None

    def place(self, row: Row, column: int) -> str:
        return f"{self.name}, row {row.number}, column {self.columns[column]}"

    def only(self, columns: Sequence[int]) -> "Table":
        """These columns, in this order."""
        padded = ([*row.cells, *[""] * (len(self.columns) - len(row.cells))] for row in self.rows)
        picked = ([cells[at] for at in columns] for cells in padded)
        rows = [Row(row.number, c[: _width(c)]) for row, c in zip(self.rows, picked, strict=True)]
        return replace(self, rows=rows, columns=[self.columns[at] for at in columns])


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB")
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=100).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)


def parse_json(text: str, path: Path, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def read_table(path: Path, sheet: str | None = None) -> Table:
    if zipfile.is_zipfile(path):
        titles: list[str] = []
        table = _trimmed(path, _workbook_rows(path, sheet, titles.append), None)
        return replace(table, sheet=titles[0])
    if sheet is not None:
        raise InputError(f"{path} is not an xlsx workbook, so it has no sheets")
    text = read_text(path)
    if path.suffix.lower() == ".json":
        document = parse_json(text, path, parse_float=str, parse_int=str, parse_constant=str)
        return _trimmed(path, enumerate(_json_rows(document, path), 1), None)
    delimiter = _delimiter(text)
    return _trimmed(path, _text_rows(text, delimiter, path), delimiter)


def _records(text: str, delimiter: str, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter == " ", strict=strict)


def _delimiter(text: str) -> str:
    """The separator that splits the most rows into one same number of cells."""

    def agreeing_rows(delimiter: str) -> int:
        try:
            rows = list(
                islice(filter(None, _records(text[:1_000_000], delimiter)), _ROWS_TO_COMPARE)
            )
        except csv.Error:
            return 0
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    scores = {delimiter: agreeing_rows(delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    # Decimal commas can agree in one row more than the true separator does, if a row is short.
    rival = next((d for d in _DELIMITERS if scores[d] and 2 * scores[d] >= scores[best]), " ")
    return " " if scores[best] <= 1 < agreeing_rows(" ") else rival


def _text_rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    records = _records(text, delimiter)
    try:
        for cells in records:
            if not (records.line_num == 1 and cells and cells[0].lower().startswith("sep=")):
                yield records.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, row {records.line_num}: {error}") from None


def _workbook_rows(
    path: Path, sheet: str | None, note_title: Callable[[str], None]
) -> Iterator[tuple[int, list[str]]]:
    import openpyxl  # slow to import

    def text(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.{_WORKBOOK_DIGITS}g}"
        return "" if value is None else str(value)

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            for page in book.worksheets:
                page.reset_dimensions()
            used = [p for p in book.worksheets if any(v is not None for r in p.values for v in r)]
            chosen = [p for p in used if sheet is None or p.title.casefold() == sheet.casefold()]
            if used and len(chosen) != 1:
                names = ", ".join(shown(page.title) for page in used)
                raise InputError(f"{path} has the sheets {names}; choose one with --sheet")
            note_title(chosen[0].title if chosen else "")
            for number, values in enumerate(chosen[0].values if chosen else (), 1):
                yield number, [text(value) for value in values]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets many kinds through from a damaged file
        raise InputError(f"{path} is not a readable xlsx workbook: {error}") from None


def _json_rows(document: Any, path: Path) -> list[list[str]]:
    """From a list of rows or of records, an object of rows, or an object that wraps one."""
    match document:
        case {"data": list(rows), "columns": list(names)}:
            table = [names, *rows]
        case {"matrix": list(rows), "classes": list(names)} if len(names) == len(rows) and all(
            isinstance(row, list) for row in rows
        ):
            table = [["", *names], *([name, *row] for name, row in zip(names, rows, strict=True))]
        case {"matrix": rows} | {"loss": rows} | {"data": rows} if isinstance(rows, list):
            return _json_rows(rows, path)
        case dict() if document and all(isinstance(row, dict) for row in document.values()):
            names = list(dict.fromkeys(name for row in document.values() for name in row))
            table = [["", *names], *([key, *map(row.get, names)] for key, row in document.items())]
        case list() if document and all(isinstance(row, dict) for row in document):
            names = list(dict.fromkeys(name for row in document for name in row))
            table = [names, *([row.get(name) for name in names] for row in document)]
        case _:
            table = document
    if not isinstance(table, list) or not all(isinstance(row, list) for row in table):
        raise InputError(f"{path} must hold a list of rows, a list of records or an object of rows")
    for number, row in enumerate(table, 1):
        if any(isinstance(cell, list | dict) for cell in row):
            raise InputError(f"{path}, row {number}: a cell holds a list or an object")
    return [["" if cell is None else str(cell) for cell in row] for row in table]


def _width(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _is_note(row: Row) -> bool:
    """A comment, or a line with one piece of text that is not a number."""
    filled = [cell.strip() for cell in row.cells if cell.strip()]
    is_text = any(character.isalpha() for character in filled[0])
    return filled[0].startswith("# ") or (len(filled) == 1 and is_text)


def _trimmed(path: Path, numbered: Iterator[tuple[int, list[str]]], delimiter: str | None) -> Table:
    rows, cells_read = [], 0
    for number, cells in numbered:
        cells_read += len(cells)
        if cells_read > MAX_CELLS:
            raise InputError(f"{path} has more than the limit of {MAX_CELLS:,} cells")
        if width := _width(cells):
            rows.append(Row(number, cells[:width] if width < len(cells) else cells))
    if not rows:
        raise InputError(f"{path} is empty")
    # A title, or lines such as "Exported:, today", are far narrower than the table under them.
    usual = Counter(len(row.cells) for row in rows[-_ROWS_TO_COMPARE:] if not _is_note(row))
    width = max(usual, key=lambda cells: (usual[cells], cells), default=1)

    def is_outside(row: Row, over_table: bool) -> bool:
        has_text = any(character.isalpha() for character in "".join(row.cells))
        is_narrow = (
            over_table and has_text and 2 * len(row.cells) <= width and len(row.cells) < width - 1
        )
        return width > 1 and (_is_note(row) or is_narrow)

    start = next((at for at, row in enumerate(rows) if not is_outside(row, True)), 0)
    end = len(rows)
    # Text straight under the table could be a broken row, so only a comment or a gap sets it apart.
    for at in reversed(range(start + 1, len(rows))):
        if not is_outside(rows[at], False):
            break
        if rows[at].number > rows[at - 1].number + 1 or rows[at].cells[0].startswith("# "):
            end = at
    rows = rows[start:end]
    table = Table(str(path), rows, delimiter, range(1, 1 + max(len(row.cells) for row in rows)))
    used = [
        at
        for at in range(len(table.columns))
        if any("".join(r.cells[at : at + 1]).strip() for r in rows)
    ]
    return table if len(used) == len(table.columns) else table.only(used)
