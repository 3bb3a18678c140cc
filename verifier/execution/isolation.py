"""Calling a function in another Python process, which can be stopped whatever it is doing."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import closing

import cloudpickle

from verifier.core.errors import UndecidedError
from verifier.core.garbage import collect_seldom
from verifier.core.time_limit import (
    RAN_OUT,
    current_deadline,
    has_passed,
    seconds_to_cut_off,
    until,
)
from verifier.execution.children import Child


class ProcessEndedError(UndecidedError):
    """The process crashed or was killed before it answered."""


class Interpreter:
    """One child process, which takes calls one after another until it is closed or lost."""

    def __init__(self) -> None:
        self._child = Child([sys.executable, "-P", "-m", __name__])
        pickle.dump(sys.path, self._child.requests)

    def call[Value](self, work: Callable[[], Value], deadline: float) -> Value:
        """What `work` returns or raises. `UndecidedError` if it is cut off at the deadline."""
        request = cloudpickle.dumps((work, deadline))
        timer = threading.Timer(seconds_to_cut_off(deadline), self.kill)
        timer.daemon = True
        timer.start()
        try:
            self._child.requests.write(request)
            self._child.requests.flush()
            outcome: Value | Exception = pickle.load(self._child.replies)
        except OSError, EOFError, pickle.UnpicklingError:
            self.kill()
            if has_passed(deadline):
                raise UndecidedError(RAN_OUT) from None
            status = self._child.process.returncode
            raise ProcessEndedError(f"its process ended with the status {status}") from None
        finally:
            timer.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    @property
    def is_alive(self) -> bool:
        return self._child.process.poll() is None

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self._child.kill()
        self._child.close_pipes()


def run_isolated[Value](work: Callable[[], Value]) -> Value:
    """Within the time budget, for work that may not look at it: z3, sympy, or a user's code."""
    with closing(Interpreter()) as interpreter:
        return interpreter.call(work, current_deadline())


def _serve() -> None:
    # What the work prints or reads must not touch the calls and their answers.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = pickle.load(requests)
    collect_seldom()
    while requests.peek(1):
        work, deadline = pickle.load(requests)
        try:
            with until(deadline):
                outcome = work()
        except Exception as error:
            outcome = error
        sys.stdout.flush()
        replies.write(cloudpickle.dumps(outcome))
        replies.flush()


if __name__ == "__main__":
    _serve()
