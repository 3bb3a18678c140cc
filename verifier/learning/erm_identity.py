"""The identity "each fall of the rule's risk is a sum of squares", as linear equations.

The rule is symmetric, and each square stands for its average over the symmetries. So there is one
unknown chance for each orbit of choices, and one equation for each orbit of monomials.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from operator import add

import numpy as np
from scipy.sparse import csc_array

from verifier.certificates.erm_squares import Monomial, Powers, Square
from verifier.core.counts import count_vectors, orderings
from verifier.core.exact import Array, Ratios
from verifier.core.time_limit import seconds_left
from verifier.learning.erm_question import ProvedRule, Question
from verifier.learning.erm_symmetry import Permutation, Symmetries, permuted
from verifier.learning.rational_algebra import Column, weighted_rows

# A monomial, and the polynomial whose square it multiplies.
type _Shape = tuple[Powers, tuple[tuple[Powers, int], ...]]


def monomials(degree: int, atoms: int) -> list[Powers]:
    return list(map(tuple, count_vectors(degree, atoms).tolist()))


def power_of_sum(degree: int, atoms: int) -> list[Monomial]:
    return [Monomial(orderings(powers), powers) for powers in monomials(degree, atoms)]


def times(first: Powers, second: Powers) -> Powers:
    return tuple(map(add, first, second, strict=True))


@dataclass(frozen=True)
class Block:
    """A part of the fall from `n` to `n` + 1: the monomial `factor` times squares of combinations
    of the rows of `basis`, which are polynomials by their whole coefficients on `monomials`."""

    n: int
    factor: Powers
    monomials: Sequence[Powers]
    basis: Array

    @property
    def entries(self) -> list[tuple[int, int]]:
        """The upper triangle of its Gram matrix."""
        return list(combinations_with_replacement(range(len(self.basis)), 2))

    def polynomial(self, coefficients: Array) -> list[tuple[Powers, int]]:
        pairs = zip(self.monomials, coefficients.tolist(), strict=True)
        return [(powers, coefficient) for powers, coefficient in pairs if coefficient]


class Identity:
    """Σ chance × its column + Σ entry of a Gram matrix × its column = `targets`.

    Each fall is first multiplied by the sum of the probabilities to the power `extra_degree`. That
    changes none of its values, but makes more polynomials sums of squares, as in Pólya's theorem.
    """

    def __init__(
        self,
        question: Question,
        symmetries: Symmetries,
        *,
        uniform_ties: bool = False,
        extra_degree: int = 0,
    ) -> None:
        self.question = question
        self.symmetries = symmetries
        self.extra_degree = extra_degree
        atoms = len(question.atoms)
        self._multiplier = power_of_sum(extra_degree, atoms)
        self.units = list(map(tuple, np.eye(atoms, dtype=int).tolist()))
        degrees = [self.degree(n) for n in question.sizes[:-1]]
        listed = [powers for degree in degrees for powers in monomials(degree, atoms)]
        orbits = symmetries.orbit_numbers(listed, permuted).tolist()
        self._row_of: dict[Powers, int] = dict(zip(listed, orbits, strict=True))
        # About the size of each equation's entries, which floats must divide by.
        self._scales = dict(zip(orbits, map(orderings, listed), strict=True))
        self._orbit_of_choice = symmetries.choice_orbits()
        self.chance_columns = self._rise_columns()
        self.targets: dict[int, int] = {}
        for total in self._totals(uniform_ties):
            row = len(self._scales)
            self._scales[row] = self.targets[row] = 1
            for orbit, count in total:
                self.chance_columns[orbit][row] = count
        self.equations = len(self._scales)

    def degree(self, n: int) -> int:
        """Of the multiplied fall from n to n + 1 examples."""
        return n + 2 + self.extra_degree

    def _rise_columns(self) -> list[Counter[int]]:
        question = self.question
        _, firsts, sizes = np.unique(self._orbit_of_choice, return_index=True, return_counts=True)
        choices = np.argwhere(question.allowed)[firsts].tolist()
        # The earlier risk has one degree less, which another sum of the probabilities makes up.
        padded = power_of_sum(self.extra_degree + 1, len(question.atoms))

        def row(powers: Powers, term: Monomial) -> int:
            return self._row_of[times(powers, term.powers)]

        columns = []
        for (sample, hypothesis), size in zip(choices, sizes.tolist(), strict=True):
            seconds_left()
            counts = tuple(question.counts[sample].tolist())
            weight = size * orderings(counts)
            column: Counter[int] = Counter()
            for atom in np.flatnonzero(question.losses[hypothesis]).tolist():
                powers = times(counts, self.units[atom])
                if sum(counts) > question.sizes[0]:
                    for term in self._multiplier:
                        column[row(powers, term)] += weight * term.coefficient
                if sum(counts) < question.sizes[-1]:
                    for term in padded:
                        column[row(powers, term)] -= weight * term.coefficient
            columns.append(column)
        return columns

    def _totals(self, uniform_ties: bool) -> list[tuple[tuple[int, int], ...]]:
        """The sums of chances that must be 1, as pairs of an orbit and how often it counts."""
        ends = np.cumsum(self.question.allowed.sum(axis=1))[:-1]
        samples = [orbits.tolist() for orbits in np.split(self._orbit_of_choice, ends)]
        if uniform_ties:
            return sorted({((orbit, len(orbits)),) for orbits in samples for orbit in orbits})
        return sorted({tuple(sorted(Counter(orbits).items())) for orbits in samples})

    def in_floats(self, columns: Sequence[Column]) -> csc_array:
        """With each equation scaled to entries of about 1."""
        rows = [row for column in columns for row in column]
        entries = [entry / self._scales[row] for column in columns for row, entry in column.items()]
        starts = np.cumsum([0, *map(len, columns)])
        return csc_array((entries, rows, starts), (self.equations, len(columns)))

    def gram_columns(self, block: Block) -> list[Column]:
        """One for each of `block.entries`."""
        seconds_left()
        polynomials = list(map(block.polynomial, block.basis))
        columns: list[Column] = []
        for first, second in block.entries:
            repeats = 1 if first == second else 2
            column: Counter[int] = Counter()
            for left_powers, left in polynomials[first]:
                shifted = times(block.factor, left_powers)
                for right_powers, right in polynomials[second]:
                    column[self._row_of[times(shifted, right_powers)]] += repeats * left * right
            columns.append(column)
        return columns

    def proved_rule(
        self, chances: Sequence[Fraction], blocks: Sequence[Block], entries: Sequence[Fraction]
    ) -> ProvedRule | None:
        """From an exact solution; `None` if a chance or the weight of a square is negative."""
        if min(chances) < 0:
            return None
        squares = []
        unread = iter(entries)
        for block in blocks:
            gram = np.zeros((len(block.basis),) * 2, dtype=object)
            for first, second in block.entries:
                gram[first, second] = gram[second, first] = next(unread)
            rows = weighted_rows(gram)
            if rows is None:
                return None
            for weight, row in rows:
                squares += self._averaged(block, weight, Ratios.of((row @ block.basis).tolist()))
        table = np.full(self.question.allowed.shape, Fraction(0))
        table[self.question.allowed] = np.array(chances)[self._orbit_of_choice]
        samples = map(tuple, self.question.counts.tolist())
        rule = dict(zip(samples, map(tuple, table), strict=True))
        return ProvedRule(rule, merged(squares), self._multiplier if self.extra_degree else None)

    def _averaged(self, block: Block, weight: Fraction, base: Ratios) -> list[Square]:
        shape = (block.factor, _normalised(block.polynomial(base.numerators)))
        orbit = self.symmetries.orbit(shape, _permuted_shape)
        share = weight / (len(orbit) * base.denominator**2)
        return [
            Square(block.n, share, factor, tuple(Monomial(c, powers) for powers, c in polynomial))
            for factor, polynomial in orbit
        ]


def _normalised(polynomial: list[tuple[Powers, int]]) -> tuple[tuple[Powers, int], ...]:
    """One form for a polynomial and its negative, which have the same square."""
    sign = 1 if max(polynomial)[1] > 0 else -1
    return tuple((powers, sign * value) for powers, value in sorted(polynomial, reverse=True))


def _permuted_shape(shape: _Shape, permutation: Permutation) -> _Shape:
    factor, polynomial = shape
    moved = [(permuted(powers, permutation), value) for powers, value in polynomial]
    return permuted(factor, permutation), _normalised(moved)


def merged(squares: Sequence[Square]) -> list[Square]:
    """With one weight for those that are otherwise equal, in the order of their sizes."""
    weights: dict[tuple[int, Powers, tuple[Monomial, ...]], Fraction] = defaultdict(Fraction)
    for square in sorted(squares, key=lambda square: square.n):
        weights[square.n, square.factor, square.base] += square.weight
    return [Square(n, weight, factor, base) for (n, factor, base), weight in weights.items()]
