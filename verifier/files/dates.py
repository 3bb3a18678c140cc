"""A column of dates or times, for its order."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.core.ranks import dense_ranks

_DAYS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"),
    *(f"%d{mark}%m{mark}{year}" for mark in "/-." for year in ("%Y", "%y")),
    *(f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%Y", "%y")),
    *(f"%d{mark}%b{mark}{year}" for mark in " -" for year in ("%Y", "%y")),
    *("%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
_TIMES = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%m.%Y", "%m/%y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y")
_FORMATS = (*_DAYS, *_MONTHS, *_TIMES, *(f"{day} {time}" for day in _DAYS for time in _TIMES))
_FORMATS_LIKE_NUMBERS = ("%m.%Y",)
# Outside these years, "1/1000" and "3.1416" are numbers.
_YEARS = range(1900, 2100)
# With two digits for the year, dates further apart than this may lie in different centuries.
_MOST_YEARS_APART = 30
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]*")
_LONG_FRACTION = re.compile(r"[.,][0-9]{6}([0-9]+)")
# As a month and its year, which a fraction hardly ever looks like.
MONTH_AND_YEAR = re.compile(r"[0-9]{1,2}/(19|20)[0-9]{2}|(19|20)[0-9]{2}/[0-9]{1,4}|0[0-9][./].*")


def date_ranks(texts: Sequence[str]) -> list[int] | None:
    """Each date's place among the distinct ones; `None` if they are not all dates of one form."""
    readings = list(_readings(texts))
    if not readings:
        return None
    remainders = list(map(_past_microseconds, texts))
    moments = (np.fromiter(zip(dates, remainders, strict=True), object) for dates in readings)
    orders = {tuple(dense_ranks(own).tolist()) for own in moments}
    if len(orders) > 1:
        raise InputError(
            f"dates such as {shown(texts[0])} may have the day or the month first, and the order "
            "of the rows depends on which; write them as YYYY-MM-DD"
        )
    return list(orders.pop())


def _past_microseconds(text: str) -> str:
    """The digits that `datetime` drops. As text, they sort as their fractions do."""
    found = _LONG_FRACTION.search(text)
    return found[1].rstrip("0") if found else ""


def _readings(texts: Sequence[str]) -> Iterator[list[datetime]]:
    dates = _all_read(datetime.fromisoformat, texts)
    if dates and not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        if len({date.tzinfo is None for date in dates}) > 1:
            raise InputError("some of these times have a time zone and some have none")
        yield [date.astimezone(UTC) if date.tzinfo else date for date in dates]
        return
    for form in _FORMATS_LIKE_NUMBERS if _PLAIN_NUMBER.fullmatch(texts[0]) else _FORMATS:
        dates = _all_read(partial(_parsed, form), texts)
        if dates and "%y" in form and max(dates).year - min(dates).year > _MOST_YEARS_APART:
            raise InputError(
                f"dates such as {shown(texts[0])} do not give the century; write them as YYYY-MM-DD"
            )
        if dates:
            yield dates


def _parsed(form: str, text: str) -> datetime:
    date = datetime.strptime(text, form)
    if form in _MONTHS and date.year not in _YEARS:
        raise ValueError(text)
    return date


def _all_read(parse: Callable[[str], datetime], texts: Sequence[str]) -> list[datetime]:
    with suppress(ValueError):
        return list(map(parse, texts))
    return []
