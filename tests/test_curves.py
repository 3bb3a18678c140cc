import json
import math
import random
from fractions import Fraction as F

import pytest
from conftest import ROOT, rechecked
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from verifier import InputError, find_rising_curve, learning_curve, strategies
from verifier.learning import ERM, Mixture, erm_curve
from verifier.learning.binomial_walk import BinomialWalk
from verifier.learning.learners import TIE_RULES
from verifier.learning.problem import Problem

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(
    ("name", "last", "risks", "rises"),
    [
        ("two_shifts", 5, ["1/2", "3/8", "3/8", "21/64", "21/64", "309/1024"], []),
        ("three_shifts", 4, ["2/3", "11/18", "11/18", "193/324", "95/162"], []),
        ("rising_squared", 40, ["818091819/1000000000000", 0.000825864], list(range(1, 40))),
        ("rising_absolute", 40, ["891/1000", "8829/10000"], [11, 22, 33]),
        ("rising_ridge", 40, ["167892817/408040000", 0.438216], list(range(1, 22))),
        ("rising_neighbour", 9, ["9/50", "423/2000"], [1, 2]),
    ],
)
def test_published_values(monocheck, name, last, risks, rises):
    done = monocheck("curve", EXAMPLES / f"{name}.toml", "--up-to", last, "--json")
    values = done.results[0]["values"]
    assert (done.code, values["rises_at"]) == (int(bool(rises)), rises)
    for found, expected in zip(values["risks"].values(), risks, strict=False):
        assert (found if isinstance(expected, str) else float(f"{float(F(found)):.6g}")) == expected
    assert monocheck("recheck", "reports/latest/results.json").code == (0 if rises else 3)


def test_without_its_ridge_the_third_curve_never_rises():
    chances = {(1, 1): "1/100", ("1/10", 1): "99/100"}
    assert learning_curve("least-squares-slope", chances, 40).rises == []


@given(st.integers(1, 5), st.integers(1, 5), st.sampled_from(TIE_RULES), st.data())
def test_the_fast_erm_curve_equals_the_sum_over_all_sequences(atoms, count, ties, data):
    cost = st.integers(-1, 2) | st.sampled_from([F(1, 3), 10**20])
    losses = data.draw(st.lists(st.tuples(*[cost] * atoms), min_size=count, max_size=count))
    chances = data.draw(strategies.finite_distributions(range(atoms), max_decades=1))
    plain, last = ERM(losses, ties).by_definition(), (0, 12, 7, 4, 3, 3)[atoms]
    expected = learning_curve(plain.fit, chances, last, loss=plain.loss, start=0).risks
    assert learning_curve(ERM(losses, ties), chances, last).risks == expected


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 13))), st.integers(0, 3))
def test_a_walk_gives_the_binomial_sums_in_any_order(questions, first):
    walk = BinomialWalk(first, 2)
    for size, end in questions:
        counts = range(min(end, size + 1))
        terms = [math.comb(size, c) * first**c * 2 ** (size - c) for c in counts]
        assert walk.sum_below(size, len(counts)) == sum(terms)


def test_the_end_of_the_longest_curve():
    """With two constants and ties shared, the step from an odd size changes nothing."""
    curve = learning_curve(ERM([[0, 1], [1, 0]]), ["2/3", "1/3"], 20_000, start=19_997)
    first, second, third, fourth = curve.risks.values()
    assert first == second > third == fourth > F(1, 3)


@pytest.mark.parametrize("atoms", [2, 4])
def test_a_curve_does_not_depend_on_its_batches(monkeypatch, atoms):
    erm = ERM([row[:atoms] for row in ([0, 3, 1, 5], [2, 0, 1, 2], [1, 1, 0, 7])])
    chances = [F(1, atoms)] * atoms
    expected = learning_curve(erm.by_definition(), chances, 10).risks
    monkeypatch.setattr(erm_curve, "_CELLS_AT_ONCE", 60)
    assert learning_curve(erm, chances, 10).risks == expected


def test_long_lines_with_few_crossings():
    erm, chances = ERM([[0, 3, 1], [2, 0, 1], [1, 1, 0]]), ["1/2", "3/10", "1/5"]
    assert (
        learning_curve(erm, chances, 16).risks
        == learning_curve(erm.by_definition(), chances, 16).risks
    )


def test_order_is_never_assumed_away():
    def last_label(sample):
        return sample[-1]

    curve = learning_curve(last_label, ["1/4", "3/4"], 4, loss=lambda h, atom: int(h != atom))
    assert set(curve.risks.values()) == {F(3, 8)}
    with pytest.raises(InputError, match="not declared to ignore order"):
        learning_curve(last_label, ["1/4", "3/4"], 40, loss=lambda h, atom: 0)


def test_a_randomised_learner():
    def coin(sample):
        return Mixture([(sample[0], "1/3"), (0, "2/3")])

    assert learning_curve(coin, [0, 1], 2, loss=lambda h, atom: int(h != atom)).risks[1] == F(2, 3)


def test_hidden_randomness_does_not_become_a_witness():
    rng = random.Random(0)
    with pytest.raises(InputError, match="other answers"):
        learning_curve(lambda sample: len(sample) + rng.random(), [1], 3, loss=lambda h, atom: h)


def test_scikit_learn_agrees_with_the_named_rule():
    chances = {((0, 0), 1): "1/10", ((1, 0), 0): "9/20", ((-2, 0), 0): "9/20"}
    named = learning_curve("nearest-neighbour", chances, 3).risks
    assert learning_curve(KNeighborsClassifier(1), chances, 3).risks == named


def test_the_isotonic_classifier_is_erm_over_the_monotone_labellings():
    chances = {(0, 0): "2/5", (0, 1): "1/10", (1, 0): "1/5", (1, 1): "3/10"}
    erm = ERM([[0, 1, 0, 1], [0, 1, 1, 0], [1, 0, 1, 0]], ties="first")
    assert (
        learning_curve("isotonic", chances, 4).risks
        == learning_curve(erm, chances, 4, start=1).risks
    )


def test_monte_carlo_covers_the_exact_curve():
    erm, chances = ERM([[0, 1], [1, 0]]), ["3/4", "1/4"]
    sampled, exact = learning_curve(erm, chances, 6, samples=300), learning_curve(erm, chances, 6)
    assert sampled.result.verdict == "sampled"
    assert all(low <= exact.risks[n] <= high for n, (low, high) in sampled.intervals.items())


def test_a_sampled_rise_is_neither_a_pass_nor_a_refutation(monocheck):
    options = ("--up-to", 12, "--samples", 200, "--run-code")
    assert monocheck("curve", EXAMPLES / "own_learner.toml", *options).code == 3


def test_the_search_finds_shrinks_and_proves():
    found = find_rising_curve("least-squares-slope", [(1, 1), ("1/10", 1)], 3)
    assert max(F(p).denominator for p in found.witness["distribution"]) < 1000
    assert rechecked(found)
    assert find_rising_curve(ERM([[0, 1], [1, 0]]), [0, 1], 4).verdict == "proved"


def test_thousands_of_digits_survive_a_recheck(monocheck, tmp_path):
    text = (EXAMPLES / "two_shifts.toml").read_text().replace("uniform", "first")
    text = text.replace("3/4", "0.750000000001").replace("1/4", "0.249999999999")
    (tmp_path / "p.toml").write_text(text)
    done = monocheck("curve", "p.toml", "--start", 400, "--up-to", 402, "--json")
    assert len(done.results[0]["witness"]["risk"]) > 9000
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    document = json.loads(done.out)
    document["results"][0]["witness"]["n"] += 2
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert monocheck("recheck", "edited.json").code == 1


def test_a_stored_witness_cannot_run_code():
    document = {"atoms": [{"x": 0, "y": 0, "probability": 1}], "learner": {"name": "python"}}
    with pytest.raises(InputError, match="--run-code"):
        Problem.from_document(document)


@pytest.mark.parametrize(
    ("name", "edit", "last", "phrase"),
    [
        ("two_shifts", ("3/4", "2/3"), 5, "add up to 11/12"),
        ("two_shifts", ("[1, 0]]", "[1]]"), 5, "one loss for each atom"),
        ("two_shifts", ("ties", "tie"), 5, "unexpected keyword argument 'tie'"),
        ("two_shifts", ('"erm"', '"svm"'), 5, "the field 'x'"),
        ("two_shifts", ("[learner]", "[learner"), 5, "not valid TOML"),
        ("three_shifts", ("", ""), 100_000, "past the limit"),
        ("rising_neighbour", ("", ""), 500, "--samples"),
        ("rising_neighbour", ("nearest-neighbour", "svm"), 5, "unknown learner"),
        (
            "rising_neighbour",
            ('"nearest-neighbour"', '"scikit-learn"\nestimator = "os.system"'),
            3,
            "public class",
        ),
        ("own_learner", ("", ""), 5, "--run-code"),
    ],
)
def test_bad_problems(monocheck, tmp_path, name, edit, last, phrase):
    (tmp_path / "p.toml").write_text((EXAMPLES / f"{name}.toml").read_text().replace(*edit))
    assert monocheck("curve", "p.toml", "--up-to", last).is_refusal(phrase)


@given(strategies.hypothesis_classes(), strategies.finite_distributions("abc"))
def test_the_strategies_build_valid_values(hypotheses, chances):
    assert len(set(hypotheses)) == len(hypotheses) > 0
    assert len({len(hypothesis) for hypothesis in hypotheses}) == 1
    assert sum(chances.values()) == 1
