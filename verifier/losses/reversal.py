"""Finding two distributions, one dominating the other, whose Bayes labels are in the wrong order.

Rows may hold fractions or `Real`s, except in a `CostTable` or `RationalCosts`. With
`has_reject`, the last column is outside the order, and a pair is reversed only if neither side is
rejected.
"""

import operator
from collections.abc import Container, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb
from typing import TYPE_CHECKING, Protocol

import numpy as np
import z3

from verifier.core.costs import CostTable
from verifier.core.distribution import Distribution, tails
from verifier.core.errors import CertificateError
from verifier.core.exact import Array, Ratios, magnitude, ratio_text, with_headroom
from verifier.core.loss_conditions import Rows
from verifier.core.terms import Term
from verifier.engines.smt import Model, is_distribution, reals, solve
from verifier.losses.enclosed import enclosed

if TYPE_CHECKING:
    from verifier.losses.reals import Real

type Pair = tuple[Distribution, Distribution]

_MOST_LISTED = 400
_DENOMINATORS = (
    *range(2, 41),
    *(step * 10**power for power in range(1, 40) for step in (5, 10, 20)),
)


class RationalCosts(Protocol):
    @property
    def rows(self) -> Rows: ...
    @property
    def actions(self) -> int: ...
    @property
    def has_reject(self) -> bool: ...


def risk(rows: Rows, chances: Sequence[Fraction], column: int) -> Fraction | Real:
    return sum((row[column] * p for p, row in zip(chances, rows, strict=True) if p), Fraction(0))


def minimisers(rows: Rows, distribution: Distribution) -> list[int]:
    """The labels of least expected loss."""
    support = [at for at, chance in enumerate(distribution.probabilities) if chance]
    # Whole numbers in proportion to the chances are quicker to compute with.
    weights = Ratios.of([distribution.probabilities[at] for at in support]).numerators.tolist()
    columns = list(zip(*(rows[at] for at in support), strict=True))
    expected = {k: _dot(columns[k], weights) for k in _contenders(columns, weights)}
    least = min(expected.values())
    return [k + 1 for k, own in expected.items() if own == least]


def _dot(costs: Iterable[Term], weights: Sequence[int]) -> Term:
    return sum(map(operator.mul, costs, weights, strict=True))


def _contenders(columns: Rows, weights: Sequence[int]) -> Sequence[int]:
    """The columns whose weighted sum may be the least, by the bounds on irrational costs."""
    places = range(len(columns))
    if all(isinstance(cost, int | Fraction) for column in columns for cost in column):
        return places
    bounded = [column for column in map(enclosed, columns) if column]
    if len(bounded) < len(columns):
        return places
    ceiling = min(_dot((cost.high for cost in column), weights) for column in bounded)
    return [k for k in places if _dot((cost.low for cost in bounded[k]), weights) <= ceiling]


def is_reversed(
    rows: Rows, pair: Pair, *, under_any_tie_rule: bool = False, has_reject: bool = False
) -> bool:
    lower, upper = pair
    if not upper.dominates(lower):
        return False
    highest_choice = -1 if under_any_tie_rule else 0
    best_for_lower = minimisers(rows, lower)
    if has_reject and best_for_lower[highest_choice] == len(rows[0]):
        return False
    # A label below that of an ordered action is not the reject option either.
    return minimisers(rows, upper)[highest_choice] < best_for_lower[0]


def pair_variables(classes: int) -> tuple[list[z3.ArithRef], list[z3.ArithRef], list[z3.BoolRef]]:
    """Two z3 distributions, and the conditions that the second dominates the first."""
    lower = reals("lower", classes)
    upper = reals("upper", classes)
    dominance = [high >= low for low, high in zip(tails(lower), tails(upper), strict=True)]
    return lower, upper, [*is_distribution(lower), *is_distribution(upper), *dominance]


def reversal_formula(
    rows: Rows, *, under_any_tie_rule: bool = False, has_reject: bool = False
) -> z3.BoolRef:
    """Over `pair_variables`; entries are whole numbers or z3 terms. Built as text, which is far
    quicker than term by term."""
    classes = range(len(rows))
    labels = range(len(rows[0]))
    ordered = labels[:-1] if has_reject else labels
    terms: dict[str, z3.ArithRef] = {}

    def text(cost: int | z3.ArithRef) -> str:
        if isinstance(cost, int):
            return f"{ratio_text(cost)}.0" if cost >= 0 else f"(- {ratio_text(-cost)}.0)"
        terms[name := f"cost.{cost.get_id()}"] = cost
        return name

    costs = [[text(cost) for cost in row] for row in rows]
    risk_terms = " ".join(
        f"(r{side}{k} (+ 0.0 {' '.join(f'(* {costs[y][k]} {side}{y})' for y in classes)}))"
        for side in ("lower", "upper")
        for k in labels
    )

    def beats(side: str, k: int, strictly: Container[int]) -> str:
        parts = (f"({'<' if j in strictly else '<='} r{side}{k} r{side}{j})" for j in labels)
        return f"(and {' '.join(parts)})"

    # The lower distribution's label is some k; under the upper one, a label before k is best.
    options = []
    for k in ordered[1:]:
        strictly = labels[k:] if under_any_tie_rule else range(0)
        earlier = " ".join(
            beats("upper", j, strictly) if strictly else f"best{j}" for j in labels[:k]
        )
        beaten = {*labels[:k], *labels[len(ordered) :]} if under_any_tie_rule else labels[:k]
        options.append(f"(and {beats('lower', k, beaten)} (or {earlier}))")
    best = " ".join(f"(best{j} {beats('upper', j, range(0))})" for j in labels)
    names = [*terms, *(f"{side}{y}" for side in ("lower", "upper") for y in classes)]
    script = f"(assert (let ({risk_terms}) (let ({best}) (or false {' '.join(options)}))))"
    formula = z3.parse_smt2_string(script, decls={name: z3.Real(name) for name in names})[0]
    return z3.substitute(formula, *((z3.Real(name), term) for name, term in terms.items()))


def read_pair(model: Model, classes: int) -> Pair:
    lower, upper = (Distribution(model(reals(side, classes))) for side in ("lower", "upper"))
    return lower, upper


def searched_reversal(loss: CostTable, *, under_any_tie_rule: bool = False) -> Pair | None:
    """A reversed pair, or `None` if z3 shows that there is none."""
    rows = loss.scaled.numerators.tolist()
    rules = {"under_any_tie_rule": under_any_tie_rule, "has_reject": loss.has_reject}
    formula = reversal_formula(rows, **rules)
    model = solve([*pair_variables(loss.classes)[2], formula])
    if model is None:
        return None
    pair = read_pair(model, loss.classes)
    if not is_reversed(rows, pair, **rules):
        raise CertificateError("z3's pair of distributions fails the exact check")
    return pair


def constructed_reversal(loss: RationalCosts, cell: tuple[int, int]) -> Pair | None:
    """A pair built from a cell (y, k) at which (7) fails; `None` if the recipe does not give one.

    Nearly all the mass goes on k and k+1, so that only those predictions compete. The rest, ε, goes
    on y in the lower distribution and on y+1 in the upper, and the two predictions tie halfway.
    """
    classes = len(loss.rows)
    if loss.actions != classes:
        return None
    y, k = cell

    def step(truth: int) -> Fraction:
        return Fraction(loss.rows[truth - 1][k] - loss.rows[truth - 1][k - 1])

    too_high = step(k)
    too_low = -step(k + 1)
    if min(too_high, too_low) <= 0:
        return None
    drift = (step(y) + step(y + 1)) / 2
    # Costs are multiples of one unit, so a few times their length in bits is enough halvings.
    costs = _scaled(loss, [y - 1, y, k - 1, k])
    last = 4 * magnitude(costs).bit_length() + 8
    for halvings in (*range(1, 8), *(1 << step for step in range(3, last.bit_length() + 1))):
        epsilon = Fraction(1, 1 << halvings)
        on_k = ((1 - epsilon) * too_low - epsilon * drift) / (too_high + too_low)
        if 0 <= on_k <= 1 - epsilon:
            base = {k: on_k, k + 1: 1 - epsilon - on_k}
            lower, upper = (
                _sparse(classes, base | {at: base.get(at, 0) + epsilon}) for at in (y, y + 1)
            )
            if is_reversed(loss.rows, (lower, upper), has_reject=loss.has_reject):
                return lower, upper
    return None


def _scaled(loss: RationalCosts, support: Sequence[int]) -> Array:
    """These rows, as whole numbers in proportion to their costs."""
    return Ratios.of([list(loss.rows[at]) for at in support]).numerators


def _sparse(classes: int, masses: dict[int, Fraction]) -> Distribution:
    return Distribution([masses.get(label, 0) for label in range(1, classes + 1)])


def simpler_reversals(loss: RationalCosts, pair: Pair) -> Iterator[Pair]:
    """Pairs with small denominators that are reversed under any tie rule, simplest first."""
    classes = len(loss.rows)
    support = [at for at in range(classes) if any(side.probabilities[at] for side in pair)]
    support = list(range(classes)) if classes <= 4 else support
    costs = _scaled(loss, support)
    # A column that costs more in every row than the cheapest of some row is never chosen.
    cheapest = costs[:, costs.argmin(axis=1)]
    is_beaten = np.all(costs[:, :, None] > cheapest[:, None], axis=0)
    columns = np.flatnonzero(~np.any(is_beaten, axis=1))
    costs = costs[:, columns]
    originals = [[sum(side.probabilities[: at + 1]) for at in support[:-1]] for side in pair]
    largest = max(Ratios.of(side.probabilities).denominator for side in pair)
    for denominator in (d for d in _DENOMINATORS if d <= max(largest, 40)):
        if comb(denominator + len(support) - 1, denominator) <= _MOST_LISTED:
            cuts: Sequence[Sequence[int]] = list(
                combinations_with_replacement(range(denominator + 1), len(support) - 1)
            )
        else:
            cuts = [
                [min(denominator, int(cut * denominator + nudge)) for cut in side]
                for side in originals
                for nudge in (0, Fraction(1, 2), 1)
            ]
        sums = with_headroom(np.array([[0, *row, denominator] for row in cuts], dtype=object))
        counts = np.diff(sums)
        expected = with_headroom(counts, magnitude(costs) * len(support)) @ costs
        first = columns[expected.argmin(axis=1)]
        last = columns[::-1][expected[:, ::-1].argmin(axis=1)]
        is_ordered = last < loss.actions
        lower, upper = np.nonzero((first[:, None] > last) & is_ordered[:, None])
        hits = np.flatnonzero((sums[upper] <= sums[lower]).all(axis=1))
        if len(hits):
            # The pair that differs least is the easiest to explain.
            best = hits[np.abs(counts[lower[hits]] - counts[upper[hits]]).sum(axis=1).argmin()]
            low, high = (
                {
                    at + 1: Fraction(int(n), denominator)
                    for at, n in zip(support, counts[row], strict=True)
                }
                for row in (lower[best], upper[best])
            )
            yield _sparse(classes, low), _sparse(classes, high)
