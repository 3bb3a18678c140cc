"""scikit-learn's trees, whose arrays of values can be written to."""

from collections.abc import Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, NamedTuple

from verifier.audit.readers.sklearn import value_table
from verifier.audit.writers.formats import NewLeaves, Writer
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class _Column(NamedTuple):
    """Views with a number for each node of a tree."""

    values: Array
    # The probability of the first of two classes, where `values` has that of the second.
    complement: Array | None = None


def _columns(live: BaseEstimator) -> Iterator[_Column]:
    """One for each tree of the reader."""
    if hasattr(live, "_predictors"):
        yield from (_Column(part.nodes["value"]) for step in live._predictors for part in step)
        return
    parts = getattr(live, "estimators_", [live])
    for part in getattr(parts, "flat", parts):  # boosting keeps a row of trees for each round
        is_classifier = hasattr(part, "classes_")
        columns = value_table(part.tree_, is_classifier).T
        if is_classifier and len(columns) == 2:
            yield _Column(columns[1], complement=columns[0])
        else:
            yield from map(_Column, columns)


def _copy(live: BaseEstimator, leaves: NewLeaves) -> BaseEstimator:
    other = deepcopy(live)
    for tree, (values, complement) in enumerate(_columns(other)):
        for node, value in leaves.get(tree, {}).items():
            values[node] = value
            if complement is not None:
                complement[node] = 1 - value
    return other


WRITER = Writer(_copy)
