"""Numbers as people write them in tables, read exactly."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import cached_property

from verifier.core.errors import InputError
from verifier.core.exact import rational, shown

_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)[$€£¥]? ?(?P<late_sign>-?)"
    r"(?P<digits>[0-9.,][0-9.,' ]*?)(?P<exponent>[eE][-+]?[0-9]+)? ?"
    r"(?P<unit>[%$€£¥])?(?(open)\))"
)
_FRACTION = re.compile(r"[-+]?[0-9]+ ?/ ?[0-9]+")
_FORMS = {
    ".": re.compile(r"(?:[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|[0-9]*)(?:\.[0-9]*)?"),
    ",": re.compile(r"(?:[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+|[0-9]*)(?:,[0-9]*)?"),
}
_PLAIN = re.compile(r"(?=.{1,15}$)-?[0-9]+(?:\.[0-9]+)?")
_LONGEST = 4_000


def _tidy(cell: str) -> str:
    text = cell.strip()
    if text.isascii():
        return text
    spaced = "".join(" " if unicodedata.category(c) == "Zs" else c for c in text)
    return spaced.replace("−", "-").replace("–", "-").replace("\u2019", "'")


def _marks(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    if len(text) <= _LONGEST and _FRACTION.fullmatch(text):
        return list(_FORMS)
    found = _NUMBER.fullmatch(text) if len(text) <= _LONGEST else None
    if found is None or not any(character.isdigit() for character in found["digits"]):
        return []
    return [mark for mark, form in _FORMS.items() if form.fullmatch(found["digits"])]


def is_number(cell: str) -> bool:
    return bool(_marks(_tidy(cell)))


class NumberReader:
    """Reads cells that share one spelling. Those that fit only one decimal mark settle which."""

    def __init__(self, cells: Collection[str], delimiter: str | None) -> None:
        self._cells, self._delimiter = cells, delimiter

    @cached_property
    def _seen(self) -> set[str]:
        telling = (_marks(_tidy(cell)) for cell in self._cells if "," in cell or "." in cell)
        return {marks[0] for marks in telling if len(marks) == 1}

    def are_plain(self, cells: Iterable[str]) -> bool:
        """Whether `float` reads all these as `read` would, and keeps different ones apart."""
        return (
            all(map(_PLAIN.fullmatch, cells))
            and self._delimiter != ";"
            and "," not in "".join(self._cells)
        )

    def read(self, cell: str) -> Fraction:
        """Raises `InputError` with a message that goes after the cell's place."""
        text = _tidy(cell)
        marks = _marks(text)
        if not marks:
            raise InputError(f"{shown(text)} is not a number" if text else "the cell is empty")
        found = _NUMBER.fullmatch(text)
        if found is None:
            return rational(text.replace(" ", ""), "the fraction")
        mark = marks[0] if len(marks) == 1 else self._choose(text)
        digits = re.sub(f"[^0-9{mark}]", "", found["digits"]).replace(",", ".")
        value = rational(digits + (found["exponent"] or ""), "the number")
        negative = found["open"] or "-" in (found["sign"], found["late_sign"])
        return (-value if negative else value) / (100 if found["unit"] == "%" else 1)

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
