"""The kernel must refuse every attempt to prove something false."""

import ast
from fractions import Fraction
from itertools import product

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from verifier.engines.proofs import kernel
from verifier.engines.proofs.evaluation import Model, table
from verifier.engines.proofs.kernel import ProofError
from verifier.engines.proofs.notation import (
    BOOL,
    INT,
    LABELS,
    REAL,
    VECTOR,
    choose,
    each,
    equal,
    exists,
    forall,
    function,
    implies,
    integer,
    real,
    recursion,
    total,
    variable,
    when,
)
from verifier.engines.proofs.printing import statement_text
from verifier.engines.proofs.statement import Statement, prove
from verifier.engines.proofs.sums import termwise
from verifier.engines.proofs.tactics import assume, by_induction, generalise, show, unfold

KERNEL = ROOT / "verifier/engines/proofs/kernel.py"
m = variable("m")
n = variable("n")
x = variable("x", REAL)
f = variable("f", LABELS)
g = variable("g", LABELS)


def test_the_kernel_is_short_and_imports_only_the_solver():
    source = KERNEL.read_text(encoding="utf-8")
    assert len(source.splitlines()) < 210
    modules = {
        node.module for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)
    }
    assert {name for name in modules if name.startswith("verifier")} == {"verifier.engines.smt"}


def test_only_the_kernel_makes_terms_and_facts():
    for path in (ROOT / "verifier").rglob("proofs/*.py"):
        calls = [
            ast.unparse(node.func)
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.Call)
        ]
        makes_them = {"Term", "Fact", "kernel.Term", "kernel.Fact"} & set(calls)
        assert bool(makes_them) == (path == KERNEL), path


def test_the_sum_of_the_first_numbers_is_proved_by_induction():
    def claim(size):
        return implies(size >= 0, equal(2 * total(size, lambda i: i), size * (size + 1)))

    known = by_induction(claim, lambda size: [unfold(total(size, lambda i: i))])
    assert known(7).formula == claim(integer(7))
    assert known.fact.hypotheses == ()


@pytest.mark.parametrize(
    "goal",
    [
        integer(0) > 0,
        n * n > 0,
        equal(x / x, 1),
        equal(real(1) / 3, Fraction(0.3333333333333333)),
        implies(x > 0, x >= 1),
        equal(n, variable("n", REAL)),
        equal(f(n), g(n)),
        equal(f(n), f(m)),
        forall(lambda i: i >= 0),
        exists(lambda i: equal(2 * i, 1)),
        equal(total(n, f), total(n, g)),
        equal(total(n, f), total(m, f)),
        equal(total(n, lambda i: f(i) + i), total(n, lambda i: f(i) - i)),
        equal(total(n, lambda i: i + m), total(n, lambda i: i + i)),
        equal(recursion(0, lambda i, t: i, n, INT), recursion(0, lambda i, t: t, n, INT)),
        equal(forall(lambda i: exists(lambda j: i < j)), forall(lambda i: exists(lambda j: j < j))),
        implies(forall(lambda i: (i <= 0) | (i >= 1)), forall(lambda i: (i <= 0) | (i >= 1), REAL)),
    ],
    ids=lambda goal: statement_text(Statement({}, goal)).splitlines()[1],
)
def test_the_solver_is_never_led_to_a_falsehood(goal):
    with pytest.raises(ProofError):
        show(goal)


def test_a_name_cannot_speak_to_the_solver():
    sly = variable("a Bool) (assert false) (declare-const b", BOOL)
    with pytest.raises(ProofError):
        show(sly)


def test_a_variable_that_a_hypothesis_fixes_is_not_generalised():
    with pytest.raises(ProofError):
        generalise(assume(n > 0), n)
    with pytest.raises(ProofError):
        generalise(show(f(1) > 0, [assume(each(2, lambda i: f(i) > 0))(1)]), f)


def test_a_hypothesis_stays_with_all_that_follows_from_it():
    absurd = integer(0) > 0
    known = generalise(show(n > 0, [assume(absurd)]), n)(5)
    assert known.fact.hypotheses == (absurd.term,)
    assert kernel.discharge(known.fact, (n > 0).term).hypotheses == (absurd.term,)
    with pytest.raises(ProofError, match="rests on a hypothesis"):
        prove(Statement({}, known.formula), lambda given, goal: known)


def test_a_proof_of_something_else_is_no_proof():
    with pytest.raises(ProofError):
        prove(Statement({}, n > 0), lambda given, goal: show(n >= n))


def test_an_instance_captures_no_variable():
    has_greater = assume(forall(lambda i: exists(lambda j: j > i)))
    j = variable("j")
    assert has_greater(j).formula != exists(lambda j: j > j)
    assert j.term in has_greater(j).fact.formula.loose


def test_only_a_fact_about_all_values_has_instances():
    for known in (assume(exists(lambda i: i > 0)), assume(n > 0)):
        with pytest.raises(ProofError):
            known(1)
    with pytest.raises(ProofError):
        assume(forall(lambda i: (i <= 0) | (i >= 1)))(Fraction(1, 2))


@pytest.mark.parametrize(
    "claim",
    [
        pytest.param(lambda size: size < size, id="no base case"),
        pytest.param(lambda size: size <= 3, id="no step"),
        pytest.param(lambda size: size >= 0, id="false under zero"),
        pytest.param(lambda size: ~equal(size, 1), id="false at the first step"),
    ],
)
def test_induction_needs_its_base_and_its_step(claim):
    with pytest.raises(ProofError):
        by_induction(claim, lambda size: [])


def test_induction_drops_no_other_hypothesis():
    with pytest.raises(ProofError, match="fixes the size"):
        kernel.induct(assume(n > 0).fact, n.term)
    with pytest.raises(ProofError):
        kernel.induct(show(x >= x).fact, x.term)  # the reals have no induction


def test_a_recursion_cannot_call_itself_at_the_same_size():
    """T = T + 1 cannot be written, and what can be written has a model."""
    growing = recursion(0, lambda i, so_far: so_far + 1, n, INT)
    earlier = recursion(0, lambda i, so_far: so_far + 1, n - 1, INT)
    with pytest.raises(ProofError):
        show(integer(0) > 0, [unfold(growing), unfold(earlier)])
    with pytest.raises(ProofError):
        unfold(n + 1)


def test_a_bound_variable_cannot_leave_its_lambda():
    body = function(lambda i: i > 0).term.parts[0]
    for rule in (kernel.assume, kernel.deduce, lambda term: kernel.operate("not", term)):
        with pytest.raises(ProofError):
            rule(body)


@pytest.mark.parametrize(
    ("operator", "parts"),
    [("=", [f, g]), ("apply", [f, x]), ("+", [n, x]), ("/", [n, m]), ("forall", [f]), ("abs", [n])],
)
def test_a_term_must_have_a_meaning(operator, parts):
    with pytest.raises(ProofError):
        kernel.operate(operator, *(part.term for part in parts))


def test_sums_are_compared_only_as_their_terms_are():
    v = variable("v", VECTOR)
    assert termwise(total(n, lambda i: v(i) * v(i)) >= 0).fact.hypotheses == ()
    for false in (total(n, v) >= 0, total(n, v) <= total(m, v), total(n, lambda i: real(1)) >= 1):
        with pytest.raises(ProofError):
            termwise(false)


def _terms(variables, depth):
    """Whole numbers, as a strategy. A bound variable joins `variables` under its sum."""
    leaves = st.sampled_from([*variables, integer(0), integer(1)])
    if depth == 0:
        return leaves
    inner = st.deferred(lambda: _terms(variables, depth - 1))
    index = variable(f"i{depth}")

    def summed(last, body):
        return total(last, type(body)(kernel.function(index.term, body.term)))

    return st.one_of(
        leaves,
        inner.map(f),
        st.builds(lambda a, b: a + b, inner, inner),
        st.builds(lambda a, b: choose(a < b, a, b) - when(a < b), inner, inner),
        st.builds(summed, leaves, st.deferred(lambda: _terms([*variables, index], depth - 1))),
    )


@given(st.lists(_terms([m, n], 3), min_size=2, max_size=3))
def test_whatever_is_proved_is_true_on_small_values(terms):
    left, right, *others = terms
    definitions = [unfold(term) for term in terms if term.term.head == "rec"]
    proved = [known.formula for known in definitions]
    for goal in (
        left <= right,
        equal(left, right),
        left < right,
        *(left <= term for term in others),
    ):
        try:
            proved.append(show(goal, definitions).formula)
        except ProofError:
            continue
    for first, second in product(range(-1, 3), repeat=2):
        model = Model({m: first, n: second, f: table([2, -1, 0], outside=1)}, {})
        assert all(map(model.holds, proved))


def test_a_statement_is_printed_from_its_terms():
    hypotheses = {"rising": each(n, lambda i: f(i) <= f(i + 1)), "Lemma 9": ~equal(n, 0)}
    conclusion = implies(implies(n > 0, m > 0), equal(total(n, f) - (m - 1) > 0, x * (x + 1) > -x))
    assert statement_text(Statement(hypotheses, conclusion, assumed=["Lemma 9"])).splitlines() == [
        "For all n, m: ℤ; f: ℤ→ℤ; x: ℝ.",  # noqa: RUF001
        "Suppose [rising]: ∀ i. 1 ≤ i ≤ n ⇒ f(i) ≤ f(i + 1)",
        "Given [Lemma 9]: not (n = 0)",
        "Then: (0 < n ⇒ 0 < m) ⇒ (0 < Σ(i = 1..n: f(i)) − (m − 1) ⇔ −x < x × (x + 1))",
    ]
