"""Searching for a distribution on a given support under which a learner's curve rises."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

from verifier import strategies
from verifier.core.counts import count_vectors
from verifier.core.errors import UndecidedError
from verifier.core.exact import Ratios, whole
from verifier.core.result import Expected, Result, Verdict
from verifier.engines.isolation import run_isolated
from verifier.engines.random import find_failure
from verifier.engines.settings import deadline_after, seconds_until
from verifier.learning import curve
from verifier.learning.learners import expected_risk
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


def _first_positive(steps: Mapping[int, Polynomial], seconds: float) -> list[Fraction] | None:
    return next(filter(None, (positive_point(step, seconds) for step in steps.values())), None)


def search(problem: Problem, sizes: range, seed: int, time_limit: float | None) -> Result:
    started, tick = time.perf_counter(), partial(seconds_until, deadline_after(time_limit))
    curve.require_enumerable(problem, sizes)
    scope = (
        f"{problem.learner.name}, on every distribution over these atoms, for n = "
        f"{sizes[0]} to {sizes[-1]}"
    )
    tried: set[tuple[int, ...]] = set()

    def result(method: str, verdict: Verdict, scope: str, **more: Any) -> Result:
        seconds = round(time.perf_counter() - started, 3)
        return Result(
            curve.CURVE_ID,
            curve.STATEMENT,
            Expected.HOLDS,
            method,
            verdict,
            scope,
            len(tried),
            seconds,
            **more,
        )

    def rises(masses: Sequence[int]) -> bool:
        tick()
        tried.add(tuple(masses))
        return any(rises_at(step, masses) for step in steps.values())

    def masses_of(chances: Sequence[Fraction]) -> list[int]:
        return [int(mass) for mass in Ratios.of(chances).numerators]

    try:
        with curve.blaming_the_learner():
            tables = {size: problem.learner.table(size, problem.atoms, tick) for size in sizes}
        steps = {size: rise_polynomial(tables[size], tables[size + 1]) for size in sizes[:-1]}
        method, found = "grid", next(filter(rises, _grid(len(problem.atoms))), None)
        if found is None:
            drawn = strategies.finite_distributions(range(len(problem.atoms))).map(
                lambda d: masses_of(list(d.values()))
            )
            method, found = "random", find_failure(drawn, rises, _EXAMPLES, seed)
    except UndecidedError as error:
        return result(
            "search", Verdict.UNDECIDED, f"nothing shown, because {error}. The aim was: {scope}"
        )
    if found is None:
        try:
            seconds = min(_Z3_SECONDS, tick())
            point = run_isolated(_first_positive, (steps, seconds), seconds + 2)
        except UndecidedError:
            return result(
                method,
                Verdict.SAMPLED,
                scope.replace("every distribution", f"{len(tried):,} distributions")
                + "; z3 did not settle the rest",
            )
        if point is None:
            return result("z3", Verdict.PROVED, scope)
        method, found = "z3", masses_of(point)
    masses = _simplified(
        found, lambda candidate: any(rises_at(step, candidate) for step in steps.values())
    )
    rising = problem.with_chances([Fraction(mass, sum(masses)) for mass in masses])
    risks = [expected_risk(table, rising.chances) for table in tables.values()]
    at = next(at for at in range(len(steps)) if risks[at] < risks[at + 1])
    line = {"name": "exact", "n": list(sizes), "value": list(map(float, risks))}
    return result(
        method,
        Verdict.REFUTED,
        f"one witness, from a search of: {scope}",
        witness=curve.rise_witness(rising, sizes[at], risks[at : at + 2]),
        values={"curves": [line], "quantity": "expected risk"},
    )
