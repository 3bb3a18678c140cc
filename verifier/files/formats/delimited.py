"""Text with a separator between its cells. CleverCSV finds the separator; `csv` does the rest."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.core.names import name_key
from verifier.files.grid import MAX_CELLS, Grid, check_cell_count, filled_rows
from verifier.files.numbers import is_number
from verifier.files.text import MAX_BYTES, Text

# On a tie the earlier wins: a comma or a space is the likeliest to be inside a value.
_DELIMITERS = ("\t", ";", ",", "|", " ")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 50_000
# Lines are read from bytes, since `StringIO` takes four bytes for each character.
_ANY_TEXT = ("utf-8", "surrogatepass")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?=[\r\n])', re.IGNORECASE)


def read(text: Text, path: Path, given: str | None, wanted: Sequence[str]) -> Grid:
    """`wanted` lists names that the header should have, if any are known."""
    content = text.content
    if hint := _EXCEL_HINT.match(content):
        content = content[hint.end() :]
        given = given or hint[1]
    delimiter = _checked(given) if given else _likeliest_delimiter(content, wanted)
    if len(content) > MAX_CELLS:
        check_cell_count(str(path), _cell_count(content, delimiter))
    rows = filled_rows(str(path), _rows(content, delimiter, path))
    return Grid(str(path), "text", rows, delimiter, is_guessed_legacy=text.is_guessed_legacy)


def _cell_count(content: str, delimiter: str) -> int:
    """Without parsing, so that too many are refused at once. An empty line counts as a cell."""
    unquoted = re.sub('"[^"]*"', "q", content)
    if delimiter == " ":  # several spaces are one separator
        unquoted = re.sub("  +", " ", unquoted)
    return unquoted.count(delimiter) + max(map(unquoted.count, "\r\n"))


def _checked(given: str) -> str:
    delimiter = _DELIMITER_NAMES.get(given.lower(), given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"the delimiter is {shown(given)}; give one character, tab or space")
    return delimiter


def _likeliest_delimiter(content: str, wanted: Sequence[str]) -> str:
    """The best by CleverCSV's measure, of those that show a wanted name if any does."""
    from clevercsv.consistency import ConsistencyDetector  # slow to import
    from clevercsv.dialect import SimpleDialect

    lines = io.StringIO(content.lstrip("\r\n")[:_SAMPLE_CHARACTERS], newline="")
    sample = "".join(islice(lines, _SAMPLE_LINES))
    keys = set(map(name_key, wanted))

    def shows_a_name(delimiter: str) -> bool:
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
            return any(name_key(cell.strip('# "')) in keys for row in rows for cell in row)
        return False

    candidates = list(filter(shows_a_name, _DELIMITERS)) or _DELIMITERS
    dialects = [SimpleDialect(delimiter, '"', "") for delimiter in candidates]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    best = max(dialects, key=lambda dialect: scores[dialect].Q or 0)
    # A table of one column has no separator, and is written back with the usual one.
    return str(best.delimiter) if str(best.delimiter) in sample else _absent_from(content)


def _absent_from(content: str) -> str:
    return next((delimiter for delimiter in ",;\t" if delimiter not in content), ",")


def _rows(content: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_BYTES)
    # In `a, "b, c"` the spaces only pad the cells, and would hide their quotes.
    first_line = re.match(r"\s*(.*)", content)
    padding = f"{delimiter} " in first_line[1] if first_line else False
    is_padded = delimiter == " " or (padding and f'{delimiter} "' in content)
    records = csv.reader(
        io.TextIOWrapper(io.BytesIO(content.encode(*_ANY_TEXT)), *_ANY_TEXT, newline=""),
        delimiter=delimiter,
        skipinitialspace=is_padded,
        strict=True,
    )
    number = 1
    try:
        for cells in records:
            if records.line_num > number and _has_swallowed_a_row(cells, delimiter):
                raise InputError(
                    f"{path}, row {number}: a quote opens here, and takes in the rows up to "
                    f"{records.line_num} as one cell; close it or remove it"
                )
            if delimiter == " " and cells[:1] == ["#"]:  # the mark of a comment is not a cell
                cells[:2] = [" ".join(cells[:2])]
            yield number, cells
            number = records.line_num + 1
    except csv.Error as error:
        cause = "is never closed" if "end of data" in str(error) else "closes in mid-cell"
        raise InputError(
            f"{path}, row {number}: a quote opens here and {cause}; close it or remove it"
        ) from None


def _has_swallowed_a_row(cells: Sequence[str], delimiter: str) -> bool:
    """Two stray quotes make valid CSV, in which one cell holds the rows between them."""
    numbered = [at for at, cell in enumerate(cells) if is_number(cell)]
    if not numbered or len(cells) < 3:  # too little to tell a row from a line of text by
        return False

    def is_like_this_row(row: Sequence[str]) -> bool:
        is_full = len(row) == len(cells) and all(map(str.strip, row))
        return is_full and all(is_number(row[at]) for at in numbered)

    for at, cell in enumerate(cells):
        first, *later = (line.split(delimiter) for line in re.split(r"\r\n|\r|\n", cell))
        # The first line ends the row that the quote opens in, and the last goes on after it.
        if later and first != [""] and at + len(first) == len(cells):
            later[-1].extend(cells[at + 1 :])
            if any(map(is_like_this_row, later)):
                return True
    return False


def write(rows: Sequence[Sequence[str]], delimiter: str, encoding: str) -> bytes:
    def text_ending_with(ending: str) -> str:
        stream = io.StringIO(newline="")
        csv.writer(stream, delimiter=delimiter, lineterminator=ending).writerows(rows)
        return stream.getvalue()

    content = text_ending_with("\n")
    if "\r" in content:  # the writer quotes a lone one only if its own line ending has one
        content = text_ending_with("\r\n")
    try:
        return content.encode(encoding)
    except UnicodeEncodeError as error:
        text = error.object[error.start : error.end]
        raise InputError(
            f"{shown(text)} cannot be written in {encoding}; give the table's --encoding"
        ) from None
