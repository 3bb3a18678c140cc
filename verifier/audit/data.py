"""The user's rows, from a file, a data frame or an array, by the model's features."""

import math
import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from verifier.audit.model import Categories, Model, Table
from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.names import Places, find_name, folded, in_words
from verifier.files.grid import ReadOptions
from verifier.files.numbers import is_number
from verifier.files.records import BOOLEANS, Records, is_missing

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_FIRST_ROWS = 1_000


@dataclass(frozen=True)
class _FileColumn:
    records: Records
    at: int

    def numbers(self) -> Array:
        return self.records.floats(self.at)

    def values(self) -> list[Hashable]:
        return [cell.strip() or None for cell in self.records.cells(self.at)]

    def found_categories(self) -> Categories | None:
        cells = {cell.strip() for cell in self.records.cells(self.at) if not is_missing(cell)}
        if all(is_number(cell) or cell.casefold() in BOOLEANS for cell in cells):
            return None
        return Categories(sorted(cells))


@dataclass(frozen=True)
class _ArrayColumn:
    """Of an array or of a data frame."""

    name: str
    column: Array | Series

    def numbers(self) -> Array:
        values = self.column if self.column.dtype.kind == "f" else self.values()
        if hasattr(values, "to_numpy"):
            return np.asarray(values.to_numpy(float, na_value=np.nan))
        try:
            return np.array(values, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"the data's {shown(self.name)} must be numbers: {error}") from None

    def values(self) -> list[Hashable]:
        if hasattr(self.column, "isna"):
            pairs = zip(self.column.tolist(), self.column.isna().tolist(), strict=True)
            return [None if is_absent else value for value, is_absent in pairs]
        return [None if value != value else value for value in self.column.tolist()]

    def found_categories(self) -> Categories | None:
        if hasattr(self.column, "cat"):
            own = self.column.cat
            return Categories(own.categories.tolist(), is_ordered=own.ordered, needs_dtype=True)
        if self.column.dtype.kind in "iufb":
            return None
        values = [value for value in dict.fromkeys(self.values()) if value is not None]
        if all(isinstance(value, int | float) for value in values):
            return None
        has_none = any(value is None for value in self.column.tolist())
        return Categories(values, is_gap_none=has_none)


Column = _FileColumn | _ArrayColumn


def _is_frame(source: object) -> TypeGuard[DataFrame]:
    """Without importing pandas, which is not required."""
    return hasattr(source, "iloc") and hasattr(source, "columns")


class Data:
    """A file is read when the features' names are known, since they show where its header is."""

    def __init__(self, source: object, options: ReadOptions) -> None:
        self._source = source
        self._path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._options = options
        self._records: Records | None = None
        self._converted: tuple[Model, Array] | None = None
        self._unknown_categories: dict[int, str] = {}
        self.is_frame = _is_frame(source)
        self.is_table = self.is_frame or self._path is not None

    def as_given(self, names: Sequence[str]) -> Table | None:
        """The first rows of these features, with their own types; `None` for a file or a list."""
        if _is_frame(self._source):
            return self._source.iloc[:_FIRST_ROWS, self._places_in(self._source, names)]
        return self._array()[:_FIRST_ROWS] if isinstance(self._source, np.ndarray) else None

    def singles(self, names: Sequence[str]) -> list[int]:
        """The features that are held in float32."""
        given = self.as_given(names)
        if given is None:
            return []
        kinds = given.dtypes if _is_frame(given) else [given.dtype for _ in names]
        return [at for at, kind in enumerate(kinds) if kind == np.float32]

    def own_names(self) -> list[str]:
        """For a model that does not say what features it has."""
        if self._path is not None:
            return Records.read(self._path, self._options, []).names
        if _is_frame(self._source):
            return [str(name) for name in self._source.columns]
        return [f"x{at}" for at in range(self._array().shape[1])]

    def columns(self, names: Sequence[str]) -> Sequence[Column]:
        if self._path is not None:
            return self._file_columns(self._path, names)
        if _is_frame(self._source):
            found = [self._source.iloc[:, at] for at in self._places_in(self._source, names)]
        else:
            found = list(self._array().T)
        if len(found) != len(names) or len(found[0]) == 0:
            raise InputError(f"the data must have rows of {len(names)} features")
        return list(map(_ArrayColumn, names, found, strict=True))

    def _places_in(self, frame: DataFrame, names: Sequence[str]) -> list[int]:
        positions = list(range(len(names)))
        if list(frame.columns) == positions:  # labels that pandas made up
            return positions
        own = self.own_names()
        return [find_name(name, own, "column of the data") for name in names]

    def _array(self) -> Array:
        source = self._source.toarray() if hasattr(self._source, "toarray") else self._source
        # As objects, the numbers in a list do not turn into text beside its words.
        table = np.atleast_2d(np.asarray(source, None if hasattr(source, "dtype") else object))
        if table.ndim != 2:
            raise InputError("the data must be a table of rows")
        return table

    def _file_columns(self, path: Path, names: Sequence[str]) -> list[Column]:
        records = self._records or Records.read(path, self._options, names)
        if records.header is not None:
            places = [records.find(name) for name in names]
        elif len(records.names) == len(names):
            places = list(range(len(names)))
        else:
            raise InputError(f"without a header, the data must have just {len(names)} columns")
        if self._records is None:
            worded = [at for at in places if not any(map(is_number, records.cells(at)))]
            self._records = records.using(places, worded)
        return [_FileColumn(self._records, at) for at in places]

    def rows(self, model: Model) -> Array:
        """They are converted once for the same features, so they must not be changed."""
        if self._converted is not None:
            earlier, rows = self._converted
            if earlier.names == model.names and earlier.categories is model.categories:
                return rows
        columns = [
            self._codes(column, model, at) if at in model.categories else column.numbers()
            for at, column in enumerate(self.columns(model.names))
        ]
        rows = np.column_stack(columns)
        self._converted = (model, rows)
        return rows

    def _codes(self, column: Column, model: Model, feature: int) -> Array:
        """A category that the model has not seen is missing, as the libraries take it."""
        known = model.categories[feature].values
        places = Places(known)
        values = column.values()
        codes = {value: places.of(value) for value in dict.fromkeys(values) if value is not None}
        for value, code in codes.items():
            if code is None and str(value).casefold() in BOOLEANS:  # which a model may keep as 0, 1
                codes[value] = places.of(BOOLEANS[str(value).casefold()])
        unknown = [
            value for value, code in codes.items() if code is None and not is_missing(str(value))
        ]
        name = shown(model.names[feature])
        if unknown and all(code is None for code in codes.values()):
            raise InputError(
                f"the data's {name} has {in_words(unknown)}, but the model's categories are "
                f"{in_words(known)}"
            )
        by_spelling = {_bare(value): value for value in known}
        for value in unknown:
            if (bare := _bare(value)) and bare in by_spelling:
                raise InputError(
                    f"the data's {name} has {shown(value)}, where the model has "
                    f"{shown(by_spelling[bare])}; spell it as the model does"
                )
        other = model.categories[feature].other
        if other is not None:
            codes |= dict.fromkeys(unknown, other)
        elif unknown:
            self._unknown_categories[feature] = f"{name}: {in_words(unknown)}"
        found = (codes.get(value) for value in values)
        return np.array([math.nan if code is None else code for code in found], dtype=float)

    def remarks(self) -> dict[str, object]:
        """What a result must say of how the rows were read."""
        remarks = self._records.table.remarks() if self._records else {}
        if self._unknown_categories:
            remarks["unknown_categories_taken_as_missing"] = "; ".join(
                self._unknown_categories.values()
            )
        return remarks


def _bare(value: Hashable) -> str:
    """A word without stray punctuation. Signs are kept, since A+ and A- are not A."""
    return folded(str(value)).strip(".,;:!'\"")
