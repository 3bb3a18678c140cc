"""New leaves for one tree: the nearest that keep an order, in squares weighted by cover."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np

from verifier.audit.ensemble import Tree
from verifier.core.exact import Array
from verifier.core.order import Preorder
from verifier.solvers.regression import isotonic_regression

# A cover is a whole number of this many bits, as a share of the greatest.
_COVER_BITS = 30
# A leaf without cover weighs 1, and the others at least this. So it follows its neighbours, and
# moves them by less than a float can show.
_LEAST_COVER = 1 << 64
_MANTISSA_BITS = 53


def _weights(tree: Tree, nodes: Array) -> list[int]:
    """All are equal if the model has kept no usable cover."""
    cover = tree.cover
    if cover is None or len(cover) != len(tree.value) or not np.isfinite(cover[nodes]).all():
        return [1 for _ in nodes]
    own = cover[nodes].astype(float).clip(min=0)
    _, exponent = math.frexp(own.max())
    shares = np.ceil(np.ldexp(own, _COVER_BITS - exponent)).astype(np.int64).tolist()
    return [max(1, share * _LEAST_COVER) for share in shares]


def _isotonic(tree: Tree, targets: Sequence[Fraction], edges: Array) -> list[Fraction]:
    """With a number for each node. Those that are in no edge stay as they are."""
    fit = list(targets)
    if all(targets[lower] <= targets[upper] for lower, upper in edges.tolist()):
        return fit
    nodes, places = np.unique(edges, return_inverse=True)
    order = Preorder(len(nodes), places.reshape(-1, 2))
    solved = isotonic_regression(order, [targets[node] for node in nodes], _weights(tree, nodes))
    for node, value in zip(nodes.tolist(), solved.exact, strict=True):
        fit[node] = value
    return fit


def _changed(old: Array, new: Sequence[Fraction]) -> dict[int, float]:
    """Rounding to the nearest float may tie two values, but never reverses them."""
    rounded = enumerate(map(float, new))
    return {node: value for node, value in rounded if value != old[node]}


def refit(tree: Tree, values: Array, edges: Array) -> dict[int, float]:
    """The leaves that change, of a tree that has these values at its nodes."""
    return _changed(values, _isotonic(tree, list(map(Fraction, values.tolist())), edges))


def refit_leads(tree: Tree, by_class: Sequence[Array], edges: Array) -> list[dict[int, float]]:
    """The same for a tree with a score for each class, from the lowest up. Each score's lead over
    the one before is refitted, and each leaf keeps the mean of its scores."""
    scores = [list(map(Fraction, values.tolist())) for values in by_class]
    leads = [
        [high - low for low, high in zip(under, over, strict=True)]
        for under, over in pairwise(scores)
    ]
    fitted = [_isotonic(tree, lead, edges) for lead in leads]
    if fitted == leads:
        return [{} for _ in by_class]

    # Scores that were rounded one by one could reverse their leads. On this grid no sum is rounded.
    classes = len(by_class)
    _, exponent = math.frexp(8 * classes * float(abs(np.array(by_class)).max()))
    grid = Fraction(2) ** (exponent - _MANTISSA_BITS)
    for node in np.unique(edges).tolist():
        steps = list(accumulate((round(lead[node] / grid) for lead in fitted), initial=0))
        lowest = round((sum(own[node] for own in scores) / grid - sum(steps)) / classes)
        for own, step in zip(scores, steps, strict=True):
            own[node] = (lowest + step) * grid
    return [_changed(old, new) for old, new in zip(by_class, scores, strict=True)]
