"""Rules on values at the rows of a table, in the dominance order."""

import numpy as np

from verifier.certificates.dominance import Dominance
from verifier.conformance.judging import Rules
from verifier.core.columns import Features
from verifier.core.exact import Array
from verifier.core.ranks import dense_ranks
from verifier.solvers.extension import extensions

# Up to here it is fastest to compare every pair.
_FEW_ROWS = 64


def greatest_below(X: Array, values: Array) -> Array:
    """For each row, the greatest value among the rows that it dominates, itself included."""
    if len(X) <= _FEW_ROWS:
        dominates = (X[:, None] >= X).all(axis=2)
        return np.asarray(np.where(dominates, values, -np.inf).max(axis=1))
    rows = Features.read(X)
    return extensions(rows, rows, values, values, -np.inf, np.inf)[0]


def is_monotone(X: Array, values: Array, slack: float = 0) -> bool:
    if slack == 0 and len(X) > _FEW_ROWS:
        return Dominance(Features.read(X)).is_monotone(dense_ranks(values))
    return bool((greatest_below(X, values) - slack <= values).all())


def are_close(first: Array, second: Array, slack: float) -> bool:
    # In halves, since the difference of two huge floats may overflow.
    return bool((abs(first / 2 - second / 2) <= slack / 2).all())


def ties_agree(X: Array, values: Array, slack: float = 0) -> bool:
    groups = Dominance(Features.read(X)).groups
    one_of_each = np.empty(len(X))
    one_of_each[groups] = values
    return are_close(one_of_each[groups], values, slack)


def fit_rules(X: Array, fit: Array, slack: float) -> Rules:
    yield "equal x must get equal fits", ties_agree(X, fit, slack)
    yield "the fit must be monotone", is_monotone(X, fit, slack)


def label_rules(X: Array, labels: Array, classes: int) -> Rules:
    yield "every label must be one of the classes", np.isin(labels, np.arange(classes) + 1).all()
    yield "equal x must get equal labels", ties_agree(X, labels)
    yield "the labels must be monotone", is_monotone(X, labels)
