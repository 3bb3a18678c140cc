"""Lemmas 3.2 and 4.2: the randomised ERM over the shifts of one hypothesis is monotone."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import z3
from hypothesis import strategies as st

from verifier import strategies
from verifier.certificates.dominance import require
from verifier.certificates.muirhead import check_transport, signed_weights
from verifier.claims import families
from verifier.claims.claim import Claim
from verifier.claims.learning import SHIFTS, source
from verifier.core.distribution import Distribution
from verifier.core.exact import listed, whole
from verifier.core.json_values import entry
from verifier.engines.certified import Certified
from verifier.engines.check import Check, Scope
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.smt import Query, Smt, is_distribution, reals
from verifier.learning.learners import ERM, expected_risk
from verifier.learning.wrapper_risks import erm_loss
from verifier.solvers.transport import greatest_transport

BINARY, ANY = range(2, 3), range(2, 11)
# For each grid level, the last n at k = 2, 3, ...
_CERTIFIED_SIZES = (
    (20, 10, 6),
    (200, 60, 25, 25, 25, 20, 20, 20, 20),
    (400, 100, 50, 40, 35, 30, 30, 28, 28),
)
_LARGEST_SIZE = 2_000


def loss_does_not_rise(
    accuracies: Distribution, size: int, *, classes: range, ties: str = "uniform", sign: int = 1
) -> Finding:
    if accuracies.classes not in classes or size < 0:
        return NOT_APPLICABLE
    before, after = (erm_loss(accuracies.probabilities, size + more, ties) for more in (0, 1))
    return Finding(
        sign * (before - after) >= 0, details=lambda: {"loss": before, "next_loss": after}
    )


def accuracy_grid(settings: Settings, classes: range, first: int = 0) -> Scope[Case]:
    steps, last = 3 * settings.grid_level + 4, 4 * settings.grid_level + 3
    counts = classes[: 2 + settings.grid_level // 2]
    return Scope(
        f"k ≤ {counts[-1]}; accuracies in steps of 1/{steps}; n = {first} to {last}",
        lambda: (
            {"accuracies": accuracies, "size": size}
            for k in counts
            for size in range(first, last + 1)
            for accuracies in families.grid_distributions(k, steps)
        ),
    )


def random_accuracies(classes: range, first: int = 0) -> Random:
    most = min(classes[-1], 4)
    drawn = {
        "accuracies": strategies.distributions(max_classes=most),
        "size": st.integers(first, 14),
    }
    return Random(st.fixed_dictionaries(drawn), f"accuracies for k ≤ {most}, and n up to 14")


def _weights(classes: int, size: int, sign: int) -> dict[tuple[int, ...], int]:
    return {powers: sign * weight for powers, weight in signed_weights(classes, size).items()}


def _certified(classes: range, sign: int = 1) -> Certified:
    def lasts(settings: Settings) -> dict[int, int]:
        return dict(zip(classes, _CERTIFIED_SIZES[settings.grid_level], strict=False))

    def moves(k: int, size: int) -> list[int]:
        weights = _weights(k, size, sign)
        rows = [[-total for total in accumulate(powers[:-1])] for powers in weights]
        found = [end for arc in greatest_transport(rows, list(weights.values())) for end in arc]
        if sign < 0:
            check_transport(weights, found)
        return found

    def find(settings: Settings) -> dict[str, Any]:
        sizes = lasts(settings).items()
        return {
            "moves": {
                str(k): [moves(k, n) for n in range(last + 1) if settings.seconds_left()]
                for k, last in sizes
            }
        }

    def confirm(document: Mapping[str, Any]) -> int:
        by_classes, cases = entry(document, "moves"), 0
        require(isinstance(by_classes, dict), "the moves must be listed by k")
        for key, lists in by_classes.items():
            k = whole(key, "k", classes[0], classes[-1])
            for size, found in enumerate(listed(lists, "the moves")):
                check_transport(
                    _weights(k, whole(size, "n", 0, _LARGEST_SIZE), sign),
                    listed(found, "the moves"),
                )
                cases += 1
        return cases

    def scope(settings: Settings) -> str:
        ranges = "; ".join(f"k = {k} to n = {last}" for k, last in lasts(settings).items())
        return f"all distributions, by Muirhead's inequality: {ranges}"

    return Certified(scope, find, confirm, probes=partial(accuracy_grid, classes=classes))


def _queries(settings: Settings, classes: range, ties: str) -> Scope[Query]:
    lasts = dict(zip(classes, (3 + 2 * settings.grid_level, 1), strict=False))

    def queries() -> Iterator[Query]:
        for k, last in lasts.items():
            learner, q = ERM(1 - np.eye(k, dtype=int), ties).by_definition(), reals("q", k)
            risks = [expected_risk(learner.table(size, range(k)), q) for size in range(last + 2)]
            for size in range(last + 1):
                yield Query(
                    is_distribution(q),
                    z3.simplify(risks[size] >= risks[size + 1], som=True),
                    lambda value, q=q, size=size: {
                        "accuracies": Distribution(value(q)),
                        "size": size,
                    },  # type: ignore[misc]
                    nonlinear=True,
                )

    ranges = "; ".join(f"k = {k} to n = {last}" for k, last in lasts.items())
    return Scope(f"all real accuracies: {ranges}", queries)


def _checks(classes: range, ties: str) -> list[Check]:
    return [
        Smt(partial(_queries, classes=classes, ties=ties)),
        Listed(partial(accuracy_grid, classes=classes)),
        random_accuracies(classes),
    ]


def _lemma(number: str, labels: str, classes: range) -> list[Claim]:
    predicate = partial(loss_does_not_rise, classes=classes)
    lemma = Claim(
        f"learning.lemma-{number}",
        source(f"Lemma {number}"),
        f"With {labels}, LG_(n+1) ≤ LG_n for every n and every distribution.",
        predicate,
        [_certified(classes), *_checks(classes, "uniform")],
        premises=SHIFTS,
    )
    return [
        lemma,
        lemma.variant(
            "fixed-ties",
            "The same holds if G breaks ties towards a fixed shift.",
            partial(predicate, ties="first"),
            _checks(classes, "first"),
        ),
        lemma.variant(
            "reversed",
            f"With {labels}, LG_(n+1) ≥ LG_n.",
            partial(predicate, sign=-1),
            [_certified(classes, -1)],
        ),
    ]


CLAIMS = [*_lemma("3.2", "two labels", BINARY), *_lemma("4.2", "any number of labels", ANY)]
