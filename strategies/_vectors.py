"""Upper sets and monotone vectors of a given order."""

from collections.abc import Sequence

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from verifier.core.order import Preorder, members


def lifted(order: Preorder, values: Sequence[int]) -> tuple[int, ...]:
    """The least monotone vector that is nowhere under `values`."""
    return tuple(max(values[point] for point in members(below)) for below in order.below)


def monotone_vectors(
    order: Preorder, *, min_value: int = 1, max_value: int = 4
) -> st.SearchStrategy[tuple[int, ...]]:
    """Integer vectors that never fall along `order`."""
    if not isinstance(order, Preorder):
        raise InvalidArgument(f"order={order!r} must be a Poset or a Preorder")
    values = st.tuples(*[st.integers(min_value, max_value)] * order.size)
    # Lifting alone would leave most of a tall order at the top value, so lower as often.
    upside_down = Preorder(order.size, order.edges[:, ::-1])

    def settle(lower_them: bool, drawn: tuple[int, ...]) -> tuple[int, ...]:
        if lower_them:
            return tuple(-value for value in lifted(upside_down, [-value for value in drawn]))
        return lifted(order, drawn)

    return st.builds(settle, st.booleans(), values)


def upper_sets(order: Preorder) -> st.SearchStrategy[frozenset[int]]:
    """Sets that hold, with each point, every point that dominates it."""
    indicators = monotone_vectors(order, min_value=0, max_value=1)
    return indicators.map(lambda bits: frozenset(at for at, bit in enumerate(bits) if bit))
