from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression as scipy_regression

from verifier import InputError, Loss, Poset, Sample, reference, strategies
from verifier.core.exact import Ratios
from verifier.reference.classification import LinearOptima, optima
from verifier.reference.regression import is_least_squares

SMALL = strategies.labelled_samples(max_size=4, min_classes=3, max_classes=3)
ANY_LOSS = st.lists(st.lists(st.integers(-2, 4), min_size=3, max_size=3), min_size=3, max_size=3)


@given(SMALL, ANY_LOSS.map(Loss))
def test_classifications_are_those_of_a_plain_loop(sample, loss):
    pairs = np.argwhere(sample.order.leq)
    costs = {
        d: sum(map(loss, sample.labels, d, strict=True))
        for d in product((1, 2, 3), repeat=sample.order.size)
        if all(d[lower] <= d[upper] for lower, upper in pairs)
    }
    best = [d for d in costs if costs[d] == min(costs.values())]
    assert reference.isotonic_classifications(sample, loss) == best
    solution = reference.linear_program(sample, loss)
    assert solution.labels in best
    assert solution.total_loss == costs[best[0]] == reference.total_loss(sample, best[0], loss)


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 5)), min_size=1, max_size=8))
def test_regression_on_a_chain_matches_scipy(rows):
    y, weights = zip(*rows, strict=True)
    fit = reference.isotonic_regression(Poset.chain(len(y)), y, weights)
    assert [float(value) for value in fit] == pytest.approx(scipy_regression(y, weights=weights).x)


@pytest.mark.parametrize(
    ("fit", "optimal"),
    [
        ([F(1, 2), F(1, 2), 2], True),
        ([1, 0, 2], False),  # not monotone
        ([1, 1, 1], False),  # pools too much
        ([0, 1, 2], False),  # pools too little
        ([1, 1, 2], False),  # too high
    ],
)
def test_the_optimality_conditions_accept_only_the_optimum(fit, optimal):
    y, weights = np.array([1, 0, 2]), np.ones(3, dtype=int)
    assert is_least_squares(Poset.chain(3), y, weights, Ratios.of(fit)) == optimal


@given(
    strategies.labelled_samples(max_size=6), st.lists(strategies.alphas(), min_size=1, max_size=3)
)
def test_the_linear_shortcut_equals_the_loss_matrix(sample, alphas):
    batch = sample.as_batch()
    short = LinearOptima(batch, alphas)
    for at, alpha in enumerate(alphas):
        plain = optima(batch, Loss.linear(sample.classes, alpha))
        assert (short.optimal[:, at] == plain.optimal).all()
        assert [code[at, 0] for code in short.extremes] == [code[0] for code in plain.extremes]
        for vector in (sample.y, *plain.vectors[:: len(plain.vectors) // 5 + 1]):
            code = plain.code(vector[None])
            assert short.includes(np.tile(code, (len(alphas), 1)))[at] == plain.includes(code)


def test_no_plug_in_classifier_is_optimal_under_squared_loss_here():
    sample = Sample(Poset(5, [(0, 3), (0, 4), (1, 3), (1, 4), (2, 4)]), [3, 3, 3, 2, 1])
    assert reference.plug_in_classifier(sample, Loss.squared(3)).tolist() == [2, 2, 2, 3, 2]
    assert reference.isotonic_classifications(sample, Loss.squared(3)) == [(2, 2, 2, 2, 2)]


def test_the_reference_refuses_what_it_cannot_list():
    with pytest.raises(InputError, match="stops at 14 points"):
        reference.isotonic_regression(Poset.chain(15), range(15))
    with pytest.raises(InputError, match="too many to list"):
        reference.monotone_vectors(Poset(12), 9)
