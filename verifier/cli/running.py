"""Holding a command to its time limit, even where the work does not look at the clock."""

import threading
from collections.abc import Callable, Iterable

from verifier.core.errors import UndecidedError
from verifier.core.result import Expected, Result, Verdict
from verifier.core.time_limit import NEVER, RAN_OUT, seconds_to_cut_off, until

UNFINISHED = "unfinished"
_THREAD_NAME = "monocheck-work"


def results_by(
    deadline: float, result_id: str, statement: str, work: Callable[[], Iterable[Result]]
) -> list[Result]:
    """The results that `work` gives in time. If it does not finish, an undecided one follows."""
    results: list[Result] = []
    raised: list[BaseException] = []

    def collect() -> None:
        try:
            with until(deadline):
                for result in work():
                    results.append(result)
        except BaseException as error:
            raised.append(error)

    if deadline == NEVER:
        collect()
    else:
        # A compiler or a library cannot be interrupted, but it can be left behind.
        thread = threading.Thread(target=collect, name=_THREAD_NAME, daemon=True)
        thread.start()
        thread.join(seconds_to_cut_off(deadline))
        if thread.is_alive():
            return [*results, _unfinished(result_id, statement, RAN_OUT)]
    match raised:
        case [UndecidedError() as error]:
            return [*results, _unfinished(result_id, statement, str(error))]
        case [error]:
            raise error
    return results


def _unfinished(result_id: str, statement: str, reason: str) -> Result:
    return Result(
        id=result_id,
        statement=statement,
        expected=Expected.HOLDS,
        method=UNFINISHED,
        verdict=Verdict.UNDECIDED,
        scope=f"nothing shown, because {reason}",
        cases=0,
        seconds=0,
    )


def has_left_work_behind() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())
