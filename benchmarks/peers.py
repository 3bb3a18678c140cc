"""The same problems, solved with outside tools."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measuring import seconds
from scipy.optimize import linprog
from scipy.sparse import coo_array

# isodistrreg is under the GPL and needs Python 3.13, so it runs in an environment of its own.
_ISODISTRREG = """
import json, sys, time, numpy, isodistrreg
X, y = numpy.load(sys.argv[1]).values()
start = time.perf_counter()
model = isodistrreg.IDR(y.astype(float), X)
took = time.perf_counter() - start
print(json.dumps([took, (1 - model.cdf(X)[:, :-1]).tolist()]))
"""


def isodistrreg_tails(python, X, y):
    """Seconds for the fit alone, and P(y ≥ k)."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(data := Path(folder, "data.npz"), X, y)
        took, tails = json.loads(subprocess.check_output([python, "-c", _ISODISTRREG, data]))
    return took, np.array(tails)


def comparable_pairs(lows, highs):
    """Every (i, j) with lows[i] ⪯ highs[j]: bitsets of the rows that pass each column, ANDed."""
    found = [np.zeros((2, 0), dtype=np.int64)]
    for start in range(0, len(highs), 2048):
        block = highs[start : start + 2048]
        places, common = np.arange(len(block)), None
        for low, high in zip(lows.T, block.T, strict=True):
            order = np.argsort(high)
            sets = np.zeros((len(block) + 1, -(-len(block) // 64)), dtype=np.uint64)
            sets[places, order >> 6] = np.uint64(1) << (order & 63).astype(np.uint64)
            passing = np.bitwise_or.accumulate(sets[::-1])[::-1][np.searchsorted(high[order], low)]
            common = passing if common is None else common & passing
        rows, words = np.nonzero(common)
        bits = np.unpackbits(common[rows, words].view(np.uint8), bitorder="little")
        hit, bit = np.divmod(np.flatnonzero(bits), 64)
        found.append(np.stack([rows[hit], start + 64 * words[hit] + bit]))
    return np.concatenate(found, axis=1)


def highs_total_loss(X, y):
    """Seconds inside HiGHS, and the least absolute error, by one LP for each threshold."""
    took = total = 0
    for threshold in range(2, y.max() + 1):
        lower, upper = comparable_pairs(X[y >= threshold], X[y < threshold])
        # One variable for each row in a violating pair: whether it changes side.
        _, columns = np.unique(np.concatenate([lower, upper + len(y)]), return_inverse=True)
        rows = np.tile(np.arange(len(lower)), 2)
        matrix = coo_array((-np.ones(len(rows)), (rows, columns))).tocsr()
        costs, limits = np.ones(matrix.shape[1]), -np.ones(len(lower))
        spent, answer = seconds(lambda c=costs, a=matrix, b=limits: linprog(c, a, b, bounds=(0, 1)))
        took, total = took + spent, total + round(answer.fun)
    return took, total


def ortools_regression(X, targets):
    """Seconds to list the violating pairs, seconds for the recursion, and the fit of 0-1 targets.

    Consistent rows are set aside, and each block inherits its pairs from its parent.
    """
    from ortools.graph.python.max_flow import SimpleMaxFlow

    ones, zeros = np.flatnonzero(targets), np.flatnonzero(~targets)
    listing, (lower, upper) = seconds(lambda: comparable_pairs(X[ones], X[zeros]))
    fit = targets.astype(float)

    def recurse():
        rows, ends = np.unique(np.concatenate([ones[lower], zeros[upper]]), return_inverse=True)
        stack = [(rows, *ends.reshape(2, -1))]
        while stack:
            rows, tails, heads = stack.pop()
            size, total = len(rows), int(targets[rows].sum())
            weights, nodes = targets[rows] * size - total, np.arange(size)
            flow = SimpleMaxFlow()
            flow.add_arcs_with_capacity(tails, heads, np.full(len(tails), size**2))
            flow.add_arcs_with_capacity(
                np.where(weights > 0, size, nodes),
                np.where(weights > 0, nodes, size + 1),
                abs(weights),
            )
            flow.solve(size, size + 1)
            chosen = np.zeros(size + 2, dtype=bool)
            chosen[flow.get_source_side_min_cut()] = True
            if not chosen[:size].any():
                fit[rows] = total / size
                continue
            for part in (chosen[:size], ~chosen[:size]):
                inside, names = part[tails] & part[heads], np.cumsum(part) - 1
                stack.append((rows[part], names[tails[inside]], names[heads[inside]]))

    return listing, seconds(recurse)[0], fit
