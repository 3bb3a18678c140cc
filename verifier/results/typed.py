"""Evidence whose JSON is given by the types of its fields, which msgspec then enforces."""

from fractions import Fraction
from typing import Any, Self

import msgspec

from verifier.core.errors import CertificateError, require
from verifier.core.exact import ratio_text, rational, shown
from verifier.results.evidence import Evidence
from verifier.results.record import Contents, Record


class Part(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A witness, a certificate, or an object inside the evidence. A field that is at its
    default is not written, and a `Fraction` is written as text such as "1/3"."""


class Values(Part, frozen=True, forbid_unknown_fields=False):
    """The values of a result. A name that we do not know is no fault, and stays unchecked."""


def decode[Shape](plain: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(plain, shape, dec_hook=_fraction_from_text)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:  # half a character in a key
        raise CertificateError(f"the evidence is malformed: {error}") from None


def encode(value: object) -> Any:
    """As plain JSON values."""
    return msgspec.to_builtins(value, enc_hook=ratio_text)


def _fraction_from_text(shape: type, text: object) -> Fraction:
    if shape is not Fraction:
        raise NotImplementedError(f"no JSON form for {shape}")
    return rational(text, "a number")


class TypedEvidence(Evidence):
    """For a dataclass with the field `values`, and `witness` or `certificate` if it has them."""

    @classmethod
    def read(cls, stored: Record) -> Self:
        parts = {"witness": stored.witness, "certificate": stored.certificate}
        evidence = decode({**parts, "values": stored.values}, cls)
        for name, part in parts.items():
            require(part is None or hasattr(evidence, name), f"such a result has no {name}")
        return evidence

    def write(self) -> Contents:
        return Contents(**encode(self))


def confirm_values(stored: Part, **derived: object) -> set[str]:
    """Compare stored fields with what they must be, and return their names. One that the file
    leaves out claims nothing; `None` for what it must be means that it must be left out."""
    for name, value in derived.items():
        given = getattr(stored, name)
        if given is None or given == value:
            continue
        if value is None:
            raise CertificateError(f"the result has {name}, which does not go with the rest of it")
        raise CertificateError(f"the result misstates {name}, which is {shown(encode(value))}")
    return set(derived)
