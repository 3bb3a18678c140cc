"""An implementation in a process of its own, so that a crash or a hang can be seen."""

import base64
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import FunctionType
from typing import IO

import cloudpickle

from verifier.conformance.command import Command, Implementation
from verifier.conformance.faults import Fault, Kind
from verifier.conformance.protocol import Answer, read_reply
from verifier.core.errors import InputError, UndecidedError
from verifier.core.time_limit import RAN_OUT, current_deadline, has_passed, seconds_left
from verifier.execution.children import Child

_START_SECONDS = 120
_LONGEST_REPLY = 1 << 27


def _is_importable(function: object) -> bool:
    """In another process. Some test files are not."""
    root = (getattr(function, "__module__", None) or "").partition(".")[0]
    return root in ("", "verifier", "__main__") or PathFinder.find_spec(root) is not None


def _has_no_public_name(function: FunctionType) -> bool:
    """As in a notebook, or within another function. Its code has to be sent."""
    return function.__module__ == "__main__" or "<" in function.__qualname__


def _without_annotations(function: FunctionType) -> FunctionType:
    """cloudpickle would evaluate them, and the worker would have to load all that they name."""
    twin = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )
    vars(twin).update(vars(function))
    return twin


def _pickled(function: object, by_value: bool) -> str:
    """By value, the other process does not import the function's module."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    with ExitStack() as stack:
        if isinstance(function, FunctionType) and (by_value or _has_no_public_name(function)):
            function = _without_annotations(function)
        if by_value and module is not None:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return base64.b64encode(cloudpickle.dumps(function)).decode()
        except Exception as error:
            raise InputError(
                f"the implementation cannot be sent to another process: {error}"
            ) from None


class Worker:
    """To be started before each request, since the last one may have ended it."""

    def __init__(
        self, implementation: Implementation, call: Callable[..., object], labels: Sequence[str]
    ) -> None:
        """`call` is the contract's way to ask a Python implementation, and `labels` names the
        arguments that are arrays of integers."""
        if not isinstance(implementation, Command) and not callable(implementation):
            raise InputError("the implementation must be a function or a Command")
        self._implementation = implementation
        self._call = call
        self._labels = labels
        self._child: Child | None = None
        self._resources = ExitStack()

    def start(self) -> None:
        """Unless it is running."""
        if self._child is not None:
            return
        if isinstance(self._implementation, Command):
            self._launch(self._implementation.arguments)
        else:
            self._serve(self._implementation)

    def _serve(self, function: Callable[..., object]) -> None:
        setup = {
            "path": sys.path,
            "labels": self._labels,
            "function": _pickled(function, by_value=not _is_importable(function)),
            # A contract's module imports the solvers and Hypothesis, which are slow to load.
            "call": _pickled(self._call, by_value=True),
        }
        seconds = min(_START_SECONDS, seconds_left())
        self._launch([sys.executable, "-P", str(Path(__file__).with_name("serve.py"))])
        if self._exchange(json.dumps(setup), seconds):
            return
        if has_passed(current_deadline()):
            self.close()
            raise UndecidedError(RAN_OUT)
        raise InputError(f"the implementation cannot be loaded in another process: {self._death()}")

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
            return self._replies.get(timeout=min(seconds, threading.TIMEOUT_MAX))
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
        return f"exit status {code}: {last_words}" if last_words else f"exit status {code}"

    def ask(self, request: str, seconds: float) -> Answer | Fault:
        line = self._exchange(request, seconds)
        if line is None:
            self.close()
            silence = f"no answer in {seconds:g} s"
            return Fault(Kind.HANG, "it must answer in time", silence, is_fatal=True)
        if not line:
            return Fault(Kind.CRASH, "the process must not end", self._death(), is_fatal=True)
        reply = read_reply(line)
        if isinstance(reply, Fault) and reply.is_fatal:
            self.close()
        return reply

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
