"""The exact expected losses of G, R, U and M on a finite distribution.

A hypothesis appears as its offsets: at each atom, the shift that would make it right.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
import sympy

from verifier.core.counts import weight_by_key
from verifier.core.exact import Array
from verifier.learning.constants import Constants, block_sizes
from verifier.learning.erm_curve import erm_risks
from verifier.learning.learners import ERM

type Offsets = tuple[int, ...]
type Counts = tuple[int, ...]


def accuracies(offsets: Offsets, masses: Sequence[int], classes: int) -> tuple[Fraction, ...]:
    """The probability that each shift is right."""
    pairs = list(zip(offsets, masses, strict=True))
    return tuple(
        Fraction(sum(m for at, m in pairs if at == shift), sum(masses)) for shift in range(classes)
    )


@cache
def erm_loss(chances: tuple[Fraction, ...], size: int, ties: str = "uniform") -> Fraction:
    """LG_n, from the shifts' accuracies."""
    rising = tuple(sorted(chances))
    if ties == "uniform" and chances != rising:  # the order is then of no account, so share the sum
        return erm_loss(rising, size)
    erm = ERM(1 - np.eye(len(chances), dtype=int), ties)
    return erm_risks(erm, chances, range(size, size + 1))[0]


@cache
def regularised_loss(chances: tuple[Fraction, ...], size: int) -> sympy.Expr:
    """LR_n, as a sympy number."""
    constants = Constants(len(chances))
    eta = constants.eta(size)
    return (1 - eta) * erm_loss(chances, size) + eta * constants.alpha


def takes_candidate(
    current: Offsets, candidate: Offsets, counts: Array, margin: int, classes: int
) -> Array:
    """For each row of counts: whether the candidate's best shift leads by at least `margin`."""

    def most_right(offsets: Offsets) -> Array:
        return np.asarray((np.eye(classes, dtype=int)[:, offsets] @ counts.T).max(axis=0))

    return most_right(candidate) - most_right(current) >= margin


@cache
def switch_chance(
    current: Offsets, candidate: Offsets, masses: Counts, size: int, margin: int, classes: int
) -> Fraction:
    """p_n: the chance that the candidate leads by at least `margin` on `size` examples."""
    cannot_lead = current == candidate or len(set(current)) == 1
    if margin > size or (cannot_lead and margin > 0):
        return Fraction(0)
    weights = weight_by_key(
        masses, size, lambda c: takes_candidate(current, candidate, c, margin, classes) * 1
    )
    return Fraction(weights[1], sum(masses) ** size)


@dataclass(frozen=True)
class CappedLearner:
    """A learner that sees only the count of each atom, and each count only up to `cap`."""

    offsets: Callable[[Counts], Offsets]
    cap: int

    def added(self, seen: Counts, more: Sequence[int]) -> Counts:
        return tuple(min(self.cap, a + b) for a, b in zip(seen, more, strict=True))

    def code(self, counts: Array) -> Array:
        """One number for each row of counts, of which `seen` gives back what the learner sees."""
        shape = (self.cap + 1,) * counts.shape[1]
        return np.asarray(np.ravel_multi_index(tuple(counts.clip(max=self.cap).T), shape))

    def seen(self, code: int, atoms: int) -> Counts:
        return tuple(map(int, np.unravel_index(code, (self.cap + 1,) * atoms)))


@cache
def base_loss(learner: CappedLearner, masses: Counts, size: int) -> Fraction:
    """The learner's own expected loss on `size` examples."""
    total = 0
    for code, weight in weight_by_key(masses, size, learner.code).items():
        offsets = learner.offsets(learner.seen(code, len(masses)))
        total += weight * sum(mass for at, mass in zip(offsets, masses, strict=True) if at)
    return Fraction(total, sum(masses) ** (size + 1))


@dataclass(frozen=True)
class Step:
    """M's expected loss from `size` examples on, and the chance that its last update switched."""

    size: int
    loss: Fraction
    switch_chance: Fraction


def wrapped_curve(
    learner: CappedLearner, masses: Counts, classes: int, margin: Callable[[int], int], up_to: int
) -> list[Step]:
    """Every step of M's curve. The current hypothesis and the next candidate depend on the same
    block, so the pair (hypothesis, counts so far) is carried, and not each on its own."""
    nothing = (0,) * len(masses)
    blocks = block_sizes(up_to)[:-1]
    start = learner.offsets(nothing)

    def loss(offsets: Offsets, size: int) -> Fraction:
        return _fraction(regularised_loss(accuracies(offsets, masses, classes), size))

    @cache
    def outcomes(current: Offsets, candidate: Offsets, at: int) -> list[tuple[bool, Counts, int]]:
        """Whether the candidate is taken, the block's capped counts, and the weight of both."""
        size = blocks[at]
        if at == len(blocks) - 1:  # no later candidate needs the counts
            whole = sum(masses) ** size
            chance = switch_chance(current, candidate, masses, size, margin(size), classes)
            taken = chance.numerator * (whole // chance.denominator)
            return [(True, nothing, taken), (False, nothing, whole - taken)]

        def key(counts: Array) -> Array:
            taken = takes_candidate(current, candidate, counts, margin(size), classes)
            return np.asarray(2 * learner.code(counts) + taken)

        return [
            (bool(code % 2), learner.seen(code // 2, len(masses)), weight)
            for code, weight in weight_by_key(masses, size, key).items()
        ]

    added = cache(learner.added)
    steps = [Step(0, Constants(classes).alpha, Fraction(0)), Step(1, loss(start, 1), Fraction(0))]
    # Weights are whole numbers, which add up to sum(masses) to the power of the examples used.
    states = Counter({(start, nothing): 1})
    for at, size in enumerate(blocks):
        following = Counter[tuple[Offsets, Counts]]()
        held = Counter[Offsets]()
        switched = 0
        for (current, seen), weight in states.items():
            candidate = learner.offsets(seen)
            for taken, more, block_weight in outcomes(current, candidate, at):
                kept = candidate if taken else current
                joint = weight * block_weight
                following[kept, added(seen, more)] += joint
                held[kept] += joint
                if kept != current:
                    switched += joint
        states = following
        if at:
            used = sum(blocks[: at + 1])
            whole = sum(masses) ** used
            total = sum(weight * loss(offsets, size) for offsets, weight in held.items())
            steps.append(Step(used + size, Fraction(total, whole), Fraction(switched, whole)))
    return steps


def _fraction(number: sympy.Rational) -> Fraction:
    return Fraction(number.p, number.q)
