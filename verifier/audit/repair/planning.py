"""Which trees of a model need new leaves, and what those are."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from verifier.audit.decision import greatest_fall
from verifier.audit.model import Outputs
from verifier.audit.problem import Problem
from verifier.audit.questions import questions_for
from verifier.audit.repair.neighbours import leaf_order
from verifier.audit.repair.refitting import refit, refit_leads
from verifier.audit.writers.formats import NewLeaves
from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import shown
from verifier.core.time_limit import seconds_left, within

_ONE_MODEL_EACH = "fit one model for each threshold, and repair those"


@dataclass(frozen=True)
class Falls:
    """Where the sums that a proof needs were shown to move the wrong way."""

    features: list[int]
    # By their places among the question's sums.
    sums: set[int]


def require_repairable(problem: Problem, directions: Mapping[int, int]) -> None:
    model = problem.model
    if not directions:
        raise InputError("a repair needs features; name some as increasing or decreasing")
    if model.stages:
        raise InputError(
            "a pipeline or a wrapper cannot be repaired as a whole; repair the tree model inside "
            "it, put that in its place, and audit the whole again"
        )
    if model.linear is not None:
        raise InputError(
            "a linear model cannot be repaired, as it has no leaves; refit it with bounds"
        )
    if model.ensemble is None:
        raise InputError(
            f"the model cannot be repaired, as it is not modelled: {model.not_modelled}"
        )
    if model.outputs is Outputs.PROBABILITIES:
        raise InputError(
            "trees that vote on three classes or more cannot be repaired, as their predicted class "
            f"could not be proved monotone; {_ONE_MODEL_EACH}"
        )
    if doubt := problem.doubt:
        raise InputError(doubt)


def find_falls(problem: Problem, directions: Mapping[int, int], seconds_each: float) -> Falls:
    """A sum that may be monotone as it stands is never touched, so each must be settled."""
    features = []
    falling = set()
    unsettled: dict[int, int] = {}
    for feature, direction in directions.items():
        with within(seconds_each):
            decisions = [
                greatest_fall(problem.ensemble, problem.cells, feature, signs, stops_at_first=True)
                for signs in problem.aims(feature, direction)[0].signs()
            ]
        own = {at for at, decision in enumerate(decisions) if decision.fall}
        features += [feature] if own else []
        falling |= own
        unsettled |= {at: feature for at, decision in enumerate(decisions) if not decision.finished}
    for at in unsettled.keys() - falling:
        name = shown(problem.model.names[unsettled[at]])
        raise UndecidedError(f"the time ran out before {name} was settled; see --time-limit")
    return Falls(features, falling)


def new_leaves(problem: Problem, directions: Mapping[int, int], falls: Falls) -> NewLeaves:
    """Every tree of a sum that falls is made monotone in all the features, since new leaves could
    spoil a balance between trees in any of them."""
    if not falls.sums:
        return {}
    ensemble = problem.ensemble
    if problem.model.outputs is not Outputs.SOFTMAX:
        leaves = _with_monotone_trees(problem, directions, falls)
    elif all(len(twins) == ensemble.output_count for twins in ensemble.twins):
        leaves = _with_monotone_leads(problem, directions)
    elif ensemble.output_count == 2:
        leaves = _with_monotone_trees(problem, directions, falls)
    else:
        raise InputError(
            "a model with separate trees for three classes or more cannot be repaired, as monotone "
            f"scores do not make P(y ≥ k) monotone; {_ONE_MODEL_EACH}"
        )
    return {tree: own for tree, own in leaves.items() if own}


def _with_monotone_trees(
    problem: Problem, directions: Mapping[int, int], falls: Falls
) -> NewLeaves:
    """For sums that share no tree. A tree that a sum subtracts must go the other way."""
    ensemble = problem.ensemble
    sums = questions_for(problem.model, problem.class_order)[0].sums()
    signs = np.sum([sums[at] for at in falls.sums], axis=0) * (ensemble.weights > 0)
    leaves = {}
    for twins in dict.fromkeys(ensemble.twins):
        seconds_left()
        if trees := [tree for tree in twins if signs[tree]]:
            edges = leaf_order(problem, twins.start, directions)
            for tree in trees:
                own_edges = edges if signs[tree] > 0 else np.fliplr(edges)
                leaves[tree] = refit(ensemble.trees[tree], ensemble.values_of(tree), own_edges)
    return leaves


def _with_monotone_leads(problem: Problem, directions: Mapping[int, int]) -> NewLeaves:
    """For trees whose leaves each hold a score for every class."""
    ensemble = problem.ensemble
    leaves: dict[int, dict[int, float]] = {}
    for twins in dict.fromkeys(ensemble.twins):
        seconds_left()
        edges = leaf_order(problem, twins.start, directions)
        trees = [twins[place] for place in problem.class_order]
        scores = [ensemble.values_of(tree) for tree in trees]
        refitted = refit_leads(ensemble.trees[twins.start], scores, edges)
        leaves.update(zip(trees, refitted, strict=True))
    return leaves
