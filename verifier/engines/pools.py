"""Running independent tasks in this process, on local processes, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import TypeVar

from verifier.core.errors import InputError
from verifier.core.exact import shown

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_POOL_RESTARTS = 3
_CONNECT_SECONDS = 10
# z3 and Hypothesis keep global state, and a Dask worker may have several threads.
_ONE_AT_A_TIME = threading.Lock()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_tasks(
    work: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int, scheduler: str | None
) -> Iterator[tuple[Task, Answer | None]]:
    """Each task once, as it finishes; with `None` if its worker kept dying."""
    if scheduler is not None:
        return _on_cluster(work, tasks, scheduler)
    if jobs == 1 or len(tasks) <= 1:
        return ((task, work(task)) for task in tasks)
    return _on_processes(work, tasks, jobs)


def _on_processes(
    work: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int
) -> Iterator[tuple[Task, Answer | None]]:
    waiting = dict.fromkeys(tasks)
    for _ in range(1 + _POOL_RESTARTS):
        if not waiting:
            return
        # Ctrl-C reaches the whole process group; workers then end at once and in silence.
        quiet = (signal.SIGINT, signal.SIG_DFL)
        pool = ProcessPoolExecutor(
            min(jobs, len(waiting)), initializer=signal.signal, initargs=quiet
        )
        try:
            with suppress(BrokenExecutor):
                futures = {pool.submit(work, task): task for task in waiting}
                for future in as_completed(futures):
                    yield futures[future], future.result()
                    del waiting[futures[future]]
        finally:
            pool.shutdown(cancel_futures=True)
    yield from waiting.items()


def _alone(work: Callable[[Task], Answer], task: Task) -> Answer:
    with _ONE_AT_A_TIME:
        return work(task)


def _on_cluster(
    work: Callable[[Task], Answer], tasks: Sequence[Task], scheduler: str
) -> Iterator[tuple[Task, Answer | None]]:
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask; install the extra `dask`")
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {shown(scheduler)}: {error}") from None
    with client:
        # Dask would look inside a tuple for tasks, so each goes as a function of no arguments.
        # Keys of one group wait at the scheduler until a worker is free, which evens out the load.
        group = f"monocheck-{client.id}"
        futures = {
            client.submit(partial(_alone, work, task), key=(group, at), priority=-at): task
            for at, task in enumerate(tasks)
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures.pop(future), future.result() if future.status == "finished" else None
