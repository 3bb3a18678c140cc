"""Multiple isotonic regression (12), (13) and the plug-in classifier (3)."""

from fractions import Fraction

import numpy as np

from verifier.core.exact import Array, Ratios
from verifier.core.loss import Loss
from verifier.core.sample import Labelled, Sample
from verifier.reference.bayes import lowest_minimiser, scaled_risks
from verifier.reference.regression import least_squares_fit


def regress_each(sample: Labelled, indicators: Array) -> Ratios:
    """The isotonic regression of each column of `indicators`, which has shape (..., n, K-1)."""
    by_column = np.swapaxes(indicators, -1, -2).astype(np.int64)
    if by_column.size == 0:
        return Ratios(indicators.astype(np.int64))
    fit = least_squares_fit(sample.order, by_column.reshape(-1, sample.order.size))
    return Ratios(np.swapaxes(fit.numerators.reshape(by_column.shape), -1, -2), fit.denominator)


def thresholds(sample: Labelled) -> Array:
    """Every label but the first."""
    return np.arange(1, sample.classes) + sample.first_label


def tail_estimates(sample: Labelled) -> Ratios:
    """(12): the isotonic regression of [y ≥ k] for each threshold k, along the last axis."""
    return regress_each(sample, sample.y[..., None] >= thresholds(sample))


def class_estimates(tails: Ratios) -> Ratios:
    """(13): the differences of consecutive tail estimates, between 1 and 0."""
    differences = -np.diff(tails.numerators, axis=-1, prepend=tails.denominator, append=0)
    return Ratios(differences, tails.denominator)


def multiple_isotonic_regression(sample: Sample) -> list[list[Fraction]]:
    """The estimated class probabilities (13) at each point.

    >>> from verifier import Poset
    >>> estimates = multiple_isotonic_regression(Sample(Poset.chain(2), [3, 1]))
    >>> [str(probability) for probability in estimates[0]]
    ['1/2', '0', '1/2']
    """
    estimates: list[list[Fraction]] = class_estimates(tail_estimates(sample)).fractions()
    return estimates


def plug_in_classifier(sample: Labelled, loss: Loss) -> Array:
    """(3): the Bayes label of the estimated distribution at each point.

    >>> from verifier import Poset
    >>> plug_in_classifier(Sample(Poset.chain(2), [3, 1]), Loss.squared(3)).tolist()
    [2, 2]
    """
    risks = scaled_risks(class_estimates(tail_estimates(sample)).numerators, loss)
    return sample.first_label + lowest_minimiser(risks)
