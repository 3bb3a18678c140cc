"""Each fault is written into a copy of the package, and `verify` must then exit 1."""

import shutil

import pytest
from conftest import ROOT, python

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
        "core/loss.py",
        "if slack < 0]",
        "if slack <= 0]",
        "ordinal.theorem-1.only-if",
    ),
    "solver-tilt-swapped": (
        "solvers/classification.py",
        "LEAST, GREATEST = -1, 1",
        "LEAST, GREATEST = 1, -1",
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
        "_by_thresholds if rows_are_convex else _by_layers",
        "_by_thresholds",
        "solver.classification",
    ),
    "solver-wrong-threshold": (
        "solvers/multiple.py",
        "labels >= threshold",
        "labels > threshold",
        "solver.multiple-regression",
    ),
    "solver-strict-dominance": (
        "solvers/kernels/lanes.py",
        "[row] >= bound",
        "[row] > bound",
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


def seeded_copy(folder, name):
    file, text, faulty, _ = FAULTS[name]
    caches = shutil.ignore_patterns("*.nb?")
    shutil.copytree(ROOT / "verifier", folder / "verifier", ignore=caches)
    shutil.copytree(ROOT / "strategies", folder / "verifier/strategies")
    target = folder / "verifier" / file
    source = target.read_text(encoding="utf-8")
    assert source.count(text) == 1
    target.write_text(source.replace(text, faulty), encoding="utf-8")


@pytest.mark.parametrize("name", FAULTS)
def test_verify_notices(tmp_path, name):
    seeded_copy(tmp_path, name)
    command = ("verify", FAULTS[name][3], "--profile=quick", "--jobs=1", "--json")
    done = python("-m", "verifier", *command, cwd=tmp_path)
    assert done.code == 1, done.err
    assert any(r["expected"] == "holds" and r["verdict"] == "refuted" for r in done.results)
