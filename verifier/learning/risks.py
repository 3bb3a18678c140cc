"""Exact expected risks, within the limits on how much may be enumerated."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import whole
from verifier.learning.erm_curve import erm_risks
from verifier.learning.floats import FloatWatch
from verifier.learning.learners import LossTable, expected_risk
from verifier.learning.limits import limit_on_fits, require_within
from verifier.learning.problem import Problem

MAX_SIZE = 1_000_000
_RECHECK_BY_DEFINITION = 3_000
WITHIN_ROUNDING = (
    "the learner computes in floats, and its curve rises only within their rounding; compute in "
    "fractions to settle it"
)


def read_sizes(problem: Problem, start: int | None, up_to: int) -> range:
    is_flexible = problem.erm is not None or problem.document is None
    least = 0 if is_flexible else problem.learner.first_size
    first = problem.learner.first_size if start is None else whole(start, "the first size", least)
    return range(first, whole(up_to, "the last size", first + 1, MAX_SIZE) + 1)


@contextmanager
def blaming_the_learner() -> Iterator[None]:
    try:
        yield
    except InputError, UndecidedError, MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"the learner raised {type(error).__name__}: {error}") from error


def loss_tables(
    problem: Problem, sizes: range, floats: FloatWatch | None = None
) -> Iterator[LossTable]:
    """One for each size, by running the learner on every sample."""
    require_within(partial(limit_on_fits, problem.learner, len(problem.atoms)), sizes)
    for size in sizes:
        with blaming_the_learner():
            table = problem.learner.table(size, problem.atoms, floats)
        yield table


def _enumerated_risks(
    problem: Problem, sizes: range, floats: FloatWatch | None = None
) -> list[Fraction]:
    return [expected_risk(table, problem.chances) for table in loss_tables(problem, sizes, floats)]


def exact_risks(
    problem: Problem, sizes: range, floats: FloatWatch | None = None
) -> dict[int, Fraction]:
    if problem.erm is None:
        risks = _enumerated_risks(problem, sizes, floats)
    else:
        risks = erm_risks(problem.erm, problem.chances, sizes)
    return dict(zip(sizes, risks, strict=True))


def risks_again(problem: Problem, size: int) -> list[Fraction]:
    """At n and n+1: from the definition, unless only the fast method can reach that far."""
    sizes = range(size, size + 2)
    fits = sum(problem.learner.fits_needed(n, len(problem.atoms)) for n in sizes)
    if fits <= _RECHECK_BY_DEFINITION:
        return _enumerated_risks(problem, sizes)
    return list(exact_risks(problem, sizes).values())
