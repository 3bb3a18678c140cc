"""Tables, in the format that the name of its file asks for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.files.formats import delimited, json_table, parquet, workbook
from verifier.files.formula_guard import guarded
from verifier.files.grid import Grid, Row
from verifier.files.records import Records
from verifier.files.text import LEGACY_ENCODING, read_bytes

_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".data")
_KEYED_SUFFIXES = (".json", ".parquet")
_SUFFIXES = (*_TEXT_SUFFIXES, ".xlsx", *_KEYED_SUFFIXES)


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
    if suffix == ".parquet" and grid.format == "parquet":
        return parquet.extend(read_bytes(source), numbers, added)
    if suffix == ".xlsx" and grid.sheet is not None:
        new_rows = [Row(at, cells) for at, *cells in zip(numbers, *added.values(), strict=True)]
        if records.header is not None:
            new_rows.append(Row(records.header.number, list(added)))
        return workbook.extend(read_bytes(source), grid.sheet, new_rows)

    columns = range(len(records.names))
    old = list(map(records.cells, columns))
    if grid.format == "workbook":
        old = [list(map(_value_of, cells)) for cells in old]
    rows = list(zip(*old, *added.values(), strict=True))
    if suffix in _KEYED_SUFFIXES:
        names = list(map(records.title, columns))
    else:
        names = list(records.header.cells if records.header else records.names)
    return table_bytes([*names, *added], rows, target, like=grid)


def table_bytes(
    names: Sequence[str], rows: Sequence[Sequence[str]], target: Path, like: Grid | None = None
) -> bytes:
    """`like` is the table that the cells come from, whose separator and encoding are kept."""
    suffix = target.suffix.lower()
    if suffix in _KEYED_SUFFIXES:
        for name in names:
            if names.count(name) > 1:
                raise InputError(
                    f"two columns are named {shown(name)}, so {target} could hold only one of "
                    "them; rename one, or write .csv or .xlsx"
                )
        return json_table.write(names, rows) if suffix == ".json" else parquet.write(names, rows)
    lines = [names, *rows]
    if suffix == ".xlsx":
        return workbook.write(lines)
    if like is None or like.format != "text":
        lines = [list(map(guarded, line)) for line in lines]
    own_delimiter = like.delimiter if like else None
    delimiter = "\t" if suffix == ".tsv" else own_delimiter or ","
    # If the encoding was guessed wrong, writing in it still gives back the bytes that were read.
    encoding = LEGACY_ENCODING if like and like.is_guessed_legacy else "utf-8"
    return delimited.write(lines, delimiter, encoding)


def _value_of(cell: str) -> str:
    return "" if cell is workbook.NEVER_CALCULATED else cell
