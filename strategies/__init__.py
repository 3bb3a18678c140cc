"""Hypothesis strategies for orders, samples, losses and distributions.

Every value is built valid, without filtering, and shrinks towards the smallest example.
"""

from verifier.strategies._distributions import (
    distributions,
    dominating_pairs,
    monotone_distributions,
)
from verifier.strategies._learning import finite_distributions, hypothesis_classes
from verifier.strategies._losses import (
    alphas,
    convex_losses,
    linear_losses,
    monotone_losses,
    non_monotone_losses,
    v_shaped_losses,
)
from verifier.strategies._orders import (
    antichains,
    chains,
    dense_posets,
    grids,
    labelled_samples,
    layered_posets,
    posets,
    preorders,
    sparse_posets,
    trees,
)
from verifier.strategies._vectors import monotone_vectors, upper_sets

__all__ = [
    "alphas",
    "antichains",
    "chains",
    "convex_losses",
    "dense_posets",
    "distributions",
    "dominating_pairs",
    "finite_distributions",
    "grids",
    "hypothesis_classes",
    "labelled_samples",
    "layered_posets",
    "linear_losses",
    "monotone_distributions",
    "monotone_losses",
    "monotone_vectors",
    "non_monotone_losses",
    "posets",
    "preorders",
    "sparse_posets",
    "trees",
    "upper_sets",
    "v_shaped_losses",
]
