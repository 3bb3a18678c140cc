"""Reading the input in a witness, which may have been edited into anything."""

from dataclasses import dataclass

import numpy as np

from verifier.core.errors import require
from verifier.core.exact import Array
from verifier.core.json_object import JsonObject
from verifier.core.loss import MAX_CLASSES
from verifier.results.typed import decode


@dataclass(frozen=True)
class StoredInput:
    """Each method raises `CertificateError` unless the field is there and is well formed. All
    floats are finite and in `dtype`."""

    fields: JsonObject
    dtype: str
    may_be_empty: bool = False

    def value[Shape](self, name: str, shape: type[Shape]) -> Shape:
        require(name in self.fields, f"the witness has no {name}")
        return decode(self.fields[name], shape)

    def vector(self, name: str, length: int | None = None) -> Array:
        numbers = self.value(name, list[float])
        require(length in (None, len(numbers)), f"{name} must have {length} values")
        return self._floats(name, np.array(numbers))

    def matrix(self, name: str, columns: int | None = None) -> Array:
        rows = self.value(name, list[list[float]])
        if not rows:
            return self._floats(name, np.empty((0, 1)))
        require(len(set(map(len, rows))) == 1, f"{name} must have rows of one length")
        require(columns in (None, len(rows[0])), f"{name} must have {columns} columns")
        return self._floats(name, np.array(rows))

    def labels(self, name: str, length: int, classes: int = MAX_CLASSES, lowest: int = 1) -> Array:
        labels = self.value(name, list[int])
        require(len(labels) == length, f"{name} must have {length} values")
        are_classes = all(lowest <= label <= classes for label in labels)
        require(are_classes, f"the labels in {name} must run from {lowest} to {classes}")
        return np.array(labels, np.int64)

    def option(self, name: str, default: bool) -> bool:
        return decode(self.fields.get(name, default), bool)

    def _floats(self, name: str, numbers: Array) -> Array:
        require(numbers.size > 0 or (self.may_be_empty and len(numbers) == 0), f"{name} is empty")
        with np.errstate(over="ignore"):
            rounded = numbers.astype(self.dtype)
        is_held = np.isfinite(rounded).all() and (rounded == numbers).all()
        require(bool(is_held), f"{name} must hold finite numbers of the type {self.dtype}")
        return rounded
