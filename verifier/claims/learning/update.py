"""Lemmas 2.5 to 2.7 and Proposition 2: the update U.

A case lists, for each kind of example, the shift that makes h0 right, the one that makes h1 right,
and its mass.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import product

import sympy
from hypothesis import strategies as st

from verifier.claims.learning import BOTH_CONSTANTS, source
from verifier.claims.learning.both_constants import (
    BOTH,
    CODE_AGREES,
    ONLY_SHARPER_PAST_TWO_LABELS,
    SHARPER,
    Judgement,
    at_most,
    code_differs,
    is_under,
    judged,
)
from verifier.claims.learning.proofs import update as proofs
from verifier.claims.learning.replay import update_differs
from verifier.core.counts import count_vectors
from verifier.core.errors import InputError
from verifier.core.exact import whole
from verifier.domains.numbers import farey, simplest_first
from verifier.engines.check import Check, Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import Case, Finding
from verifier.engines.proofs.check import Proof
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.learning.constants import Constants
from verifier.learning.wrapper_risks import (
    Counts,
    Offsets,
    accuracies,
    erm_loss,
    regularised_loss,
    switch_chance,
)

_MOST_COUNT_VECTORS = 10**8


@dataclass(frozen=True)
class _Duel:
    current: Offsets
    candidate: Offsets
    masses: Counts
    constants: Constants
    with_epsilon: bool
    with_eta: bool

    def chances(self, offsets: Offsets) -> tuple[Fraction, ...]:
        return accuracies(offsets, self.masses, self.constants.classes)

    def loss(self, offsets: Offsets, size: int) -> Fraction | sympy.Expr:
        return (regularised_loss if self.with_eta else erm_loss)(self.chances(offsets), size)

    def switch(self, size: int) -> Fraction:
        margin = self.constants.margin(size) if self.with_epsilon else 0
        classes = self.constants.classes
        return switch_chance(self.current, self.candidate, self.masses, size, margin, classes)

    def can_switch(self, size: int) -> bool:
        """Whether any hypothesis could win by the margin. If not, U is not put to the test."""
        return self.constants.margin(size) <= self.constants.alpha * size

    def loss_after_update(self, size: int) -> Fraction | sympy.Expr:
        kept = self.loss(self.current, size)
        return kept + self.switch(size) * (self.loss(self.candidate, size) - kept)


# A bound says something if a U that always switched, or one that never did, would break it.
Condition = Callable[[_Duel, int], Judgement]


def _switches_rightly(duel: _Duel, size: int) -> Judgement:
    kept = duel.loss(duel.current, size)
    offered = duel.loss(duel.candidate, size)
    eta = duel.constants.eta(size)
    chance = duel.switch(size)
    if is_under(kept, offered):
        return Judgement(at_most(chance, eta), duel.can_switch(size), chance)
    is_clear = is_under(offered, kept - 2 * duel.constants.epsilon(size))
    return Judgement(not is_clear or at_most(1 - eta, chance), is_clear, chance)


def _c1(duel: _Duel, size: int) -> Judgement:
    block = 4 * size
    bound = duel.loss(duel.current, size)
    return Judgement(
        holds=at_most(duel.loss_after_update(block), bound),
        says_something=duel.can_switch(block) and is_under(bound, duel.loss(duel.candidate, block)),
        switch_chance=duel.switch(block),
    )


def _c2(duel: _Duel, size: int, share: Fraction = Fraction(1)) -> Judgement:
    bound = 1 - duel.chances(duel.candidate)[0] + share * duel.constants.c(size)
    return Judgement(
        holds=at_most(duel.loss_after_update(size), bound),
        says_something=is_under(bound, duel.loss(duel.current, size)),
        switch_chance=duel.switch(size),
    )


def _both(duel: _Duel, size: int) -> Judgement:
    """(C1) says something at far smaller sizes, so (C2) decides whether a case counts."""
    second = _c2(duel, size)
    return replace(second, holds=second.holds and _c1(duel, size).holds)


def condition_holds(
    kinds: tuple[tuple[int, ...], ...],
    classes: int,
    size: int,
    *,
    condition: Condition,
    replayed_blocks: Sequence[int] = (),
    with_epsilon: bool = True,
    with_eta: bool = True,
    names: Sequence[str] = BOTH,
) -> Finding:
    """`replayed_blocks` are the multiples of n on which the code of U and R is run."""
    k = whole(classes, "k", 2, 10)
    n = whole(size, "n", 1, 5_000)
    if not kinds or any(
        len(kind) != 3 or not (0 <= kind[0] < k and 0 <= kind[1] < k and kind[2] > 0)
        for kind in kinds
    ):
        raise InputError("each kind of example needs two shifts and a positive mass")
    whole((2 * n) ** (len(kinds) - 1), "the number of samples to list", 1, _MOST_COUNT_VECTORS)
    current, candidate, masses = zip(*kinds, strict=True)

    def judge(constants: Constants) -> Judgement:
        duel = _Duel(current, candidate, masses, constants, with_epsilon, with_eta)
        judgement = condition(duel, n)
        for multiple in replayed_blocks if judgement.holds else ():
            if difference := update_differs(current, candidate, multiple * n, constants):
                return code_differs(difference)
        return judgement

    return judged(judge, k, names)


_THREE_KINDS = ((0, 0), (1, 0), (0, 1))
_PERFECT_CANDIDATE = ((0, 0), (1, 0), (2, 0))
_WEAKER_CANDIDATE = ((0, 0), (0, 1), (1, 2))
_FOUR_KINDS = (*_THREE_KINDS, (1, 1))
# c(n) is under 2/5 from this n with the sharper constants, and from the next with the paper's.
_SHARPER_BITES = 1_024
_PAPER_BITES = 2_025


def _on_grid(
    kinds: Sequence[tuple[int, int]], total: int, classes: int, sizes: Sequence[int]
) -> Iterator[Case]:
    for size, masses in product(sizes, count_vectors(total, len(kinds)).tolist()):
        present = tuple((*kind, mass) for kind, mass in zip(kinds, masses, strict=True) if mass)
        yield {"kinds": present, "classes": classes, "size": size}


def _perfect_candidate(error: Fraction, classes: int, size: int) -> Case:
    kinds = ((0, 0, error.denominator - error.numerator), (classes - 1, 0, error.numerator))
    return {"kinds": kinds, "classes": classes, "size": size}


def _near_half(denominator: int) -> list[Fraction]:
    """Simplest first."""
    close = {error for error in farey(denominator) if Fraction(2, 5) <= error <= Fraction(3, 5)}
    return simplest_first(close)


def _small_blocks(settings: Settings, multiple: int) -> Scope[Case]:
    """U sees `multiple` × n examples. It can switch on 64, or with the paper's constants on 256."""
    steps = (2, 4, 6)[settings.grid_level]
    few = range(1, 1 + steps // 2)
    enough = [64 // multiple, 256 // multiple]

    def cases() -> Iterator[Case]:
        yield from _on_grid(_FOUR_KINDS, 2 * steps, 2, few)
        yield from _on_grid(_THREE_KINDS, steps + 2, 2, enough)
        yield from _on_grid(_PERFECT_CANDIDATE, steps + 1, 3, [1, enough[0]])
        yield from _on_grid(_WEAKER_CANDIDATE, steps + 1, 3, enough[:1])

    return Scope(
        f"k = 2: all four kinds of example in steps of 1/{2 * steps} to n = {few[-1]}; three kinds "
        f"in steps of 1/{steps + 2} at n in {enough}. k = 3, in steps of 1/{steps + 1}: a perfect "
        f"h1 at n in {[1, enough[0]]}; the kinds {_WEAKER_CANDIDATE} at n = {enough[0]}",
        cases,
    )


def _large_blocks(settings: Settings) -> Scope[Case]:
    """A clear win for h1 needs sizes at which only two kinds of example can be summed exactly."""
    finer = (7, 13, 19)[settings.grid_level]
    coarser = (5, 7, 13)[settings.grid_level]

    def cases() -> Iterator[Case]:
        for classes, error in product((2, 3), _near_half(finer)):
            yield _perfect_candidate(error, classes, _SHARPER_BITES)
        for error in _near_half(coarser):
            yield _perfect_candidate(error, 2, _PAPER_BITES)

    return Scope(
        "A perfect h1, and an h0 that is off by one shift with each probability from 2/5 to 3/5: "
        f"denominators up to {finer} at n = {_SHARPER_BITES:,} for k ≤ 3, and up to {coarser} at "
        f"n = {_PAPER_BITES:,} for k = 2",
        cases,
    )


_COUNTED = (
    "A case counts only if always switching, or never switching, would break the bound. "
    + ONLY_SHARPER_PAST_TWO_LABELS
)


def _grid(settings: Settings, multiple: int, with_large: bool) -> Scope[Case]:
    parts = [_small_blocks(settings, multiple)]
    if with_large:
        parts.append(_large_blocks(settings))
    return Scope(
        ". ".join([*(part.description for part in parts), _COUNTED]),
        lambda: (case for part in parts for case in part.items()),
    )


def _any_kinds(classes: int, multiple: int) -> st.SearchStrategy[Case]:
    pairs = list(product(range(classes), repeat=2))
    masses = st.dictionaries(st.sampled_from(pairs), st.integers(1, 9), min_size=2, max_size=3)
    kinds = masses.map(lambda drawn: tuple((*pair, mass) for pair, mass in drawn.items()))
    size = st.sampled_from([1, 2, 3, 4, 64 // multiple])
    return st.fixed_dictionaries({"kinds": kinds, "classes": st.just(classes), "size": size})


def _worse_candidate(only_h0_errs: int, only_h1_errs: int, classes: int, size: int) -> Case:
    kinds = ((0, 0, 6), (1, 0, only_h0_errs), (0, 1, only_h1_errs))
    return {"kinds": kinds, "classes": classes, "size": size}


def _clear_wins(
    denominator: int, classes: st.SearchStrategy[int], size: int
) -> st.SearchStrategy[Case]:
    errors = st.sampled_from(_near_half(denominator))
    return st.builds(_perfect_candidate, errors, classes, st.just(size))


_LABELS = st.integers(2, 3)
_CLEAR_WINS = Random(
    _clear_wins(5, st.just(2), _PAPER_BITES) | _clear_wins(13, _LABELS, _SHARPER_BITES),
    f"a perfect h1 against a loss near 1/2 at n = {_SHARPER_BITES:,} or {_PAPER_BITES:,}",
)
_CLEAR_LOSSES = Random(
    st.builds(
        _worse_candidate, st.integers(1, 2), st.integers(4, 8), _LABELS, st.sampled_from([64, 16])
    ),
    "a clearly worse h1 at n = 16 or 64",
)


def _small_draws(multiple: int) -> Random:
    return Random(
        _any_kinds(2, multiple) | _any_kinds(3, multiple),
        f"2 or 3 kinds of example, k ≤ 3, n ≤ 4 or n = {64 // multiple}",
    )


def _checks(multiple: int, telling: Random) -> list[Check]:
    """`telling` draws cases that count. Hypothesis starts with one, so every seed has some."""
    small = _small_draws(multiple)
    random = Random(
        telling.strategy | small.strategy,
        f"{telling.description}; or {small.description}. {_COUNTED}",
    )
    return [Listed(partial(_grid, multiple=multiple, with_large=telling is _CLEAR_WINS)), random]


_U = "U replaces h0 by h1 when the best shift of h1 beats that of h0 by ε_n on n examples."


def _claim(
    name: str,
    statement: str,
    condition: Condition,
    blocks: Sequence[int],
    telling: Random,
    proof: Proof | None = None,
) -> Claim:
    """`blocks` are the multiples of n that U sees in the statement."""
    return Claim(
        f"learning.{name.lower().replace(' ', '-')}",
        source(name),
        f"{statement}, {BOTH_CONSTANTS}.",
        partial(condition_holds, condition=condition, replayed_blocks=blocks),
        [*_checks(max(blocks), telling), *([proof] if proof else [])],
        f"{CODE_AGREES} {_U}",
    )


def _without_epsilon(claim: Claim, multiple: int, proof: Proof | None = None) -> Claim:
    """It fails on small blocks, so drawing large ones would only cost time. `proof` has the
    neighbour's own formal statement."""
    return claim.variant(
        "without-epsilon",
        "The same holds if U switches with ε = 0.",
        partial(claim.predicate, with_epsilon=False, replayed_blocks=()),
        [claim.check(Listed.method), _small_draws(multiple), *([proof] if proof else [])],
        premises=_U,
        formally=proof.statement if proof else None,
    )


def _nearly_perfect(settings: Settings) -> Scope[Case]:
    cases = [
        {"kinds": ((0, 0, 9 - wrong), (1, 0, 1), (0, 1, wrong)), "classes": 2, "size": size}
        for size in (16, 64, 256)
        for wrong in (2, 3)
    ]
    return Scope(
        "k = 2; h0 errs on 1/10 and h1 on another 2/10 or 3/10; n = 16, 64, 256", lambda: cases
    )


LEMMA_2_5 = _claim(
    "Lemma 2.5",
    "It switches with probability at most η_n if LR_n(h1) > LR_n(h0), and at least 1 - η_n if "
    "LR_n(h1) < LR_n(h0) - 2ε_n",
    _switches_rightly,
    blocks=[1],
    telling=_CLEAR_WINS,
)
LEMMA_2_6 = _claim(
    "Lemma 2.6",
    "(C1): after an update on 4n examples, the mean of LR_4n is at most LR_n(h0)",
    _c1,
    blocks=[4],
    telling=_CLEAR_LOSSES,
    proof=proofs.LEMMA_2_6,
)
LEMMA_2_7 = _claim(
    "Lemma 2.7",
    "(C2): after an update on n examples, the mean of LR_n is at most L(h1) + c(n)",
    _c2,
    blocks=[1],
    telling=_CLEAR_WINS,
    proof=proofs.LEMMA_2_7,
)
PROPOSITION_2 = _claim(
    "Proposition 2",
    "R and U meet (C1) with N(n) = 4n and (C2) with c(n) = 2η_n + 3ε_n",
    _both,
    blocks=[1, 4],
    telling=_CLEAR_WINS,
)

CLAIMS = [
    LEMMA_2_5,
    _without_epsilon(LEMMA_2_5, multiple=1),
    LEMMA_2_6,
    _without_epsilon(LEMMA_2_6, multiple=4, proof=proofs.WITHOUT_EPSILON),
    LEMMA_2_6.variant(
        "without-eta",
        "With the sharper ε, the same holds if R never draws a random shift.",
        partial(condition_holds, condition=_c1, with_eta=False, names=[SHARPER]),
        [Listed(_nearly_perfect), proofs.WITHOUT_ETA],
        premises=_U,
        formally=proofs.WITHOUT_ETA.statement,
    ),
    LEMMA_2_7,
    LEMMA_2_7.variant(
        "without-c",
        "The same holds with c(n) = 0.",
        partial(condition_holds, condition=partial(_c2, share=Fraction(0))),
        premises=_U,
        formally=partial(proofs.meets_c2, with_c=False),
    ),
    PROPOSITION_2,
    _without_epsilon(PROPOSITION_2, multiple=4),
]
