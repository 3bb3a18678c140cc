"""Which cells of a table of costs are names. Numbers can be either, and the shape does not tell.

The first row and the first column pose the same question, so a "line" is either of them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple

from verifier.core.axes import sounds_like_reject
from verifier.core.errors import InputError
from verifier.core.names import folded, name_key
from verifier.files.formats.workbook import NEVER_CALCULATED
from verifier.files.grid import Row
from verifier.files.numbers import is_number
from verifier.files.records import MISSING
from verifier.files.tables import Table, cell_at

type _Lines = Sequence[Sequence[str]]

_CORNER = re.compile(
    r"(true|truth|actual|real|observed|unnamed)(?![a-z]).*|.*\\.*|y([ _]true)?"
    r"|class(es)?|label|grade|stage|state|level|index|id|costs?|loss|action|pred(icted|iction)?"
)
_FAILED_COSTS = MISSING - {"", "none"} | {"inf", "-inf", "infinity", "∞", NEVER_CALCULATED}


@dataclass(frozen=True)
class Hints:
    # `False` says that every number is a cost.
    header: bool | None
    reject: str | None
    must_be_square: bool

    def is_reject(self, cell: str) -> bool:
        is_given = self.reject is not None and name_key(cell) == name_key(self.reject)
        return is_name(cell) and (is_given or sounds_like_reject(cell))


class Layout(NamedTuple):
    header: Row | None
    body: list[Row]
    # 1 if the rows begin with a name.
    skip: int

    @property
    def width(self) -> int:
        """How many costs most rows have, so that the odd row is the one that gets the blame."""
        counts = Counter(len(row.cells) - self.skip for row in self.body)
        return max(counts, key=lambda width: (counts[width], width == len(self.body), width))


def is_name(cell: str) -> bool:
    return bool(cell.strip()) and not is_number(cell)


def is_corner(line: Sequence[str]) -> bool:
    """Whether the first cell is empty or a caption, and not a name like the others."""
    first, *others = map(folded, line)
    return not first or (bool(_CORNER.fullmatch(first)) and not any(map(_CORNER.fullmatch, others)))


def with_names_first(table: Table, hints: Hints) -> Table:
    """Columns of text are notes, but for the first, if no other column names the classes."""
    first, *body = table.rows
    if len(body) < 2 or not _has_words(first.cells, hints):
        return table
    columns = range(len(table.columns))
    texts = [at for at in columns if all(_is_text(cell_at(row, at)) for row in body)]
    if texts in ([], [0]) or len(texts) == len(columns):
        return table
    if texts[0] != 0:
        numbers = table.without_columns(texts, "notes")
        is_named = is_corner([cell_at(first, texts[0])])
        if not is_named and _rows_are_named(numbers, numbers.rows[0], hints):
            return numbers
    table = table.without_columns(texts[1:], "notes")
    return table.only([texts[0], *(at for at in range(len(table.columns)) if at != texts[0])])


def _is_text(cell: str) -> bool:
    return is_name(cell) and folded(cell) not in _FAILED_COSTS


def find_layout(table: Table, hints: Hints) -> Layout:
    if len(table.rows) == 1:
        return Layout(None, table.rows, 0)
    header = table.rows[0] if _has_header(table, hints) else None
    body = table.rows[1:] if header else table.rows
    return Layout(header, body, int(_rows_are_named(table, header, hints)))


def _has_words(line: Sequence[str], hints: Hints) -> bool:
    """Whether a line is evidently one of names. A stray word among numbers is a bad cost."""
    first, *others = line
    if any(map(hints.is_reject, others)):
        return True
    if is_number(first) and not hints.must_be_square:
        return len(others) > 1 and all(map(_is_text, others))
    return bool(others) and all(map(is_name, others))


def _has_header(table: Table, hints: Hints) -> bool:
    for stated in (table.grid.has_header, hints.header):
        if stated is not None:
            return stated
    first, *rest = table.rows
    top = first.cells
    left = [row.cells[0] for row in rest]
    if _has_words(top, hints):
        return True
    has_row_names = table.grid.has_row_names or _has_words([top[0], *left], hints)
    lacks_corner = all(len(row.cells) == len(top) + 1 for row in rest)
    if lacks_corner and is_number(top[0]):
        return has_row_names or _are_both_numbered(top, left)
    if not is_number(top[0]):
        if has_row_names and not is_corner([top[0], *left]):
            return _is_first_line_names(_ordered_costs(table.rows, 1, hints), table, "row", hints)
        return has_row_names or _are_numbered_from_corner(table, left)
    return _is_first_line_names(_ordered_costs(table.rows, 0, hints), table, "row", hints)


def _are_both_numbered(top: Sequence[str], left: Sequence[str]) -> bool:
    are_same = sorted(map(str.strip, top)) == sorted(map(str.strip, left))
    return (are_same and len(set(top)) == len(top) > 1) or (_counts_up(top) and _counts_up(left))


def _are_numbered_from_corner(table: Table, left: Sequence[str]) -> bool:
    """The corner may also be a cost that is missing or mistyped."""
    corner, *top = table.rows[0].cells
    if _are_both_numbered(top, left) or (corner.strip() and is_corner([corner])):
        return True
    if not (_counts_up(left) or _counts_up(top)):
        return False
    inside = [row.cells[1:] for row in table.rows[1:]]
    return any(map(is_name, [*top, *left])) or not _has_zero_diagonal(inside)


def _rows_are_named(table: Table, header: Row | None, hints: Hints) -> bool:
    if table.grid.has_row_names is not None:
        return table.grid.has_row_names
    body = table.rows[1:] if header else table.rows
    left = [row.cells[0] for row in body]
    if all(map(is_name, left)) or any(map(hints.is_reject, left)):
        return True
    if header is not None:
        lacks_corner = all(len(row.cells) == len(header.cells) + 1 for row in body)
        if lacks_corner and (_may_be_numbering(left) or len(header.cells) == len(body)):
            return True
        is_numbered = is_name(header.cells[0]) and _are_both_numbered(header.cells[1:], left)
        if is_corner(header.cells) or is_numbered:
            return True
    elif hints.header is False:
        return False
    names = header.cells if header else ()
    columns = zip_longest(*(row.cells for row in body), fillvalue="")
    lines = [c for at, c in enumerate(columns) if not any(map(hints.is_reject, names[at : at + 1]))]
    if not lines or list(lines[0]) != left:  # the reject option comes first
        return False
    return _is_first_line_names(lines, table, "column", hints)


def _ordered_costs(rows: Sequence[Row], skip: int, hints: Hints) -> _Lines:
    """Without a row for the reject option, unless that is the first."""
    first, *rest = rows
    kept = [first, *(row for row in rest if not hints.is_reject(row.cells[0]))]
    return [row.cells[skip:] for row in kept]


def _is_first_line_names(lines: _Lines, table: Table, side: str, hints: Hints) -> bool:
    """For a line of numbers without a corner. It goes by where the zeros are, or else refuses."""
    first, *rest = lines
    if len(rest) < 2:
        return False
    is_titled = is_name(table.rows[0].cells[0])
    is_numbering = _may_be_numbering(first) if is_titled else _counts_up(first)
    fits_a_square = len(rest) == len(first)
    fits_a_loss = fits_a_square and _has_zero_diagonal(rest)
    if fits_a_loss and is_numbering:
        return True
    may_be_names = is_numbering or (fits_a_loss and is_titled and len(set(first)) == len(first))
    is_in_doubt = is_numbering and fits_a_square and _is_nearly_a_loss(rest)
    if (
        not may_be_names
        or _has_zero_diagonal(lines)
        or (_look_like_costs(lines) and not is_in_doubt)
    ):
        return False
    if hints.must_be_square:
        return fits_a_square and is_titled
    if is_numbering and _has_zero_diagonal(rest) and len(lines) != len(first):
        return True
    if table.grid.format == "json" and not table.grid.has_header:
        return False
    raise _in_doubt(table, side)


def _look_like_costs(lines: _Lines) -> bool:
    """Whether the diagonal is zero, or constant in a square, or the like."""
    if any(len(line) != len(lines[0]) or "" in line for line in lines):
        return True  # so that the uneven row or the empty cell is reported
    if _has_zero_diagonal(lines):
        return True
    if len(lines) == len(lines[0]) and not _has_zero_diagonal(lines[1:]):
        return len({line[at].strip() for at, line in enumerate(lines)}) == 1
    # Zeros run from corner to corner, and would not without the first line.
    has_both_ends = _is_zero(lines[0][0]) and _is_zero(lines[-1][-1]) and not _is_zero(lines[1][0])
    shorter_side = min(lines, list(zip(*lines, strict=True)), key=len)
    return has_both_ends and all(any(map(_is_zero, line)) for line in shorter_side)


def _is_nearly_a_loss(square: _Lines) -> bool:
    """Whether it has three classes or more, and most of its diagonal is zero."""
    zeros = sum(_is_zero(line[at]) for at, line in enumerate(square) if at < len(line))
    return len(square) > 2 and 2 * zeros > len(square)


def _in_doubt(table: Table, side: str) -> InputError:
    if side == "row":
        way_on = "pass --header if they are names, or --no-header if they are costs"
    elif _has_words(table.rows[0].cells, Hints(None, None, must_be_square=False)):
        way_on = "empty its top cell if they are names, or add a column of names if they are costs"
    else:
        way_on = "pass --no-header if all are costs, or name both sides and leave the corner empty"
    return InputError(
        f"{table.name}: the numbers in the first {side} could be names or costs; {way_on}"
    )


def _counts_up(cells: Sequence[str]) -> bool:
    texts = [cell.strip() for cell in cells]
    return any(texts == [str(first + at) for at in range(len(texts))] for first in (0, 1))


def _may_be_numbering(cells: Sequence[str]) -> bool:
    """Whole numbers in a row, in any order; or a series such as 10, 20, 30."""
    if not all(cell.strip().isdecimal() and len(cell) < 10 for cell in cells):
        return False
    numbers = sorted(map(int, cells))
    steps = {high - low for low, high in pairwise(numbers)}
    return steps == {1} or (steps == {numbers[0]} and numbers[0] > 0)


def _is_zero(cell: str) -> bool:
    return is_number(cell) and not any(digit in cell for digit in "123456789")


def _has_zero_diagonal(lines: _Lines) -> bool:
    """As far as it goes."""
    return all(_is_zero(line[at]) for at, line in enumerate(lines) if at < len(line))
