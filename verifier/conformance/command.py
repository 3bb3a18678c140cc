"""An implementation in another language."""

import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verifier.conformance.supports import Supports
from verifier.core.errors import InputError


@dataclass(frozen=True)
class Command:
    """A program that reads one JSON request a line and writes one reply a line. No shell runs
    it."""

    line: str | Sequence[str]
    supports: Supports | None = None

    @property
    def arguments(self) -> list[str]:
        try:
            words = _split(self.line) if isinstance(self.line, str) else list(map(str, self.line))
        except ValueError as error:
            raise InputError(f"the command cannot be read: {error}") from None
        if not words:
            raise InputError("the command is empty")
        return words


type Implementation = Callable[..., object] | Command


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":  # there a backslash is part of a path
        lexer.escape = ""
    return list(lexer)
