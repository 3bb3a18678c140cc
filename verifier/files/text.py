"""A file as text."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifier.core.errors import InputError
from verifier.core.exact import shown

MAX_BYTES = 1 << 30
LEGACY_ENCODING = "cp1252"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", LEGACY_ENCODING)


@dataclass(frozen=True)
class Text:
    content: str
    # Old one-byte encodings cannot be told apart, so the accents may be the wrong ones.
    is_guessed_legacy: bool


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB")
    return path.read_bytes()


def decode(content: bytes, path: Path, encoding: str | None = None) -> Text:
    import chardet  # slow to import

    chosen = encoding or chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_ENCODINGS,
        compat_names=False,
    ).get("encoding")
    try:
        text = content.decode(chosen or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{shown(encoding)} is not the name of a text encoding") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252; save it as one, or give its --encoding"
        raise InputError(f"{path} is not text in {tried}")
    return Text(text, encoding is None and chosen == LEGACY_ENCODING and not text.isascii())


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path).content


def parse_json(text: str, path: Path, number: Callable[[str], object] | None = None) -> Any:
    """`number` makes each number from its text."""
    try:
        return json.loads(text, parse_float=number, parse_int=number, parse_constant=number)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
