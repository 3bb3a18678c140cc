"""Calling an implementation in a process of its own, so that a crash or a hang can be seen."""

import base64
import json
import os
import queue
import shlex
import signal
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
from verifier.core.errors import InputError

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
            words = (
                shlex.split(self.line) if isinstance(self.line, str) else list(map(str, self.line))
            )
        except ValueError as error:
            raise InputError(f"the command cannot be read: {error}") from None
        if not words:
            raise InputError("the command is empty")
        return words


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
    """Starts on first use, and again after each death."""

    def __init__(self, implementation: Any) -> None:
        if not isinstance(implementation, Command) and not callable(implementation):
            raise InputError("the implementation must be a function or a Command")
        self.implementation = implementation
        self._process: subprocess.Popen[bytes] | None = None
        self._resources = ExitStack()

    def _start(self) -> None:
        is_program = isinstance(self.implementation, Command)
        ours = [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))]
        self._errors: IO[bytes] = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            self._process = process = subprocess.Popen(
                self.implementation.arguments if is_program else ours,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"the command cannot be started: {error}") from None
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(
            target=_relay, args=(process, self._requests, self._replies), daemon=True
        ).start()
        if not is_program:
            function = base64.b64encode(_pickled(self.implementation)).decode()
            if not self._exchange(
                json.dumps({"path": sys.path, "function": function}), _START_SECONDS
            ):
                raise InputError(
                    f"the implementation cannot be loaded in another process: {self._death()}"
                )

    def _exchange(self, line: str, seconds: float) -> bytes | None:
        """The reply; empty if the process ended, and `None` if time ran out."""
        self._requests.put(f"{line}\n".encode())
        try:
            return self._replies.get(timeout=seconds)
        except queue.Empty:
            return None

    def _death(self) -> str:
        assert self._process is not None
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        code = self._process.returncode
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 400))
        last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        return f"exit status {code}" + f": {last_words}" * bool(last_words)

    def call(self, case: Case, seconds: float) -> Any | Fault:
        if self._process is None:
            self._start()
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
        if self._process is not None:
            self._requests.put(b"")
            with suppress(OSError):
                if hasattr(os, "killpg") and self._process.returncode is None:
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.kill()
            self._process.wait()
            self._process = None
        self._resources.close()


def _relay(
    process: subprocess.Popen[bytes],
    requests: queue.SimpleQueue[bytes],
    replies: queue.SimpleQueue[bytes],
) -> None:
    """In a thread, since writing to a stuck process blocks just as reading does."""
    assert process.stdin is not None
    assert process.stdout is not None
    with suppress(OSError), process.stdin, process.stdout:
        while request := requests.get():
            process.stdin.write(request)
            process.stdin.flush()
            replies.put(process.stdout.readline(_LONGEST_REPLY))
    replies.put(b"")
