"""The search, in floats, for class distributions at which a statement seems to fail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from verifier.core.distribution import Distribution
from verifier.core.exact import Array
from verifier.losses.training.float_labels import TIE, heights, labels_and_margins
from verifier.losses.training.kinds import Question
from verifier.losses.training.newton import FINE, ROUGH, minimisers
from verifier.losses.training.objective import Objective

# One distribution, or a lower and an upper one.
type Suspect = Sequence[Distribution]

# A smaller failure may be an error of the minimiser, or of a rounded number in the loss.
_CLEAR = 2e-4
_CLEAR_IN_A_BLACK_BOX = 5e-3
_CLEAR_REGRET = 1e-5
_COMFORTABLE = 1e-2
_CHAINS = 48
_CHAIN_LENGTH = 5
_SEGMENTS = 60
_HALVINGS = 9
_CROSSINGS = 300
_TOTALS = (5, 7, 9, 11, 13, 19)
_PRIMES = (23, 47, 101, 1009)
_DENOMINATORS = sorted([*range(2, 21), 25, 30, 40, 50, 100, 200, 500, 1000, 10_000, *_PRIMES])
# Scores are compared through this, so that two which are both nearly infinite count as equal.
_LARGEST_SCORE = 10


@dataclass(frozen=True)
class Cases:
    """Distributions with their minimisers. For a question about pairs, two of each to a case."""

    chances: Array
    predictions: Array

    def __getitem__(self, index: Array) -> Cases:
        return Cases(self.chances[index], self.predictions[index])


class Search:
    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.problem = objective.problem
        is_slow = objective.rest is not None and self.problem.classes > 8
        self._share = 1 / 4 if objective.is_black_box or is_slow else 1
        self._clear = _CLEAR_IN_A_BLACK_BOX if objective.is_black_box else _CLEAR
        # For each question, how many cases have been tried.
        self.tried = dict.fromkeys(Question, 0)

    def solved(self, chances: Array, precision: float = ROUGH) -> Cases:
        flat = chances.reshape(-1, self.problem.classes)
        found = minimisers(self.objective, flat, precision)
        return Cases(chances, found.reshape(*chances.shape[:-1], self.problem.size))

    def labels(self, predictions: Array) -> tuple[Array, Array]:
        return labels_and_margins(self.problem.rule, self.problem.classes, predictions)

    def suspects(self, question: Question) -> Iterator[Suspect]:
        """The simplest that fail by a good margin, then the worst; with small denominators."""
        for cases in self._rounds(question):
            self.tried[question] += len(cases.chances)
            failures = self.failures(question, cases)
            failing = np.flatnonzero(failures > self._clear)
            is_slight = failures[failing] < _COMFORTABLE
            spread = (cases.chances[failing] > 0).sum(axis=(1, 2))
            # Where every class is possible, a minimiser is most often the only one.
            simplest = failing[np.lexsort((spread, is_slight))][:2]
            widest = failing[np.lexsort((-failures[failing], -spread))][:1]
            worst = failing[np.argsort(-failures[failing])][:1]
            for at in dict.fromkeys([*simplest, *worst, *widest]):
                yield from self.simplified(question, cases.chances[at])

    def simplified(self, question: Question, chances: Array) -> Iterator[Suspect]:
        """Rounding the partial sums keeps a pair in order."""
        totals = np.array(_DENOMINATORS)[:, None, None]
        counts = np.diff(np.rint(chances.cumsum(axis=-1) * totals + 1e-9), prepend=0).astype(int)
        failures = self.failures(question, self.solved(counts / totals, FINE))
        wanted = max(self._clear, min(_COMFORTABLE, failures.max() / 2))
        fitting = np.flatnonzero(failures > wanted)
        # The smallest denominators invite ties that the floats do not show.
        without_ties = fitting[np.isin(totals.flat[fitting], _PRIMES)]
        for at in dict.fromkeys([*fitting[:1], *without_ties[:1]]):
            yield [Distribution.from_counts(side) for side in counts[at].tolist()]

    def failures(self, question: Question, cases: Cases) -> Array:
        """By how much each case fails; not positive if it does not."""
        predictions = cases.predictions
        if question.is_about_labels:
            labels, margins = self.labels(predictions)
            # A kink can hold a minimiser on a border. Such a case counts, but after all others.
            margins = np.where(margins < TIE, 1.5 * self._clear, margins)
            if question is Question.MONOTONE:
                return np.where(labels[:, 1] < labels[:, 0], margins.min(axis=1), 0)
            return np.where(
                self._misses_the_task(cases.chances[:, 0], labels[:, 0]), margins[:, 0], 0
            )
        if self.objective.is_on_simplex:
            levels = heights(predictions)
        else:
            shift = 0 if self.problem.size > 1 else self.problem.classes / 2
            levels = np.clip(predictions - shift, -_LARGEST_SCORE - shift, _LARGEST_SCORE + shift)
        is_of_one = question is Question.ORDERED
        wrong_steps = np.diff(levels[:, 0]) if is_of_one else levels[:, 0] - levels[:, 1]
        worst: Array = wrong_steps.max(axis=1, initial=0)
        return worst

    def _misses_the_task(self, chances: Array, labels: Array) -> Array:
        assert self.problem.task is not None
        costs = np.array(self.problem.task.rows, float)
        risks = chances @ costs
        regrets = risks[np.arange(len(labels)), labels - 1] - risks.min(axis=1)
        misses: Array = regrets > _CLEAR_REGRET * np.abs(costs).max()
        return misses

    def _rounds(self, question: Question) -> Iterator[Cases]:
        points = self.points
        if question.is_about_pairs:
            levels = heights(points.chances)
            is_below = (levels[:, None] <= levels + 1e-12).all(axis=-1)
            yield points[np.argwhere(is_below & ~is_below.T)]
        else:
            yield points[np.arange(len(points.chances))[:, None]]
        if question.is_about_labels and len(self._crossings.chances):
            crossings = self._crossings
            if question.is_about_pairs:
                yield crossings
            else:
                chances = np.concatenate(crossings.chances)
                yield Cases(chances[:, None], np.concatenate(crossings.predictions)[:, None])

    @cached_property
    def points(self) -> Cases:
        """A grid on the first three classes, and rising chains among all."""
        classes = self.problem.classes
        random = np.random.default_rng(0)
        total = 11 if self._share == 1 else 7
        cuts = combinations_with_replacement(range(total + 1), min(classes, 3) - 1)
        grid = np.diff([[0, *cut, total] for cut in cuts])
        chains = [_chain(classes, random) for _ in range(int(_CHAINS * self._share))]
        counts = np.concatenate([np.pad(grid, [(0, 0), (0, classes - grid.shape[1])]), *chains])
        return self.solved(np.unique(counts / counts.sum(axis=1, keepdims=True), axis=0))

    @cached_property
    def _crossings(self) -> Cases:
        """Short upward moves through the borders between labels, where a slight failure shows."""
        random = np.random.default_rng(1)
        borders = self._borders(random)
        movable = np.argwhere(np.minimum(borders[:, :-1], borders[:, 1:]) > 1e-3)
        rows, sources = random.permutation(movable)[: int(_CROSSINGS * self._share**2)].T
        room = np.minimum(borders[rows, sources], borders[rows, sources + 1])
        amounts = room * random.choice([1, 1, 0.3, 0.05], len(rows))
        unit = np.eye(self.problem.classes)
        moves = amounts[:, None] * (unit[sources + 1] - unit[sources])
        return self.solved(np.stack([borders[rows] - moves, borders[rows] + moves], axis=1))

    def _borders(self, random: np.random.Generator) -> Array:
        labels, _ = self.labels(self.points.predictions)
        pairs = np.argwhere(labels[:, None] < labels)
        chosen = random.permutation(pairs)[: int(_SEGMENTS * self._share**2)]
        low, high = np.moveaxis(self.points.chances[chosen], 1, 0)
        for _ in range(_HALVINGS if len(chosen) else 0):
            middle = (low + high) / 2
            found, _ = self.labels(self.solved(middle).predictions)
            is_low = (found <= labels[chosen[:, 0]])[:, None]
            low = np.where(is_low, middle, low)
            high = np.where(is_low, high, middle)
        borders: Array = (low + high) / 2
        return borders


def _chain(classes: int, random: np.random.Generator) -> Array:
    """Counts on a few classes or on all, each row with some moved up from the row before."""
    size = min(classes, int(random.choice([3, 4, 5, classes])))
    start = random.integers(classes - size + 1)
    support = np.arange(start, start + size)
    if random.random() >= 0.5:
        support = np.sort(random.choice(classes, size, replace=False))
    counts = np.zeros(classes, int)
    total = max(int(random.choice(_TOTALS)), size + 1)
    counts[support] = random.multinomial(total, random.dirichlet(np.full(size, 2)))
    rows = [counts.copy()]
    for at in random.integers(size - 1, size=_CHAIN_LENGTH - 1):
        amount = min(counts[support[at]], random.integers(1, 4))
        counts[support[at]] -= amount
        counts[support[at + 1]] += amount
        rows.append(counts.copy())
    return np.array(rows)
