"""Count vectors of a sample, and their multinomial weights, in integers."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np

from verifier.core.exact import Array


def count_vectors(size: int, atoms: int) -> Array:
    """Every way to split `size` examples among `atoms` atoms, one to a row."""
    if atoms == 0:
        return np.zeros((int(size == 0), 0), dtype=np.int64)
    if atoms == 1:
        return np.array([[size]])
    cuts = np.array(list(combinations_with_replacement(range(size + 1), atoms - 1)))
    return np.diff(cuts, prepend=0, append=size)


def orderings(counts: Sequence[int]) -> int:
    """The multinomial coefficient."""
    return math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))


def monomial(masses: Sequence[int], counts: Sequence[int]) -> int:
    return math.prod(map(pow, masses, counts, strict=True))


def binomial_sums(sizes: Iterable[int], first: int, second: int) -> Iterator[Array]:
    """For each size n: the sums of C(n, c) first^c second^(n-c) over c < 0, 1, ..., n + 1."""
    sums = np.zeros(0, dtype=object)
    previous = -2
    for size in sizes:
        if size == previous + 1:  # Pascal's rule needs no division
            sums = second * np.append(sums, sums[-1:]) + first * np.append(0, sums)
        else:
            terms = [0, second**size]
            for count in range(size):
                terms.append(terms[-1] * ((size - count) * first) // ((count + 1) * second))
            sums = np.cumsum(np.array(terms, dtype=object))
        previous = size
        yield sums


def weight_by_key(masses: Sequence[int], size: int, key: Callable[[Array], Array]) -> Counter[int]:
    """Sort all samples by a whole-number `key` of their count vectors, given a row for each.

    The weights add up to sum(masses)^size. Atoms of no mass always have the count 0.
    """
    *others, last = [atom for atom, mass in enumerate(masses) if mass]
    # The last two atoms are handled a line at a time, by prefix sums over runs of equal keys.
    *rest, pair = others or [last]
    first_mass = masses[pair] if others else 0
    weights: Counter[int] = Counter()
    shares = range(size + 1) if rest else [size]
    for share, sums in zip(shares, binomial_sums(shares, first_mass, masses[last]), strict=True):
        counts = np.zeros((share + 1, len(masses)), dtype=np.int64)
        counts[:, pair] = np.arange(share + 1) * bool(others)
        counts[:, last] = share - counts[:, pair] * bool(others)
        for prefix in count_vectors(size - share, len(rest)).tolist():
            counts[:, rest] = prefix
            factor = orderings([*prefix, share]) * monomial([masses[at] for at in rest], prefix)
            keys = key(counts)
            starts = np.flatnonzero(np.diff(keys, prepend=keys[0] - 1))
            for found, weight in zip(
                keys[starts].tolist(), np.diff(sums[[*starts, -1]]), strict=True
            ):
                weights[found] += factor * weight
    return +weights
