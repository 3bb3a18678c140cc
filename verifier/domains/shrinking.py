"""Making the numbers of a counterexample small. Its orders and labels stay as they are."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, pairwise

from verifier.core.errors import UndecidedError
from verifier.core.time_limit import seconds_left
from verifier.domains.parameters import Case, Parameters, Shapes

# The coordinates of all the real parameters, one after another.
type Point = tuple[Fraction, ...]

_STEPS = (*range(1, 25), *(step * 10**power for power in range(1, 13) for step in (3, 5, 10)))
_SIMPLE_DENOMINATORS = (1, 2, 3, 4, 6, 12, 100)
_MOST_TRIALS = 1_000


def shrunk(parameters: Parameters, case: Case, fails: Callable[[Case], bool]) -> Case:
    """A case that still fails, and that no one rounding makes simpler, as far as time allows."""
    shapes = parameters.shapes_of(case)
    assert shapes is not None
    search = _Search(parameters, shapes, case, fails)
    with suppress(UndecidedError):
        while search.improve():
            pass
    return search.case


def _rounded(point: Point, places: Sequence[int], scale: Fraction, denominator: int) -> Point:
    """Halves go up, so that numbers a whole step apart stay so."""
    moved = list(point)
    for at in places:
        moved[at] = Fraction(math.floor(point[at] * scale + Fraction(1, 2)), denominator)
    return tuple(moved)


def _simpler_numbers(number: Fraction) -> Iterator[Fraction]:
    yield from map(Fraction, (0, 1, math.floor(number), math.ceil(number), int(number / 2)))
    yield from map(number.limit_denominator, _SIMPLE_DENOMINATORS)
    step_to_zero = Fraction(-1 if number > 0 else 1, number.denominator)
    yield number + step_to_zero


class _Search:
    def __init__(
        self, parameters: Parameters, shapes: Shapes, case: Case, fails: Callable[[Case], bool]
    ) -> None:
        self.case = case
        self._domains = parameters.real
        self._shapes = shapes
        self._fails = fails
        each = [domain.coordinates(case[name]) for name, domain in self._domains.items()]
        ends = pairwise([0, *accumulate(map(len, each))])
        self._places = {name: range(*span) for name, span in zip(self._domains, ends, strict=True)}
        self._point = tuple(number for own in each for number in own)
        self._tried: set[Point] = set()

    def improve(self) -> bool:
        complexity = self._complexity(self._point)
        for point in self._candidates():
            seconds_left()
            if point in self._tried or self._complexity(point) >= complexity:
                continue
            case = self._case_at(point)
            if case is None:
                continue
            if len(self._tried) == _MOST_TRIALS:
                return False
            self._tried.add(point)
            if self._fails(case):
                self._point = point
                self.case = case
                return True
        return False

    def _complexity(self, point: Point) -> tuple[int, Fraction]:
        denominators = (
            math.lcm(*(point[at].denominator for at in places)) for places in self._places.values()
        )
        return sum(denominators), sum(map(abs, point), Fraction(0))

    def _candidates(self) -> Iterator[Point]:
        """Bold moves first. Moving several parameters alike keeps what is equal between them."""
        point = self._point
        cones = [places for name, places in self._places.items() if self._domains[name].is_cone]
        for places in [[at for own in cones for at in own], *cones]:
            if largest := max((abs(point[at]) for at in places), default=0):
                whole = math.lcm(*(point[at].denominator for at in places))
                scales = sorted([*(step / largest for step in _STEPS), Fraction(whole)])
                yield from (_rounded(point, places, scale, 1) for scale in scales)
        for places in [range(len(point)), *self._places.values()]:
            yield from (_rounded(point, places, Fraction(step), step) for step in _STEPS)
        for at, number in enumerate(point):
            for simpler in _simpler_numbers(number):
                yield (*point[:at], simpler, *point[at + 1 :])

    def _case_at(self, point: Point) -> Case | None:
        """`None` if it lies outside a domain."""
        own = {name: point[places.start : places.stop] for name, places in self._places.items()}
        domains = self._domains.items()
        if not all(all(d.premises(own[name], self._shapes[name])) for name, d in domains):
            return None
        return {
            **self.case,
            **{name: d.build(own[name], self._shapes[name]) for name, d in domains},
        }
