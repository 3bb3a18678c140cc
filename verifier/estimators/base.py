"""What the isotonic estimators share: reading features, and extending a fit to new rows."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from verifier.core.columns import Features, is_frame, level_codes
from verifier.core.errors import InputError
from verifier.core.exact import Array, Numbers, shown
from verifier.core.names import find_features
from verifier.solvers.extension import extensions

# A feature by name or position, several of them, or a mask with a boolean for each.
type FeatureSelection = str | int | Iterable[object] | None


class IsotonicEstimator(BaseEstimator):  # type: ignore[misc]
    decreasing: FeatureSelection

    def _coded(self, X: Numbers, reset: bool) -> Numbers:
        """Ordered categories count by their levels as they were in training."""
        if reset:
            dtypes = enumerate(X.dtypes) if is_frame(X) else ()
            self._categories = {at: kind for at, kind in dtypes if getattr(kind, "ordered", False)}
        if not self._categories:
            return X
        shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
        if shape[-1] <= max(self._categories):
            return X
        import pandas

        coded = pandas.DataFrame(X).copy()
        for at, kind in self._categories.items():
            values = coded.iloc[:, at].astype(object)
            for value in values[~values.isin(kind.categories)].head(1):
                raise InputError(f"{shown(value)} is none of the categories that X was fitted with")
            coded.isetitem(at, level_codes(values.astype(kind)))
        table: Numbers = coded if is_frame(X) else coded.to_numpy()
        return table

    def _training_rows(
        self, X: Numbers, y: Numbers, sample_weight: Numbers | None, **checks: bool
    ) -> tuple[Array, Array]:
        """Keep the rows of positive weight as `X_`, and return their targets and weights."""
        columns = [str(name) for name in getattr(X, "columns", ())]
        coded = self._coded(X, reset=True)
        rows, targets = validate_data(self, coded, y, dtype=np.float64, **checks)
        names = columns or [f"x{at}" for at in range(rows.shape[1])]
        self.signs_ = np.ones(rows.shape[1])
        self.signs_[find_features(self.decreasing, names, "feature of X")] = -1
        weights = (
            np.ones(len(targets))
            if sample_weight is None
            else check_array(sample_weight, ensure_2d=False, dtype=np.float64)
        )
        check_consistent_length(targets, weights)
        if weights.ndim != 1 or weights.min() < 0 or not weights.any():
            raise InputError("sample weights must be one column, not negative, and not all zero")
        self.X_ = rows[weights > 0] * self.signs_
        return targets[weights > 0], weights[weights > 0]

    def _new_rows(self, X: Numbers) -> Array:
        check_is_fitted(self)
        rows = validate_data(self, self._coded(X, reset=False), reset=False, dtype=np.float64)
        return np.asarray(rows * self.signs_)

    def _extended(
        self, rows: Array, least: Array, greatest: Array, ends: tuple[ArrayLike, ArrayLike]
    ) -> tuple[Array, Array]:
        return extensions(Features.read(self.X_), Features.read(rows), least, greatest, *ends)
