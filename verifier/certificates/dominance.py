"""The checkers' own view of an order: ties, comparable pairs and monotonicity."""

from functools import cached_property

import numpy as np

from verifier.core.certificate import Flow
from verifier.core.errors import require
from verifier.core.exact import Array, with_headroom
from verifier.core.order import Points, Preorder
from verifier.core.ranks import dense_ranks

_COLUMNS_AT_ONCE = 4_096
_ROUNDED_VALUES = 256
_BITS = np.uint64(1) << np.arange(64, dtype=np.uint64)


def require_all(conditions: Array, complaint: str) -> None:
    require(bool(conditions.all()), complaint)


def require_indices(indices: Array, length: int, limit: int, what: str) -> None:
    require(indices.shape == (length,), f"there are {len(indices)} {what}, not {length}")
    require(indices.dtype.kind in "iu", f"the {what} are not all small whole numbers")
    require_all((indices >= 0) & (indices < limit), f"one of the {what} is out of range")


class Dominance:
    def __init__(self, points: Points) -> None:
        self.size = points.size
        self._points = points
        self._edges = points.edges if isinstance(points, Preorder) else None
        if not isinstance(points, Preorder):
            self._ranks = points.ranks()

    @cached_property
    def groups(self) -> Array:
        """A number for each row, shared by the rows tied with it. It waits until it is needed,
        since a short certificate can claim an order of more points than memory holds."""
        if isinstance(self._points, Preorder):
            return self._points.tie_groups
        groups = self._ranks[:, 0].astype(np.int64)
        for column in self._ranks.T[1:]:
            groups = dense_ranks(groups * self.size + column).astype(np.int64)
        return groups

    def relates(self, lower: Array, upper: Array) -> Array:
        """For each pair of rows, whether it is plain that lower ⪯ upper: by an edge or a tie."""
        if self._edges is None:
            return np.asarray((self._ranks[lower] <= self._ranks[upper]).all(axis=1))
        is_edge = np.isin(lower.astype(np.int64) * self.size + upper, self._edges @ [self.size, 1])
        return np.asarray(is_edge | (self.groups[lower] == self.groups[upper]))

    def is_monotone(self, values: Array) -> bool:
        if self._edges is not None:
            return bool((values[self._edges[:, 0]] <= values[self._edges[:, 1]]).all())
        if self._ranks.shape[1] <= 2:
            rows = np.argsort(self.groups)
            ties_agree = (np.diff(values[rows]) == 0) | (np.diff(self.groups[rows]) != 0)
            return bool(ties_agree.all()) and not _falls_in_plane(
                self._ranks[rows, -1], values[rows]
            )
        # A fall is a pair with x ⪯ x' and -value ≤ -value' - 1: dominance in one more coordinate.
        lows, highs = (np.vstack([self._ranks.T, -values - shift]) for shift in (0, 1))
        return not _any_dominated(lows.astype(np.int32, "C"), highs.astype(np.int32, "C"))

    def left_over(self, supplies: Array, flow: Flow) -> Array:
        """What each (layered) row's group of ties still holds after a valid flow has moved."""
        for ends in (flow.lower, flow.upper):
            require_indices(ends, len(flow.amounts), len(supplies), "ends of the flow")
        (low_layer, lower), (high_layer, upper) = (
            np.divmod(ends, self.size) for ends in (flow.lower, flow.upper)
        )
        require_all(flow.amounts >= 0, "the flow has a negative amount")
        require_all(
            self.relates(lower, upper) & (high_layer <= low_layer),
            "the flow uses a pair that is not in the order",
        )
        layers, rows = np.divmod(np.arange(len(supplies)), self.size)
        group_of = layers * self.size + self.groups[rows]
        changes = np.concatenate([supplies, -flow.amounts, flow.amounts])
        changes = with_headroom(changes, len(changes))
        balances = np.zeros(len(supplies), dtype=changes.dtype)
        np.add.at(
            balances,
            np.concatenate([group_of, group_of[flow.lower], group_of[flow.upper]]),
            changes,
        )
        return np.asarray(balances[group_of])


def _falls_in_plane(heights: Array, values: Array) -> bool:
    """For points in lexicographic order: whether one is at least as high as an earlier one whose
    value is greater. Two values first differ at some bit, so each bit is tried in turn."""
    heights = heights.astype(np.int64)
    values = dense_ranks(values)
    span = len(heights) + 1
    for bit in reversed(range(int(values.max()).bit_length())):
        # Points come grouped by their higher bits; the offset restarts the minimum in each group.
        offsets = (values >> bit + 1).astype(np.int64) * span
        is_greater = values >> bit & 1 == 1
        lowest = np.minimum.accumulate(np.where(is_greater, heights, span - 1) - offsets)
        if (~is_greater & (lowest <= heights - offsets)).any():
            return True
        regrouped = np.argsort(values >> bit, kind="stable")
        heights = heights[regrouped]
        values = values[regrouped]
    return False


def _sets_over(lows: Array, highs: Array) -> Array:
    """For each low, the highs that dominate it, as a bitset. Coordinates are small, and from 0."""
    words, bits = np.divmod(np.arange(highs.shape[1]), 64)
    width = -(-highs.shape[1] // 64)
    common = np.full((lows.shape[1], width), np.iinfo(np.uint64).max, dtype=np.uint64)
    for low, high in zip(lows, highs, strict=True):
        at_value = np.zeros((max(low.max(), high.max()) + 1, width), dtype=np.uint64)
        np.add.at(at_value.reshape(-1), high * width + words, _BITS[bits])
        at_least = np.bitwise_or.accumulate(at_value[::-1])[::-1]
        common &= at_least.take(low, axis=0)
    return common


def _any_dominated_by_bitsets(lows: Array, highs: Array) -> bool:
    """Rounding the coordinates loses no pair, and leaves few lows and highs for the exact pass."""
    both = np.hstack([lows, highs])
    both -= both.min(axis=1, keepdims=True)
    _, spare_bits = np.frexp(both.max(axis=1, keepdims=True) // _ROUNDED_VALUES)
    common = _sets_over(*np.hsplit(both >> spare_bits, [lows.shape[1]]))
    if not common.any():
        return False
    lows = lows.compress(common.any(axis=1), axis=1)
    highs = highs.take(np.flatnonzero(np.bitwise_or.reduce(common)[:, None] & _BITS), axis=1)
    ranks = np.array([dense_ranks(coordinate) for coordinate in np.hstack([lows, highs])])
    return bool(_sets_over(*np.hsplit(ranks, [lows.shape[1]])).any())


def _any_dominated(lows: Array, highs: Array) -> bool:
    """Whether some column of `lows` is nowhere greater than some column of `highs`."""
    stack = [(lows, highs, 0)]
    while stack:
        lows, highs, depth = stack.pop()
        lows = lows.compress((lows <= highs.max(axis=1, keepdims=True)).all(axis=0), axis=1)
        if lows.size == 0:
            continue
        highs = highs.compress((highs >= lows.min(axis=1, keepdims=True)).all(axis=0), axis=1)
        if highs.size == 0:
            continue
        if max(lows.shape[1], highs.shape[1]) <= _COLUMNS_AT_ONCE:
            if _any_dominated_by_bitsets(lows, highs):
                return True
            continue
        split_lows = lows.shape[1] >= highs.shape[1]
        larger = lows if split_lows else highs
        # Values and features take turns: either alone can leave every pair in play.
        axis = -1 if depth // 2 % 2 == 0 else int(np.ptp(larger[:-1], axis=1).argmax())
        by_axis = np.argpartition(larger[axis], larger.shape[1] // 2)
        for half in np.array_split(by_axis, [larger.shape[1] // 2]):
            part = larger.take(half, axis=1)
            stack.append((part, highs, depth + 1) if split_lows else (lows, part, depth + 1))
    return False
