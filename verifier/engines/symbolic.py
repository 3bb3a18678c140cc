"""The symbolic engine: proofs from identities, by sympy, and signs, by intervals."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from verifier.core.result import Verdict
from verifier.engines.check import Check, Outcome, Scope, probe
from verifier.engines.intervals import is_positive_on
from verifier.engines.predicate import Case, Predicate
from verifier.engines.settings import Settings


def symbols(name: str, count: int) -> list[Any]:
    return [sympy.Symbol(f"{name}{at}") for at in range(count)]


def is_identity(left: Any, right: Any) -> bool:
    """Whether two rational functions are equal."""
    difference = sympy.expand(left - right)
    return bool(difference == 0 or sympy.cancel(difference) == 0)


def is_sum_of_products(goal: Any, products: Iterable[Sequence[Any]], known: Iterable[Any]) -> bool:
    """Whether `goal` is the sum of `products`, whose every factor is `known` not to be negative."""
    allowed, terms = {sympy.expand(quantity) for quantity in known}, list(products)
    return all(
        sympy.expand(factor) in allowed for term in terms for factor in term
    ) and is_identity(goal, sympy.Add(*map(math.prod, terms)))


def rises_through_zero(expression: Any, symbol: Any, low: int, root: int, high: int) -> bool:
    """Whether the expression is exactly 0 at `root`, and strictly increasing on [low, high]."""
    slope = sympy.diff(expression, symbol)
    at_root = is_identity(expression.subs(symbol, root), 0)
    return at_root and is_positive_on(slope, symbol, Fraction(low), Fraction(high))


@dataclass(frozen=True)
class Symbolic(Check):
    """A proof, as steps that each come out true or false; each step counts as one case.

    A failed step refutes nothing, so the engine then looks for a witness among `probes`.
    """

    method = "symbolic"
    steps: Callable[[Settings], Scope[bool]]
    probes: Callable[[Settings], Scope[Case]]

    def scope(self, settings: Settings) -> str:
        return self.steps(settings).description

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        cases = 0
        for confirmed in self.steps(settings).items():
            settings.seconds_left()
            if not confirmed:
                failure = f"step {cases + 1} of the proof fails"
                return probe(predicate, self.probes(settings).items(), settings, failure)
            cases += 1
        return Outcome(Verdict.PROVED, cases)
