import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import (
    CertificateError,
    Distribution,
    InputError,
    Loss,
    Poset,
    Preorder,
    Sample,
    check_certificate,
    isotonic_classification,
    isotonic_regression,
    reference,
    strategies,
)
from verifier.certificates import certificate_from_json, certificate_to_json, dominance
from verifier.certificates.dominance import Dominance
from verifier.core.certificate import Flow, RegressionCertificate
from verifier.core.columns import Features
from verifier.core.distribution import Conditionals
from verifier.core.json_values import from_json, to_json
from verifier.core.sample import Batch

NO_FLOW = Flow.joined([])


def flow(*arcs):
    return Flow(*np.array(arcs).T)


@pytest.fixture(params=[[1, 2], Poset.chain(2)], ids=["features", "edges"])
def chain(request):
    return request.param


def forged(X, y, blocks, sums, masses, arcs):
    fields = {"blocks": blocks, "sums": sums, "masses": masses}
    arrays = {name: np.array(value) for name, value in fields.items()}
    return replace(isotonic_regression(X, y).certificate, **arrays, flow=arcs)


@pytest.mark.parametrize(
    ("y", "forgery", "complaint"),
    [
        ([2, 0], ([0, 1], [2, 0], [1, 1], NO_FLOW), "not monotone"),
        ([0, 2], ([0, 0], [2], [2], flow((1, 0, 2))), "not in the order"),
        ([0, 2], ([0, 0], [2], [2], flow((0, 1, -2))), "negative amount"),
        ([0, 2], ([0, 0], [2], [2], NO_FLOW), "does not cancel"),
        ([1, 1], ([0, 1], [0, 2], [1, 1], flow((0, 1, 1))), "leaves a block"),
        ([2, 0], ([0, 0], [0], [0], NO_FLOW), "no positive mass"),
        ([2, 0], ([0, -1], [2], [2], flow((0, 1, 2))), "out of range"),
    ],
)
def test_forged_regressions_are_rejected(chain, y, forgery, complaint):
    with pytest.raises(CertificateError, match=complaint):
        check_certificate(forged(chain, y, *forgery))


@given(strategies.labelled_samples(max_size=4, min_classes=3, max_classes=3), st.booleans())
def test_no_other_labelling_passes_as_least_or_greatest(sample, convex):
    loss = Loss.absolute(3) if convex else Loss.zero_one(3)
    proof = isotonic_classification(sample.order, sample.labels, loss).certificate
    for vector in reference.monotone_vectors(sample.order, 3) - 1:
        for side in ("least", "greatest"):
            if (vector != getattr(proof, side)).any():
                with pytest.raises(CertificateError):
                    check_certificate(replace(proof, **{side: vector}))


def test_a_labelling_that_is_not_monotone_is_rejected(chain):
    proof = isotonic_classification(chain, [2, 1]).certificate
    labels = {"least": proof.labels, "greatest": proof.labels, "total_loss": 0}
    with pytest.raises(CertificateError, match="not monotone"):
        check_certificate(replace(proof, **labels, least_flow=NO_FLOW, greatest_flow=NO_FLOW))


@pytest.mark.parametrize("features", [1, 2, 5])
def test_one_fall_among_thousands_of_rows_is_found(features):
    rng = np.random.default_rng(features)
    X = rng.integers(0, 10**6, (9000, features))
    values = np.argsort(np.argsort(X.sum(axis=1), kind="stable")) // 2 * 2
    assert Dominance(Features.read(X)).is_monotone(X.sum(axis=1))
    for row in rng.integers(0, len(X), 10):
        nudged = Features.read(np.vstack([X, X[row] + np.eye(features, dtype=int)[0]]))
        assert not Dominance(nudged).is_monotone(np.append(values, values[row] - 1))


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 2, st.integers(0, 6)), min_size=1, max_size=6))
def test_the_planar_test_equals_the_definition(rows):
    X, values = np.array(rows)[:, :2], np.array(rows)[:, 2]
    expected = Preorder.from_features(X).is_monotone(values)
    assert Dominance(Features.read(X)).is_monotone(values) == expected


@given(st.lists(st.tuples(*[st.integers(0, 9)] * 3, st.integers(0, 6)), min_size=1, max_size=9))
def test_the_test_in_space_equals_the_definition(rows):
    X, values = np.array(rows)[:, :3], np.array(rows)[:, 3]
    expected = Preorder.from_features(X).is_monotone(values)
    with pytest.MonkeyPatch.context() as patch:  # so that few rows are split and rounded too
        patch.setattr(dominance, "_COLUMNS_AT_ONCE", 3)
        patch.setattr(dominance, "_ROUNDED_VALUES", 2)
        assert Dominance(Features.read(X)).is_monotone(values) == expected


def test_certificates_survive_json(chain):
    for fit in (
        isotonic_regression(chain, [1e300, 0.1], [3, 2**70]),
        isotonic_classification(chain, [3, 1], "zero-one", [0.5, 2]),
    ):
        document = certificate_to_json(fit.certificate)
        check_certificate(certificate_from_json(document))
        assert certificate_to_json(certificate_from_json(document)) == document


HUGE = "9" * 5_000
ODD_VALUES = [
    *(None, True, -1, 0, 1, 2, 0.5, 1e308, float("nan"), 10**8, 2**63, -(2**70)),
    *("", "x", "\ud800", "1/0", "1/2", "1e3999", HUGE, f"-1/{HUGE}", f"{HUGE}/1"),
    *([], [[]], [[], []], ["1"], [["1"]], {}, {"\ud800": 1}, {"columns": []}, {"columns": [[]]}),
]


def edits(value):
    """Every JSON value that is one edit away, at any depth."""
    yield from ODD_VALUES
    yield [value]
    if isinstance(value, dict):
        for key, item in value.items():
            yield {other: value[other] for other in value if other != key}
            yield from ({**value, key: edited} for edited in edits(item))
    elif isinstance(value, list):
        yield value[::-1]
        yield value + value[-1:]
        yield [[item] for item in value]
        yield [value] * len(value)
        for at, item in enumerate(value):
            yield value[:at] + value[at + 1 :]
            yield from ([*value[:at], edited, *value[at + 1 :]] for edited in edits(item))
    elif str(value).removeprefix("-").isdecimal():
        yield from (str(near) for near in (int(value) - 1, int(value) + 1, -int(value)))


def honest_document(kind, form, seed):
    rng = random.Random(seed)
    size = rng.randint(3, 4)
    rows = [[rng.randint(0, 2), rng.randint(0, 1)] for _ in range(size)]
    X = Preorder.from_features(rows) if form == "order" else rows
    y = [rng.randint(1, 3) for _ in rows]
    weights = [rng.choice([1, 2, 0.5]) for _ in rows]
    if kind == "regression":
        return certificate_to_json(isotonic_regression(X, y, weights).certificate)
    loss = rng.choice([Loss.absolute(3), Loss.zero_one(3)])
    return certificate_to_json(isotonic_classification(X, y, loss, weights).certificate)


def order_of(points):
    if isinstance(points, Preorder):
        return points
    return Preorder.from_features(np.column_stack(points.columns))


def is_true_regression(proof):
    scale = proof.targets.denominator
    means = map(Fraction, proof.sums.tolist(), proof.masses.tolist(), strict=True)
    fit = np.array(list(means))[proof.blocks] / scale
    order = order_of(proof.points)
    weights = np.array(proof.weights.fractions())
    if weights.min() < 0 or not order.is_monotone(fit):
        return False
    # A row of no weight is free to take any value that keeps the fit monotone.
    rows = np.flatnonzero(weights)
    if len(rows) == 0:
        return True
    targets = np.array(proof.targets.fractions())
    best = reference.isotonic_regression(order.restricted(rows), targets[rows], weights[rows])
    return fit[rows].tolist() == best


def is_true_classification(proof):
    classes = proof.classes.fractions()
    vectors = reference.monotone_vectors(order_of(proof.points), len(classes)) - 1
    totals = np.array(proof.costs.fractions())[proof.labels, vectors] @ proof.weights.fractions()
    optima = vectors[totals == totals.min()]
    return (
        classes == sorted(set(classes))
        and proof.total_loss == totals.min()
        and proof.least.tolist() == optima.min(axis=0).tolist()
        and proof.greatest.tolist() == optima.max(axis=0).tolist()
    )


def passes(document):
    """Whether it is read and checked. If it is, brute force must agree with it."""
    try:
        proof = certificate_from_json(document)
        check_certificate(proof)
    except InputError, CertificateError:
        return False
    if isinstance(proof, RegressionCertificate):
        assert is_true_regression(proof), document
    else:
        assert is_true_classification(proof), document
    return True


@pytest.mark.parametrize("kind", ["regression", "classification"])
@pytest.mark.parametrize("form", ["order", "columns"])
def test_an_edited_certificate_is_refused_or_still_true(kind, form):
    document = honest_document(kind, form, seed=1)
    assert passes(document)
    assert {passes(edited) for edited in edits(document)} == {True, False}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("classes", {"numerators": [["1", "2", "3"]] * 3, "denominator": "1"}),
        ("weights", {"numerators": ["1", "1", "1"], "denominator": "-1"}),
        ("costs", {"numerators": [["0", "1"], ["1"]], "denominator": "1"}),
        ("least", None),
        ("least_flow", {"lower": [], "upper": []}),
    ],
)
def test_a_malformed_certificate_is_an_input_error(field, value):
    document = honest_document("classification", "order", seed=1)
    with pytest.raises(InputError):
        certificate_from_json({**document, field: value})


def test_an_order_of_the_wrong_size_is_refused_before_it_is_laid_out():
    document = honest_document("regression", "order", seed=1)
    proof = certificate_from_json({**document, "points": {"points": 10**8, "edges": []}})
    with pytest.raises(CertificateError, match="differ in length"):
        check_certificate(proof)
    assert "tie_groups" not in vars(proof.points)


def test_whole_numbers_may_be_spelt_in_any_way_and_unknown_fields_are_ignored():
    document = certificate_to_json(isotonic_regression([1, 2, 3], [2, 4, 6]).certificate)
    targets = {"numerators": [2, 4.0, "12/2"], "denominator": 1, "unit": "metres"}
    respelt = {**document, "targets": targets, "note": None}
    assert certificate_to_json(certificate_from_json(respelt)) == document


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (3, int),
        (((Fraction(1, 2), Fraction(3)),), tuple[tuple[Fraction, ...], ...]),
        (Preorder(3, [(0, 1), (1, 2)]), Preorder),
        (Sample(Poset.chain(2), [2, 1]), Batch),
        (Conditionals(Poset.chain(2), [[1, 0], ["1/2", "1/2"]]), Conditionals),
        (Loss.absolute(2), Loss),
        (Distribution(["1/4", "3/4"]), Distribution),
    ],
)
def test_malformed_core_values_raise_only_input_errors(value, kind):
    for edited in edits(to_json(value)):
        with suppress(InputError):
            from_json(edited, kind)
