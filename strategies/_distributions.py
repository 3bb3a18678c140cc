"""Distributions over classes, alone and in stochastic order."""

from itertools import pairwise

from hypothesis import strategies as st

from verifier.core.distribution import Conditionals, Distribution
from verifier.core.order import Poset, Preorder
from verifier.strategies._arguments import class_counts, require_at_least
from verifier.strategies._orders import posets
from verifier.strategies._vectors import monotone_vectors


def monotone_distributions(
    order: Preorder | st.SearchStrategy[Preorder] | None = None,
    *,
    min_classes: int = 2,
    max_classes: int = 4,
    max_denominator: int = 24,
) -> st.SearchStrategy[Conditionals]:
    """A class distribution at each point, monotonically constrained in the sense of (6).

    `order` is an order, or a strategy for one; the default is `posets()`.
    """
    counts = class_counts(min_classes, max_classes, least=1)
    require_at_least("max_denominator", max_denominator, 1)
    if order is None:
        order = posets()
    orders = st.just(order) if isinstance(order, Preorder) else order
    return _monotone_distributions(orders, counts, max_denominator)


@st.composite
def _monotone_distributions(
    draw: st.DrawFn,
    orders: st.SearchStrategy[Preorder],
    counts: st.SearchStrategy[int],
    max_denominator: int,
) -> Conditionals:
    order = draw(orders)
    classes = draw(counts)
    total = draw(st.integers(1, max_denominator))
    vectors = monotone_vectors(order, min_value=0, max_value=total)
    tails = [draw(vectors) for _ in range(classes - 1)]
    # Sorting at each point nests the tails, and order statistics of monotone vectors are monotone.
    cuts = ([0, *sorted(tail[point] for tail in tails), total] for point in range(order.size))
    masses = ([high - low for low, high in pairwise(row)][::-1] for row in cuts)
    return Conditionals(order, map(Distribution.from_counts, masses))


def distributions(
    *, min_classes: int = 2, max_classes: int = 5, max_denominator: int = 24
) -> st.SearchStrategy[Distribution]:
    """Distributions with exact probabilities; zeros are common."""
    return monotone_distributions(
        Poset(1), min_classes=min_classes, max_classes=max_classes, max_denominator=max_denominator
    ).map(lambda drawn: drawn.distributions[0])


def dominating_pairs(
    *, min_classes: int = 2, max_classes: int = 5, max_denominator: int = 24
) -> st.SearchStrategy[tuple[Distribution, Distribution]]:
    """Pairs `(lower, upper)` in which `upper` stochastically dominates `lower`."""
    return monotone_distributions(
        Poset.chain(2),
        min_classes=min_classes,
        max_classes=max_classes,
        max_denominator=max_denominator,
    ).map(lambda drawn: (drawn.distributions[0], drawn.distributions[1]))
