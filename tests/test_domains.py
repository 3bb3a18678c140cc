"""Each kind of value lists, draws, stores and shrinks the same set of values."""

import json
from fractions import Fraction as F
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier import Distribution, InputError, Loss, Preorder, check_loss
from verifier.core import loss_conditions as conditions
from verifier.domains import distributions, labels, losses, numbers, orders
from verifier.domains.domain import RealDomain, Shape
from verifier.domains.parameters import Parameters
from verifier.domains.shrinking import shrunk

VEE = Preorder(3, [(0, 2), (1, 2)])


def is_convex(loss):
    costs = losses.costs_by_difference(loss)
    is_by_difference = Loss(conditions.rows_by_difference(costs)) == loss
    return is_by_difference and loss.is_monotone()


# Each domain, and what its values are, said without it.
KINDS = [
    (losses.Losses(), Loss.meets_assumptions),
    (losses.MonotoneLosses(), Loss.is_monotone),
    (losses.ConvexLosses(), is_convex),
    (distributions.Distributions(), lambda value: value.classes == 3),
    (distributions.DominatingPairs(), lambda pair: pair.upper.dominates(pair.lower)),
    (distributions.AnyConditionals(), lambda value: value.classes == 3),
    (distributions.MonotoneChoices(), lambda value: value.is_monotone()),
    (numbers.Reals(), lambda value: type(value) is F),
    (numbers.Alphas(), lambda value: 0 < value < 1),
    (numbers.RealVectors(), lambda value: len(value) == 3),
    (numbers.WeightVectors(), lambda value: min(value) > 0),
    (labels.SingleLabels(), lambda value: value in (1, 2, 3)),
    (labels.ClassCounts(), lambda value: value == 3),
    (labels.LabelVectors(), lambda value: set(value) <= {1, 2, 3}),
    (orders.Samples(), lambda value: value.classes == 3),
    (orders.Orders(ties=False), lambda value: type(value).__name__ == "Poset"),
]
each_kind = pytest.mark.parametrize(("domain", "is_one"), KINDS, ids=[d.noun for d, _ in KINDS])


@each_kind
def test_listed_values_are_distinct_members(domain, is_one):
    shape = Shape(3, VEE)
    values = list(domain.listed_up_to(shape, 2))
    assert len(set(values)) == len(values) > 0
    assert len(list(domain.listed(shape, 2))) <= domain.count(shape, 2)
    assert all(is_one(value) and domain.contains(value, shape) for value in values)


@each_kind
@settings(max_examples=10)
@given(data=st.data())
def test_drawn_values_come_back_from_json(domain, is_one, data):
    parameters = Parameters({"x": domain}, range(3, 4))
    case = data.draw(parameters.drawn({3: 4}))
    assert is_one(case["x"])
    assert parameters.read(json.loads(json.dumps(parameters.write(case)))) == case


def test_the_premises_leave_out_no_loss():
    """A proof covers only what they allow."""
    tables = product(map(F, range(4)), repeat=6)
    for costs in tables:
        loss = Loss(losses.Losses().rows(costs, Shape(3)))
        for domain, is_one in KINDS[:3]:
            assert domain.contains(loss, Shape(3)) == (loss.meets_assumptions() and is_one(loss))


def test_the_premises_leave_out_no_distribution():
    grid = distributions.grid_distributions(3, 3)
    assert len(grid) == 10
    for lower, upper in product(grid, repeat=2):
        pair = distributions.DominatingPair(lower, upper)
        assert distributions.DominatingPairs().contains(pair, Shape(3)) == upper.dominates(lower)
    chain = Shape(3, Preorder.chain(2))
    for choice in distributions.AnyConditionals().listed(chain, 3):
        assert distributions.AnyConditionals().contains(choice, chain)
        assert distributions.MonotoneChoices().contains(choice, chain) == choice.is_monotone()


@pytest.mark.parametrize(
    ("domain", "inside", "outside"),
    [
        (numbers.Alphas(), [F(1, 10**9), 1 - F(1, 10**9)], [F(0), F(1)]),
        (numbers.Reals(), [F(-(10**9)), F(0)], []),
        (numbers.WeightVectors(), [(F(1, 10**9), F(10**9))], [(F(0), F(1)), (F(1),)]),
        (numbers.RealVectors(), [(F(-5), F(0))], [(F(1),) * 3]),
    ],
)
def test_the_edges_of_the_numbers(domain, inside, outside):
    assert isinstance(domain, RealDomain)
    assert all(domain.contains(value, Shape(2)) for value in inside)
    assert not any(domain.contains(value, Shape(2)) for value in outside)


def test_shrinking_keeps_what_parameters_share():
    parameters = Parameters(
        {"a": losses.Losses(), "b": losses.Losses(), "p": distributions.Distributions()},
        range(2, 3),
    )
    case = {
        "a": Loss([[0, "1717/991"], ["5003/77", 0]]),
        "b": Loss([[0, "1717/991"], ["13/1009", 0]]),
        "p": Distribution(["3701/10007", "6306/10007"]),
    }

    def fails(case):
        a, b, p = case.values()
        is_between = F(1, 3) < p.probabilities[0] < F(1, 2)
        return is_between and a(1, 2) == b(1, 2) and a(2, 1) > b(2, 1)

    assert shrunk(parameters, case, fails) == {
        "a": Loss([[0, 1], [2, 0]]),
        "b": Loss([[0, 1], [1, 0]]),
        "p": Distribution(["2/5", "3/5"]),
    }


def test_losses_add_and_scale():
    a, b = Loss([[0, 1], [2, 0]]), Loss([[0, "1/2"], [3, 0]])
    assert a + b == sum([a, b]) == Loss([[0, "3/2"], [5, 0]])
    assert 0.1 * a == a * "1/10" == a / 10 == Loss([[0, "1/10"], ["1/5", 0]])
    with pytest.raises(InputError, match="2 and 3 classes"):
        a + Loss.absolute(3)
    with pytest.raises(InputError, match="by 0"):
        a / 0
    with pytest.raises(TypeError):
        a * b


def test_named_classes_are_matched_in_a_sum():
    costs = [[0, 1], [5, 0]]
    named = Loss.with_names(costs, ["cat", "dog"], ["cat", "dog"])
    swapped = Loss.with_names(costs, ["dog", "cat"], ["dog", "cat"])
    assert (named + swapped).rows == ((0, 6), (6, 0))
    assert (Loss.absolute(2) + named).names == ("cat", "dog")


def test_rounded_costs_stay_in_doubt_after_arithmetic():
    thirds = Loss.from_function(6, lambda y, k: abs(y - k) / 3)
    assert not thirds.is_monotone()
    combined = 2 * thirds + Loss.absolute(6)
    assert combined.as_meant() == Loss.absolute(6) * "5/3"
    assert check_loss(combined).verdict == "proved"
