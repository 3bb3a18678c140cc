"""Timing helpers shared by the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

# A child's peak memory starts at its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[2:])
took = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
with open(sys.argv[1], "w") as usage:
    print(took, peak / 1024 if sys.platform == "darwin" else peak, file=usage)
sys.exit(code)
"""


def seconds(call, repeats=1):
    """The least wall time of `repeats` calls, and the last value returned."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        value = call()
        best = min(best, time.perf_counter() - start)
    return best, value


class Measured(NamedTuple):
    seconds: float
    # The peak resident memory of its largest process.
    megabytes: int
    printed: str


def measured_process(line, exits=(0,), cwd=None):
    """A whole process, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        usage = Path(folder, "usage")
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, usage, *map(str, line)],
            cwd=cwd or folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        took, kilobytes = map(float, usage.read_text().split())
    if done.returncode not in exits:
        sys.exit(f"{line} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return Measured(took, round(kilobytes / 1024), done.stdout)


def measured_command(*arguments, module="verifier", exits=(0,), cwd=None):
    return measured_process([sys.executable, "-m", module, *arguments], exits, cwd)


def command_seconds(*arguments, repeats=1, **options):
    """The least wall time of a whole command, and what it printed."""
    best = min(measured_command(*arguments, **options) for _ in range(repeats))
    return best.seconds, best.printed


@contextmanager
def nothing_compiled():
    """For the processes that start within."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        yield


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
