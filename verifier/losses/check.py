"""`verifier.check_loss`."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import Any

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import ratio_text, whole
from verifier.core.json_values import to_json
from verifier.core.loss import Loss
from verifier.core.result import Expected, Result, Verdict
from verifier.core.time_limit import deadline_after, seconds_left, until
from verifier.engines.isolation import run_isolated
from verifier.files.grid import ReadOptions
from verifier.losses.diagnosis import diagnose, heat_map
from verifier.losses.reading import Given, read_given
from verifier.losses.verdict import Matrix, decide
from verifier.losses.witness import Source, explain, write_witness

LOSS_ID = "loss.bayes-monotone"
STATEMENT = (
    "Under this loss, a class distribution that stochastically dominates another never gets a "
    "lower Bayes label."
)
MAX_FAMILY_CLASSES = 50
# Past this, the expression stands in the result for the matrix that it gives.
_MOST_CLASSES_WRITTEN_OUT = 200
# The rest of the time is kept for the witness.
_SURVEY_SHARE = 0.9
_PAIRS = "all pairs of distributions on {} classes, with ties going to the lowest label"
_BLANK = Result(LOSS_ID, STATEMENT, Expected.HOLDS, "z3", Verdict.UNDECIDED, "", 0, 0.0)


def check_loss(
    loss: Any,
    classes: int | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    repair: bool = False,
    consequences: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    true_class: str | None = None,
    time_limit: float = 60,
) -> Result:
    """Prove that the Bayes classifier of a loss is monotone, or find a counterexample.

    `loss` is a matrix, a `Loss`, a data frame or a `Path`; or, with `classes`, an expression in y
    and k or a function of them. `parameters` gives each name in an expression a number or a range
    `(low, high)`.

    >>> check_loss("abs(y - k) ** 2", classes=4).verdict
    <Verdict.PROVED: 'proved'>
    >>> check_loss([[0, 1, 1], [1, 0, 1], [1, 1, 0]]).witness["upper_label"]
    2
    """
    options = ReadOptions(sheet, encoding, delimiter)
    stages: list[Result] = []
    try:
        with until(deadline_after(time_limit)):
            given = read_given(loss, classes, parameters or {}, options, true_class)
            for stage in growing_result(given, repair, consequences):
                stages.append(stage)
    except UndecidedError as error:
        if not stages:
            return _nothing_shown(error)
    return stages[-1]


def growing_result(given: Given, repair: bool, consequences: bool) -> Iterator[Result]:
    """The verdict, and then the same with each extra that was asked for."""
    started = time.perf_counter()

    def with_values(result: Result, more: Mapping[str, object]) -> Result:
        seconds = round(time.perf_counter() - started, 3)
        return replace(result, seconds=seconds, values={**result.values, **more})

    if given.ranges:
        if repair:
            raise InputError("a repair needs one loss; give each parameter a single value")
        yield with_values(_check_family(given), given.remarks)
        return
    matrix = given.source.matrix()
    if repair and not matrix.is_rational:
        raise InputError("a repair needs rational costs, and this loss has irrational ones")
    result = _check_one(given.source, matrix, given.names)
    yield (result := with_values(result, {**given.remarks, **_evaluated(given.source, matrix)}))
    if repair:
        yield (result := with_values(result, _repair(matrix.nearest, result.verdict)))
    if consequences:
        yield with_values(result, _consequences(matrix))


def _nothing_shown(error: UndecidedError) -> Result:
    return replace(_BLANK, scope=f"nothing shown, because {error}")


def _evaluated(source: Source, matrix: Matrix) -> dict[str, Any]:
    if source.loss is None and source.classes > _MOST_CLASSES_WRITTEN_OUT:
        return source.to_json()
    if matrix.is_rational:
        return {"matrix": [list(map(ratio_text, row)) for row in matrix.nearest.rows]}
    text = cache(str)
    return {"matrix": [list(map(text, row)) for row in matrix.rows]}


def _check_one(source: Source, matrix: Matrix, names: list[str]) -> Result:
    values = {"diagnosis": diagnose(matrix), "heat_map": heat_map(matrix, names)}
    scope = _PAIRS.format(len(names))
    try:
        decision = decide(matrix, seconds_left())
    except UndecidedError as error:
        return replace(_nothing_shown(error), values=values)
    result = replace(
        _BLANK, method=decision.method, verdict=Verdict.PROVED, scope=scope, cases=1, values=values
    )
    if decision.pair is None:
        return result
    return replace(
        result,
        verdict=Verdict.REFUTED,
        scope=f"one witness, from a search of: {scope}",
        witness=write_witness(source, matrix, decision.pair),
        values={"explanation": explain(matrix, decision.pair, names), **values},
    )


def _check_family(given: Given) -> Result:
    from verifier.losses.expression import Formula
    from verifier.losses.family import survey

    source, ranges = given.source, given.ranges
    whole(source.classes, "the number of classes of a family", 2, MAX_FAMILY_CLASSES)
    formula = Formula(source.expression, source.classes)
    formula.compile({**source.parameters, **ranges})
    spans = " and ".join(f"{name} in [{low}, {high}]" for name, (low, high) in ranges.items())
    scope = f"every {spans}; {_PAIRS.format(source.classes)}"
    method = "sign analysis" if len(ranges) == 1 else "z3"
    try:
        deadline = deadline_after(_SURVEY_SHARE * seconds_left())
        work = partial(survey, formula, dict(source.parameters), ranges, deadline)
        found = run_isolated(work, deadline)
    except UndecidedError as error:
        return replace(_nothing_shown(error), method=method)
    if found.setting is not None:
        broken = replace(source, parameters={**source.parameters, **found.setting})
        result = _check_one(broken, broken.matrix(), given.names)
        if result.verdict is Verdict.REFUTED:
            result = replace(result, scope=f"one witness, from a search of: {scope}")
    elif found.gap:
        result = replace(_BLANK, scope=f"not settled, because {found.gap}. The aim was: {scope}")
    else:
        result = replace(_BLANK, verdict=Verdict.PROVED, scope=scope, values=source.to_json())
    return replace(
        result, method=method, cases=max(1, found.regions), values=found.values | result.values
    )


def _repair(loss: Loss, verdict: Verdict) -> dict[str, Any]:
    from verifier.losses.repair import nearest_monotone, repair_floor

    try:
        repaired = loss if verdict is Verdict.PROVED else nearest_monotone(loss, seconds_left())
    except UndecidedError as error:
        return {"repair_undecided": str(error)}
    labels = range(loss.classes)
    changes = [
        (y + 1, k + 1, before, after)
        for y in labels
        for k in labels
        if (before := loss.rows[y][k]) != (after := repaired.rows[y][k])
    ]
    return {
        "repaired": to_json(repaired),
        "changed_cells": [
            f"({y}, {k}): {ratio_text(before)} → {ratio_text(after)}"
            for y, k, before, after in changes
        ],
        "total_change": ratio_text(
            Fraction(sum(abs(after - before) for *_, before, after in changes))
        ),
        "least_cost_allowed": ratio_text(repair_floor(loss)),
    }


def _consequences(matrix: Matrix) -> dict[str, Any]:
    try:
        from verifier.losses import consequences

        is_exact = matrix.is_rational and not matrix.doubts
        if is_exact and len(matrix.rows) <= consequences.MAX_CLASSES:
            return {"consequences": consequences.consequences(matrix.nearest, deadline_after(None))}
    except UndecidedError as error:
        return {"consequences_not_searched": str(error)}
    limit = f"unrounded rational costs and at most {consequences.MAX_CLASSES} classes"
    return {"consequences_not_searched": f"the search on data needs {limit}"}
