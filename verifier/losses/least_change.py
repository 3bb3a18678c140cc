"""The d with the least Σ|d| such that A d ≥ b, exactly, for whole numbers b of any length.

HiGHS solves it in floats. What its answer misses by is worked out exactly, magnified and solved for
in turn, so each round gains some digits. Only an exact check by duality ends the rounds.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifier.core.errors import UndecidedError
from verifier.core.time_limit import seconds_left

_VERTEX_DENOMINATOR = 10_000
# A number over this many times the miss is cut to that, since floats could not hold both.
_HORIZON = 1_000_000
# A round gains over 20 bits as a rule. With fewer than this on average, the rounds are given up.
_LEAST_BITS_IN_A_ROUND = 8
_SPARE_ROUNDS = 4


@dataclass(frozen=True)
class Constraint:
    """Σ sign × d[variable] ≥ `limit`."""

    signs: Mapping[int, int]
    limit: int

    def slack(self, change: Sequence[int | Fraction]) -> int | Fraction:
        return sum(sign * change[variable] for variable, sign in self.signs.items()) - self.limit


def least_change(constraints: Sequence[Constraint], variables: int) -> list[Fraction]:
    """Some d must meet the constraints."""
    bits = max(constraint.limit.bit_length() for constraint in constraints)
    start = [0] * variables
    prices = [Fraction(0)] * len(constraints)
    for _ in range(bits // _LEAST_BITS_IN_A_ROUND + _SPARE_ROUNDS):
        miss = max(1, _miss(constraints, start, prices))
        change, prices = _improved(constraints, start, miss)
        if _is_optimal(constraints, change, prices):
            return change
        start = [round(step) for step in change]
    raise UndecidedError("the repair fails the exact check")


def _loads(
    constraints: Sequence[Constraint], prices: Sequence[Fraction], variables: int
) -> list[Fraction]:
    """The transpose of A, times the prices."""
    loads = [Fraction(0)] * variables
    for constraint, price in zip(constraints, prices, strict=True):
        if price:
            for variable, sign in constraint.signs.items():
                loads[variable] += sign * price
    return loads


def _is_optimal(
    constraints: Sequence[Constraint], change: Sequence[Fraction], prices: Sequence[Fraction]
) -> bool:
    """Both sides are feasible and their objectives meet."""
    bound = sum(own.limit * price for own, price in zip(constraints, prices, strict=True))
    return (
        sum(map(abs, change)) == bound
        and all(constraint.slack(change) >= 0 for constraint in constraints)
        and all(price >= 0 for price in prices)
        and all(abs(load) <= 1 for load in _loads(constraints, prices, len(change)))
    )


def _miss(
    constraints: Sequence[Constraint], change: Sequence[int], prices: Sequence[Fraction]
) -> int | Fraction:
    """The most by which a constraint is broken, or complementary slackness."""
    misses: list[int | Fraction] = []
    for constraint, price in zip(constraints, prices, strict=True):
        slack = constraint.slack(change)
        misses += [slack, -slack] if price else [-slack]
    for step, load in zip(change, _loads(constraints, prices, len(change)), strict=True):
        if step * load < abs(step):
            misses.append(abs(step))
    return max(misses)


def _improved(
    constraints: Sequence[Constraint], start: Sequence[int], miss: int | Fraction
) -> tuple[list[Fraction], list[Fraction]]:
    """A change and its prices. HiGHS moves the positive and the negative parts of `start`, in units
    of the miss."""
    from scipy.optimize import linprog  # slow to import
    from scipy.sparse import coo_array, hstack

    def magnified(number: int | Fraction) -> float:
        return float(min(Fraction(number, miss), Fraction(_HORIZON)))

    entries = [(at, *term) for at, own in enumerate(constraints) for term in own.signs.items()]
    places, variables, signs = np.array(entries).T
    matrix = coo_array((signs, (places, variables)), shape=(len(constraints), len(start)))
    parts = [max(0, sign * step) for sign in (1, -1) for step in start]
    answer = linprog(
        np.ones(len(parts)),
        hstack([-matrix, matrix]),
        [magnified(constraint.slack(start)) for constraint in constraints],
        bounds=[(-magnified(part), None) for part in parts],
        options={"time_limit": seconds_left()},
    )
    if answer.status != 0:
        seconds_left()
        raise UndecidedError(f"HiGHS gave up: {answer.message}")
    ups, downs = np.split(answer.x, 2)
    moves = map(Fraction, ups - downs)
    change = [step + move * miss for step, move in zip(start, moves, strict=True)]
    return _as_vertex(change), _as_vertex(-answer.ineqlin.marginals)


def _as_vertex(values: Iterable[float | Fraction]) -> list[Fraction]:
    return [Fraction(value).limit_denominator(_VERTEX_DENOMINATOR) for value in values]
