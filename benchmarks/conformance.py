"""Over many seeds: is every known bug caught with a small witness, and is nothing right accused?

The arguments are the number of seeds, and then any contracts to keep to.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from measuring import header, row, seconds

from verifier import check_implementation
from verifier.conformance import adapters
from verifier.conformance.contracts import contract_names
from verifier.conformance.run import Suite

sys.path.append(str(Path(__file__).parents[1] / "tests"))
sys.path.append(str(Path(__file__).parents[1] / "examples/conform"))
import implementations
import ordinal_models

SEEDS = range(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
CONTRACTS = sys.argv[2:] or contract_names()
RIGHT = [
    *implementations.RIGHT,
    ("regression-1d", adapters.scipy_isotonic),
    ("regression-1d", adapters.sklearn_isotonic),
]
if find_spec("mord"):
    RIGHT.append(("ordinal-model", ordinal_models.mord_all_thresholds))
    RIGHT.append(("ordinal-model", ordinal_models.mord_immediate_thresholds))
    RIGHT.append(("ordinal-model", ordinal_models.mord_squared_error))
if find_spec("statsmodels"):
    RIGHT.append(("ordinal-model", ordinal_models.OrderedLogit))
    RIGHT.append(("ordinal-model", ordinal_models.OrderedProbit))


def chosen(entries):
    return [entry for entry in entries if entry[0] in CONTRACTS]


def first_witness_rows(contract, implementation, seed):
    """The default run, stopped at its first failure."""
    with closing(Suite(implementation, contract, seed=seed).results()) as results:
        for result in results:
            if result.witness is not None:
                return len(result.witness.get("y") or result.witness["p"])
    return None


def bug_row(entry):
    contract, implementation, _ = entry
    sizes = [first_witness_rows(contract, implementation, seed) for seed in SEEDS]
    caught = [size for size in sizes if size]
    return f"`{implementation.__name__}`", f"{len(caught)} of {len(sizes)}", max(caught, default="")


def right_row(entry):
    contract, implementation = entry
    runs = [
        seconds(lambda s=s: check_implementation(implementation, contract, seed=s)) for s in SEEDS
    ]
    alarms = [(seed, r.id) for seed, (_, results) in enumerate(runs) for r in results.failures]
    times = sorted(took for took, _ in runs)
    return (
        f"`{implementation.__name__}`",
        contract,
        alarms or "none",
        f"{times[len(times) // 2]:.1f}",
        f"{times[-1]:.1f}",
    )


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        header("wrong implementation", "seeds on which it is caught", "largest witness, rows")
        for cells in pool.map(bug_row, chosen(implementations.WRONG)):
            row(*cells)
        header("right implementation", "contract", "alarms", "median seconds", "most")
        for cells in pool.map(right_row, chosen(RIGHT)):
            row(*cells)
