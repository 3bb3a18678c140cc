"""Whether a result is true, judged without `recheck`: by brute force, or by a fresh run on the
problem that the result holds. Each oracle asserts the verdict, and returns the true values."""

from contextlib import suppress
from fractions import Fraction as F
from itertools import product
from pathlib import Path

import generated_losses
import numpy as np

import verifier
from verifier import Distribution, Preorder, reference
from verifier.audit import Domain
from verifier.claims.catalogue import catalogue
from verifier.files.grid import ReadOptions
from verifier.learning.problem import Problem
from verifier.relabelling.columns import Request
from verifier.relabelling.relabel import relabel


def of_a_claim(result):
    claim = catalogue()[result["id"]]
    assert (result["verdict"] == "proved") == (claim.expected == "holds")
    return {"source": claim.source, "role": claim.role, "correction": claim.correction}


def of_an_own_claim(result):
    assert (result["id"], result["verdict"]) == ("own.repair-is-ambiguous", "refuted")
    return {"role": "statement"}


def bayes_action(chances, costs, reject=None):
    """From 1, among the ordered actions; `None` if the column `reject` is cheaper than them all."""
    risks = list(np.vectorize(F)(chances) @ np.vectorize(F)(np.array(costs, dtype=str)))
    least = min(risks)
    if reject is not None:
        del risks[reject]
    return risks.index(least) + 1 if least in risks else None


def of_a_loss(result):
    values, witness = result["values"], result["witness"] or {}
    if values.get("class_range") and (not witness or values.get("least_classes")):
        return of_a_loss_on_many_sizes(result)
    problem = values if values.get("expression") and values.get("ranges") else witness or values
    reject = -1 if problem.get("last_column_rejects") else None
    options = {"repair": "repaired" in values, "consequences": "consequences" in values}
    if problem.get("expression"):
        parameters = (problem.get("parameters") or {}) | (problem.get("ranges") or {})
        given = (problem["expression"], problem["classes"])
        fresh = verifier.check_loss(*given, parameters=parameters, **options)
    else:
        costs = problem.get("loss") or problem.get("matrix") or values["heat_map"]["texts"]
        fresh = verifier.check_loss(costs, reject=len(costs[0]) if reject else None, **options)
    assert fresh.verdict == result["verdict"]
    if witness.get("loss"):
        lower, upper = Distribution(witness["lower"]), Distribution(witness["upper"])
        labels = [
            bayes_action(witness[side], witness["loss"], reject) for side in ("lower", "upper")
        ]
        assert upper.dominates(lower)
        assert witness["lower_label"] == labels[0] > labels[1] == witness["upper_label"]
    return {"last_column_rejects": False} | fresh.values


def of_a_loss_on_many_sizes(result):
    values = result["values"]
    loss = values.get("expression") or result["witness"]["expression"]
    fresh = verifier.check_loss(loss, values["class_range"])
    assert fresh.verdict == result["verdict"]
    if result["witness"] is None:
        assert verifier.check_loss(loss, 2 if ":" in values["class_range"] else 9)
    return {"last_column_rejects": False} | fresh.values


def of_a_training_loss(result):
    """The witness is judged by a dense search, if it is on three classes as the honest ones are."""
    values = result["values"]
    question = result["id"].removeprefix("training.")
    problem = {name: values.get(name) for name in ("classes", "on", "rule", "task", "targets")}
    fixed = values.get("parameters") or {}
    parameters = fixed | (values.get("ranges") or {})
    (fresh,) = verifier.check_training_loss(
        values["expression"], **problem, parameters=parameters, ask=question
    )
    assert fresh.verdict == result["verdict"]
    if result["witness"]:
        setting = fixed | (result["witness"].get("parameters") or {})
        loss = generated_losses.by_python(values["expression"], values["on"], setting)
        task = np.vectorize(F)(values.get("task") or np.eye(3)).astype(float)
        search = generated_losses.DenseSearch(loss, values["rule"], task)
        assert search.allows(question, result["witness"])
    return fresh.values | {"explanation": values.get("explanation")}


def of_a_curve(result):
    values, witness = result["values"], result["witness"]
    problem = Problem.from_document((witness or values)["problem"])
    if witness is None:
        first, last = values["sizes"]
        learner = problem.erm or problem.learner
        fresh = verifier.find_rising_curve(learner, problem.atoms, last, start=first)
        assert fresh.verdict == "proved"
        return {"problem": values["problem"], "sizes": values["sizes"]}
    chances = dict(zip(problem.atoms, problem.chances, strict=True))
    drawn = [size for line in values.get("curves") or () for size in line["n"]]
    last = max([witness["n"] + 1, *map(int, values.get("risks") or ()), *drawn])
    curve = verifier.learning_curve(problem.learner, chances, last)
    before, after = (curve.risks[witness["n"] + step] for step in (0, 1))
    assert F(witness["risk"]) == before < after == F(witness["next_risk"])
    return curve.result.values


def of_an_erm(result):
    fresh = verifier.check_erm(result["values"]["hypotheses"], *result["values"]["sizes"])
    assert fresh.verdict == result["verdict"]
    return fresh.values


def of_a_relabelling(result):
    values = result["values"]
    true_values = {}
    with suppress(
        AttributeError, TypeError, KeyError, OSError
    ):  # the way to the table may have been edited out
        options = {name: values[name] for name in ("read_options", "request")}
        reading = ReadOptions(**known_fields(ReadOptions, options["read_options"]))
        request = Request(**known_fields(Request, options["request"]))
        true_values = relabel(Path(values["table_file"]), reading, request).result.values | options
    if result["certificate"] is None:
        return true_values
    return true_values | by_brute_force(result["certificate"])


def known_fields(kind, given):
    return {name: value for name, value in given.items() if name in kind.__dataclass_fields__}


def by_brute_force(proof):
    def numbers(name):
        part = proof[name]
        return np.vectorize(F)(part["numerators"]) / F(part["denominator"])

    order = Preorder.from_features(np.vectorize(F)(proof["points"]["columns"]).T)
    labels, least, greatest = (np.array(proof[k], int) for k in ("labels", "least", "greatest"))
    costs = numbers("costs")[labels] * numbers("weights")[:, None]
    monotone = filter(order.is_monotone, product(range(costs.shape[1]), repeat=order.size))
    totals = {labelling: costs[range(order.size), labelling].sum() for labelling in monotone}
    best = min(totals.values())
    optima = np.array([labelling for labelling, total in totals.items() if total == best])
    assert (least == optima.min(axis=0)).all()
    assert (greatest == optima.max(axis=0)).all()
    conflicts = order.leq & (labels[:, None] > labels)
    return {
        "rows": order.size,
        "total_loss": str(best),
        "ambiguous": (least != greatest).sum(),
        "changed_in_least": (least != labels).sum(),
        "inconsistent": (conflicts | conflicts.T).any(axis=0).sum(),
    }


def of_an_implementation(result):
    witness = result["witness"]
    order = Preorder.from_features(np.array(witness["x"])[:, None])
    fit = np.array(reference.isotonic_regression(order, witness["y"], witness["w"]), float)
    received = np.array(witness["received"], float)
    assert received.shape != fit.shape or not np.allclose(received, fit)
    return {}


def of_an_audit(result):
    values = result["values"]
    domain = {}
    for given in values.get("domains") or ():
        limits = {name: value for name, value in given.items() if value is not None}
        feature = limits.pop("feature")
        domain[feature] = Domain(**limits)
    if values["question"] == "repair":
        repair = verifier.repair_model(
            values["original_file"], domain=domain, output=values["model_file"]
        )
        return repair.results[-1].values
    if values["question"] == "order":
        aim = {"ordered_outputs": True}
    else:
        aim = {values["direction"]: [values["feature"]]}
    (fresh,) = verifier.audit_model(values["model_file"], domain=domain, **aim)
    assert fresh.verdict == result["verdict"]
    return fresh.values


ORACLES = {
    "audit": of_an_audit,
    "conform": of_an_implementation,
    "curve": of_a_curve,
    "erm": of_an_erm,
    "learning": of_a_claim,
    "loss": of_a_loss,
    "ordinal": of_a_claim,
    "own": of_an_own_claim,
    "relabel": of_a_relabelling,
    "solver": of_a_claim,
    "training": of_a_training_loss,
}
