"""What an auditor is shown of a violation, and the recheck of its witness."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from verifier.audit.decision import Fall
from verifier.audit.domain import Cells
from verifier.audit.ensemble import Ensemble, Model
from verifier.audit.readers import read_file
from verifier.certificates.dominance import require
from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import Array, listed, whole
from verifier.core.json_values import entry

_SLICE_CELLS = 12
_MOST_TREES_NAMED = 10


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def witness_rows(cells: Sequence[Cells], feature: int, fall: Fall) -> Array:
    rows = np.tile(
        [own.value_in(fall.box.get(at, own.allowed)) for at, own in enumerate(cells)], (2, 1)
    )
    rows[:, feature] = [cells[feature].value_in(1 << cell) for cell in (fall.lower, fall.upper)]
    return rows


def write_witness(model: Model, rows: Array) -> dict[str, Any]:
    lower, upper = (
        [None if math.isnan(value) else value for value in row] for row in rows.tolist()
    )
    return {"features": model.names, "lower": lower, "upper": upper}


def region(cells: Sequence[Cells], feature: int, fall: Fall, data: Array | None) -> dict[str, Any]:
    box = {at: mask for at, mask in sorted(fall.box.items()) if mask != cells[at].allowed}
    facts: dict[str, Any] = {
        "region": [f"{cells[at].name}: {cells[at].describe(mask)}" for at, mask in box.items()]
        or ["all values of the other features"]
    }
    if data is not None:
        inside = np.all(
            [np.ones(len(data), bool), *(cells[at].holds(m, data[:, at]) for at, m in box.items())],
            axis=0,
        )
        beside = cells[feature].holds(1 << fall.lower | 1 << fall.upper, data[:, feature])
        facts |= {
            "rows_in_region": int(inside.sum()),
            "of_those_beside_the_threshold": int((inside & beside).sum()),
            "rows_in_data": len(data),
        }
    return facts


def trees_at_fault(ensemble: Ensemble, rows: Array, signs: Array) -> list[int]:
    """Those that fall between the two rows, worst first."""
    changes = np.diff(ensemble.value[ensemble.leaves(rows)], axis=0)[0] * ensemble.weights * signs
    return [int(tree) for tree in np.argsort(changes)[:_MOST_TREES_NAMED] if changes[tree] < 0]


def drawn_slice(
    measure: Callable[[Array], Array], own: Cells, feature: int, rows: Array, quantity: str
) -> dict[str, Any]:
    """The quantity along the feature, through the two rows."""
    low, high = rows[:, feature].tolist()
    edges = np.array([edge for edge in own.edges if own.low <= edge < min(own.high, 1e30)])
    middle = int(np.searchsorted(edges, low))
    near = edges[max(0, middle - _SLICE_CELLS) : middle + _SLICE_CELLS]
    extra = (
        np.append(near, np.nextafter(near, np.inf))
        if len(near)
        else np.linspace(2 * low - high, 2 * high - low, 31).clip(own.low, own.high)
    )
    line = np.tile(rows[0], (len(grid := np.unique([low, high, *extra])), 1))
    line[:, feature] = grid
    values = measure(line)
    ends = np.searchsorted(grid, [low, high])
    column = int(abs(values[ends[0]] - values[ends[1]]).argmax())
    curve = {
        "name": quantity,
        "n": grid.tolist(),
        "value": np.nan_to_num(values[:, column]).tolist(),
    }
    return {"curves": [curve], "quantity": quantity, "axis": own.name, "marked": [low, high]}


def snippet(model: Model, path: Path | None, rows: Array) -> str:
    load, _, predict = model.replay.rpartition("\n")
    listed_rows = repr(rows.tolist()).replace("nan", "np.nan")
    loading = load.replace("{path}", repr(str(path))) if path else "# model is the audited model"
    codes = [
        f"# column {at} holds places in {list(labels)!r}" for at, labels in model.labels.items()
    ]
    return "\n".join(
        [
            "import numpy as np",
            loading,
            *codes,
            f"rows = np.array({listed_rows})",
            f"print({predict})",
        ]
    )


def check_witness(witness: Mapping[str, Any], values: Mapping[str, Any], name: str) -> None:
    """Against the model file that the result names, if it is still there and unchanged."""
    from verifier.audit.ordinal import falls_exactly

    path = Path(str(values.get("model_file")))
    if (
        "model_file" not in values
        or not path.is_file()
        or file_hash(path) != entry(values, "sha256")
    ):
        raise UndecidedError("the model is not a file here with the recorded hash")
    model, question = read_file(path), entry(values, "question")
    if model.ensemble is None:
        raise UndecidedError("only the library can evaluate this model")
    feature, direction = (
        entry(values, "feature"),
        {"increasing": 1, "decreasing": -1}.get(str(entry(values, "direction"))),
    )
    require(
        direction and feature in model.names and name == feature + ".class" * (question == "class"),
        "the result misnames its feature",
    )
    try:
        rows = np.array(
            [listed(entry(witness, side), side) for side in ("lower", "upper")], dtype=float
        ).reshape(2, len(model.names))
    except (TypeError, ValueError) as error:
        raise InputError(f"the rows are malformed: {error}") from None
    at = model.names.index(feature)
    others = np.delete(rows, at, axis=1)
    require(
        rows[0, at] < rows[1, at] and np.array_equal(others[0], others[1], equal_nan=True),
        "the rows must differ in the feature alone, and rise in it",
    )
    require(
        (question == "score") == (model.kind == "separate"), "the question does not fit the model"
    )
    if question != "score":
        require(
            falls_exactly(model, question, rows, direction or 1),
            "the model does not fall between the rows",
        )
        return
    before, after = (model.ensemble.exact_scores(row) for row in rows.tolist())
    output = whole(values.get("output", 0), "the output", 0, len(before) - 1)
    size = (direction or 1) * (before[output] - after[output])
    require(
        size > 0 and float(size) == entry(values, "largest_step"),
        "the model does not fall by that step between the rows",
    )
