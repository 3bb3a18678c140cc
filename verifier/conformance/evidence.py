"""A failure as a witness that can be rechecked, and as a snippet for a bug report."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from verifier.conformance.case import Case, Fault, Kind, known_contract
from verifier.conformance.judges import MUST_VARY, judge
from verifier.conformance.supports import Supports
from verifier.conformance.workers import Command, request_line
from verifier.core.errors import CertificateError, InputError, UndecidedError
from verifier.core.json_values import entry


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become text."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, list):
        return list(map(_plain, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def write_witness(case: Case, fault: Fault) -> dict[str, Any]:
    outcome = {"expected": _plain(fault.expected), "received": _plain(fault.received)}
    return {**case.to_json(), **{key: value for key, value in outcome.items() if value is not None}}


def check_witness(contract: str, witness: Mapping[str, Any], values: Mapping[str, Any]) -> None:
    """That the recorded answer is wrong. The snippet shows that the implementation gives it."""
    if entry(values, "kind") != Kind.WRONG_VALUE:
        raise UndecidedError("only running the implementation could confirm this kind of failure")
    try:
        supports = Supports(**entry(values, "judged_with"))
    except TypeError as error:
        raise InputError(str(error)) from None
    case = Case.from_json(known_contract(contract), supports.dtype, witness)
    case = replace(case, must_vary=entry(values, "cause") == MUST_VARY)
    fault = judge(case, supports, entry(witness, "received"))
    if (
        fault is None
        or fault.cause != values["cause"]
        or _plain(fault.expected) != entry(witness, "expected")
    ):
        raise CertificateError("the recorded answer is not wrong in the way that the witness says")


def snippet(implementation: Any, case: Case, fault: Fault) -> str:
    expected = [] if fault.expected is None else [f"# expected: {_plain(fault.expected)!r}"]
    notes = [f"# {fault.cause}", *expected, f"# received: {_plain(fault.received)!r}"]
    if isinstance(implementation, Command):
        line = (
            f"printf '%s\\n' {shlex.quote(request_line(case))} | "
            f"{shlex.join(implementation.arguments)}"
        )
        return "\n".join([line, *notes])
    module, name = (getattr(implementation, key, "<>") for key in ("__module__", "__qualname__"))
    is_importable = (
        name.isidentifier()
        and module != "__main__"
        and all(map(str.isidentifier, module.split(".")))
    )
    arguments = case.arguments()
    option = [] if arguments.pop("increasing", True) else ["increasing=False"]
    lines = [
        "import numpy as np",
        f"from {module} import {name} as f" if is_importable else "# f is the implementation",
        "",
    ]
    for key, value in arguments.items():
        is_array = isinstance(value, np.ndarray)
        lines.append(
            f"{key} = np.array({value.tolist()}, dtype=np.{value.dtype})"
            if is_array
            else f"{key} = {value}"
        )
    if case.contract == "estimator":
        lines += [f"model = f({''.join(option)})", "model.fit(X, y)", "print(model.predict(X_new))"]
    else:
        lines.append(f"print(f({', '.join([*arguments, *option])}))")
    return "\n".join([*lines, *notes])
