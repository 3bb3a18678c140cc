"""scikit-learn estimators. They need the `sklearn` extra."""

from verifier.estimators.monotone_learner import MonotoneLearner

__all__ = ["MonotoneLearner"]
