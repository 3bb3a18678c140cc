"""A learning curve estimated from random training sets, with a bound on the error if there is one.

The bound is Hoeffding's. One from the observed spread would miss the rare samples that make curves
rise.
"""

import math
import statistics
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from verifier.core.errors import InputError
from verifier.core.time_limit import seconds_left
from verifier.learning.problem import Problem

CONFIDENCE = 0.99
_MOST_SIZES = 40


@dataclass(frozen=True)
class Estimate:
    means: dict[int, float]
    # `None` if the loss has no known range.
    intervals: dict[int, tuple[float, float]] | None

    @property
    def rises(self) -> list[int]:
        """The sizes after which the curve is clearly higher than it has been."""
        if self.intervals is None:
            return []
        rises = []
        lowest_top = math.inf
        for size, later in pairwise(self.means):
            lowest_top = min(lowest_top, self.intervals[size][1])
            if self.intervals[later][0] > lowest_top and self.means[later] > self.means[size]:
                rises.append(size)
        return rises

    @property
    def largest_hidden_rise(self) -> float:
        if self.intervals is None:
            return math.inf
        return max(0, *(later[1] - span[0] for span, later in pairwise(self.intervals.values())))


def estimate(problem: Problem, sizes: range, samples: int, seed: int) -> Estimate:
    rng = np.random.default_rng(seed)
    try:
        means = {size: _mean_risk(problem, size, samples, rng) for size in _chosen(sizes)}
        if problem.learner.loss_range is None:
            return Estimate(means, None)
        least, greatest = map(float, problem.learner.loss_range)
    except OverflowError:
        raise InputError("the losses are too large for the floats of an estimate") from None
    # Each interval may miss on two sides, and all of them must hold at once.
    miss = (1 - CONFIDENCE) / (2 * len(means))
    error = (greatest - least) * math.sqrt(math.log(1 / miss) / (2 * samples))
    intervals = {
        size: (max(least, mean - error), min(greatest, mean + error))
        for size, mean in means.items()
    }
    return Estimate(means, intervals)


def _chosen(sizes: range) -> list[int]:
    if len(sizes) <= _MOST_SIZES:
        return list(sizes)
    spread = np.geomspace(max(1, sizes[0]), sizes[-1], _MOST_SIZES)
    return sorted({sizes[0], *spread.round().astype(int).tolist()})


def _mean_risk(problem: Problem, size: int, samples: int, rng: np.random.Generator) -> float:
    chances = np.array(problem.chances, dtype=float)
    risks = []
    for _ in range(samples):
        seconds_left()
        sample = rng.choice(len(chances), size, p=chances).tolist()
        losses = problem.learner.losses(sample, problem.atoms)
        risks.append(float(np.array(losses, dtype=float) @ chances))
    return statistics.fmean(risks)
