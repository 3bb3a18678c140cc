"""Rows that only sum up the rows above them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.core.names import folded
from verifier.files.grid import Row
from verifier.files.numbers import NumberReader, is_number, plain_decimals
from verifier.files.tables import Table, cell_at, column_of

_SUMS = {
    *("total", "totals", "grand total", "subtotal", "sub-total", "sum", "summe", "gesamt"),
    *("insgesamt", "somme", "totale", "totaal", "totalt", "suma", "razem", "итого", "合计", "合計"),
}
_MEANS = {"average", "avg", "mean", "all", "overall", "mittelwert", "moyenne"}
_STATISTICS = _MEANS - {"all", "overall"} | {
    *("sd", "std", "stdev", "std dev", "std. dev.", "standard deviation", "variance", "var"),
    *("min", "max", "minimum", "maximum", "median", "count", "range", "se"),
}
# With this many rows above it, a last row does not add them up by chance.
_ROWS_BEYOND_CHANCE = 8
_MOST_MISSES = 3


def summary_rows(table: Table, worded: Collection[int]) -> list[tuple[Row, str]]:
    """Words in the `worded` columns are values, not captions."""
    captions = [_caption(row, worded) for row in table.rows]
    end = _start_of_closing_block(captions)
    found = _summaries(table, table.rows[:end], _telling(captions[:end]))
    totals = {row.number for row in found}
    above = [row for row in table.rows[:end] if row.number not in totals]
    block = list(zip(table.rows[end:], captions[end:], strict=True))
    checkable = [(row, caption) for row, caption in block if caption in _SUMS | _MEANS]
    if block and not any(_sums_up(row, caption, above, table) for row, caption in checkable):
        raise _refusal(table, *block[0])
    return [(row, "a total or a summary") for row in (*found, *table.rows[end:])]


def names_a_sum(name: str) -> bool:
    return _caption(Row(0, [name]), ()) in _SUMS


def summary_lines(lines: Sequence[Sequence[str]], table: Table, *, or_nameless: bool) -> list[int]:
    """Which rows, or which columns, of a matrix only sum up the others. Classes may have names such
    as "average" or "total", so a line must add up in every cell. `or_nameless` lets a last line
    without a name be a total too."""
    captions = [_caption(Row(0, [line[0]]), ()) for line in lines]
    end = len(lines)
    while end and captions[end - 1]:
        end -= 1
    if or_nameless and end == len(lines) and not lines[-1][0].strip():
        end -= 1
    counted = [line for at, line in enumerate(lines[:end]) if captions[at] not in _SUMS]

    def is_summary(at: int) -> bool:
        # The first line may be one of numbers that are names.
        groups = (counted, counted[1:])
        is_mean = captions[at] in _MEANS
        return any(adds_up(lines[at], group, table, or_mean=is_mean) for group in groups)

    sums = [at for at in range(1, end) if captions[at] in _SUMS and is_summary(at)]
    closing = range(end, len(lines))
    checkable = [at for at in closing if not captions[at] or captions[at] in _SUMS | _MEANS]
    return [*sums, *closing] if any(map(is_summary, checkable)) else sums


def adds_up(
    line: Sequence[str], others: Sequence[Sequence[str]], table: Table, *, or_mean: bool = False
) -> bool:
    """Whether each number in the line is the sum of the others in its place."""
    places = [at for at, cell in enumerate(line) if is_number(cell)]
    if len(others) < 2 or len(places) < 2:
        return False
    return any(
        all(_is_total(line[at], [other[at] for other in others], divisor, table) for at in places)
        for divisor in ((1, len(others)) if or_mean else (1,))
    )


def _refusal(table: Table, row: Row, caption: str) -> InputError:
    return InputError(
        f"{table.name}, row {row.number}: {shown(caption)} looks like a summary, but does not add "
        "up the rows above; delete it, or rename it if it is a real row"
    )


def _summaries(table: Table, rows: Sequence[Row], captions: Sequence[str]) -> list[Row]:
    found = []
    counted: list[Row] = []
    section = 0
    misses = Counter[str]()
    for row, caption in zip(rows, captions, strict=True):
        is_last = row is rows[-1]
        # A caption that keeps failing to add up is a value of its column.
        is_candidate = is_last or (caption and misses[caption] < _MOST_MISSES)
        if is_candidate and any(
            _sums_up(row, caption, above, table) for above in _groups(counted, section)
        ):
            found.append(row)
            section = len(counted)
        elif is_last and caption in _SUMS | _STATISTICS and captions.count(caption) == 1:
            raise _refusal(table, row, caption)
        else:
            counted.append(row)
            misses[caption] += 1
    return found


def _groups(counted: Sequence[Row], section: int) -> Iterator[Sequence[Row]]:
    """The rows since the last total, and all rows so far."""
    if 0 < section < len(counted):
        yield counted[section:]
    yield counted


def _start_of_closing_block(captions: Sequence[str]) -> int:
    """Several last rows with different captions, such as Mean and SD. One sum or mean among them
    vouches for the rest."""
    counts = Counter(captions)
    start = len(captions)
    while (
        start > 1
        and captions[start - 1] in _STATISTICS | _SUMS
        and counts[captions[start - 1]] == 1
    ):
        start -= 1
    has_statistic = not _STATISTICS.isdisjoint(captions[start:])
    return start if has_statistic and len(captions) - start > 1 else len(captions)


def _telling(captions: Sequence[str]) -> list[str]:
    """Those that can be checked. A word for a mean is a common value too, so it counts only in the
    last row."""
    *earlier, last = captions
    is_mean = last in _MEANS and last not in earlier
    return [*(c if c in _SUMS else "" for c in earlier), last if is_mean or last in _SUMS else ""]


def _caption(row: Row, worded: Collection[int]) -> str:
    for at, cell in enumerate(row.cells[:2]):
        if cell[:1].isalpha() and at not in worded:
            word = folded(cell).rstrip(":")
            if word in _SUMS or word in _MEANS or word in _STATISTICS:
                return word
            if (qualified := word.partition("(")[0].strip()) in _SUMS:  # as in "Total (n = 3)"
                return qualified
    return ""


def _sums_up(row: Row, caption: str, above: Sequence[Row], table: Table) -> bool:
    columns = [at for at, cell in enumerate(row.cells) if is_number(cell)]
    if len(above) < 2 or not columns:
        return False

    def equals(column: int, *, as_mean: bool = False) -> bool:
        cells = column_of(above, column)
        divisor = max(1, sum(map(is_number, cells))) if as_mean else 1
        return _is_total(row.cells[column], cells, divisor, table)

    if caption in _SUMS:
        sums = [at for at in columns if equals(at)]
        if not sums:
            return False
        # A row of totals may hold a rate or a mean too, which lies within its column's range.
        strays = [
            at
            for at in columns
            if at not in sums and not _is_in_range(row.cells[at], column_of(above, at), table)
        ]
        if len(strays) >= len(sums):  # one small sum can be chance
            raise _refusal(table, row, caption)
        return True
    if caption:
        return all(equals(at) or equals(at, as_mean=True) for at in columns)
    has_no_name = not row.cells[0].strip() and all(cell_at(r, 0).strip() for r in above)
    is_beyond_chance = len(above) >= _ROWS_BEYOND_CHANCE and len(columns) > 1
    return (has_no_name or is_beyond_chance) and all(
        _stands_out(row.cells[at], column_of(above, at)) and equals(at) for at in columns
    )


def _stands_out(total: str, cells: Sequence[str]) -> bool:
    """A quick test that spares most tables the sum, and passes over columns of zeros."""
    return total not in cells and len(total) >= max(map(len, cells[:_ROWS_BEYOND_CHANCE])) - 3


def _is_in_range(cell: str, cells: Sequence[str], table: Table) -> bool:
    """Of the numbers among `cells`; or there are none to compare it with."""
    reader = NumberReader([cell, *cells], table.grid.delimiter)
    with suppress(InputError):
        numbers = [reader.read(other) for other in cells if is_number(other)]
        return not numbers or min(numbers) <= reader.read(cell) <= max(numbers)
    return False


def _is_total(total: str, cells: Sequence[str], divisor: int, table: Table) -> bool:
    """To the digits that the total shows."""
    reader = NumberReader([total, *cells], table.grid.delimiter)
    with suppress(InputError, OverflowError):
        stated = reader.read(total)
        exponent = stated.as_tuple().exponent if isinstance(stated, Decimal) else 0
        slack = 10.0 ** int(exponent) / 2 if int(exponent) < 0 else 0
        addends = plain_decimals(cells) or map(reader.read, filter(is_number, cells))
        found = sum(map(float, addends)) / divisor
        return abs(found - float(Fraction(stated))) <= slack + abs(found) * 1e-9
    return False
