import copy
import json
import pickle
from fractions import Fraction as F
from itertools import pairwise, product
from math import prod

import numpy as np
import pytest
import sympy
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from verifier import CertificateError, InputError, check_erm
from verifier.certificates.erm import RisingSum, least_total_rise
from verifier.certificates.muirhead import check_transport, signed_weights
from verifier.claims.learning.base_learners import cautious_learner, relapsing_learner
from verifier.claims.learning.wrapper import RARE_LABEL, curve_behaves
from verifier.core.counts import count_vectors, orderings, weight_by_key
from verifier.estimators import MonotoneLearner
from verifier.learning import ERM, wrapper
from verifier.learning.constants import Constants, block_sizes
from verifier.learning.learners import expected_risk
from verifier.learning.wrapper_risks import (
    base_loss,
    regularised_loss,
    switch_chance,
    wrapped_curve,
)
from verifier.results.typed import decode


def test_reference_values():
    assert [regularised_loss((F(3, 4), F(1, 4)), n) for n in (1, 4)] == [F(7, 16), F(95, 256)]
    chance = switch_chance((0, 1, 0), (0, 0, 1), (1, 3, 6), 4, 0, 2)
    kept, taken = (regularised_loss((right, 1 - right), 4) for right in (F(7, 10), F(2, 5)))
    assert kept + chance * (taken - kept) == F(11567, 25000)
    assert regularised_loss((F(7, 10), F(3, 10)), 1) == F(23, 50)


@pytest.mark.parametrize(
    ("constants", "size"),
    [
        (Constants(2, sharp=False), 597),
        (Constants(3, sharp=False), 38_229),
        (Constants(2), 149),
        (Constants(3), 149),
    ],
)
def test_the_first_size_at_which_u_can_switch(constants, size):
    block = next(4**t for t in range(9) if constants.margin(4**t) <= constants.alpha * 4**t)
    assert (block_sizes(size)[-1], block_sizes(size - 1)[-1]) == (block, block // 4)


@pytest.mark.parametrize("masses", [(2,), (1, 0, 3), (1, 2, 3, 4)])
def test_weights_by_key_equal_a_plain_sum(masses):
    expected = {}
    for counts in count_vectors(5, len(masses)).tolist():
        weight = orderings(counts) * prod(map(pow, masses, counts, strict=True))
        expected[counts[0] % 2] = expected.get(counts[0] % 2, 0) + weight
    found = weight_by_key(masses, 5, lambda counts: counts[:, 0] % 2)
    assert found == {key: weight for key, weight in expected.items() if weight}


@pytest.mark.parametrize("classes", [2, 3])
def test_the_exact_curve_of_m_equals_running_m_on_every_sample(monkeypatch, classes):
    """Blocks of 1, 2, 1 and 1 examples, and a margin of 1, so that U switches twice."""
    blocks, masses = [1, 2, 1, 1], (2, 3, 1)
    for module in ("wrapper", "wrapper_risks"):
        monkeypatch.setattr(f"verifier.learning.{module}.block_sizes", lambda size: blocks)
    monkeypatch.setattr(Constants, "margin", lambda self, size: min(1, size - 1))
    monkeypatch.setattr(Constants, "eta", lambda self, size: sympy.Rational(1, 2))
    learner, labels = cautious_learner(classes), np.array([0, classes - 1, classes - 2])

    def base(X, y):
        seen = learner.added((0, 0, 0), np.bincount(X, minlength=3).tolist())
        return ((labels - learner.offsets(seen)) % classes).take

    total = 0
    for sample in map(np.array, product(range(3), repeat=sum(blocks))):
        output = wrapper.monotone(base, sample, labels[sample], Constants(classes))
        offsets = (labels - output.hypothesis(np.arange(3))) % classes
        right = sum(
            output.shifts[at] * F(mass, 6) for at, mass in zip(offsets, masses, strict=True)
        )
        total += prod(F(masses[atom], 6) for atom in sample) * (1 - right)
    steps = wrapped_curve(learner, masses, classes, Constants(classes).margin, sum(blocks))
    assert steps[-1].loss == total
    assert steps[-2].switch_chance > 0


def test_the_base_learner_rises_and_u_really_switches():
    early, late = (base_loss(cautious_learner(2), RARE_LABEL, size) for size in (10, 149))
    assert late > early + F(1, 4)
    steps = wrapped_curve(cautious_learner(2), RARE_LABEL, 2, Constants(2).margin, 149)
    assert steps[-1].switch_chance > F(1, 10)
    assert all(a.loss >= b.loss for a, b in pairwise(steps))


def test_the_relapsing_learner_rises_and_then_goes_to_zero():
    losses = [base_loss(relapsing_learner(2), (1, 1), size) for size in (1, 5, 21, 341)]
    assert losses[:2] == [F(1, 4), F(7, 64)]
    assert losses[2] > F(2, 5)
    assert losses[3] < F(1, 10**50)


@pytest.mark.parametrize(
    ("masses", "size", "sharper", "papers"),
    [
        ((1, 1), 2_388, 0, 0),
        ((1, 1), 2_389, 1, 0),
        ((1, 1), 9_557, 1, 1),
        ((1, 9), 2_389, 0, 0),
        (RARE_LABEL, 149, 0, 0),
    ],
)
def test_a_curve_counts_only_if_its_bound_says_something(masses, size, sharper, papers):
    finding = curve_behaves(masses, 2, size)
    assert finding.holds
    assert finding.applies == bool(sharper)
    assert biting(finding.tallies) == [sharper, papers]


def biting(figures):
    """With the sharper constants, and with the paper's."""
    key = "cases_where_the_bound_says_something, {} constants"
    return [figures[key.format(name)] for name in ("sharper", "paper's")]


@pytest.mark.parametrize(
    "name",
    [
        *("theorem-1.2", "proposition-1", "proposition-2", "proposition-3.1", "proposition-4.1"),
        *("lemma-2.5", "lemma-2.6", "lemma-2.7", "claim-1", "claim-2", "remark-2.4"),
    ],
)
def test_each_bound_says_something_with_both_constants(quick_run, name):
    for result in (r for r in quick_run[1] if r["id"] == f"learning.{name}"):
        if result["method"] in ("exhaustive", "chosen", "random"):
            sharper, papers = biting(result["values"])
            assert result["cases"] == sharper
            assert papers >= (1 if result["method"] == "random" else 3)


def test_chosen_cases_are_only_sampled(quick_run):
    verdicts = {r["id"]: r["verdict"] for r in quick_run[1] if r["method"] == "chosen"}
    assert set(verdicts.values()) == {"sampled", "refuted"}
    for name in ("theorem-1.2", "proposition-1", "corollary-1.3", "corollary-1.4"):
        assert verdicts[f"learning.{name}"] == "sampled"


@pytest.mark.parametrize(("classes", "size"), [(2, 4), (3, 3), (4, 2)])
def test_the_muirhead_weights_are_those_of_the_polynomial(classes, size):
    q, learner = sympy.symbols(f"q:{classes}"), ERM(1 - np.eye(classes, dtype=int)).by_definition()
    before, after = (expected_risk(learner.table(n, range(classes)), q) for n in (size, size + 1))
    by_partition = {}
    for powers, value in sympy.Poly(before * sum(q) - after, *q).terms():
        key = tuple(sorted(powers, reverse=True))
        by_partition[key] = by_partition.get(key, 0) + value * sympy.lcm(range(1, classes + 1))
    assert by_partition == {key: w for key, w in signed_weights(classes, size).items() if w}


def test_forged_transports_are_rejected():
    weights = {(3, 0): 1, (2, 1): -1}
    check_transport(weights, [0, 1])
    for table, moves in ((weights, []), (weights, [0, -1]), ({(3, 0): -1, (2, 1): 1}, [1, 0])):
        with pytest.raises(CertificateError):
            check_transport(table, moves)


def test_a_shortened_muirhead_certificate_fails(quick_run, monocheck, tmp_path):
    document = json.loads((quick_run[0] / "reports/latest/results.json").read_bytes())
    document["results"] = [
        r for r in quick_run[1] if r["id"] == "learning.lemma-4.2" and r.get("certificate")
    ]
    document = copy.deepcopy(document)
    document["results"][0]["certificate"]["moves"]["3"].pop()
    (tmp_path / "short.json").write_text(json.dumps(document))
    assert monocheck("recheck", "short.json").code == 1


def test_checks_of_u_and_m_report_real_switches(quick_run):
    names = ("lemma-2.5", "lemma-2.6", "lemma-2.7", "proposition-1", "proposition-2", "theorem-1.2")
    for result in (r for r in quick_run[1] if r["id"].removeprefix("learning.") in names):
        if result["verdict"] == "proved":
            continue
        counts = [
            n for key, n in result["values"].items() if key.startswith("cases_where_a_switch")
        ]
        assert len(counts) == 2
        assert counts[0] > 0 or result["method"] == "random"


def test_the_three_monotone_classifiers_have_no_monotone_erm(monocheck, tmp_path):
    done = monocheck("erm", "--hypotheses", "00,01,11", "--sizes", "1:3", "--json")
    assert done.code == 1
    assert least_total_rise(decode(done.results[0]["certificate"], RisingSum)) > 0
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    document = json.loads(done.out)
    document["results"][0]["values"]["sizes"] = [1, 2]
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert monocheck("recheck", "edited.json").code == 1


def test_the_two_constants_have_one(monocheck, tmp_path):
    done = monocheck("erm", "--hypotheses", "00,11", "--sizes", "0:5", "--json")
    assert (done.code, done.results[0]["verdict"]) == (0, "proved")
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    for place, chances in ((0, ["1", "0"]), (1, ["1/2", "1/2"])):
        document = json.loads(done.out)
        document["results"][0]["certificate"]["rule"][place]["chances"] = chances
        (tmp_path / "edited.json").write_text(json.dumps(document))
        assert monocheck("recheck", "edited.json").code == 1


def test_the_outside_certificate(shared, monocheck, tmp_path):
    path = shared / "data/no_monotone_erm.json"
    document = json.loads(path.read_bytes())
    assert monocheck("recheck", path).code == 0
    assert float(least_total_rise(decode(document, RisingSum))) == pytest.approx(2.2e-5, rel=0.05)
    document["terms"][0]["weight"] = str(100 * F(document["terms"][0]["weight"]))
    (tmp_path / "heavy.json").write_text(json.dumps(document))
    assert monocheck("recheck", "heavy.json").code == 1


def test_running_out_of_time_is_undecided():
    assert check_erm(["00", "01", "11"], 1, 3, time_limit=1e-6).verdict == "undecided"


@pytest.mark.parametrize(
    ("hypotheses", "sizes", "phrase"),
    [
        ("00,2", "1:3", "0s and 1s"),
        ("00,1", "1:3", "one length"),
        ("0,1", "3:1", "at least 4"),
        ("00,01,11", "0:999", "count vectors"),
        ("0,1", "3", "FROM:TO"),
    ],
)
def test_bad_questions(monocheck, hypotheses, sizes, phrase):
    assert monocheck("erm", "--hypotheses", hypotheses, "--sizes", sizes).is_refusal(phrase)


def test_the_estimator_learns_from_sorted_rows_and_survives_tiny_samples():
    X = np.linspace(-1, 1, 2400)[:, None]
    y, model = (
        np.where(X[:, 0] > 0, "yes", "no"),
        MonotoneLearner(LogisticRegression(), ["no", "yes"]),
    )
    fits = [clone(model).set_params(random_state=seed).fit(X, y) for seed in range(9)]
    assert np.median([fit.score(X, y) for fit in fits]) > 0.85
    assert (pickle.loads(pickle.dumps(fits[0])).predict(X) == fits[0].predict(X)).all()
    guesses = {
        clone(model).set_params(random_state=seed).fit(X[:1], y[:1]).predict(X)[0]
        for seed in range(30)
    }
    assert guesses == {"no", "yes"}
    with pytest.raises(InputError, match="not among"):
        model.fit(X[:1], ["maybe"])
