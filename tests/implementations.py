"""Right implementations of each contract, and wrong ones named for their bug."""

import itertools
import os
import time

import numpy as np
import ordinal_implementations

import verifier
from verifier.conformance import Supports

EVERYTHING = Supports(weights=True, zero_weights=True, ties=True, decreasing=True, extremes=True)


@EVERYTHING
def regression(X, y, w, increasing=True):
    return verifier.isotonic_regression(X if increasing else -X, y, w).values


def quantile_by_table(x, y, w, level):
    """Dynamic programming in floats, over the distinct x and the distinct targets."""
    values = np.unique(y)
    points = np.unique(x, return_inverse=True)[1]
    residuals = y[:, None].astype(float) - values
    costs = np.zeros((points.max() + 1, len(values)))
    np.add.at(costs, points, w[:, None] * np.maximum(level * residuals, (level - 1) * residuals))
    for at in range(1, len(costs)):
        costs[at] += np.minimum.accumulate(costs[at - 1])
    chosen = [len(values) - 1]
    for row in costs[::-1]:
        chosen.append(row[: chosen[-1] + 1].argmin())
    return values[chosen[:0:-1]][points]


@Supports(weights=True, zero_weights=True, ties=True, levels=True, decreasing=True, max_rows=300)
def quantile(x, y, w, level, increasing=True):
    """Halfway between the least and the greatest optimum, so that it is seldom the judge's own."""
    x = x if increasing else -x
    least = quantile_by_table(x, y, w, level)
    greatest = -quantile_by_table(-x, -y, w, 1 - level)
    return least / 2 + greatest / 2


def classification(X, y, loss):
    return verifier.isotonic_classification(X, y, loss).greatest


def distribution(X, y, K):
    return verifier.multiple_isotonic_regression(X, y, classes=K).probabilities


def estimator():
    from verifier.estimators import IsotonicClassifier

    return IsotonicClassifier()


def regressor():
    from verifier.estimators import IsotonicRegressor

    return IsotonicRegressor()


def extension(X, y, X_new):
    return estimator().fit(X, y).predict(X_new)


def bayes(p, loss):
    return len(p) - (p @ loss)[::-1].argmin()


RIGHT = [
    ("regression-1d", regression),
    ("regression", regression),
    ("quantile-1d", quantile),
    ("classification", classification),
    ("distribution", distribution),
    ("extension", extension),
    ("bayes", bayes),
    ("estimator", estimator),
    ("estimator", regressor),
    ("ordinal-model", ordinal_implementations.Cumulative),
]


def tied_weights_averaged(x, y, w):
    _, groups, counts = np.unique(x, return_inverse=True, return_counts=True)
    return regression(x, y, w / counts[groups])


def ties_not_pooled(x, y, w):
    return regression(np.argsort(np.argsort(x, kind="stable")), y, w)


def output_in_sorted_order(x, y, w):
    return np.sort(regression(x, y, w))


def order_of_x_ignored(x, y, w):
    return regression(np.arange(len(x)), y, w)


def pooling_never_looks_back(x, y, w):
    groups = np.unique(x, return_inverse=True)[1]
    blocks = []
    for group, (total, mass) in enumerate(
        zip(np.bincount(groups, y * w), np.bincount(groups, w), strict=True)
    ):
        if blocks and blocks[-1][0] * mass >= total * blocks[-1][1]:
            blocks[-1] = (blocks[-1][0] + total, blocks[-1][1] + mass, group)
        else:
            blocks.append((total, mass, group))
    totals, masses, ends = np.array(blocks).T
    return (totals / masses)[np.searchsorted(ends, groups)]


@Supports(decreasing=True)
def decreasing_wrong_on_ties(x, y, w, increasing=True):
    return regression(x, y, w) if increasing else ties_not_pooled(-x, y, w)


def nan_at_zero_weight(x, y, w):
    return np.where(w > 0, regression(x, y, w), np.nan)


@Supports(max_rows=200)
def strict_dominance(X, y, w):
    return regression(verifier.Poset(len(y), np.argwhere((X[:, None] < X).all(axis=2))), y, w)


@Supports(max_rows=200, zero_weights=False)
def greedy_pooling(X, y, w):
    """Visit the rows from the bottom up, and merge each with its worst violator until none is
    left."""
    under, block = (X[:, None] <= X).all(axis=2), np.unique(X, axis=0, return_inverse=True)[1]

    def mean(name):
        return np.average(y[block == name], weights=w[block == name])

    for name in np.unique(block):
        while lower := {
            b for b in block[under[:, block == name].any(axis=1)] if mean(b) > mean(name)
        }:
            block[block == max(lower, key=mean)] = name
    return np.array([mean(name) for name in block])


def mean_for_quantile(x, y, w, level):
    return regression(x, y, w)


def level_swapped(x, y, w, level):
    return quantile(x, y, w, 1 - level)


def level_cut_to_a_whole_percent(x, y, w, level):
    return quantile(x, y, w, int(100 * level) / 100)


def quantile_ignores_weights(x, y, w, level):
    return quantile(x, y, np.ones(len(y)), level)


def quantile_ties_not_pooled(x, y, w, level):
    return quantile(np.argsort(np.argsort(x, kind="stable")), y, w, level)


def ties_replaced_by_their_quantile(x, y, w, level):
    """A mean of means is the mean, but a quantile of quantiles is no quantile."""
    pooled = np.empty(len(y))
    for value in np.unique(x):
        tied = x == value
        pooled[tied] = quantile(x[tied], y[tied], w[tied], level)
    return quantile(x, pooled, w, level)


def quantile_interpolated(x, y, w, level):
    """Each block gets numpy's default quantile, which lies between two targets."""
    fit = quantile_by_table(x, y, w, level)
    return np.array([np.quantile(y[fit == value], level) for value in fit])


def quantile_never_pools(x, y, w, level):
    return np.array([quantile(x[x == at], y[x == at], w[x == at], level)[0] for at in x])


def mode_for_quantile(X, y, loss):
    return distribution(X, y, len(loss)).argmax(axis=1) + 1


def alpha_swapped(X, y, loss):
    return classification(X, y, loss.T)


def negative_probabilities(X, y, K):
    """Each threshold is fitted on its own, with a weighting of its own."""
    tails = [regression(X, y >= k, np.where(y >= k, k**2, 1)) for k in range(2, K + 1)]
    return -np.diff(np.column_stack([np.ones(len(y)), *tails, np.zeros(len(y))]))


def prediction_outside_the_classes(X, y, X_new):
    fitted = verifier.isotonic_classification(X, y).least
    return [fitted[(row >= X).all(axis=1)].max(initial=0) for row in X_new]


def distances_shrink_when_a_class_is_absent(X, y, loss):
    present = np.arange(1, len(loss) + 1)
    if y.max() - y.min() + 1 > len(set(y)):
        present = np.unique(y)
    return present[
        classification(X, np.searchsorted(present, y) + 1, loss[: len(present), : len(present)]) - 1
    ]


def bayes_takes_the_mode(p, loss):
    return p.argmax() + 1


class ConstantEstimator:
    def fit(self, X, y):
        self.mean = y.mean()

    def predict(self, X):
        return np.full(len(X), self.mean)


class FallingEstimator:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return -X.sum(axis=1)


# Each with its contract and a check that must catch it.
WRONG = [
    ("regression-1d", tied_weights_averaged, "ties"),
    ("regression-1d", ties_not_pooled, "ties"),
    ("regression-1d", output_in_sorted_order, "row-order"),
    ("regression-1d", order_of_x_ignored, "row-order"),
    ("regression-1d", pooling_never_looks_back, "small-cases"),
    ("regression-1d", decreasing_wrong_on_ties, "decreasing"),
    ("regression-1d", nan_at_zero_weight, "zero-weights"),
    ("regression", strict_dominance, "small-cases"),
    ("regression", greedy_pooling, "random-cases"),
    ("quantile-1d", mean_for_quantile, "small-cases"),
    ("quantile-1d", level_swapped, "small-cases"),
    ("quantile-1d", level_cut_to_a_whole_percent, "levels"),
    ("quantile-1d", quantile_ignores_weights, "weights"),
    ("quantile-1d", quantile_ties_not_pooled, "ties"),
    ("quantile-1d", ties_replaced_by_their_quantile, "ties"),
    ("quantile-1d", quantile_interpolated, "small-cases"),
    ("quantile-1d", quantile_never_pools, "small-cases"),
    ("classification", mode_for_quantile, "small-cases"),
    ("classification", alpha_swapped, "small-cases"),
    ("classification", distances_shrink_when_a_class_is_absent, "absent-classes"),
    ("distribution", negative_probabilities, "small-cases"),
    ("extension", prediction_outside_the_classes, "small-cases"),
    ("bayes", bayes_takes_the_mode, "small-cases"),
    ("estimator", FallingEstimator, "small-cases"),
    *(("ordinal-model", model, check) for model, check in ordinal_implementations.WRONG),
]
_CALLS = itertools.count()


def refuses(x, y, w):
    raise ValueError("no")


def raises(x, y, w):
    raise KeyboardInterrupt


def dies(x, y, w):
    return os._exit(7) if len(x) > 1 else y


def hangs(x, y, w):
    time.sleep(60)


def sorts_in_place(x, y, w):
    fit = regression(x, y, w)
    y.sort()
    return fit


def unstable(X, y, loss):
    fit = verifier.isotonic_classification(X, y, loss)
    return fit.least if next(_CALLS) % 2 else fit.greatest
