"""A failure as a few lines for a bug report, which need nothing of ours."""

import shlex
from collections.abc import Sequence

import numpy as np

from verifier.conformance.case import Case
from verifier.conformance.command import Command
from verifier.conformance.faults import plain
from verifier.conformance.protocol import request_line
from verifier.conformance.search import Failure
from verifier.conformance.session import Session
from verifier.core.exact import Array


def snippet(session: Session, failure: Failure) -> str:
    requests = failure.case.requests()
    if isinstance(session.implementation, Command):
        lines = [_shell_line(session, session.implementation, requests)]
    else:
        lines = ["import numpy as np", _import_line(session.implementation)]
        for request in requests:
            lines += ["", *_python_lines(session, request)]
    fault = failure.fault
    lines.append(f"# {fault.cause}")
    if fault.expected is not None:
        lines.append(f"# expected: {plain(fault.expected)!r}")
    lines.append(f"# received: {plain(fault.received)!r}")
    return "\n".join(lines)


def _shell_line(session: Session, command: Command, requests: Sequence[Case]) -> str:
    lines = [request_line(session.contract.name, session.supports.dtype, case) for case in requests]
    return f"printf '%s\\n' {shlex.join(lines)} | {shlex.join(command.arguments)}"


def _python_lines(session: Session, case: Case) -> list[str]:
    lines = []
    arguments = case.arguments()
    for name, value in arguments.items():
        lines.append(f"{name} = {_python_value(value)}")
    options = [f"{name}={value}" for name, value in case.options().items()]
    return [*lines, *session.contract.call.lines(list(arguments), options)]


def _python_value(value: Array | float) -> str:
    if not isinstance(value, np.ndarray):
        return str(value)
    if value.size == 0:
        return f"np.empty({value.shape}, dtype=np.{value.dtype})"
    return f"np.array({value.tolist()}, dtype=np.{value.dtype})"


def _import_line(function: object) -> str:
    module = getattr(function, "__module__", None) or ""
    name = getattr(function, "__qualname__", "")
    words = [*module.split("."), name]
    if module != "__main__" and all(word.isidentifier() for word in words):
        return f"from {module} import {name} as f"
    return "# f is the implementation"
