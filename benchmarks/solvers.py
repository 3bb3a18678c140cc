"""The solvers beside their peers, on the data of section 7.1. Ratios are on one thread.

Usage: solvers.py [SECTION ...], with sections from the table at the end of this file.
Set ISODISTRREG_PYTHON to a Python that has isodistrreg installed.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import peers
from measuring import header, measured_process, nothing_compiled, row, seconds
from scipy.optimize import isotonic_regression as scipy_regression

from verifier import (
    check_certificate,
    isotonic_classification,
    isotonic_regression,
    multiple_isotonic_regression,
)
from verifier.experiments.generator import ArtificialModel

FEATURES = (2, 4, 6, 8)
SEED = int(os.environ.get("SEED", 1))

# A process of its own, for its peak memory. It prints the seconds that the call took.
_ONE_CALL = """
import sys, time, numpy, verifier
X, y = numpy.load(sys.argv[2]).values()
start = time.perf_counter()
getattr(verifier, sys.argv[1])(X, y)
print(time.perf_counter() - start)
"""


def paper_data(rows, features):
    rng = np.random.default_rng([SEED, features])
    return ArtificialModel.draw(rng, features).sample(rng, rows)


def tails_seconds(X, y, repeats=3):
    return seconds(lambda: multiple_isotonic_regression(X, y).at_least, repeats)


def beside(theirs, ours):
    return f"{theirs:.2f}", f"{theirs / ours:,.1f}"


def against_isodistrreg():
    header("multiple regression, n = 5,000", "ours", "isodistrreg", "ratio", "its largest error")
    for m in (2, 3, 5, 8, 12, 20):
        X, y = paper_data(5_000, m)
        ours, exact = tails_seconds(X, y, 9)
        theirs, tails = peers.isodistrreg_tails(os.environ["ISODISTRREG_PYTHON"], X, y)
        error = abs(exact - tails).max()
        row(f"m = {m}", f"{ours:.4f}", *beside(theirs, ours), f"{error:.0e}")


def against_highs():
    """At m = 2 the programs have millions of rows, and HiGHS needs many minutes."""
    header(
        "both extreme optima, n = 20,000",
        "ours",
        "HiGHS, one optimum",
        "ratio",
        "inside HiGHS",
        "ratio",
    )
    for m in FEATURES[1:]:
        X, y = paper_data(20_000, m)
        ours, fit = seconds(lambda X=X, y=y: isotonic_classification(X, y), 5)
        theirs, (inside, total) = seconds(lambda X=X, y=y: peers.highs_total_loss(X, y))
        assert total == fit.total_loss
        row(f"m = {m}", f"{ours:.4f}", *beside(theirs, ours), *beside(inside, ours))


def every_core():
    return patch.dict(os.environ, OMP_NUM_THREADS=str(os.cpu_count()))


def in_a_process(solver, X, y):
    """Seconds, and the peak megabytes of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(data := Path(folder, "data.npz"), X, y)
        done = measured_process([sys.executable, "-c", _ONE_CALL, solver.__name__, data])
    return f"{float(done.printed):.1f}", done.megabytes


def against_ortools():
    header(
        "multiple regression, n = 100,000",
        "ours",
        "on every core",
        "OR-Tools",
        "ratio",
        "without listing the pairs",
        "ratio",
    )
    for m in FEATURES[1:]:
        X, y = paper_data(100_000, m)
        ours, exact = tails_seconds(X, y)
        with every_core():
            shared_out, _ = tails_seconds(X, y)
        listing, flows, fits = zip(
            *(peers.ortools_regression(X, y >= k) for k in range(2, 6)), strict=True
        )
        assert np.array_equal(np.array(fits).T, exact)
        whole = sum(listing) + sum(flows)
        row(
            f"m = {m}",
            f"{ours:.2f}",
            f"{shared_out:.2f}",
            *beside(whole, ours),
            *beside(sum(flows), ours),
        )


def a_million_rows():
    header("multiple regression, n = 1,000,000", "seconds", "MB", "on every core", "MB")
    for m in FEATURES:
        X, y = paper_data(1_000_000, m)
        alone = in_a_process(multiple_isotonic_regression, X, y)
        with every_core():
            row(f"m = {m}", *alone, *in_a_process(multiple_isotonic_regression, X, y))


def first_calls():
    solvers = (multiple_isotonic_regression, isotonic_classification, isotonic_regression)
    header("nothing compiled, n = 100,000", "multiple regression", "classification", "floats")
    for m in (1, 2, 4, 8):
        X, y = paper_data(100_000, m)
        noisy = y + np.random.default_rng(SEED).normal(size=len(y))
        times = []
        for solver, targets in zip(solvers, (y, y, noisy), strict=True):
            with nothing_compiled():
                times.append(in_a_process(solver, X, targets)[0])
        row(f"m = {m}", *times)


def chains():
    header("chain of 10,000,000 integer targets", "ours", "scipy", "ratio")
    size, rng = 10_000_000, np.random.default_rng(SEED)
    x = np.arange(size)
    rise = x / size
    for name, y in {
        "noisy labels 1 to 5": (1 + 4 * rise + rng.normal(size=size))
        .round()
        .clip(1, 5)
        .astype(int),
        "0 and 1": (rng.random(size) < rise).astype(int),
        "counts up to 10,000": (9_000 * rise).astype(int) + rng.integers(1_000, size=size),
    }.items():
        ours, values = seconds(lambda y=y: isotonic_regression(x, y).values, 3)
        theirs, fit = seconds(lambda y=y: scipy_regression(y).x, 3)
        assert np.allclose(values, fit)
        row(name, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2f}")


def hard_targets():
    kinds = ("paper's", "reversed", "coin flips", "noisy integers", "the same as floats")
    header("one regression, n = 100,000", *kinds, "checking a certificate")
    for m in FEATURES:
        (X, y), rng = paper_data(100_000, m), np.random.default_rng(SEED)
        noisy = y + rng.normal(size=len(y))
        targets = (y, -y, rng.integers(2, size=len(y)), (1000 * noisy).astype(int), noisy)
        times = [seconds(lambda t=t, X=X: isotonic_regression(X, t).values, 2)[0] for t in targets]
        proof = isotonic_regression(X, y).certificate
        times.append(seconds(lambda proof=proof: check_certificate(proof))[0])
        row(f"m = {m}", *(f"{took:.2f}" for took in times))


SECTIONS = {
    "isodistrreg": against_isodistrreg,
    "highs": against_highs,
    "ortools": against_ortools,
    "first": first_calls,
    "million": a_million_rows,
    "chains": chains,
    "hard": hard_targets,
}

if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    warm_up = paper_data(20_000, 3)
    tails_seconds(*warm_up)
    isotonic_classification(*warm_up)
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
