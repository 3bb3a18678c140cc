"""Core types as plain JSON values, and back. Rationals are strings such as "1/3"."""

import typing
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.core.aliases import unaliased
from verifier.core.distribution import Conditionals, Distribution
from verifier.core.errors import InputError
from verifier.core.exact import Ratios, listed, ratio_text, rational, shown, whole
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.core.sample import Batch, Sample


def to_json(value: object) -> Any:
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Fraction():
            return ratio_text(value)
        case np.generic() | np.ndarray():
            return to_json(value.tolist())
        case Ratios():
            return to_json(value.fractions())
        case Preorder():
            return {"points": value.size, "edges": value.edges.tolist()}
        case Sample():
            classes = list(range(value.first_label, value.first_label + value.classes))
            return {**to_json(value.order), "labels": list(value.labels), "classes": classes}
        case Conditionals():
            return {**to_json(value.order), "distributions": to_json(value.distributions)}
        case Loss():
            return to_json(value.rows)
        case Distribution():
            return to_json(value.probabilities)
        case Mapping():
            return {str(key): to_json(item) for key, item in value.items()}
        case list() | tuple():
            return [to_json(item) for item in value]
    raise TypeError(f"no JSON form for {type(value).__name__}")


def entry(record: object, key: str) -> Any:
    """One field of a JSON object that came from a file."""
    if not isinstance(record, Mapping) or key not in record:
        raise InputError(f"expected an object with the field {key!r}, found {shown(record)}")
    return record[key]


def _read_order(value: object) -> Preorder:
    return Preorder(entry(value, "points"), entry(value, "edges"))


def _read_batch(value: object) -> Batch:
    classes = listed(entry(value, "classes"), "the classes")
    first = 0 if classes[:1] == [0] else 1
    if classes != list(range(first, first + len(classes))):
        raise InputError("the classes must count up from 0 or from 1")
    return Sample(_read_order(value), entry(value, "labels"), len(classes), first).as_batch()


# From unchecked JSON, to the type under which the reader is listed.
type _Reader = Callable[[Any], Any]
_READERS: dict[object, _Reader] = {
    int: lambda value: whole(value, "a value"),
    Fraction: lambda value: rational(value, "a value"),
    Preorder: _read_order,
    Batch: _read_batch,
    Conditionals: lambda value: Conditionals(_read_order(value), entry(value, "distributions")),
    Loss: Loss,
    Distribution: Distribution,
}


def _reader(kind: object) -> _Reader:
    kind = unaliased(kind)
    if typing.get_origin(kind) is not tuple:
        return _READERS[kind]
    read_item = _reader(typing.get_args(kind)[0])
    return lambda value: tuple(map(read_item, listed(value, "a value")))


def from_json[Value](value: object, kind: type[Value]) -> Value:
    """Read `value` as the type `kind`: a core type, or a `tuple[..., ...]` of one."""
    read: Callable[[object], Value] = _reader(kind)
    return read(value)
