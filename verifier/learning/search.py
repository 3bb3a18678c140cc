"""Searching for a distribution on a given support under which a learner's curve rises."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

from verifier import strategies
from verifier.core.counts import count_vectors, orderings
from verifier.core.errors import UndecidedError
from verifier.core.exact import Ratios, whole
from verifier.core.result import Result, Verdict
from verifier.core.time_limit import deadline_after, seconds_left, until
from verifier.engines.isolation import run_isolated
from verifier.engines.random import find_failure
from verifier.learning import curve
from verifier.learning.floats import FloatWatch
from verifier.learning.learners import LossTable, expected_risk
from verifier.learning.polynomials import Polynomial, positive_point, rise_polynomial, rises_at
from verifier.learning.problem import Problem

_GRID_POINTS = 1_500
_EXAMPLES = 300
_Z3_SECONDS = 10


def find_rising_curve(
    learner: Any,
    support: Sequence[Any],
    up_to: int,
    *,
    loss: Any = None,
    ignores_order: bool = False,
    start: int | None = None,
    seed: int = 0,
    time_limit: float = 60,
) -> Result:
    """A distribution on `support` and an n at which the curve rises, or a proof that there is none.

    >>> from verifier.learning import ERM
    >>> found = find_rising_curve(ERM([[0, 1], [1, 0]], ties="first"), [0, 1], up_to=3)
    >>> found.witness["distribution"], found.witness["n"]
    (['1/3', '2/3'], 1)
    """
    uniform = dict.fromkeys(
        support, Fraction(1, whole(len(set(support)), "the number of atoms", 1))
    )
    problem = Problem.of(learner, uniform, loss, ignores_order)
    return search(problem, curve.read_sizes(problem, start, up_to), seed, time_limit)


def _grid(atoms: int) -> Iterator[list[int]]:
    """Masses with the smallest totals first."""
    total = 1
    while math.comb(total + atoms, atoms) <= _GRID_POINTS:
        yield from (row for row in count_vectors(total, atoms).tolist() if math.gcd(*row) == 1)
        total += 1


def _simplified(masses: Sequence[int], rises: Callable[[Sequence[int]], bool]) -> Sequence[int]:
    total, exact = 2, sum(masses)
    while total < exact:
        cuts = [round(Fraction(sum(masses[:end]) * total, exact)) for end in range(len(masses) + 1)]
        if rises(rounded := [high - low for low, high in pairwise(cuts)]):
            return rounded
        total += 1 if total < 100 else 10 ** (len(str(total)) - 1)
    return masses


def _first_positive(steps: Sequence[Polynomial], seconds: float) -> list[Fraction] | None:
    return next(filter(None, (positive_point(step, seconds) for step in steps)), None)


def search(problem: Problem, sizes: range, seed: int, time_limit: float | None) -> Result:
    started = time.perf_counter()
    curve.require_enumerable(problem, sizes)
    hunt = _Search(problem, sizes, seed)
    try:
        with until(deadline_after(time_limit)):
            result = hunt.result()
    except UndecidedError as error:
        scope = f"nothing shown, because {error}. The aim was: {hunt.scope}"
        result = replace(curve.BLANK, method="search", scope=scope)
    return replace(result, cases=len(hunt.tried), seconds=round(time.perf_counter() - started, 3))


class _Search:
    def __init__(self, problem: Problem, sizes: range, seed: int) -> None:
        self.problem = problem
        self.sizes = sizes
        self.seed = seed
        self.scope = (
            f"{problem.learner.name}, on every distribution over these atoms, for n = "
            f"{sizes[0]} to {sizes[-1]}"
        )
        self.tried: set[tuple[int, ...]] = set()

    def result(self) -> Result:
        floats = FloatWatch(self.problem.atoms)
        with curve.blaming_the_learner():
            tables = {
                size: self.problem.learner.table(size, self.problem.atoms, floats)
                for size in self.sizes
            }
        largest = max(
            abs(loss) / orderings(counts)
            for table in tables.values()
            for counts, losses in table.items()
            for loss in losses
        )
        margin = floats.allowance(largest, largest)
        result, masses = self._find(_steps(tables, margin))
        if masses is not None:
            return self._refuted(result, tables, masses, margin)
        if margin:  # no rise is beyond rounding, which does not yet show that there is none
            result, masses = self._find(_steps(tables, Fraction(0)))
            if masses is not None:
                raise UndecidedError(curve.WITHIN_ROUNDING)
        return result

    def _find(self, steps: Sequence[Polynomial]) -> tuple[Result, Sequence[int] | None]:
        """Masses of the atoms at which some step is positive, if any are found."""

        def rises(masses: Sequence[int]) -> bool:
            return any(rises_at(step, masses) for step in steps)

        def is_found(masses: Sequence[int]) -> bool:
            seconds_left()
            self.tried.add(tuple(masses))
            return rises(masses)

        atoms = len(self.problem.atoms)
        result = replace(curve.BLANK, method="grid", scope=self.scope)
        found = next(filter(is_found, _grid(atoms)), None)
        if found is None:
            result = replace(result, method="random")
            distributions = strategies.finite_distributions(range(atoms))
            drawn = distributions.map(lambda chances: _masses(list(chances.values())))
            found = find_failure(drawn, is_found, _EXAMPLES, self.seed)
        if found is None:
            try:
                seconds = min(_Z3_SECONDS, seconds_left())
                work = partial(_first_positive, steps, seconds)
                point = run_isolated(work, deadline_after(seconds))
            except UndecidedError:
                scope = self.scope.replace(
                    "every distribution", f"{len(self.tried):,} distributions"
                )
                scope += "; z3 did not settle the rest"
                return replace(result, verdict=Verdict.SAMPLED, scope=scope), None
            result = replace(result, method="z3")
            if point is None:
                return replace(result, verdict=Verdict.PROVED), None
            found = _masses(point)
        return result, _simplified(found, rises)

    def _refuted(
        self,
        result: Result,
        tables: Mapping[int, LossTable],
        masses: Sequence[int],
        margin: Fraction,
    ) -> Result:
        rising = self.problem.with_chances([Fraction(mass, sum(masses)) for mass in masses])
        risks = {size: expected_risk(table, rising.chances) for size, table in tables.items()}
        size = next(size for size in self.sizes[:-1] if risks[size] + margin < risks[size + 1])
        return replace(
            result,
            verdict=Verdict.REFUTED,
            scope=f"one witness, from a search of: {self.scope}",
            witness=curve.rise_witness(rising, size, [risks[size], risks[size + 1]]),
            values=curve.drawn(risks),
        )


def _steps(tables: Mapping[int, LossTable], margin: Fraction) -> list[Polynomial]:
    """For each size, a polynomial that is positive where the risk then rises by over `margin`."""

    def raised(table: LossTable) -> LossTable:
        return {
            counts: [loss + margin * orderings(counts) for loss in losses]
            for counts, losses in table.items()
        }

    return [rise_polynomial(raised(first), second) for first, second in pairwise(tables.values())]


def _masses(chances: Sequence[Fraction]) -> list[int]:
    return [int(mass) for mass in Ratios.of(chances).numerators]
