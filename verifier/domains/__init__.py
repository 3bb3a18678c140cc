"""The kinds of value that a conjecture can range over, as annotations for its parameters.

`Sample`, `Poset`, `Preorder`, `Loss`, `Distribution`, `Conditionals` and `Fraction` stand for
themselves. To a type checker each of the others is the plain type of its values.
"""

from fractions import Fraction
from typing import Annotated

from verifier.core.distribution import Conditionals, Distribution
from verifier.core.loss import Loss
from verifier.core.order import Poset, Preorder
from verifier.core.sample import Sample
from verifier.domains.distributions import DominatingPair, MonotoneChoices
from verifier.domains.labels import ClassCounts, LabelVectors, SingleLabels
from verifier.domains.losses import ConvexLosses, MonotoneLosses
from verifier.domains.numbers import Alphas, RealVectors, WeightVectors

# Strictly between 0 and 1.
Alpha = Annotated[Fraction, Alphas()]
# K itself.
Classes = Annotated[int, ClassCounts()]
# From 1 to K.
Label = Annotated[int, SingleLabels()]

MonotoneLoss = Annotated[Loss, MonotoneLosses()]
# c(y - k), with c convex.
ConvexLoss = Annotated[Loss, ConvexLosses()]
# A point that dominates another has a distribution that dominates the other's.
MonotoneConditionals = Annotated[Conditionals, MonotoneChoices()]

# These have an entry for each point of the conjecture's order, or for each class if it has none.
Labels = Annotated[tuple[int, ...], LabelVectors()]
Targets = Annotated[tuple[Fraction, ...], RealVectors()]
Weights = Annotated[tuple[Fraction, ...], WeightVectors()]

__all__ = [
    "Alpha",
    "Classes",
    "Conditionals",
    "ConvexLoss",
    "Distribution",
    "DominatingPair",
    "Fraction",
    "Label",
    "Labels",
    "Loss",
    "MonotoneConditionals",
    "MonotoneLoss",
    "Poset",
    "Preorder",
    "Sample",
    "Targets",
    "Weights",
]
