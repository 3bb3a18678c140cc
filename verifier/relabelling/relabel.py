"""How inconsistent a table is, and its optimal monotone labels."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from verifier.certificates import certificate_from_json, certificate_to_json, check_certificate
from verifier.certificates.dominance import require
from verifier.core.certificate import ClassificationCertificate
from verifier.core.columns import Features
from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.json_values import entry
from verifier.core.result import Expected, Result, Verdict
from verifier.files.matrix import read_loss
from verifier.files.records import Column, Records, folded
from verifier.solvers.classification import isotonic_classification
from verifier.solvers.extension import extensions

STATEMENT = "The repaired labels are monotone, and no monotone labelling has a smaller total loss."
MOST_STORED_ROWS = 5_000
_EXAMPLES = 5


@dataclass(frozen=True)
class Request:
    target: str
    decreasing: Sequence[str] = ()
    ignore: Sequence[str] = ()
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    weight: str | None = None
    loss: str = "absolute"


@dataclass(frozen=True)
class Repair:
    result: Result
    # The two new columns, by name.
    columns: dict[str, list[str]]


def _loss(text: str, order: Sequence[str] | None) -> Any:
    if not Path(text).is_file():
        return text
    loss, names = read_loss(Path(text))
    if order and (
        len(order) != loss.classes
        or (
            set(map(folded, names)) == set(map(folded, order))
            and list(map(folded, names)) != list(map(folded, order))
        )
    ):
        raise InputError(f"the classes of {text} are not those of the target's order")
    return loss


def _spelt(values: Array, target: Column, order: Sequence[str] | None) -> list[str]:
    """Each label as the file first spells it; a class that it lacks, as the order or a number
    does."""
    spelling = dict(
        zip(
            reversed(Column(np.arange(len(target.values)), target.values, []).exact().tolist()),
            reversed(target.texts),
            strict=True,
        )
    )
    return [
        spelling.get(value) or (order[int(value) - 1] if order else str(value))
        for value in values.tolist()
    ]


def _examples(records: Records, X: Array, target: Column, gaps: Array) -> list[str]:
    """For the rows most contradicted from above, the lowest-labelled row that dominates them."""
    ranks, found = target.ranks(), []
    for lower in np.argsort(-gaps, kind="stable")[: min(_EXAMPLES, np.count_nonzero(gaps))]:
        over = np.flatnonzero((X[lower] <= X).all(axis=1))
        upper = over[ranks[over].argmin()]
        (low, low_label), (high, high_label) = (
            (records.rows[at].number, target.texts[target.codes[at]]) for at in (lower, upper)
        )
        found.append(
            f"row {high} is nowhere worse than row {low}, but has {high_label} against {low_label}"
        )
    return found


def relabel(records: Records, request: Request) -> Repair:
    started, target_at = time.perf_counter(), records.find(request.target)
    orders = {records.find(name): words for name, words in request.orders.items()}
    for words in orders.values():
        if len(set(map(folded, words))) != len(words):
            raise InputError(f"the order {shown(', '.join(words))} repeats a word")
    weight_at = None if request.weight is None else records.find(request.weight)
    skipped = {target_at, weight_at, *map(records.find, request.ignore)}
    # A column without a name is the row index that spreadsheets and pandas write.
    features = [at for at, name in enumerate(records.names) if name and at not in skipped]
    falling = set(map(records.find, request.decreasing))
    if not features or not falling <= set(features) or weight_at == target_at:
        raise InputError(
            "there must be a feature; only features can decrease; and the weight is not the target"
        )
    new_names = [f"{records.names[target_at]}_{side}" for side in ("least", "greatest")]
    for name in set(new_names) & set(records.names):
        raise InputError(f"{records.table.name} already has the column {shown(name)}")
    target, order = records.column(target_at, orders.get(target_at)), orders.get(target_at)
    X = np.stack(
        [
            records.column(at, orders.get(at)).ranks() * (-1 if at in falling else 1)
            for at in features
        ],
        axis=1,
    )
    weights = None if weight_at is None else records.column(weight_at).exact()
    if weights is not None and weights.min() < 0:
        raise InputError(
            f"{records.table.place(records.rows[weights.argmin()], weight_at or 0)}: "
            "the weight is negative"
        )
    fit = isotonic_classification(X, target.exact(), _loss(request.loss, order), weights)
    check_certificate(fit.certificate)
    ranks, points = target.ranks(), Features.read(X)
    upper, lower = extensions(points, points, ranks, ranks, 0, 0)
    values = {
        "rows": len(X),
        "inconsistent": int((lower != upper).sum()),
        "total_loss": str(fit.total_loss),
        "ambiguous": int((fit.least != fit.greatest).sum()),
        "changed_in_least": int((fit.least != target.exact()).sum()),
        "increasing": [records.names[at] for at in features if at not in falling],
        "decreasing": [records.names[at] for at in sorted(falling)],
        "violating_pairs": _examples(records, X, target, ranks - lower),
    }
    is_stored = (
        fit.certificate.labels.size * len(fit.certificate.classes.numerators)
        <= 10 * MOST_STORED_ROWS
        and len(X) <= MOST_STORED_ROWS
    )
    result = Result(
        "relabel.optimal",
        STATEMENT,
        Expected.HOLDS,
        "certificate" if is_stored else "certificate, too large to store",
        Verdict.PROVED,
        f"all monotone labellings of these {len(X):,} rows, under the loss {request.loss}",
        1,
        round(time.perf_counter() - started, 3),
        certificate=certificate_to_json(fit.certificate) if is_stored else None,
        values=values,
    )
    labels = (_spelt(side, target, order) for side in (fit.least, fit.greatest))
    return Repair(result, dict(zip(new_names, labels, strict=True)))


def check_stored(document: Mapping[str, Any], stored: Result) -> None:
    proof = certificate_from_json(document)
    check_certificate(proof)
    require(
        isinstance(proof, ClassificationCertificate)
        and stored.verdict is Verdict.PROVED
        and entry(stored.values, "total_loss") == str(proof.total_loss)
        and entry(stored.values, "ambiguous") == (proof.least != proof.greatest).sum(),
        "the result misstates what its certificate shows",
    )
