"""The process in which a Python implementation runs. It speaks the JSON lines of `--command`."""

import base64
import json
import os
import pickle
import sys
from typing import Any

import numpy as np

_REFUSALS = (ValueError, NotImplementedError)


def _call(function: Any, contract: str, arguments: dict[str, Any]) -> Any:
    options = {"increasing": False} if "increasing" in arguments else {}
    values = [value for name, value in arguments.items() if name != "increasing"]
    if contract != "estimator":
        return function(*values, **options)
    model = function(**options)
    model.fit(*values[:2])
    return model.predict(values[2])


def _answer(function: Any, request: dict[str, Any]) -> dict[str, Any]:
    contract, dtype = request.pop("contract"), request.pop("dtype")
    types = {"y": dtype if contract.startswith("regression") else np.int64}
    arrays = {
        k: np.array(v, types.get(k, dtype)) for k, v in request.items() if isinstance(v, list)
    }
    given = {name: array.copy() for name, array in arrays.items()}
    try:
        result = _call(function, contract, request | given)
    except BaseException as error:  # a Rust panic is not an Exception
        key = "refused" if isinstance(error, _REFUSALS) else "error"
        return {key: f"{type(error).__name__}: {error}"}
    changed = [name for name in arrays if not np.array_equal(arrays[name], given[name])]
    try:
        return {"result": np.asarray(result, dtype=np.float64).tolist(), "changed": changed}
    except Exception:
        return {"result": repr(result), "changed": changed}


def main() -> None:
    # What the implementation prints must not reach the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    setup = json.loads(sys.stdin.readline())
    sys.path[:] = setup["path"]
    function = pickle.loads(base64.b64decode(setup["function"]))
    replies.write("{}\n")
    for line in sys.stdin:
        replies.write(json.dumps(_answer(function, json.loads(line))) + "\n")


if __name__ == "__main__":
    main()
