"""The checker for isotonic regression: the Karush-Kuhn-Tucker conditions, in integers."""

from fractions import Fraction

import numpy as np

from verifier.certificates.dominance import Dominance, require_all, require_indices
from verifier.core.certificate import RegressionCertificate
from verifier.core.errors import require
from verifier.core.exact import magnitude, with_headroom


def check_regression(proof: RegressionCertificate) -> None:
    """The fit is monotone, and inside each block a flow up the order cancels the residuals."""
    order = Dominance(proof.points)
    blocks = proof.blocks
    targets = proof.targets.numerators
    weights = proof.weights.numerators
    require(targets.shape == weights.shape == (order.size,), "the columns differ in length")
    require_all(weights >= 0, "a weight is negative")
    require(proof.sums.shape == proof.masses.shape, "the blocks' sums and masses differ in number")
    require_all(proof.masses > 0, "a block has no positive mass")
    require_indices(blocks, order.size, len(proof.sums), "block numbers")

    means = list(map(Fraction, proof.sums.tolist(), proof.masses.tolist(), strict=True))
    rank_of = {mean: rank for rank, mean in enumerate(sorted(dict.fromkeys(means)))}
    ranks = np.array([rank_of[mean] for mean in means])
    require(order.is_monotone(ranks[blocks]), "the fit is not monotone")

    block_of_group = np.zeros(order.size, dtype=np.int64)
    block_of_group[order.groups] = blocks
    require_all(block_of_group[order.groups] == blocks, "tied rows are in different blocks")
    room = 2 * magnitude(weights)
    residuals = weights * (
        with_headroom(targets, room * magnitude(proof.masses)) * proof.masses[blocks]
        - with_headroom(proof.sums, room)[blocks]
    )
    require_all(
        order.left_over(residuals, proof.flow) == 0, "the flow does not cancel the residuals"
    )
    require_all(blocks[proof.flow.lower] == blocks[proof.flow.upper], "the flow leaves a block")
