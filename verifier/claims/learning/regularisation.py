"""Propositions 3.1 and 4.1, Remark 2.4, and Claims 1 and 2: how good G and R are."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import product

from hypothesis import strategies as st

from verifier import strategies
from verifier.claims.learning import BOTH_CONSTANTS, SHIFTS, source
from verifier.claims.learning.base_class import ANY, BINARY, accuracy_grid
from verifier.claims.learning.both_constants import (
    ONLY_SHARPER_PAST_TWO_LABELS,
    Judgement,
    at_most,
    is_under,
    judged,
)
from verifier.claims.learning.proofs import regularisation as proofs
from verifier.core.counts import weight_by_key
from verifier.core.distribution import Distribution
from verifier.core.exact import Ratios
from verifier.domains.distributions import grid_distributions
from verifier.engines.check import Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.statement import Statement
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.learning.constants import Constants
from verifier.learning.wrapper_risks import erm_loss, regularised_loss

_LARGEST_SIZE = 64
# If only two shifts are ever right, the sums are binomial.
_LARGEST_BINOMIAL_SIZE = 16_384
Chances = tuple[Fraction, ...]
# From the accuracies, n, the constants, and the share of its allowance that the bound is granted.
Bound = Callable[[Chances, int, Constants, Fraction], Judgement]


@cache
def _largest_deviation(chances: Chances, size: int) -> Fraction:
    """E max over the shifts of |L_S - L_D|."""
    p = Ratios.of(chances)
    weights = weight_by_key(
        p.numerators.tolist(),
        size,
        lambda counts: abs(counts * p.denominator - size * p.numerators).max(axis=1),
    )
    return Fraction(
        sum(gap * weight for gap, weight in weights.items()), size * p.denominator ** (size + 1)
    )


def _is_successful(chances: Chances, size: int, constants: Constants, share: Fraction) -> Judgement:
    bound = share * constants.e(size)
    never_rises = erm_loss(chances, size) <= erm_loss(chances, size - 1)
    starts_by_guessing = erm_loss(chances, 0) == constants.alpha
    return Judgement(
        never_rises and starts_by_guessing and at_most(_largest_deviation(chances, size), bound),
        # With one right shift there is no gap, and otherwise the gap can reach (k-1)/k.
        says_something=max(chances) < 1 and is_under(bound, constants.alpha),
    )


def _is_competitive(
    chances: Chances, size: int, constants: Constants, share: Fraction
) -> Judgement:
    best = 1 - max(chances)
    bound = best + share * 2 * constants.e(size)
    loss = erm_loss(chances, size)
    return Judgement(best <= loss and at_most(loss, bound), is_under(bound, constants.alpha))


def _r_falls(chances: Chances, size: int, constants: Constants, share: Fraction) -> Judgement:
    gain = constants.alpha - erm_loss(chances, size)
    holds = True
    for earlier in sorted({1, (size + 1) // 2, max(1, size - 1)}):
        floor = (constants.eta(earlier) - constants.eta(size)) * gain
        fall = regularised_loss(chances, earlier) - regularised_loss(chances, size)
        holds &= at_most(Fraction(0), floor) and at_most(floor, share * fall)
    return Judgement(holds, says_something=size > 1 and gain > 0)


def _r_is_close(chances: Chances, size: int, constants: Constants, share: Fraction) -> Judgement:
    bound = 1 - chances[0] + share * (constants.eta(size) + 2 * constants.e(size))
    loss = regularised_loss(chances, size)
    return Judgement(at_most(loss, bound), is_under(bound, constants.alpha))


def bound_holds(
    accuracies: Distribution,
    size: int,
    *,
    bound: Bound,
    classes: range,
    share: Fraction = Fraction(1),
) -> Finding:
    chances = accuracies.probabilities
    is_binomial = sum(chance > 0 for chance in chances) <= 2
    largest = _LARGEST_BINOMIAL_SIZE if is_binomial else _LARGEST_SIZE
    if accuracies.classes not in classes or not 1 <= size <= largest:
        return NOT_APPLICABLE
    details = {"loss_of_g": erm_loss(chances, size)}

    def judge(constants: Constants) -> Judgement:
        return replace(bound(chances, size, constants, share), details=details)

    return judged(judge, accuracies.classes)


_COUNTED = "A case counts only if the bound says something"


def _grid(settings: Settings, classes: range, paper_bites: int | None) -> Scope[Case]:
    """`paper_bites` is an n at which the paper's e(n) says something for k = 3, if it is needed."""
    small = accuracy_grid(settings, classes, first=1)
    larger = (25, 64)
    steps = {2: 16 * (1 + settings.grid_level), 3: 4 + 3 * settings.grid_level}
    fineness = " and ".join(f"1/{steps[k]} for k = {k}" for k in classes[:2])
    description = f"{small.description}; at n in {list(larger)}, steps of {fineness}"
    errors: list[Fraction] = []
    if paper_bites and settings.grid_level:
        rarest = 9 + 2 * settings.grid_level
        errors = [Fraction(1, denominator) for denominator in range(10, rarest + 1)]
        description += (
            f"; at n = {paper_bites:,}, the accuracies 1 - 1/d, 1/d and 0 for d = 10 to {rarest}, "
            "the only cases with k > 2 that test the paper's constants"
        )
    elif paper_bites:
        description += f". {ONLY_SHARPER_PAST_TWO_LABELS}"

    def cases() -> Iterator[Case]:
        yield from small.items()
        for k, size in product(classes[:2], larger):
            for accuracies in grid_distributions(k, steps[k]):
                yield {"accuracies": accuracies, "size": size}
        for error in errors:
            yield {"accuracies": Distribution([1 - error, error, 0]), "size": paper_bites}

    return Scope(f"{description}. {_COUNTED}", cases)


def _random(classes: range, paper_bites: int | None) -> Random:
    most = min(classes[-1], 4)
    # These count, and Hypothesis starts with one, so every seed has some.
    good = st.integers(7, 24).map(lambda right: Distribution.from_counts([right, 1]))
    telling = st.fixed_dictionaries({"accuracies": good, "size": st.integers(36, 64)})
    anything = st.fixed_dictionaries(
        {"accuracies": strategies.distributions(max_classes=most), "size": st.integers(1, 25)}
    )
    description = (
        f"a good h for k = 2 with n from 36 to 64, or any accuracies for k ≤ {most} with n up to "
        f"25. {_COUNTED}"
    )
    if paper_bites:
        description += f". {ONLY_SHARPER_PAST_TWO_LABELS}"
    return Random(telling | anything, description)


def _pair(
    name: str,
    statement: str,
    bound: Bound,
    tenth: str,
    *,
    classes: range = ANY,
    paper_bites: int | None = None,
    proof: Proof | None = None,
    formally: Callable[[Fraction], Statement] | None = None,
) -> list[Claim]:
    """A claim, and the neighbour in which its allowance is cut to a tenth. `formally` gives
    the formal statement with such a share."""
    share = Fraction(1, 10)
    predicate = partial(bound_holds, bound=bound, classes=classes)
    claim = Claim(
        f"learning.{name.lower().replace(' ', '-')}",
        source(name),
        statement,
        predicate,
        [
            Listed(partial(_grid, classes=classes, paper_bites=paper_bites)),
            _random(classes, paper_bites),
            *([proof] if proof else []),
        ],
        SHIFTS,
    )
    neighbour = claim.variant(
        "tenth",
        tenth,
        partial(predicate, share=share),
        formally=partial(formally, share) if formally else None,
    )
    return [claim, neighbour]


_SUCCESSFUL = (
    "LG_n never rises, LG_0 = (k-1)/k, and the largest gap between a shift's empirical and true "
    f"loss has a mean of at most e(n), {BOTH_CONSTANTS}."
)
_SMALLER_GAP = "That mean is at most e(n)/10."
_R = "R acts as G, but with probability η_n = 1/(2√n) draws any shift; LR_n is its expected loss."
CLAIMS = [
    *_pair(
        "Proposition 3.1",
        f"With two labels, {_SUCCESSFUL}",
        _is_successful,
        _SMALLER_GAP,
        classes=BINARY,
    ),
    *_pair(
        "Proposition 4.1",
        f"With any number of labels, {_SUCCESSFUL}",
        _is_successful,
        _SMALLER_GAP,
        paper_bites=4_096,
    ),
    *_pair(
        "Remark 2.4",
        f"LG_n exceeds the loss of the best shift by between 0 and 2e(n), {BOTH_CONSTANTS}.",
        _is_competitive,
        "LG_n exceeds the loss of the best shift by at most e(n)/5.",
        paper_bites=_LARGEST_BINOMIAL_SIZE,
    ),
    *_pair(
        "Claim 1",
        f"{_R} For m ≤ n, LR_m - LR_n ≥ (η_m - η_n)(LG_0 - LG_n) ≥ 0. (The checks take "
        "m = 1, ⌈n/2⌉ "
        "and n - 1.)",
        _r_falls,
        "LR_m - LR_n is at least ten times that bound.",
        proof=proofs.CLAIM_1,
        formally=proofs.r_falls,
    ),
    *_pair(
        "Claim 2",
        f"{_R} Then LR_n ≤ L(h) + η_n + 2e(n), {BOTH_CONSTANTS}.",
        _r_is_close,
        "LR_n exceeds L(h) by at most a tenth of η_n + 2e(n).",
        paper_bites=_LARGEST_BINOMIAL_SIZE,
        proof=proofs.CLAIM_2,
        formally=proofs.r_is_close,
    ),
]
