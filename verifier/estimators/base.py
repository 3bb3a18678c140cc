"""What the isotonic estimators share: reading features, and extending a fit to new rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from verifier.core.columns import Features, level_codes
from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.names import find_features
from verifier.solvers.extension import extensions


class IsotonicEstimator(BaseEstimator):  # type: ignore[misc]
    decreasing: Any

    def _coded(self, X: Any, reset: bool) -> Any:
        """Ordered categories count by their levels as they were in training."""
        is_frame = hasattr(X, "iloc") and hasattr(X, "columns")
        if reset:
            dtypes = enumerate(X.dtypes) if is_frame else ()
            self._categories = {at: kind for at, kind in dtypes if getattr(kind, "ordered", False)}
        if not self._categories or np.shape(X)[-1] <= max(self._categories):
            return X
        import pandas

        coded = pandas.DataFrame(X).copy()
        for at, kind in self._categories.items():
            values = coded.iloc[:, at].astype(object)
            for value in values[~values.isin(kind.categories)].head(1):
                raise InputError(f"{shown(value)} is none of the categories that X was fitted with")
            coded.isetitem(at, level_codes(values.astype(kind)))
        return coded if is_frame else coded.to_numpy()

    def _training_rows(
        self, X: Any, y: Any, sample_weight: Any, **checks: Any
    ) -> tuple[Array, Array]:
        """Keep the rows of positive weight as `X_`, and return their targets and weights."""
        columns = [str(name) for name in getattr(X, "columns", ())]
        X, y = validate_data(self, self._coded(X, reset=True), y, dtype=np.float64, **checks)
        names = columns or [f"x{at}" for at in range(X.shape[1])]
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
