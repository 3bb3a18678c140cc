"""`verifier.note`, by which a conjecture adds to its witness."""

import math
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal

import numpy as np

from verifier.core.json_object import JsonObject
from verifier.core.json_values import to_json

_collected: ContextVar[JsonObject | None] = ContextVar("collected", default=None)


def note(**values: object) -> None:
    """Inside a conjecture: show these values beside a counterexample. A later one of the same name
    replaces an earlier. It does nothing during the search."""
    collected = _collected.get()
    if collected is not None:
        collected.update({name: _plain(value) for name, value in values.items()})


@contextmanager
def collecting_notes() -> Iterator[JsonObject]:
    collected: JsonObject = {}
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def _plain(value: object) -> object:
    """As JSON that comes out the same on every run, since a recheck compares it."""
    match value:
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case float() if not math.isfinite(value):
            return str(value)
        case Decimal():
            return str(value)
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case Set():
            return sorted(map(_plain, value), key=lambda item: (len(str(item)), str(item)))
        case list() | tuple() | range():
            return [_plain(item) for item in value]
    try:
        plain: object = to_json(value)
    except TypeError:
        text = str(value)
        return f"a {type(value).__name__}" if " at 0x" in text else text
    return plain
