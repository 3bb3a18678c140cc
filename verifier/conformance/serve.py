"""The process in which a Python implementation runs. It speaks the JSON lines of `--command`.

It starts again after every crash, so it imports nothing but numpy.
"""

import base64
import json
import os
import pickle
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

_REFUSALS = (ValueError, NotImplementedError)


def _array(name: str, numbers: list[object], dtype: str) -> np.ndarray:
    # JSON cannot tell a table with no rows from an empty vector.
    if name == "X" and not numbers:
        return np.empty((0, 1), dtype)
    return np.array(numbers, dtype)


def _reply(ask: Callable[..., object], labels: list[str], line: str) -> dict[str, object]:
    request = json.loads(line)
    del request["contract"]
    dtype = request.pop("dtype")
    options = {name: value for name, value in request.items() if isinstance(value, bool)}
    arguments = {name: value for name, value in request.items() if name not in options}
    originals = {
        name: _array(name, value, "int64" if name in labels else dtype)
        for name, value in arguments.items()
        if isinstance(value, list)
    }
    arguments |= {name: array.copy() for name, array in originals.items()}
    try:
        result = ask(*arguments.values(), **options)
    except BaseException as error:  # a Rust panic is not an Exception
        key = "refused" if isinstance(error, _REFUSALS) else "error"
        return {key: f"{type(error).__name__}: {error}"}
    changed = [name for name in originals if not np.array_equal(originals[name], arguments[name])]
    return {"result": _as_json(result), "changed": changed}


def _as_json(result: object) -> object:
    if isinstance(result, dict):
        return {str(name): _as_json(part) for name, part in result.items() if part is not None}
    try:
        return np.asarray(result, dtype=np.float64).tolist()
    except Exception:
        return repr(result)


def main() -> None:
    # What the implementation prints must not reach the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    setup = json.loads(sys.stdin.readline())
    sys.path[:] = setup["path"]
    call = pickle.loads(base64.b64decode(setup["call"]))
    function = pickle.loads(base64.b64decode(setup["function"]))
    replies.write("{}\n")
    for line in sys.stdin:
        reply = _reply(partial(call, function), setup["labels"], line)
        replies.write(json.dumps(reply) + "\n")


if __name__ == "__main__":
    main()
