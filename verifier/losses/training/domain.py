"""Refusing a loss that has no value somewhere, or that has no least value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice

import numpy as np
import sympy

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import Array, ratio_text
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.losses.functions import Where, written_out
from verifier.losses.pieces import X, limit_at
from verifier.losses.reals import exact_sign
from verifier.losses.signs import LINE, UNIT
from verifier.losses.symbolic import Demand, Need
from verifier.losses.training.floats import Evaluator
from verifier.losses.training.kinds import On
from verifier.losses.training.problem import Problem
from verifier.losses.training.terms import Terms

# From predictions to the loss of each under each true class.
type Losses = Callable[[Array], Array]

_NEARNESS = np.array([1e-3, 1e-6, 1e-9, 1e-12])
_DISTANCES = np.array([1e2, 1e4, 1e8, 1e60])
_MOST_RAYS_CONFIRMED = 4


def trial_points(problem: Problem, count: int) -> list[list[Fraction]]:
    """Inside the domain: simple ones first, then some near its edge."""
    random = np.random.default_rng(0)
    size = problem.size
    if problem.on is On.PROBABILITIES:
        tops = np.rint(np.geomspace(1, 1e6, count) ** np.linspace(0.3, 1, count))
        counts = [np.rint(top ** random.random(size)).astype(int).tolist() for top in tops]
        return [[Fraction(own, sum(row)) for own in row] for row in counts]
    reaches = np.rint(np.geomspace(1, 2 * problem.classes + 20, count)).astype(int)
    points = [[Fraction(0)] * size]
    for reach, parts in zip(reaches, random.choice([1, 1, 2, 6, 10], count), strict=True):
        tops = random.integers(-reach * parts, reach * parts + 1, size)
        points.append([Fraction(int(top), int(parts)) for top in tops])
    return points


def undefined(problem: Problem, y: int, point: Sequence[Fraction], why: str) -> InputError:
    numbers = ", ".join(map(ratio_text, point))
    place = f"s = {numbers}" if problem.on is On.SCORE else f"{problem.on.letter} = ({numbers})"
    return InputError(f"the loss is undefined for y = {y} at {place}: {why}")


def check_expression(terms: Terms) -> None:
    if not terms.is_defined:
        points = trial_points(terms.problem, 400)
        evaluate = _evaluator(terms, np.array(points, float))
        for y, demand in terms.written.demands:
            with np.errstate(all="ignore"):
                values = np.broadcast_to(evaluate(demand.expression), len(points))
            _check_demand(terms, y, demand, points, values)
    if not terms.is_sum_of_curves:
        _check_bounded(terms)


def _evaluator(terms: Terms, points: Array) -> Evaluator:
    return Evaluator(dict(zip(terms.forms.coordinates, points.T, strict=True)))


def _check_demand(
    terms: Terms, y: int, demand: Demand, points: Sequence[Sequence[Fraction]], values: Array
) -> None:
    """Floats point to a place, and the sign there is then found exactly."""

    def first(is_suspect: Array, sides: Sequence[int]) -> Sequence[Fraction] | None:
        for at in np.flatnonzero(is_suspect)[:3]:
            place = dict(zip(terms.forms.coordinates, map(sympy.S, points[at]), strict=True))
            with suppress(UndecidedError):
                if exact_sign(written_out(demand.expression.xreplace(place))) in sides:
                    return points[at]
        return None

    seconds_left()
    forbidden = {Need.POSITIVE: (-1, 0), Need.NOT_NEGATIVE: (-1,), Need.NOT_ZERO: (0,)}[demand.need]
    point = first(values < 0, forbidden) or first(np.abs(values) < 1e-12, forbidden)
    if point:
        raise undefined(terms.problem, y, point, demand.need.value)
    is_continuous = not demand.expression.has(Where)
    if is_continuous and first(values < 0, (-1,)) and first(values > 0, (1,)):
        raise InputError(f"the loss is undefined for y = {y}: a divisor changes its sign")


def _check_bounded(terms: Terms) -> None:
    def losses(points: Array) -> Array:
        evaluate = _evaluator(terms, points)
        return np.stack([evaluate(row) + np.zeros(len(points)) for row in terms.written.rows], -1)

    problem = terms.problem
    by_floats = islice(sinking_rays(problem, losses), _MOST_RAYS_CONFIRMED)
    for y, end in chain(by_floats, islice(_rays_of_sinking_curves(terms), _MOST_RAYS_CONFIRMED)):
        path = _along(problem, [sympy.Rational(int(own)) for own in end], X)
        row = terms.written.rows[y - 1].xreplace(
            dict(zip(terms.forms.coordinates, path, strict=True))
        )
        with suppress(UndecidedError):
            if problem.on is On.PROBABILITIES:
                limit = limit_at(terms.calculus.branches(row, UNIT)[0].function, UNIT.low, 1)
            else:
                limit = limit_at(terms.calculus.branches(row, LINE)[-1].function, LINE.high, -1)
            if limit == -sympy.oo:
                raise unbounded(problem, y, end)


def _rays_of_sinking_curves(terms: Terms) -> Iterator[tuple[int, Array]]:
    """These may fall too slowly for floats to show it."""
    for axis, family in zip(
        np.eye(terms.problem.size, dtype=int), terms.by_coordinate or (), strict=False
    ):
        for y, function in enumerate(family, 1):
            with suppress(UndecidedError):
                if not terms.calculus.is_bounded_below(function):
                    yield y, axis
                    yield y, 1 - axis if terms.forms.is_simplex else -axis


def sinking_rays(problem: Problem, losses: Losses) -> Iterator[tuple[int, Array]]:
    """Each true class and direction in which the loss, in floats, keeps falling."""
    places = _NEARNESS if problem.on is On.PROBABILITIES else _DISTANCES
    for end in _directions(problem):
        seconds_left()
        with np.errstate(all="ignore"):
            values = losses(np.array([_along(problem, end.tolist(), place) for place in places]))
            falls = -np.diff(values, axis=0)
            keeps_falling = (falls[-1] > 1e-9) & (falls[-1] > falls[-2] / 4)
        for y in np.flatnonzero(keeps_falling | (values == -np.inf).any(axis=0)):
            yield int(y) + 1, end


def _directions(problem: Problem) -> Array:
    """On the simplex, each marks the classes that keep their probability."""
    single = np.eye(problem.size, dtype=int)
    runs = np.tri(problem.size, dtype=int)
    if problem.on is On.PROBABILITIES:
        return np.concatenate([1 - single, single, runs[:-1], 1 - runs[:-1]])
    return np.concatenate([single, -single, runs, -runs])


def _along(problem: Problem, end: Sequence[Term], place: Term) -> list[Term]:
    if problem.on is not On.PROBABILITIES:
        return [own * place for own in end]
    return [(1 - place) * own / sum(end) + place / len(end) for own in end]


def unbounded(problem: Problem, y: int, end: Array) -> InputError:
    letter = problem.on.letter
    is_moving = end == 0 if problem.on is On.PROBABILITIES else end != 0
    names = [
        letter if problem.on is On.SCORE else f"{letter}[{k + 1}]"
        for k in np.flatnonzero(is_moving)
    ]
    infinity = "+∞" if end.sum() > 0 else "-∞"
    aim = "0" if problem.on is On.PROBABILITIES else infinity
    return InputError(
        f"the loss is unbounded below, so nothing minimises it: for y = {y} it falls without end "
        f"as {', '.join(names)} → {aim}"
    )
