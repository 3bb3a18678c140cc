"""The size and shape of a problem choose its route through the solver. All give one answer."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import (
    CertificateError,
    Preorder,
    check_certificate,
    isotonic_classification,
    isotonic_regression,
    multiple_isotonic_regression,
)
from verifier.certificates import classification as checker
from verifier.solvers import classification, compilation, pairs, threads
from verifier.solvers.extension import distances_to_upper_set
from verifier.solvers.kernels.pairs import BATCH

ROUTES = {
    "listed": {(pairs, "LISTED_PER_NODE"): 10_000},
    "indexed": {(pairs, "LISTED_PER_NODE"): 0},
    "indexed-then-listed": {(pairs, "LISTED_PER_NODE"): 1},
    "threads": {(pairs, "LISTED_PER_NODE"): 1, (threads, "NODES_WORTH_THREADS"): 1},
    "short-certificate": {(classification, "MOST_SPELT_OUT"): 0},
}


@pytest.fixture
def many_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "available_cores", lambda: 5)


@pytest.fixture(params=ROUTES)
def route(request, monkeypatch, many_cores):
    for (module, name), value in ROUTES[request.param].items():
        monkeypatch.setattr(module, name, value)


def problem(rows, features, direction):
    rng = np.random.default_rng([rows, features, direction + 1])
    X = rng.integers(0, 12, (rows, features))
    signal = direction * X.mean(axis=1) + rng.normal(size=rows)
    labels = np.argsort(np.argsort(signal)) * 7 // rows + 1
    return X, signal, labels, rng.integers(0, 4, rows)


@pytest.mark.parametrize(("rows", "steps"), [(60, float("inf")), (2_500, 0)])
@pytest.mark.parametrize(("features", "direction"), [(2, 0), (3, 1), (3, -1), (5, 0)])
def test_every_route_is_certified(route, monkeypatch, rows, steps, features, direction):
    monkeypatch.setattr(compilation, "STEPS_WORTH_COMPILING", steps)
    X, signal, labels, weights = problem(rows, features, direction)
    check_certificate(isotonic_regression(X, signal, weights).certificate)
    check_certificate(multiple_isotonic_regression(X, labels).certificate)
    for loss in ("absolute", "squared"):
        check_certificate(isotonic_classification(X, labels, loss, weights).certificate)
    check_certificate(isotonic_classification(X, labels**2, "linear:1/3", weights).certificate)
    check_certificate(isotonic_classification(X, labels // 3, "zero-one").certificate)


def test_every_route_takes_an_order_given_by_edges(route):
    X, signal, labels, weights = problem(80, 3, 0)
    order = Preorder.from_features(X)
    assert isotonic_regression(order, signal).exact == isotonic_regression(X, signal).exact
    check_certificate(isotonic_classification(order, labels, weights=weights).certificate)


@pytest.mark.parametrize("levels", [2, 50, 10**6])
@pytest.mark.parametrize(("rows", "steps"), [(100, float("inf")), (2 * BATCH + 77, 0)])
def test_the_listed_pairs_are_those_of_the_definition(monkeypatch, rows, steps, levels):
    monkeypatch.setattr(compilation, "STEPS_WORTH_COMPILING", steps)
    monkeypatch.setattr(pairs, "LISTED_PER_NODE", rows)
    rng = np.random.default_rng(levels)
    points = rng.integers(0, levels, (rows, 4), dtype=np.int32)
    lows = rng.integers(-1, 9, rows)
    highs = lows + rng.integers(0, 2, rows)
    stakes = pairs.Stakes(highs, lows)
    lower, upper = pairs.violating_pairs(points, stakes, np.arange(rows, dtype=np.int32)).T
    expected = (points[:, None] <= points).all(axis=2) & (highs[:, None] > lows)
    assert np.array_equal(np.sort(lower * rows + upper), np.flatnonzero(expected))


def test_a_certificate_with_many_classes_has_two_arcs_a_row_at_most():
    rng = np.random.default_rng(0)
    X = rng.random((3_000, 2))
    labels = (X.sum(axis=1) * 400 + rng.normal(size=len(X)) * 50).astype(int)
    proof = isotonic_classification(X, labels).certificate
    check_certificate(proof)
    assert len(proof.classes.numerators) > 500
    assert 0 < len(proof.least_flow.amounts) <= 2 * len(X)


@given(
    st.lists(
        st.tuples(*[st.integers(0, 2)] * 4, st.sampled_from([1, 2, 5, 14])), min_size=1, max_size=5
    ),
    st.sampled_from(["absolute", "linear:1/3"]),
)
def test_a_short_certificate_shows_no_more_than_a_full_one(rows, loss):
    """With uneven gaps between the classes, and weights from 0."""
    X, weights, labels = np.split(np.array([(0, 0, 0, 1, 2), *rows]), [3, 4], axis=1)
    full = isotonic_classification(X, labels, loss, weights).certificate
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classification, "MOST_SPELT_OUT", 0)
        short = isotonic_classification(X, labels, loss, weights).certificate
    check_certificate(short)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checker, "_beside_the_labels", lambda flow, labelling: None)
        check_certificate(full)
    for row, position in np.ndindex(len(X), len(short.classes.numerators)):
        if position != short.least[row]:
            other = np.where(np.arange(len(X)) == row, position, short.least)
            with pytest.raises(CertificateError):
                check_certificate(replace(short, least=other))


def test_omp_num_threads_caps_the_threads(monkeypatch, many_cores):
    large = threads.NODES_WORTH_THREADS
    assert [threads.thread_count(large - 1), threads.thread_count(large)] == [1, 5]
    for asked, count in [("1", 1), ("3", 3), ("64", 5), ("0", 1), ("many", 5)]:
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
        assert threads.thread_count(large) == count


@pytest.mark.parametrize(("rows", "steps"), [(30, float("inf")), (3_000, 0)])
@pytest.mark.parametrize("features", [1, 2, 6])
def test_the_distance_to_an_upper_set_is_that_to_its_nearest_row(
    monkeypatch, rows, steps, features
):
    monkeypatch.setattr(compilation, "STEPS_WORTH_COMPILING", steps)
    rng = np.random.default_rng(features)
    known = rng.integers(0, 40, (rows, features)).astype(float)
    new = rng.integers(-9, 20, (40, features)).astype(float)
    scales = 2.0 ** rng.integers(-3, 3, features)
    expected = ((known - new[:, None]).clip(min=0) @ scales).min(axis=1)
    assert distances_to_upper_set(known, new, scales).tolist() == expected.tolist()
