"""What the isotonic estimators share: reading features, and extending a fit to new rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from verifier.core.columns import Features, level_codes
from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.names import find_features
from verifier.solvers.extension import extensions


class IsotonicEstimator(BaseEstimator):  # type: ignore[misc]
    decreasing: Any

    def _coded(self, X: Any, reset: bool) -> Any:
        """Ordered categories count by their levels as they were in training."""
        if reset:
            columns = X.items() if hasattr(X, "iloc") and hasattr(X, "columns") else ()
            self._categories = {
                name: c.dtype for name, c in columns if getattr(c.dtype, "ordered", False)
            }
        if not self._categories or not hasattr(X, "columns"):
            return X
        coded = X.copy()
        for name in self._categories.keys() & set(X.columns):
            coded[name] = level_codes(X[name].astype(object).astype(self._categories[name]))
        return coded

    def _training_rows(
        self, X: Any, y: Any, sample_weight: Any, **checks: Any
    ) -> tuple[Array, Array]:
        """Keep the rows of positive weight as `X_`, and return their targets and weights."""
        X, y = validate_data(self, self._coded(X, reset=True), y, dtype=np.float64, **checks)
        unnamed = [f"x{at}" for at in range(X.shape[1])]
        names = list(getattr(self, "feature_names_in_", unnamed))
        self.signs_ = np.ones(X.shape[1])
        self.signs_[find_features(self.decreasing, names, "feature of X")] = -1
        weights = (
            np.ones(len(y))
            if sample_weight is None
            else check_array(sample_weight, ensure_2d=False, dtype=np.float64)
        )
        check_consistent_length(y, weights)
        if weights.ndim != 1 or weights.min() < 0 or not weights.any():
            raise InputError("sample weights must be one column, not negative, and not all zero")
        self.X_ = X[weights > 0] * self.signs_
        return y[weights > 0], weights[weights > 0]

    def _new_rows(self, X: Any) -> Array:
        check_is_fitted(self)
        rows = validate_data(self, self._coded(X, reset=False), reset=False, dtype=np.float64)
        return np.asarray(rows * self.signs_)

    def _extended(
        self, rows: Array, least: Array, greatest: Array, ends: tuple[Any, Any]
    ) -> tuple[Array, Array]:
        return extensions(Features.read(self.X_), Features.read(rows), least, greatest, *ends)
