"""A certificate as its JSON holds it."""

import hashlib
from typing import Literal

import numpy as np

from verifier.audit.model import Model
from verifier.audit.problem import Problem
from verifier.results.typed import Part

# In `StepProof.cases`: a case that needs no further split.
CLOSED = -1


class StepProof(Part, frozen=True):
    """That a sum does not fall from the value `after` to the next one of the domain."""

    after: float
    # A tree of cases, each before its left and then its right part: the number of the model's node
    # whose test splits the case, or CLOSED.
    cases: list[int]


class SumProof(Part, frozen=True):
    # How many splits, or terms of a linear model, the sum has on the feature.
    uses: int
    # For those steps at which some tree may fall.
    steps: list[StepProof]


class AuditCertificate(Part, frozen=True):
    model_sha256: str
    feature: str
    direction: Literal["increasing", "decreasing"]
    sums: list[SumProof]
    # In place of `sums`, where a model is so small that the library was asked about all its cells.
    combinations: int | None = None


def model_hash(problem: Problem) -> str:
    """Of its file, or else of our reading of it."""
    if problem.file is not None:
        return problem.file.sha256
    digest = hashlib.sha256(repr(problem.model.names).encode())
    for part in _numbers_of(problem.model):
        digest.update(np.asarray(part, dtype="<f8").tobytes())
    return digest.hexdigest()


def _numbers_of(model: Model) -> list[object]:
    parts: list[object] = []
    for member in model.members:
        parts += [member.sign, *_numbers_of(member.model)]
    if trees := model.ensemble:
        parts += [trees.feature, trees.threshold, trees.left, trees.value, trees.weights]
    for term in model.linear.terms if model.linear else ():
        parts += [term.feature, term.weights, term.edges, term.landmarks]
    return parts
