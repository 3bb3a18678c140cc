"""How far an exact curve may go. Each limit is tested before any of the work is done."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verifier.core.errors import InputError
from verifier.core.exact import MAX_DIGITS
from verifier.learning.learners import Learner

MAX_FITS = 300_000
MAX_EXAMPLES_FITTED = 50_000_000
MAX_LOSSES = 20_000_000

MAX_ERM_SIZE = 20_000
MAX_LINES = 30_000_000
MAX_COMPARISONS = 20_000_000_000
MAX_TABLE_BYTES = 1_000_000_000
MAX_CURVE_DIGITS = 500_000_000
# What Python needs to keep one state, besides a word for each hypothesis.
_BYTES_OF_A_STATE = 200


class TooLargeError(InputError):
    """The exact computation is past a stated limit."""


def require_within(limit_passed: Callable[[range], str | None], sizes: range) -> None:
    """`limit_passed` names a limit that the sizes pass, if there is one."""
    if limit_passed(sizes) is None:
        return
    places = range(len(sizes))
    within = bisect_left(places, True, key=lambda at: bool(limit_passed(sizes[: at + 1])))
    limit = limit_passed(sizes[: within + 1])
    reach = f"; it can go to n = {sizes[within - 1]:,}" if within > 1 else ""
    raise TooLargeError(f"the exact curve to n = {sizes[-1]:,} is past the limit of {limit}{reach}")


def limit_on_fits(learner: Learner, atoms: int, sizes: range) -> str | None:
    """For a learner that is run on every sample."""
    why = "" if learner.ignores_order else ", as the learner is not declared to ignore order"
    fits = 0
    examples = 0
    for size in sizes:
        samples = learner.fits_needed(size, atoms)
        fits += samples
        examples += samples * size
        if fits > MAX_FITS:
            return f"{MAX_FITS:,} fits{why}"
        if examples > MAX_EXAMPLES_FITTED:
            return f"{MAX_EXAMPLES_FITTED:,} examples in all fits{why}"
        if fits * atoms > MAX_LOSSES:
            return f"{MAX_LOSSES:,} losses, one for each fit and atom{why}"
    return None


def comparisons_on_a_line(hypotheses: int, size: int) -> int:
    """Each hypothesis is tried between each two crossings, or at each count if those are fewer."""
    return hypotheses * min(hypotheses**2, size + 1)


@dataclass(frozen=True)
class ErmWork:
    """What the cost of an ERM's curve depends on."""

    hypotheses: int
    # For each merged atom but the last two, its losses less that of the first hypothesis.
    rest: Sequence[tuple[int, ...]]
    # The risk at n is a fraction over scale × denominator^(n + 1).
    denominator: int
    scale: int

    def limit_passed(self, sizes: range) -> str | None:
        largest = sizes[-1]
        if largest > MAX_ERM_SIZE:
            return f"{MAX_ERM_SIZE:,} examples"
        if self._digits(largest) > MAX_DIGITS:
            return f"{MAX_DIGITS:,} digits in one risk"
        if sum(map(self._digits, sizes)) > MAX_CURVE_DIGITS:
            return f"{MAX_CURVE_DIGITS:,} digits in all risks"
        lines = 0
        spans = [max(row) - min(row) for row in zip(*self.rest, strict=True)]
        for used in range(largest + 1 if self.rest else 1):
            states = self._most_states(used, spans)
            lines += states * min(len(sizes), largest + 1 - used)
            if lines > MAX_LINES:
                return f"{MAX_LINES:,} lines of count vectors"
        if lines * comparisons_on_a_line(self.hypotheses, largest) > MAX_COMPARISONS:
            return f"{MAX_COMPARISONS:,} comparisons of hypotheses"
        of_states = states * (_BYTES_OF_A_STATE + 8 * self.hypotheses)
        of_sums = largest**3 * self.denominator.bit_length() // 24 if self.rest else 0
        if max(of_states, of_sums) > MAX_TABLE_BYTES:
            return f"{MAX_TABLE_BYTES:,} bytes in a table"
        return None

    def _digits(self, size: int) -> float:
        """Of the numerator and the denominator together."""
        return 2 * (math.log10(self.scale) + (size + 1) * math.log10(self.denominator) + 1)

    def _most_states(self, used: int, spans: Sequence[int]) -> int:
        """By the number of count vectors, and by the box that holds their losses."""
        if not self.rest:
            return 1
        vectors = math.comb(used + len(self.rest) - 1, used)
        return min(vectors, math.prod(used * span + 1 for span in spans))
