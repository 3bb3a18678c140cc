"""The exact curve of an ERM, far faster than a sum over count vectors.

The choice depends only on differences of empirical losses, so the samples of all atoms but two are
merged by those. Along the line of ways to split the remaining examples between the last two atoms,
the choice changes only where two hypotheses cross; between crossings, prefix sums do the work.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import numpy as np

from verifier.core.counts import binomial_sums
from verifier.core.exact import Array, Ratios, magnitude, with_headroom
from verifier.core.time_limit import seconds_left
from verifier.learning.binomial_walk import BinomialWalk
from verifier.learning.learners import ERM
from verifier.learning.limits import ErmWork, comparisons_on_a_line, require_within

_CELLS_AT_ONCE = 2_000_000

# Each hypothesis's loss less that of the first, at an atom or on a sample.
type _Losses = tuple[int, ...]
# From a line's length, and the numbers and ends of some pieces, to the weight below each end.
type _LineSums = Callable[[int, Array, Array], Array]


def erm_risks(erm: ERM, chances: Sequence[Fraction], sizes: range) -> list[Fraction]:
    """The expected risk at each size."""
    p = Ratios.of(chances)
    losses = Ratios.of(erm.losses)
    largest = sizes[-1]
    table = losses.numerators.astype(object)
    merged = Counter[_Losses]()
    for column, mass in zip((table - table[0]).T.tolist(), p.numerators.tolist(), strict=True):
        merged[tuple(column)] += mass
    *rest, (second, second_mass) = (+merged).items()
    first, first_mass = rest.pop() if rest else (second, 0)
    shares = math.lcm(*range(1, len(table) + 1)) if erm.ties == "uniform" else 1
    scale = shares * losses.denominator
    work = ErmWork(len(table), list(dict(rest)), p.denominator, scale * magnitude(table))
    require_within(work.limit_passed, sizes)

    risks = with_headroom(table @ p.numerators.astype(object), 4 * shares * len(table)) * shares
    room = 4 * (largest + 1) * magnitude(table - table[0])
    pair = np.array([first, second], dtype=np.int64 if room < 1 << 62 else object)
    if rest:
        line_sums = _tabled_sums(largest, first_mass, second_mass)
    else:
        line_sums = _walked_sums(first_mass, second_mass)
    lines_at_once = max(1, _CELLS_AT_ONCE // comparisons_on_a_line(len(table), largest))
    totals = dict.fromkeys(sizes, 0)
    for used, states in enumerate(_states(dict(rest), len(table), largest)):
        ahead = np.arange(max(sizes[0], used), largest + 1) - used
        for bases, weights, lengths in _batches(states, ahead, lines_at_once, pair.dtype):
            cuts, values = _along_lines(bases, pair, lengths, risks, erm.ties)
            drops = values - np.append(values[..., 1:], 0 * values[..., :1], axis=-1)
            for length, ends, drop in zip(lengths.tolist(), cuts[..., 1:], drops, strict=True):
                seconds_left()
                line, piece = np.nonzero(drop)
                sums = line_sums(length, piece, ends[line, piece])
                total = (weights[line] * drop[line, piece]).dot(sums)
                totals[used + length] += math.comb(used + length, used) * int(total)
    return [_risk(totals[size], scale * p.denominator ** (size + 1)) for size in sizes]


def _risk(total: int, denominator: int) -> Fraction:
    seconds_left()  # reducing thousands of digits is slow
    return Fraction(total, denominator)


def _states(
    masses: Mapping[_Losses, int], hypotheses: int, largest: int
) -> Iterator[Mapping[_Losses, int]]:
    """For 0, 1, ... examples of these atoms: the weight of the samples by their losses."""
    states = {(0,) * hypotheses: 1}
    yield states
    for _ in range(largest if masses else 0):
        following = Counter[_Losses]()
        for column, mass in masses.items():
            seconds_left()
            for state, weight in states.items():
                following[tuple(map(int.__add__, state, column, strict=True))] += weight * mass
        states = following
        yield states


def _batches(
    states: Mapping[_Losses, int], lengths: Array, lines: int, kind: np.dtype[np.generic]
) -> Iterator[tuple[Array, Array, Array]]:
    """Some states, their weights and some lengths, which make at most so many lines."""
    bases = np.array(list(states), kind)
    weights = np.array(list(states.values()), object)
    step = max(1, lines // len(bases))
    for top, start in product(range(0, len(bases), lines), range(0, len(lengths), step)):
        yield bases[top : top + lines], weights[top : top + lines], lengths[start : start + step]


def _tabled_sums(largest: int, first: int, second: int) -> _LineSums:
    table = list(binomial_sums(range(largest + 1), first, second))
    return lambda length, pieces, ends: table[length][ends]


def _walked_sums(first: int, second: int) -> _LineSums:
    """For one line of each length. The end of a piece moves up a little from one to the next."""
    walks = defaultdict[int, BinomialWalk](partial(BinomialWalk, first, second))

    def sums(length: int, pieces: Array, ends: Array) -> Array:
        places = zip(pieces.tolist(), ends.tolist(), strict=True)
        return np.array([walks[at].sum_below(length, end) for at, end in places], dtype=object)

    return sums


def _along_lines(
    bases: Array, pair: Array, lengths: Array, risks: Array, ties: str
) -> tuple[Array, Array]:
    """For each length and base: cuts from 0 to length + 1, and the risk between each two."""
    starts = bases + lengths[:, None, None] * pair[1]
    slopes = pair[0] - pair[1]
    ends = np.broadcast_to(lengths[:, None] + 1, starts.shape[:2])
    crossing = [(a, b) for a, b in combinations(range(len(risks)), 2) if slopes[a] != slopes[b]]
    if 2 * len(crossing) > lengths.max():
        inner = [0 * ends + count for count in range(1, lengths.max() + 1)]
    else:
        gaps = [(starts[..., b] - starts[..., a], slopes[a] - slopes[b]) for a, b in crossing]
        inner = [cut for gap, slope in gaps for cut in (-(-gap // slope), gap // slope + 1)]
    cuts = np.stack([0 * ends, *inner, ends], axis=-1).clip(0, ends[..., None]).astype(np.int64)
    cuts.sort(axis=-1)
    totals = np.moveaxis(starts, -1, 0)[..., None] + slopes[:, None, None, None] * cuts[..., :-1]
    if ties == "uniform":
        best = totals == totals.min(axis=0)
        return cuts, (best * risks[:, None, None, None]).sum(axis=0) // best.sum(axis=0)
    if ties == "first":
        return cuts, risks[totals.argmin(axis=0)]
    return cuts, risks[::-1][totals[::-1].argmin(axis=0)]
