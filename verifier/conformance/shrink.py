"""Making a failing case smaller while it keeps failing."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from verifier.conformance.case import Case
from verifier.core.columns import dense_ranks
from verifier.core.exact import Array


def _subsets(size: int) -> Iterator[Array]:
    """Halves, then everything but one quarter, eighth and so on, down to single rows."""
    chunk, rows = size, np.arange(size)
    while chunk > 1 or (chunk == size == 1):
        chunk = -(-chunk // 2) if size > 1 else 0
        yield from (
            np.delete(rows, slice(at, at + max(chunk, 1))) for at in range(0, size, max(chunk, 1))
        )


def _simpler(case: Case) -> Iterator[Case]:
    if case.contract == "bayes" or case.must_vary:
        return
    yield from (case.rows(kept) for kept in _subsets(len(case.y)) if case.w[kept].any())
    if case.probes is not None and len(case.probes):
        yield replace(case, probes=case.probes[:0])
        yield from (replace(case, probes=case.probes[kept]) for kept in _subsets(len(case.probes)))
    for column in range(case.X.shape[1] if case.X.shape[1] > 1 else 0):
        probes = None if case.probes is None else np.delete(case.probes, column, axis=1)
        yield replace(case, X=np.delete(case.X, column, axis=1), probes=probes)
    ranks = np.stack([dense_ranks(column) for column in case.queries.T], axis=1)
    if (ranks != case.queries).any():
        yield replace(
            case,
            X=ranks[: len(case.y)],
            probes=None if case.probes is None else ranks[len(case.y) :],
        )
    if (case.w != 1).any():
        yield replace(case, w=np.ones(len(case.y)))
    if (case.w != np.ceil(case.w)).any():
        yield replace(case, w=np.ceil(case.w))
    if case.is_regression and (case.y != dense_ranks(case.y)).any():
        yield replace(case, y=dense_ranks(case.y))


def shrink(case: Case, still_fails: Callable[[Case], bool], attempts: int) -> Case:
    candidates = _simpler(case)
    for _ in range(attempts):
        candidate = next(candidates, None)
        if candidate is None:
            break
        if still_fails(candidate := candidate.rounded()):
            case, candidates = candidate, _simpler(candidate)
    return case
