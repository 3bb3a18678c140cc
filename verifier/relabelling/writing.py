"""Writing a table back with new columns."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from verifier.core.errors import InputError
from verifier.files.numbers import is_number
from verifier.files.records import Records

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(
    records: Records, columns: Mapping[str, Sequence[str]], source: Path, target: Path
) -> None:
    """In the format that the name of `target` asks for. The file appears whole or not at all."""
    width, added = (
        len(records.names),
        [list(columns), *map(list, zip(*columns.values(), strict=True))],
    )
    rows = [
        [*row.cells, *[""] * (width - len(row.cells)), *more]
        for row, more in zip(records.table.rows, added, strict=True)
    ]
    partial = target.with_name(f".{target.name}.partial")
    try:
        if target.suffix.lower() == ".xlsx":
            _workbook(records, rows, len(columns), source).save(partial)
        elif target.suffix.lower() == ".json":
            records_text = json.dumps(
                [dict(zip(rows[0], row, strict=True)) for row in rows[1:]], ensure_ascii=False
            )
            partial.write_text(records_text, encoding="utf-8")
        else:
            delimiter = "\t" if target.suffix.lower() == ".tsv" else records.table.delimiter or ","
            if (
                records.table.delimiter is None
            ):  # text from a workbook or JSON must not turn into a formula
                rows = [
                    ["'" * (c.startswith(_FORMULA_STARTS) and not is_number(c)) + c for c in row]
                    for row in rows
                ]
            with partial.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(rows)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _workbook(records: Records, rows: list[list[str]], added: int, source: Path) -> Any:
    """A workbook keeps all its own cells. Everything that is written here is text."""
    import openpyxl  # slow to import

    if records.table.sheet is None:
        book = openpyxl.Workbook()
        page, first, numbers = book.active, 1, list(range(1, len(rows) + 1))
    else:
        with source.open("rb") as stream:
            book = openpyxl.load_workbook(stream)
        page, numbers = book[records.table.sheet], [row.number for row in records.table.rows]
        first, rows = page.max_column + 1, [row[-added:] for row in rows]
    try:
        for number, row in zip(numbers, rows, strict=True):
            for column, text in enumerate(row, first):
                is_whole = (
                    text.isascii()
                    and text.isdecimal()
                    and len(text) < 16
                    and str(int(text)) == text
                )
                page.cell(number, column, int(text) if is_whole else text).data_type = (
                    "n" if is_whole else "s"
                )
    except (ValueError, openpyxl.utils.exceptions.IllegalCharacterError):
        raise InputError("the table has characters or rows that a workbook cannot hold") from None
    return book
