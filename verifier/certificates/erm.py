"""The checker for "no ERM over this class is monotone". docs/monotone-erm.md gives the argument."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from verifier.core.counts import count_vectors, orderings
from verifier.core.distribution import Distribution
from verifier.core.errors import InputError, require
from verifier.core.exact import listed, shown, whole
from verifier.core.time_limit import seconds_left
from verifier.results.typed import Part

MAX_POINTS = 6
MAX_COUNT_VECTORS = 20_000


class Term(Part, frozen=True):
    """`weight` times the rise from `n` to `n` + 1 examples, under `distribution`."""

    n: int
    distribution: list[Fraction]
    weight: Fraction


class RisingSum(Part, frozen=True):
    """The certificate: terms whose sum is positive for every ERM over the class."""

    hypotheses: list[str]
    atoms: list[str]
    terms: list[Term]

    @property
    def sizes(self) -> range:
        """Those among which some rise is shown."""
        steps = [term.n for term in self.terms]
        return range(min(steps), max(steps) + 2)


def read_hypotheses(texts: object) -> list[str]:
    """Each hypothesis is a string of 0s and 1s: its labels at the points 0, 1, ..."""
    hypotheses = listed(texts, "the hypotheses")
    for text in hypotheses:
        if not isinstance(text, str) or not text or set(text) - {"0", "1"}:
            raise InputError(f"the hypothesis {shown(text)} is not a string of 0s and 1s")
    if len({len(text) for text in hypotheses}) != 1 or len(set(hypotheses)) != len(hypotheses):
        raise InputError("the hypotheses must be distinct and of one length")
    whole(len(hypotheses[0]), "the number of points", 1, MAX_POINTS)
    return hypotheses


def erm_scope(hypotheses: Sequence[str], sizes: range) -> str:
    return (
        f"the class {{{', '.join(hypotheses)}}}; n = {sizes[0]} to {sizes[-1]}; all distributions"
    )


def atom_names(points: int) -> list[str]:
    return [f"x={x},y={y}" for x in range(points) for y in (0, 1)]


def loss_table(hypotheses: Sequence[str]) -> list[list[int]]:
    return [[int(label != y) for label in text for y in "01"] for text in hypotheses]


def first_alike(hypotheses: Sequence[str]) -> list[int]:
    """For each atom, the first at which the hypotheses' losses differ from one another as there."""
    columns = zip(*loss_table(hypotheses), strict=True)
    patterns = [[loss - min(column) for loss in column] for column in columns]
    return [patterns.index(pattern) for pattern in patterns]


def require_listable(size: int, atoms: int) -> None:
    def vectors_up_to(last: int) -> int:
        return math.comb(last + atoms, atoms)

    if vectors_up_to(whole(size, "a size", 0, MAX_COUNT_VECTORS)) > MAX_COUNT_VECTORS:
        reach = bisect_right(range(size), MAX_COUNT_VECTORS, key=vectors_up_to) - 1
        raise InputError(
            f"sizes up to {size} have more than {MAX_COUNT_VECTORS:,} count vectors; they can go "
            f"to {reach:,}"
        )


def least_total_rise(proof: RisingSum) -> Fraction:
    """The least value, over all ERMs, of Σ weight × (risk at n+1 - risk at n)."""
    hypotheses = read_hypotheses(proof.hypotheses)
    losses = loss_table(hypotheses)
    require(proof.atoms == atom_names(len(hypotheses[0])), "the atoms are misnamed")
    # What choosing each hypothesis on each count vector adds to the sum.
    costs: dict[tuple[int, ...], list[Fraction]] = defaultdict(lambda: [Fraction(0)] * len(losses))
    for term in proof.terms:
        seconds_left()
        p = Distribution(term.distribution).probabilities
        require(term.n >= 0 and term.weight >= 0, "a term has a negative size or weight")
        require(len(p) == len(proof.atoms), "a distribution has the wrong length")
        support = [atom for atom, chance in enumerate(p) if chance]
        require_listable(term.n + 1, len(support))
        risks = [sum(loss * chance for loss, chance in zip(row, p, strict=True)) for row in losses]
        for sign, examples in ((-1, term.n), (1, term.n + 1)):
            for seen in count_vectors(examples, len(support)).tolist():
                count_of = dict(zip(support, seen, strict=True))
                counts = tuple(count_of.get(atom, 0) for atom in range(len(p)))
                chance = orderings(seen) * math.prod(p[atom] ** counts[atom] for atom in support)
                for at, risk in enumerate(risks):
                    costs[counts][at] += sign * term.weight * chance * risk
    total = Fraction(0)
    for counts, options in costs.items():
        errors = [sum(map(int.__mul__, row, counts, strict=True)) for row in losses]
        total += min(
            cost for cost, error in zip(options, errors, strict=True) if error == min(errors)
        )
    return total


def check_no_monotone_erm(proof: RisingSum) -> Fraction:
    """If the sum is positive for every ERM, each one's curve rises at one of the terms. Returns
    the least value of the sum."""
    least = least_total_rise(proof)
    require(least > 0, "some ERM keeps the weighted sum of rises at or under 0")
    return least
