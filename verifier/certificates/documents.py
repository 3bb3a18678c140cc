"""Solver certificates as JSON. docs/results.md describes the format."""

import dataclasses
from fractions import Fraction

import msgspec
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
from verifier.core.json_object import JsonObject
from verifier.core.json_values import entry, from_json, to_json
from verifier.core.order import Points, Preorder
from verifier.results.run import SCHEMA

KINDS: dict[str, type[Certificate]] = {
    "isotonic-regression": RegressionCertificate,
    "isotonic-classification": ClassificationCertificate,
}

# A flat list of whole numbers. msgspec hands each one to `_read_numbers`.
type _Integers = np.ndarray


class _Column(msgspec.Struct):
    numerators: _Integers
    denominator: Fraction

    def read(self) -> Ratios:
        return Ratios(self.numerators, whole(self.denominator, "a denominator", 1))


class _Square(msgspec.Struct):
    numerators: list[_Integers]
    denominator: Fraction

    def read(self) -> Ratios:
        if any(len(row) != len(self.numerators) for row in self.numerators):
            raise InputError("the costs in the certificate are not a square table")
        return Ratios(np.array(self.numerators), whole(self.denominator, "a denominator", 1))


class _Flow(msgspec.Struct):
    lower: _Integers
    upper: _Integers
    amounts: _Integers

    def read(self) -> Flow:
        return Flow(self.lower, self.upper, self.amounts)


class _Regression(msgspec.Struct):
    points: JsonObject
    targets: _Column
    weights: _Column
    blocks: _Integers
    sums: _Integers
    masses: _Integers
    flow: _Flow

    def read(self) -> RegressionCertificate:
        return RegressionCertificate(
            points=_read_points(self.points),
            targets=self.targets.read(),
            weights=self.weights.read(),
            blocks=self.blocks,
            sums=self.sums,
            masses=self.masses,
            flow=self.flow.read(),
        )


class _Classification(msgspec.Struct):
    points: JsonObject
    classes: _Column
    labels: _Integers
    weights: _Column
    costs: _Square
    least: _Integers
    greatest: _Integers
    total_loss: Fraction
    least_flow: _Flow
    greatest_flow: _Flow

    def read(self) -> ClassificationCertificate:
        return ClassificationCertificate(
            points=_read_points(self.points),
            classes=self.classes.read(),
            labels=self.labels,
            weights=self.weights.read(),
            costs=self.costs.read(),
            least=self.least,
            greatest=self.greatest,
            total_loss=self.total_loss,
            least_flow=self.least_flow.read(),
            greatest_flow=self.greatest_flow.read(),
        )


_SHAPES: dict[type[Certificate], type[_Regression | _Classification]] = {
    RegressionCertificate: _Regression,
    ClassificationCertificate: _Classification,
}


def certificate_to_json(certificate: Certificate) -> JsonObject:
    """Plain JSON values, for `json.dump` and then `monocheck recheck`."""
    for kind, form in KINDS.items():
        if isinstance(certificate, form):
            return {"schema": SCHEMA, "kind": kind, **_write_fields(certificate)}
    raise InputError(f"{shown(certificate)} is not a single certificate")


def certificate_from_json(document: object) -> Certificate:
    """Raises `InputError` if it is malformed. Whether it is true is for `check_certificate`."""
    schema = entry(document, "schema")
    if schema != SCHEMA:
        raise InputError(f"the certificate has schema {shown(schema)}, not {SCHEMA}")
    kind = entry(document, "kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"unknown kind of certificate: {shown(kind)}")
    try:
        stored = msgspec.convert(document, _SHAPES[KINDS[kind]], dec_hook=_read_numbers)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:  # half a character in a key
        raise InputError(f"the certificate is malformed: {error}") from None
    return stored.read()


def _read_numbers(shape: type, value: object) -> Fraction | Array:
    if shape is Fraction:
        return rational(value, "a number")
    integers = [whole(item, "an entry") for item in listed(value, "an array")]
    return with_headroom(np.array(integers, dtype=object))


def _read_points(value: JsonObject) -> Points:
    if "columns" not in value:
        return from_json(value, Preorder)
    columns = [from_json(column, tuple[Fraction, ...]) for column in listed(value["columns"], "X")]
    if len({len(column) for column in columns}) != 1:
        raise InputError("the columns of X differ in length")
    return Features.read(np.array(columns, dtype=object).T)


def _write_fields(record: Certificate | Flow) -> JsonObject:
    return {field.name: _write(getattr(record, field.name)) for field in dataclasses.fields(record)}


def _write(value: object) -> object:
    match value:
        case Features():
            return {"columns": [to_json(exact_column(column, "X")) for column in value.columns]}
        case Ratios():
            return {"numerators": _write(value.numerators), "denominator": str(value.denominator)}
        case np.ndarray():  # as text, since many JSON readers round large integers
            return value.astype(str).tolist()
        case Flow():
            return _write_fields(value)
    return to_json(value)
