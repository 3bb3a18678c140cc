"""A loss given as a Python function, of which only values are known."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.time_limit import seconds_left
from verifier.losses.training.domain import sinking_rays, trial_points, unbounded, undefined
from verifier.losses.training.kinds import On
from verifier.losses.training.problem import Problem

# It is given a class and a prediction, which is an array, or one number for a loss on one score.
type UserLoss = Callable[..., object]

_TRIAL_POINTS = 24
_NOISE_POINTS = 21
_NOISE_REACH = 0.03


@dataclass(frozen=True)
class BlackBox:
    function: UserLoss
    problem: Problem
    # The number by which the function knows the lowest class.
    first_class: int = 1

    @classmethod
    def of(cls, function: UserLoss, problem: Problem) -> Self:
        """It has a value, and always the same, at each of some trial points."""
        box = cls(function, problem)
        if box._counts_from_zero():
            box = replace(box, first_class=0)
        points = trial_points(problem, _TRIAL_POINTS)[: _TRIAL_POINTS * 3 // 4]
        values = box.losses(np.array(points, float))
        for at, y in np.argwhere(np.isnan(values)):
            raise undefined(problem, y + 1, points[at], "it gives nan")
        if not np.allclose(values, box.losses(np.array(points, float)), rtol=1e-6, atol=0):
            raise InputError("the loss gives different values for the same class and prediction")
        return box

    def _counts_from_zero(self) -> bool:
        """Whether it works with the classes 0 to K - 1, and either fails with 1 to K, or only then
        scores the plainest prediction of each class best."""
        plain = self._plain_predictions()

        def favourites(first_class: int) -> list[int] | None:
            try:
                table = replace(self, first_class=first_class).losses(plain)
            except InputError:
                return None
            return [int(at) for at in table.argmin(axis=0)]

        from_one = favourites(1)
        each_its_own = list(range(self.problem.classes))
        if from_one == each_its_own:
            return False
        from_zero = favourites(0)
        return from_zero is not None and (from_one is None or from_zero == each_its_own)

    def _plain_predictions(self) -> Array:
        classes = self.problem.classes
        if self.problem.on is On.PROBABILITIES:
            return 0.9 * np.eye(classes) + 0.1 / classes
        if self.problem.on is On.THRESHOLDS:
            return 2 * np.tri(classes, classes - 1, -1) - 1
        return np.arange(1.0, classes + 1)[:, None]

    def check_bounded(self) -> None:
        def finite_losses(points: Array) -> Array:
            """Far out, a function may overflow or refuse."""
            try:
                values = self.losses(points)
            except InputError:
                values = np.full((len(points), self.problem.classes), np.nan)
            return np.where(np.isfinite(values), values, np.nan)

        for y, end in sinking_rays(self.problem, finite_losses):
            raise unbounded(self.problem, y, end)

    def noise(self, chances: Array, prediction: Array) -> float:
        """How far the expected loss strays from a smooth curve near a prediction, by rounding."""
        steps = np.linspace(-_NOISE_REACH, _NOISE_REACH, _NOISE_POINTS)
        near = prediction * (1 + np.outer(steps, np.cos(np.arange(len(prediction)) * 2.5)))
        risks = self.risks(chances, near / near.sum(axis=1, keepdims=True), 0)
        if not np.isfinite(risks).all():
            return math.inf
        return float(np.abs(risks - np.polyval(np.polyfit(steps, risks, 3), steps)).max())

    def call(self, y: int, prediction: Array) -> object:
        argument = prediction[0] if self.problem.on is On.SCORE else prediction.copy()
        return self.function(y - 1 + self.first_class, argument)

    def _loss(self, y: int, prediction: Array) -> float:
        try:
            value = self.call(y, prediction)
        except OverflowError:
            return math.inf
        except Exception as error:
            raise InputError(
                f"the loss raised {type(error).__name__} for the class {y} of "
                f"{self.problem.classes}: {error}"
            ) from error
        try:
            return float(value.item() if hasattr(value, "item") else value)  # type: ignore[arg-type]
        except TypeError, ValueError, RuntimeError:
            raise InputError(f"the loss must give one number, but gave {shown(value)}") from None

    def losses(self, predictions: Array) -> Array:
        """For each prediction and each true class."""
        return self.risks(np.eye(self.problem.classes), predictions[:, None], 0)

    def risks(self, chances: Array, predictions: Array, blur: float) -> Array:
        shape = np.broadcast_shapes(chances.shape[:-1], predictions.shape[:-1])
        chances = np.broadcast_to(chances, (*shape, chances.shape[-1]))
        predictions = np.broadcast_to(predictions, (*shape, predictions.shape[-1]))
        found = np.zeros(shape)
        with warnings.catch_warnings(action="ignore"):
            for at in np.ndindex(shape):
                seconds_left()
                weights = enumerate(chances[at].tolist(), 1)
                found[at] = sum(w * self._loss(y, predictions[at]) for y, w in weights if w)
        return found
