"""What the form of a loss settles. The form is found in its terms, never by its name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import sympy

from verifier.core import loss_conditions as conditions
from verifier.core.distribution import Distribution
from verifier.core.errors import UndecidedError
from verifier.core.loss import Loss
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.engines.smt import is_distribution, reals, solve
from verifier.losses.symbolic import as_sympy
from verifier.losses.training import scores
from verifier.losses.training.exact_labels import bayes_conditions, risk_terms, task_failures
from verifier.losses.training.kinds import On, Question, Rule
from verifier.losses.training.proper_scores import Mixture
from verifier.losses.training.reductions import Reductions, if_shown
from verifier.losses.training.stationary import stationary_failure
from verifier.losses.training.terms import Terms
from verifier.losses.verdict import Matrix, decide

_MIXTURE = "The minimiser is a mixture of one target for each class"
_HIGHER_PULL = "Each score is a problem in one variable, in which a higher class pulls it higher."
_BY_COSTS = "The label is the Bayes label of a cost matrix"


@dataclass(frozen=True)
class Finding:
    """`holds` is `None` if the form settles nothing. A `False` still needs a witness."""

    holds: bool | None = None
    reason: str = ""
    # One distribution, or a lower and an upper one, at which the statement may fail.
    suspect: Sequence[Distribution] = ()


class Prover:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.problem = terms.problem
        self.signs = terms.signs
        self.reduced = Reductions(terms)

    def by_form(self, question: Question, rule: Rule | None = None) -> Finding:
        """`rule` is for asking what another rule than the problem's would give."""
        if not self.terms.is_sum_of_curves:
            return Finding()
        own_rule = rule or self.problem.rule
        ways = {
            Question.MONOTONE: lambda: self._monotone(own_rule),
            Question.ORDER_PRESERVING: lambda: self._order,
            Question.PROPER: self._proper,
            Question.ORDERED: self._ordered,
            Question.CONSISTENT: lambda: self._consistent(own_rule),
        }
        return if_shown(ways[question]) or Finding()

    def proves(self, question: Question, rule: Rule) -> bool:
        """The same without looking for a failure, which is slow among irrational costs."""
        is_by_order = rule.follows_the_order and self.by_form(Question.ORDER_PRESERVING).holds
        rows = (
            self.reduced.label_costs(rule)
            if question is Question.MONOTONE and not is_by_order
            else None
        )
        if rows is None or Matrix(rows).is_rational:
            return bool(self.by_form(question, rule).holds)
        return bool(if_shown(lambda: all(conditions.condition_7(rows))))

    def by_optimality(self, question: Question) -> Finding:
        """Slower, and never a `False`, since a prediction that it finds may be no minimiser."""
        is_open_to_it = self.problem.on is On.PROBABILITIES and question is not Question.PROPER
        if is_open_to_it and self.terms.is_sum_of_curves:
            with suppress(UndecidedError):
                if suspect := stationary_failure(self.terms, question):
                    return Finding(suspect=suspect)
                return Finding(True, "z3 finds no failure among the conditions of optimality.")
        seconds_left()
        return Finding()

    def _proper(self) -> Finding:
        if self.reduced.mixture is None:
            return Finding()
        targets = self.reduced.mixture.targets
        gaps = (
            entry - (targets[0][0] if y == k else 0)
            for y, row in enumerate(targets)
            for k, entry in enumerate(row)
        )
        if any(map(self.signs.of_constant, gaps)):
            return Finding(False)
        return Finding(
            True, "Each term is least at the class distribution, and together they fix it."
        )

    @cached_property
    def _order(self) -> Finding:
        return if_shown(self._find_order) or Finding()

    def _find_order(self) -> Finding:
        if self.reduced.families is not None:
            pulls = (
                scores.pulls_upwards(family, self.terms.calculus)
                for family in self.reduced.families
            )
            return Finding(True, _HIGHER_PULL) if all(pulls) else Finding()
        if self.reduced.mixture is not None:
            holds = self._are_ordered(self.reduced.mixture)
            return Finding(holds, f"{_MIXTURE}, and the targets rise with the class.")
        return self._by_costs(Rule.MEDIAN) if self.reduced.corner_costs else Finding()

    def _are_ordered(self, mixture: Mixture) -> bool:
        """A partial sum of the minimiser is a ratio of two means. Moving probability up one class
        must not raise it at any of its values, of which the classes' own are the extremes."""
        *columns, totals = zip(*mixture.partial_sums, strict=True)
        gains = [later - earlier for earlier, later in pairwise(totals)]
        for column in columns:
            seconds_left()
            shares = [self.terms.region.number(a / b) for a, b in zip(column, totals, strict=True)]
            extremes = {sympy.S.Zero} if not any(gains) else _extremes(shares)
            for (earlier, later), gain in zip(pairwise(column), gains, strict=True):
                if any(self.signs.of_constant(later - earlier - s * gain) > 0 for s in extremes):
                    return False
        return True

    def _ordered(self) -> Finding:
        calculus = self.terms.calculus
        if self.reduced.families is None or not all(
            scores.stays_below(later, earlier, calculus)
            for earlier, later in pairwise(self.reduced.families)
        ):
            return Finding()
        return Finding(True, "Under every class, each threshold pulls less high than the last.")

    def _monotone(self, rule: Rule) -> Finding:
        if rule.follows_the_order and self._order.holds:
            return self._order
        return self._by_costs(rule)

    def _by_costs(self, rule: Rule) -> Finding:
        rows = self.reduced.label_costs(rule)
        if rows is None:
            return Finding()
        matrix = Matrix(rows)
        if matrix.meets_7:
            return Finding(True, f"{_BY_COSTS} that is monotone.")
        if self.terms.has_free_parameters:
            return Finding()
        pair = decide(matrix).pair
        return Finding(pair is None, f"{_BY_COSTS} that z3 shows to be monotone.", pair or ())

    def _consistent(self, rule: Rule) -> Finding:
        rows = self.reduced.label_costs(rule)
        task = self.problem.task
        if rows is None or task is None:
            return Finding()
        if self._has_the_decisions_of(task, rows):
            return Finding(True, f"{_BY_COSTS} that makes the task's own comparisons.")
        matrix = Matrix(rows)
        if not matrix.is_rational:
            return Finding()
        chances = reals("chance", task.classes)
        labels = bayes_conditions(risk_terms(matrix.nearest, chances))
        for failure in task_failures(task, chances, labels):
            if model := solve([*is_distribution(chances), failure]):
                return Finding(False, suspect=[Distribution(model(chances))])
        return Finding(True, f"{_BY_COSTS}, and z3 shows it to be one of the task's.")

    def _has_the_decisions_of(self, task: Loss, rows: conditions.Rows) -> bool:
        """Whether it is a positive multiple of the task, up to a constant in each row."""
        pairs = [
            (cost - row[0], wanted - task_row[0])
            for row, task_row in zip(rows, task.rows, strict=True)
            for cost, wanted in zip(row, task_row, strict=True)
        ]
        scale = next((cost / wanted for cost, wanted in pairs if wanted), None)
        return scale is None or (scale > 0 and all(own == scale * other for own, other in pairs))


def _extremes(numbers: Sequence[Term]) -> set[sympy.Expr]:
    return {as_sympy(min(numbers)), as_sympy(max(numbers))}
