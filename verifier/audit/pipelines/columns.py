"""A column inside a pipeline, as a function of one raw feature."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from verifier.core.exact import Array

_LARGEST = sys.float_info.max
_ALL_BUT_THE_SIGN = (1 << 63) - 1


class NotModelledError(Exception):
    """The message says which stage it is, and follows the word "as"."""


@dataclass(frozen=True)
class Step:
    """What one stage does to one column. Numbers are floats, and categories are objects."""

    apply: Callable[[Array], Array]
    # Between two of these it is monotone, or NaN throughout. Each belongs to the side under it.
    breaks: Sequence[float] = ()
    # Whether it is even constant between them.
    is_discrete: bool = False
    # Whether it leaves every value as it is, but for filling in missing ones.
    only_fills: bool = False


def under(value: float) -> float:
    """The break that parts `value` from all that is less."""
    return math.nextafter(value, -math.inf)


def of_numbers(
    function: Callable[[Array], Array], breaks: Sequence[float] = (), *, is_discrete: bool = False
) -> Step:
    def apply(values: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(function(values.astype(float)), dtype=float)

    return Step(apply, breaks, is_discrete)


@dataclass(frozen=True)
class Column:
    feature: int
    steps: tuple[Step, ...] = ()
    # Whether the library holds it in float32.
    is_single: bool = False

    @classmethod
    def raw(cls, feature: int, *, is_single: bool) -> Self:
        rounding = replace(of_numbers(lambda values: values.astype(np.float32)), only_fills=True)
        return cls(feature, (rounding,) if is_single else (), is_single)

    def then(self, step: Step) -> Self:
        return replace(self, steps=(*self.steps, step))

    @property
    def is_discrete(self) -> bool:
        return any(step.is_discrete for step in self.steps)

    @property
    def is_raw(self) -> bool:
        return all(step.only_fills for step in self.steps)

    def __call__(self, raw: Array) -> Array:
        values = raw
        for step in self.steps:
            values = step.apply(values)
        return values

    def edges(self) -> Array:
        """Of a numeric feature: raw values between which the column is monotone."""
        edges = np.array([])
        for at, step in enumerate(self.steps):
            before = replace(self, steps=self.steps[:at])
            if before.is_discrete:
                break
            if len(step.breaks):
                edges = np.union1d(edges, before.crossings_within(edges, np.array(step.breaks)))
        return edges

    def crossings_within(self, edges: Array, levels: Array) -> Array:
        """All raw values at which it passes one of the levels. It is monotone between `edges`."""
        found = [self.crossings(low, high, levels) for low, high in zip(*spans(edges), strict=True)]
        joined = np.concatenate(found)
        return np.asarray(joined[~np.isnan(joined)])

    def crossings(self, low: float, high: float, levels: Array) -> Array:
        """For each level, the last raw value in [low, high] at which `column ≤ level` is as it is
        at `low`; NaN if that never changes. The column must be monotone there.

        It halves the range of doubles, so the answer is right to the last bit.
        """
        at_low, at_high = (value <= levels for value in self(np.array([low, high])).astype(float))
        changes = at_low != at_high
        last = np.full(len(levels), np.nan)
        if not changes.any():
            return last
        same, other = (_ranks(np.full(changes.sum(), end)) for end in (low, high))
        while (same + 1 < other).any():
            middle = (same >> 1) + (other >> 1) + (same & other & 1)
            is_same = (self(_doubles(middle)).astype(float) <= levels[changes]) == at_low[changes]
            same = np.where(is_same, middle, same)
            other = np.where(is_same, other, middle)
        last[changes] = _doubles(same)
        return last


def spans(edges: Array) -> tuple[Array, Array]:
    """The least and the greatest double of each piece between the edges."""
    return np.append(-_LARGEST, np.nextafter(edges, np.inf)), np.append(edges, _LARGEST)


def _ranks(doubles: Array) -> Array:
    """Whole numbers that count the doubles in order. Both zeros are 0."""
    bits = doubles.view(np.int64)
    return np.where(bits < 0, -(bits & _ALL_BUT_THE_SIGN), bits)


def _doubles(ranks: Array) -> Array:
    doubles: Array = np.copysign(np.abs(ranks).view(np.float64), ranks)
    return doubles
