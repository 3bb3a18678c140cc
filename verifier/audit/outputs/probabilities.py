"""The search for probabilities that are negative, or do not add up to 1."""

from contextlib import suppress
from fractions import Fraction

import numpy as np
from msgspec.structs import asdict

from verifier.audit.data import Data
from verifier.audit.ids import PROBABILITIES_ID
from verifier.audit.model import Chances
from verifier.audit.outputs.lowest import row_under
from verifier.audit.outputs.probability_evidence import (
    STATEMENT,
    ProbabilityEvidence,
    ProbabilityValues,
    fault_in,
    faults,
)
from verifier.audit.outputs.search import search_rows
from verifier.audit.parts import SEARCH, RowWitness
from verifier.audit.probing import SUM_ROUNDING
from verifier.audit.problem import Problem
from verifier.audit.record import problem_values
from verifier.audit.snippet import row_snippet
from verifier.audit.witness import written_row
from verifier.audit.wording import with_assumptions
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left, within
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

# Of the time, for asking the trees where to look.
_TREES_SHARE = 0.5


def audit_probabilities(
    problem: Problem, chances: Chances, data: Data | None, rng: np.random.Generator
) -> Result | None:
    """`None` if the search ends without a fault, since nobody asked for more."""
    model = problem.model
    builder = ResultBuilder(PROBABILITIES_ID, STATEMENT)
    sums = [[run.start, run.stop] for run in chances.distributions]

    def excess(rows: Array) -> Array:
        return faults(model.predict(rows, chances.call), sums)

    try:
        given = [] if data is None else [data.rows(model)]
        given += _rows_from_trees(problem)
        found = search_rows(excess, problem, np.vstack(given) if given else None, rng)
    except UndecidedError as error:
        return builder.undecided(error, method=SEARCH)
    row = found.witness
    if row is None:
        return None
    figures = model.predict(row[None].copy(), chances.call)[0].tolist()
    fault = fault_in(figures, sums)
    if not fault:
        return builder.undecided("a fault that the search saw was not seen again", method=SEARCH)
    values = ProbabilityValues(
        question="probabilities",
        fault=fault,
        predict_gives=figures,
        distributions=sums,
        snippet=row_snippet(problem, chances.call, row),
        **asdict(problem_values(problem, data)),
    )
    return builder.result(
        ProbabilityEvidence(RowWitness(model.names, written_row(model, row)), values),
        method=SEARCH,
        verdict=Verdict.REFUTED,
        scope=with_assumptions(problem, f"one witness, from {found.rows:,} rows"),
        cases=found.rows,
    )


def _rows_from_trees(problem: Problem) -> list[Array]:
    """Where a mean of leaves is under 0 or over 1, which random rows could miss."""
    ensemble = problem.model.ensemble
    if ensemble is None:
        return []
    margin = Fraction(SUM_ROUNDING)
    with suppress(UndecidedError), within(_TREES_SHARE * seconds_left()):
        for output in range(ensemble.output_count):
            signs = ensemble.trees_of(output)
            for sign, ceiling in ((1, -margin), (-1, -1 - margin)):
                if (row := row_under(ensemble, problem.cells, sign * signs, ceiling)) is not None:
                    return [row]
    return []
