"""xlsx workbooks, through openpyxl, which is imported late because that is slow."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from verifier.core.errors import InputError, UndecidedError
from verifier.core.names import find_name, in_words, name_key
from verifier.files.grid import Grid, Numeral, Row, cell_of, filled_rows
from verifier.files.numbers import is_number, stored_number
from verifier.files.text import MAX_BYTES

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.worksheet.worksheet import Worksheet

MAGIC = b"PK\x03\x04"
DIGITS = 15  # what a spreadsheet shows and exports; the rest is rounding noise
_ROWS_TO_LOOK_AT = 200
_MOST_ROWS = 1 << 20
_LONGEST_CELL = 32_767
_SHEET_XML = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
NEVER_CALCULATED = "formula with no saved value"


def _load(content: bytes, *, read_only: bool, values: bool) -> Workbook:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=read_only, data_only=values)
    if read_only:  # the size that a file states is often wrong
        for page in book.worksheets:
            page.reset_dimensions()
    return book


def read(content: bytes, path: Path, sheet: str | None, wanted: Sequence[str]) -> Grid:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
            sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            has_formulas = any(map(_FORMULA.search, sheets))
        with warnings.catch_warnings(action="ignore"):
            book = _load(content, read_only=True, values=True)
            page = _chosen(book, path, sheet, wanted)
            formulas = _formula_cells(content, page.title) if has_formulas else set()
            rows = filled_rows(str(path), _rows(page, formulas))
    except InputError, UndecidedError, MemoryError:
        raise
    except Exception as error:  # openpyxl lets many kinds through from a damaged file
        raise InputError(f"{path} is not a readable xlsx workbook: {error}") from None
    return Grid(
        str(path), "workbook", rows, sheet=page.title, has_other_sheets=len(book.worksheets) > 1
    )


def _chosen(book: Workbook, path: Path, sheet: str | None, wanted: Sequence[str]) -> Worksheet:
    if sheet is not None:
        titles = [page.title for page in book.worksheets]
        return book.worksheets[find_name(sheet, titles, f"sheet of {path}")]
    used = [
        page
        for page in book.worksheets
        if any(value is not None for row in page.values for value in row)
    ]
    if len(used) > 1:
        used = [page for page in used if _may_hold_table(page, wanted)] or used
    if len(used) > 1:
        titles = [page.title for page in used]
        raise InputError(f"{path} has the sheets {in_words(titles)}; choose one with --sheet")
    return (used or book.worksheets)[0]


def _may_hold_table(page: Worksheet, wanted: Sequence[str]) -> bool:
    """Whether a row near its top has a wanted name, or if none is known, several numbers."""
    keys = set(map(name_key, wanted))
    for row in islice(page.values, _ROWS_TO_LOOK_AT):
        cells = [cell_of(value) for value in row if value is not None]
        if keys and not keys.isdisjoint(map(name_key, cells)):
            return True
        if not keys and sum(map(is_number, cells)) > 1:
            return True
    return False


def _formula_cells(content: bytes, title: str) -> set[tuple[int, int]]:
    page = _load(content, read_only=True, values=False)[title]
    return {(cell.row, cell.column) for row in page.rows for cell in row if cell.data_type == "f"}


def _rows(page: Worksheet, formulas: set[tuple[int, int]]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(page.rows, 1):
        cells: list[str] = []
        for column, cell in enumerate(row, 1):
            if isinstance(cell.value, float):
                cells.append(Numeral(f"{cell.value:.{DIGITS}g}"))
            elif cell.value is None and cell.data_type == "n" and (number, column) in formulas:
                cells.append(NEVER_CALCULATED)
            else:
                cells.append(cell_of(cell.value))
        yield number, cells


def write(rows: Sequence[Sequence[str]]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    _fill(book.active, [Row(number, list(row)) for number, row in enumerate(rows, 1)], 1)
    return _saved(book)


def extend(content: bytes, sheet: str, added: Sequence[Row]) -> bytes:
    """The workbook with more cells at the end of these rows. Its own cells stay as they are."""
    book = _load(content, read_only=False, values=False)
    _fill(book[sheet], added, book[sheet].max_column + 1)
    return _with_formula_values(book, _load(content, read_only=False, values=True))


def _fill(page: Worksheet, rows: Iterable[Row], first_column: int) -> None:
    """Text stays text, even if it looks like a formula."""
    from openpyxl.utils.exceptions import IllegalCharacterError

    for row in rows:
        try:
            if row.number > _MOST_ROWS or max(map(len, row.cells)) > _LONGEST_CELL:
                raise ValueError
            for column, text in enumerate(row.cells, first_column):
                number = stored_number(text)
                if number is not None:
                    page.cell(row.number, column, number)
                elif text:
                    page.cell(row.number, column, str(text)).data_type = "s"
        except ValueError, IllegalCharacterError:
            raise InputError(
                f"a workbook cannot hold row {row.number} of the table; write another format"
            ) from None


def _saved(book: Workbook) -> bytes:
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def _with_formula_values(book: Workbook, calculated: Workbook) -> bytes:
    """openpyxl saves a formula without its value, which is all that other readers see of it."""
    saved = zipfile.ZipFile(io.BytesIO(_saved(book)))
    pages = {page.path.lstrip("/"): calculated[page.title] for page in book.worksheets}
    stream = io.BytesIO()
    with saved, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in saved.namelist():
            part = saved.read(name)
            if name in pages and _FORMULA.search(part):
                part = _put_values(part, pages[name])
            archive.writestr(name, part)
    return stream.getvalue()


def _put_values(sheet_xml: bytes, calculated: Worksheet) -> bytes:
    from openpyxl.utils.datetime import to_excel

    ElementTree.register_namespace("", _SHEET_XML)
    sheet = ElementTree.fromstring(sheet_xml)
    for cell in sheet.iterfind(f".//{{{_SHEET_XML}}}c[{{{_SHEET_XML}}}f]"):
        known = calculated[cell.attrib["r"]]
        slot = cell.find(f"{{{_SHEET_XML}}}v")
        if slot is None or (known.value is None and known.data_type == "n"):
            continue
        if isinstance(known.value, date | time | timedelta):
            slot.text = str(to_excel(known.value, calculated.parent.epoch))
        elif isinstance(known.value, bool):
            slot.text = str(int(known.value))
            cell.set("t", "b")
        elif isinstance(known.value, int | float):
            slot.text = str(known.value)
        else:
            slot.text = known.value
            cell.set("t", "e" if known.data_type == "e" else "str")
    return bytes(ElementTree.tostring(sheet, encoding="utf-8"))
