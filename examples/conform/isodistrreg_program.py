"""The `distribution` contract for isodistrreg. Run it with a Python that has that package."""

import json
import sys

import numpy as np
from isodistrreg import IDR


def probabilities(request):
    X, y = np.array(request["X"]), np.array(request["y"], dtype=float)
    X = X[:, 0] if X.shape[1] == 1 else X
    model = IDR(y, X, decreasing=not request.get("increasing", True))
    seen = np.zeros((len(y), request["K"]))
    seen[:, np.asarray(model.thresholds).astype(int) - 1] = np.diff(model.cdf(X), prepend=0)
    return seen.tolist()


for line in sys.stdin:
    try:
        reply = {"result": probabilities(json.loads(line))}
    except ValueError as error:
        reply = {"refused": str(error)}
    except BaseException as error:  # a Rust panic is not an Exception
        reply = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(reply), flush=True)
