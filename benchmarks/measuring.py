"""Timing helpers shared by the benchmarks."""

import subprocess
import sys
import tempfile
import time


def seconds(call, repeats=1):
    """The least wall time of `repeats` calls, and the last value returned."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        value = call()
        best = min(best, time.perf_counter() - start)
    return best, value


def command_seconds(*arguments, module="verifier", repeats=1, exits=(0,), cwd=None):
    """Wall time of a whole command, start-up included, and what it printed."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", module, *map(str, arguments)]
        took, done = seconds(
            lambda: subprocess.run(
                line, cwd=cwd or folder, capture_output=True, encoding="utf-8", check=False
            ),
            repeats,
        )
    if done.returncode not in exits:
        sys.exit(f"{line} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return took, done.stdout


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
