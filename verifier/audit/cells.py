"""The values of one feature, cut into cells on which every tree is constant."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count

import numpy as np

from verifier.audit.ensemble import Ensemble
from verifier.audit.model import Model, Span
from verifier.core.exact import Array
from verifier.core.order import members

LARGEST_DRAWN = 1e30
_SHARE_MISSING = 0.1


def _plainest(low: float, high: float) -> float:
    """A number with few digits in [low, high]."""
    if low <= 0 <= high:
        return 0.0
    nearest_zero = low if low > 0 else high
    # The middle, unless that is far away.
    distance = min((high - low) / 2, max(abs(nearest_zero), 1))
    target = nearest_zero + math.copysign(distance, nearest_zero)
    roundings = (float(f"{target:.{digits}e}") for digits in count())
    return next(value for value in roundings if low <= value <= high)


def _exact_text(end: float) -> str:
    """An end that was rounded could take in a threshold that the domain leaves out."""
    short = f"{end:.15g}"
    return short if float(short) == end else repr(end)


def _are_within(values: Array, spans: Sequence[Span]) -> Array:
    are_within = np.zeros(len(values), bool)
    for low, high in spans:
        are_within |= (low <= values) & (values <= high)
    return are_within


class Cells:
    """The cells of a numeric feature, and sets of them as bitmasks. Cell c is
    (edges[c-1], edges[c]], and the top bit is "missing"."""

    def __init__(
        self, model: Model, feature: int, low: float, high: float, integer: bool, missing: bool
    ) -> None:
        self.name = model.names[feature]
        self.low = low
        self.high = high
        self.integer = integer
        self.takes_missing = missing and feature not in model.never_missing
        self._refused = model.refused.get(feature, ())
        markers = np.array([marker for marker in model.missing_markers if low <= marker <= high])
        self.markers: list[float] = markers[~_are_within(markers, self._refused)].tolist()
        self._model = model
        self._feature = feature

    def only_whole(self) -> Cells:
        """The same cells, with nothing but the whole numbers in them."""
        if self.integer:
            return self
        return Cells(self._model, self._feature, self.low, self.high, True, self.takes_missing)

    @cached_property
    def edges(self) -> list[float]:
        edges: list[float] = self._model.edges_of(self._feature).tolist()
        return edges

    @cached_property
    def knows_thresholds(self) -> bool:
        """Whether the model is known to change at the edges and nowhere else."""
        model = self._model
        return bool(self.edges) and (model.is_stepwise_in(self._feature) or bool(model.outline))

    @cached_property
    def count(self) -> int:
        return len(self.edges) + 1

    @cached_property
    def spans(self) -> tuple[Array, Array]:
        """The least and the greatest value of the domain in each cell; crossed if there is none."""
        with np.errstate(over="ignore"):
            lows = np.maximum(np.nextafter([-np.inf, *self.edges], np.inf), self.low)
        highs = np.minimum([*self.edges, np.inf], self.high)
        highs[_are_within(lows, self._refused)] = -np.inf
        return (np.ceil(lows), np.floor(highs)) if self.integer else (lows, highs)

    def drawable(self, values: Array) -> Array:
        """Those that are in the domain, and that the library can be asked about."""
        overflow = _are_within(values, self._model.overflowing.get(self._feature, ()))
        return np.asarray(values[self.admits(values) & (abs(values) < LARGEST_DRAWN) & ~overflow])

    @cached_property
    def ends(self) -> Array:
        """Of the cells, as far as they can be drawn."""
        return self.drawable(np.concatenate([side[self.present] for side in self.spans]))

    @cached_property
    def present(self) -> Array:
        """The cells that hold a value of the domain."""
        return np.flatnonzero(self.spans[0] <= self.spans[1])

    @cached_property
    def allowed(self) -> int:
        bits = np.append(self.spans[0] <= self.spans[1], self.takes_missing)
        return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")

    def left_of(self, ensemble: Ensemble, node: int) -> int:
        mask = self._values_left_of(ensemble, node)
        return mask | self._missing_cell if ensemble.missing_left[node] else mask

    @property
    def _missing_cell(self) -> int:
        return 1 << self.count

    def _values_left_of(self, ensemble: Ensemble, node: int) -> int:
        mask = (2 << bisect_left(self.edges, ensemble.threshold[node])) - 1
        for turn in ensemble.turns.get(node, ()):
            mask ^= self._missing_cell - (2 << bisect_left(self.edges, turn))
        if not ensemble.marker_is_missing[node]:
            return mask
        marker = 1 << bisect_left(self.edges, ensemble.marker[1])
        return mask | marker if ensemble.missing_left[node] else mask & ~marker

    def value_in(self, mask: int) -> float:
        """A plain value from a set of cells, which is missing only if it must be."""
        numeric = mask & ~self._missing_cell
        if not numeric:
            return math.nan
        middle = (next(members(numeric)) + numeric.bit_length() - 1) // 2
        cell = next(members(numeric >> middle)) + middle
        lows, highs = self.spans
        value = _plainest(float(lows[cell]), float(highs[cell]))
        return float(min(math.ceil(value), highs[cell])) if self.integer else value

    def plain(self, value: float) -> float:
        """A value of the domain as the plainest of its cell."""
        if math.isnan(value):
            return value
        return self.value_in(1 << int(self.cells_of(np.array([value]))[0]))

    def holds(self, mask: int, values: Array) -> Array:
        cells = np.where(np.isnan(values), self.count, self.cells_of(values))
        return np.isin(cells, list(members(mask))) & self.admits(values)

    def cells_of(self, values: Array) -> Array:
        return np.searchsorted(self.edges, values)

    def admits(self, values: Array) -> Array:
        """Whether each value is in the domain."""
        inside = (self.low <= values) & (values <= self.high) & ~_are_within(values, self._refused)
        is_whole = values == np.floor(values) if self.integer else True
        return np.where(np.isnan(values), self.takes_missing, inside & is_whole)

    def describe(self, mask: int) -> str:
        parts = self._in_words([cell for cell in members(mask) if cell < self.count])
        if mask & self._missing_cell:
            parts.append("missing")
        return " or ".join(parts)

    def _in_words(self, cells: list[int]) -> list[str]:
        if not cells:
            return []
        # Cells outside the domain do not interrupt a run.
        places = np.searchsorted(self.present, cells)
        runs = np.split(np.array(cells), np.flatnonzero(np.diff(places) > 1) + 1)
        edges = [-math.inf, *self.edges, math.inf]
        return [f"({edges[run[0]]:.9g}, {edges[run[-1] + 1]:.9g}]" for run in runs]

    def __str__(self) -> str:
        """The domain."""
        kind = "whole numbers" if self.integer else "numbers"
        missing = ", or missing" if self.takes_missing else ""
        refused = [self._refusal_in_words(*span) for span in self._refused if span.high >= self.low]
        but = f" but for {' and '.join(refused)}, which the model refuses" if refused else ""
        return f"{kind} in {self._range_text}{but}{missing}"

    def _refusal_in_words(self, low: float, high: float) -> str:
        if low == high:
            return _exact_text(low)
        if low > self.low:
            return f"those in [{_exact_text(low)}, {_exact_text(high)}]"
        following = math.nextafter(high, math.inf)
        if len(_exact_text(following)) < len(_exact_text(high)):
            return f"those under {_exact_text(following)}"
        return f"those up to {_exact_text(high)}"

    @property
    def _range_text(self) -> str:
        return f"[{_exact_text(self.low)}, {_exact_text(self.high)}]"

    def in_codes(self) -> str:
        """The domain of a categorical feature, without the names of its categories."""
        parts = [f"code {code:.0f}" for code in self.spans[0]]
        if self.takes_missing:
            parts.append("missing")
        return " or ".join(parts)

    def candidates(self, rng: np.random.Generator, size: int) -> Array:
        """Random values: on and just beside the thresholds if there are any, and some missing."""
        return self.with_gaps(rng.choice(self._pool(rng, size), size), rng)

    def with_gaps(self, values: Array, rng: np.random.Generator) -> Array:
        """With some of the values missing, in each way that the model knows."""
        gaps = [*self.markers, math.nan] if self.takes_missing else self.markers
        if not gaps:
            return values
        is_gap = rng.random(len(values)) < _SHARE_MISSING
        return np.where(is_gap, rng.choice(gaps, len(values)), values)

    def _pool(self, rng: np.random.Generator, size: int) -> Array:
        pool = self.ends
        if not self.knows_thresholds:
            spread = self._spread(rng, size)
            is_plain = not self.edges and self._feature not in self._model.overflowing
            pool = spread if is_plain else np.append(pool, self.drawable(spread))
        return pool if len(pool) else np.array([self.value_in(self.allowed)])

    def _spread(self, rng: np.random.Generator, size: int) -> Array:
        lows, highs = (ends[self.present] for ends in self.spans)
        if self.high / 2 - self.low / 2 < LARGEST_DRAWN:
            spread = rng.uniform(self.low, self.high, size)
        else:
            near = min(max(0, lows[0]), highs[-1])
            spread = near + rng.normal(size=size) * rng.choice([1, 1, 10, 1e3], size)
        if self.integer:
            spread = spread.round()
        return np.asarray(spread.clip(lows[0], highs[-1]))


class OrderedCells(Cells):
    """Categories that the model splits as the numbers 0, 1, ..."""

    def __init__(self, model: Model, feature: int, codes: Sequence[int], missing: bool) -> None:
        super().__init__(model, feature, codes[0], codes[-1], True, missing)
        self.markers = []
        self._values = model.categories[feature].values

    def _in_words(self, cells: list[int]) -> list[str]:
        lows, highs = self.spans
        codes = (range(int(lows[cell]), int(highs[cell]) + 1) for cell in cells)
        return [str(self._values[code]) for span in codes for code in span]

    def __str__(self) -> str:
        return self.describe(self.allowed)

    def _pool(self, rng: np.random.Generator, size: int) -> Array:
        return np.arange(self.low, self.high + 1, dtype=float)


class UnorderedCells(Cells):
    """Categories that a split lists. Cell c is `codes[c]`, and is called `names[c]`. If there are
    `others`, the last cell stands for every other code in that range as well."""

    def __init__(
        self,
        model: Model,
        feature: int,
        names: Mapping[int, str],
        missing: bool,
        others: tuple[int, int] | None = None,
    ) -> None:
        low, high = others or (min(names), max(names))
        super().__init__(model, feature, low, high, True, missing)
        self.markers = []
        self._codes = list(names)
        self._names = list(names.values())
        self._has_others = others is not None
        self._is_ranged = low > -model.largest_input or high < model.largest_input

    @cached_property
    def edges(self) -> list[float]:
        return []

    @cached_property
    def count(self) -> int:
        return len(self._codes)

    @cached_property
    def spans(self) -> tuple[Array, Array]:
        codes = np.array(self._codes, dtype=float)
        return codes, codes

    def _values_left_of(self, ensemble: Ensemble, node: int) -> int:
        listed = ensemble.categories[node]
        is_left = [code in listed for code in self._codes]
        if ensemble.marker_is_missing[node]:
            for at, code in enumerate(self._codes):
                if ensemble.marker[0] <= code <= ensemble.marker[1]:
                    is_left[at] = bool(ensemble.missing_left[node])
        return sum(1 << at for at, goes_left in enumerate(is_left) if goes_left)

    def cells_of(self, values: Array) -> Array:
        place = {float(code): at for at, code in enumerate(self._codes)}
        return np.array([place.get(value, self.count - 1) for value in np.trunc(values).tolist()])

    def admits(self, values: Array) -> Array:
        is_known = self._has_others | np.isin(values, self._codes) | np.isnan(values)
        return np.asarray(super().admits(np.trunc(values)) & is_known)

    def _in_words(self, cells: list[int]) -> list[str]:
        return [self._names[cell] for cell in cells]

    def __str__(self) -> str:
        if self._has_others and self._is_ranged:  # "any other" would say too much
            return super().__str__()
        return self.describe(self.allowed)

    def _pool(self, rng: np.random.Generator, size: int) -> Array:
        return self.spans[0]
