"""The statistical engine: how a random quantity behaves as the sample grows.

No finite experiment settles a limit, so the verdict is `sampled` or `undecided`, never `refuted`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations

import numpy as np

from verifier.core.time_limit import seconds_left
from verifier.engines.check import Check, Notes, Outcome
from verifier.engines.predicate import Predicate
from verifier.engines.settings import Settings
from verifier.results.blocks import Series
from verifier.results.verdicts import Verdict

# The least and greatest of this many independent values miss their median with chance 2^(1-n).
REPLICATES = 11

type Measurement = Callable[[np.random.Generator, int], Mapping[str, Fraction]]
type Intervals = Sequence[tuple[Fraction, Fraction]]


@dataclass(frozen=True)
class Trend:
    """A property of the medians that follows from their confidence intervals, in order of size."""

    description: str
    is_shown: Callable[[Intervals, Sequence[int]], bool]


def _falls(where: str, is_low: Callable[[Fraction, int], bool]) -> Trend:
    def is_shown(spans: Intervals, sizes: Sequence[int]) -> bool:
        rises = any(later[0] > earlier[1] for earlier, later in combinations(spans, 2))
        end = spans[-1][1]
        return not rises and end < spans[0][0] and is_low(end, sizes[-1])

    return Trend(f"its median is lower at the last n than at the first, and {where}", is_shown)


def falls_under(scale: Fraction) -> Trend:
    return _falls(f"under {scale}/∛n there", lambda end, size: (end / scale) ** 3 * size < 1)


def ends_under(limit: Fraction) -> Trend:
    return _falls(f"under {limit} there", lambda end, size: end < limit)


def stays_within(low: Fraction, high: Fraction) -> Trend:
    where = f"is {low}" if low == high else f"lies between {low} and {high}"
    return Trend(
        f"its median {where} at every n",
        lambda spans, sizes: all(low <= least and greatest <= high for least, greatest in spans),
    )


@dataclass(frozen=True)
class Statistical(Check):
    """`measure` draws one training set of a given size and returns a value for each series."""

    method = "statistical"
    verdicts = (Verdict.SAMPLED,)
    measure: Measurement
    quantity: str
    setting: str
    trend: Trend
    largest: int | None = None
    series: int = 2
    # In place of the profile's, for a trend that shows only at certain sizes.
    sizes: Sequence[int] | None = None

    def _sizes(self, settings: Settings) -> list[int]:
        first, *rest = self.sizes or settings.sample_sizes
        return sorted({first, *(min(size, self.largest or size) for size in rest)})

    def _error_rate(self, settings: Settings) -> Fraction:
        return Fraction(self.series * len(self._sizes(settings)), 2 ** (REPLICATES - 1))

    def scope(self, settings: Settings) -> str:
        sizes = "; ".join(f"{size:,}" for size in self._sizes(settings))
        return (
            f"{self.setting}; {REPLICATES} training sets at each of n = {sizes}. "
            f"The {self.quantity}: {self.trend.description}, at an error rate of at most "
            f"{self._error_rate(settings)}. The limit itself is not shown"
        )

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        columns: dict[str, list[list[Fraction]]] = {}
        for size in self._sizes(settings):
            draws = []
            for replicate in range(REPLICATES):
                seconds_left()
                draws.append(
                    self.measure(np.random.default_rng([settings.seed, size, replicate]), size)
                )
            for name in draws[0]:
                columns.setdefault(name, []).append(sorted(draw[name] for draw in draws))
        if len(columns) != self.series:
            raise ValueError(f"the error rate is for {self.series} series, not {len(columns)}")
        notes = Notes(
            curves=[_curve(name, self._sizes(settings), rows) for name, rows in columns.items()],
            quantity=self.quantity,
            error_rate=str(self._error_rate(settings)),
        )
        outcome = Outcome(Verdict.SAMPLED, REPLICATES * len(self._sizes(settings)), notes=notes)
        spans = ([(row[0], row[-1]) for row in rows] for rows in columns.values())
        if all(self.trend.is_shown(series, self._sizes(settings)) for series in spans):
            return outcome
        return replace(outcome, verdict=Verdict.UNDECIDED, reason="the intervals do not show it")


def _curve(name: str, sizes: Sequence[int], rows: Sequence[Sequence[Fraction]]) -> Series:
    """Floats, since these are only drawn; the trend is decided on the fractions."""
    return Series(
        name=name,
        n=list(sizes),
        value=[float(row[REPLICATES // 2]) for row in rows],
        low=[float(row[0]) for row in rows],
        high=[float(row[-1]) for row in rows],
    )
