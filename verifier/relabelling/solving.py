"""How inconsistent a table is, and its optimal monotone labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from verifier.certificates import check_certificate
from verifier.core.certificate import ClassificationCertificate
from verifier.core.columns import Features
from verifier.core.errors import CertificateError, InputError
from verifier.core.exact import Array, shown
from verifier.core.time_limit import seconds_left
from verifier.files.grid import ReadOptions
from verifier.files.records import Column, Records
from verifier.relabelling.classes import Target, read_target
from verifier.relabelling.columns import Parts, Request, assign_parts, complete_records
from verifier.relabelling.stored import RelabelValues
from verifier.results.typed import decode
from verifier.solvers.classification import Classification, isotonic_classification
from verifier.solvers.extension import extensions

SIDES = ("_least", "_greatest")
_EXAMPLES = 5


@dataclass(frozen=True)
class Solved:
    everything: Records
    # Without the rows that were skipped.
    complete: Records
    target: Target
    new_names: list[str]
    fit: Classification
    values: RelabelValues

    def new_columns(self) -> dict[str, list[str]]:
        numbers = [row.number for row in self.everything.rows]
        is_labelled = np.isin(numbers, [row.number for row in self.complete.rows])
        columns = {}
        for name, labels in zip(self.new_names, (self.fit.least, self.fit.greatest), strict=True):
            cells = np.full(len(numbers), "", dtype=object)
            cells[is_labelled] = self.target.spelt(labels)
            columns[name] = cells.tolist()
        return columns


def solve_table(path: Path, options: ReadOptions, request: Request) -> Solved:
    """The fit's certificate has passed."""
    everything = Records.read(path, options, [request.target])
    parts = assign_parts(everything, request)
    new_names = [f"{everything.title(parts.target)}{side}" for side in SIDES]
    for name in set(new_names) & set(everything.names):
        raise InputError(f"{path} already has the column {shown(name)}")
    everything = everything.using(parts.used, worded=parts.orders)
    records = complete_records(everything, parts, request.skip_missing)
    target = read_target(records, parts, request)
    X = _feature_ranks(records, parts)

    fit = isotonic_classification(X, target.labels, target.loss, _weights(records, parts))
    seconds_left()
    proof = fit.certificate
    check_certificate(proof)
    upper, lower = label_bounds(proof)
    values = {
        **figures_of(proof, (upper, lower)),
        **_parts_in_words(records, parts),
        "violating_pairs": _examples(records, X, target.column, proof.labels, lower),
        "skipped": len(everything.rows) - len(X) if request.skip_missing else None,
        **records.table.remarks(),
        **target.remarks,
    }
    return Solved(everything, records, target, new_names, fit, decode(values, RelabelValues))


def label_bounds(proof: ClassificationCertificate) -> tuple[Array, Array]:
    """For each row, the greatest label at or under it, and the least at or over it."""
    points = proof.points
    if not isinstance(points, Features):
        raise CertificateError("the certificate does not hold the rows of a table")
    return extensions(points, points, proof.labels, proof.labels, 0, 0)


def figures_of(proof: ClassificationCertificate, bounds: tuple[Array, Array]) -> dict[str, object]:
    """The values that follow from the certificate and its `label_bounds`."""
    upper, lower = bounds
    return {
        "rows": proof.points.size,
        "inconsistent": int((lower != upper).sum()),
        "total_loss": proof.total_loss,
        "ambiguous": int((proof.least != proof.greatest).sum()),
        "changed_in_least": int((proof.least != proof.labels).sum()),
    }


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


def _examples(
    records: Records, X: Array, target: Column, labels: Array, least_over: Array
) -> list[str]:
    """For the rows most contradicted from above, the lowest-labelled row that dominates them."""
    # Classes that no row has do not widen a gap.
    ranks = np.cumsum(np.bincount(labels) > 0)
    gaps: Array = ranks[labels] - ranks[least_over]
    found = []
    for lower in np.argsort(-gaps, kind="stable")[: min(_EXAMPLES, np.count_nonzero(gaps))]:
        over = np.flatnonzero((X[lower] <= X).all(axis=1))
        upper = over[labels[over].argmin()]
        low_label, high_label = (target.texts[target.codes[at]] for at in (lower, upper))
        found.append(
            f"row {records.rows[upper].number} is nowhere worse than row "
            f"{records.rows[lower].number}, but has {high_label} against {low_label}"
        )
    return found
