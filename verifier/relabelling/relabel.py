"""How inconsistent a table is, and its optimal monotone labels."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from verifier.certificates import certificate_from_json, certificate_to_json, check_certificate
from verifier.certificates.dominance import require
from verifier.core.certificate import ClassificationCertificate
from verifier.core.columns import Features
from verifier.core.errors import InputError
from verifier.core.exact import Array, ratio_text, shown
from verifier.core.json_values import entry
from verifier.core.result import Expected, Result, Verdict
from verifier.core.time_limit import seconds_left
from verifier.files.grid import ReadOptions
from verifier.files.records import Column, Records
from verifier.files.tables import read_table
from verifier.relabelling.classes import read_target
from verifier.relabelling.columns import Parts, Request, assign_parts, complete_records
from verifier.solvers.classification import isotonic_classification
from verifier.solvers.extension import extensions

RELABEL_ID = "relabel.optimal"
STATEMENT = "The repaired labels are monotone, and no monotone labelling has a smaller total loss."
MOST_STORED_ROWS = 5_000
_EXAMPLES = 5
_MOST_TITLE_ROWS = 200
_SIDES = ("_least", "_greatest")


@dataclass(frozen=True)
class Repair:
    result: Result
    # The rows to write back, and their two new columns by name. A skipped row has empty cells.
    records: Records
    columns: dict[str, list[str]]


def relabel(path: Path, options: ReadOptions, request: Request) -> Repair:
    started = time.perf_counter()
    everything = Records.read(path, options, [request.target])
    parts = assign_parts(everything, request)
    new_names = [f"{everything.title(parts.target)}{side}" for side in _SIDES]
    for name in set(new_names) & set(everything.names):
        raise InputError(f"{path} already has the column {shown(name)}")
    everything = everything.using(parts.used, worded=parts.orders)
    records = complete_records(everything, parts, request.skip_missing)
    target = read_target(records, parts, request)
    X = _feature_ranks(records, parts)

    fit = isotonic_classification(X, target.labels, target.loss, _weights(records, parts))
    seconds_left()
    check_certificate(fit.certificate)
    ranks = target.column.ranks()
    points = Features.read(X)
    upper, lower = extensions(points, points, ranks, ranks, 0, 0)
    values = {
        "rows": len(X),
        "inconsistent": int((lower != upper).sum()),
        "total_loss": ratio_text(fit.total_loss),
        "ambiguous": int((fit.least != fit.greatest).sum()),
        "changed_in_least": int((fit.least != target.labels).sum()),
        **_parts_in_words(records, parts),
        "violating_pairs": _examples(records, X, target.column, ranks - lower),
        **({"skipped": len(everything.rows) - len(X)} if request.skip_missing else {}),
        **records.table.remarks(),
        **target.remarks,
    }
    cells = len(X) * len(fit.certificate.classes.numerators)
    is_stored = len(X) <= MOST_STORED_ROWS and cells <= 10 * MOST_STORED_ROWS
    result = Result(
        id=RELABEL_ID,
        statement=STATEMENT,
        expected=Expected.HOLDS,
        method="certificate" if is_stored else "certificate, too large to store",
        verdict=Verdict.PROVED,
        scope=f"all monotone labellings of these {len(X):,} rows, under the loss {request.loss}",
        cases=1,
        seconds=round(time.perf_counter() - started, 3),
        certificate=certificate_to_json(fit.certificate) if is_stored else None,
        values=values,
    )
    columns = {}
    for name, labels in zip(new_names, (fit.least, fit.greatest), strict=True):
        by_row = dict(zip((row.number for row in records.rows), target.spelt(labels), strict=True))
        columns[name] = [by_row.get(row.number, "") for row in everything.rows]
    return Repair(result, everything, columns)


def is_earlier_output(path: Path, options: ReadOptions, target: str) -> bool:
    """Whether a file is a table that ends in the two columns that `relabel` adds."""
    names = [f"{target}{side}" for side in _SIDES]
    for sheet in {None, options.sheet}:
        with suppress(InputError):
            for row in read_table(path, ReadOptions(sheet), names).grid.rows[:_MOST_TITLE_ROWS]:
                last_two = [cell for cell in row.cells if cell][-2:]
                if len(last_two) == 2 and all(map(str.endswith, last_two, _SIDES)):
                    return True
    return False


def _feature_ranks(records: Records, parts: Parts) -> Array:
    columns = []
    for at, direction in parts.directions.items():
        if at in parts.orders:
            ranks = records.words(at, parts.orders[at]).ranks()
        else:
            ranks = records.ranks(at, "; give its column an --order, or --ignore it")
        columns.append(direction * ranks)
    return np.stack(columns, axis=1)


def _weights(records: Records, parts: Parts) -> Array | None:
    if parts.weight is None:
        return None
    weights = records.numbers(parts.weight).exact()
    if weights.min() < 0:
        place = records.table.place(records.rows[weights.argmin()], parts.weight)
        raise InputError(f"{place}: the weight is negative")
    return weights


def _parts_in_words(records: Records, parts: Parts) -> dict[str, list[str]]:
    directions = parts.directions.items()
    return {
        "increasing": [records.title(at) for at, direction in directions if direction > 0],
        "decreasing": [records.title(at) for at, direction in directions if direction < 0],
        "ignored": [records.title(at) for at in parts.ignored],
        "orders": [
            f"{records.title(at)}: {' < '.join(parts.orders[at])}"
            for at in parts.used
            if at in parts.orders
        ],
    }


def _examples(records: Records, X: Array, target: Column, gaps: Array) -> list[str]:
    """For the rows most contradicted from above, the lowest-labelled row that dominates them."""
    ranks = target.ranks()
    found = []
    for lower in np.argsort(-gaps, kind="stable")[: min(_EXAMPLES, np.count_nonzero(gaps))]:
        over = np.flatnonzero((X[lower] <= X).all(axis=1))
        upper = over[ranks[over].argmin()]
        low_label, high_label = (target.texts[target.codes[at]] for at in (lower, upper))
        found.append(
            f"row {records.rows[upper].number} is nowhere worse than row "
            f"{records.rows[lower].number}, but has {high_label} against {low_label}"
        )
    return found


def check_stored(document: Mapping[str, Any], stored: Result) -> None:
    proof = certificate_from_json(document)
    check_certificate(proof)
    require(
        isinstance(proof, ClassificationCertificate)
        and stored.verdict is Verdict.PROVED
        and entry(stored.values, "total_loss") == ratio_text(proof.total_loss)
        and entry(stored.values, "ambiguous") == (proof.least != proof.greatest).sum(),
        "the result misstates what its certificate shows",
    )
