"""Conjectures as users state them, from Python, the command and pytest."""

import json
import math
import random
from fractions import Fraction

import msgspec
import numpy as np
import pytest
from conftest import ROOT, python, untimed

from verifier import (
    Distribution,
    InputError,
    Loss,
    Poset,
    Preorder,
    Sample,
    check_conjecture,
    conjecture,
    note,
    reference,
)
from verifier.domains import (
    Alpha,
    Classes,
    DominatingPair,
    Label,
    Labels,
    MonotoneConditionals,
    MonotoneLoss,
    Weights,
)
from verifier.engines.settings import choose_settings
from verifier.execution.runner import run_check
from verifier.rechecking.recheck import Recheck
from verifier.results.record import Record

NEEDLE = Fraction(1234, 4567)


def checked(function, **options):
    """The claim, and its results in the quick profile by method."""
    claim = conjecture("A guess.", **options)(function)
    results = check_conjecture(claim, "quick")
    return claim, {result.method: result for result in results}


def verdicts(function, **options):
    return {method: result.verdict for method, result in checked(function, **options)[1].items()}


def rechecked(claim, result, **changes):
    stored = msgspec.json.decode(json.dumps(vars(result) | changes), type=Record)
    return Recheck({claim.id: claim}).of_record(stored)


def mean(distribution):
    return sum(label * p for label, p in enumerate(distribution.probabilities, 1))


def total(a: Loss, b: Loss):
    return (a + b).is_monotone() if a.is_monotone() and b.is_monotone() else None


def total_by_violations(a: Loss, b: Loss):
    return None if a.violations() or b.violations() != [] else not (a + b).violations()


def maximum(a: MonotoneLoss, b: MonotoneLoss):
    return Loss.from_function(a.classes, lambda y, k: max(a(y, k), b(y, k))).is_monotone()


def median(lower: Distribution, upper: Distribution):
    if not upper.dominates(lower):
        return None
    return reference.quantiles(lower, "1/2")[0] <= reference.quantiles(upper, "1/2")[0]


def rounded_mean(pair: DominatingPair):
    return round(mean(pair.lower)) <= round(mean(pair.upper))


def argmax(pair: DominatingPair):
    return np.argmax(pair.lower.probabilities) <= np.argmax(pair.upper.probabilities)


def convex_rows(loss: Loss):
    return not loss.violations() if (np.diff(loss.rows, 2) >= 0).all() else None


def squaring(pair: DominatingPair):
    squares = [[p**2 for p in side.probabilities] for side in pair]
    lower, upper = (Distribution([p / sum(own) for p in own]) for own in squares)
    return upper.dominates(lower)


def needle(p: Distribution):
    return p.classes < 4 or p.probabilities[2] != NEEDLE


@pytest.mark.parametrize("function", [total, total_by_violations, median, rounded_mean])
def test_true_ones_are_proved(function):
    claim, results = checked(function, classes=(2, 5))
    assert [result.verdict for result in results.values()] == ["exhausted", "sampled", "proved"]
    assert "K = 2 to 5" in results["z3"].scope
    assert rechecked(claim, results["z3"]).verdict == "proved"


@pytest.mark.parametrize("function", [maximum, argmax, convex_rows, squaring, needle])
def test_false_ones_are_refuted_with_small_numbers(function):
    claim, results = checked(function, classes=(2, 5))
    found = results["z3"]
    assert found.verdict == "refuted"
    assert not function(**claim.predicate.parameters.read(found.witness))
    numbers = json.dumps(found.witness).split('"')[1::2]
    assert all(len(number) <= 3 or "4567" in number for number in numbers if number[0].isdigit())
    assert rechecked(claim, found).verdict == "proved"
    assert rechecked(claim, found, verdict="proved", witness=None).verdict == "refuted"


def test_the_last_number_of_classes_is_covered():
    def few(p: Distribution):
        return p.classes < 5

    assert set(verdicts(few, classes=(2, 4)).values()) == {"exhausted", "sampled", "proved"}
    found = verdicts(few, classes=(2, 5))
    assert (found["exhaustive"], found["z3"]) == ("refuted", "refuted")


@pytest.mark.parametrize("inexact", [float, lambda p: math.log(1 + p), lambda p: random.random()])
def test_an_inexact_true_one_passes_on_the_other_methods(inexact):
    def bounded(p: Distribution):
        return inexact(p.probabilities[0]) <= 1

    results = check_conjecture(conjecture("A guess.")(bounded), "quick")
    assert [result.verdict for result in results] == ["exhausted", "sampled"]
    assert results.exit_code == 0
    assert "The method z3 does not apply, since" in results[0].describe()


def test_premises_that_never_hold_are_undecided():
    def vacuous(p: Distribution):
        return True if mean(p) > p.classes else None

    assert list(verdicts(vacuous, classes=(2, 3)).values()) == ["undecided"] * 3


def test_premises_that_hold_only_for_some_classes_are_reported():
    def breaks(loss: Loss):
        return None if loss.is_monotone() else loss.classes > 2

    assert checked(breaks, classes=(2, 3))[1]["z3"].values["premises_never_hold_at_k"] == [2]


def test_a_proof_needs_no_sampled_case():
    def rare(x: Alpha):
        return x < 1 if x == NEEDLE else None

    assert verdicts(rare) == {"z3": "proved"}


def test_one_method_is_enough_for_an_expected_counterexample(monkeypatch):
    monkeypatch.setattr("verifier.conjectures.declaring._DRAWS_BESIDE_Z3", 5)

    def avoids(x: Alpha):
        return x != NEEDLE

    def positive(x: Alpha):
        return x > 0

    assert verdicts(avoids, holds=False) == {"z3": "refuted"}
    assert check_conjecture(conjecture("False.", holds=False)(positive)).exit_code == 1


def test_a_refuted_conjecture_shows_no_proof_for_smaller_orders():
    def small(order: Poset, weights: Weights):
        return len(weights) < 4

    found = verdicts(small)
    assert (found["exhaustive"], found["z3"]) == ("refuted", "undecided")


def test_orders_and_labels_are_listed_under_unknown_weights():
    def first_is_light(sample: Sample, weights: Weights):
        is_tied = sample.order.size == 2 and sample.order.leq.all()
        return not (is_tied and sample.labels == (2, 1) and weights[0] == NEEDLE * weights[1])

    witness = checked(first_is_light)[1]["z3"].witness
    assert (witness["sample"]["labels"], witness["weights"]) == ([2, 1], ["1234", "4567"])
    assert verdicts(first_is_light, ties=False)["z3"] == "proved"


@pytest.mark.parametrize("has_loss", [False, True])
def test_five_points_and_three_classes_are_reached(has_loss):
    def alone(sample):
        is_one_group = sample.order.size == 5 and sample.order.leq.all()
        return not (is_one_group and sample.labels == (3, 1, 2, 3, 1))

    def with_loss(sample: Sample, loss: Loss):
        return alone(sample) or loss != Loss.absolute(sample.classes)

    claim = conjecture("A guess.", classes=(3, 5))(with_loss if has_loss else alone)
    found = run_check(claim, claim.check("exhaustive"), choose_settings())
    assert (found.verdict, found.values["fewest_points"]) == ("refuted", 5)


def test_a_proof_covers_every_numbering_or_says_that_it_does_not():
    def numbered_upwards(order: Poset, x: Alpha):
        return not order.leq[1, 0] if x == NEEDLE and order.size == 3 else None

    def labelled(sample: Sample, x: Alpha):
        return True

    assert verdicts(numbered_upwards)["z3"] == "refuted"
    claim = conjecture("A guess.", classes=3)(labelled)
    for method in ("exhaustive", "z3"):
        assert "in one numbering" in claim.check(method).scope(choose_settings())


def test_the_listed_cases_are_those_of_the_scope():
    seen = set()

    def record(first: Poset, second: Poset, x: Alpha):
        seen.add((first, second, x))
        return True

    claim = conjecture("A guess.")(record)
    found = run_check(claim, claim.check("exhaustive"), choose_settings(max_points=4))
    assert "up to 4 points; x: 1/2; on orders up to 3 points also x: every α" in found.scope
    assert "with a denominator up to 2" not in found.scope
    denominator = int(found.scope.partition("denominator up to ")[2].partition(";")[0])
    alphas = {Fraction(top, low) for low in range(2, denominator + 1) for top in range(1, low)}
    assert len(seen) == found.cases == 24**2 + 8**2 * (len(alphas) - 1)


def test_a_proof_on_small_orders_does_not_excuse_the_other_methods():
    def rare(order: Poset, x: Alpha):
        return x < 1 if x == NEEDLE else None

    assert list(verdicts(rare).values()) == ["undecided", "undecided", "proved"]


def test_each_order_is_its_own():
    def alike(first: Preorder, second: Poset):
        assert type(second) is Poset
        return first.size >= second.size

    witness = checked(alike)[1]["exhaustive"].witness
    assert (witness["first"]["points"], witness["second"]["points"]) == (1, 2)


def test_all_parameters_share_the_classes_and_the_points():
    def shared(k: Classes, y: Label, at: MonotoneConditionals, ys: Labels, /, *, loss: Loss, n=1):
        return max(y, *ys) <= k == at.classes == loss.classes and len(ys) == at.order.size

    assert list(verdicts(shared, classes=(2, 3)).values()) == ["exhausted", "sampled", "proved"]


def test_notes_reach_the_witness_and_are_rechecked():
    def half(x: Alpha):
        note(twice=2 * x, x=x + 1, kinds={3, 10}, table=np.eye(1), other=object(), nan=math.nan)
        return x < Fraction(1, 2)

    claim, results = checked(half)
    found = results["exhaustive"]
    assert found.witness == {
        "x": "1/2",
        "twice": "1",
        "noted_x": "3/2",
        "kinds": [3, 10],
        "table": [[1.0]],
        "other": "a object",
        "nan": "nan",
    }
    assert rechecked(claim, found).verdict == "proved"
    assert rechecked(claim, found, witness=found.witness | {"twice": "2"}).verdict == "refuted"


@pytest.mark.parametrize(
    "forged",
    [
        {"loss": [[0, 1, 1], [1, 0, 1], [1, 1, 0]]},
        {"loss": [[0, 1], [1, 0]]},
        {"loss": [[1, 1, 2], [1, 0, 1], [2, 1, 0]]},
        {"pair": {"lower": [0, 0, 1], "upper": [1, 0, 0]}},
        {"pair": {"lower": [1, 0], "upper": [0, 0, 0, 1]}},
        {"pair": [1, 2]},
        {"alpha": "1"},
    ],
)
def test_a_witness_outside_the_domains_is_rejected(forged):
    def never(loss: MonotoneLoss, pair: DominatingPair, alpha: Alpha):
        return False

    claim = conjecture("A guess.", classes=3)(never)
    found = run_check(claim, claim.check("exhaustive"), choose_settings("quick"))
    assert rechecked(claim, found).verdict == "proved"
    assert rechecked(claim, found, witness=found.witness | forged).verdict == "refuted"


def test_a_wrong_kind_of_answer_is_an_error():
    def counts(loss: Loss):
        return loss.violations()

    for result in checked(counts)[1].values():
        assert result.verdict == "error"
        assert "must return True, False or None" in result.scope


def unannotated(a, b): ...
def whole_number(n: int): ...
def without_parameters(): ...
def two_orders(a: Sample, b: Poset, weights: Weights): ...


@pytest.mark.parametrize(
    ("function", "options", "phrase"),
    [
        (unannotated, {}, "the parameter a needs"),
        (whole_number, {}, "the parameter n needs"),
        (without_parameters, {}, "needs a parameter"),
        (two_orders, {}, "keep one of them"),
        (needle, {"classes": (4, 3)}, "at least 4"),
        (needle, {"classes": 17}, "at most 16"),
        (needle, {"classes": range(2, 6)}, "a pair"),
    ],
)
def test_what_cannot_be_stated_is_refused(function, options, phrase):
    with pytest.raises(InputError, match=phrase):
        conjecture("A guess.", **options)(function)


@pytest.mark.parametrize(
    "source",
    [
        "both = [conjecture('A guess.')(lambda sample: answer) for answer in (False, True)]",
        2 * "@conjecture('A guess.')\ndef same(sample): return True\n",
    ],
)
def test_two_conjectures_with_one_name_are_refused(monocheck, tmp_path, source):
    (tmp_path / "own.py").write_text(f"from verifier import conjecture\n{source}")
    assert monocheck("verify", "--claims=own.py").is_refusal("different names")


@pytest.mark.parametrize("name", ["conjectures", "tutorial"])
def test_stored_results_still_pass(monocheck, name):
    stored = ROOT / f"tests/stored/own/{name}-schema-1.json"
    assert monocheck("recheck", stored, "--claims", ROOT / f"examples/{name}.py").code == 0


MORE_TESTS = """
import pytest
from conjectures import repair_is_ambiguous

@pytest.mark.skip(reason="later")
@conjecture("Skipped.")
def skipped(alpha: Alpha):
    return False

@conjecture("Also skipped.")
@pytest.mark.skip(reason="later")
def also_skipped(alpha: Alpha):
    return False

@pytest.mark.skip(reason="later")
class TestInside:
    @staticmethod
    @conjecture("In a class.")
    def inside(alpha: Alpha):
        return False

    LISTED = [conjecture("In a list.")(lambda sample: False)]

AGAIN = [mixture]
"""


def test_the_three_interfaces_give_one_report(monocheck, beside_examples, tmp_path):
    source = (ROOT / "examples/tutorial.py").read_text(encoding="utf-8")
    (tmp_path / "examples/test_own.py").write_text(source + MORE_TESTS, encoding="utf-8")
    options = ("--monocheck-profile=quick", "--monocheck-report=out", "-n1")
    tested = python("-m", "pytest", "examples/test_own.py", *options, cwd=tmp_path)
    assert "2 failed, 1 passed, 4 skipped" in tested.out
    assert "REFUTED  own.maximum" in tested.out
    from_pytest = json.loads((tmp_path / "out/results.json").read_bytes())["results"]

    claims = "--claims=examples/tutorial.py"
    done = monocheck("verify", claims, "--profile=quick", "--jobs=1", "--json")
    assert (done.code, untimed(done.results)) == (1, untimed(from_pytest))
    assert monocheck("recheck", "out/results.json", claims).code == 0
    pages = [tmp_path / folder / "report.md" for folder in ("out", "reports/latest")]
    assert len({page.read_text(encoding="utf-8").partition("## Run")[0] for page in pages}) == 1

    namespace = {}
    exec(source, namespace)
    from_python = check_conjecture(namespace["mixture"], "quick")
    assert untimed(map(vars, from_python)) == untimed(done.results[-3:])


type Level = Alpha


def test_a_kind_may_be_an_alias_or_known_only_to_a_type_checker():
    @conjecture("A level is less than every positive target.", classes=2)
    def under(level: Level, targets: Targets) -> Unheard:  # noqa: F821
        return all(level < target for target in targets if target > 0)

    *_, by_z3 = check_conjecture(under, profile="quick")
    assert by_z3.witness.keys() == {"level", "targets"}
