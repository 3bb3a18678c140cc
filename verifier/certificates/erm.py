"""The checker for "no ERM over this class is monotone". docs/monotone-erm.md gives the argument."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from verifier.certificates.dominance import require
from verifier.core.counts import count_vectors, orderings
from verifier.core.distribution import Distribution
from verifier.core.errors import InputError
from verifier.core.exact import listed, rational, shown, whole
from verifier.core.json_values import entry

MAX_POINTS = 6
MAX_COUNT_VECTORS = 20_000


def read_hypotheses(texts: Any) -> list[str]:
    """Each hypothesis is a string of 0s and 1s: its labels at the points 0, 1, ..."""
    hypotheses = listed(texts, "the hypotheses")
    for text in hypotheses:
        if not isinstance(text, str) or not text or set(text) - {"0", "1"}:
            raise InputError(f"the hypothesis {shown(text)} is not a string of 0s and 1s")
    if len({len(text) for text in hypotheses}) != 1 or len(set(hypotheses)) != len(hypotheses):
        raise InputError("the hypotheses must be distinct and of one length")
    whole(len(hypotheses[0]), "the number of points", 1, MAX_POINTS)
    return hypotheses


def atom_names(points: int) -> list[str]:
    return [f"x={x},y={y}" for x in range(points) for y in (0, 1)]


def loss_table(hypotheses: Sequence[str]) -> list[list[int]]:
    return [[int(label != y) for label in text for y in "01"] for text in hypotheses]


def require_listable(size: int, atoms: int) -> None:
    if math.comb(whole(size, "a size", 0, MAX_COUNT_VECTORS) + atoms, atoms) > MAX_COUNT_VECTORS:
        raise InputError(f"sizes up to {size} have more than {MAX_COUNT_VECTORS:,} count vectors")


def least_total_rise(document: Mapping[str, Any]) -> Fraction:
    """The least value, over all ERMs, of Σ weight × (risk at n+1 - risk at n)."""
    hypotheses = read_hypotheses(entry(document, "hypotheses"))
    losses = loss_table(hypotheses)
    require(entry(document, "atoms") == atom_names(len(hypotheses[0])), "the atoms are misnamed")
    # What choosing each hypothesis on each count vector adds to the sum.
    costs: dict[tuple[int, ...], list[Fraction]] = defaultdict(lambda: [Fraction(0)] * len(losses))
    for term in listed(entry(document, "terms"), "the terms"):
        size, weight = whole(entry(term, "n"), "n", 0), rational(entry(term, "weight"), "a weight")
        p = Distribution(entry(term, "distribution")).probabilities
        require(
            weight >= 0 and len(p) == len(losses[0]), "a term is negative or has the wrong length"
        )
        support = [atom for atom, chance in enumerate(p) if chance]
        require_listable(size + 1, len(support))
        risks = [sum(loss * chance for loss, chance in zip(row, p, strict=True)) for row in losses]
        for sign, examples in ((-1, size), (1, size + 1)):
            for seen in count_vectors(examples, len(support)).tolist():
                counts = tuple(
                    dict(zip(support, seen, strict=True)).get(at, 0) for at in range(len(p))
                )
                chance = orderings(seen) * math.prod(p[atom] ** counts[atom] for atom in support)
                for at, risk in enumerate(risks):
                    costs[counts][at] += sign * weight * chance * risk
    total = Fraction(0)
    for counts, options in costs.items():
        errors = [sum(map(int.__mul__, row, counts)) for row in losses]
        total += min(
            cost for cost, error in zip(options, errors, strict=True) if error == min(errors)
        )
    return total


def check_no_monotone_erm(document: Mapping[str, Any], sizes: range | None = None) -> None:
    """If the sum is positive for every ERM, each one's curve rises at one of the terms."""
    require(
        least_total_rise(document) > 0, "some ERM keeps the weighted sum of rises at or under 0"
    )
    steps = [whole(term["n"], "n") for term in document["terms"]]
    require(sizes is None or all(n in sizes[:-1] for n in steps), "a term is outside the sizes")
