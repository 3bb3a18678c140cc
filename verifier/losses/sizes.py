"""A loss on every number of classes in a range."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import shown, whole
from verifier.core.loss import MAX_CLASSES
from verifier.core.time_limit import seconds_left
from verifier.losses.parameters import MAX_FAMILY_CLASSES, Ranges
from verifier.losses.source import FromFormula, Source
from verifier.losses.verdict import decide

type ClassesInput = int | str | tuple[int, int] | list[int]

# Of all numbers of classes, so many are decided one by one for want of a proof for the rest.
_MOST_ONE_BY_ONE = 60
_MOST_FAMILIES_ONE_BY_ONE = 8


@dataclass(frozen=True)
class Sizes:
    low: int
    # `None` for no bound.
    high: int | None

    @classmethod
    def read(cls, classes: object) -> Self | None:
        """`None` unless it is "all", "LOW:HIGH" or a pair."""
        if isinstance(classes, str) and classes.strip().lower() == "all":
            return cls(2, None)
        ends = classes.split(":") if isinstance(classes, str) and ":" in classes else classes
        if not isinstance(ends, tuple | list):
            return None
        if len(ends) != 2:
            raise InputError(f"the classes are {shown(classes)}; give K, LOW:HIGH or all")
        low = whole(ends[0], "the least number of classes", 2, MAX_CLASSES)
        return cls(low, whole(ends[1], "the greatest number of classes", low, MAX_CLASSES))

    def __str__(self) -> str:
        return "all" if self.high is None else f"{self.low}:{self.high}"

    @property
    def in_words(self) -> str:
        return "any number of" if self.high is None else f"{self.low} to {self.high}"


@dataclass
class Sweep:
    """The loss is monotone on all numbers of classes from the lowest up to `shown_up_to`."""

    shown_up_to: int
    # The first on which it was refuted.
    failing: int | None = None
    # Why something before that, or in the range, is not settled.
    gap: str = ""


def sweep(source_at: Callable[[int], Source], ranges: Ranges, sizes: Sizes) -> Sweep:
    found = Sweep(shown_up_to=sizes.low - 1)
    first_violation = _first_violations(source_at(sizes.low), ranges, sizes.high)
    most = _MOST_FAMILIES_ONE_BY_ONE if ranges else _MOST_ONE_BY_ONE
    most_classes = MAX_FAMILY_CLASSES if ranges else MAX_CLASSES
    size = sizes.low
    try:
        for _ in range(most if sizes.high is None else MAX_CLASSES):
            doubtful = first_violation(size)
            if doubtful is None or doubtful > (sizes.high or doubtful):
                return found
            if doubtful > most_classes:
                found.shown_up_to = found.shown_up_to if found.gap else doubtful - 1
                raise UndecidedError(f"{doubtful:,} classes, which are in doubt, are too many")
            try:
                if not _is_monotone(source_at(doubtful), ranges):
                    found.failing = doubtful
                    return found
            except UndecidedError as error:
                seconds_left()
                found.gap = found.gap or f"on {doubtful} classes, {error}"
            found.shown_up_to = found.shown_up_to if found.gap else doubtful
            size = doubtful + 1
        raise UndecidedError("no proof was found for all numbers of classes at once")
    except UndecidedError as error:
        found.gap = found.gap or str(error)
    return found


def _first_violations(
    source: Source, ranges: Ranges, high: int | None
) -> Callable[[int], int | None]:
    """From a number of classes to the first from there on that Theorem 1 may not cover."""
    from verifier.losses.every_size import EverySize  # sympy is slow to import

    every_size = None
    if isinstance(source, FromFormula):
        with suppress(UndecidedError):
            every_size = EverySize(source, ranges)

    def first_violation(size: int) -> int | None:
        nonlocal every_size
        try:
            return every_size.first_violation(size, high) if every_size else size
        except UndecidedError:
            every_size = None
            return size

    return first_violation


def _is_monotone(source: Source, ranges: Ranges) -> bool:
    if not (ranges and isinstance(source, FromFormula)):
        return decide(source.matrix()).pair is None
    from verifier.losses.family import survey_in_isolation

    found = survey_in_isolation(source, ranges)
    if found.setting is None and found.gap:
        raise UndecidedError(found.gap)
    return found.setting is None
