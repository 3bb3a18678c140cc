"""The checker for Lemma 4.2 at one (k, n), for all distributions at once.

Let q be the accuracies of the k shifts. LG_n - LG_{n+1}, made homogeneous of degree n+2, is a
signed sum of symmetric means [λ], one for each partition λ. By Muirhead's inequality [λ] ≥ [μ]
when λ majorises μ. So the sum is not negative if its positive weight can be moved down onto all
of its negative weight.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from verifier.core.counts import orderings
from verifier.core.errors import require

type Partition = tuple[int, ...]


def partitions(total: int, parts: int, largest: int) -> Iterator[Partition]:
    """Falling tuples of `parts` counts, in falling lexicographic order."""
    if parts == 1:
        yield (total,)
        return
    for first in range(min(total, largest), -(-total // parts) - 1, -1):
        yield from ((first, *rest) for rest in partitions(total - first, parts - 1, first))


def _one_fewer(powers: Partition) -> Iterator[tuple[int, int, Partition]]:
    """For each distinct positive power: it, how often it occurs, and the partition with it cut."""
    for power, times in Counter(powers).items():
        if power:
            last = powers.index(power) + times - 1
            yield power, times, (*powers[:last], power - 1, *powers[last + 1 :])


@cache
def _accuracy_coefficient(powers: Partition) -> int:
    """Of q^powers in 1 - LG_n, times lcm(1..k): one factor q_j is the test example, which G gets
    right with a share of 1/(number of ties) if j was among the commonest in the sample."""
    shares = math.lcm(*range(1, len(powers) + 1))
    return sum(
        times * orderings(sample) * shares // sample.count(sample[0])
        for power, times, sample in _one_fewer(powers)
        if power - 1 == sample[0]
    )


def signed_weights(classes: int, size: int) -> dict[Partition, int]:
    """The weight of each symmetric mean in LG_size - LG_{size+1}, up to a positive factor."""
    return {
        powers: orderings(list(Counter(powers).values()))
        * (
            _accuracy_coefficient(powers)
            - sum(times * _accuracy_coefficient(fewer) for _, times, fewer in _one_fewer(powers))
        )
        for powers in partitions(size + 2, classes, size + 2)
    }


def check_transport(weights: dict[Partition, int], moves: Sequence[int]) -> None:
    """`moves` has pairs of places in `weights`, flattened. Each moves as much weight as it can."""
    sums = [list(accumulate(powers)) for powers in weights]
    left = list(weights.values())
    well_formed = len(moves) % 2 == 0 and all(
        type(at) is int and 0 <= at < len(left) for at in moves
    )
    require(well_formed, "a move names no partition")
    for source, sink in zip(moves[::2], moves[1::2], strict=True):
        majorises = all(map(int.__ge__, sums[source], sums[sink], strict=False))
        amount = min(left[source], -left[sink])
        require(majorises, "a move goes against the majorisation order")
        require(amount > 0, "a move carries nothing")
        left[source] -= amount
        left[sink] += amount
    require(min(left) >= 0, "some negative weight is left uncovered")
