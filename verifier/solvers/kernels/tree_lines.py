"""The sums of trees along one feature, through each of many rows."""

import numpy as np

from verifier.core.exact import Array

MISSING = -1
# The columns of a table of nodes. A node whose test is no threshold has flags, one for each cell.
FEATURE, LAST_LEFT, FIRST_FLAG, MISSING_LEFT, LEFT, RIGHT = range(6)
_LEAF = -1
_DENSE_SHARE = 8


def sum_along(
    nodes: Array,
    flags: Array,
    amounts: Array,
    roots: Array,
    outputs: Array,
    rows: Array,
    feature: int,
    changes: Array,
    stack: Array,
    starts: Array,
    places: Array,
    sums: Array,
) -> int:
    """`rows` has cell numbers. The line of row r is constant on runs of the feature's cells: those
    that begin at `places[starts[r]:starts[r + 1]]`, with these `sums` of `amounts`.

    `changes`, with a row for each cell and one more, must be zero. Returns how many rows there was
    room for.
    """
    cells = len(changes) - 1
    is_touched = np.zeros(cells + 1, np.bool_)
    touched = np.empty(cells + 1, np.int64)
    totals = np.zeros(changes.shape[1], np.int64)
    used = 0
    for at in range(len(rows)):
        if used + cells > len(places):
            return at
        count = 0
        for tree in range(len(roots)):
            node, first, end, depth = roots[tree], 0, cells, 0
            while True:
                tested = nodes[node, FEATURE]
                if tested != _LEAF and tested != feature:
                    goes_left = _goes_left(nodes, flags, node, rows[at, tested])
                    node = nodes[node, LEFT if goes_left else RIGHT]
                    continue
                if tested == feature:
                    # Follow the first run of cells that go one way, and come back for the rest.
                    goes_left = _goes_left(nodes, flags, node, first)
                    stop = _end_of_run(nodes, flags, node, first, end)
                    if stop < end:
                        stack[depth, 0], stack[depth, 1], stack[depth, 2] = node, stop, end
                        depth += 1
                    node, end = nodes[node, LEFT if goes_left else RIGHT], stop
                    continue
                changes[first, outputs[tree]] += amounts[node]
                changes[end, outputs[tree]] -= amounts[node]
                if not is_touched[first]:
                    is_touched[first] = True
                    touched[count] = first
                    count += 1
                if depth == 0:
                    break
                depth -= 1
                node, first, end = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        is_dense = count * _DENSE_SHARE > cells
        totals[:] = 0
        for place in np.flatnonzero(is_touched) if is_dense else np.sort(touched[:count]):
            for output in range(len(totals)):
                totals[output] += changes[place, output]
                changes[place, output] = 0
                sums[used, output] = totals[output]
            is_touched[place] = False
            places[used] = place
            used += 1
        changes[cells] = 0
        starts[at + 1] = used
    return len(rows)


def _goes_left(nodes: Array, flags: Array, node: int, cell: int) -> bool:
    if cell == MISSING:
        return bool(nodes[node, MISSING_LEFT])
    if nodes[node, FIRST_FLAG] < 0:
        return bool(cell <= nodes[node, LAST_LEFT])
    return bool(flags[nodes[node, FIRST_FLAG] + cell])


def _end_of_run(nodes: Array, flags: Array, node: int, first: int, end: int) -> int:
    offset = nodes[node, FIRST_FLAG]
    if offset < 0:
        border = nodes[node, LAST_LEFT] + 1
        return int(border) if first < border < end else end
    stop = first + 1
    while stop < end and flags[offset + stop] == flags[offset + first]:
        stop += 1
    return stop
