"""Print docs/findings.md. The argument is a Python 3.13 that has isodistrreg installed."""

import platform
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import ordinal_models

from verifier.conformance import Command, Supports, adapters, check_implementation
from verifier.results.blocks import Witness
from verifier.results.text import block_lines

PEER = sys.argv[1]
ISODISTRREG = Command(
    [PEER, str(Path(__file__).with_name("isodistrreg_program.py"))],
    Supports(ties=True, decreasing=True, tolerance=1e-3, max_rows=1_000),
)
RUNS = [
    ("scipy", adapters.scipy_isotonic, "regression-1d", {}),
    ("scipy", adapters.scipy_isotonic, "regression-1d", {"extremes": True}),
    ("sklearn", adapters.sklearn_isotonic, "regression-1d", {}),
    ("sklearn", adapters.sklearn_isotonic, "regression-1d", {"dtype": "float32"}),
    ("sklearn", adapters.sklearn_isotonic, "regression-1d", {"extremes": True}),
    ("sklearn", adapters.SklearnBoosting, "estimator", {}),
    ("sklearn", adapters.SklearnForest, "estimator", {}),
    ("lightgbm", adapters.LightGBM, "estimator", {}),
    ("xgboost", adapters.XGBoost, "estimator", {}),
    ("catboost", adapters.CatBoost, "estimator", {}),
    ("isodistrreg", ISODISTRREG, "distribution", {}),
    ("mord", ordinal_models.mord_all_thresholds, "ordinal-model", {}),
    ("mord", ordinal_models.mord_immediate_thresholds, "ordinal-model", {}),
    ("mord", ordinal_models.mord_squared_error, "ordinal-model", {}),
    ("statsmodels", ordinal_models.OrderedLogit, "ordinal-model", {}),
    ("statsmodels", ordinal_models.OrderedProbit, "ordinal-model", {}),
]


def version(library):
    if library != "isodistrreg":
        return import_module(library).__version__
    ask = "import isodistrreg; print(isodistrreg.__version__)"
    return subprocess.check_output([PEER, "-c", ask], text=True).strip()


def print_failure(result):
    check = result.id.rpartition(".")[2]
    kind = result.values.get("kind", result.verdict)
    cause = result.values.get("cause", result.scope)
    print(f"\n`{check}`, {kind}: {cause}.\n")
    witnesses = [block for block in result.evidence.blocks() if isinstance(block, Witness)]
    for line in block_lines(witnesses):
        print(f"    {line}")


print("# Findings in other libraries\n")
print(
    "`python examples/conform/findings.py PYTHON_WITH_ISODISTRREG > docs/findings.md` "
    "writes this page."
)
print(
    f"Seed 0, Python {platform.python_version()}. A pass is evidence within the checks' "
    "scopes, not proof."
)
print(
    "isodistrreg is approximate by design, so it runs with a tolerance of 0.001 and up "
    "to 1,000 rows."
)
print("mord refuses labels that skip a number, so it runs without them.")
for library, implementation, contract, changes in RUNS:
    supports = replace(Supports.of(implementation), **changes)
    results = check_implementation(implementation, contract, supports=supports)
    options = "".join(f", {name}={value}" for name, value in changes.items())
    print(
        f"\n## {library} {version(library)}: "
        f"`{getattr(implementation, '__name__', 'IDR')}`{options}\n"
    )
    print(f"{len(results) - len(results.failures)} of {len(results)} checks of `{contract}` pass.")
    for result in results.failures:
        if not result.evidence.heading.is_repeat:
            print_failure(result)
