"""Finitely many values of a feature that stand for its whole domain."""

import numpy as np

from verifier.audit.problem import Problem
from verifier.core.exact import Array


def domain_points(problem: Problem, feature: int) -> Array:
    """In rising order: the ends of the domain, and its values next to each place at which a test or
    a term of the model can change. The missing value is not among them."""
    model = problem.model
    domain = problem.cells[feature]
    places = [domain.low, domain.high, *model.missing_markers]
    places += [end for span in model.refused.get(feature, ()) for end in span]
    if feature in model.categories:
        places += range(len(model.categories[feature].values))
    if trees := model.ensemble:
        nodes = np.flatnonzero(trees.feature == feature)
        places += [*trees.marker, *trees.categorical.get(feature, ())]
        places += np.unique(trees.threshold[nodes]).tolist()
        for node, turns in trees.turns.items():
            places += turns.tolist() if trees.feature[node] == feature else []
    if model.linear:
        places += model.linear.edges_of(feature).tolist()
    centres = np.array(places, dtype=float)
    centres = centres[np.isfinite(centres)]
    if domain.integer:
        wholes = np.floor(centres)
        around = [wholes - 1, wholes, wholes + 1]
        # Past 2^53, adding 1 changes nothing.
        around += [np.floor(np.nextafter(centres, -np.inf)), np.ceil(np.nextafter(centres, np.inf))]
    else:
        with np.errstate(over="ignore"):
            around = [np.nextafter(centres, -np.inf), centres, np.nextafter(centres, np.inf)]
    points = np.unique(np.concatenate(around))
    return np.asarray(points[domain.admits(points)])
