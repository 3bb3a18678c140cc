"""The inputs that an audit covers, cut into cells on which every tree is constant."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from verifier.audit.ensemble import ZERO_BAND, Ensemble, Model
from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.order import members


@dataclass(frozen=True)
class Domain:
    """The values of one feature: a closed range, perhaps of whole numbers, and perhaps missing."""

    low: float = -math.inf
    high: float = math.inf
    integer: bool = False
    missing: bool = True

    def __str__(self) -> str:
        span = (
            ""
            if (self.low, self.high) == (-math.inf, math.inf)
            else f" in [{self.low:g}, {self.high:g}]"
        )
        return (
            f"{'whole numbers' if self.integer else 'numbers'}{span}{', or missing' * self.missing}"
        )


def _plainest(low: float, high: float) -> float:
    """A number with few digits in [low, high]."""
    if low <= 0 <= high:
        return 0.0
    inner, outer = (low, high) if low > 0 else (high, low)
    target = inner + math.copysign(min(abs(outer - inner) / 2, max(abs(inner), 1)), inner)
    return next(
        value for digits in count() if low <= (value := float(f"{target:.{digits}e}")) <= high
    )


class Cells:
    """The cells of one feature, and sets of them as bitmasks. The top bit is "missing".

    Numeric cell c is (edges[c-1], edges[c]]. Categorical cell c is `codes[c]`, and the last stands
    for every code that no split lists.
    """

    def __init__(self, model: Model, feature: int, domain: Domain) -> None:
        self.name, self.domain = model.names[feature], domain
        self._ensemble = model.ensemble or model.outline
        self._feature, self.takes_missing = feature, domain.missing and model.takes_missing
        largest = float(np.finfo(np.float32 if model.is_float32 else np.float64).max)
        self.low, self.high = max(domain.low, -largest), min(domain.high, largest)
        if not (self.low <= self.high and (not domain.integer or math.ceil(self.low) <= self.high)):
            raise InputError(f"the domain of {shown(self.name)} is empty")
        listed = self._ensemble.categorical.get(feature) if self._ensemble else None
        if feature in model.labels:
            self.codes: list[int] | None = list(range(len(model.labels[feature])))
        elif listed is None:
            self.codes = None
        else:
            # The libraries cut a value down to a whole number, and list no negative one.
            first, last = math.trunc(self.low), math.trunc(self.high)
            self.low, self.high = float(first), float(last)
            other = next(code for code in count(max(0, first)) if code not in listed)
            self.codes = [*listed, other if other <= last else min(-1, last)]

    @cached_property
    def edges(self) -> list[float]:
        if self._ensemble is None:
            return []
        here = self._ensemble.feature == self._feature
        band = [math.nextafter(-ZERO_BAND, -1), ZERO_BAND] * bool(
            self._ensemble.zero_is_missing[here].any()
        )
        edges: list[float] = np.unique(np.append(self._ensemble.threshold[here], band)).tolist()
        return edges

    @cached_property
    def count(self) -> int:
        return len(self.edges) + 1 if self.codes is None else len(self.codes)

    @cached_property
    def spans(self) -> tuple[Array, Array]:
        """The least and the greatest value of the domain in each cell; crossed if there is none."""
        if self.codes is not None:
            lows = highs = np.array(self.codes, dtype=float)
        else:
            with np.errstate(over="ignore"):
                lows, highs = (
                    np.nextafter([-np.inf, *self.edges], np.inf),
                    np.array([*self.edges, np.inf]),
                )
        lows, highs = np.maximum(lows, self.low), np.minimum(highs, self.high)
        return (np.ceil(lows), np.floor(highs)) if self.domain.integer else (lows, highs)

    @cached_property
    def present(self) -> Array:
        """The cells that hold a value of the domain."""
        return np.flatnonzero(self.spans[0] <= self.spans[1])

    @cached_property
    def allowed(self) -> int:
        bits = np.append(self.spans[0] <= self.spans[1], self.takes_missing)
        return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")

    def left_of(self, ensemble: Ensemble, node: int) -> int:
        missing_left = bool(ensemble.missing_left[node])
        if self.codes is not None:
            mask = sum(
                1 << at for at, code in enumerate(self.codes) if code in ensemble.categories[node]
            )
        else:
            mask = (2 << bisect_left(self.edges, ensemble.threshold[node])) - 1
            if ensemble.zero_is_missing[node]:
                zero = 1 << bisect_left(self.edges, 0.0)
                mask = mask | zero if missing_left else mask & ~zero
        return mask | missing_left << self.count

    def value_in(self, mask: int) -> float:
        """A plain value from a set of cells, which is missing only if it must be."""
        numeric = mask & ~(1 << self.count)
        if not numeric:
            return math.nan
        first, last = next(members(numeric)), numeric.bit_length() - 1
        cell = next(members(numeric >> (middle := (first + last) // 2))) + middle
        value = _plainest(float(self.spans[0][cell]), float(self.spans[1][cell]))
        return float(min(math.ceil(value), self.spans[1][cell])) if self.domain.integer else value

    def holds(self, mask: int, values: Array) -> Array:
        if self.codes is None:
            cells = np.searchsorted(self.edges, values)
        else:
            place = {code: at for at, code in enumerate(self.codes)}
            cells = np.array([place.get(value, self.count - 1) for value in values.tolist()])
        return np.isin(np.where(np.isnan(values), self.count, cells), list(members(mask)))

    def admits(self, values: Array) -> Array:
        """Whether each value is in the domain."""
        inside = (self.low <= values) & (values <= self.high)
        is_whole = values == np.floor(values) if self.domain.integer else True
        return np.where(np.isnan(values), self.domain.missing, inside & is_whole)

    def describe(self, mask: int) -> str:
        cells, parts = [cell for cell in members(mask) if cell < self.count], []
        if self.codes is not None:
            parts = [f"code {self.codes[cell]}" for cell in cells]
        else:
            # Cells outside the domain do not interrupt a run.
            places = np.searchsorted(self.present, cells)
            for run in (
                np.split(np.array(cells), np.flatnonzero(np.diff(places) > 1) + 1) if cells else ()
            ):
                edges = [-math.inf, *self.edges, math.inf]
                parts.append(f"({edges[run[0]]:.9g}, {edges[run[-1] + 1]:.9g}]")
        return " or ".join(parts + ["missing"] * (mask >> self.count & 1))

    def candidates(self, rng: np.random.Generator, size: int) -> Array:
        """Random values: on and just beside the thresholds if there are any, and some missing."""
        lows, highs = (ends[self.present] for ends in self.spans)
        values = np.concatenate([lows, highs])
        values = values[abs(values) < 1e30]
        if self.codes is None and not self.edges:
            bounded = self.high / 2 - self.low / 2 < 1e30
            spread = (
                rng.uniform(self.low, self.high, size)
                if bounded
                else rng.normal(size=size) * rng.choice([1, 1, 10, 1e3], size)
            )
            values = (spread.round() if self.domain.integer else spread).clip(lows[0], highs[0])
        drawn = rng.choice(values if len(values) else [self.value_in(self.allowed)], size)
        return np.where(rng.random(size) < 0.1 * self.takes_missing, np.nan, drawn)


def all_cells(model: Model, domains: Mapping[int, Domain]) -> Sequence[Cells]:
    return [
        Cells(model, feature, domains.get(feature, Domain())) for feature in range(len(model.names))
    ]
