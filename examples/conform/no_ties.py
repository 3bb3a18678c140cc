"""An implementation with a common bug: rows with equal x are not pooled."""

import numpy as np
from scipy.optimize import isotonic_regression


def fit(x, y, w):
    rising = np.argsort(x, kind="stable")
    return isotonic_regression(y[rising], weights=w[rising]).x[np.argsort(rising)]
