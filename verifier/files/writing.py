"""A table with more columns, in the format that the name of its file asks for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.files.formats import delimited, json_table, parquet, workbook
from verifier.files.grid import Row
from verifier.files.numbers import is_number
from verifier.files.records import Records
from verifier.files.tables import cell_at
from verifier.files.text import LEGACY_ENCODING, read_bytes

_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".data")
_SUFFIXES = (*_TEXT_SUFFIXES, ".xlsx", ".json", ".parquet")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_format(target: Path) -> None:
    if target.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"tables are not written as {shown(target.suffix)}; name the file .csv, .tsv, .txt, "
            ".xlsx, .json or .parquet"
        )
    if target.suffix.lower() == ".parquet":
        parquet.require_library()


def extended_table(
    records: Records, added: Mapping[str, Sequence[str]], source: Path, target: Path
) -> bytes:
    """`added` has a cell for each row, by the name of the new column."""
    grid = records.table.grid
    suffix = target.suffix.lower()
    numbers = [row.number for row in records.rows]
    new_cells = [list(cells) for cells in zip(*added.values(), strict=True)]
    if suffix == ".parquet" and grid.format == "parquet":
        return parquet.extend(read_bytes(source), numbers, added)
    if suffix == ".xlsx" and grid.sheet is not None:
        new_rows = list(map(Row, numbers, new_cells))
        if records.header is not None:
            new_rows.append(Row(records.header.number, list(added)))
        return workbook.extend(read_bytes(source), grid.sheet, new_rows)

    columns = range(len(records.names))
    rows = [
        [*(_value_of(cell_at(row, at)) for at in columns), *cells]
        for row, cells in zip(records.rows, new_cells, strict=True)
    ]
    if suffix in (".json", ".parquet"):
        names = [*map(records.title, columns), *added]
        for name in names:
            if names.count(name) > 1:
                raise InputError(
                    f"two columns are named {shown(name)}, so {target} could hold only one of "
                    "them; rename one, or write .csv or .xlsx"
                )
        return json_table.write(names, rows) if suffix == ".json" else parquet.write(names, rows)
    rows.insert(0, [*(records.header.cells if records.header else records.names), *added])
    if suffix == ".xlsx":
        return workbook.write(rows)
    if grid.format != "text":
        rows = [list(map(_kept_from_being_a_formula, row)) for row in rows]
    delimiter = "\t" if suffix == ".tsv" else grid.delimiter or ","
    # If the encoding was guessed wrong, writing in it still gives back the bytes that were read.
    return delimited.write(rows, delimiter, LEGACY_ENCODING if grid.is_guessed_legacy else "utf-8")


def _value_of(cell: str) -> str:
    return "" if cell is workbook.NEVER_CALCULATED else cell


def _kept_from_being_a_formula(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) and not is_number(cell) else cell
