"""Lemmas 3.2 and 4.2: the randomised ERM over the shifts of one hypothesis is monotone."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import accumulate

import numpy as np
import z3
from hypothesis import strategies as st

from verifier import strategies
from verifier.certificates.muirhead import check_transport, signed_weights
from verifier.claims.learning import SHIFTS, source
from verifier.claims.learning.proofs import many_labels, two_labels
from verifier.core.distribution import Distribution
from verifier.core.errors import require
from verifier.core.exact import whole
from verifier.core.json_object import JsonObject
from verifier.core.time_limit import seconds_left
from verifier.domains.distributions import grid_distributions
from verifier.engines.certified import Certified, Covered
from verifier.engines.check import Check, Scope
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.proofs.check import Proof
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.engines.smt import Query, Smt
from verifier.engines.variables import AnyDistribution
from verifier.learning.learners import ERM, expected_risk
from verifier.learning.wrapper_risks import erm_loss
from verifier.results.typed import Part, decode, encode
from verifier.solvers.transport import greatest_transport

BINARY = range(2, 3)
ANY = range(2, 11)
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
    steps = 3 * settings.grid_level + 4
    last = 4 * settings.grid_level + 3
    counts = classes[: 2 + settings.grid_level // 2]
    return Scope(
        f"k ≤ {counts[-1]}; accuracies in steps of 1/{steps}; n = {first} to {last}",
        lambda: (
            {"accuracies": accuracies, "size": size}
            for k in counts
            for size in range(first, last + 1)
            for accuracies in grid_distributions(k, steps)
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


class _Transport(Part, frozen=True):
    # For each k, and each n from 0 up: the moves that `check_transport` takes.
    moves: dict[str, list[list[int]]]


def _certified_scope(lasts: Mapping[int, int]) -> str:
    ranges = "; ".join(f"k = {k} to n = {last}" for k, last in lasts.items())
    return f"all distributions, by Muirhead's inequality: {ranges}"


def _certified(classes: range, sign: int = 1) -> Certified:
    def lasts(settings: Settings) -> dict[int, int]:
        return dict(zip(classes, _CERTIFIED_SIZES[settings.grid_level], strict=False))

    def moves(k: int, size: int) -> list[int]:
        seconds_left()
        weights = _weights(k, size, sign)
        rows = [[-total for total in accumulate(powers[:-1])] for powers in weights]
        found = [end for arc in greatest_transport(rows, list(weights.values())) for end in arc]
        if sign < 0:
            check_transport(weights, found)
        return found

    def find(settings: Settings) -> JsonObject:
        sizes = lasts(settings).items()
        found = {str(k): [moves(k, size) for size in range(last + 1)] for k, last in sizes}
        document: JsonObject = encode(_Transport(found))
        return document

    def confirm(document: JsonObject) -> Covered:
        stored = decode(document, _Transport).moves
        by_classes = {k: stored[str(k)] for k in classes if str(k) in stored}
        require(len(by_classes) == len(stored), "a number of labels is outside the statement")
        require(len(stored) > 0 and all(stored.values()), "the certificate covers no size")
        for k, by_size in by_classes.items():
            whole(len(by_size) - 1, "n", 0, _LARGEST_SIZE)
            for size, found in enumerate(by_size):
                seconds_left()
                check_transport(_weights(k, size, sign), found)
        relation = "≤" if sign > 0 else "≥"
        return Covered(
            cases=sum(map(len, by_classes.values())),
            scope=_certified_scope({k: len(by_size) - 1 for k, by_size in by_classes.items()}),
            statement=f"At each k and n of the scope, LG_(n+1) {relation} LG_n.",
        )

    return Certified(
        aim=lambda settings: _certified_scope(lasts(settings)),
        find=find,
        confirm=confirm,
        probes=partial(accuracy_grid, classes=classes),
    )


def _queries(settings: Settings, classes: range, ties: str) -> Scope[Query]:
    lasts = dict(zip(classes, (3 + 2 * settings.grid_level, 1), strict=False))

    def queries() -> Iterator[Query]:
        for k, last in lasts.items():
            learner = ERM(1 - np.eye(k, dtype=int), ties).by_definition()
            accuracies = AnyDistribution(k, "q")
            q = accuracies.probabilities
            risks = [expected_risk(learner.table(size, range(k)), q) for size in range(last + 2)]
            for size in range(last + 1):
                yield Query(
                    accuracies.premises,
                    z3.simplify(risks[size] >= risks[size + 1], som=True),
                    lambda model, accuracies=accuracies, size=size: {
                        "accuracies": accuracies.value_in(model),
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


def _lemma(number: str, labels: str, classes: range, proof: Callable[..., Proof]) -> list[Claim]:
    """`proof` takes the predicate's `ties` and `sign`."""
    predicate = partial(loss_does_not_rise, classes=classes)
    fixed_ties = proof(ties="first")
    reverse = proof(sign=-1)
    lemma = Claim(
        f"learning.lemma-{number}",
        source(f"Lemma {number}"),
        f"With {labels}, LG_(n+1) ≤ LG_n for every n and every distribution.",
        predicate,
        [_certified(classes), *_checks(classes, "uniform"), proof()],
        premises=SHIFTS,
    )
    return [
        lemma,
        lemma.variant(
            "fixed-ties",
            "The same holds if G breaks ties towards a fixed shift.",
            partial(predicate, ties="first"),
            [*_checks(classes, "first"), fixed_ties],
            formally=fixed_ties.statement,
        ),
        lemma.variant(
            "reversed",
            f"With {labels}, LG_(n+1) ≥ LG_n.",
            partial(predicate, sign=-1),
            [_certified(classes, -1), reverse],
            formally=reverse.statement,
        ),
    ]


CLAIMS = [
    *_lemma("3.2", "two labels", BINARY, two_labels.lemma_3_2),
    *_lemma("4.2", "any number of labels", ANY, many_labels.lemma_4_2),
]
