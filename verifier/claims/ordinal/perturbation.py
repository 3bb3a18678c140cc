"""Theorem 9: moving α a little singles out the least or the greatest optimum."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from verifier.claims.labelled import many_label_checks, on_two_labels, two_label_checks
from verifier.claims.ordinal import BINARY, MULTICLASS, source
from verifier.claims.ordinal.alphas import EVERY_ALPHA, representatives
from verifier.claims.ordinal.proofs import perturbation as proofs
from verifier.core.sample import Batch
from verifier.domains.numbers import simplest_first
from verifier.engines.claim import Claim
from verifier.engines.predicate import Finding
from verifier.reference.classification import LinearOptima
from verifier.results.verdicts import Role

StepBound = Callable[[int], Fraction]


def _corrected_step(points: int) -> Fraction:
    return Fraction(1, 2 * points**2)


def _printed_step(points: int) -> Fraction:
    return Fraction(1, points**2)


class _Moves(NamedTuple):
    """Move i goes from `alphas[start[i]]` to `alphas[end[i]]`."""

    alphas: list[Fraction]
    start: list[int]
    end: list[int]
    upwards: list[bool]
    # The places of values that are no fraction with a denominator of at most n.
    generic: list[int]


@cache
def _moves(points: int, classes: int, step: StepBound) -> _Moves:
    counts = range(1, points + 1)
    most = step(points)
    moves = [
        (alpha, moved)
        for alpha in simplest_first({Fraction(r, r + s) for r in counts for s in counts})
        for span in ((alpha, alpha + most), (alpha - most, alpha))
        for moved in sorted(
            representatives(points, classes, *span), key=lambda to: -abs(to - alpha)
        )
        if moved != alpha
    ]
    generic = [alpha for alpha in representatives(points, classes) if alpha.denominator > points]
    alphas = simplest_first({*generic, *(alpha for move in moves for alpha in move)})
    place = {alpha: at for at, alpha in enumerate(alphas)}
    start, end = ([place[move[side]] for move in moves] for side in (0, 1))
    return _Moves(
        alphas, start, end, [b > a for a, b in moves], [place[alpha] for alpha in generic]
    )


def moving_alpha_picks_extreme(
    sample: Batch, *, raising_gives_least: bool = True, step: StepBound = _corrected_step
) -> Finding:
    moves = _moves(sample.order.size, sample.classes, step)
    best = LinearOptima(sample, moves.alphas)
    least, greatest = best.extremes
    unique = least == greatest
    wants_least = np.array(moves.upwards, dtype=bool)[:, None] == raising_gives_least
    wanted = np.where(wants_least, least[moves.start], greatest[moves.start])
    extremes_are_optima = (best.includes(least) & best.includes(greatest))[moves.start]
    picked = extremes_are_optima & unique[moves.end] & (least[moves.end] == wanted)

    def details() -> dict[str, object]:
        if picked.all():
            at = moves.generic[int(unique[moves.generic, 0].argmin())]
            return {"alpha": moves.alphas[at], "optima": best.solutions(at, 0)}
        move = int(picked[:, 0].argmin())
        start = moves.start[move]
        end = moves.end[move]
        return {
            "alpha": moves.alphas[start],
            "epsilon": abs(moves.alphas[end] - moves.alphas[start]),
            "moved_alpha": moves.alphas[end],
            "optima": best.solutions(start, 0),
            "optima_after_move": best.solutions(end, 0),
        }

    return Finding(picked.all(axis=0) & unique[moves.generic].all(axis=0), details=details)


def _statement(bound: str, raised: str, lowered: str) -> str:
    return (
        "Under the linear loss the optimum is unique if α is no fraction with a denominator of at "
        f"most n. For α = r/(r+s) with r, s ≤ n, and 0 < ε ≤ {bound} that keeps α ± ε in (0, 1), "
        f"the only optimum at α + ε is the {raised} at α, and that at α - ε the {lowered}."
    )


_EVERY_MOVE = f"{EVERY_ALPHA}; every real ε, likewise"
THEOREM_9 = Claim(
    "ordinal.theorem-9",
    source("Theorem 9, corrected"),
    _statement("1/(2n²)", "least", "greatest"),
    on_two_labels(moving_alpha_picks_extreme),
    [
        *two_label_checks(_EVERY_MOVE, lambda settings: min(settings.two_label_points, 8)),
        proofs.THEOREM_9,
    ],
    premises=BINARY,
)
MULTICLASS_MOVE = Claim(
    "ordinal.section-5-3.perturbation",
    source("section 5.3, corrected like Theorem 9"),
    THEOREM_9.statement,
    moving_alpha_picks_extreme,
    many_label_checks(_EVERY_MOVE, lambda settings: min(settings.three_label_points, 6)),
    premises=MULTICLASS,
)
_AS_PRINTED = partial(moving_alpha_picks_extreme, raising_gives_least=False)

CLAIMS = [
    THEOREM_9,
    THEOREM_9.variant(
        "as-printed",
        _statement("1/(2n²)", "greatest", "least"),
        on_two_labels(_AS_PRINTED),
        role=Role.ERRATUM,
        source=source("Theorem 9, with a safe step size"),
        correction="It is the other way round: raising α gives the least optimum.",
        formally=partial(proofs.moving_alpha_picks_extreme, raising_gives_least=False),
    ),
    THEOREM_9.variant(
        "step-size",
        _statement("1/n²", "least", "greatest"),
        on_two_labels(partial(moving_alpha_picks_extreme, step=_printed_step)),
        role=Role.ERRATUM,
        source=source("Theorem 9, with its direction mended"),
        correction="A step of 1/n² can pass a breakpoint when r + s > n. Any ε ≤ 1/(2n²) serves.",
        formally=partial(proofs.moving_alpha_picks_extreme, factor=1),
    ),
    MULTICLASS_MOVE,
    MULTICLASS_MOVE.variant("reversed", _statement("1/(2n²)", "greatest", "least"), _AS_PRINTED),
]
