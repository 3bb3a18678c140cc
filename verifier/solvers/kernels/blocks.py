"""Blocks of nodes that are cut side by side, and what regression does before and after a cut."""

from typing import NamedTuple

from verifier.core.exact import Array
from verifier.solvers.kernels.lanes import borrowed
from verifier.solvers.kernels.wide import add, add_product, clear

START = 0
END = 1

# The ends of an arc.
LOWER = 0
UPPER = 1

_SUM = 0
_MASS = 1


class Blocks(NamedTuple):
    """Block b is `members[spans[b, START] : spans[b, END]]`, and the blocks come in that order.

    Its members rise, and include every node that lies between two of them. `amounts[i]` is the
    weight of `members[i]`.
    """

    members: Array
    spans: Array
    amounts: Array


class Cut(NamedTuple):
    """For each place in a block: whether its member is in the upper set of greatest weight, and
    one arc of the proof, or a loop. No arc joins a chosen node to one left out."""

    chosen: Array
    ends: Array
    flows: Array


def weigh_against_means(blocks: Blocks, arrays: tuple[Array, Array, Array]) -> None:
    """Give each member the weight S w - s W, where its block has the sum s and the mass w.
    `totals` is two rows of scratch space."""
    members, spans, amounts = borrowed(blocks)
    sums, masses, totals = borrowed(arrays)
    for block in range(len(spans)):
        clear(totals, _SUM)
        clear(totals, _MASS)
        for place in range(spans[block, START], spans[block, END]):
            node = int(members[place])
            add(totals, _SUM, sums, node, 1)
            add(totals, _MASS, masses, node, 1)
        for place in range(spans[block, START], spans[block, END]):
            node = int(members[place])
            clear(amounts, place)
            add_product(amounts, place, sums, node, totals, _MASS, 1)
            add_product(amounts, place, masses, node, totals, _SUM, -1)


def move_chosen_last(
    members: Array, spans: Array, chosen: Array, spare: Array, middles: Array
) -> None:
    """Keep the order within each part. `middles` receives where each block's chosen now start."""
    for block in range(len(spans)):
        kept = spans[block, START]
        moved = 0
        for place in range(spans[block, START], spans[block, END]):
            # Writing to both parts spares a branch that is hard to predict.
            spare[moved] = members[kept] = members[place]
            moved += chosen[place]
            kept += not chosen[place]
        for at in range(moved):
            members[kept + at] = spare[at]
        middles[block] = kept
