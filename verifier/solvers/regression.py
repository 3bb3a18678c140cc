"""Exact isotonic regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property, partial

import numpy as np

from verifier.core.certificate import Flow, RegressionCertificate
from verifier.core.columns import compact_column, weight_column
from verifier.core.errors import InputError
from verifier.core.exact import Array, Numbers, Ratios, magnitude, with_headroom
from verifier.core.order import Preorder, read_points
from verifier.core.ranks import dense_ranks
from verifier.solvers.compilation import fastest
from verifier.solvers.cutters import Cutter, new_cut
from verifier.solvers.kernels.blocks import Blocks, Cut, move_chosen_last, weigh_against_means
from verifier.solvers.kernels.chain import pool_adjacent_violators, pool_in_two_passes
from verifier.solvers.limbs import limb_count, to_limbs
from verifier.solvers.nodes import Nodes, grouped_sums
from verifier.solvers.orders import Cutters, Cutting, FindStakes
from verifier.solvers.pairs import Stakes
from verifier.solvers.threads import on_threads
from verifier.solvers.upper_set import flow_of

_EXACT_IN_FLOAT = 1 << 53


@dataclass(frozen=True, eq=False)
class Levels:
    """Sets of nodes that share their fit, with the weighted sum and the weight of each."""

    # From one value for each level to one for each node.
    spread: Callable[[Array], Array]
    sums: Array
    masses: Array
    flow: Callable[[], Flow]


@dataclass(frozen=True, eq=False)
class Regression:
    """An isotonic regression, with one value for each row in the order given."""

    _nodes: Nodes = field(repr=False)
    _targets: Ratios = field(repr=False)
    _weights: Ratios = field(repr=False)
    _levels: Levels = field(repr=False)

    @cached_property
    def _level_of_row(self) -> Array:
        return self._nodes.spread(self._levels.spread(np.arange(len(self._levels.sums))))

    @cached_property
    def values(self) -> Array:
        """The fit, each value rounded to the nearest float."""
        sums = self._levels.sums
        masses = self._levels.masses
        scale = self._targets.denominator
        if max(magnitude(sums), magnitude(masses) * scale) > _EXACT_IN_FLOAT:
            sums = sums.astype(object)
            masses = masses.astype(object)
        try:
            means = (sums / (masses * scale)).astype(np.float64)
        except OverflowError:
            raise InputError("the fit is too large for floats; read .exact instead") from None
        return self._nodes.spread(self._levels.spread(means))

    @cached_property
    def exact(self) -> tuple[Fraction, ...]:
        """The fit as fractions."""
        pairs = zip(self._levels.sums.tolist(), self._levels.masses.tolist(), strict=True)
        means = [Fraction(total, mass * self._targets.denominator) for total, mass in pairs]
        return tuple(means[level] for level in self._level_of_row.tolist())

    @cached_property
    def certificate(self) -> RegressionCertificate:
        """A proof of optimality, for `verifier.check_certificate`."""
        levels = self._levels
        flow = self._nodes.flow_on_rows(self._levels.flow())
        problem = (self._nodes.points, self._targets, self._weights)
        return RegressionCertificate(*problem, self._level_of_row, levels.sums, levels.masses, flow)


def isotonic_regression(
    X: Preorder | Numbers, y: Numbers, weights: Numbers | None = None
) -> Regression:
    """The monotone vector nearest to `y` in weighted squared error.

    `X` is an array or data frame of features, or a `Poset`. Equal rows get equal values.

    >>> isotonic_regression([[0, 0], [1, 0], [0, 1]], [1, 0, 3]).exact
    (Fraction(1, 2), Fraction(1, 2), Fraction(3, 1))
    """
    points = read_points(X)
    targets = compact_column(y, "y", points.size)
    (fit,) = regress(Nodes.merge(points), targets, weight_column(weights, points.size), [targets])
    return fit


def regress(
    nodes: Nodes, key: Ratios, weights: Ratios, columns: Sequence[Ratios]
) -> list[Regression]:
    """The regression of each column of targets. Each is a function of `key` that never falls."""
    stakes_of = cache(partial(_stakes, nodes, weights))
    cutters = None if nodes.is_chain else nodes.order.cutters(partial(stakes_of, key))

    def regression_of(targets: Ratios) -> Regression:
        return _regress_one(nodes, cutters, partial(stakes_of, targets), weights, targets)

    return on_threads(regression_of, columns, nodes.size)


def _stakes(nodes: Nodes, weights: Ratios, targets: Ratios) -> Stakes:
    """A row without weight never has excess."""
    ranks = np.where(weights.numerators == 0, -1, dense_ranks(targets.numerators))
    return nodes.stakes(ranks, ranks)


def _regress_one(
    nodes: Nodes, cutters: Cutters | None, find_stakes: FindStakes, weights: Ratios, targets: Ratios
) -> Regression:
    values = targets.numerators
    heaviest = magnitude(weights.numerators)
    if not weights.is_all_ones:
        values = with_headroom(values, heaviest) * weights.numerators
    sums = nodes.add_up(values)
    masses = nodes.add_up(weights.numerators)
    # No weight, excess or flow that the kernels meet is larger than this.
    bound = 2 * magnitude(targets.numerators) * (heaviest * len(values)) ** 2
    if cutters is None:
        levels = _chain_levels(sums, masses, bound)
    else:
        lowest = int(targets.numerators.min())
        cutting = cutters(find_stakes, nodes.size)
        levels = _order_levels(cutting, find_stakes, sums, masses, lowest, bound)
    return Regression(nodes, targets, weights, levels)


def _chain_levels(sums: Array, masses: Array, bound: int) -> Levels:
    if limb_count(bound) == 1:
        sums, masses = (a.astype(np.int64) if a.dtype == object else a for a in (sums, masses))
        pool = fastest(pool_in_two_passes, len(sums) / 200)
    else:
        sums = sums.astype(object)
        masses = masses.astype(object)
        pool = pool_adjacent_violators
    ends, level_sums, level_masses = pool(sums, masses)
    spread = partial(np.repeat, repeats=np.diff(ends, prepend=0))

    def flow() -> Flow:
        surplus = sums * spread(level_masses) - masses * spread(level_sums)
        lower = np.arange(len(sums) - 1)
        return Flow(lower, lower + 1, np.cumsum(surplus)[:-1])

    return Levels(spread, level_sums, level_masses, flow)


def _order_levels(
    cutting: Cutting, find_stakes: FindStakes, sums: Array, masses: Array, lowest: int, bound: int
) -> Levels:
    # A node without weight has no value of its own, and needs all the others to find its place.
    is_cut = cutting.is_contested | (masses == 0).any()
    members = np.flatnonzero(is_cut).astype(np.int32)
    limbs = limb_count(bound)
    # The wide product takes no negative factor, and a shift of all targets changes no weight.
    shifted = with_headroom(sums, 2) - lowest * with_headroom(masses, 2 * abs(lowest) + 1)
    wide = (to_limbs(shifted, limbs), to_limbs(masses, limbs))
    level_of_member, cut = _split_at_means(cutting.cutter, members, *wide)
    # The other nodes keep their targets, so those of one stake make a level set.
    keys = np.empty(len(sums), np.int64) if is_cut.all() else find_stakes().highs.astype(np.int64)
    keys[members] = -1 - level_of_member
    of_node = dense_ranks(keys)
    count = int(of_node.max()) + 1
    level_sums, level_masses = (grouped_sums(part, of_node, count) for part in (sums, masses))
    return Levels(partial(np.take, indices=of_node), level_sums, level_masses, lambda: flow_of(cut))


def _split_at_means(
    cutter: Cutter, members: Array, sums: Array, masses: Array
) -> tuple[Array, Cut]:
    """Put `members` in the order of their fits. Returns the level set at each place, and the cuts
    that prove it.

    A block is a level set when no upper set of it lies over its mean.
    """
    size = len(members)
    limbs = sums.shape[1]
    weigh = fastest(weigh_against_means, size, limbs)
    separate = fastest(move_chosen_last, size)
    spare = np.empty_like(members)
    amounts = np.empty((size, limbs), np.int64)
    totals = np.empty((2, limbs), np.int64)
    cut = new_cut(size, limbs)
    starts_a_level = np.zeros(size, bool)
    spans = np.array([[0, size]])
    while size and len(spans):
        blocks = Blocks(members, spans, amounts)
        weigh(blocks, (sums, masses, totals))
        cutter.cut(blocks, cut)
        middles = np.empty(len(spans), np.int64)
        separate(members, spans, cut.chosen, spare, middles)
        starts, ends = spans.T
        is_split = (starts < middles) & (middles < ends)
        starts_a_level[middles[is_split]] = True
        spans = np.column_stack([starts, middles, middles, ends])[is_split].reshape(-1, 2)
    return np.cumsum(starts_a_level), cut
