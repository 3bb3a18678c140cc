"""From a raw score to what a model's users see, such as a probability. No link ever falls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from verifier.core.exact import Array

PREDICTION = "prediction"
PROBABILITY = "probability"


@dataclass(frozen=True)
class Link:
    name: str
    function: Callable[[Array], Array]
    # What is added to each sum first.
    intercepts: Sequence[float] = (0.0,)

    def __call__(self, sums: Array) -> Array:
        with np.errstate(over="ignore"):
            return self.function(sums + self.intercepts)


def identity(intercepts: Sequence[float] = (0.0,)) -> Link:
    return Link(PREDICTION, np.asarray, intercepts)


def exponential(intercepts: Sequence[float] = (0.0,)) -> Link:
    return Link(PREDICTION, np.exp, intercepts)


def logistic(intercepts: Sequence[float] = (0.0,), slope: float = 1.0) -> Link:
    return Link(PROBABILITY, lambda scores: 1 / (1 + np.exp(-slope * scores)), intercepts)
