"""A table with a header: finding columns by name, and reading them as numbers or ordered words."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.files.numbers import NumberReader, is_number
from verifier.files.tables import Row, Table, read_table

MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "#n/a"}


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _name_key(name: str) -> str:
    return "".join(character for character in name.casefold() if character not in " _-\xa0\t")


def find_name(name: str, names: Sequence[str], what: str) -> int:
    """An exact match, or else the only one that differs just in case, spaces and dashes."""
    for key in (str.strip, _name_key):
        found = [at for at, other in enumerate(names) if key(other) == key(name)]
        if len(found) > 1:
            raise InputError(f"more than one {what} is named {shown(name)}")
        if found:
            return found[0]
    near = difflib.get_close_matches(name, names, n=1) or names[:12]
    raise InputError(f"no {what} is named {shown(name)}; there is {', '.join(map(shown, near))}")


@dataclass(frozen=True)
class Column:
    """Row i holds `values[codes[i]]`, which the file spells `texts[codes[i]]`."""

    codes: Array
    values: list[Any]
    texts: list[str]

    def ranks(self) -> Array:
        rank = {value: at for at, value in enumerate(sorted(set(self.values)))}
        return np.asarray(np.array([rank[value] for value in self.values])[self.codes])

    def exact(self) -> Array:
        numbers = [
            Fraction(repr(value)) if isinstance(value, float) else value for value in self.values
        ]
        is_whole = all(number.denominator == 1 and abs(number) < 1 << 62 for number in numbers)
        return np.asarray(np.array(numbers, dtype=np.int64 if is_whole else object)[self.codes])


@dataclass(frozen=True)
class Records:
    table: Table

    @classmethod
    def read(cls, path: Path, sheet: str | None = None) -> Self:
        records = cls(read_table(path, sheet))
        if not records.rows:
            raise InputError(f"{path} has a header but no rows")
        for row in records.rows:
            if len(row.cells) > len(records.names):
                raise InputError(
                    f"{records.table.place(row, len(row.cells) - 1)}: the row is longer "
                    "than the header"
                )
        return records

    @cached_property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.table.rows[0].cells]

    @cached_property
    def rows(self) -> list[Row]:
        return self.table.rows[1:]

    def find(self, name: str) -> int:
        return find_name(name, self.names, f"column of {self.table.name}")

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] if column < len(row.cells) else "" for row in self.rows]

    @cached_property
    def _reader(self) -> NumberReader:
        return NumberReader(
            {cell for row in self.rows for cell in row.cells if "," in cell or "." in cell},
            self.table.delimiter,
        )

    def column(
        self, at: int, order: Sequence[str] | None = None, allow_missing: bool = False
    ) -> Column:
        """With an `order`, each word counts as its place in it, from 1. Missing is `None`."""
        cells, code = self.cells(at), dict[str, int]()
        codes = np.array([code.setdefault(cell, len(code)) for cell in cells])
        texts = [cell.strip() for cell in code]
        if order is None and self._reader.are_plain(texts):
            return Column(codes, list(map(float, texts)), texts)
        places, values = {folded(word): place for place, word in enumerate(order or (), 1)}, []
        for cell, text in zip(code, texts, strict=True):
            try:
                values.append(self._value(text, places, allow_missing))
            except InputError as error:
                place = self.table.place(self.rows[cells.index(cell)], at)
                raise InputError(f"{place} ({shown(self.names[at])}): {error}") from None
        return Column(codes, values, texts)

    def _value(self, text: str, places: dict[str, int], allow_missing: bool) -> Fraction | None:
        if folded(text) in places:
            return Fraction(places[folded(text)])
        if folded(text) in MISSING:
            if allow_missing:
                return None
            raise InputError("the value is missing")
        if places:
            spelt = (
                place
                for word, place in places.items()
                if is_number(word)
                and is_number(text)
                and self._reader.read(word) == self._reader.read(text)
            )
            for place in spelt:
                return Fraction(place)
            raise InputError(f"{shown(text)} is not in the order given for this column")
        if not is_number(text) and not allow_missing:
            raise InputError(
                f"{shown(text)} is not a number; give its column an --order, or --ignore it"
            )
        return self._reader.read(text)
