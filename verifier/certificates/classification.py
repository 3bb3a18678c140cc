"""The checker for isotonic classification: weak duality for (17), in integers."""

from fractions import Fraction

import numpy as np

from verifier.certificates.dominance import Dominance, require_all, require_indices
from verifier.core.certificate import ClassificationCertificate, Flow
from verifier.core.errors import require
from verifier.core.exact import Array, magnitude, with_headroom


def check_classification(proof: ClassificationCertificate) -> None:
    """Each labelling is monotone, has the stated loss, and is optimal for a tilted loss.

    The tilt is smaller than any difference in loss. So the optimum that it favours is an optimum
    of the true loss, and the least or the greatest, since optima are closed under min and max.
    """
    order = Dominance(proof.points)
    classes = len(proof.classes.numerators)
    weights = proof.weights.numerators
    gaps = np.diff(with_headroom(proof.classes.numerators, 2))
    require_all(gaps > 0, "the classes do not rise")
    require(proof.costs.numerators.shape == (classes, classes), "the loss has the wrong shape")
    require(weights.shape == (order.size,), "the columns differ in length")
    require_indices(proof.labels, order.size, classes, "labels")
    unit = order.size * (classes - 1) + 1
    scale = proof.costs.denominator * proof.weights.denominator
    table = proof.costs.numerators
    is_convex = _is_convex(table, np.ones_like(gaps)) or _is_convex(table, gaps)
    gains_fall = is_convex and (weights >= 0).all()

    def costs(positions: Array) -> Array:
        charged = table[proof.labels, positions.clip(0, classes - 1)]
        room = 2 * magnitude(weights) * max(unit, order.size)
        return np.asarray(with_headroom(charged, room) * weights)

    for name, tilt, labelling, flow in (
        ("least", -1, proof.least, proof.least_flow),
        ("greatest", 1, proof.greatest, proof.greatest_flow),
    ):
        require_indices(labelling, order.size, classes, f"{name} labels")
        labelling = labelling.astype(np.int64)
        require(order.is_monotone(labelling), f"the {name} labelling is not monotone")
        total = Fraction(int(costs(labelling).sum()), scale)
        require(total == proof.total_loss, f"the {name} labelling does not have the stated loss")
        for ends in (flow.lower, flow.upper):
            require_indices(ends, len(flow.amounts), unit - 1, "ends of the flow")

        # A row's gain at a threshold is what it saves by being at least there.
        beside = _beside_the_labels(flow, labelling) if gains_fall else None
        if beside is None:
            thresholds = np.arange(1, classes)[:, None]
        else:
            thresholds = np.stack([labelling, labelling + 1])
            flow = beside
        exists = (thresholds > 0) & (thresholds < classes)
        gains = (costs(thresholds - 1) - costs(thresholds)) * unit + tilt * exists
        chosen = (labelling >= thresholds).ravel()
        left_over = order.left_over(gains.ravel(), flow)
        require_all(
            chosen[flow.lower] == chosen[flow.upper], f"the flow crosses the {name} labelling"
        )
        require_all(
            np.where(chosen, left_over >= 0, left_over <= 0),
            f"the flow does not show that the {name} labelling is optimal",
        )


def _is_convex(table: Array, gaps: Array) -> bool:
    """Whether the slope of each row never falls, if its entries are these gaps apart."""
    rises = np.diff(with_headroom(table, 2 * magnitude(gaps)), axis=1)
    return bool((rises[:, :-1] * gaps[1:] <= rises[:, 1:] * gaps[:-1]).all())


def _beside_the_labels(flow: Flow, labelling: Array) -> Flow | None:
    """The flow in two layers, for each row's own threshold and the next; if each arc joins rows of
    one label, at one of those two thresholds.

    Such a flow shows that no part of a level set gains by a step down or up. Where gains for each
    unit of a gap fall from one threshold to the next, no step further down or up gains either.
    """
    size = len(labelling)
    low_layer, lower = np.divmod(flow.lower.astype(np.int64), size)
    high_layer, upper = np.divmod(flow.upper.astype(np.int64), size)
    layer = low_layer + 1 - labelling[lower]
    stays_level = (low_layer == high_layer) & (labelling[lower] == labelling[upper])
    if not (stays_level & ((layer == 0) | (layer == 1))).all():
        return None
    return Flow(layer * size + lower, layer * size + upper, flow.amounts)
