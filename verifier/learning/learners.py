"""Learners on a finite set of atoms. All that matters of one is its loss at each atom."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

from verifier.core.counts import count_vectors, orderings
from verifier.core.distribution import Distribution
from verifier.core.errors import InputError
from verifier.core.exact import Numbers, listed, rational, shown
from verifier.core.rounding import rounded_cells, simple_readings
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.learning.floats import FloatWatch

TIE_RULES = ("uniform", "first", "last")


# For each count vector: the loss at each atom, added up over all orderings of the sample.
type LossTable = dict[tuple[int, ...], list[Fraction]]


@dataclass(frozen=True, init=False)
class Mixture:
    """What a randomised learner returns: pairs of a hypothesis and its probability."""

    hypotheses: tuple[object, ...]
    chances: Distribution

    def __init__[Hypothesis](
        self, pairs: Mapping[Hypothesis, object] | Iterable[tuple[object, object]]
    ) -> None:
        items = list(pairs.items() if hasattr(pairs, "items") else pairs)
        object.__setattr__(self, "hypotheses", tuple(hypothesis for hypothesis, _ in items))
        object.__setattr__(self, "chances", Distribution([chance for _, chance in items]))


@dataclass(frozen=True)
class Learner:
    """`fit` maps a tuple of atoms to a hypothesis or a `Mixture`; `loss` maps a hypothesis and an
    atom to a number. `fit` must have no randomness of its own.

    With `ignores_order`, the caller promises that only the counts of the atoms matter, and `fit`
    sees one ordering of each sample in place of all of them.
    """

    # The types of atoms and hypotheses are the caller's own. They only pass between these two.
    fit: Callable[[tuple[Any, ...]], object]
    loss: Callable[[Any, Any], object]
    ignores_order: bool = False
    name: str = "the given learner"
    first_size: int = 1
    # The least and the greatest loss that any hypothesis can have, if they are known.
    loss_range: tuple[Fraction, Fraction] | None = None

    def losses(
        self, sample: Sequence[int], atoms: Sequence[object], floats: FloatWatch | None = None
    ) -> list[Fraction]:
        """The expected loss at each atom, after training on the atoms with these numbers."""

        def loss(hypothesis: object, atom: object) -> Fraction:
            value = self.loss(hypothesis, atom)
            exact = rational(value, "a loss")
            if floats is not None:
                floats.see(hypothesis, value)
            if self.loss_range and not self.loss_range[0] <= exact <= self.loss_range[1]:
                raise InputError(f"a loss is {shown(value)}, which is outside the loss range")
            return exact

        output = self.fit(tuple(atoms[at] for at in sample))
        if not isinstance(output, Mixture):
            return [loss(output, atom) for atom in atoms]
        parts = list(zip(output.hypotheses, output.chances.probabilities, strict=True))
        return [sum((p * loss(h, atom) for h, p in parts), Fraction(0)) for atom in atoms]

    def fits_needed(self, size: int, atoms: int) -> int:
        """Or a lower number that is already past the limit."""
        if self.ignores_order:
            return math.comb(size + atoms - 1, size)
        return int(atoms ** min(size, 64))

    def table(
        self, size: int, atoms: Sequence[object], floats: FloatWatch | None = None
    ) -> LossTable:
        table: LossTable = {}
        for sample, counts, copies in self._samples(size, len(atoms)):
            seconds_left()
            losses = self.losses(sample, atoms, floats)
            earlier = table.get(counts, [Fraction(0)] * len(atoms))
            table[counts] = [
                total + copies * loss for total, loss in zip(earlier, losses, strict=True)
            ]
        return table

    def _samples(
        self, size: int, atoms: int
    ) -> Iterator[tuple[Sequence[int], tuple[int, ...], int]]:
        if self.ignores_order:
            for counts in count_vectors(size, atoms).tolist():
                sample = [atom for atom, count in enumerate(counts) for _ in range(count)]
                yield sample, tuple(counts), orderings(counts)
        else:
            for sequence in product(range(atoms), repeat=size):
                yield sequence, tuple(map(sequence.count, range(atoms))), 1


@dataclass(frozen=True, init=False)
class ERM:
    """Empirical risk minimisation over a finite class. `losses[h][a]` is the loss of hypothesis h
    at atom a, and `ties` is "uniform", "first" or "last"."""

    losses: tuple[tuple[Fraction, ...], ...]
    ties: str

    def __init__(self, losses: Numbers, ties: str = "uniform") -> None:
        table = [listed(row, "a row of losses") for row in listed(losses, "the losses")]
        rows = [
            [rational(cost, f"loss {at} of hypothesis {h}") for at, cost in enumerate(row, 1)]
            for h, row in enumerate(table, 1)
        ]
        # Three losses of 0.333... must tie with one of 1, or rounding would choose the hypothesis.
        for (h, at), fraction in simple_readings(rounded_cells(table)).items():
            rows[h][at] = fraction
        if len({len(row) for row in rows}) != 1 or not rows[0]:
            raise InputError("each hypothesis needs one loss for each atom")
        if ties not in TIE_RULES:
            raise InputError(f"unknown tie rule {shown(ties)}; choose from {', '.join(TIE_RULES)}")
        object.__setattr__(self, "losses", tuple(map(tuple, rows)))
        object.__setattr__(self, "ties", ties)

    def by_definition(self) -> Learner:
        """The same rule as a plain learner, whose atoms are the numbers 0, 1, ..."""

        def fit(sample: tuple[int, ...]) -> Mixture:
            counts = Counter(sample).items()
            totals = [sum(row[atom] * count for atom, count in counts) for row in self.losses]
            least = min(totals)
            best = [h for h, total in enumerate(totals) if total == least]
            chosen = {"uniform": best, "first": best[:1], "last": best[-1:]}[self.ties]
            return Mixture((h, Fraction(1, len(chosen))) for h in chosen)

        name = f"ERM over {len(self.losses)} hypotheses with {self.ties} ties"
        return Learner(
            fit,
            lambda h, atom: self.losses[h][atom],
            ignores_order=True,
            name=name,
            first_size=0,
            loss_range=(min(map(min, self.losses)), max(map(max, self.losses))),
        )


def expected_risk(table: LossTable, chances: Sequence[Term]) -> Term:
    """From probabilities that are numbers or z3 terms."""
    return sum(
        math.prod(p**count for p, count in zip(chances, counts, strict=True) if count)
        * sum(p * loss for p, loss in zip(chances, losses, strict=True))
        for counts, losses in table.items()
    )
