"""The one form of a linear model: a weighted sum of terms, each a function of one feature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from verifier.core.exact import Array

# Values of a standardised column around which a model is used.
USUAL_LEVELS = np.array([-1.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Term:
    feature: int
    # One for each output.
    weights: Array
    # From the feature's numbers, or its codes, to the column that is weighed.
    values: Callable[[Array], Array] = np.asarray
    # The column is monotone between these. Each belongs to the side under it.
    edges: Array = field(default_factory=lambda: np.array([]))
    # Where the column is about -1, 0 and 1. Far from there a probability shows no change.
    landmarks: Array = field(default_factory=USUAL_LEVELS.copy)
    # Whether it changes between its edges.
    is_smooth: bool = True


@dataclass(frozen=True, eq=False)
class Linear:
    terms: Sequence[Term]
    output_count: int

    def terms_of(self, feature: int) -> list[Term]:
        return [term for term in self.terms if term.feature == feature]

    def edges_of(self, feature: int) -> Array:
        return np.concatenate([[], *(term.edges for term in self.terms_of(feature))])

    def share_of(self, feature: int, values: Array) -> Array:
        """What the feature adds to each output at these values."""
        shares = np.zeros((len(values), self.output_count))
        with np.errstate(all="ignore"):
            for term in self.terms_of(feature):
                shares += term.values(values)[:, None] * term.weights
        return shares

    def scores(self, rows: Array) -> Array:
        """In floats, without the constant; a column for each output."""
        features = sorted({term.feature for term in self.terms})
        return np.asarray(sum(self.share_of(feature, rows[:, feature]) for feature in features))

    def exact_scores(self, row: Sequence[float]) -> list[Fraction]:
        totals = [Fraction(0) for _ in range(self.output_count)]
        for term in self.terms:
            value = Fraction(term.values(np.array([row[term.feature]])).item())
            for output, weight in enumerate(term.weights.tolist()):
                totals[output] += Fraction(weight) * value
        return totals
