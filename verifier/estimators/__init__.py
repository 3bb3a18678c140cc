"""scikit-learn estimators. They need the `sklearn` extra."""

from verifier.estimators.classifier import IsotonicClassifier
from verifier.estimators.monotone_learner import MonotoneLearner
from verifier.estimators.regressor import IsotonicRegressor

__all__ = ["IsotonicClassifier", "IsotonicRegressor", "MonotoneLearner"]
