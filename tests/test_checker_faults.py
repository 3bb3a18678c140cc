"""Each demand of a certificate checker is needed, and is met by a test.

For each, a false certificate breaks that demand alone. `recheck` must reject it, and must accept it
in a copy of the package from which the demand has been taken out.
"""

import json

import pytest
from conftest import python, seeded_copy

from verifier import check_erm


def texts(numbers):
    return list(map(str, numbers))


def ratios(numbers):
    return {"numerators": texts(numbers), "denominator": "1"}


def flow(*arcs):
    columns = zip(*arcs, strict=True) if arcs else ([], [], [])
    return dict(zip(("lower", "upper", "amounts"), map(texts, columns), strict=True))


def regression(targets, blocks, sums, masses, *arcs):
    """On a chain of two points."""
    return {
        "schema": 1,
        "kind": "isotonic-regression",
        "points": {"columns": [["1", "2"]]},
        "targets": ratios(targets),
        "weights": ratios([1, 1]),
        "blocks": texts(blocks),
        "sums": texts(sums),
        "masses": texts(masses),
        "flow": flow(*arcs),
    }


def classification(labels, least, greatest, total_loss, *arcs):
    """On a chain of two points, with two classes."""
    return {
        "schema": 1,
        "kind": "isotonic-classification",
        "points": {"columns": [["1", "2"]]},
        "classes": ratios([1, 2]),
        "labels": texts(labels),
        "weights": ratios([1, 1]),
        "costs": {"numerators": [["0", "1"], ["1", "0"]], "denominator": "1"},
        "least": texts(least),
        "greatest": texts(greatest),
        "total_loss": str(total_loss),
        "least_flow": flow(*arcs),
        "greatest_flow": flow(*arcs),
    }


def three_classes(costs, weights, labelling, total_loss, *arcs):
    """Both points have the label whose `costs` these are."""
    return {
        **classification([0, 0], labelling, labelling, total_loss, *arcs),
        "classes": ratios([1, 2, 3]),
        "weights": ratios(weights),
        "costs": {"numerators": [texts(costs)] * 3, "denominator": "1"},
    }


def results_file(result):
    return {"schema": 1, "command": "", "seed": 0, "versions": {}, "results": [result]}


def two_constants(weight):
    """They do have a monotone ERM, though not every ERM over them is monotone."""
    return {
        "hypotheses": ["0", "1"],
        "atoms": ["x=0,y=0", "x=0,y=1"],
        "terms": [{"n": 1, "distribution": ["1/3", "2/3"], "weight": weight}],
    }


def lemma_3_2(moves):
    result = {
        "id": "learning.lemma-3.2",
        "statement": "",
        "expected": "holds",
        "method": "certificate",
        "verdict": "proved",
        "scope": "",
        "cases": 1,
        "seconds": 0,
        "certificate": {"moves": {"2": [moves]}},
    }
    return results_file(result)


def from_none_to_one(first_guess, squares=(), after=(("0", "1"), ("1", "0")), **more):
    """A rule for the two constants. With p and q the probabilities of the labels 0 and 1, the ERM
    whose first guess is always 0 has the fall q² - pq, which can be negative."""
    samples = zip(([0, 0], [0, 1], [1, 0]), (first_guess, *after), strict=False)
    result = {
        "id": "erm.exists",
        "statement": "",
        "expected": "holds",
        "method": "certificate",
        "verdict": "proved",
        "scope": "",
        "cases": 3,
        "seconds": 0,
        "values": {"hypotheses": ["0", "1"], "sizes": [0, 1]},
        "certificate": {
            "hypotheses": ["0", "1"],
            "atoms": ["x=0,y=0", "x=0,y=1"],
            "rule": [{"counts": counts, "chances": chances} for counts, chances in samples],
            "squares": [
                {"n": 0, "weight": weight, "factor": factor, "base": [monomial(1, 0, 0)]}
                for weight, factor in squares
            ],
            **more,
        },
    }
    return results_file(result)


def two_points_first_guessing(chances):
    """The risk depends only on each point's chance of a 1, so the squares fit if that is 1/2."""
    result = check_erm(["00", "01", "10", "11"], 0, 1)
    result.certificate["rule"][0]["chances"] = chances
    del result.values["rule"]
    return results_file(vars(result))


def monomial(coefficient, *powers):
    return {"coefficient": coefficient, "powers": powers}


ZERO = ("1", "0")
NOTHING = ("0", "0")

# Name: the checker, its text, the faulty text, and the false certificate.
FAULTS = {
    "fit-not-monotone": (
        "regression.py",
        "order.is_monotone(ranks[blocks])",
        "True",
        regression([2, 1], [0, 1], [2, 1], [1, 1]),
    ),
    "residuals-left": (
        "regression.py",
        "order.left_over(residuals, proof.flow) == 0",
        "residuals == residuals",
        regression([1, 2], [0, 0], [3], [2]),
    ),
    "flow-leaves-a-block": (
        "regression.py",
        "== blocks[proof.flow.upper]",
        "<= blocks[proof.flow.upper]",
        regression([2, 0], [0, 1], [0, 2], [1, 1], (0, 1, 2)),
    ),
    "negative-flow": (
        "dominance.py",
        "flow.amounts >= 0",
        "abs(flow.amounts) >= 0",
        regression([1, 2], [0, 0], [3], [2], (0, 1, -1)),
    ),
    "flow-down-the-order": (
        "dominance.py",
        "self.relates(lower, upper) &",
        "self.relates(lower, upper) |",
        regression([1, 2], [0, 0], [3], [2], (1, 0, 1)),
    ),
    "labels-not-monotone": (
        "classification.py",
        "order.is_monotone(labelling)",
        "True",
        classification([1, 0], [1, 0], [1, 0], 0),
    ),
    "loss-overstated": (
        "classification.py",
        "total == proof.total_loss",
        "total <= proof.total_loss",
        classification([0, 1], [0, 1], [0, 1], 1),
    ),
    "labels-not-optimal": (
        "classification.py",
        "np.where(chosen, left_over >= 0, left_over <= 0)",
        "left_over == left_over",
        classification([0, 1], [0, 0], [1, 1], 1),
    ),
    "optimum-not-extreme": (
        "classification.py",
        " + tilt * exists",
        "",
        classification([1, 0], [0, 0], [0, 0], 1, (0, 1, 3)),
    ),
    "better-class-beyond-a-worse": (
        "classification.py",
        "rises[:, :-1] * gaps[1:] <= rises[:, 1:] * gaps[:-1]",
        "table == table",
        three_classes([1, 2, 0], [1, 1], [0, 0], 2),
    ),
    "negative-weight-turns-the-costs-over": (
        "classification.py",
        "weights >= 0",
        "weights == weights",
        three_classes([1, 0, 3], [-1, -1], [0, 0], -2),
    ),
    "flow-changes-threshold": (
        "classification.py",
        "labelling[lower] == labelling[upper]",
        "labelling[lower] <= labelling[upper]",
        three_classes([1, 0, 1], [2, 1], [1, 2], 1, (0, 1, 6)),
    ),
    "sum-may-be-zero": ("erm.py", "least > 0", "least >= 0", two_constants("0")),
    "worst-erm-taken": ("erm.py", "total += min(", "total += max(", two_constants("1")),
    "sample-missed": (
        "erm_squares.py",
        "list(map(list, rule)) == samples",
        "True",
        from_none_to_one(ZERO, [("1", [1, 1]), ("1", [0, 2])], after=()),
    ),
    "chances-fall-short": (
        "erm_squares.py",
        "sum(chosen.values()) == 1",
        "sum(chosen.values()) <= 1",
        from_none_to_one(NOTHING, after=(NOTHING, NOTHING)),
    ),
    "rule-is-no-erm": (
        "erm_squares.py",
        "<= {min(errors)}",
        "<= set(errors)",
        from_none_to_one(ZERO, after=(ZERO, ZERO)),
    ),
    "fall-is-not-the-squares": (
        "erm_squares.py",
        "not any(remainder.values())",
        "not sum(remainder.values())",
        from_none_to_one(ZERO),
    ),
    "last-fall-skipped": (
        "erm_squares.py",
        "in sizes[:-1]",
        "in sizes[:-2]",
        from_none_to_one(ZERO),
    ),
    "square-subtracted": (
        "erm_squares.py",
        "square.weight >= 0",
        "True",
        from_none_to_one(ZERO, [("1", [0, 2]), ("-1", [1, 1])]),
    ),
    "multiplier-empty": (
        "erm_squares.py",
        "len(multiplier) > 0",
        "True",
        from_none_to_one(ZERO, multiplier=[]),
    ),
    "multiplier-zero": (
        "erm_squares.py",
        "monomial.coefficient > 0",
        "monomial.coefficient >= 0",
        from_none_to_one(ZERO, multiplier=[monomial(0, 0, 0)]),
    ),
    "atoms-left-out": (
        "erm_squares.py",
        "len(powers) == atoms",
        "len(powers) <= atoms",
        from_none_to_one(ZERO, multiplier=[monomial(1)]),
    ),
    "chance-negative": (
        "erm_squares.py",
        "chance > 0 for",
        "chance != 0 for",
        two_points_first_guessing(["1", "-1/2", "-1/2", "1"]),
    ),
    "weight-uncovered": ("muirhead.py", "min(left) >= 0", "sum(left) >= 0", lemma_3_2([])),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_false_certificate_passes_only_a_faulty_checker(monocheck, tmp_path, name):
    file, text, faulty, certificate = FAULTS[name]
    (tmp_path / "false.json").write_text(json.dumps(certificate))
    assert monocheck("recheck", "false.json").code == 1
    seeded_copy(tmp_path, f"certificates/{file}", text, faulty)
    done = python("-m", "verifier", "recheck", "false.json", cwd=tmp_path)
    assert done.code == 0, done.out + done.err
