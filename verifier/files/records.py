"""A table with a header: finding columns by name, and reading them as numbers or ordered words."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.names import Places, find_name, folded, name_key
from verifier.core.ranks import dense_ranks
from verifier.core.time_limit import seconds_left
from verifier.files.dates import MONTH_AND_YEAR, date_ranks
from verifier.files.grid import ReadOptions, Row
from verifier.files.numbers import NumberReader, is_number, plain_decimals
from verifier.files.tables import Table, cell_at, column_of, read_table
from verifier.files.totals import summary_rows

type Value = int | Decimal | Fraction

MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "#n/a", "<na>", "nat"}
BOOLEANS = {"false": 0, "true": 1}
_ROWS_TO_COMPARE = 20


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def missing_among(cells: Collection[str]) -> set[str]:
    # Most columns have none, and this shows it in half the time.
    if MISSING.isdisjoint(map(str.casefold, map(str.strip, cells))):
        return set()
    return set(filter(is_missing, set(cells)))


def _nearest_floats(numbers: Sequence[str] | Sequence[Value]) -> Array:
    return np.fromiter(map(float, numbers), np.float64, len(numbers))


def _decimal_ranks(decimals: Sequence[str] | Sequence[Decimal]) -> Array:
    """Their nearest floats sort far faster, and order all but those that round alike."""
    ranks = dense_ranks(_nearest_floats(decimals))
    is_alike = np.bincount(ranks)[ranks] > 1
    alike = [decimals[at] for at in np.flatnonzero(is_alike).tolist()]
    spellings = list(set(alike))
    if len(spellings) == len(np.unique(ranks[is_alike])):
        return ranks
    exact = dense_ranks(np.array(list(map(Decimal, spellings))))
    rank_of = dict(zip(spellings, exact.tolist(), strict=True))
    keys = ranks.astype(np.int64) * len(ranks)
    keys[is_alike] += [rank_of[decimal] for decimal in alike]
    return dense_ranks(keys)


@dataclass(frozen=True)
class Column:
    """Row i holds `values[codes[i]]`, which the file spells `texts[codes[i]]`."""

    codes: Array
    values: list[Value]
    texts: list[str]

    def ranks(self) -> Array:
        decimals = [value for value in self.values if isinstance(value, Decimal)]
        if len(decimals) == len(self.values):
            ranks = _decimal_ranks(decimals)
        else:
            ranks = dense_ranks(np.array(self.values, dtype=object))
        return np.asarray(ranks[self.codes])

    def exact(self) -> Array:
        numbers = [Fraction(value) for value in self.values]
        is_whole = all(number.denominator == 1 and abs(number) < 1 << 62 for number in numbers)
        return np.asarray(np.array(numbers, dtype=np.int64 if is_whole else object)[self.codes])


@dataclass(frozen=True)
class Records:
    """`table` holds the rows alone. A column without a name has the empty one."""

    table: Table
    header: Row | None
    # The columns that are read. Only they have a say in what the decimal mark is.
    used: Collection[int] = ()

    @classmethod
    def read(cls, path: Path, options: ReadOptions, wanted: Sequence[str]) -> Self:
        """`wanted` lists names that the header should have."""
        if options.header is False:
            return cls(read_table(path, options), None)
        table = read_table(path, options, wanted)
        header, *rows = table.rows
        if not rows:
            raise InputError(f"{path} has a header but no rows")
        if table.grid.delimiter not in (None, ",") and _lacks_corner(header, rows):
            header = Row(header.number, ["", *header.cells])
        may_lack_header = table.grid.format not in ("arff", "parquet") and options.header is None
        if may_lack_header and _is_like_the_rows(header, rows, wanted):
            raise InputError(
                f"{path}, row {header.number}: this looks like a row of data; pass --no-header to "
                "number the columns from 1, or --header if these are their names"
            )
        for row in rows:
            if len(row.cells) > len(header.cells):
                raise InputError(
                    f"{table.place(row, len(row.cells) - 1)}: the row is longer than the header"
                )
        repeats = [(row, "the header again") for row in rows if row.cells == header.cells]
        return cls(replace(table, rows=rows).without(repeats), header)

    @cached_property
    def names(self) -> list[str]:
        if self.header is None:
            return [str(at + 1) for at in range(len(self.table.columns))]
        return [cell.strip() for cell in self.header.cells]

    @property
    def rows(self) -> list[Row]:
        return self.table.rows

    def title(self, column: int) -> str:
        """The name by which options and messages know a column."""
        name = self.names[column].removeprefix("# ") if column == 0 else self.names[column]
        return name or f"column {self.table.columns[column]}"

    def find(self, name: str) -> int:
        if self.names.count(name) == 1:
            return self.names.index(name)
        titles = [self.title(at) for at in range(len(self.names))]
        return find_name(name, titles, f"column of {self.table.name}")

    def cells(self, column: int) -> list[str]:
        return column_of(self.rows, column)

    def using(self, columns: Collection[int], worded: Collection[int] = ()) -> Self:
        """To be read in these columns, of which the `worded` hold words; without rows of totals."""
        totals = summary_rows(self.table, worded) if self.table.grid.has_free_layout else []
        return replace(self, table=self.table.without(totals), used=columns)

    def without(self, left_out: Sequence[tuple[Row, str]]) -> Self:
        return replace(self, table=self.table.without(left_out))

    def numbers(self, column: int, advice: str = "") -> Column:
        """Numbers, or True and False. `advice` follows the complaint about a word."""
        codes, cells = self._distinct(column)
        return self._as_numbers(column, codes, cells, advice)

    def _as_numbers(self, column: int, codes: Array, cells: list[str], advice: str) -> Column:
        texts = [cell.strip() for cell in cells]
        if all(text.casefold() in BOOLEANS for text in texts):
            return Column(codes, [BOOLEANS[text.casefold()] for text in texts], texts)
        reader = self._reader(column, cells)
        values: list[Value] = []
        for cell in cells:
            try:
                values.append(reader.read(cell))
            except InputError as error:
                hint = "" if is_number(cell) else advice
                raise self.complaint(column, cell, f"{error}{hint}") from None
        return Column(codes, values, texts)

    def floats(self, column: int) -> Array:
        """With NaN where a value is missing."""
        cells = self.cells(column)
        missing = missing_among(cells)
        is_present = [cell not in missing for cell in cells]
        if decimals := plain_decimals(list(compress(cells, is_present))):
            present = _nearest_floats(decimals)
        else:
            rows = list(compress(self.rows, is_present))
            found = replace(self, table=replace(self.table, rows=rows)).numbers(column)
            present = _nearest_floats(found.values)[found.codes]
        floats = np.full(len(cells), np.nan)
        floats[np.array(is_present, dtype=bool)] = present
        return floats

    def words(self, column: int, order: Sequence[str]) -> Column:
        """Each word counts as its place in `order`, from 1."""
        codes, cells = self._distinct(column)
        places = Places(order)
        reader = self._reader(column, cells)
        values: list[Value] = []
        for cell in cells:
            place = places.of(cell.strip())
            if place is None and is_number(cell):
                place = places.of(reader.read(cell))
            if place is None:
                problem = f"{shown(cell.strip())} is not in the order given for this column"
                raise self.complaint(column, cell, problem)
            values.append(place + 1)
        return Column(codes, values, [cell.strip() for cell in cells])

    def ranks(self, column: int, advice: str = "") -> Array:
        """Of a column of numbers, dates, or True and False."""
        seconds_left()
        decimals = plain_decimals(self.cells(column))
        if decimals and date_ranks([decimals[0].strip()]) is None:
            return _decimal_ranks(decimals)
        codes, cells = self._distinct(column)
        texts = [cell.strip() for cell in cells]
        try:
            as_dates = date_ranks(texts)
        except InputError as error:
            raise self.complaint(column, cells[0], str(error)) from None
        is_datelike = [MONTH_AND_YEAR.fullmatch(text) is not None for text in texts[:1_000]]
        if as_dates is not None and (any(is_datelike) or not all(map(is_number, texts))):
            return np.asarray(np.array(as_dates)[codes])
        as_numbers = self._as_numbers(column, codes, cells, advice).ranks()
        is_doubtful = any(
            "/" in text and like for text, like in zip(texts, is_datelike, strict=False)
        )
        if as_dates is not None:
            is_doubtful = not np.array_equal(np.array(as_dates)[codes], as_numbers)
        if is_doubtful:
            problem = (
                f"values such as {shown(texts[0])} may be numbers or dates; write numbers as "
                "decimals, and dates as YYYY-MM-DD"
            )
            raise self.complaint(column, cells[0], problem)
        return as_numbers

    def complaint(self, column: int, cell: str, problem: str) -> InputError:
        """About the first row that has this cell."""
        place = self.table.place(self.rows[self.cells(column).index(cell)], column)
        problem = "the value is missing" if is_missing(cell) else problem
        return InputError(f"{place} ({shown(self.title(column))}): {problem}")

    def _distinct(self, column: int) -> tuple[Array, list[str]]:
        seconds_left()
        code: dict[str, int] = {}
        codes = [code.setdefault(cell, len(code)) for cell in self.cells(column)]
        return np.array(codes, dtype=np.int64), list(code)

    def _reader(self, column: int, cells: Collection[str]) -> NumberReader:
        def neighbours() -> Iterator[str]:
            for other in self.used:
                if other != column:
                    yield from self.cells(other)

        return NumberReader(cells, self.table.grid.delimiter, neighbours())


def _lacks_corner(header: Row, rows: Sequence[Row]) -> bool:
    """R writes a number before each row, and nothing over those in the header."""
    if any(len(row.cells) != len(header.cells) + 1 for row in rows):
        return False
    numbers = [row.cells[0] for row in rows]
    return any(numbers == [str(first + at) for at in range(len(rows))] for first in (0, 1))


def _is_like_the_rows(header: Row, rows: Sequence[Row], wanted: Sequence[str]) -> bool:
    """Whether it has numbers, and has them just where the rows do."""
    has_every_name = set(map(name_key, wanted)) <= set(map(name_key, header.cells))
    if not any(map(is_number, header.cells)) or (has_every_name and len(wanted) > 1):
        return False
    if not header.cells[0].strip():  # the corner over a row index
        return False
    for at, name in enumerate(header.cells):
        under = [cell_at(row, at) for row in rows[:_ROWS_TO_COMPARE]]
        is_word = not is_number(name) and folded(name) not in MISSING
        if is_word and any(map(is_number, under)):
            return False
    return True
