"""The repair's linear program on costs too long for floats."""

import random
from fractions import Fraction as F

import pytest
import z3

from verifier import Loss
from verifier.core import loss_conditions as conditions
from verifier.core.errors import UndecidedError
from verifier.losses import least_change
from verifier.losses.repair import nearest_monotone, repair_floor

COSTS = {
    "floats": lambda rng, gap: gap * rng.uniform(0.5, 1.5),
    "far apart": lambda rng, gap: gap * 10 ** rng.randrange(60),
    "nearly monotone": lambda rng, gap: gap + F(rng.randrange(4), 10**30),
    "unlike denominators": lambda rng, gap: F(rng.randrange(1, 99), rng.randrange(1, 99)),
}


def drawn_loss(kind, classes):
    rng = random.Random(classes)
    return Loss.from_function(classes, lambda y, k: COSTS[kind](rng, abs(y - k)))


def least_total_change(loss):
    """By z3's exact simplex, with the floor on every cost."""
    places = range(loss.classes)
    rows = [[z3.Real(f"cost {y} {k}") for k in places] for y in places]
    optimiser = z3.Optimize()
    optimiser.add(*conditions.zero_diagonal(rows), *conditions.condition_7(rows))
    sizes = []
    for y in places:
        for k in places:
            size = z3.Real(f"size {y} {k}")
            change = rows[y][k] - z3.RealVal(str(loss.rows[y][k]))
            optimiser.add(size >= change, size >= -change)
            sizes.append(size)
            if y != k:
                optimiser.add(rows[y][k] >= z3.RealVal(str(repair_floor(loss))))
    total = optimiser.minimize(z3.Sum(sizes))
    assert optimiser.check() == z3.sat
    return F(total.value().as_string())


@pytest.mark.parametrize("classes", [3, 5])
@pytest.mark.parametrize("kind", COSTS)
def test_the_change_is_that_of_an_exact_solver(kind, classes):
    loss = drawn_loss(kind, classes)
    rows = zip(loss.rows, nearest_monotone(loss).rows, strict=True)
    total = sum(abs(old - new) for pair in rows for old, new in zip(*pair, strict=True))
    assert total == least_total_change(loss)


@pytest.mark.parametrize("kind", COSTS)
def test_thirty_classes_are_repaired(kind):
    assert nearest_monotone(drawn_loss(kind, 30)).is_monotone()


@pytest.mark.parametrize(
    ("change", "prices"),
    [([3], [1]), ([1], [F(1, 2)]), ([4], [2])],
    ids=["not the least", "not feasible", "priced too high"],
)
def test_a_wrong_answer_of_the_solver_is_not_taken(monkeypatch, change, prices):
    monkeypatch.setattr(least_change, "_improved", lambda *_: (change, prices))
    with pytest.raises(UndecidedError, match="fails the exact check"):
        least_change.least_change([least_change.Constraint({0: 1}, 2)], 1)
