"""Upper sets and monotone vectors of a given order."""

from itertools import compress

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from verifier.core.order import Preorder


@st.composite
def _monotone_vectors(
    draw: st.DrawFn, order: Preorder, entries: st.SearchStrategy[int]
) -> tuple[int, ...]:
    # Lifting alone would leave most of a tall order at the top value, so lower as often.
    lower_them = draw(st.booleans())
    values = [draw(entries) for _ in range(order.size)]
    if lower_them:
        return tuple(min(compress(values, over)) for over in order.leq.tolist())
    return tuple(max(compress(values, under)) for under in order.leq.T.tolist())


def monotone_vectors(
    order: Preorder, *, min_value: int = 1, max_value: int = 4
) -> st.SearchStrategy[tuple[int, ...]]:
    """Integer vectors that never fall along `order`."""
    if not isinstance(order, Preorder):
        raise InvalidArgument(f"order={order!r} must be a Poset or a Preorder")
    return _monotone_vectors(order, st.integers(min_value, max_value))


def upper_sets(order: Preorder) -> st.SearchStrategy[frozenset[int]]:
    """Sets that hold, with each point, every point that dominates it."""
    indicators = monotone_vectors(order, min_value=0, max_value=1)
    return indicators.map(lambda bits: frozenset(at for at, bit in enumerate(bits) if bit))
