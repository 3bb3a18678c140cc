"""Optimality certificates, as data. `verifier.certificates` checks them.

A certificate holds its whole problem, the answer, and a flow that moves each point's wish to
rise onto points that dominate it. docs/solver.md gives the argument.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from verifier.core.exact import Array, Ratios
from verifier.core.order import Points


@dataclass(frozen=True, eq=False)
class Flow:
    """Whole amounts, each sent from a node to one that dominates it."""

    lower: Array
    upper: Array
    amounts: Array

    @classmethod
    def joined(cls, parts: Sequence[Flow]) -> Self:
        empty = np.zeros(0, dtype=np.int64)
        return cls(
            np.concatenate([empty, *(part.lower for part in parts)]),
            np.concatenate([empty, *(part.upper for part in parts)]),
            np.concatenate([empty, *(part.amounts for part in parts)]),
        )

    def __getitem__(self, arcs: Array) -> Flow:
        return Flow(self.lower[arcs], self.upper[arcs], self.amounts[arcs])


@dataclass(frozen=True, eq=False)
class RegressionCertificate:
    """Row i is fitted with `sums[b] / (masses[b] * targets.denominator)`, for b = `blocks[i]`.

    The flow's nodes are rows. Within block b it is scaled by `masses[b]`.
    """

    points: Points
    targets: Ratios
    weights: Ratios
    blocks: Array
    sums: Array
    masses: Array
    flow: Flow


@dataclass(frozen=True, eq=False)
class ClassificationCertificate:
    """`labels`, `least` and `greatest` are positions in `classes`, counted from 0.

    Node `(t - 1) * rows + i` of a flow stands for "row i has at least position t".
    """

    points: Points
    classes: Ratios
    labels: Array
    weights: Ratios
    costs: Ratios
    least: Array
    greatest: Array
    total_loss: Fraction
    least_flow: Flow
    greatest_flow: Flow


type Certificate = RegressionCertificate | ClassificationCertificate
