"""What a reader declares: how to tell its files and its live objects, and how to read them."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from verifier.audit.model import Model
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError, UndecidedError
from verifier.core.json_object import JsonObject

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_OPENING_BYTES = 4096
_LONGEST_DETAIL = 200


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError, UndecidedError, MemoryError:
        raise
    except Exception as error:  # a damaged file can break a reader, or the library, in any way
        if isinstance(error, KeyError):
            detail = f"it lacks {error}"
        else:
            first_line = str(error).strip().partition("\n")[0]
            detail = first_line[:_LONGEST_DETAIL] or type(error).__name__
        raise InputError(f"{path} cannot be read as {kind}: {detail}") from None


@dataclass(frozen=True)
class ModelFile:
    path: Path
    # Without a byte order mark, or any space before the first word.
    content: bytes

    @classmethod
    def of(cls, path: Path, saved: bytes) -> Self:
        return cls(path, saved.removeprefix(_BYTE_ORDER_MARK).lstrip())

    def begins(self, pattern: bytes) -> bool:
        return re.match(pattern, self.content[:_OPENING_BYTES]) is not None

    @cached_property
    def document(self) -> JsonObject:
        """Empty unless the file is a JSON object."""
        if not self.begins(rb'\{\s*"'):
            return {}
        with damage_reported(self.path, "a JSON model"):
            document: JsonObject = json.loads(self.content)
        return document


@dataclass(frozen=True)
class Files:
    # As a list of formats names them, such as "Toy text or JSON".
    description: str
    # As an error names one, such as "a Toy model".
    one_model: str
    # It may claim other files of its library too, so that `read` can say what to save instead.
    recognises: Callable[[ModelFile], bool]
    read: Callable[[ModelFile, ModelOptions], Model]


@dataclass(frozen=True)
class Objects:
    # Only classes of this package are trusted to predict as their trees say.
    package: str
    # It takes an object of that package, and the options.
    read: Callable[..., Model]


@dataclass(frozen=True)
class Format:
    """Each reader's module has one, named `FORMAT`."""

    name: str
    files: Files | None = None
    objects: Objects | None = None
    # Whether the user may say which number stands for missing.
    takes_missing_marker: bool = False
