"""Past each stated limit there is a refusal of one line, and it comes before the work.

benchmarks/limits.py runs the jobs just under the limits.
"""

import re
from fractions import Fraction as F

import numpy as np
import pytest

from verifier import (
    InputError,
    Loss,
    Poset,
    check_erm,
    check_loss,
    learning_curve,
    reference,
)
from verifier.core.exact import MAX_DIGITS
from verifier.learning import ERM, limits
from verifier.losses import expression, reals

NINE_PARAMETERS = [f"--param=p{at}=1" for at in range(9)]


@pytest.mark.parametrize(
    ("text", "classes", "options", "phrase"),
    [
        ("abs(y-k)", 2001, [], "at most 2,000"),
        ("abs(y-k)", "2:2001", [], "at most 2,000"),
        ("abs(y-k)**p", 51, ["--param=p=1:2"], "at most 50"),
        ("y != k", 101, ["--repair"], "limited to 100 classes"),
        ("y", 3, NINE_PARAMETERS, "at most 8"),
        ("y" + " " * 1998 + "-k", 3, [], "longer than 2,000 characters"),
        ("+".join("y" * 102), 3, [], "more than 100 deep"),
        ("y * 2**4000", 3, [], "more than 4,000 bits"),
        ("factorial(abs(y-k))", 502, [], "at most 500"),
        ("(y-k)**2 * p**101", 3, ["--param=p=1:2"], "power over 100"),
        # The first term would be refused for another reason, if it were worked out.
        ("sum(y / 0 for j in classes)", 171, [], "over 5,000,000 terms"),
        ("sum(1 / 0 for j in range(2 * abs(y-k)))", 2000, [], "over 5,000,000 terms"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_loss_past_a_limit(monocheck, text, classes, options, phrase):
    assert monocheck("loss", "--expr", text, "--classes", classes, *options).is_refusal(phrase)


def test_only_the_terms_that_are_reached_count(monkeypatch):
    monkeypatch.setattr(expression, "MAX_TERMS", 25)
    assert check_loss("sum(y for j in classes) if k == 1 else 0", 5).verdict
    assert check_loss("k == 1 and sum(y for j in classes)", 5).verdict
    with pytest.raises(InputError, match="over 25 terms"):
        check_loss("sum(y for j in classes) if k <= 2 else 0", 5)


def test_too_many_irrational_values(monkeypatch):
    monkeypatch.setattr(reals, "MAX_IRRATIONALS", 50)
    with pytest.raises(InputError, match="more than 50 irrational values"):
        check_loss("abs(log(y) - log(k))", 20)


@pytest.mark.parametrize(
    "condition",
    ["<=".join("y" * 600), " and ".join("y" * 300), " or ".join("0" * 380 + "y")],
    ids=["comparisons", "and", "or"],
)
def test_a_chain_may_fill_the_expression(condition):
    assert check_loss(f"abs(y-k) * ({condition})", 3).values["diagnosis"]["linear"]


def test_a_family_in_doubt_only_past_its_limit_is_undecided():
    result = check_loss("min(abs(y-k), t)", "all", parameters={"t": (55, 60)})
    assert str(result.verdict) == "undecided"
    assert "monotone on 2 to 56 classes" in result.scope


def erm(atoms, hypotheses):
    return ERM(np.random.default_rng(0).integers(100, size=(hypotheses, atoms)))


def even(atoms):
    return [F(1, atoms)] * atoms


def points(count):
    return {(x + 1, x % 3): F(1, count) for x in range(count)}


def uneven(denominator):
    return [F(1, denominator), 1 - F(1, denominator)]


@pytest.mark.parametrize(
    ("learner", "distribution", "last", "limit", "reach"),
    [
        (erm(2, 2), uneven(10), 20_001, "20,000 examples", 20_000),
        (erm(2, 2), uneven(100), 20_000, "digits in all risks", 15_808),
        (erm(2, 2), uneven(10**1000), 300, "digits in one risk", 248),
        (erm(3, 3), even(3), 3_000, "bytes in a table", 2_289),
        (erm(4, 5), even(4), 563, "lines of count vectors", 562),
        (erm(4, 100), even(4), 185, "comparisons of hypotheses", 184),
        (erm(400, 10), even(400), 3, "bytes in a table", 2),
        ("least-squares-slope", points(6), 22, "300,000 fits", 21),
        ("least-squares-slope", points(2), 10**6, "examples in all fits", 530),
        ("least-squares-slope", points(200), 3, "300,000 fits", 2),
        ("least-squares-slope", points(110), 3, "20,000,000 losses", 2),
    ],
)
def test_a_curve_past_a_limit_is_told_its_reach(learner, distribution, last, limit, reach):
    with pytest.raises(InputError, match=f"{limit}.*can go to n = {reach:,}; --samples"):
        learning_curve(learner, distribution, last)


def test_the_reach_of_a_curve_is_within_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINES", 500)
    with pytest.raises(InputError) as refusal:
        learning_curve(erm(4, 3), even(4), 100)
    reach = int(re.search(r"go to n = (\d+)", str(refusal.value))[1])
    assert max(learning_curve(erm(4, 3), even(4), reach).risks) == reach
    with pytest.raises(InputError):
        learning_curve(erm(4, 3), even(4), reach + 1)


def test_a_class_is_refuted_at_the_limit_on_count_vectors():
    assert str(check_erm(["00", "01", "11"], 1, 23).verdict) == "refuted"


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        (lambda: learning_curve(erm(1001, 2), even(1001), 1), "at most 1,000"),
        (lambda: learning_curve(erm(2, 2), even(2), 10**6 + 1, samples=30), "at most 1,000,000"),
        (lambda: check_erm(["0" * 7, "1" * 7], 1, 2), "at most 6"),
        (lambda: check_erm(["00", "01", "11"], 1, 24), "count vectors; they can go to 23"),
        (lambda: Loss.absolute(2001), "at most 2,000"),
        (lambda: Loss.power(3, 101), "at most 100"),
        (lambda: Loss([[0, "1e4001"], [1, 0]]), "supported range"),
        (lambda: Loss([[0, "1/" + "3" * MAX_DIGITS], [1, 0]]), "supported range"),
        (lambda: Poset.chain(10**8 + 1), "at most 100,000,000"),
        (lambda: Poset.chain(5001).leq, "limit of 5,000"),
        (lambda: Poset.from_matrix([[]] * 5001), "limit of 5,000"),
        (lambda: reference.monotone_vectors(Poset.chain(2), 2000), "2,000,000 monotone"),
    ],
)
def test_a_call_past_a_limit(call, phrase):
    with pytest.raises(InputError, match=phrase):
        call()
