"""Finite distributions and hypothesis classes."""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from verifier.strategies._arguments import require_at_least, require_range


def finite_distributions[Atom: Hashable](
    atoms: Sequence[Atom], *, max_decades: int = 6
) -> st.SearchStrategy[dict[Atom, Fraction]]:
    """Exact probabilities for `atoms`. Curves tend to rise where an atom is rare, so the masses
    spread over up to `max_decades` powers of ten."""
    require_at_least("max_decades", max_decades, 0)
    if not atoms or len(set(atoms)) != len(atoms):
        raise InvalidArgument(f"atoms={atoms!r} must be distinct, and there must be some")
    mass = st.builds(
        lambda digit, power: digit * 10**power, st.integers(0, 9), st.integers(0, max_decades)
    )

    def normalised(masses: tuple[int, ...]) -> dict[Atom, Fraction]:
        masses = masses if any(masses) else (1, *masses[1:])
        return {atom: Fraction(m, sum(masses)) for atom, m in zip(atoms, masses, strict=True)}

    return st.tuples(*[mass] * len(atoms)).map(normalised)


def hypothesis_classes(
    *, min_points: int = 1, max_points: int = 3, labels: int = 2, max_size: int = 8
) -> st.SearchStrategy[tuple[tuple[int, ...], ...]]:
    """Non-empty sets of hypotheses, each a tuple of its labels, from 0, at the points."""
    require_range("points", min_points, max_points, 1)
    require_at_least("labels", labels, 1)
    require_at_least("max_size", max_size, 1)

    def on(points: int) -> st.SearchStrategy[tuple[tuple[int, ...], ...]]:
        hypotheses = st.lists(
            st.tuples(*[st.integers(0, labels - 1)] * points), min_size=1, max_size=max_size
        )
        return hypotheses.map(lambda drawn: tuple(sorted(set(drawn))))

    return st.integers(min_points, max_points).flatmap(on)
