"""A certificate passes only for the model and the statement that it proves."""

import copy
import json

import numpy as np
import pytest
from conftest import rechecked
from hypothesis import given, settings
from hypothesis import strategies as st
from test_audit_faults import lightgbm_text

from verifier import CertificateError, audit_model
from verifier.audit import Domain, check_proof
from verifier.audit.certificate.checking import check_certificate
from verifier.audit.certificate.document import (
    CLOSED,
    AuditCertificate,
    StepProof,
    SumProof,
    model_hash,
)
from verifier.audit.opening import Audit, Request
from verifier.audit.readers.options import ModelOptions

# Each tree falls for some y, where the other makes up for it.
BALANCED = [("y", 0, ("x", 1, 0, -1), ("x", 1, 0, 2)), ("y", 0, ("x", 1, 0, 2), ("x", 1, 0, -1))]


@pytest.fixture
def proof(tmp_path):
    file = tmp_path / "model.txt"
    file.write_text(lightgbm_text(*BALANCED))
    (result,) = audit_model(file, "x")
    return json.loads(json.dumps(vars(result)))


def test_the_checker_needs_no_search(proof, monkeypatch):
    monkeypatch.delattr("verifier.audit.recheck.aim.greatest_fall")
    assert proof["certificate"]["sums"] == [
        {"uses": 4, "steps": [{"after": 1.0, "cases": [0, CLOSED, CLOSED]}]}
    ]
    assert rechecked(proof).verdict == "proved"
    check_proof(proof, proof["values"]["model_file"])


def with_step(**changes):
    return {"sums": [{"uses": 4, "steps": [{"after": 1.0, "cases": [0, -1, -1], **changes}]}]}


@pytest.mark.parametrize(
    "changes",
    [
        {"model_sha256": "0"},
        {"feature": "y"},
        {"direction": "decreasing"},
        {"combinations": 6},
        {"combinations": 6, "sums": []},
        {"sums": []},
        {"sums": [{"uses": 4, "steps": []}]},
        {"sums": [with_step()["sums"][0] | {"uses": 3}]},
        with_step(after=0.5),
        *(
            with_step(cases=cases)
            for cases in ([], [-1], [0, -1], [0, -1, -1, -1], [1, -1, -1], [99, -1, -1], [-2])
        ),
        with_step(cases=[0, 0, -1, -1, -1]),
        with_step(cases=[0, 1, -1, -1, -1]),
    ],
    ids=str,
)
def test_a_tampered_certificate_fails(proof, changes):
    assert rechecked(proof | {"certificate": proof["certificate"] | changes}).verdict == "refuted"


def test_another_model_fails_even_under_its_own_hash(proof, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text(lightgbm_text(BALANCED[0], ("y", 0, ("x", 1, 0, 0.5), ("x", 1, 0, -1))))
    with pytest.raises(CertificateError, match="another model"):
        check_proof(proof, other)
    values = audit_model(other, "x")[0].values
    forged = copy.deepcopy(proof)
    forged["values"] |= {name: values[name] for name in ("model_file", "sha256")}
    forged["certificate"]["model_sha256"] = values["sha256"]
    assert "the sum may fall" in rechecked(forged).scope


def test_a_narrow_proof_does_not_pass_for_a_wide_one(tmp_path):
    file = tmp_path / "model.txt"
    file.write_text(lightgbm_text(("y", 0, ("x", 1, 0, 1), ("x", 1, 0, -1))))
    (result,) = audit_model(file, "x", domain={"y": Domain(high=0, missing=False)})
    check_proof(result, file)
    for wider in ({"high": 0}, {"missing": False}):
        values = result.values | {"domains": [{"feature": "y", **wider}]}
        with pytest.raises(CertificateError, match="may fall"):
            check_proof(vars(result) | {"values": values}, file)
    with pytest.raises(CertificateError, match="shows only"):
        check_proof(vars(result) | {"scope": "everywhere"}, file)


def test_trees_count_as_one_only_if_they_have_the_same_splits(tmp_path):
    file = tmp_path / "model.txt"
    file.write_text(lightgbm_text(("x", 1, 0, 1), ("x", 2, 1, 0)))
    problem = Audit.open(file, Request(ModelOptions(), "x", None, 0)).problem
    problem.ensemble.twins = [range(2), range(2)]
    sums = [SumProof(2, [StepProof(2.0, [CLOSED])])]
    certificate = AuditCertificate(model_hash(problem), "x", "increasing", sums)
    with pytest.raises(CertificateError, match="should share their splits"):
        check_certificate(*problem.aims(0, 1), certificate)


TREES = st.recursive(
    st.integers(-2, 2),
    lambda part: st.tuples(st.sampled_from("xy"), st.integers(0, 2), part, part),
    max_leaves=5,
).filter(lambda tree: isinstance(tree, tuple))


@settings(max_examples=80)
@given(st.lists(TREES, min_size=1, max_size=3), st.data())
def test_no_certificate_passes_for_a_model_that_falls(tmp_path_factory, trees, data):
    """The forger splits every step on every test of y, which proves whatever is true."""
    file = tmp_path_factory.getbasetemp() / "drawn.txt"
    file.write_text(lightgbm_text(*trees))
    problem = Audit.open(file, Request(ModelOptions(), "x", None, 0)).problem
    ensemble = problem.ensemble
    grid = np.array([(x, y) for y in (0, 1, 2, 3, np.nan) for x in range(4)], float)
    is_monotone = (np.diff(ensemble.scores(grid).reshape(5, 4)) >= 0).all()

    on_y = {ensemble.threshold[node]: int(node) for node in np.flatnonzero(ensemble.feature == 1)}
    cases = [part for at in sorted(on_y) for part in (on_y[at], CLOSED)] + [CLOSED]
    thresholds = sorted(set(ensemble.threshold[ensemble.feature == 0].tolist()))
    kept = thresholds if is_monotone else data.draw(st.permutations(thresholds))[:2]
    steps = [StepProof(after, cases) for after in kept]
    sums = [SumProof(int((ensemble.feature == 0).sum()), steps)]
    certificate = AuditCertificate(model_hash(problem), "x", "increasing", sums)
    (aim,) = problem.aims(0, 1)
    if is_monotone:
        check_certificate(aim, certificate)
    else:
        with pytest.raises(CertificateError, match="may fall"):
            check_certificate(aim, certificate)
