from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import (
    InputError,
    Loss,
    Poset,
    Preorder,
    Sample,
    check_certificate,
    isotonic_classification,
    isotonic_regression,
    multiple_isotonic_regression,
    reference,
)
from verifier.solvers import compilation

NEAR_THE_EDGE = st.builds(
    lambda scale, step: scale + step, st.sampled_from([0, 2**31, 2**62, 2**63]), st.integers(1, 4)
)
TARGETS = st.integers(-3, 3) | NEAR_THE_EDGE | NEAR_THE_EDGE.map(int.__neg__) | st.floats(-1e9, 1e9)
WEIGHTS = st.integers(1, 3) | NEAR_THE_EDGE | st.floats(1e-9, 1e9)


def tables(targets):
    def rows(width):
        row = st.tuples(st.tuples(*[st.integers(0, 2)] * width), targets, WEIGHTS)
        return st.lists(row, min_size=1, max_size=7).map(lambda t: list(zip(*t, strict=True)))

    return st.integers(1, 3).flatmap(rows)


@pytest.fixture(params=["plain", "compiled"], scope="module")
def either_way(request):
    with pytest.MonkeyPatch.context() as patch:
        steps = float("inf") if request.param == "plain" else 0
        patch.setattr(compilation, "STEPS_WORTH_COMPILING", steps)
        yield


@given(tables(TARGETS))
def test_regression_equals_the_definition(either_way, table):
    X, y, weights = table
    order = Preorder.from_features(X)
    expected = reference.isotonic_regression(order, y, weights)
    for points in (X, order):
        fit = isotonic_regression(points, y, weights)
        assert list(fit.exact) == expected
        assert fit.values.tolist() == [float(value) for value in expected]
        check_certificate(fit.certificate)


@given(
    tables(st.integers(1, 3)),
    st.lists(
        st.lists(st.integers(-1, 3) | NEAR_THE_EDGE, min_size=3, max_size=3), min_size=3, max_size=3
    ),
)
def test_weighted_classification_equals_brute_force(either_way, table, rows):
    (X, y, weights), loss = table, Loss(rows)
    order = Preorder.from_features(X)
    vectors = reference.monotone_vectors(order, 3)
    costs = [
        sum(
            F(w) * rows[truth - 1][guess - 1] for w, truth, guess in zip(weights, y, d, strict=True)
        )
        for d in vectors
    ]
    optima = vectors[[cost == min(costs) for cost in costs]]
    for points in (X, order):
        fit = isotonic_classification(points, y, loss, weights)
        assert fit.least.tolist() == optima.min(axis=0).tolist()
        assert fit.greatest.tolist() == optima.max(axis=0).tolist()
        assert fit.total_loss == min(costs)
        check_certificate(fit.certificate)


@pytest.mark.parametrize("features", [1, 2, 3, 6])
@pytest.mark.parametrize("direction", [1, 0, -1])
def test_larger_problems_are_certified(either_way, features, direction):
    rng = np.random.default_rng([features, direction + 1])
    X = rng.integers(0, 60, (150 if compilation.STEPS_WORTH_COMPILING else 5000, features))
    signal = direction * X.mean(axis=1) / 15 + rng.normal(size=len(X))
    weights = rng.integers(0, 4, len(X))
    check_certificate(isotonic_regression(X, signal, weights).certificate)
    labels = np.digitize(signal - signal.mean(), [-1, 0, 1]) + 1
    check_certificate(multiple_isotonic_regression(X, labels).certificate)
    for loss in ("absolute", "squared", "zero-one", "linear:1/3"):
        check_certificate(isotonic_classification(X, labels, loss, weights).certificate)


@pytest.mark.parametrize("slope", [-1, 0, 1, 30])
def test_long_chains_with_weightless_stretches(either_way, slope):
    rng, size = np.random.default_rng(slope + 1), 3000
    y = slope * np.arange(size) // 100 + rng.integers(0, 9, size)
    weights = rng.integers(0, 3, size) * (np.arange(size) // 600 % 2)
    for points in (np.arange(size), Poset.chain(size)):
        check_certificate(isotonic_regression(points, y).certificate)
        check_certificate(isotonic_regression(points, y, weights).certificate)
        check_certificate(isotonic_classification(points, y % 4, weights=weights).certificate)


def test_a_large_grid_given_by_edges_equals_the_same_grid_given_by_features():
    side = 80
    cells = np.arange(side * side).reshape(side, side)
    pairs = [(cells[:-1], cells[1:]), (cells[:, :-1], cells[:, 1:])]
    grid = Poset(side * side, np.concatenate([np.stack(p, -1).reshape(-1, 2) for p in pairs]))
    X = np.indices((side, side)).reshape(2, -1).T
    y = X.sum(axis=1) // 20 + np.random.default_rng(0).integers(0, 5, len(X))
    fit = isotonic_regression(grid, y)
    assert fit.exact == isotonic_regression(X, y).exact
    check_certificate(fit.certificate)


@pytest.mark.parametrize(
    ("name", "optimum", "ambiguous"),
    [
        ("esl", 104, 36),
        ("swd", 375, 52),
        ("lev", 364, 34),
        ("car", 21, 36),
        ("housing", 46, 18),
        ("cpu_erp", 0, 0),
        ("cpu_prp", 26, 16),
        ("ljubljana", 50, 22),
        ("wisconsin", 6, 6),
    ],
)
def test_real_data(shared, name, optimum, ambiguous):
    table = pd.read_csv(shared / "data" / f"{name}.csv")
    X, y = table.drop(columns="label"), table["label"]
    fit = isotonic_classification(X, y)
    assert (fit.total_loss, (fit.least != fit.greatest).sum()) == (optimum, ambiguous)
    check_certificate(fit.certificate)
    check_certificate(multiple_isotonic_regression(X, y).certificate)


def test_named_losses_act_on_values_so_an_absent_class_shifts_nothing():
    assert isotonic_classification([1, 2], [5, 1]).total_loss == 4
    assert isotonic_classification([1, 2], [5, 1], "squared").least.tolist() == [3, 3]
    assert isotonic_classification([1, 2], [1.5, -1]).greatest.tolist() == [1.5, 1.5]
    assert multiple_isotonic_regression([1, 2], [1, 4], classes=5).at_least.shape == (2, 4)
    linear = isotonic_classification([1, 2, 3], [3, 1, 2], "linear:1/4")
    (only,) = reference.isotonic_classifications(
        Sample(Poset.chain(3), [3, 1, 2]), Loss.linear(3, 0.25)
    )
    assert tuple(linear.least) == only


def test_one_row_and_one_class():
    assert isotonic_regression([[1, 2]], [7]).exact == (7,)
    assert multiple_isotonic_regression([1, 2], [1, 1]).probabilities.tolist() == [[1], [1]]
    check_certificate(isotonic_classification([[1, 2], [0, 1]], [4, 4]).certificate)


def test_values_at_the_edge_of_floats():
    assert isotonic_regression([1, 2], [1.5e308, 1e308]).values.tolist() == [1.25e308] * 2
    assert isotonic_regression([1, 2], [5e-324, 1e308]).values.tolist() == [5e-324, 1e308]


def test_a_fit_does_not_change_when_the_inputs_do():
    X, y = np.array([[1, 1], [2, 2]]), np.array([3, 1])
    fit = isotonic_regression(X, y)
    X[:], y[:] = X[::-1].copy(), 0
    assert fit.exact == (2, 2)
    check_certificate(fit.certificate)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: isotonic_regression([1, 2], [1, np.nan]), "row 1 of y is nan"),
        (lambda: isotonic_regression([1, np.inf], [1, 2]), "row 1 of column 0 of X is inf"),
        (lambda: isotonic_regression([1, 2], [1]), "y has 1 rows, but X has 2"),
        (lambda: isotonic_regression([], []), "is empty"),
        (lambda: isotonic_regression([1, 2], [1, 2], [1, -1]), "row 1 of weights is negative"),
        (lambda: isotonic_regression([1, 2], [1, 2], [0, 0]), "every weight is zero"),
        (lambda: isotonic_regression([1, 2], np.ma.array([1, 2], mask=[0, 1])), "masked"),
        (lambda: isotonic_regression(pd.DataFrame({"a": ["x"]}), [1]), "column 'a' of X is 'x'"),
        (lambda: isotonic_classification([1, 2], [1, 2], "hinge"), "unknown loss 'hinge'"),
        (lambda: isotonic_classification([1, 2], [0, 1], [[0, 1], [1, 0]]), "from 1 to 2"),
        (lambda: isotonic_classification([1, 2], [1, 10**9], "squared"), "past the limit"),
        (lambda: multiple_isotonic_regression([1, 2], [1, 1.5]), "row 1 of y is not a whole"),
        (lambda: multiple_isotonic_regression([1, 2], [1, 4], classes=3), "classes end at 3"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
