import time
from fractions import Fraction as F
from itertools import permutations

import numpy as np
import pytest
import sympy
import z3
from hypothesis import strategies as st

from verifier.claims.labelled import two_label_checks
from verifier.claims.ordinal import consistency
from verifier.claims.ordinal.populations import SIDE
from verifier.core.errors import UndecidedError
from verifier.core.sample import Batch
from verifier.core.time_limit import until
from verifier.engines import intervals, isomorphism, smt
from verifier.engines.check import Outcome, Scope
from verifier.engines.claim import Claim, no_predicate
from verifier.engines.exhaustive import Listed
from verifier.engines.predicate import Finding
from verifier.engines.random import Random
from verifier.engines.settings import choose_settings
from verifier.engines.statistical import Statistical, falls_under
from verifier.engines.symbolic import Symbolic, is_sum_of_products
from verifier.execution.runner import run_check
from verifier.results.verdicts import Verdict

QUICK = choose_settings("quick")


def run(predicate, check, settings=QUICK):
    return run_check(Claim("test", "", "", predicate, [check]), check, settings)


def is_small(x: F) -> Finding:
    return Finding(x < 3, applies=x >= 0)


def test_poset_counts_match_a000112():
    counts = [len(isomorphism.posets(size)) for size in range(1, 9)]
    assert counts == [1, 2, 5, 16, 63, 318, 2045, 16999]


def test_preorder_counts_match_a001930():
    counts = [len(isomorphism.posets(n)) + len(isomorphism.tied_preorders(n)) for n in range(1, 7)]
    assert counts == [1, 3, 9, 33, 139, 718]


def test_the_listed_posets_are_pairwise_different_by_brute_force():
    def renumberings(below):
        for names in permutations(range(5)):
            yield sorted(
                (names[i], names[j]) for j in range(5) for i in range(5) if below[j] >> i & 1
            )

    assert len({tuple(min(renumberings(below))) for below in isomorphism.posets(5)}) == 63


def test_shards_partition_the_posets():
    shards = [poset for shard in range(3) for poset in isomorphism.poset_shard(6, shard, 3)]
    assert sorted(shards) == sorted(isomorphism.posets(6))


def test_a_sweep_that_misses_a_poset_is_an_error(monkeypatch):
    monkeypatch.setattr(isomorphism, "poset_shard", lambda size, *_: isomorphism.posets(size)[1:])
    result = run(lambda sample: Finding(True), two_label_checks()[0])
    assert result.verdict == "error"
    assert "A000112" in result.scope


def test_an_unfinished_shard_never_gives_exhausted():
    shards = [Outcome(Verdict.EXHAUSTED, 5), Outcome(Verdict.UNDECIDED)]
    assert Listed(None).combine(shards, QUICK).verdict == "undecided"


def listed(*values):
    return Listed(lambda settings: Scope("", lambda: [{"x": F(value)} for value in values]))


def test_only_cases_that_meet_the_premises_count():
    result = run(is_small, listed(-1, 0, 1))
    assert (result.verdict, result.cases) == ("exhausted", 2)
    assert run(is_small, listed(-1)).verdict == "undecided"
    assert run(is_small, Random(st.just({"x": F(-1)}), "")).verdict == "undecided"


def test_random_witnesses_are_shrunk():
    numbers = Random(st.integers(0, 90).map(lambda x: {"x": F(x)}), "")
    assert run(is_small, numbers, choose_settings()).witness == {"x": "3"}


def test_a_crash_is_an_error_and_not_a_witness():
    for check in two_label_checks():
        result = run(lambda sample: 1 / 0, check)
        assert (result.verdict, result.witness) == ("error", None)


def test_a_predicate_that_answers_for_each_point_is_an_error():
    def careless(sample: Batch) -> Finding:
        return Finding(sample.y >= 0)

    assert run(careless, two_label_checks()[0]).verdict == "error"


def test_a_time_out_is_undecided():
    with until(time.time() - 1):
        assert run(is_small, listed(1)).verdict == "undecided"


def query(premises, conclusion):
    x = z3.Real("x")
    made = smt.Query([premises(x)], conclusion(x), lambda value: {"x": value(x)})
    return smt.Smt(lambda settings: Scope("", lambda: [made]))


def test_z3_verdicts(monkeypatch):
    assert run(is_small, query(lambda x: x <= 2, lambda x: x < 3)).verdict == "proved"
    assert run(is_small, query(lambda x: x <= 3, lambda x: x < 3)).witness == {"x": "3"}
    assert run(is_small, query(lambda x: x < x, lambda x: x < 3)).verdict == "undecided"
    assert run(is_small, query(lambda x: x * x == 11, lambda x: x < 3)).verdict == "undecided"
    # An encoding that disagrees with the predicate gives a witness that fails the exact check.
    assert run(is_small, query(lambda x: x == 1, lambda x: x < 0)).verdict == "error"
    monkeypatch.setattr(smt, "RESOURCE_LIMIT", 1)
    assert run(is_small, query(lambda x: x <= 2, lambda x: x < 3)).verdict == "undecided"


def test_a_step_of_a_proof_leaves_nothing_behind_for_the_next():
    assert smt.is_unsatisfiable("(declare-fun left () Int) (assert (< left left))")
    assert not smt.is_unsatisfiable("(declare-fun left () Int) (assert (< left 0))")
    assert not smt.is_unsatisfiable("(declare-fun left () Int) (assert (> left 0))")
    with pytest.raises(z3.Z3Exception):
        smt.is_unsatisfiable("(assert false) (assert (= left 1))")
    assert not smt.is_unsatisfiable("(declare-fun left () Bool) (assert left)")


def test_a_step_that_time_cut_short_is_asked_again():
    script = "(declare-fun late () Int) (assert (< late late))"
    with until(time.time() - 1), pytest.raises(UndecidedError):
        smt.is_unsatisfiable(script)
    assert smt.is_unsatisfiable(script)


def test_a_failed_proof_without_a_witness_is_undecided():
    check = Symbolic(lambda settings: Scope("", lambda: [True, False]), listed(1).cases)
    assert run(is_small, check).verdict == "undecided"


def test_a_sum_of_products_may_use_only_known_factors():
    a, b = sympy.symbols("a b")
    assert is_sum_of_products(a * b, [(a, b)], known=[a, b])
    assert not is_sum_of_products(a * b, [(a, b)], known=[a])
    assert not is_sum_of_products(-a * b, [(a, b)], known=[a, b])


def test_intervals_never_round_a_sign():
    root = sympy.sqrt(2)
    assert intervals.sign(root - sympy.Rational(14142135623730950488016887, 10**25)) == 1
    assert intervals.sign(sympy.sqrt(3 + 2 * root) - 1 - root) == 0
    with pytest.raises(UndecidedError):
        intervals.sign(sympy.log(1 + sympy.exp(-3000)))


def test_a_learner_that_does_not_converge_is_not_sampled_as_consistent():
    def measure(rng, rows):
        return consistency.measure(consistency.DIRECT, consistency.FALLING, rng, rows)

    assert run(no_predicate, Statistical(measure, "", "", falls_under(F(1)))).verdict == "undecided"


@pytest.mark.parametrize("mirrored", [False, True])
def test_exact_areas_match_a_fine_grid(mirrored):
    rng, cells = np.random.default_rng(0), 60
    X = rng.integers(0, cells, (40, 2))
    ranks = (2 * cells - X.sum(axis=1) if mirrored else X.sum(axis=1)) // 20
    centres = np.indices((cells, cells)).reshape(2, -1).T + 0.5
    reached = (centres[:, None] <= X if mirrored else centres[:, None] >= X).all(axis=2)
    expected = np.bincount(np.where(reached, ranks, -1).max(axis=1) + 1, minlength=8) / cells**2
    scaled = np.rint(X * (SIDE / cells)).astype(int)
    regions = consistency.RISING.regions(scaled, [ranks], mirrored)
    areas = np.bincount(regions.ranks[:, 0] + 1, regions.masses.numerators, minlength=8) / SIDE**2
    assert areas == pytest.approx(expected, abs=1e-5)
