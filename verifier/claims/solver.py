"""The fast solver equals the definitions, and its certificates pass."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import product

import numpy as np
from hypothesis import strategies as st

from verifier import reference, strategies
from verifier.certificates import certificate_from_json, certificate_to_json, check_certificate
from verifier.claims.labelled import (
    many_label_checks,
    random_with_losses,
    small_points,
    sweep_with_losses,
)
from verifier.core.certificate import Certificate
from verifier.core.errors import CertificateError
from verifier.core.exact import Array, Numbers
from verifier.core.json_object import JsonObject
from verifier.core.json_values import to_json
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.core.sample import Batch, Sample
from verifier.engines.certified import Certified, Covered
from verifier.engines.check import Scope
from verifier.engines.claim import Claim, no_predicate
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import Case, Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.solvers.classification import Classification, isotonic_classification
from verifier.solvers.multiple import multiple_isotonic_regression
from verifier.solvers.regression import Regression, isotonic_regression

_SOURCE = "monocheck's solver"


def _forms(order: Preorder) -> Iterator[Preorder | Array]:
    """The order as edges, and as feature rows: each point's row marks the points under it."""
    yield order
    yield order.leq.T


def _agreement(
    fits: Iterator[tuple[object, Certificate | Sequence[Certificate]]], expected: object
) -> Finding:
    """Each fit comes as (answer, certificate)."""
    for answer, certificate in fits:
        complaint = None
        try:
            check_certificate(certificate)
        except CertificateError as error:
            complaint = str(error)
        if complaint or to_json(answer) != to_json(expected):
            details = {"expected": expected, "received": answer, "certificate_fault": complaint}
            return Finding(False, details=partial(dict, details))
    return Finding(True)


def _each(sample: Batch, compare: Callable[[Sample], Finding]) -> Finding:
    findings = [compare(sample[row]) for row in range(len(sample))]
    return Finding(np.array([finding.holds for finding in findings]), details=findings[0].details)


def probabilities_agree(sample: Batch) -> Finding:
    def compare(one: Sample) -> Finding:
        fit = partial(multiple_isotonic_regression, y=one.y, classes=one.classes)
        fits = ((f.exact_probabilities, f.certificate) for f in map(fit, _forms(one.order)))
        return _agreement(fits, reference.multiple_isotonic_regression(one))

    return _each(sample, compare)


def extremes_agree(sample: Batch, loss: Loss) -> Finding:
    def compare(one: Sample) -> Finding:
        optima = np.array(reference.isotonic_classifications(one, loss))
        expected = (optima.min(0), optima.max(0), reference.total_loss(one, optima[0], loss))
        fits = (isotonic_classification(X, one.y, loss) for X in _forms(one.order))
        return _agreement(
            (((f.least, f.greatest, f.total_loss), f.certificate) for f in fits), expected
        )

    return _each(sample, compare)


def regressions_agree(
    rows: tuple[tuple[int, ...], ...], targets: tuple[Fraction, ...], weights: tuple[int, ...]
) -> Finding:
    order = Preorder.from_features(rows)
    fits = (isotonic_regression(X, targets, weights) for X in (rows, order))
    expected = reference.isotonic_regression(order, targets, weights)
    return _agreement(((fit.exact, fit.certificate) for fit in fits), expected)


def _tables(features: int) -> st.SearchStrategy[Case]:
    scales = st.sampled_from([1, 1, 1, 2**31, 2**62])
    numbers = st.builds(
        lambda a, scale, b: a * scale + b, st.integers(0, 3), scales, st.integers(0, 3)
    )
    targets = st.builds(lambda top, low: Fraction(top - 2, low), numbers, st.integers(1, 3))
    row = st.tuples(st.tuples(*[st.integers(0, 2)] * features), targets, numbers.map((1).__add__))
    names = ("rows", "targets", "weights")
    return st.lists(row, min_size=1, max_size=7).map(
        lambda table: dict(zip(names, zip(*table, strict=True), strict=True))
    )


def _small_tables(settings: Settings) -> Scope[Case]:
    most = 3 + settings.grid_level

    def cases() -> Iterator[Case]:
        for size in range(1, most + 1):
            chain = tuple((at,) for at in range(size))
            plane = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0))[:size]
            lists = product((0, 2, 3), repeat=size)
            # All bits set, so that sums carry from limb to limb.
            for targets, rows, scale in product(lists, (chain, plane), (1, 2**93 - 1)):
                exact = tuple(Fraction(scale * target) for target in targets)
                yield {"rows": rows, "targets": exact, "weights": tuple(range(1, size + 1))}

    return Scope(
        f"a chain and a grid of up to {most} weighted rows; all targets in 0, 2, 3, and "
        "those times 2^93 - 1",
        cases,
    )


# A fixed table, given by formulas so that every release can rebuild it.
_ROWS = [[at * 7 % 5, at * 3 % 4, at * at % 3] for at in range(24)]
_LABELS = [1 + (sum(row) + at * 5 % 7) // 5 for at, row in enumerate(_ROWS)]
_SCOPE = "that table, against every monotone vector"
_ANSWER_FIELDS = {
    *("blocks", "sums", "masses", "flow"),
    *("least", "greatest", "total_loss", "least_flow", "greatest_flow"),
}


def _certified(
    name: str, solve: Callable[[Numbers, Numbers], Regression | Classification], what: str
) -> Claim:
    def find(settings: Settings | None = None) -> JsonObject:
        return certificate_to_json(solve(_ROWS, _LABELS).certificate)

    def confirm(document: JsonObject) -> Covered:
        certificate = certificate_from_json(document)
        stored = certificate_to_json(certificate)
        own = find()
        if any(stored.get(key) != own[key] for key in own.keys() - _ANSWER_FIELDS):
            raise CertificateError("the certificate is for another problem")
        check_certificate(certificate)
        return Covered(1, _SCOPE)

    return Claim(
        f"solver.{name}.certificate",
        _SOURCE,
        f"On a fixed table of {len(_ROWS)} rows, the certificate holds {what}.",
        no_predicate,
        [Certified(lambda settings: _SCOPE, find, confirm)],
    )


_AGREES = "From edges and from feature rows alike, and with a certificate that passes,"
CLAIMS = [
    Claim(
        "solver.regression",
        _SOURCE,
        f"{_AGREES} isotonic_regression gives the least-squares monotone fit.",
        regressions_agree,
        [
            Listed(_small_tables),
            Random(
                st.integers(1, 3).flatmap(cache(_tables)),
                "up to 7 rows of 1 to 3 features, with ties, weights and values past 2^63",
            ),
        ],
    ),
    _certified("regression", isotonic_regression, "the isotonic regression"),
    Claim(
        "solver.multiple-regression",
        _SOURCE,
        f"{_AGREES} multiple_isotonic_regression gives the estimates (13).",
        probabilities_agree,
        many_label_checks(points=small_points),
    ),
    Claim(
        "solver.classification",
        _SOURCE,
        f"{_AGREES} isotonic_classification gives the least and the greatest optimum.",
        extremes_agree,
        [
            sweep_with_losses(
                lambda: [Loss.absolute(3), Loss.zero_one(3)], "absolute and 0-1 loss", small_points
            ),
            random_with_losses(
                lambda **size: (
                    strategies.convex_losses(**size) | strategies.v_shaped_losses(**size)
                ),
                "a convex or a V-shaped loss",
            ),
        ],
    ),
    _certified("classification", isotonic_classification, "the least and the greatest optimum"),
]
