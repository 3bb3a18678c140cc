"""`verifier.check_loss`."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import listed, rational, shown, whole
from verifier.core.json_values import to_json
from verifier.core.loss import MAX_CLASSES, Loss
from verifier.core.loss_conditions import slacks
from verifier.core.result import Expected, Result, Verdict
from verifier.engines.isolation import run_isolated
from verifier.engines.settings import deadline_after, seconds_until
from verifier.losses.diagnosis import diagnose, heat_map
from verifier.losses.verdict import Matrix, decide
from verifier.losses.witness import Source, explain, write_witness

LOSS_ID = "loss.bayes-monotone"
STATEMENT = (
    "Under this loss, a class distribution that stochastically dominates another never gets a "
    "lower Bayes label."
)
MAX_FAMILY_CLASSES = 50
MAX_PARAMETERS = 8
_GRACE_SECONDS = 5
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
    start, deadline = time.perf_counter(), deadline_after(time_limit) or float("inf")
    fixed, ranges = _read_parameters(parameters or {})
    source, names = _read_source(loss, classes, sheet, fixed, has_parameters=bool(parameters))
    if ranges and repair:
        raise InputError("a repair needs one loss; give each parameter a single value")
    if ranges:
        result = _check_family(source, ranges, names, deadline)
    else:
        matrix = source.matrix()
        if repair and not matrix.is_rational:
            raise InputError("a repair needs rational costs, and this loss has irrational ones")
        result = _check_one(source, matrix, names, deadline)
        extras = _repair(matrix.nearest, result.verdict, deadline) if repair else {}
        if consequences:
            extras |= _consequences(matrix, deadline)
        result = replace(result, values=result.values | extras)
    return replace(result, seconds=round(time.perf_counter() - start, 3))


def _read_parameters(
    given: Mapping[str, Any],
) -> tuple[dict[str, Fraction], dict[str, tuple[Fraction, Fraction]]]:
    fixed, ranges = {}, {}
    whole(len(given), "the number of parameters", 0, MAX_PARAMETERS)
    for name, value in given.items():
        if (
            not name.isidentifier()
            or name in ("y", "k", "K")
            or name.startswith(("lower", "upper"))
        ):
            raise InputError(f"{shown(name)} cannot be the name of a parameter")
        ends = [
            rational(end, name) for end in (value if isinstance(value, tuple | list) else [value])
        ]
        if len(ends) not in (1, 2) or ends[0] > ends[-1]:
            raise InputError(f"the parameter {name} needs a value, or a range from low to high")
        if ends[0] == ends[-1]:
            fixed[name] = ends[0]
        else:
            ranges[name] = (ends[0], ends[1])
    return fixed, ranges


def _read_source(
    loss: Any,
    classes: int | None,
    sheet: str | None,
    fixed: dict[str, Fraction],
    has_parameters: bool,
) -> tuple[Source, list[str]]:
    names: list[str] = []
    is_function = callable(loss) and not isinstance(loss, Loss)
    if (isinstance(loss, str) or is_function) and classes is None:
        raise InputError("an expression or a function needs the number of classes; a file, a Path")
    size = None if classes is None else whole(classes, "the number of classes", 2, MAX_CLASSES)
    if isinstance(loss, str) and size:
        source = Source(None, loss, size, fixed)
    elif has_parameters:
        raise InputError("parameters go with an expression only")
    else:
        if isinstance(loss, os.PathLike):
            from verifier.files.matrix import read_loss

            loss, names = read_loss(Path(loss), sheet)
        elif hasattr(loss, "columns"):
            names = _frame_names(loss)
        if is_function and size:
            loss = [[loss(y, k) for k in range(1, size + 1)] for y in range(1, size + 1)]
        table = loss if isinstance(loss, Loss) else Loss(loss)
        if (
            table is not loss
            and any(_is_rounded(c) for row in listed(loss, "a loss") for c in row)
            and _only_rounding_breaks_7(table)
        ):
            raise InputError(
                "only the rounding of its floats makes this loss break (7); "
                "give fractions, decimals or an expression"
            )
        if size not in (None, table.classes):
            raise InputError(f"the matrix has {table.classes} classes, not {size}")
        source, size = Source(table), whole(table.classes, "the number of classes", 2)
    labels = names or list(map(str, range(1, size + 1)))
    return source, [f"class {name}" if name[:1].isdigit() else name for name in labels]


def _frame_names(frame: Any) -> list[str]:
    from verifier.files.matrix import check_class_order

    rows, columns = (
        [str(name) for name in listed(axis, "names")] for axis in (frame.index, frame.columns)
    )
    if columns == [str(at) for at in range(len(columns))]:
        return []
    check_class_order(
        "the data frame", [] if type(frame.index).__name__ == "RangeIndex" else rows, columns
    )
    return columns


def _is_rounded(cost: Any) -> bool:
    """Whether a float has so many digits that it was computed, not typed."""
    return isinstance(cost, float) and float(f"{cost:.12g}") != cost


def _only_rounding_breaks_7(loss: Loss) -> bool:
    """(7) often holds with equality, so the last bit of a computed float can break it."""
    noise = max(abs(cost) for row in loss.rows for cost in row) / 10**12
    return bool(-noise <= min(slack for _, slack in slacks(loss.rows)) < 0)


def _check_one(source: Source, matrix: Matrix, names: list[str], deadline: float) -> Result:
    values, scope = (
        {"diagnosis": diagnose(matrix), "heat_map": heat_map(matrix, names)},
        _PAIRS.format(len(names)),
    )
    try:
        decision = decide(matrix, seconds_until(deadline))
    except UndecidedError as error:
        return replace(_BLANK, scope=f"nothing shown, because {error}", values=values)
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


def _check_family(
    source: Source, ranges: dict[str, tuple[Fraction, Fraction]], names: list[str], deadline: float
) -> Result:
    from verifier.losses.expression import Formula
    from verifier.losses.family import survey

    whole(source.classes, "the number of classes of a family", 2, MAX_FAMILY_CLASSES)
    formula = Formula(source.expression, source.classes)
    formula.compile({**source.parameters, **ranges})
    spans = " and ".join(f"{name} in [{low}, {high}]" for name, (low, high) in ranges.items())
    scope = f"every {spans}; {_PAIRS.format(source.classes)}"
    method = "sign analysis" if len(ranges) == 1 else "z3"
    try:
        arguments = (formula, dict(source.parameters), ranges, deadline)
        found = run_isolated(survey, arguments, seconds_until(deadline) + _GRACE_SECONDS)
    except UndecidedError as error:
        return replace(_BLANK, method=method, scope=f"nothing shown, because {error}")
    if found.setting is not None:
        broken = replace(source, parameters={**source.parameters, **found.setting})
        result = _check_one(broken, broken.matrix(), names, time.time() + _GRACE_SECONDS * 2)
        if result.verdict is Verdict.REFUTED:
            result = replace(result, scope=f"one witness, from a search of: {scope}")
    elif found.gap:
        result = replace(_BLANK, scope=f"not settled, because {found.gap}. The aim was: {scope}")
    else:
        result = replace(_BLANK, verdict=Verdict.PROVED, scope=scope)
    return replace(
        result, method=method, cases=max(1, found.regions), values=found.values | result.values
    )


def _repair(loss: Loss, verdict: Verdict, deadline: float) -> dict[str, Any]:
    from verifier.losses.repair import nearest_monotone, repair_floor

    try:
        repaired = (
            loss if verdict is Verdict.PROVED else nearest_monotone(loss, seconds_until(deadline))
        )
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
        "changed_cells": [f"({y}, {k}): {before} → {after}" for y, k, before, after in changes],
        "total_change": str(sum(abs(after - before) for *_, before, after in changes)),
        "least_cost_allowed": str(repair_floor(loss)),
    }


def _consequences(matrix: Matrix, deadline: float) -> dict[str, Any]:
    from verifier.losses import consequences

    if not matrix.is_rational or len(matrix.rows) > consequences.MAX_CLASSES:
        limit = f"rational costs and at most {consequences.MAX_CLASSES} classes"
        return {"consequences_not_searched": f"the search on data needs {limit}"}
    return {"consequences": consequences.consequences(matrix.nearest, deadline)}
