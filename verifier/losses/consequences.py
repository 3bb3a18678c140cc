"""What a loss does on data: the smallest labelled posets on which the paper's shortcuts fail."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from verifier.claims.claim import Claim
from verifier.claims.ordinal.label_bounds import optima_are_bracketed
from verifier.claims.ordinal.thresholding import plug_in_is_optimal
from verifier.claims.runner import run_check
from verifier.core.errors import CertificateError
from verifier.core.json_values import entry
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.engines.exhaustive import OrderSweep, labellings
from verifier.engines.predicate import Case, Predicate, check_witness
from verifier.engines.settings import PROFILES

MAX_CLASSES = 40
_MOST_LABELLINGS = 700
_MOST_POINTS = 5
_STATEMENTS: dict[str, tuple[str, Predicate]] = {
    "label_bounds": (
        "Every optimal labelling lies between the lower and upper labels, as in Theorem 6.",
        partial(optima_are_bracketed, given=lambda loss: True),
    ),
    "plug_in_is_direct": (
        "The plug-in classifier is an optimum of the direct method.",
        plug_in_is_optimal,
    ),
}


def consequences(loss: Loss, deadline: float) -> dict[str, Any]:
    """For each statement: its verdict, scope and witness. None of them affects the exit code."""
    points = max(
        n for n in range(2, _MOST_POINTS + 1) if n == 2 or loss.classes**n <= _MOST_LABELLINGS
    )

    def cases(order: Preorder) -> Iterator[Case]:
        return ({"sample": batch, "loss": loss} for batch in labellings(order, loss.classes))

    sweep = OrderSweep(lambda settings: points, cases, "every labelling", ties=False)
    settings, found = replace(PROFILES["quick"], deadline=deadline), {}
    for name, (statement, predicate) in _STATEMENTS.items():
        result = run_check(Claim(name, "", statement, predicate, [sweep]), sweep, settings)
        keys = ("statement", "verdict", "scope", "cases", "witness")
        found[name] = {key: getattr(result, key) for key in keys}
    return found


def check_consequences(stored: Mapping[str, Any]) -> None:
    for name, (_, predicate) in _STATEMENTS.items():
        record = entry(stored, name)
        if entry(record, "witness") is not None:
            check_witness(predicate, record["witness"])
        elif entry(record, "verdict") == "refuted":
            raise CertificateError(f"{name} is refuted, but its witness is missing")
