"""Each fault is written into a copy of the package, and `verify` must then notice it."""

from itertools import product

import pytest
from conftest import python, seeded_copy

# Name: the file, its text, the faulty text, and a claim that must notice.
FAULTS = {
    "bayes-drops-tied-labels": (
        "reference/bayes.py",
        "if risk == least]",
        "if risk == least][:1]",
        "ordinal.section-3-4",
    ),
    "strict-quantile": (
        "reference/bayes.py",
        "sum(p[:k]) >= share",
        "sum(p[:k]) > share",
        "ordinal.section-3-4",
    ),
    "max-max-formula": (
        "reference/regression.py",
        "np.concatenate(greatest).min(axis=0)",
        "np.concatenate(greatest).max(axis=0)",
        "ordinal.theorem-3",
    ),
    "optimality-flipped": (
        "reference/regression.py",
        "(order)] <= 0)",
        "(order)] >= 0)",
        "ordinal.theorem-3",
    ),
    "strict-threshold": (
        "reference/plug_in.py",
        ">= thresholds(sample)",
        "> thresholds(sample)",
        "ordinal.theorem-10",
    ),
    "negative-estimates": (
        "reference/plug_in.py",
        "= -np.diff(",
        "= np.diff(",
        "ordinal.theorem-5",
    ),
    "lower-labels-look-down": (
        "reference/labels.py",
        "least_among(sample.order.leq,",
        "least_among(sample.order.leq.T,",
        "ordinal.lemma-1",
    ),
    "equal-labels-conflict": (
        "reference/labels.py",
        "None] > y[",
        "None] >= y[",
        "ordinal.theorem-4",
    ),
    "vectors-not-monotone": (
        "reference/sets.py",
        "(candidates <= ceiling[:, None])",
        "(candidates <= np.maximum(ceiling, 1)[:, None])",
        "ordinal.theorem-8",
    ),
    "alpha-swapped": (
        "reference/classification.py",
        "(labels[:, None] - labels).clip(min=0)",
        "(labels - labels[:, None]).clip(min=0)",
        "ordinal.theorem-8",
    ),
    "extension-looks-up": (
        "reference/extension.py",
        "space.leq[points].T",
        "space.leq[:, points]",
        "ordinal.theorem-11",
    ),
    "nesting-reversed": (
        "reference/linear_program.py",
        "[variables[:, 1:].ravel(), variables[:, :-1].ravel()]",
        "[variables[:, :-1].ravel(), variables[:, 1:].ravel()]",
        "ordinal.equation-17",
    ),
    "condition-7-strict": (
        "core/costs.py",
        "if slack < 0)",
        "if slack <= 0)",
        "ordinal.theorem-1.only-if",
    ),
    "solver-tilt-swapped": (
        "solvers/classification.py",
        "LEAST = -1\nGREATEST = 1",
        "LEAST = 1\nGREATEST = -1",
        "solver.classification",
    ),
    "solver-tilt-too-large": (
        "solvers/classification.py",
        "gains * unit + side",
        "gains + side",
        "solver.classification",
    ),
    "solver-ignores-nesting": (
        "solvers/classification.py",
        "if problem.is_convex:",
        "if True:",
        "solver.classification",
    ),
    "solver-wrong-threshold": (
        "solvers/multiple.py",
        "positions > under",
        "positions >= under",
        "solver.multiple-regression",
    ),
    "solver-strict-dominance": (
        "solvers/kernels/pairs.py",
        "lower[row, axis] > upper",
        "lower[row, axis] >= upper",
        "solver.multiple-regression",
    ),
    "solver-never-looks-back": (
        "solvers/kernels/chain.py",
        "while blocks > 0 and",
        "if blocks > 0 and",
        "solver.regression",
    ),
    "solver-drops-a-carry": (
        "solvers/kernels/wide.py",
        "factor * source[other, top] + carry",
        "factor * source[other, top]",
        "solver.regression",
    ),
    "solver-drops-tied-rows": (
        "solvers/nodes.py",
        "np.add.at(sums",
        "np.maximum.at(sums",
        "solver.multiple-regression",
    ),
}

# A fault in an engine makes it miss a false neighbour, or miscount. The last item is the verdict
# that gives it away.
ENGINE_FAULTS = {
    "no-case-fails": (
        "engines/predicate.py",
        "applies & ~holds",
        "applies & ~applies",
        "ordinal.theorem-10.squared-loss",
        "exhausted",
    ),
    "one-labelling-of-each-batch": (
        "domains/orders.py",
        "y[start : start + LABELLINGS_AT_ONCE]",
        "y[start : start + 1]",
        "ordinal.theorem-10.squared-loss",
        "exhausted",
    ),
    "posets-lost": (
        "engines/isomorphism.py",
        "mask.bit_count() + 1 >= tallest",
        "mask.bit_count() + 1 > tallest",
        "ordinal.theorem-3",
        "error",
    ),
    "random-failures-dropped": (
        "engines/random.py",
        "        if failed:\n",
        "        raise _AbortError\n        if failed:\n",
        "ordinal.theorem-7.median",
        "sampled",
    ),
    "z3-asked-nothing": (
        "engines/smt.py",
        "z3.Not(query.conclusion)",
        "z3.Not(premises)",
        "ordinal.corollary-2.zero-one",
        "proved",
    ),
    "kernel-asks-nothing": (
        "engines/proofs/kernel.py",
        'operate("not", goal)]',
        'goal, operate("not", goal)]',
        "ordinal.lemma-3.without-positivity",
        "error",
    ),
    "failed-steps-pass": (
        "engines/symbolic.py",
        "if not confirmed:",
        "if confirmed is None:",
        "ordinal.equation-16.strict",
        "proved",
    ),
    "everything-is-an-identity": (
        "engines/symbolic.py",
        "sympy.expand(left - right)",
        "sympy.expand(left - left)",
        "ordinal.theorem-1.identities.wrong-sign",
        "proved",
    ),
    "signs-flipped": (
        "engines/intervals.py",
        "return 1 if interval.a > 0 else -1",
        "return -1 if interval.a > 0 else 1",
        "learning.lemma-2.6",
        "refuted",
    ),
    "trend-read-backwards": (
        "engines/statistical.py",
        "end = spans[-1][1]",
        "end = spans[0][1]",
        "learning.corollary-1.4",
        "undecided",
    ),
    "empty-certificates-written": (
        "engines/certified.py",
        "certificate = self.find(settings)",
        "certificate = dict.fromkeys(self.find(settings), {})",
        "learning.lemma-3.2",
        "undecided",
    ),
}


OF_M = ("learning.theorem-1.2", "learning.proposition-1")
OF_R = (*OF_M, "learning.proposition-2")
OF_U = (*OF_R, "learning.lemma-2.5", "learning.lemma-2.7")
COROLLARIES = ("learning.corollary-1.3", "learning.corollary-1.4")

# Faults that a vacuous bound would let pass. Each of the claims must notice on its own.
BOUND_FAULTS = {
    "m-guesses": (
        "learning/wrapper.py",
        "regularised(current, X[last], y[last], constants.classes)",
        "[Fraction(1, constants.classes)] * constants.classes",
        OF_M,
    ),
    "m-guesses-through-r": (
        "learning/wrapper.py",
        "Fraction(1, 2 * root) if root else Fraction(1)",
        "Fraction(1)",
        OF_R,
    ),
    "m-guesses-in-the-exact-losses": (
        "learning/wrapper_risks.py",
        "eta = constants.eta(size)",
        "eta = sympy.S.One",
        OF_M,
    ),
    "m-guesses-in-the-exact-curve": (
        "learning/wrapper_risks.py",
        "_fraction(regularised_loss(accuracies(offsets, masses, classes), size))",
        "Constants(classes).alpha",
        OF_M,
    ),
    "u-never-switches": (
        "learning/wrapper.py",
        "current if kept < offered + constants.margin(len(y)) else candidate",
        "current",
        OF_U,
    ),
    "u-never-switches-in-the-exact-losses": (
        "learning/wrapper_risks.py",
        "most_right(current) >= margin",
        "most_right(current) > counts.sum(axis=1)",
        (*OF_M, "learning.lemma-2.7"),
    ),
    "u-never-switches-in-both": (
        "learning/constants.py",
        "_ceiling(size * self.epsilon(size))",
        "size + 1",
        OF_U,
    ),
    "u-is-one-example-too-strict": (
        "learning/wrapper.py",
        "kept < offered",
        "kept <= offered",
        (*OF_U, "learning.lemma-2.6"),
    ),
    "m-always-switches": (
        "learning/wrapper.py",
        "current = chosen",
        "current = base(X[:start], y[:start])",
        (*OF_M, *COROLLARIES),
    ),
    "worst-labellings-for-optima": (
        "reference/classification.py",
        "np.asarray(costs.min(axis=0))",
        "np.asarray(costs.max(axis=0))",
        ("ordinal.theorem-11",),
    ),
}


def verify(folder, *claim_ids, profile="quick"):
    command = ("verify", *claim_ids, f"--profile={profile}", "--jobs=1", "--json")
    # Hypothesis parses every module for its literals, and keeps them by the hash of the source.
    shared_home = folder.parent / "hypothesis"
    return python("-m", "verifier", *command, cwd=folder, HYPOTHESIS_STORAGE_DIRECTORY=shared_home)


IN_THE_STANDARD_PROFILE = ("m-guesses-through-r", "u-never-switches", "worst-labellings-for-optima")


@pytest.mark.parametrize(
    ("name", "profile"),
    [*product(BOUND_FAULTS, ["quick"]), *product(IN_THE_STANDARD_PROFILE, ["standard"])],
)
def test_each_bound_notices(tmp_path, name, profile):
    *fault, claim_ids = BOUND_FAULTS[name]
    seeded_copy(tmp_path, *fault)
    done = verify(tmp_path, *claim_ids, profile=profile)
    assert done.code == 1, done.err
    assert set(claim_ids) <= {r["id"] for r in done.results if r["verdict"] == "refuted"}


@pytest.mark.parametrize("wrong_points", [1, 2])
def test_a_stuck_learner_leaves_the_corollaries_undecided(tmp_path, wrong_points):
    """Two wrong points are an excess risk of 0.058. No experiment can refute a limit."""
    stuck = f"lambda X, y: np.where(_POINTS < {16 + wrong_points}, 0, base(X, y)(_POINTS)).take"
    seeded_copy(tmp_path, "claims/learning/limits.py", "monotone(base,", f"monotone({stuck},")
    done = verify(tmp_path, *COROLLARIES)
    assert done.code == 3, done.err
    measured = [r for r in done.results if r["id"] in COROLLARIES and r["method"] == "statistical"]
    assert [r["verdict"] for r in measured] == ["undecided"] * 2


@pytest.mark.parametrize("name", FAULTS)
def test_verify_notices(tmp_path, name):
    *fault, claim_id = FAULTS[name]
    seeded_copy(tmp_path, *fault)
    done = verify(tmp_path, claim_id)
    assert done.code == 1, done.err
    assert any(r["expected"] == "holds" and r["verdict"] == "refuted" for r in done.results)


@pytest.mark.parametrize("name", ENGINE_FAULTS)
def test_verify_notices_a_faulty_engine(tmp_path, quick_run, name):
    *fault, claim_id, telltale = ENGINE_FAULTS[name]
    seeded_copy(tmp_path, *fault)
    done = verify(tmp_path, claim_id)
    assert done.code in (1, 3), done.err
    assert telltale in [r["verdict"] for r in done.results if r["id"] == claim_id]
    assert telltale not in [r["verdict"] for r in quick_run[1] if r["id"] == claim_id]
