"""Parquet, through pyarrow."""

import io
from collections.abc import Mapping, Sequence
from decimal import Decimal
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from verifier.core.errors import InputError
from verifier.files.grid import Grid, Numeral, cell_of, check_cell_count, filled_rows
from verifier.files.numbers import stored_number

if TYPE_CHECKING:
    import pyarrow

MAGIC = b"PAR1"


def require_library() -> None:
    if find_spec("pyarrow") is None:
        raise InputError("Parquet needs pyarrow; install the extra `parquet`")


def read(content: bytes, path: Path) -> Grid:
    """The header counts as row 0."""
    require_library()
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check_cell_count(str(path), file.metadata.num_rows * file.metadata.num_columns)
        table = file.read().unify_dictionaries()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None
    # pandas stores a row index that has no name last, under a name of its own making.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    index_first = sorted(range(len(names)), key=lambda at: names[at] != "")
    table = table.select(index_first)
    names = [names[at] for at in index_first]
    orders = {
        name: list(map(cell_of, column.chunk(0).dictionary.to_pylist()))
        for name, column in zip(names, table.columns, strict=True)
        if getattr(column.type, "ordered", False) and column.num_chunks
    }
    columns = [map(_cell, column.to_pylist()) for column in table.columns]
    rows = chain([names], map(list, zip(*columns, strict=True)))
    return Grid(
        str(path),
        "parquet",
        filled_rows(str(path), enumerate(rows)),
        has_header=True,
        orders=orders,
    )


def _cell(value: object) -> str:
    return Numeral(value) if isinstance(value, Decimal) else cell_of(value)


def write(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bytes:
    return _with_columns(None, dict(zip(names, zip(*rows, strict=True), strict=True)))


def extend(content: bytes, numbers: Sequence[int], added: Mapping[str, Sequence[str]]) -> bytes:
    """These rows of a Parquet file, with their own types, and more columns."""
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(io.BytesIO(content)).read()
    return _with_columns(table.take([number - 1 for number in numbers]), added)


def _with_columns(table: pyarrow.Table | None, added: Mapping[str, Sequence[str]]) -> bytes:
    import pyarrow
    import pyarrow.parquet

    for name, cells in added.items():
        numbers = [stored_number(cell) for cell in cells]
        is_numeric = all(n is not None or not cell for n, cell in zip(numbers, cells, strict=True))
        column = pyarrow.array(numbers if is_numeric else [str(cell) or None for cell in cells])
        table = (
            pyarrow.table({name: column}) if table is None else table.append_column(name, column)
        )
    stream = io.BytesIO()
    pyarrow.parquet.write_table(table, stream)
    return stream.getvalue()
