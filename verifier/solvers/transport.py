"""Moving positive weight up the dominance order onto negative weight."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from verifier.core.columns import Features
from verifier.core.exact import with_headroom
from verifier.solvers.nodes import Nodes
from verifier.solvers.upper_set import best_upper_set


def greatest_transport(
    rows: Sequence[Sequence[int]], weights: Sequence[int]
) -> list[tuple[int, int]]:
    """Arcs (lower, upper) between distinct rows. Sending all that each can carry, in this order,
    moves as much as any flow does."""
    nodes = Nodes.merge(Features.read(rows))
    gains = nodes.add_up(with_headroom(np.array(weights, dtype=object)))
    _, flow = best_upper_set(nodes.order, gains)
    flow = nodes.flow_on_rows(flow)
    arcs_at: dict[int, set[tuple[int, int]]] = defaultdict(set)
    left = list(weights)
    for lower, upper, amount in zip(
        flow.lower.tolist(), flow.upper.tolist(), flow.amounts.tolist(), strict=True
    ):
        left[lower] -= amount
        left[upper] += amount
        for end in (lower, upper):
            arcs_at[end].add((lower, upper))
    # The flow is a forest. A leaf with nothing left over fixes the amount on its one arc.
    leaves = [end for end, arcs in arcs_at.items() if len(arcs) == 1]
    ordered = []
    for leaf in leaves:
        if len(arcs_at[leaf]) == 1 and left[leaf] == 0:
            ordered.append(arc := arcs_at[leaf].pop())
            other = sum(arc) - leaf
            arcs_at[other].remove(arc)
            leaves.append(other)
    return ordered
