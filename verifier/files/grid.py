"""What every file format is read into: rows of cells as text, with their places in the file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from verifier.core.errors import InputError
from verifier.core.time_limit import seconds_left

MAX_CELLS = 100_000_000
_ROWS_BETWEEN_CHECKS = 10_000


class Numeral(str):
    """A cell that its file stores as a number, so that it has no local spelling."""

    __slots__ = ()


class Verbatim(str):
    """A cell to be stored as text, even if it looks like a number."""

    __slots__ = ()


class Row(NamedTuple):
    number: int  # where it begins, as an editor or a spreadsheet shows it
    cells: list[str]


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of a file. `None` leaves it to be found out."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class Grid:
    """Every row of a file that is not empty."""

    name: str
    format: Literal["text", "workbook", "json", "arff", "parquet"]
    rows: list[Row]
    delimiter: str | None = None
    sheet: str | None = None
    has_other_sheets: bool = False
    is_guessed_legacy: bool = False
    # For a JSON object of objects or of lists, whose outer keys may be the rows or the columns.
    may_be_transposed: bool = False
    # Whether the first row and the first column hold names, where the format settles that.
    has_header: bool | None = None
    has_row_names: bool | None = None
    # The words of a column from low to high, by its name, where the file declares them.
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def has_free_layout(self) -> bool:
        """Whether people may have put titles and notes around the table."""
        return self.format in ("text", "workbook")


def check_cell_count(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells")


def filled_rows(name: str, numbered: Iterable[tuple[int, list[str]]]) -> list[Row]:
    rows = []
    cells_read = 0
    for count, (number, cells) in enumerate(numbered):
        cells_read += len(cells)
        check_cell_count(name, cells_read)
        if count % _ROWS_BETWEEN_CHECKS == 0:
            seconds_left()
        if any(map(str.strip, cells)):
            rows.append(Row(number, cells))
    if not rows:
        raise InputError(f"{name} is empty")
    return rows


def cell_of(value: object) -> str:
    """From a format that stores typed values."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return Numeral(value) if is_number else str(value)
