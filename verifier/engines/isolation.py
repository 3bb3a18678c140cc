"""Running our own function in a process that can be stopped: z3 and sympy can overrun a limit."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from verifier.core.errors import InputError, UndecidedError

Value = TypeVar("Value")


def run_isolated(
    function: Callable[..., Value], arguments: tuple[Any, ...], seconds: float
) -> Value:
    """`function(*arguments)`, or `UndecidedError` if it has not returned in time."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command,
            input=pickle.dumps((function, arguments)),
            capture_output=True,
            timeout=min(seconds, 1_000_000),
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UndecidedError("the time limit ran out") from None
    if done.returncode != 0:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UndecidedError(f"the search ended abnormally ({last_line or done.returncode})")
    outcome: Value | Exception = pickle.loads(done.stdout)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _serve() -> None:
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        outcome = function(*arguments)
    except (InputError, UndecidedError) as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
