"""A run on unknown numbers proves only what is true of every number."""

import collections
import dataclasses
import enum
import functools
import itertools
import math
import operator
import os
import random
import re
import time
from fractions import Fraction as F
from typing import NamedTuple

import numpy as np
import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import verifier
from verifier import Distribution, Loss, Preorder, Sample, conjecture, reference
from verifier.conjectures import exploring, following
from verifier.domains import Alpha, DominatingPair, MonotoneLoss, Targets, Weights
from verifier.engines.paths.constraints import Constraints
from verifier.engines.settings import choose_settings


def explored(function, **options):
    claim = conjecture("A guess.", **options)(function)
    return claim.check("z3").run_whole(claim.predicate, choose_settings("quick"))


def of_alpha(expression):
    def guess(x: Alpha):
        return expression(x)

    return explored(guess)


@pytest.fixture
def without_comparison(monkeypatch):
    """Replaying some paths on fractions would hide a fault in the unknown numbers."""
    monkeypatch.setattr(following, "_COMPARED_PATHS", 0)


def outcome_of(operation, *numbers):
    try:
        return operation(*numbers)
    except ZeroDivisionError:
        return "undefined"


OPERATIONS = [
    *(getattr(operator, name) for name in "add sub mul truediv floordiv mod".split()),  # noqa: SIM905
    *(getattr(operator, name) for name in "lt le gt ge eq ne".split()),  # noqa: SIM905
    divmod,
    lambda x, y: (-x, +x, abs(y), bool(x), x**3, x**0, y**-2),
    lambda x, y: (math.floor(x), math.ceil(x), int(x), math.trunc(y), round(y), round(x / 4, 1)),
    lambda x, y: (max(x, y, 1), min([x, y]), max([0, 1], key=lambda at: (x, y)[at])),
    lambda x, y: (min(1 / x, y / x), abs(y / x), F(x, y), F(x), isinstance(x, F)),
    lambda x, y: 1 / (2 * x) + y / x - x / (x + y) * (1 / y) / (3 / (y - 5)),
    lambda x, y: (x < math.inf, x > -math.inf, x == math.inf, x <= 0.5),
    lambda x, y: (np.array([x, y]).max(), np.int64(2) * x, x * np.int64(2), sorted([x, y, 0])),
]
POINTS = [(F(5, 2), F(-3, 2)), (F(-7, 3), F(1, 2)), (F(2), F(2)), (F(0), F(3, 2)), (F(1, 2), F(0))]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_unknown_numbers_compute_as_fractions_do(operation, without_comparison):
    for a, b in POINTS:
        expected = outcome_of(operation, a, b)

        def agrees(x: F, y: F, a=a, b=b, expected=expected):
            if x != a or y != b:
                return None
            operands = [(x, y), (a, y), (x, b)]
            return all(outcome_of(operation, *pair) == expected for pair in operands)

        assert explored(agrees).verdict == "proved"


def evaluated(program, x, y):
    match program:
        case "x" | "y":
            return x if program == "x" else y
        case ("if", left, right, then, otherwise):
            is_less = evaluated(left, x, y) < evaluated(right, x, y)
            return evaluated(then if is_less else otherwise, x, y)
        case (name, left, right):
            a, b = evaluated(left, x, y), evaluated(right, x, y)
            if name == "/":
                return a / b if b else a
            return {"+": a + b, "-": a - b, "*": a * b, "max": max(a, b), "gap": abs(a - b)}[name]
    return program


PROGRAMS = st.recursive(
    st.sampled_from(["x", "y", "x", "y", F(0), F(1), F(1, 2), F(-1)]),
    lambda part: (
        st.tuples(st.sampled_from(["+", "-", "*", "/", "max", "gap"]), part, part)
        | st.tuples(st.just("if"), part, part, part, part)
    ),
    max_leaves=6,
)
GRID = list(
    itertools.product([F(top, 6) for top in range(1, 6)], [F(top, 2) for top in range(-4, 5)])
)


@settings(max_examples=80)
@given(PROGRAMS, PROGRAMS, st.sampled_from([operator.le, operator.lt, operator.ne]))
def test_generated_programs_agree_with_a_grid(left, right, relation):
    def guess(x: Alpha, y: F):
        return relation(evaluated(left, x, y), evaluated(right, x, y))

    outcome = explored(guess)
    assert outcome.applies
    if outcome.verdict == "refuted":
        assert not guess(F(outcome.witness["x"]), F(outcome.witness["y"]))
    elif outcome.verdict == "proved":
        assert all(guess(*point) for point in GRID)
    else:
        assert "irrational" in outcome.reason


def test_products_prove_theorem_1_and_not_its_neighbour():
    def follows(loss, pair):
        return reference.bayes_label(pair.lower, loss) <= reference.bayes_label(pair.upper, loss)

    def theorem(loss: MonotoneLoss, pair: DominatingPair):
        return follows(loss, pair)

    def neighbour(loss: Loss, pair: DominatingPair):
        return follows(loss, pair)

    assert explored(theorem, classes=4).verdict == "proved"
    assert explored(neighbour, classes=4).verdict == "refuted"


def test_a_product_may_be_zero():
    def positive(p: Distribution, x: Alpha):
        return p.probabilities[0] * x > 0

    assert explored(positive).witness == {"p": ["0", "1"], "x": "1/2"}


def test_the_reference_code_gives_the_same_on_unknown_numbers(without_comparison):
    order = Preorder(3, [(0, 2), (1, 2)])
    sample = Sample(order, [3, 2, 1])

    def answers(loss, p, weights, y):
        return (
            reference.expected_losses(p, loss),
            reference.bayes_labels(p, loss),
            reference.bayes_label(p, loss),
            reference.quantiles(p, weights[0] / 7),
            reference.isotonic_classifications(sample, loss),
            reference.total_loss(sample, [2, 2, 2], loss),
            reference.plug_in_classifier(sample, loss).tolist(),
            reference.isotonic_regression(order, y, weights),
            reference.isotonic_regression(order, y),
            reference.isotonic_regression(order, sample.labels, weights),
            list(loss.violations()),
        )

    loss = Loss([[0, 1, 1], ["1/2", 0, "1/2"], [2, 1, 0]])
    known = (loss, Distribution(["1/3", "1/3", "1/3"]), (2, F(1, 3), 1), (F(5, 2), -1, 0))
    expected = answers(*known)

    def agrees(loss: Loss, p: Distribution, weights: Weights, y: Targets):
        return answers(loss, p, weights, y) == expected if (loss, p, weights, y) == known else None

    assert explored(agrees, classes=3).verdict == "proved"


def swallowing(x):
    try:
        return x.denominator != 4567
    except BaseException:
        return True


def imports_chance(x):
    from numpy import random

    return random.rand() < 2


def imports_logarithm(x):
    import math

    return math.log(2) > 0


def counts_globally(x):
    global CALLS
    CALLS += 1
    return CALLS < 10**9


def counts_in_a_default(x, calls=[0]):  # noqa: B006
    calls[0] += 1
    return calls[0] < 10**9


class Noisy:
    def answer(self):
        return random.random() < 2


CALLS = 0
COUNTER = itertools.count()
GENERATOR = np.random.default_rng(0)
SEEN = []
RULES = {"noisy": [Noisy()]}
CHANCY = {"only": conjecture("Chance.")(lambda x: random.random() < 2)}
CACHED = functools.cache(lambda: time.time() > 0)
NOT_FOLLOWED = {
    "float": lambda x: float(x) >= 0,
    "float of a known number": lambda x: float(1) > 0,
    "logarithm": lambda x: math.log(x) < 1,
    "logarithm of a known number": lambda x: math.log(2) > 0,
    "imported logarithm": imports_logarithm,
    "float arithmetic": lambda x: x * 0.5 < 1,
    "float array": lambda x: np.array([x], dtype="d")[0] >= 0,
    "inexact constant": lambda x: x < 1.1,
    "root": lambda x: x ** F(1, 2) <= 1,
    "exponential": lambda x: 2**x > 0,
    "unbounded rounding": lambda x: math.floor(1 / x) >= 1,
    "denominator": lambda x: x.denominator != 4567,
    "swallowed refusal": swallowing,
    "text": lambda x: f"{x}" != "1234/4567",
    "set": lambda x: x not in {F(1234, 4567)},
    "type": lambda x: type(x) is not F or x != F(1234, 4567),
    "solver": lambda x: verifier.isotonic_regression([0, 1], [x, 0]).exact[0] > 0,
    "float of whole numbers": lambda x: min(x, 0) / 3 + x < 2,
    "another conjecture": lambda x: CHANCY["only"](x),
    "random": lambda x: random.random() < 2,
    "numpy's random": lambda x: np.random.rand() < 2,
    "new generator": lambda x: np.random.default_rng().random() < 2,
    "old generator": lambda x: GENERATOR.random() < 2,
    "imported random": imports_chance,
    "random in a method": lambda x: RULES["noisy"][0].answer(),
    "cached clock": lambda x: CACHED(),
    "system": lambda x: os.urandom(8) != b"12345678",
    "global counter": counts_globally,
    "iterator": lambda x: next(COUNTER) < 10**9,
    "growing list": lambda x: SEEN.append(0) or len(SEEN) < 10**9,
    "mutable default": counts_in_a_default,
}


@pytest.mark.parametrize("name", NOT_FOLLOWED)
def test_what_cannot_be_followed_is_never_proved(name):
    outcome = of_alpha(NOT_FOLLOWED[name])
    assert (outcome.verdict, outcome.applies) == ("undecided", False)


@pytest.mark.parametrize(
    "changing",
    [
        lambda x, call: x < F(1, call + 2) or True,
        lambda x, call: call > 0 or x < F(1, 2) or True,
        lambda x, call: isinstance(x, following.Symbolic) or None,
    ],
    ids=["other comparison", "fewer comparisons", "other answer"],
)
def test_a_change_that_reading_the_code_misses_shows_in_the_run(changing, monkeypatch):
    reading = exploring.read_function(abs)
    monkeypatch.setattr(exploring, "read_function", lambda function: reading)
    calls = itertools.count()
    assert not of_alpha(lambda x: changing(x, next(calls))).applies


@dataclasses.dataclass(frozen=True)
class Scale:
    factor: F

    def __call__(self, x):
        return self.factor * x

    @property
    def is_small(self):
        return self.factor <= 1


class Ends(NamedTuple):
    low: F
    high: F


class Side(enum.Enum):
    LOW = 0


HALF = Scale(F(1, 2))
TABLE = {"loss": Loss.absolute(3), "steps": np.arange(3), "order": Preorder.chain(2)}
DOUBLED = functools.lru_cache(lambda number: 2 * number)
FOLLOWED = {
    "dataclass": lambda x: HALF.is_small and HALF(x) < Scale(F(1))(x),
    "named tuple": lambda x: Ends(x, x + 1).low < Ends(x, x + 1).high,
    "enumeration": lambda x: Side(0) is Side.LOW and x > 0,
    "constants": lambda x: TABLE["loss"].is_monotone() and (TABLE["steps"] * x).sum() < 3,
    "cached property": lambda x: bool(TABLE["order"].leq[0, 1]) and x > 0,
    "cached helper": lambda x: DOUBLED(1) * x < 2,
    "counts": lambda x: Distribution.from_counts([x, 2 * x]).at_least == [F(2, 3)],
    "partial": lambda x: functools.partial(operator.mul, 2)(x) < 2,
    "library": lambda x: math.prod(itertools.accumulate(collections.deque([x, x]))) < 2,
    "generator": lambda x: all(F(x, step) < 1 for step in (1, 2)),
    "identity": lambda x: (lambda y: max(x, y) is y)(x + 1),
}


@pytest.mark.parametrize("name", FOLLOWED)
def test_ordinary_python_is_followed(name):
    assert of_alpha(FOLLOWED[name]).verdict == "proved"
    assert "max" not in globals()
    assert F is verifier.domains.Fraction


def test_a_spent_budget_is_undecided_even_if_the_function_hides_it(monkeypatch):
    monkeypatch.setattr(following, "_QUESTIONS", [50])

    def countdown(x: F):
        try:
            while x > 0:
                x -= 1
        except Exception:
            return True
        return True

    outcome = explored(countdown)
    assert (outcome.verdict, outcome.applies) == ("undecided", True)
    assert "too many" in outcome.reason


def test_an_irrational_counterexample_is_neither_proved_nor_refuted():
    outcome = of_alpha(lambda x: 2 * x * x != 1)
    assert outcome.verdict == "undecided"
    assert "irrational" in outcome.reason


def test_giving_up_never_rules_a_path_out(monkeypatch):
    """Here the nonlinear solvers answer only if a parameter is fixed, and then say no."""
    ask = Constraints._ask

    def feeble(self, solver):
        if solver is self._solver:
            return ask(self, solver)
        is_fixed = re.search(r"\(assert \(= (x\d |[^x]* x\d\)\))", solver.sexpr())
        return z3.unsat if is_fixed else z3.unknown

    monkeypatch.setattr(Constraints, "_ask", feeble)

    def guess(x: Alpha, y: Alpha):
        return x > F(3, 4) or 8 * x * x * y != 1

    outcome = explored(guess)
    assert outcome.verdict == "undecided"
    assert "gave up" in outcome.reason


def test_only_signs_are_multiplied():
    def guess(x: Alpha, y: F):
        return x * y >= 0 if y != 0 else None

    assert explored(guess).verdict == "refuted"


def test_an_exception_on_a_rare_path_names_its_case():
    outcome = of_alpha(lambda x: 1 / (x - F(1234, 4567)) != 0)
    assert outcome.verdict == "error"
    assert "ZeroDivisionError (in <lambda>, line" in outcome.reason
    assert "x=Fraction(1234, 4567)" in outcome.reason
