"""A multiclass model read as ordinal: the chances P(y ≥ k), and the predicted class."""

from fractions import Fraction

import numpy as np
import sympy

from verifier.audit.ensemble import Model
from verifier.core.distribution import tails
from verifier.core.exact import Array
from verifier.engines.intervals import sign


def tail_chances(model: Model, scores: Array) -> Array:
    weights = (
        np.exp(scores - scores.max(axis=1, keepdims=True)) if model.kind == "softmax" else scores
    )
    sums = weights[:, ::-1].cumsum(axis=1)
    return np.asarray(sums[:, -2::-1] / sums[:, -1:])


def predicted_class(model: Model, scores: Array) -> Array:
    return np.asarray(scores.argmax(axis=1)[:, None] + 1.0)


def falls_exactly(model: Model, question: str, rows: Array, direction: int) -> bool:
    """From the exact sums of the leaves; a softmax is compared in intervals."""
    assert model.ensemble is not None
    first, second = (
        [
            score + Fraction(constant)
            for score, constant in zip(
                model.ensemble.exact_scores(row), model.intercepts, strict=True
            )
        ]
        for row in rows.tolist()[::direction]
    )
    if question == "class":
        return first.index(max(first)) > second.index(max(second))
    before, after = (
        [sympy.exp(s) if model.kind == "softmax" else s for s in scores]
        for scores in (first, second)
    )
    return any(
        sign(a / sum(before) - b / sum(after)) > 0
        for a, b in zip(tails(before), tails(after), strict=True)
    )
