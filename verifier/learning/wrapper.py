"""G, R, U and M of Bousquet et al. Labels run from 0 to k-1, and the loss is 0-1.

A hypothesis maps an array of inputs to an array of labels.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np

from verifier.core.exact import Array
from verifier.learning.constants import Constants, block_sizes

type Hypothesis = Callable[[Array], Array]
type BaseLearner = Callable[[Array, Array], Hypothesis]


def shift_errors(hypothesis: Hypothesis, X: Array, y: Array, classes: int) -> Array:
    """How many examples each of the k cyclic shifts of the hypothesis gets wrong."""
    right = np.bincount((y - hypothesis(X)) % classes, minlength=classes) if len(y) else 0
    return np.broadcast_to(len(y) - right, classes)


def randomised_erm(hypothesis: Hypothesis, X: Array, y: Array, classes: int) -> list[Fraction]:
    """G: the probability of each shift, uniform over those with the fewest errors."""
    errors = shift_errors(hypothesis, X, y, classes)
    best = (errors == errors.min()).tolist()
    return [Fraction(is_best, sum(best)) for is_best in best]


def regularised(hypothesis: Hypothesis, X: Array, y: Array, classes: int) -> list[Fraction]:
    """R: G, but with probability η = 1/(2√n) a uniformly random shift. M uses only square n."""
    root = math.isqrt(len(y))
    if root**2 != len(y):
        raise ValueError("η is rational only if the number of examples is a square")
    eta = Fraction(1, 2 * root) if root else Fraction(1)
    return [(1 - eta) * p + eta / classes for p in randomised_erm(hypothesis, X, y, classes)]


def update(
    current: Hypothesis, candidate: Hypothesis, X: Array, y: Array, constants: Constants
) -> Hypothesis:
    """U: the candidate, if its best shift beats the current one's by at least ε."""
    kept, offered = (shift_errors(h, X, y, constants.classes).min() for h in (current, candidate))
    return current if kept < offered + constants.margin(len(y)) else candidate


@dataclass(frozen=True)
class Output:
    """M returns `hypothesis` shifted by j with probability `shifts[j]`."""

    hypothesis: Hypothesis
    shifts: list[Fraction]
    switches: int


def monotone(base: BaseLearner, X: Array, y: Array, constants: Constants) -> Output:
    """M, on examples that are independent and in random order."""
    ends = list(accumulate(block_sizes(len(y)))) or [0, min(1, len(y))]
    current = base(X[:0], y[:0])
    switches = 0
    for start, end in pairwise(ends[:-1]):
        if constants.margin(end - start) <= end - start:  # otherwise no candidate could win
            chosen = update(
                current, base(X[:start], y[:start]), X[start:end], y[start:end], constants
            )
            if chosen is not current:
                switches += 1
            current = chosen
    last = slice(*ends[-2:])
    return Output(current, regularised(current, X[last], y[last], constants.classes), switches)
