"""The classes of a classifier, from the lowest up."""

import inspect
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array, listed, shown
from verifier.core.names import Places, evident_order, in_words, rising_order


def read_labels(y: Any, labels: Array, given: Any) -> tuple[Array, Array]:
    """The classes, and each label's place among them. `labels` is `y` as an array."""
    if given is None and getattr(getattr(y, "dtype", None), "ordered", False):
        given = y.dtype.categories
    found, of_row = np.unique(labels, return_inverse=True)
    if given is None:
        _refuse_hidden_words()
        order = rising_order(found.tolist(), None, "`classes`")
        return found[order], np.argsort(order)[of_row]
    classes = listed(given, "the classes")
    if (count := _classes_behind_codes()) is not None:
        if count != len(classes):
            raise InputError("cross_val_predict needs every one of `classes` to occur in y")
        found = np.sort(classes)[found]
    rising_order(found.tolist(), classes, "`classes`")
    places = [Places(classes).of(label) for label in found.tolist()]
    if len(set(places)) != len(places):
        raise InputError(f"y spells one class in two ways: {in_words(found.tolist())}")
    # Predictions are spelt as y is, so that they can be compared with it.
    for place, label in zip(places, found.tolist(), strict=True):
        classes[place or 0] = label
    return np.array(classes), np.array(places)[of_row]


# For probabilities, scikit-learn's cross_val_predict replaces y by each label's place in sorted
# order, and does not tell the estimator. A user's own 0, 1, 2 would look the same and mean another
# order, so only the caller can show which it is.


def _scikit_learn_calls(function: str) -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if frame.f_code.co_name == function and module.startswith("sklearn.model_selection"):
            yield frame
        frame = frame.f_back


def _classes_behind_codes() -> int | None:
    """How many classes y had, if its labels have been replaced by codes."""
    for frame in _scikit_learn_calls("_fit_and_predict"):
        if frame.f_locals["method"] != "predict":
            return len(np.unique(frame.f_locals["y"]))
    return None


def _refuse_hidden_words() -> None:
    for frame in _scikit_learn_calls("cross_val_predict"):
        replaced = getattr(frame.f_locals.get("le"), "classes_", np.zeros(0)).tolist()
        if evident_order(replaced) != list(range(len(replaced))):
            raise InputError(
                f"cross_val_predict drops the order of classes such as {shown(replaced[0])}; list "
                "them from the lowest up with `classes`"
            )
