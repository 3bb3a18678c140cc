"""Solver certificates as JSON. docs/results.md describes the format."""

import dataclasses
import typing
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.core.certificate import (
    Certificate,
    ClassificationCertificate,
    Flow,
    RegressionCertificate,
)
from verifier.core.columns import Features, exact_column
from verifier.core.errors import InputError
from verifier.core.exact import Array, Ratios, listed, rational, shown, whole, with_headroom
from verifier.core.json_values import entry, from_json, to_json
from verifier.core.order import Points, Preorder
from verifier.core.result import SCHEMA

KINDS: dict[str, type[Certificate]] = {
    "isotonic-regression": RegressionCertificate,
    "isotonic-classification": ClassificationCertificate,
}


def certificate_to_json(certificate: Certificate) -> dict[str, Any]:
    """Plain JSON values, for `json.dump` and then `monocheck recheck`."""
    for kind, form in KINDS.items():
        if isinstance(certificate, form):
            return {"schema": SCHEMA, "kind": kind, **_write(certificate)}
    raise InputError(f"{shown(certificate)} is not a single certificate")


def certificate_from_json(document: Any) -> Certificate:
    if entry(document, "schema") != SCHEMA:
        raise InputError(f"the certificate has schema {shown(document['schema'])}, not {SCHEMA}")
    if not isinstance(kind := entry(document, "kind"), str) or kind not in KINDS:
        raise InputError(f"unknown kind of certificate: {shown(kind)}")
    certificate: Certificate = _read(document, KINDS[kind])
    return certificate


def _write(value: Any) -> Any:
    match value:
        case Features():
            return {"columns": [to_json(exact_column(column, "X")) for column in value.columns]}
        case Ratios():
            return {"numerators": _write(value.numerators), "denominator": str(value.denominator)}
        case np.ndarray():  # as text, since many JSON readers round large integers
            return value.astype(str).tolist()
        case Flow() | RegressionCertificate() | ClassificationCertificate():
            return {f.name: _write(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return to_json(value)


def _read(value: Any, kind: Any) -> Any:
    if kind == Points:
        if isinstance(value, dict) and "columns" in value:
            columns = [from_json(c, tuple[Fraction, ...]) for c in listed(value["columns"], "X")]
            if len({len(column) for column in columns}) != 1:
                raise InputError("the columns of X differ in length")
            return Features.read(np.array(columns, dtype=object).T)
        return from_json(value, Preorder)
    if kind is Ratios:
        denominator = whole(entry(value, "denominator"), "a denominator", 1)
        return Ratios(_integers(entry(value, "numerators"), tables=True), denominator)
    if kind is Fraction:
        return rational(value, "the total loss")
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields = typing.get_type_hints(kind)
        return kind(**{name: _read(entry(value, name), form) for name, form in fields.items()})
    return _integers(value, tables=False)


def _integers(value: Any, tables: bool) -> Array:
    items = listed(value, "an array")
    if tables and items and all(isinstance(row, list) and len(row) == len(items) for row in items):
        return np.array([_integers(row, tables=False) for row in items])
    return with_headroom(np.array([whole(item, "an entry") for item in items], dtype=object))
