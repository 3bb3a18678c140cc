import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.utils.estimator_checks import parametrize_with_checks

from verifier import InputError, Loss, Preorder, reference, strategies
from verifier.estimators import IsotonicClassifier, IsotonicRegressor


class WithoutProbabilities(IsotonicClassifier):
    """Runs the rest of the one check that `predict_proba` cannot meet."""

    @property
    def predict_proba(self):
        raise AttributeError


def expected_failures(estimator):
    failures = {}
    if isinstance(estimator, IsotonicClassifier):
        failures["check_classifiers_classes"] = "it fits words without saying what their order is"
    if type(estimator) is IsotonicClassifier:
        failures["check_classifiers_train"] = (
            "it wants the likeliest class to be predicted, and that is not monotone (section 3.2)"
        )
    return failures


@parametrize_with_checks(
    [IsotonicClassifier(), WithoutProbabilities(), IsotonicRegressor()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(strategies.labelled_samples(max_size=6, min_classes=3, max_classes=3))
def test_both_methods_are_optimal_and_the_interval_is_the_two_extensions(sample):
    X, known = sample.order.leq.T, range((sample.order.size + 1) // 2)
    training = type(sample)(sample.order.restricted(known), sample.y[known], 3)
    optima = np.array(reference.isotonic_classifications(training, Loss.absolute(3)))
    low = reference.minimal_extension(sample.order, known, optima.min(axis=0), 1)
    high = reference.maximal_extension(sample.order, known, optima.max(axis=0), 3)
    for method in ("direct", "plug-in"):
        model = IsotonicClassifier(method=method, classes=[1, 2, 3]).fit(X[known], training.y)
        labels = model.predict(X)
        assert model.predict_interval(X).T.tolist() == [low.tolist(), high.tolist()]
        assert labels[known].tolist() in optima.tolist()
        assert sample.order.is_monotone(labels)
    tails = model.predict_proba(X)[:, ::-1].cumsum(axis=1).round(12)
    assert sample.order.is_monotone(tails.T).all()


def test_the_distance_rule_goes_to_the_nearer_region():
    model = IsotonicClassifier().fit([[0, 0], [10, 100]], [1, 2])
    assert model.predict([[2, 60], [8, 40], [-5, 500]]).tolist() == [1, 2, 2]
    assert Preorder.chain(2).is_monotone(model.predict([[5, 50], [5, 51]]))


def test_frames_words_and_decreasing_features():
    grades = pd.CategoricalDtype(["poor", "fair", "good"], ordered=True)
    X = pd.DataFrame(
        {"debt": [9, 5, 1], "history": pd.Series(["poor", "fair", "good"], dtype=grades)}
    )
    y = pd.Series(["poor", "fair", "good"], dtype=grades)
    new = pd.DataFrame({"debt": [0, 20], "history": ["good", "poor"]})
    assert IsotonicClassifier(decreasing=["debt"]).fit(X, y).predict(new).tolist() == [
        "good",
        "poor",
    ]
    assert IsotonicRegressor(decreasing=[0]).fit(X, [1, 2, 4]).predict(new).tolist() == [4, 1]
    with pytest.raises(InputError, match="is named 'dept'"):
        IsotonicRegressor(decreasing=["dept"]).fit(X, [1, 2, 4])


def test_the_plug_in_method_refuses_a_loss_that_would_not_be_monotone():
    with pytest.raises(InputError, match="breaks condition"):
        IsotonicClassifier(method="plug-in", loss="zero-one").fit([[1], [2], [3]], [1, 2, 3])
