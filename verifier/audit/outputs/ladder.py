"""The order that a model's outputs must keep on every input, and how far a row breaks it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from verifier.audit.drawing import random_rows, within_domain
from verifier.audit.import_check import check_import
from verifier.audit.model import Model, Outputs
from verifier.audit.probing import NOISE_AROUND_ZERO, SUM_ROUNDING
from verifier.audit.problem import Problem
from verifier.core.errors import InputError
from verifier.core.exact import Array

_SAMPLE_ROWS = 200
_OF_CLASSES = (Outputs.SOFTMAX, Outputs.PROBABILITIES)


class Gap(NamedTuple):
    """That the output `upper` is never under the output `lower`, or under 0 if that is `None`."""

    lower: int | None
    upper: int

    @property
    def outputs(self) -> list[int]:
        return [at for at in self if at is not None]


@dataclass(frozen=True)
class Ladder:
    problem: Problem
    # How many outputs there are.
    width: int
    # Whether they must fall from the first to the last, where the model gives them no order.
    falls: bool = False

    @property
    def model(self) -> Model:
        return self.problem.model

    @property
    def is_of_classes(self) -> bool:
        """Two cumulative probabilities differ by the probability of one class."""
        return self.model.outputs in _OF_CLASSES

    @property
    def levels(self) -> list[float]:
        """Of each output; empty if the model does not say."""
        return list(self.model.levels) if len(self.model.levels) == self.width else []

    @property
    def has_own_order(self) -> bool:
        return self.is_of_classes or bool(self.levels) or self.model.outputs is Outputs.SORTED

    @cached_property
    def gaps(self) -> list[Gap]:
        """Outputs of one level have no order between them."""
        if self.is_of_classes:
            return [Gap(None, output) for output in range(self.width)]
        levels = self.levels or list(range(self.width))
        rungs = [
            [output for output, own in enumerate(levels) if own == level]
            for level in sorted(set(levels), reverse=self.falls)
        ]
        return [Gap(*pair) for under, over in pairwise(rungs) for pair in product(under, over)]

    def view(self, outputs: Array) -> Array:
        if self.model.outputs is not Outputs.SOFTMAX:
            return outputs
        weights = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def crossings(self, outputs: Array) -> Array:
        """A column for each gap, which is positive where the outputs cross."""
        with np.errstate(invalid="ignore"):
            columns = [
                (0 if lower is None else outputs[:, lower]) - outputs[:, upper]
                for lower, upper in self.gaps
            ]
        return np.column_stack(columns)

    def excess(self, rows: Array) -> Array:
        """How far each row's worst crossing is beyond the rounding of floats."""
        outputs = self.view(_outputs(self.model, rows))
        largest = np.where(np.isfinite(outputs), abs(outputs), 0).max(axis=1)
        rounding = np.maximum(SUM_ROUNDING * largest, NOISE_AROUND_ZERO)
        return np.asarray(np.fmax.reduce(self.crossings(outputs), axis=1) - rounding)

    def exact_crossing(self, gap: Gap, row: Array) -> Fraction:
        scores = self.model.exact_scores(row.tolist())
        return (0 if gap.lower is None else scores[gap.lower]) - scores[gap.upper]

    def uncertainty(self, gap: Gap) -> Fraction:
        """How far an exact crossing may be from the library's, through the intercepts."""
        intercepts = {self.model.intercepts[output] for output in gap.outputs}
        return Fraction(self.model.intercept_rounding if len(intercepts) > 1 else 0)


def _outputs(model: Model, rows: Array) -> Array:
    return model.predict(rows) if model.ensemble is None else model.scores(rows)


def with_intercepts(problem: Problem, rng: np.random.Generator) -> Problem:
    """A fall does not depend on them, but a crossing does, so they too are compared with the
    library. Without them, the model is left to the search."""
    model = problem.model
    if model.ensemble is None or model.intercepts:
        return problem
    if len(model.separate_intercepts) == model.ensemble.output_count:
        model = replace(model, intercepts=model.separate_intercepts)
    else:
        why = "we do not know its intercepts"
        model = model.unread(why)
    model, import_check = check_import(model, rng)
    return replace(problem, model=model, import_check=import_check)


def orderable(ladder: Ladder) -> Ladder:
    """The ladder itself, unless it has nothing to put in order."""
    if ladder.width < 2 or ladder.model.audited_outputs == 1:
        raise InputError(
            "the model predicts one quantity, so nothing can cross; ordered outputs are for "
            "several quantiles or cumulative probabilities"
        )
    if not ladder.gaps:
        raise InputError("all the model's quantiles have one level, so they have no order")
    return ladder


def ladders_of(problem: Problem, data_rows: Array | None, rng: np.random.Generator) -> list[Ladder]:
    """Cumulative probabilities rise as P(y ≤ k) and fall as P(y > k), so outputs without levels
    must keep the direction that they mostly have. If a sample shows none, both are given."""
    if problem.model.outputs is Outputs.UNKNOWN_LINK:
        raise InputError("the model gives no probabilities that we know, so none can be ordered")
    problem = with_intercepts(problem, rng)
    model = problem.model
    if model.ensemble is None and not model.can_predict:
        if model.outline is None:  # nothing tells how many outputs it has
            return [Ladder(problem, width=len(model.levels))]
        return [orderable(Ladder(problem, width=model.outline.output_count))]
    given = None if data_rows is None else within_domain(problem.cells, data_rows)
    if given is None:
        sample = random_rows(problem.cells, _SAMPLE_ROWS, rng)
    else:
        sample = rng.choice(given, _SAMPLE_ROWS)
    outputs = _outputs(model, sample)
    rising = orderable(Ladder(problem, width=outputs.shape[1]))
    if rising.has_own_order:
        return [rising]
    falling = replace(rising, falls=True)
    lean = np.nansum(np.sign(rising.crossings(outputs)))
    if lean == 0:
        return [rising, falling]
    return [falling] if lean > 0 else [rising]
