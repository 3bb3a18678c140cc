"""One process, two processes, and Dask with one and two workers, on one sweep."""

import json

from distributed import LocalCluster
from measuring import command_seconds, header, row

SWEEP = ("verify", "ordinal.theorem-4", "ordinal.theorem-7", "--max-points=8", "--json")


def measured(*options):
    took, out = command_seconds(*SWEEP, *options)
    return took, [{**result, "seconds": 0} for result in json.loads(out)["results"]]


def on_dask(workers):
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", **quiet
    ) as cluster:
        return measured(f"--scheduler={cluster.scheduler_address}")


if __name__ == "__main__":
    header("Theorems 4 and 7 to 8 points", "one worker", "two", "ratio", "same results")
    local = [measured(f"--jobs={jobs}") for jobs in (1, 2)]
    for name, (one, two) in (("local processes", local), ("Dask", map(on_dask, (1, 2)))):
        same = one[1] == two[1] == local[0][1]
        row(
            name,
            f"{one[0]:.1f}",
            f"{two[0]:.1f}",
            f"{one[0] / two[0]:.2f}",
            "yes" if same else "NO",
        )
