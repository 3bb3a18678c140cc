"""The rows of a refutation: from a box of cells, and to and from their user's terms."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from verifier.audit.boxes import Box
from verifier.audit.cells import Cells
from verifier.audit.decision import Fall
from verifier.audit.model import Model
from verifier.audit.parts import AuditWitness, Plain, RowWitness, plain
from verifier.core.errors import CertificateError, require
from verifier.core.exact import Array, shown

_LARGEST_NUMBER = float(np.finfo(float).max)


def row_in(cells: Sequence[Cells], box: Box) -> list[float]:
    return [own.value_in(box.get(at, own.allowed)) for at, own in enumerate(cells)]


def witness_rows(
    cells: Sequence[Cells], feature: int, fall: Fall, data_rows: Array | None = None
) -> Array:
    """With data, as like one of their rows as the fall allows, and whole where they are."""
    boxes = [fall.box | {feature: 1 << cell} for cell in (fall.lower, fall.upper)]
    if data_rows is None:
        return np.array([row_in(cells, box) for box in boxes], dtype=float)
    masks = [[box.get(at, own.allowed) for at, own in enumerate(cells)] for box in boxes]
    fits = np.array([own.holds(masks[0][at], data_rows[:, at]) for at, own in enumerate(cells)])
    nearest = int(fits.sum(axis=0).argmax())
    rows = data_rows[[nearest, nearest]]
    for at, own in enumerate(cells):
        like_the_data = own.only_whole() if are_whole(data_rows[:, at]) else own
        for row, own_masks in zip(rows, masks, strict=True):
            mask = own_masks[at]
            if not own.holds(mask, row[[at]])[0]:
                whole = mask & like_the_data.allowed
                row[at] = like_the_data.value_in(whole) if whole else own.value_in(mask)
    return rows


def are_whole(values: Array) -> bool:
    return bool(((values == np.floor(values)) | np.isnan(values)).all())


def written_row(model: Model, row: Array) -> list[Plain | None]:
    return [None if value is None else plain(value) for value in model.users_row(row.tolist())]


def write_witness(model: Model, rows: Array) -> AuditWitness:
    lower, upper = (written_row(model, row) for row in rows)
    return AuditWitness(features=model.names, lower=lower, upper=upper)


def read_witness(
    witness: AuditWitness | RowWitness, names: list[str], categories: Mapping[str, Sequence[Plain]]
) -> Array:
    """Its rows. A feature without `categories` is given as the model splits it."""
    require(witness.features == names, "the witness does not have the model's features")
    rows = []
    for row in witness.rows:
        require(len(row) == len(names), "a row of the witness needs one value for each feature")
        rows.append(
            [_number(value, categories.get(name)) for name, value in zip(names, row, strict=True)]
        )
    return np.array(rows, dtype=float)


def _number(value: Plain | None, categories: Sequence[Plain] | None) -> float:
    if value is None:
        return math.nan
    if categories is not None:
        require(value in categories, f"the witness has {shown(value)}, which is no category")
        return categories.index(value)
    if isinstance(value, str | bool) or not abs(value) <= _LARGEST_NUMBER:
        raise CertificateError(f"the witness has {shown(value)}, which is no finite number")
    return float(value)
