"""The expected loss in floats, with its derivatives, as Newton's method needs them.

A step on the simplex is relative: δ takes q to q·(1 + δ), scaled to add up to 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from verifier.core.exact import Array
from verifier.losses.training.floats import FloatLoss
from verifier.losses.training.kinds import On
from verifier.losses.training.problem import Problem
from verifier.losses.training.terms import Terms

# From class distributions, predictions and a blur to expected losses.
type Risk = Callable[[Array, Array, float], Array]

_FINE_STEP = 1e-4
# A function of the user's may compute in single precision.
_COARSE_STEP = 1e-2


@dataclass(frozen=True)
class Objective:
    problem: Problem
    # The part whose derivatives are known, and the part of which only values are.
    curves: FloatLoss | None
    rest: Risk | None

    @classmethod
    def of(cls, terms: Terms) -> Self:
        loss = FloatLoss(terms)
        return cls(terms.problem, loss, loss.of_joint_terms if terms.has_joint_terms else None)

    @property
    def is_black_box(self) -> bool:
        return self.curves is None

    @property
    def is_on_simplex(self) -> bool:
        return self.problem.on is On.PROBABILITIES

    def risks(self, chances: Array, predictions: Array, blur: float = 0) -> Array:
        """`predictions` has several for each distribution. What has no value counts as infinite."""
        parts = [self.curves.of_curves if self.curves else None, self.rest]
        with np.errstate(all="ignore"):
            total = sum(part(chances[:, None], predictions, blur) for part in parts if part)
        return np.where(np.isnan(total), np.inf, total)

    def moved(self, predictions: Array, steps: Array) -> Array:
        moved: Array = predictions * (1 + steps) if self.is_on_simplex else predictions + steps
        if self.is_on_simplex:
            moved /= moved.sum(axis=-1, keepdims=True)
        return moved

    def derivatives(self, chances: Array, predictions: Array, blur: float) -> tuple[Array, Array]:
        """The gradient and the Hessian, with respect to a step."""
        count, size = predictions.shape
        gradient = np.zeros((count, size))
        hessian = np.zeros((count, size, size))
        with np.errstate(all="ignore"):
            if self.curves is not None:
                vectors = self.curves.vectors
                slopes, bends = self.curves.slopes_and_bends(chances, predictions, blur)
                scale = predictions if self.is_on_simplex else np.ones_like(predictions)
                gradient += scale * (slopes @ vectors + chances @ self.curves.linear)
                scaled = vectors * scale[:, None]
                hessian += scaled.transpose(0, 2, 1) @ (bends[..., None] * scaled)
            if self.rest is not None:
                more_gradient, more_hessian = self._differences(
                    self.rest, chances, predictions, blur
                )
                gradient += more_gradient
                hessian += more_hessian
        return _finite(gradient), _finite(hessian)

    def _differences(
        self, risk: Risk, chances: Array, predictions: Array, blur: float
    ) -> tuple[Array, Array]:
        """Of a black box, whose calls are slow, only the diagonal of the Hessian."""
        size = predictions.shape[1]
        width = _COARSE_STEP if self.is_black_box else _FINE_STEP
        pairs = [] if self.is_black_box else list(combinations(range(size), 2))
        first, second = np.array(pairs, int).reshape(-1, 2).T
        axes = width * np.eye(size)
        steps = np.concatenate([np.zeros((1, size)), axes, -axes, axes[first] + axes[second]])
        values = risk(chances[:, None], self.moved(predictions[:, None], steps), blur)
        _, ahead, behind, across = np.split(values - values[:, :1], [1, size + 1, 2 * size + 1], 1)
        hessian = (ahead + behind)[..., None] * np.eye(size)
        hessian[:, first, second] = across - ahead[:, first] - ahead[:, second]
        hessian[:, second, first] = hessian[:, first, second]
        return (ahead - behind) / (2 * width), hessian / width**2


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0)
