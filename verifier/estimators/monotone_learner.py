"""The monotone wrapper M around a scikit-learn classifier."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted

from verifier.core.errors import InputError
from verifier.core.exact import Array, Ratios, shown
from verifier.learning.constants import Constants
from verifier.learning.wrapper import Hypothesis, monotone

# Whatever the wrapped classifier takes: a table, a sparse matrix, or a list of texts.
type _Inputs = Collection[object]


@dataclass(frozen=True)
class _Fitted:
    """A hypothesis on row numbers: a fitted model, or else a constant position in the classes."""

    X: _Inputs
    positions: dict[Hashable, int]
    model: BaseEstimator | None = None
    constant: int = 0

    def __call__(self, rows: Array) -> Array:
        return _positions(self.model, self.constant, self.positions, _safe_indexing(self.X, rows))


def _positions(
    model: BaseEstimator | None, constant: int, positions: dict[Hashable, int], X: _Inputs
) -> Array:
    if model is None:
        return np.full(X.shape[0] if hasattr(X, "shape") else len(X), constant)
    return np.array([positions[label] for label in model.predict(X).tolist()])


class MonotoneLearner(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose expected 0-1 loss never rises as it gets more independent examples.

    It is randomised, and the guarantee is about the mean over that randomness and the data: one fit
    can be far worse than `estimator` alone. docs/learning.md says what it costs.

    `classes` lists every possible label in advance; reading them off the data would void the
    guarantee. `constants` is "sharp" or "paper". After `fit`, `estimator_` is the chosen model
    (`None` for a constant), and `shift_` is how far its labels are rotated.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        classes: ArrayLike,
        *,
        constants: str = "sharp",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.classes = classes
        self.constants = constants
        self.random_state = random_state

    def fit(self, X: _Inputs, y: ArrayLike) -> Self:
        self.classes_ = np.unique(self.classes)
        labels = column_or_1d(y, warn=True)
        positions = {label: at for at, label in enumerate(self.classes_.tolist())}
        if len(positions) < 2 or self.constants not in ("sharp", "paper"):
            raise InputError("give at least two classes, and the constants 'sharp' or 'paper'")
        for label in set(labels.tolist()) - positions.keys():
            raise InputError(f"y has the label {shown(label)}, which is not among `classes`")
        check_consistent_length(X, labels)

        def base(rows: Array, targets: Array) -> Hypothesis:
            if len(set(targets.tolist())) < 2:
                return _Fitted(X, positions, constant=int(targets[0]) if len(targets) else 0)
            return _Fitted(
                X, positions, clone(self.estimator).fit(_safe_indexing(X, rows), labels[rows])
            )

        rng = check_random_state(self.random_state)
        rows = rng.permutation(len(labels))
        targets = np.array([positions[label] for label in labels[rows].tolist()], dtype=np.int64)
        output = monotone(base, rows, targets, Constants(len(positions), self.constants == "sharp"))
        assert isinstance(output.hypothesis, _Fitted)
        self.estimator_ = output.hypothesis.model
        self.constant_ = output.hypothesis.constant
        shares = Ratios.of(output.shifts)
        self.shift_ = int(
            np.searchsorted(shares.numerators.cumsum(), rng.randint(shares.denominator), "right")
        )
        self.n_switches_ = output.switches
        return self

    def predict(self, X: _Inputs) -> Array:
        check_is_fitted(self)
        positions = {label: at for at, label in enumerate(self.classes_.tolist())}
        found = _positions(self.estimator_, self.constant_, positions, X)
        return np.asarray(self.classes_[(found + self.shift_) % len(positions)])
