"""The checker for "this ERM is monotone": each fall of its risk is a weighted sum of squares.

Atoms that are alike are merged into the first of them, and polynomials are in the probabilities of
the merged atoms. docs/monotone-erm.md gives the argument.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from operator import add, mul
from typing import Annotated

from msgspec import Meta

from verifier.certificates.erm import first_alike, loss_table
from verifier.core.counts import count_vectors, orderings
from verifier.core.errors import require
from verifier.core.time_limit import seconds_left
from verifier.results.typed import Part

# For each count vector of the atoms, the probability of each hypothesis.
type Rule = Mapping[tuple[int, ...], Sequence[Fraction]]
# The power of each atom in a monomial.
type Powers = tuple[Annotated[int, Meta(ge=0)], ...]
type Coefficients = dict[Powers, Fraction | int]


class Monomial(Part, frozen=True):
    coefficient: int
    powers: Powers


class Square(Part, frozen=True):
    """`weight` × the monomial with the powers `factor` × (the sum of `base`)², which is a part of
    the fall from `n` to `n` + 1 examples."""

    n: int
    weight: Fraction
    factor: Powers
    base: tuple[Monomial, ...]


def check_is_erm(hypotheses: Sequence[str], rule: Rule, sizes: range) -> None:
    losses = _merged_losses(hypotheses)
    samples = [counts for n in sizes for counts in count_vectors(n, len(losses[0])).tolist()]
    require(list(map(list, rule)) == samples, "the rule misses a sample")
    for counts, chances in rule.items():
        seconds_left()
        require(len(chances) == len(losses), "the rule needs a chance for each hypothesis")
        chosen = {at: chance for at, chance in enumerate(chances) if chance}
        require(all(chance > 0 for chance in chosen.values()), "the rule has a negative chance")
        require(sum(chosen.values()) == 1, "the rule's chances do not add up to 1")
        errors = [sum(map(mul, row, counts, strict=False)) for row in losses]
        require(
            {errors[at] for at in chosen} <= {min(errors)},
            "the rule may return a hypothesis that is no empirical minimiser",
        )


def check_squares(
    hypotheses: Sequence[str],
    rule: Rule,
    sizes: range,
    squares: Sequence[Square],
    multiplier: Sequence[Monomial] | None,
) -> None:
    """Each fall, times the multiplier if there is one, must be the sum of its squares.

    Where all atoms have mass, the multiplier is positive and no square is negative, so nor is the
    fall. By continuity that holds at every distribution. `rule` must pass `check_is_erm`.
    """
    losses = _merged_losses(hypotheses)
    atoms = len(losses[0])
    if multiplier is None:
        multiplier = [Monomial(1, (0,) * atoms)]
    require(len(multiplier) > 0, "the multiplier is empty")
    for monomial in multiplier:
        require(monomial.coefficient > 0, "the multiplier has a coefficient that is not positive")
        _require_powers(monomial.powers, atoms)
    left = {n: _multiplied(_fall(losses, rule, n), multiplier) for n in sizes[:-1]}
    for square in squares:
        require(square.n in left, "a square is outside the sizes")
        require(square.weight >= 0, "a square has a negative weight")
        for powers in (square.factor, *(monomial.powers for monomial in square.base)):
            _require_powers(powers, atoms)
        expanded = _multiplied(_multiplied({square.factor: 1}, square.base), square.base)
        for powers, coefficient in expanded.items():
            left[square.n][powers] -= square.weight * coefficient
    for n, remainder in left.items():
        require(not any(remainder.values()), f"the squares are not the fall from {n} to {n + 1}")


def _require_powers(powers: Powers, atoms: int) -> None:
    require(len(powers) == atoms, "a monomial needs a power of each atom")


def _merged_losses(hypotheses: Sequence[str]) -> list[list[int]]:
    atoms = sorted(set(first_alike(hypotheses)))
    return [[row[atom] for atom in atoms] for row in loss_table(hypotheses)]


def _fall(losses: Sequence[Sequence[int]], rule: Rule, n: int) -> Coefficients:
    """The risk at n, times the sum of the probabilities, which is 1, less the risk at n + 1."""
    fall: Coefficients = defaultdict(int)
    for powers, coefficient in _risk(losses, rule, n).items():
        for atom in range(len(powers)):
            fall[_raised(powers, atom)] += coefficient
    for powers, coefficient in _risk(losses, rule, n + 1).items():
        fall[powers] -= coefficient
    return fall


def _risk(losses: Sequence[Sequence[int]], rule: Rule, n: int) -> Coefficients:
    """Σ P(the sample has these counts) × P(the hypothesis) × P(the next atom) × its loss."""
    risk: Coefficients = defaultdict(int)
    for counts, chances in rule.items():
        if sum(counts) != n:
            continue
        seconds_left()
        chosen = [(chance, row) for chance, row in zip(chances, losses, strict=True) if chance]
        ways = orderings(counts)
        for atom in range(len(counts)):
            risk[_raised(counts, atom)] += ways * sum(chance for chance, row in chosen if row[atom])
    return risk


def _multiplied(polynomial: Coefficients, other: Sequence[Monomial]) -> Coefficients:
    product: Coefficients = defaultdict(int)
    for monomial in other:
        seconds_left()
        for powers, coefficient in polynomial.items():
            product[tuple(map(add, powers, monomial.powers, strict=False))] += (
                coefficient * monomial.coefficient
            )
    return product


def _raised(powers: Powers, atom: int) -> Powers:
    return (*powers[:atom], powers[atom] + 1, *powers[atom + 1 :])
