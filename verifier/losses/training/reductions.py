"""What a loss reduces to: a mixture of targets, problems in one variable, or a cost matrix."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

import sympy

from verifier.core import loss_conditions as conditions
from verifier.core.errors import UndecidedError
from verifier.core.time_limit import seconds_left
from verifier.losses.signs import Signs
from verifier.losses.training import scores, swaps
from verifier.losses.training.corners import costs_at_the_corners
from verifier.losses.training.kinds import On, Rule
from verifier.losses.training.proper_scores import Mixture, find_mixture
from verifier.losses.training.terms import Terms


def if_shown[Found](work: Callable[[], Found]) -> Found | None:
    """A form that cannot be confirmed is no form. Only a lack of time is passed on."""
    try:
        return work()
    except UndecidedError:
        seconds_left()
        return None


class Reductions:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.problem = terms.problem
        self.signs = terms.signs
        self._costs: dict[Rule, conditions.Rows | None] = {}

    @cached_property
    def mixture(self) -> Mixture | None:
        is_on_simplex = self.problem.on is On.PROBABILITIES
        return if_shown(lambda: find_mixture(self.terms)) if is_on_simplex else None

    @cached_property
    def corner_costs(self) -> Sequence[Sequence[sympy.Expr]] | None:
        is_on_simplex = self.problem.on is On.PROBABILITIES
        return if_shown(lambda: costs_at_the_corners(self.terms)) if is_on_simplex else None

    @property
    def families(self) -> Sequence[scores.Family] | None:
        return None if self.problem.on is On.PROBABILITIES else self.terms.by_coordinate

    def label_costs(self, rule: Rule) -> conditions.Rows | None:
        """A cost matrix whose lowest Bayes label is always the label under the rule."""
        if rule not in self._costs:
            self._costs[rule] = self._new_costs(rule)
        return self._costs[rule]

    def _new_costs(self, rule: Rule) -> conditions.Rows | None:
        is_sound = self.terms.is_sum_of_curves
        costs = if_shown(lambda: self._find_costs(rule)) if is_sound else None
        return costs and [list(map(self.terms.region.number, row)) for row in costs]

    def _find_costs(self, rule: Rule) -> Sequence[Sequence[sympy.Expr]] | None:
        if self.problem.on is not On.PROBABILITIES:
            decisions = self._decisions(rule)
            if decisions is None or not scores.are_nested(decisions, self.signs):
                return None
            return _costs_of(decisions, self.signs)
        if self.mixture is not None:
            return _costs_of_a_mixture(self.mixture, rule, self.signs)
        if self.corner_costs or rule is not Rule.ARGMAX:
            return self.corner_costs
        return swaps.costs_of_the_largest(self.terms)

    def _decisions(self, rule: Rule) -> Sequence[scores.Decision] | None:
        families = self.families
        if families is None:
            return None
        if rule is Rule.CORN:
            return scores.chained_decisions(families, self.signs)
        if rule is Rule.COUNT:
            places = [(family, Fraction(0)) for family in families]
        else:
            places = [(families[0], k + Fraction(1, 2)) for k in range(1, self.problem.classes)]
        found = [scores.decision_at(*place, self.terms.calculus) for place in places]
        return None if None in found else [own for own in found if own is not None]


def _costs_of(decisions: Sequence[scores.Decision], signs: Signs) -> list[list[sympy.Expr]]:
    """Passing a threshold gains its decision. If those are nested, the cheapest label has passed
    just the positive ones. Of a decision that all classes make alike, only the sign counts."""
    sides = [set(map(signs.of_constant, decision)) for decision in decisions]
    decisions = [
        [sympy.S(min(own))] * len(decision) if len(own) == 1 else decision
        for decision, own in zip(decisions, sides, strict=True)
    ]
    return [
        [-gain for gain in accumulate(own, initial=sympy.S.Zero)]
        for own in zip(*decisions, strict=True)
    ]


def _costs_of_a_mixture(mixture: Mixture, rule: Rule, signs: Signs) -> list[list[sympy.Expr]]:
    if rule is Rule.ARGMAX:
        return [[-entry for entry in row] for row in mixture.targets]
    thresholds = range(1, len(mixture.targets))
    if rule is Rule.MEDIAN:
        sums = mixture.partial_sums
        return _costs_of([[row[-1] - 2 * row[k - 1] for row in sums] for k in thresholds], signs)
    means = [sympy.Add(*(k * own for k, own in enumerate(row, 1))) for row in mixture.targets]
    pairs = list(zip(means, mixture.totals, strict=True))
    return _costs_of([[2 * mean - (2 * k + 1) * n for mean, n in pairs] for k in thresholds], signs)
