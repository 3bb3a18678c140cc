from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import (
    CertificateError,
    Loss,
    Poset,
    Preorder,
    check_certificate,
    isotonic_classification,
    isotonic_regression,
    reference,
    strategies,
)
from verifier.certificates import certificate_from_json, certificate_to_json
from verifier.certificates.dominance import Dominance
from verifier.core.certificate import Flow
from verifier.core.columns import Features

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


def test_certificates_survive_json(chain):
    for fit in (
        isotonic_regression(chain, [1e300, 0.1], [3, 2**70]),
        isotonic_classification(chain, [3, 1], "zero-one", [0.5, 2]),
    ):
        document = certificate_to_json(fit.certificate)
        check_certificate(certificate_from_json(document))
        assert certificate_to_json(certificate_from_json(document)) == document
