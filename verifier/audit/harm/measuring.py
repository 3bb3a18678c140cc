"""Which rows can be moved the wrong way by one feature alone, and how far."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from verifier.audit.cells import Cells
from verifier.audit.drawing import are_in_domain
from verifier.audit.harm.grids import GridTracer
from verifier.audit.harm.lines import Lines, Tracer
from verifier.audit.harm.trees import TreeTracer
from verifier.audit.problem import Aim
from verifier.audit.witness import are_whole
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

# Of a model that only its library can evaluate, unless the count can be exact.
_MOST_ROWS_SEARCHED = 5_000
_MOST_ROWS_TRIED_AS_WITNESS = 500


class Moves(NamedTuple):
    """The worst move of each row that has a wrong one."""

    row: Array
    place: Array
    # On the model's own scale.
    before: Array
    after: Array
    sizes: Array
    # Whether some wrong move of the row crosses the cutoff.
    flips: Array


_NO_MOVES = Moves(*(np.array([], kind) for kind in (int, int, float, float, float, bool)))


@dataclass(frozen=True)
class Harm:
    # Worst first. Rows are numbered as in the data, from 0.
    moves: Moves
    tracer: Tracer | None
    # If not, more rows may be affected.
    is_exact: bool

    def moved_value(self, at: int) -> float:
        assert self.tracer is not None
        return self.tracer.value_at(int(self.moves.place[at]))


NO_HARM = Harm(_NO_MOVES, None, is_exact=True)


def measure_harm(aim: Aim, rows: Array, cutoff: float | None) -> Harm:
    """As far as the time allows. A row counts if it is in the domain and has the feature."""
    is_judged = are_in_domain(aim.problem.cells, rows) & ~np.isnan(rows[:, aim.feature])
    return _measured(aim, aim.own_cells, rows, np.flatnonzero(is_judged), cutoff)


def real_witness(aim: Aim, rows: Array, harm: Harm) -> tuple[int, Array] | None:
    """The number of a harmed row, and it and its move in rising order. The move is to a whole
    number if the data have only those."""
    if len(harm.moves.row) == 0:
        return None
    if harm.moved_value(0) % 1 and are_whole(rows[:, aim.feature]):
        numbers = harm.moves.row[:_MOST_ROWS_TRIED_AS_WITNESS]
        whole = _measured(aim, aim.own_cells.only_whole(), rows, numbers, cutoff=None)
        harm = whole if len(whole.moves.row) else harm
    number = int(harm.moves.row[0])
    pair = rows[[number, number]]
    pair[1, aim.feature] = harm.moved_value(0)
    return number, pair[np.argsort(pair[:, aim.feature])]


def _measured(aim: Aim, own: Cells, rows: Array, numbers: Array, cutoff: float | None) -> Harm:
    if len(numbers) == 0 or len(own.present) == 0:
        return NO_HARM
    tracer: Tracer
    if aim.model.ensemble is not None:
        tracer = TreeTracer(aim, own)
    else:
        tracer = GridTracer(aim, own, rows[numbers, aim.feature])
    is_cheap = tracer.is_complete or aim.model.linear is not None
    tried = numbers if is_cheap else numbers[:_MOST_ROWS_SEARCHED]
    parts = [_NO_MOVES]
    done = 0
    with suppress(UndecidedError):
        seconds_left()
        for lines in tracer.lines(rows[tried]):
            with np.errstate(all="ignore"):  # at the far end of a slope
                found = _worst_moves(aim, tracer, lines, cutoff)
            parts.append(found._replace(row=tried[done + found.row]))
            done += lines.rows
            seconds_left()
    moves = Moves(*map(np.concatenate, zip(*parts, strict=True)))
    worst_first = np.argsort(-moves.sizes, kind="stable")
    moves = Moves(*(column[worst_first] for column in moves))
    return Harm(moves, tracer, is_exact=tracer.is_complete and done == len(numbers))


def _worst_moves(aim: Aim, tracer: Tracer, lines: Lines, cutoff: float | None) -> Moves:
    view: Callable[[Array], Array] = aim.question.view if aim.model.form else np.asarray
    on_own_scale = aim.question.on_own_scale if aim.model.form else view
    own_heights = view(lines.own_outputs)
    rises = view(lines.outputs) - own_heights[lines.row]
    is_wrong = aim.direction * lines.way[:, None] * rises < -tracer.rounding(own_heights)
    move, column = np.nonzero(is_wrong)
    if len(move) == 0:
        return _NO_MOVES
    row = lines.row[move]
    before = on_own_scale(lines.own_outputs)[row, column]
    after = on_own_scale(lines.outputs[move])[np.arange(len(move)), column]
    # The moves of one row stand together.
    starts = np.flatnonzero(np.diff(row, prepend=-1))
    sizes = np.where(tracer.are_far(lines.place[move]), 0, np.nan_to_num(abs(after - before)))
    greatest = np.repeat(np.maximum.reduceat(sizes, starts), np.diff(starts, append=len(row)))
    candidates = np.flatnonzero(sizes == greatest)
    worst = candidates[np.searchsorted(candidates, starts)]
    crosses = (
        np.zeros(len(row), bool) if cutoff is None else (before >= cutoff) != (after >= cutoff)
    )
    flips = np.logical_or.reduceat(crosses, starts)
    return Moves(
        row[worst], lines.place[move[worst]], before[worst], after[worst], sizes[worst], flips
    )
