"""Numbers as people write them in tables, read exactly."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property

from verifier.core.errors import InputError
from verifier.core.exact import MAX_EXPONENT, rational, shown
from verifier.files.grid import Numeral, Verbatim

_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)[$€£¥]? ?(?P<late_sign>-?)"
    r"(?P<digits>[0-9.,][0-9.,' ]*?)(?P<exponent>[eE][-+]?[0-9]+)? ?"
    r"(?P<unit>[%$€£¥])?(?(open)\))"
)
# With a leading zero, as in 01/05, it is a date.
_FRACTION = re.compile(r"[-+]?(?:0|[1-9][0-9]*) ?/ ?[1-9][0-9]*")
_FORMS = {
    ".": re.compile(r"(?:[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|[0-9]*)(?:\.[0-9]*)?"),
    ",": re.compile(r"(?:[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+|[0-9]*)(?:,[0-9]*)?"),
}
# What programs write.
_WRITTEN = r"-?[0-9]{1,99}+(?:\.[0-9]{1,99}+)?+(?:[eE][-+]?[0-9]{1,3}+)?+"
_WRITTEN_LINES = re.compile(rf"(?: *+{_WRITTEN} *+\n)*+")
# The same, less the one form whose point may group thousands, such as 1.234.
_PLAIN = re.compile(rf"(?!-?[1-9][0-9]{{0,2}}\.[0-9]{{3}}(?![0-9])){_WRITTEN}")
_LONGEST = 4_000
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_AS_ASCII = _FULL_WIDTH | {ord("−"): ord("-"), ord("–"): ord("-"), ord("\u2019"): ord("'")}


def _tidy(cell: str) -> str:
    text = cell.strip()
    if text.isascii():
        return text
    spaced = "".join(" " if unicodedata.category(c) == "Zs" else c for c in text)
    return spaced.translate(_AS_ASCII)


def _marks(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    if _PLAIN.fullmatch(text):
        return ["."] if "." in text else list(_FORMS)
    if len(text) <= _LONGEST and _FRACTION.fullmatch(text):
        return list(_FORMS)
    found = _NUMBER.fullmatch(text) if len(text) <= _LONGEST else None
    if found is None or not any(character.isdigit() for character in found["digits"]):
        return []
    return [mark for mark, form in _FORMS.items() if form.fullmatch(found["digits"])]


def is_number(cell: str) -> bool:
    return bool(_marks(_tidy(cell)))


def stored_number(cell: str) -> int | float | None:
    """The number to store for a cell in a typed format, if it prints as the very same text."""
    if isinstance(cell, Verbatim) or not re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]{1,20})?", cell):
        return None
    number = float(cell) if "." in cell else int(cell)
    return number if str(number) == cell else None


def plain_decimals(cells: Sequence[str]) -> list[str] | None:
    """The cells as `float` and `Decimal` take them, which is far faster than a `NumberReader`; if
    all are written as programs write them, with one decimal mark that is beyond doubt."""
    lines = "\n".join([*cells, ""])
    mark = "." if "." in lines else ","
    lines = lines.replace(mark, ".")
    if not _WRITTEN_LINES.fullmatch(lines) or lines.count("\n") != len(cells):
        return None
    marked = [cell for cell in cells if mark in cell and not isinstance(cell, Numeral)]
    if marked and not any(_telling_marks([cell]) for cell in marked):
        return None
    return list(cells) if mark == "." else lines.splitlines()


def _telling_marks(cells: Iterable[str]) -> set[str]:
    """From the cells that fit only one decimal mark."""
    spelt = (cell for cell in cells if not isinstance(cell, Numeral))
    readings = (_marks(_tidy(cell)) for cell in spelt if "," in cell or "." in cell)
    return {marks[0] for marks in readings if len(marks) == 1}


class NumberReader:
    """Reads cells that share one spelling. Those that fit only one decimal mark settle which; if
    there are none, the `neighbours` in other columns do."""

    def __init__(
        self, cells: Collection[str], delimiter: str | None, neighbours: Iterable[str] = ()
    ) -> None:
        self._cells = cells
        self._delimiter = delimiter
        self._neighbours = neighbours

    @cached_property
    def _seen(self) -> set[str]:
        return _telling_marks(self._cells) or _telling_marks(self._neighbours)

    def read(self, cell: str) -> Decimal | Fraction:
        """Raises `InputError` with a message that goes after the cell's place."""
        if _PLAIN.fullmatch(cell):
            return Decimal(cell)
        text = _tidy(cell)
        marks = _marks(text)
        if not marks:
            raise InputError(f"{shown(text)} is not a number" if text else "the cell is empty")
        found = _NUMBER.fullmatch(text)
        if found is None:
            return rational(text.replace(" ", ""), "the fraction")
        if isinstance(cell, Numeral):
            marks = ["."]
        mark = marks[0] if len(marks) == 1 else self._choose(text)
        digits = re.sub(f"[^0-9{mark}]", "", found["digits"]).replace(",", ".")
        is_negative = found["open"] or "-" in (found["sign"], found["late_sign"])
        exponent = int(found["exponent"][1:]) if found["exponent"] else 0
        if found["unit"] == "%":
            exponent -= 2
        try:
            value = Decimal(f"{'-' if is_negative else ''}{digits}e{exponent}")
            if abs(value.adjusted()) <= MAX_EXPONENT:
                return value
        except InvalidOperation:
            pass
        raise InputError(f"{shown(text)} is not a finite number in the supported range")

    def _choose(self, text: str) -> str:
        if "," not in text and "." not in text:
            return "."
        if len(self._seen) == 1:
            return next(iter(self._seen))
        # Files with semicolons mostly come from places where a point groups thousands.
        if "," not in text and self._delimiter != ";" and not self._seen:
            return "."
        raise InputError(
            f"{shown(text)} could have decimals or grouped thousands; "
            "write it without grouping, or with a number of decimals other than three"
        )
