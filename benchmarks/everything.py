"""Every feature through Python, the command line and pytest, on a usual and a tenfold input.

Each runs first with nothing compiled, and then again. Commands and pytest runs include start-up.
Usage: everything.py [WORD ...], to keep to the jobs that have one of these words in their names.
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path

from features import ROOT, all_jobs
from measuring import header, measured_command, measured_process, nothing_compiled, row

_TWO_CALLS = """
import time, verifier
for _ in range(2):
    start = time.perf_counter()
    {}
    print(time.perf_counter() - start)
"""
_A_TEST = """
import verifier

def test_feature():
    {}
"""


def in_python(job, folder):
    with nothing_compiled():
        done = measured_process([sys.executable, "-c", _TWO_CALLS.format(job.python)], cwd=folder)
    first, second = map(float, done.printed.split())
    return f"{first:.1f}, {second:.2f}", done.megabytes


def twice(*arguments, **options):
    with nothing_compiled():
        first, second = (measured_command(*arguments, **options) for _ in range(2))
    return f"{first.seconds:.1f}, {second.seconds:.1f}", second.megabytes


def measure(job, folder):
    python = command = under_pytest = ("", "")
    if job.command:
        command = twice(*shlex.split(job.command), exits=(0, 1), cwd=folder)
    if job.python:
        python = in_python(job, folder)
        (folder / "test_feature.py").write_text(_A_TEST.format(job.python))
        under_pytest = twice("-q", module="pytest", cwd=folder)
    row(job.name, *python, *command, *under_pytest)


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(ROOT / "tests")  # for the implementations to conform
    words = sys.argv[1:] or [""]
    header("seconds, first and second run", "Python", "MB", "command", "MB", "pytest", "MB")
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            for job in all_jobs(Path(scratch), scale):
                if any(word in job.name for word in words):
                    measure(job, Path(scratch))
