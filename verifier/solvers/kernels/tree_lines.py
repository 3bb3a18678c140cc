"""The sums of trees along one feature, through each row of a block.

A set of the block's rows is one word, with a bit for each. So a test parts all rows in one step.
"""

from verifier.core.exact import Array
from verifier.solvers.kernels.lanes import borrowed, lowest_lane

MOST_ROWS = 62
MISSING = -1
# The columns of a table of nodes. A node whose test is no threshold has flags, one for each cell.
FEATURE, LAST_LEFT, FIRST_FLAG, MISSING_LEFT, LEFT, RIGHT = range(6)
_LEAF = -1

# The nodes, their flags, the amount at each leaf, and the root and the output of each tree.
type Trees = tuple[Array, Array, Array, Array, Array]


def index_rows(arrays: tuple[Array, Array, Array]) -> None:
    """`rows` has cell numbers. The words of a feature begin at its offset: first the rows in which
    it is missing, then those under its first cell, those under its second, and so on."""
    rows, offsets, words = borrowed(arrays)
    words[:] = 0
    for feature in range(rows.shape[1]):
        offset = offsets[feature]
        for row in range(len(rows)):
            cell = rows[row, feature]
            words[offset if cell == MISSING else offset + 2 + cell] |= 1 << row
        for at in range(offset + 2, offsets[feature + 1]):
            words[at] |= words[at - 1]


def add_trees(
    trees: Trees, arrays: tuple[Array, Array, Array, Array, Array, Array], feature: int
) -> None:
    """Add to `changes[cell, row, output]` what each sum gains on entering that cell of the feature,
    and mark the row in `touched[cell]`."""
    nodes, flags, amounts, roots, outputs = borrowed(trees)
    rows, offsets, words, stack, changes, touched = borrowed(arrays)
    for tree in range(len(roots)):
        depth = _push(stack, 0, roots[tree], (1 << len(rows)) - 1, 0, len(touched))
        while depth > 0:
            depth -= 1
            node, reaching = stack[depth, 0], stack[depth, 1]
            first, end = stack[depth, 2], stack[depth, 3]
            tested = nodes[node, FEATURE]
            if tested == _LEAF:
                touched[first] |= reaching
                while reaching:
                    row = lowest_lane(reaching)
                    reaching &= reaching - 1
                    changes[first, row, outputs[tree]] += amounts[node]
                    changes[end, row, outputs[tree]] -= amounts[node]
            elif tested == feature:
                # Follow the first run of cells that go one way, and come back for the rest.
                stop = _end_of_run(nodes, flags, node, first, end)
                if stop < end:
                    depth = _push(stack, depth, node, reaching, stop, end)
                side = LEFT if _goes_left(nodes, flags, node, first) else RIGHT
                depth = _push(stack, depth, nodes[node, side], reaching, first, stop)
            else:
                left = reaching & _rows_going_left(nodes, flags, node, rows, offsets, words)
                depth = _push(stack, depth, nodes[node, LEFT], left, first, end)
                depth = _push(stack, depth, nodes[node, RIGHT], reaching ^ left, first, end)


def list_runs(arrays: tuple[Array, Array, Array, Array, Array, Array]) -> None:
    """The line of a row is constant on runs of cells. From the row's entry of `starts` to the next,
    `firsts` gets the first cell of each run, and `sums` its sums. `starts[0]` says where to go on.
    `changes` and `touched` are cleared."""
    changes, touched, following, starts, firsts, sums = borrowed(arrays)
    following[:] = 0
    for cell in range(len(touched)):
        marked = touched[cell]
        while marked:
            following[lowest_lane(marked)] += 1
            marked &= marked - 1
    for row in range(len(starts) - 1):
        starts[row + 1] = starts[row] + following[row]
        following[row] = starts[row]
    for cell in range(len(touched)):
        while touched[cell]:
            row = lowest_lane(touched[cell])
            touched[cell] &= touched[cell] - 1
            at = following[row]
            following[row] += 1
            firsts[at] = cell
            for output in range(sums.shape[1]):
                before = sums[at - 1, output] if cell > 0 else 0
                sums[at, output] = before + changes[cell, row, output]
                changes[cell, row, output] = 0
    changes[len(touched)] = 0


def _push(stack: Array, depth: int, node: int, reaching: int, first: int, end: int) -> int:
    """These rows reach the node when the feature is in the cells from `first` to before `end`."""
    stack[depth, 0] = node
    stack[depth, 1] = reaching
    stack[depth, 2] = first
    stack[depth, 3] = end
    return depth + (1 if reaching else 0)


def _goes_left(nodes: Array, flags: Array, node: int, cell: int) -> bool:
    if nodes[node, FIRST_FLAG] < 0:
        return bool(cell <= nodes[node, LAST_LEFT])
    return bool(flags[nodes[node, FIRST_FLAG] + cell])


def _rows_going_left(
    nodes: Array, flags: Array, node: int, rows: Array, offsets: Array, words: Array
) -> int:
    tested = nodes[node, FEATURE]
    left = int(words[offsets[tested]]) if nodes[node, MISSING_LEFT] else 0
    if nodes[node, FIRST_FLAG] < 0:
        return left | int(words[offsets[tested] + 2 + nodes[node, LAST_LEFT]])
    for row in range(len(rows)):
        if rows[row, tested] != MISSING and _goes_left(nodes, flags, node, rows[row, tested]):
            left |= 1 << row
    return left


def _end_of_run(nodes: Array, flags: Array, node: int, first: int, end: int) -> int:
    offset = nodes[node, FIRST_FLAG]
    if offset < 0:
        border = nodes[node, LAST_LEFT] + 1
        return int(border) if first < border < end else end
    stop = first + 1
    while stop < end and flags[offset + stop] == flags[offset + first]:
        stop += 1
    return stop


def trace_block(
    trees: Trees,
    walking: tuple[Array, Array, Array, Array, Array, Array],
    listing: tuple[Array, Array, Array, Array],
    feature: int,
) -> None:
    """The three steps, with the arrays that they name."""
    rows, offsets, words, _, changes, touched = walking
    following, starts, firsts, sums = listing
    index_rows((rows, offsets, words))
    add_trees(trees, walking, feature)
    list_runs((changes, touched, following, starts, firsts, sums))
