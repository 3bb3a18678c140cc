"""The order between the leaves of a tree that makes it monotone.

Two leaves are neighbours if one step of one feature, from a cell of its domain to the next, leads
from one to the other. Every rise of the feature is a run of such steps, so a tree is monotone just
if no step goes the wrong way.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from verifier.audit.boxes import Reached, reached_nodes
from verifier.audit.cells import Cells
from verifier.audit.domain import Domain, cells_of
from verifier.audit.ensemble import LEAF
from verifier.audit.problem import Problem
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left


def leaf_order(problem: Problem, tree: int, directions: Mapping[int, int]) -> Array:
    """Rows of two nodes of the tree, of which the first must not be over the second."""
    alone = problem.ensemble.alone(tree)
    used = set(np.unique(alone.feature).tolist()) - {LEAF}
    # The tree's own thresholds make far fewer cells than the whole model's.
    model = replace(problem.model, ensemble=alone)
    cells = {at: cells_of(model, at, problem.domains.get(at, Domain())) for at in used}
    nodes = reached_nodes(alone, cells, root=0)
    edges = [
        pair[:: directions[feature]]
        for feature in sorted(used & directions.keys())
        for pair in _neighbours(nodes, feature, _stepping(cells[feature]))
    ]
    return np.array(edges, dtype=np.int64).reshape(-1, 2)


def _stepping(cells: Cells) -> Callable[[int], int]:
    """From a set of cells to those one step up. Missing is no step from anything."""
    numbers = (1 << cells.count) - 1
    present = cells.allowed & numbers
    absent = numbers & ~present

    def one_step_up(mask: int) -> int:
        # The carry of the sum takes a bit across the cells that the domain leaves out.
        return (((mask & present) << 1) + absent) & present

    return one_step_up


def _neighbours(
    nodes: Mapping[int, Reached], feature: int, one_step_up: Callable[[int], int]
) -> Iterator[tuple[int, int]]:
    """Pairs of the leaf before a step of the feature, and the leaf after it."""

    def still_meet(before: int, after: int, narrowed: int) -> bool:
        """Their parents did, and only this feature has been narrowed since."""
        if before not in nodes or after not in nodes:
            return False
        first = nodes[before].box.get(narrowed, -1)
        second = nodes[after].box.get(narrowed, -1)
        return bool((one_step_up(first) if narrowed == feature else first) & second)

    for _, parting in nodes.values():
        if parting is None or parting.feature != feature:
            continue
        seconds_left()
        # A number that is taken as missing can make a step lead from right to left.
        sides = [(parting.left, parting.right), (parting.right, parting.left)]
        stack = [pair for pair in sides if still_meet(*pair, feature)]
        while stack:
            before, after = stack.pop()
            if split := nodes[before].split:
                pairs = [(split.left, after), (split.right, after)]
            elif split := nodes[after].split:
                pairs = [(before, split.left), (before, split.right)]
            else:
                yield before, after
                continue
            stack += [pair for pair in pairs if still_meet(*pair, split.feature)]
