"""Each bug is written into a copy of the package, where a known answer must show it."""

import json
from dataclasses import asdict

import pytest
from conftest import CASES, ROOT, python, seeded_copy

from verifier import audit_model


def lightgbm_tree(root):
    """A node is a leaf's value, or (feature, threshold, left, right). Missing goes right."""
    splits = []
    leaves = []

    def number(node):
        if not isinstance(node, tuple):
            leaves.append(node)
            return -len(leaves)
        feature, threshold, left, right = node
        at = len(splits)
        splits.append({"split_feature": "xy".index(feature), "threshold": threshold})
        splits[at] |= {"decision_type": 8, "left_child": number(left), "right_child": number(right)}
        return at

    number(root)
    columns = {name: [split[name] for split in splits] for name in splits[0]}
    columns |= {"num_leaves": [len(leaves)], "num_cat": [0], "leaf_value": leaves}
    return "".join(f"{name}={' '.join(map(str, values))}\n" for name, values in columns.items())


def lightgbm_text(*trees, objective="regression", classes=1):
    head = (
        f"tree\nversion=v4\nnum_class={classes}\nnum_tree_per_iteration={classes}\nlabel_index=0\n"
        f"max_feature_idx=1\nobjective={objective}\nfeature_names=x y\nfeature_infos=[0:9] [0:9]\n"
    )
    body = "".join(f"\nTree={at}\n{lightgbm_tree(tree)}\n" for at, tree in enumerate(trees))
    return f"{head}{body}\nend of trees\n"


def xgboost_stump(threshold, low, high):
    tree = {
        "tree_param": {"size_leaf_vector": "1"},
        "left_children": [1, -1, -1],
        "right_children": [2, -1, -1],
        "split_indices": [0, 0, 0],
        "split_conditions": [threshold, low, high],
        "default_left": [0, 0, 0],
    }
    learner = {
        "feature_names": ["x"],
        "learner_model_param": {"base_score": "0"},
        "objective": {"name": "reg:squarederror"},
        "gradient_booster": {"name": "gbtree", "model": {"trees": [tree], "tree_info": [0]}},
    }
    return json.dumps({"learner": learner})


RISING = ("x", 1, 0, 1)
MODELS = {
    "rising": lightgbm_text(RISING),
    "binary": lightgbm_text(RISING, objective="binary sigmoid:1"),
    "falls-where-y-is-missing": lightgbm_text(("y", "inf", 0, ("x", 1, 1, 0))),
    "falls-where-y-is-large": lightgbm_text(("x", 1, ("y", 1, 0, 3), ("y", 1, 1, 2))),
    # Where y is small, the first tree gains 1 and the second loses 2.
    "falls-in-the-sum": lightgbm_text(("x", 1, 0, ("y", 1, 1, 5)), ("x", 1, 0, ("y", 1, -2, 1))),
    "dips-between-1-and-2": lightgbm_text(("x", 1.25, 1, ("x", 1.75, 0, 2))),
    "falls-twice": lightgbm_text(("x", 1, 4, ("x", 2, 3, 0))),
    # Every score rises, and that of the lowest class most.
    "lowest-class-gains": lightgbm_text(
        ("x", 1, -1, 5), RISING, RISING, objective="multiclass num_class:3", classes=3
    ),
    "xgboost-falls-at-1": xgboost_stump(1, 1, 0),
    "xgboost-rises-at-1": xgboost_stump(1, 0, 1),
    "catboost": (CASES / "models/cb_nan_min.json").read_text(encoding="utf-8"),
}
X = {"increasing": "x"}
# The model, the options, and the verdict.
AUDITS = {
    "decreasing": ("rising", {"decreasing": "x"}, "refuted"),
    "classes-reversed": ("binary", X | {"classes": [1, 0]}, "refuted"),
    "missing": ("falls-where-y-is-missing", X, "refuted"),
    "overlap": ("falls-where-y-is-large", X, "refuted"),
    "sum": ("falls-in-the-sum", X, "refuted"),
    "past-the-dip": ("dips-between-1-and-2", X | {"domain": {"x": {"low": 1.5}}}, "proved"),
    "whole-numbers": ("dips-between-1-and-2", X | {"domain": {"x": {"integer": True}}}, "proved"),
    "lead": ("lowest-class-gains", X, "refuted"),
    "from-the-threshold": ("xgboost-falls-at-1", X | {"domain": {"x": {"low": 1}}}, "proved"),
    "marker": ("xgboost-rises-at-1", X | {"missing": 0}, "refuted"),
    "float32-limit": ("catboost", {"increasing": "0"}, "proved"),
}
# The model and the options of an honest result, an edit to it, and the verdict of its recheck.
FORGERIES = {
    "proof-of-the-opposite": ("rising", X, {"values": {"direction": "decreasing"}}, "refuted"),
    "two-features-move": (
        "falls-where-y-is-large",
        X,
        {"witness": {"lower": [0, 5], "upper": [2, 6]}},
        "refuted",
    ),
    "witness-outside": (
        "falls-where-y-is-large",
        X | {"domain": {"y": (0, 9)}},
        {"witness": {"lower": [0, 10], "upper": [2, 10]}},
        "refuted",
    ),
    "smaller-step": (
        "falls-twice",
        X,
        {"witness": {"lower": [0, 0], "upper": [2, 0]}, "values": {"largest_step": 1}},
        "refuted",
    ),
    "other-hash": ("rising", X, {"values": {"sha256": "0"}}, "undecided"),
}
KNOWN = {name: case[-1] for name, case in (AUDITS | FORGERIES).items()}

# The file, its text, the faulty text, and the case that must come out wrong.
FAULTS = {
    "split-takes-its-threshold": (
        "readers/xgboost_document.py",
        "after_float32(conditions, strict=True)",
        "after_float32(conditions)",
        "from-the-threshold",
    ),
    "missing-goes-the-other-way": (
        "readers/lightgbm.py",
        "(rules & _DEFAULT_LEFT) != 0",
        "(rules & _DEFAULT_LEFT) == 0",
        "missing",
    ),
    "bound-forgets-other-trees": (
        "branching.py",
        "floor = total + sum(map(lowest, others))",
        "floor = total",
        "sum",
    ),
    "pieces-come-highest-first": (
        "pieces.py",
        "trees.append(sorted(pieces, key=itemgetter(0))",
        "trees.append(sorted(pieces, key=itemgetter(0), reverse=True)",
        "overlap",
    ),
    "only-sure-falls-are-suspects": (
        "suspects.py",
        "most[left] > least[right]",
        "least[left] > most[right]",
        "overlap",
    ),
    "a-marker-is-no-suspect": ("suspects.py", " | goes_back", "", "marker"),
    "direction-is-dropped": ("problem.py", "self.direction * signs", "signs", "decreasing"),
    "class-order-is-dropped": (
        "questions.py",
        "self.sign * self._each_output[",
        "self._each_output[",
        "classes-reversed",
    ),
    "scores-stand-for-leads": ("questions.py", " - each[low]", "", "lead"),
    "domain-lacks-missing": (
        "cells.py",
        "self.spans[1], self.takes_missing)",
        "self.spans[1], False)",
        "missing",
    ),
    "range-has-no-low-end": (
        "domain.py",
        "max(end_as_number(domain.low, name), -model.largest_input)",
        "-model.largest_input",
        "past-the-dip",
    ),
    "whole-numbers-are-any": (
        "domain.py",
        "low, high, domain.integer,",
        "low, high, False,",
        "whole-numbers",
    ),
    "inputs-reach-the-missing-branch": ("model.py", "3.4e38", "3.5e38", "float32-limit"),
    "recheck-overlooks-a-fall": (
        "recheck/proof.py",
        "if decision.fall:",
        "if not decision.finished and decision.fall:",
        "proof-of-the-opposite",
    ),
    "recheck-compares-a-row-with-itself": (
        "recheck/fall.py",
        "others[0], others[1]",
        "others[0], others[0]",
        "two-features-move",
    ),
    "recheck-admits-either-side-of-a-range": (
        "cells.py",
        "(self.low <= values) & (values <= self.high)",
        "(self.low <= values) | (values <= self.high)",
        "witness-outside",
    ),
    "recheck-takes-any-step-as-largest": (
        "recheck/fall.py",
        "require(found <= bound,",
        "require(found >= bound,",
        "smaller-step",
    ),
    "recheck-ignores-the-hash": (
        "recheck/reopening.py",
        "file.sha256 != values.sha256",
        "file.sha256 != file.sha256",
        "other-hash",
    ),
}

# The search would call these proved, but no certificate passes.
STOPPED_BY_THE_CHECKER = {
    "bound-forgets-other-trees",
    "pieces-come-highest-first",
    "only-sure-falls-are-suspects",
    "a-marker-is-no-suspect",
    "direction-is-dropped",
    "domain-lacks-missing",
}

# Without the libraries, whose `predict` would expose a misreading before any verdict.
PROGRAM = """
import json, sys
from pathlib import Path

sys.modules.update(lightgbm=None, xgboost=None, catboost=None)
from verifier import CertificateError
from verifier.audit import Domain, audit_model
from verifier.rechecking.recheck import Recheck

folder = Path(sys.argv[1])
audits = json.loads((folder / "audits.json").read_bytes())
for case in sys.argv[2:]:
    if case in audits:
        model, options, _ = audits[case]
        domain = {name: Domain(**own) for name, own in options.pop("domain", {}).items()}
        try:
            results = audit_model(folder / model, domain=domain, **options)
        except CertificateError:
            print("uncertified")
            continue
    else:
        results = list(Recheck().of_file(folder / f"{case}.json"))
    print(results[0].verdict)
"""


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A folder with the models, the audits to run and the forged results."""
    folder = tmp_path_factory.mktemp("known")
    for name, text in MODELS.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "audits.json").write_text(json.dumps(AUDITS))
    for name, (model, options, edit, _) in FORGERIES.items():
        result = asdict(audit_model(folder / model, **options)[0])
        # So that nothing but the edit itself can give it away.
        for value in ("curves", "marked", "predict_gives", "region"):
            result["values"].pop(value, None)
        result["certificate"] = None
        for part, changes in edit.items():
            result[part] |= changes
        run = {"schema": 1, "command": "", "seed": 0, "versions": {}, "results": [result]}
        (folder / f"{name}.json").write_text(json.dumps(run))
    return folder


def verdicts(package_folder, known, *cases):
    done = python("-c", PROGRAM, known, *cases, cwd=package_folder)
    assert done.code == 0, done.err
    return done.out.split()


def test_the_known_answers(known):
    assert dict(zip(KNOWN, verdicts(ROOT, known, *KNOWN), strict=True)) == KNOWN


@pytest.mark.parametrize("name", FAULTS)
def test_a_known_answer_notices(tmp_path, known, name):
    file, text, faulty, case = FAULTS[name]
    seeded_copy(tmp_path, f"audit/{file}", text, faulty)
    (verdict,) = verdicts(tmp_path, known, case)
    if name in STOPPED_BY_THE_CHECKER:
        assert verdict == "uncertified"
    else:
        assert verdict in {"proved", "refuted"} - {KNOWN[case]}
