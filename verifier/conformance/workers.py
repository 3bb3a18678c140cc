"""Calling an implementation in a process of its own, so that a crash or a hang can be seen."""

import base64
import json
import os
import queue
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from typing import IO, Any

import cloudpickle

from verifier.conformance.case import Case, Fault, Kind
from verifier.conformance.supports import Supports
from verifier.core.errors import InputError, UndecidedError
from verifier.core.time_limit import RAN_OUT, has_passed, seconds_until
from verifier.engines.children import Child

_START_SECONDS = 120
_LONGEST_REPLY = 1 << 27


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


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":  # there a backslash is part of a path
        lexer.escape = ""
    return list(lexer)


def request_line(case: Case) -> str:
    return json.dumps({"contract": case.contract, "dtype": case.dtype, **case.to_json()})


def _pickled(function: Any) -> bytes:
    """By value if the other process could not import its module, as with some test files."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    root = getattr(module, "__name__", "").partition(".")[0]
    with ExitStack() as stack:
        if module and root not in ("verifier", "__main__") and PathFinder.find_spec(root) is None:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(function))
        except Exception as error:
            raise InputError(
                f"the implementation cannot be sent to another process: {error}"
            ) from None


class Worker:
    """To be started before each call, since the last one may have ended it."""

    def __init__(self, implementation: Any) -> None:
        if not isinstance(implementation, Command) and not callable(implementation):
            raise InputError("the implementation must be a function or a Command")
        self.implementation = implementation
        self._child: Child | None = None
        self._resources = ExitStack()

    def start(self, deadline: float) -> None:
        """Unless it is running."""
        if self._child is not None:
            return
        if isinstance(self.implementation, Command):
            self._launch(self.implementation.arguments)
            return
        function = base64.b64encode(_pickled(self.implementation)).decode()
        seconds = min(_START_SECONDS, seconds_until(deadline))
        self._launch([sys.executable, "-P", str(Path(__file__).with_name("serve.py"))])
        if not self._exchange(json.dumps({"path": sys.path, "function": function}), seconds):
            if has_passed(deadline):
                self.close()
                raise UndecidedError(RAN_OUT)
            raise InputError(
                f"the implementation cannot be loaded in another process: {self._death()}"
            )

    def _launch(self, arguments: Sequence[str]) -> None:
        self._errors: IO[bytes] = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            self._child = Child(arguments, self._errors)
        except OSError as error:
            raise InputError(f"the command cannot be started: {error}") from None
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(
            target=_relay, args=(self._child, self._requests, self._replies), daemon=True
        ).start()

    def _exchange(self, line: str, seconds: float) -> bytes | None:
        """The reply; empty if the process ended, and `None` if time ran out."""
        self._requests.put(f"{line}\n".encode())
        try:
            return self._replies.get(timeout=seconds)
        except queue.Empty:
            return None

    def _death(self) -> str:
        assert self._child is not None
        with suppress(subprocess.TimeoutExpired):
            self._child.process.wait(1)
        code = self._child.process.returncode
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 400))
        last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        return f"exit status {code}" + f": {last_words}" * bool(last_words)

    def call(self, case: Case, seconds: float) -> Any | Fault:
        line = self._exchange(request_line(case), seconds)
        if line is None:
            self.close()
            return Fault(
                Kind.HANG, "it must answer in time", None, f"no answer in {seconds:g} s", True
            )
        if not line:
            return Fault(Kind.CRASH, "the process must not end", None, self._death(), is_fatal=True)
        reply = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(line)
        match reply:
            case {"changed": [name, *_]}:
                return Fault(
                    Kind.CHANGED_INPUT,
                    "the inputs must be left as they were",
                    None,
                    f"{name} changed",
                )
            case {"result": result}:
                return result
            case {"refused": why}:
                return Fault(
                    Kind.REFUSAL, "a valid input must not be refused", None, str(why)[:400]
                )
            case {"error": why}:
                return Fault(Kind.CRASH, "it must not raise an error", None, str(why)[:400])
        self.close()
        text = line[:200].decode(errors="replace").strip()
        return Fault(
            Kind.CRASH, "each reply must be one line of the protocol", None, text, is_fatal=True
        )

    def close(self) -> None:
        if self._child is not None:
            self._requests.put(b"")
            self._child.kill()
            self._child = None
        self._resources.close()


def _relay(
    child: Child, requests: queue.SimpleQueue[bytes], replies: queue.SimpleQueue[bytes]
) -> None:
    """In a thread, since writing to a stuck process blocks just as reading does."""
    with suppress(OSError):
        while request := requests.get():
            child.requests.write(request)
            child.requests.flush()
            replies.put(child.replies.readline(_LONGEST_REPLY))
    child.close_pipes()
    replies.put(b"")
