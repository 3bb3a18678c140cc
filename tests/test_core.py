from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import Distribution, InputError, Loss, Poset, Preorder, Sample, strategies
from verifier.core.columns import exact_column, number_column
from verifier.core.exact import integer_type, rational
from verifier.core.json_values import from_json, to_json
from verifier.core.ranks import dense_ranks

NAN = float("nan")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Poset(3, [(0, 1), (1, 2), (2, 0)]), "has 0 ⪯ 1 ⪯ 2 ⪯ 0|has 1 ⪯ 2 ⪯ 0 ⪯ 1"),
        (lambda: Poset.from_features([[1, 2], [1, 2]]), "use Preorder for tied points"),
        (lambda: Poset(2, [(0, 2)]), "at most 1"),
        (lambda: Poset(2, np.array([[-1, 0]])), "at least 0"),
        (lambda: Poset(2, [(0, 0.5)]), "not a whole number"),
        (lambda: Poset(2, [(0, 1, 1)]), "must be a pair"),
        (lambda: Poset(0), "at least 1"),
        (lambda: Preorder.from_matrix([[1, 1], [0, 0]]), "not reflexive"),
        (lambda: Preorder.from_matrix([[1, 1, 0], [0, 1, 1], [0, 0, 1]]), "but not 0 ⪯ 2"),
        (lambda: Preorder.from_matrix([[1, NAN], [0, 1]]), "only 0 and 1"),
        (lambda: Preorder.from_features([[1, 2], [3, NAN]]), "row 1 of column 1 of X is nan"),
        (lambda: Preorder.from_features([[1, 2], [3]]), "differ in length"),
        (lambda: Preorder.from_features([[1, "a"]]), "row 0 of column 1 of X is 'a'"),
        (lambda: Preorder.from_features(np.zeros((5001, 1))), "past the limit"),
        (lambda: Loss([[0, 1], [1]]), "row 2 has 1 entries"),
        (lambda: Loss([[0, NAN], [1, 0]]), "row 1, column 2 of the loss is nan"),
        (lambda: Loss([[0, "1e999999999"], [1, 0]]), "supported range"),
        (lambda: Loss(["01", "10"]), "must be a list"),
        (lambda: Loss([]), "at least 1"),
        (lambda: Loss.linear(3, 1), "strictly between"),
        (lambda: Loss.power(3, "1/2"), "not a whole number"),
        (lambda: Distribution([0.5, 0.4]), "add up to 9/10"),
        (lambda: Distribution([1.5, -0.5]), "negative"),
        (lambda: Distribution([NAN, 1]), "probability 1 is nan"),
        (lambda: Distribution({0: 0.5, 1: 0.5}), "must be a list"),
        (lambda: Sample(Poset(2), [1]), "1 labels for 2 points"),
        (lambda: Sample(Poset(2), [1, 4], classes=3), "at most 3"),
    ],
)
def test_bad_input_gets_one_clear_line(build, message):
    with pytest.raises(InputError, match=message) as caught:
        build()
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("tenth", [0.1, "0.1", "1/10", "1e-1", Decimal("0.1"), np.float32(0.1)])
def test_parameters_are_read_as_decimals(tenth):
    assert rational(tenth, "x") == F(1, 10)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(), min_size=1))
def test_data_columns_keep_every_bit(values):
    assert exact_column(values, "y").fractions() == [F(value) for value in values]


def test_large_integers_beside_floats_stay_distinct():
    rows = [[2**53 + 1, 0.5], [2**53, 0.5]]
    frame = pd.DataFrame({"a": [2**53 + 1, 2**53], "b": [0.5, 0.5]})
    assert Preorder.from_features(rows) == Preorder.from_features(frame) == Poset(2, [(1, 0)])


def test_ordered_categories_count_by_level():
    levels = pd.Categorical([1, 3], categories=[3, 2, 1], ordered=True)
    assert Preorder.from_features(pd.DataFrame({"grade": levels})) == Poset(2, [(1, 0)])


@given(strategies.preorders())
def test_every_way_to_give_an_order_agrees(order):
    assert Preorder(order.size, order.covers()) == order
    assert Preorder.from_matrix(order.leq) == order
    assert Preorder.from_features(order.leq.T) == order
    assert from_json(to_json(order), Preorder) == order


def test_loss_families():
    assert Loss.linear(3, "1/4") == Loss([[0, 0.25, 0.5], [0.75, 0, 0.25], [1.5, 0.75, 0]])
    assert Loss.from_difference(2, lambda gap: {-1: 5, 0: 0, 1: 7}[gap]) == Loss([[0, 5], [7, 0]])
    assert Loss.zero_one(3).violations() == [(1, 2), (2, 1)]
    assert Loss(pd.DataFrame([[0, 1], [1, 0]])) == Loss.absolute(2)
    assert Loss.squared(5).is_monotone()
    assert not Loss([[0, 2, 1], [1, 0, 1], [2, 1, 0]]).is_v_shaped()


def test_stochastic_dominance_is_partial():
    spread, middle = Distribution([0.5, 0, 0.5]), Distribution([0, 1, 0])
    assert not spread.dominates(middle)
    assert not middle.dominates(spread)
    assert middle.dominates(Distribution([0.5, 0.5, 0]))


@pytest.mark.parametrize(
    "values",
    [
        [0.0, -0.0, 5e-324, -5e-324, 1.5, -1.5, float("inf"), float("-inf")],
        [1 + step * 2**-52 for step in range(9)] + [-1 - step * 2**-52 for step in range(9)],
        [-3, 0, 1, 700],
        [2**63 - 1, 2**63 - 5],
        [-(2**63), 0, 2**63 - 1],
    ],
)
def test_a_long_column_is_ranked_as_a_short_one_is(values):
    column = np.random.default_rng(0).choice(values, 3_000)
    expected = list(map(sorted(set(values)).index, column.tolist()))
    assert dense_ranks(column).tolist() == expected


@pytest.mark.parametrize("count", [1, 5, 30])
def test_a_restricted_order_keeps_the_relation_among_its_points(count):
    rng = np.random.default_rng(count)
    order = Preorder.from_features(rng.integers(4, size=(40, 2)))
    points = rng.permutation(order.size)[:count]
    assert np.array_equal(order.restricted(points).leq, order.leq[np.ix_(points, points)])


@pytest.mark.parametrize("place", [0, 40_000, -1])
@pytest.mark.parametrize("value", [7, 2**15, -(2**15), 2**31, -(2**63), 2**64 - 1])
def test_one_large_integer_widens_a_long_column(value, place):
    column = np.zeros(100_000, np.uint64 if value > 2**63 else np.int64)
    column[place] = value
    read = number_column(column, "y")
    assert read.dtype == integer_type(abs(value))
    assert read.tolist() == column.tolist()
