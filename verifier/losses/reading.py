"""What users give as a loss and its parameters, in the form that the checks take."""

import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from verifier.core.costs import CostTable
from verifier.core.errors import InputError
from verifier.core.exact import Numbers, whole
from verifier.core.loss import MAX_CLASSES, Loss, narrowed
from verifier.core.time_limit import seconds_left
from verifier.files.grid import ReadOptions
from verifier.files.matrix import read_costs
from verifier.losses.naming import Names, names_of, numbered_names, remarks_on_order
from verifier.losses.parameters import Ranges, read_parameters
from verifier.losses.source import FromFormula, FromTable, Source
from verifier.losses.stored import LossValues
from verifier.losses.strays import refuse_strays
from verifier.results.typed import decode

# It is given a class, or once a vector to see whether it is a training loss.
type _Cost = Callable[..., object]
type LossInput = Loss | Numbers | str | os.PathLike[str] | _Cost

_TRAINING_LOSS = (
    "a training loss, which scores a vector of probabilities, is not a cost matrix; give the cost "
    "f(y, k) of predicting class k when the truth is y, both whole numbers from 1, or use "
    "check_training_loss"
)


@dataclass(frozen=True)
class Given:
    source: Source
    names: Names
    ranges: Ranges = field(default_factory=dict)
    # What the result must say of how the loss was read.
    remarks: LossValues = field(default_factory=LossValues)


def read_given(
    loss: LossInput,
    classes: object,
    parameters: Mapping[str, object],
    options: ReadOptions,
    true_class: str | None,
    reject: str | int | None = None,
) -> Given:
    size = None if classes is None else whole(classes, "the number of classes", 2, MAX_CLASSES)
    is_function = callable(loss) and not isinstance(loss, Loss)
    if (isinstance(loss, str) or is_function) and size is None:
        raise InputError(
            "an expression or a function needs `classes`; for a file, pass a pathlib.Path"
        )
    if true_class is not None and not isinstance(loss, os.PathLike):
        raise InputError("only for a file can it be said which side has the true classes")
    if reject is not None and (isinstance(loss, str) or is_function):
        raise InputError("a reject option is a column of a matrix, so it needs one")
    if isinstance(loss, str) and size:
        return _from_expression(loss, size, parameters)
    if parameters:
        raise InputError("parameters go with an expression only")
    remarks: dict[str, object] = {}
    reject_name = None if reject is None else str(reject)
    if isinstance(loss, os.PathLike):
        matrix, table = read_costs(Path(loss), options, true_class, reject_name)
        remarks = table.remarks()
    elif isinstance(loss, Loss):
        matrix = loss if reject_name is None else loss.rejecting(reject_name)
    elif callable(loss):
        matrix = _from_function(loss, whole(size, "the number of classes"))
    else:
        matrix = CostTable(loss, reject_name)
    if isinstance(loss, os.PathLike) or hasattr(loss, "columns"):
        refuse_strays(matrix)
    if size not in (None, whole(matrix.classes, "the number of classes", 2)):
        raise InputError(f"the matrix has {matrix.classes} classes, not {size}")
    meant = matrix.as_meant()
    # A reading as fractions must not spoil floats that are monotone as they stand.
    if meant is not matrix and (not meant.violations() or matrix.violations()):
        remarks |= matrix.remarks_on_rounding()
        matrix = meant
    remarks |= remarks_on_order(matrix)
    return Given(FromTable(narrowed(matrix)), names_of(matrix), remarks=decode(remarks, LossValues))


def _from_expression(text: str, size: int, parameters: Mapping[str, object]) -> Given:
    given = read_parameters(parameters, reserved=("y", "k", "K"))
    remarks = LossValues(read_as=given.read_as or None)
    source = FromFormula(text, size, given.fixed)
    return Given(source, numbered_names(size, size), given.ranges, remarks)


def _from_function(cost: _Cost, size: int) -> Loss:
    # numpy would spread a class number over such a loss's vector, and give some number for it.
    takes_a_vector = _gives_a_number(cost, size)
    if takes_a_vector and not _gives_a_number(cost, size + 1):
        raise InputError(_TRAINING_LOSS)
    rows = []
    for y in range(1, size + 1):
        seconds_left()
        rows.append([_cost_at(cost, y, k, takes_a_vector) for k in range(1, size + 1)])
    loss = Loss(rows)
    if takes_a_vector and any(row[y] > min(row) for y, row in enumerate(loss.rows)):
        raise InputError(_TRAINING_LOSS)
    return loss


def _gives_a_number(cost: _Cost, length: int) -> bool:
    """Whether it takes a vector of probabilities in place of k, and the vector matters."""
    shares = np.arange(1.0, length + 1)
    vectors = (shares / shares.sum(), shares**2 / (shares**2).sum())
    try:
        with warnings.catch_warnings(action="ignore"):
            first, second = (np.asarray(cost(1, vector)) for vector in vectors)
            return first.ndim == second.ndim == 0 and bool(first != second)
    except Exception:
        return False


def _cost_at(cost: _Cost, y: int, k: int, takes_a_vector: bool) -> object:
    try:
        value = cost(y, k)
    except Exception as error:
        if takes_a_vector:
            raise InputError(_TRAINING_LOSS) from error
        raise InputError(
            f"the loss raised {type(error).__name__} for y = {y} and k = {k}: {error}"
        ) from error
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value
