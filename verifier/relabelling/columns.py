"""Which part each column of a table plays in a relabelling."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.core.names import Places, are_numbers, in_words, name_key, value_key
from verifier.files.records import Records, missing_among

_ROW_NUMBER_NAMES = {
    *("id", "idx", "index", "key", "no", "no.", "nr", "nr.", "#", "row", "rowid", "rowno"),
    *("rownum", "rownumber", "serial", "s.no", "sno", "level0", "identifier"),
    *("obs", "observation", "rowname", "rownames", "s/n", "case", "caseno", "record", "subject"),
}
_ROW_NUMBER_PATTERN = re.compile(
    r"(?i:unnamed: ?\d+(\.\d+)?|.*[ _.-](id|index)|id[ _.-].*)|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Request:
    target: str
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    ignore: Sequence[str] = ()
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    weight: str | None = None
    loss: str = "absolute"
    true_class: str | None = None
    skip_missing: bool = False


@dataclass(frozen=True)
class Parts:
    """Columns by their places."""

    target: int
    weight: int | None
    # 1 for an increasing feature, and -1 for a decreasing one.
    directions: Mapping[int, int]
    orders: Mapping[int, Sequence[str]]
    ignored: Sequence[int]

    @property
    def used(self) -> list[int]:
        return [*self.directions, self.target, *([] if self.weight is None else [self.weight])]


def assign_parts(records: Records, request: Request) -> Parts:
    target = records.find(request.target)
    weight = None if request.weight is None else records.find(request.weight)
    if weight == target:
        raise InputError("the weight and the target must be different columns")
    rising = set(map(records.find, request.increasing))
    falling = set(map(records.find, request.decreasing))
    ignored = set(map(records.find, request.ignore)) - {target, weight}
    for at in rising & falling:
        raise InputError(f"{shown(records.title(at))} is given as both increasing and decreasing")
    for at in (rising | falling) & {target, weight, *ignored}:
        raise InputError(
            f"only features can increase or decrease, and {shown(records.title(at))} is not one"
        )
    orders = _orders(records, request)
    stated = {target, weight, *rising, *falling, *ignored, *orders}
    for at in range(len(records.names)):
        if at in stated:
            continue
        if at == 0 and not records.names[0]:  # the row index that pandas and R write
            ignored.add(0)
        elif not records.names[at] or _is_row_number(records, at):
            kind = "numbers the rows" if records.names[at] else "has no name"
            raise InputError(
                f"{shown(records.title(at))} {kind}, so it may not be a feature; put it in "
                "--ignore, or in --increasing if it is one"
            )
    features = [at for at in range(len(records.names)) if at not in {target, weight, *ignored}]
    if not features:
        raise InputError(f"{records.table.name} has no column left to be a feature")
    directions = {at: -1 if at in falling else 1 for at in features}
    return Parts(target, weight, directions, orders, sorted(ignored))


def _orders(records: Records, request: Request) -> dict[int, Sequence[str]]:
    """Those that the file declares for words, unless the user gives others."""
    declared = records.table.grid.orders
    orders = {
        at: declared[name]
        for at, name in enumerate(records.names)
        if name in declared and not are_numbers(declared[name])
    }
    for name, words in request.orders.items():
        if len(set(map(value_key, words))) != len(words):
            raise InputError(f"the order {in_words(words)} repeats a word")
        orders[records.find(name)] = words
    return orders


def _is_row_number(records: Records, column: int) -> bool:
    """Named like one, and filled with different whole numbers."""
    name = records.title(column)
    if name_key(name) not in _ROW_NUMBER_NAMES and not _ROW_NUMBER_PATTERN.fullmatch(name):
        return False
    cells = [cell.strip() for cell in records.cells(column) if any(map(str.isdigit, cell))]
    is_whole = all(re.fullmatch(r"[0-9]+([.,]0*)?", cell) for cell in cells)
    # An index repeats where two tables were put one under the other.
    may_repeat = name_key(name).startswith(("index", "unnamed", "level0"))
    return bool(cells) and is_whole and (may_repeat or len(set(cells)) == len(cells))


def complete_records(records: Records, parts: Parts, skip_missing: bool) -> Records:
    """Without the rows that lack a value in a used column, if those may be skipped."""
    gaps: dict[int, int] = {}
    for column in parts.used:
        cells = records.cells(column)
        words = Places(parts.orders.get(column, ()))
        absent = {cell for cell in missing_among(cells) if words.of(cell) is None}
        if absent:
            gaps |= {at: column for at, cell in enumerate(cells) if cell in absent}
    if gaps and not skip_missing:
        first = min(gaps)
        place = records.table.place(records.rows[first], gaps[first])
        raise InputError(
            f"{place} ({shown(records.title(gaps[first]))}): the value is missing; fill it in, or "
            "pass --skip-missing to leave such rows unlabelled"
        )
    if len(gaps) == len(records.rows):
        raise InputError(f"no row of {records.table.name} has all its values")
    return records.without([(records.rows[at], "a value is missing") for at in gaps])
