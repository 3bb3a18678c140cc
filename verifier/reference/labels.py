"""Consistent points (section 4.1), and the lower and upper labels (18)."""

import numpy as np

from verifier.core.exact import Array
from verifier.core.sample import Labelled
from verifier.reference.extension import greatest_among, least_among


def lower_labels(sample: Labelled) -> Array:
    """l_i: the least label among the points that dominate point i.

    >>> from verifier import Poset, Sample
    >>> lower_labels(Sample(Poset.chain(3), [1, 3, 2])).tolist()
    [1, 2, 2]
    """
    return least_among(sample.order.leq, sample.y, top=sample.classes)


def upper_labels(sample: Labelled) -> Array:
    """u_i: the greatest label among the points that point i dominates.

    >>> from verifier import Poset, Sample
    >>> upper_labels(Sample(Poset.chain(3), [1, 3, 2])).tolist()
    [1, 3, 3]
    """
    return greatest_among(sample.order.leq.T, sample.y, bottom=0)


def consistent(sample: Labelled) -> Array:
    """For each point, whether it is in no comparable pair whose labels are in the wrong order.

    >>> from verifier import Poset, Sample
    >>> consistent(Sample(Poset.chain(3), [1, 3, 2])).tolist()
    [True, False, False]
    """
    y = sample.y
    wrong = sample.order.leq & (y[..., :, None] > y[..., None, :])
    return np.asarray(~(wrong.any(axis=-1) | wrong.any(axis=-2)))
