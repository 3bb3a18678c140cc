"""An ordinal classifier with a common bug: each threshold has a slope of its own, so they cross."""

import numpy as np
from scipy.special import expit


class Model:
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        sides = np.where(y[:, None] > self.classes_[:-1], 2, -2)
        self.weights = np.linalg.lstsq(np.insert(X, 0, 1, axis=1), sides, rcond=None)[0]

    def predict_proba(self, X):
        above = expit(np.insert(X, 0, 1, axis=1) @ self.weights)
        return -np.diff(above, prepend=1, append=0)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
