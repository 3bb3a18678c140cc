"""Cuts on arrays of ordinary integers."""

from functools import partial

import numpy as np

from verifier.core.certificate import Flow
from verifier.core.exact import Array, magnitude
from verifier.solvers.cutters import Cutter, new_cut
from verifier.solvers.kernels.blocks import Blocks, Cut
from verifier.solvers.limbs import from_limbs, limb_count, to_limbs
from verifier.solvers.orders import Order
from verifier.solvers.pairs import Stakes

# Steps of plain Python for each node in a cut.
STEPS_PER_NODE = 1 / 10


def cut_blocks(cutter: Cutter, members: Array, spans: Array, gains: Array) -> Cut:
    """`gains` has a whole number for each of the members."""
    limbs = limb_count(2 * magnitude(gains) * len(gains))
    found = new_cut(len(members), limbs)
    cutter.cut(Blocks(members.astype(np.int32), spans, to_limbs(gains, limbs)), found)
    return found


def flow_of(cut: Cut) -> Flow:
    return Flow(cut.ends[:, 0], cut.ends[:, 1], from_limbs(cut.flows))


def best_upper_set(order: Order, gains: Array) -> tuple[Array, Flow]:
    """Which nodes form an upper set of greatest gain, and the flow that proves it."""
    has_excess = (gains > 0).astype(np.int32)
    find_stakes = partial(Stakes, has_excess, has_excess)
    size = len(gains)
    cutter, _ = order.cutters(find_stakes)(find_stakes, size * STEPS_PER_NODE)
    found = cut_blocks(cutter, np.arange(size), np.array([[0, size]]), gains)
    return found.chosen, flow_of(found)
