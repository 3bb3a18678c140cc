"""Independent parts of one large problem, on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context

from verifier.core.cores import available_cores

# A smaller problem is solved before threads would pay, or runs as plain Python.
NODES_WORTH_THREADS = 20_000

_is_shared_out = ContextVar("is_shared_out", default=False)


def thread_count(nodes: int) -> int:
    """For work on this many nodes. OMP_NUM_THREADS caps it, as in other numerical libraries."""
    if nodes < NODES_WORTH_THREADS or _is_shared_out.get():
        return 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(asked), available_cores())) if asked.isdecimal() else available_cores()


def on_threads[Part, Answer](
    work: Callable[[Part], Answer], parts: Sequence[Part], nodes: int
) -> list[Answer]:
    """`work` on each part, under the caller's time limit."""
    threads = min(thread_count(nodes), len(parts))
    if threads <= 1:
        return [work(part) for part in parts]
    context = copy_context()
    # With few parts on many cores, each part shares out its own work too.
    context.run(_is_shared_out.set, 2 * threads > thread_count(nodes))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda part: context.copy().run(work, part), parts))
