"""Every feature through Python, the command line and pytest, on a usual and a tenfold input.

Commands and pytest runs include start-up. With `--cold`, each also starts with no compiled kernels.
"""

import os
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
from measuring import command_seconds, header, row, seconds

PRELUDE = """
import runpy
import numpy as np, verifier
from pathlib import Path
from verifier.estimators import IsotonicClassifier
from verifier.files.grid import ReadOptions
from verifier.learning import ERM
from verifier.relabelling.columns import Request
from verifier.relabelling.relabel import relabel
from verifier.conformance import adapters
"""


def table(path, rows):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, 5)).round(3)
    y = np.digitize(X.sum(axis=1) + rng.normal(size=rows), [-2, 0, 2]) + 1
    np.savetxt(path, np.column_stack([X, y]), "%g", ",", header="a,b,c,d,e,label", comments="")
    return X, y


def features(folder, scale):
    """Each feature's Python expression, and its command if it has one."""
    data, model, problem, costs = (folder / name for name in ("t.csv", "m.txt", "p.toml", "c.csv"))
    X, y = table(data, 10_000 * scale)
    options = {"monotone_constraints": [1, 1, 0, 0, 0], "verbose": -1}
    lightgbm.LGBMRegressor(n_estimators=200 * scale, **options).fit(
        X[:10_000], y[:10_000]
    ).booster_.save_model(model)
    gaps = abs(np.arange(5 * scale)[:, None] - np.arange(5 * scale))
    np.savetxt(costs, np.sqrt(gaps), "%.2f", ",")
    losses, last = [[0, 2, 1], [3, 0, 1], [1, 1, 0]], 50 * scale
    atoms = ", ".join(f"{{ probability = {p} }}" for p in (0.5, 0.3, 0.2))
    problem.write_text(f'atoms = [{atoms}]\n[learner]\nname = "erm"\nlosses = {losses}\n')
    loaded = f"(t := np.loadtxt({str(data)!r}, delimiter=',', skiprows=1))[:, :-1]"
    return {
        f"loss, K = {5 * scale}": (
            f"verifier.check_loss(Path({str(costs)!r}), repair=True)",
            ("loss", costs, "--repair"),
        ),
        f"curve, n ≤ {last}": (
            f"verifier.learning_curve(ERM({losses}), [0.5, 0.3, 0.2], {last})",
            ("curve", problem, "--up-to", last),
        ),
        f"relabel, {len(y):,} rows": (
            f"relabel(Path({str(data)!r}), ReadOptions(), Request('label'))",
            ("relabel", data, "--target=label"),
        ),
        f"classifier, fit and predict, {len(y):,} rows": (
            f"IsotonicClassifier().fit({loaded}, t[:, -1]).predict(t[:, :-1] + 0.1)",
            None,
        ),
        f"audit, {200 * scale:,} trees": (
            f"verifier.audit_model({str(model)!r})",
            ("audit", model),
        ),
    }


TUTORIAL = Path(__file__).resolve().parents[1] / "examples" / "tutorial.py"
FIXED = {
    "erm": (
        "verifier.check_erm(['00', '01', '11'], 2, 4)",
        ("erm", "--hypotheses=00,01,11", "--sizes=2:4"),
    ),
    "conform, scipy": (
        "verifier.check_implementation(adapters.scipy_isotonic, 'regression-1d')",
        ("conform", "verifier.conformance.adapters:scipy_isotonic", "--contract=regression-1d"),
    ),
    "conjecture, mixtures of losses": (
        f"verifier.check_conjecture(runpy.run_path({str(TUTORIAL)!r})['mixture'])",
        ("verify", "own.mixture", "--claims", TUTORIAL),
    ),
}


def whole_process(*arguments, **options):
    with tempfile.TemporaryDirectory() as cache:
        if "--cold" in sys.argv:
            os.environ["NUMBA_CACHE_DIR"] = cache
        return f"{command_seconds(*arguments, **options)[0]:.1f}"


def measure(folder, name, expression, command):
    namespace = {}
    exec(PRELUDE, namespace)
    in_python = seconds(lambda: eval(expression, namespace), 1 if "100," in name else 2)[0]
    (folder / "test_feature.py").write_text(f"{PRELUDE}\ndef test_feature():\n    {expression}\n")
    by_command = whole_process(*command, exits=(0, 1)) if command else ""
    row(name, f"{in_python:.2f}", by_command, whole_process("-q", module="pytest", cwd=folder))


if __name__ == "__main__":
    header("seconds", "Python, warm", "command", "pytest")
    with tempfile.TemporaryDirectory() as scratch:
        for size in (1,) if "--cold" in sys.argv else (1, 10):
            for feature, (python, line) in (
                features(Path(scratch), size) | (FIXED if size == 1 else {})
            ).items():
                measure(Path(scratch), feature, python, line)
