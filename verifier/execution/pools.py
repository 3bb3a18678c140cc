"""Running independent tasks in this process, on local processes, or on a Dask cluster."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from itertools import cycle

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import shown
from verifier.core.time_limit import (
    NEVER,
    RAN_OUT,
    current_deadline,
    has_passed,
    seconds_to_cut_off,
)
from verifier.execution.isolation import Interpreter, ProcessEndedError

_ATTEMPTS = 3
_CONNECT_SECONDS = 10


def run_tasks[Task, Answer](
    work: Callable[[Task], Answer],
    tasks: Sequence[Task],
    jobs: int,
    scheduler: str | None,
    kind_of: Callable[[Task], Hashable] = lambda task: None,
) -> Iterator[tuple[Task, Answer | None]]:
    """Each task as it finishes; with `None` if its process kept dying. Tasks that the time limit
    cuts off are left out. A local process keeps to one kind of task for as long as it can."""
    deadline = current_deadline()
    if scheduler is not None:
        return _on_cluster(work, tasks, scheduler, deadline)
    if deadline == NEVER and (jobs == 1 or len(tasks) <= 1):
        return ((task, work(task)) for task in tasks)
    return _on_processes(work, _Queues(tasks, kind_of), jobs, deadline)


class _Interpreters:
    """A child process for each thread that asks, kept from one task to the next."""

    def __init__(self) -> None:
        self._by_thread: dict[int, Interpreter] = {}
        self._lock = threading.Lock()
        self._is_stopped = False

    def _own(self) -> Interpreter:
        thread = threading.get_ident()
        with self._lock:
            if self._is_stopped:
                raise UndecidedError("the run was stopped")
            if thread in self._by_thread and not self._by_thread[thread].is_alive:
                self._by_thread.pop(thread).close()
            if thread not in self._by_thread:
                self._by_thread[thread] = Interpreter()
            return self._by_thread[thread]

    def call[Answer](self, work: Callable[[], Answer], deadline: float) -> Answer | None:
        for _ in range(_ATTEMPTS):
            if has_passed(deadline):
                raise UndecidedError(RAN_OUT)
            with suppress(ProcessEndedError):
                return self._own().call(work, deadline)
        return None

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
        for interpreter in self._by_thread.values():
            interpreter.kill()

    def close(self) -> None:
        for interpreter in self._by_thread.values():
            interpreter.close()


class _Queues[Task]:
    """One for each kind of task. A thread empties its own, and then goes to the next in turn."""

    def __init__(self, tasks: Sequence[Task], kind_of: Callable[[Task], Hashable]) -> None:
        by_kind = defaultdict[Hashable, deque[Task]](deque)
        for task in tasks:
            by_kind[kind_of(task)].append(task)
        self.task_count = len(tasks)
        self._in_turn = cycle(by_kind.values())
        self._by_thread: dict[int, deque[Task]] = {}
        self._lock = threading.Lock()

    def take(self) -> Task:
        """To be called once for each task."""
        thread = threading.get_ident()
        with self._lock:
            while not self._by_thread.get(thread):
                self._by_thread[thread] = next(self._in_turn)
            return self._by_thread[thread].popleft()


def _on_processes[Task, Answer](
    work: Callable[[Task], Answer], queues: _Queues[Task], jobs: int, deadline: float
) -> Iterator[tuple[Task, Answer | None]]:
    interpreters = _Interpreters()
    threads = ThreadPoolExecutor(jobs)

    def run_next() -> tuple[Task, Answer | None]:
        task = queues.take()
        return task, interpreters.call(partial(work, task), deadline)

    try:
        futures = [threads.submit(run_next) for _ in range(queues.task_count)]
        for future in as_completed(futures):
            if not isinstance(future.exception(), UndecidedError):
                yield future.result()
    finally:
        interpreters.stop()
        threads.shutdown(cancel_futures=True)
        interpreters.close()


@cache
def _interpreters_of_dask_worker() -> _Interpreters:
    return _Interpreters()


def _on_dask_worker[Answer](work: Callable[[], Answer], deadline: float) -> Answer | None:
    """Not in the worker itself, whose other threads draw from the `random` module that Hypothesis
    seeds and watches."""
    try:
        return _interpreters_of_dask_worker().call(work, deadline)
    except UndecidedError:
        return None


def _on_cluster[Task, Answer](
    work: Callable[[Task], Answer], tasks: Sequence[Task], scheduler: str, deadline: float
) -> Iterator[tuple[Task, Answer | None]]:
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask; install the extra `dask`")
    import distributed

    patience = min(_CONNECT_SECONDS, seconds_to_cut_off(deadline))
    try:
        client = distributed.Client(scheduler, timeout=patience, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {shown(scheduler)}: {error}") from None
    with client, suppress(TimeoutError):
        # Dask would look inside a tuple for tasks, so each goes as a function of no arguments.
        # Keys of one group wait at the scheduler until a worker is free, which evens out the load.
        group = f"monocheck-{client.id}"
        futures = {}
        for at, task in enumerate(tasks):
            call = partial(_on_dask_worker, partial(work, task), deadline)
            futures[client.submit(call, key=(group, at), priority=-at)] = task
        timeout = None if deadline == NEVER else seconds_to_cut_off(deadline)
        for future in distributed.as_completed(futures, loop=client.loop, timeout=timeout):
            task = futures.pop(future)
            answer = future.result() if future.status == "finished" else None
            if answer is not None or not has_passed(deadline):
                yield task, answer
