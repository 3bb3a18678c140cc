"""Exact isotonic classification: the least and the greatest optimal labelling."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from verifier.core.certificate import ClassificationCertificate, Flow
from verifier.core.columns import exact_column, weight_column
from verifier.core.errors import InputError
from verifier.core.exact import Array, Numbers, Ratios, magnitude, with_headroom
from verifier.core.loss import Loss
from verifier.core.order import Preorder, read_points
from verifier.solvers.costs import Costs, read_costs, weighted
from verifier.solvers.kernels.blocks import Cut
from verifier.solvers.nodes import Nodes, grouped_sums
from verifier.solvers.orders import Cutters, Cutting
from verifier.solvers.pairs import Stakes
from verifier.solvers.threads import on_threads
from verifier.solvers.upper_set import STEPS_PER_NODE, best_upper_set, cut_blocks, flow_of

MAX_LAYERED_NODES = 20_000_000
# Up to this many rows × thresholds, a certificate has a flow at every threshold.
MOST_SPELT_OUT = 50_000
LEAST = -1
GREATEST = 1


@dataclass(frozen=True, eq=False)
class _Problem:
    nodes: Nodes
    costs: Costs
    weights: Ratios

    @cached_property
    def savings(self) -> Array:
        """`savings[y, t-1]`: what a row at position y gains by being predicted t, not t-1."""
        return -np.diff(with_headroom(self.costs.table.numerators, 4), axis=1)

    @property
    def top(self) -> int:
        """The highest position, and so the number of thresholds."""
        return len(self.costs.classes.numerators) - 1

    @cached_property
    def is_convex_in_positions(self) -> bool:
        return bool((np.diff(self.savings, axis=1) <= 0).all())

    @property
    def is_convex(self) -> bool:
        """Whether each row of costs is, in the positions of the classes or in their values. To
        divide a threshold's savings by its gap changes none of its cuts."""
        if self.is_convex_in_positions:
            return True
        gaps = np.diff(with_headroom(self.costs.classes.numerators, 2))
        earlier = weighted(self.savings[:, :-1], gaps[1:])
        later = weighted(self.savings[:, 1:], gaps[:-1])
        return bool((earlier >= later).all())

    def gains(self, rows: Array, thresholds: Array | int, side: int) -> Array:
        """Each node's savings at these rows' thresholds, tilted so that one optimum wins.

        The tilts of all rows and thresholds add up to less than one unit of loss.
        """
        unit = len(self.costs.positions) * self.top + 1
        savings = self.savings.take(self.costs.positions[rows] * self.top + thresholds - 1)
        gains = with_headroom(weighted(savings, self.weights.numerators[rows]), unit)
        return grouped_sums(gains * unit + side, self.nodes.of_row[rows], self.nodes.size)

    @cached_property
    def stakes(self) -> Stakes:
        """If rows are convex: the last threshold at which a node's gain may be positive, and the
        last at which it must be. Without weight, the tilt alone decides."""
        is_weightless = self.weights.numerators == 0
        highs = (self.savings >= 0).sum(axis=1)[self.costs.positions]
        lows = (self.savings > 0).sum(axis=1)[self.costs.positions]
        return self.nodes.stakes(
            np.where(is_weightless, self.top, highs), np.where(is_weightless, 0, lows)
        )


@dataclass(frozen=True, eq=False)
class _Solution:
    positions: Array
    flow: Callable[[], Flow]


@dataclass(frozen=True, eq=False)
class Classification:
    """The two extreme optima. Every optimum lies between them; not all between are optimal."""

    least: Array
    greatest: Array
    total_loss: Fraction
    _problem: _Problem = field(repr=False)
    _solutions: tuple[_Solution, ...] = field(repr=False)

    @cached_property
    def certificate(self) -> ClassificationCertificate:
        """A proof that both are optimal and extreme, for `verifier.check_certificate`."""
        nodes = self._problem.nodes
        costs = self._problem.costs
        least, greatest = self._solutions
        flows = on_threads(
            lambda side: nodes.flow_on_rows(side.flow()), self._solutions, nodes.size
        )
        return ClassificationCertificate(
            points=nodes.points,
            classes=costs.classes,
            labels=costs.positions,
            weights=self._problem.weights,
            costs=costs.table,
            least=least.positions,
            greatest=greatest.positions,
            total_loss=self.total_loss,
            least_flow=flows[0],
            greatest_flow=flows[1],
        )


def isotonic_classification(
    X: Preorder | Numbers,
    y: Numbers,
    loss: str | Loss | Numbers = "absolute",
    weights: Numbers | None = None,
) -> Classification:
    """The least and the greatest monotone labelling of least total loss (15).

    `loss` is "absolute", "squared", "zero-one" or "linear:ALPHA", acting on the labels' values;
    or a `Loss` or any square matrix, with labels from 1 to K unless it names its classes.

    >>> fit = isotonic_classification([1, 2, 3], [2, 1, 3])
    >>> fit.least.tolist(), fit.greatest.tolist(), fit.total_loss
    ([1, 1, 3], [2, 2, 3], Fraction(1, 1))
    """
    points = read_points(X)
    costs = read_costs(exact_column(y, "y", points.size), loss)
    problem = _Problem(Nodes.merge(points), costs, weight_column(weights, points.size))
    if problem.is_convex:
        solve = partial(
            _by_thresholds, problem, problem.nodes.order.cutters(lambda: problem.stakes)
        )
    else:
        solve = partial(_by_layers, problem)
    least, greatest = on_threads(solve, [LEAST, GREATEST], points.size)
    charged = costs.table.numerators[costs.positions, least.positions]
    total = with_headroom(weighted(charged, problem.weights.numerators), points.size).sum()
    total_loss = Fraction(int(total), costs.table.denominator * problem.weights.denominator)
    labels = _label_values(costs.classes)
    return Classification(
        labels[least.positions], labels[greatest.positions], total_loss, problem, (least, greatest)
    )


def _label_values(classes: Ratios) -> Array:
    """Whole labels as integers, and others as floats if that changes none of them."""
    if classes.denominator == 1:
        return classes.numerators
    exact = np.array(classes.fractions(), dtype=object)
    if magnitude(classes.numerators) // classes.denominator < 1 << 53:
        rounded = exact.astype(np.float64)
        if (rounded == exact).all():
            return rounded
    return exact


def _by_thresholds(problem: _Problem, cutters: Cutters, side: int) -> _Solution:
    """With convex rows, each threshold is a cut of its own, and the cuts are nested. So positions
    are found one binary digit at a time, by cutting each set of nodes that agree so far."""
    nodes = problem.nodes
    digits = problem.top.bit_length()
    cutting = cutters(lambda: problem.stakes, nodes.size * digits * STEPS_PER_NODE)
    positions = np.where(cutting.is_contested, 0, problem.stakes.highs).astype(np.int16)
    for digit in reversed(range(digits)):
        members, cut = _cut_levels(problem, cutting, side, positions, 1 << digit)
        positions[members[cut.chosen]] += 1 << digit

    def flow() -> Flow:
        """No part of a level set gains by going one position down, or one up."""
        is_spelt_out = len(nodes.of_row) * problem.top <= MOST_SPELT_OUT
        if is_spelt_out and not problem.is_convex_in_positions:
            return _by_layers(problem, side).flow()
        parts = []
        for rise in (0, 1) if problem.top else ():
            arcs = flow_of(_cut_levels(problem, cutting, side, positions, rise)[1])
            layers = positions[arcs.lower].astype(np.int64) + rise - 1
            parts.append(_in_layers(arcs, layers, nodes.size))
            if is_spelt_out:
                for layer in range(problem.top):
                    is_beyond = layer > layers if rise else layer < layers
                    parts.append(_in_layers(arcs[is_beyond], np.int64(layer), nodes.size))
        return Flow.joined(parts)

    return _Solution(nodes.spread(positions).astype(np.int64), flow)


def _cut_levels(
    problem: _Problem, cutting: Cutting, side: int, positions: Array, rise: int
) -> tuple[Array, Cut]:
    """Cut each set of contested nodes of one position, at the threshold that is `rise` over it, if
    there is one. Returns the nodes in the order that the cut has them."""
    nodes = problem.nodes
    thresholds = positions + rise
    contested = np.flatnonzero(cutting.is_contested)
    ordered = contested[np.argsort(thresholds[contested], kind="stable")]
    bounds = np.searchsorted(thresholds[ordered], np.arange(1, problem.top + 2))
    members = ordered[bounds[0] : bounds[-1]]
    spans = np.column_stack([bounds[:-1], bounds[1:]])[np.diff(bounds) > 0] - bounds[0]
    rows = np.flatnonzero(nodes.spread(cutting.is_contested))
    gains = problem.gains(rows, thresholds[nodes.of_row[rows]].clip(1, problem.top), side)
    return members, cut_blocks(cutting.cutter, members, spans, gains[members])


def _in_layers(arcs: Flow, layers: Array | np.int64, size: int) -> Flow:
    return Flow(arcs.lower + layers * size, arcs.upper + layers * size, arcs.amounts)


def _by_layers(problem: _Problem, side: int) -> _Solution:
    """Any other loss: all of (17) as one cut, with a layer of nodes for each threshold."""
    nodes = problem.nodes
    layers = problem.top
    size = layers * nodes.size
    if size > MAX_LAYERED_NODES:
        raise InputError(
            f"a loss whose rows are not convex needs rows × classes = {size:,} nodes, "
            f"past the limit of {MAX_LAYERED_NODES:,}"
        )
    rows = np.arange(len(nodes.of_row))
    gains = [problem.gains(rows, layer + 1, side) for layer in range(layers)]
    chosen, flow = best_upper_set(nodes.layered(layers), np.concatenate(gains))
    return _Solution(chosen.reshape(layers, -1).sum(axis=0)[nodes.of_row], lambda: flow)
