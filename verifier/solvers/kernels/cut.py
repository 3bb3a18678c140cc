"""The one step that every solver takes: an upper set of greatest weight."""

from verifier.core.exact import Array
from verifier.solvers.kernels.arcs import Graph
from verifier.solvers.kernels.plane import plane_cut
from verifier.solvers.kernels.pseudoflow import pseudoflow_cut


def cut(
    graph: Graph, members: Array, amounts: Array, scratch: Array, ends: Array, flows: Array
) -> Array:
    """Which of `members` form an upper set of greatest weight.

    `members` rise, and hold every point between two of their own. `amounts` has their weights and
    one spare row, and is used up. `scratch` comes from `new_scratch`. Row i of `ends` and `flows`
    receives one arc of the proof, or a loop; no arc joins a chosen point to one left out.
    """
    if len(graph.heights):
        return plane_cut(graph.heights, members, amounts, scratch, ends, flows)
    return pseudoflow_cut(graph, members, amounts, scratch, ends, flows)
