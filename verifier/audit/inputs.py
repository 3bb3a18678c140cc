"""An audit's options: which features, in which direction, on which domain, with which rows."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from verifier.audit.domain import Domain
from verifier.audit.ensemble import Model
from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.files.records import Records, find_name

Coder = Callable[[Sequence[Any]], list[float]]


def feature_number(model: Model, name: str | int) -> int:
    if isinstance(name, int) and 0 <= name < len(model.names):
        return name
    return find_name(str(name), model.names, "feature of the model")


def read_directions(model: Model, increasing: Any, decreasing: Any) -> dict[int, int]:
    """Those given, or else those that the model stores."""
    rising, falling = (
        {
            feature_number(model, name)
            for name in ([names] if isinstance(names, str) else names or ())
        }
        for names in (increasing, decreasing)
    )
    for feature in rising & falling:
        raise InputError(
            f"{shown(model.names[feature])} is given as both increasing and decreasing"
        )
    directions = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
    directions = directions or {at: int(sign) for at, sign in enumerate(model.directions) if sign}
    if not directions:
        raise InputError(
            "the model stores no monotone constraints; name features as increasing or decreasing"
        )
    for feature in directions.keys() & {
        *model.labels,
        *(model.ensemble.categorical if model.ensemble else ()),
    }:
        raise InputError(f"{shown(model.names[feature])} is categorical, so it has no order")
    return dict(sorted(directions.items()))


def read_domains(model: Model, given: Mapping[Any, Any] | None) -> dict[int, Domain]:
    """A pair stands for a range."""
    domains = {feature_number(model, name): value for name, value in (given or {}).items()}
    return {
        at: value if isinstance(value, Domain) else Domain(*value) for at, value in domains.items()
    }


def read_rows(model: Model, data: Any, sheet: str | None) -> Array | None:
    """In the model's order of features, with NaN for missing."""
    if data is None:
        return None
    if isinstance(data, str | os.PathLike):
        records = Records.read(Path(data), sheet)
        columns = [
            _file_column(records, name, _coder(model, at)) for at, name in enumerate(model.names)
        ]
    elif hasattr(data, "columns"):
        names = [str(name) for name in data.columns]
        found = [data.iloc[:, find_name(name, names, "column of the data")] for name in model.names]
        columns = [_frame_column(column, _coder(model, at)) for at, column in enumerate(found)]
    else:
        columns = list(np.atleast_2d(data).T)
    try:
        rows = np.array(columns, dtype=float).T
    except (TypeError, ValueError) as error:
        raise InputError(f"the data must be numbers or category codes: {error}") from None
    if rows.shape[1:] != (len(model.names),) or len(rows) == 0:
        raise InputError(f"the data must have rows of {len(model.names)} features")
    return rows


def _coder(model: Model, feature: int) -> Coder | None:
    def codes(values: Sequence[Any]) -> list[float]:
        labels, texts = model.labels[feature], [str(value).strip() for value in values]
        if model.takes_any_label:
            labels += sorted(set(texts).difference(labels))
        places = {str(label): float(at) for at, label in enumerate(labels)}
        return [places.get(text, np.nan) for text in texts]

    return codes if feature in model.labels else None


def _file_column(records: Records, name: str, coder: Coder | None) -> Any:
    if coder is not None:
        return coder(records.cells(records.find(name)))
    column = records.column(records.find(name), allow_missing=True)
    return np.array(column.values, dtype=float)[column.codes]


def _frame_column(column: Any, coder: Coder | None) -> Any:
    if coder is not None:
        return coder(column.tolist())
    return column.cat.codes.where(column.notna()) if hasattr(column, "cat") else column
