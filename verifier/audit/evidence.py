"""What an auditor is shown of a violation, and the recheck of its witness."""

import hashlib
import math
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from verifier.audit.decision import Fall
from verifier.audit.domain import LARGEST_DRAWN, Cells
from verifier.audit.ensemble import Ensemble
from verifier.audit.model import Model
from verifier.audit.questions import Question, Score, questions_for
from verifier.audit.readers import read_file
from verifier.audit.readers.options import ModelOptions
from verifier.certificates.dominance import require
from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import Array, listed, whole
from verifier.core.json_values import entry
from verifier.core.names import rising_order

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


def plain(value: Hashable) -> Hashable:
    """A category or a class as JSON can hold it."""
    return value if value is None or isinstance(value, str | int | float) else str(value)


def write_witness(model: Model, rows: Array) -> dict[str, Any]:
    lower, upper = (list(map(plain, model.users_row(row))) for row in rows.tolist())
    return {"features": model.names, "lower": lower, "upper": upper}


def write_categories(model: Model) -> dict[str, list[Hashable]]:
    """The values of each categorical feature, in the order of their codes."""
    return {
        model.names[at]: list(map(plain, categories.values))
        for at, categories in sorted(model.categories.items())
    }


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


def drawn_slice(question: Question, own: Cells, feature: int, rows: Array) -> dict[str, Any]:
    """The quantity along the feature, through the two rows."""
    low, high = rows[:, feature].tolist()
    categories = question.model.categories.get(feature)
    top = min(own.high, LARGEST_DRAWN)
    edges = np.array([edge for edge in own.edges if own.low <= edge < top])
    middle = int(np.searchsorted(edges, low))
    near = edges[max(0, middle - _SLICE_CELLS) : middle + _SLICE_CELLS]
    if categories:
        extra = np.arange(own.low, own.high + 1)
    elif len(near):
        extra = np.append(near, np.nextafter(near, np.inf))
    else:
        extra = np.linspace(2 * low - high, 2 * high - low, 31).clip(own.low, own.high)
    grid = np.unique([low, high, *extra])
    line = np.tile(rows[0], (len(grid), 1))
    line[:, feature] = grid
    values = question.measure(line)
    ends = np.searchsorted(grid, [low, high])
    column = int(abs(values[ends[0]] - values[ends[1]]).argmax())
    quantity = question.subject.removeprefix("the ").removesuffix(", for any k,")
    curve = {
        "name": quantity,
        "n": grid.tolist(),
        "value": np.nan_to_num(values[:, column]).tolist(),
    }
    if categories:
        curve["ticks"] = [str(categories.values[int(code)]) for code in grid]
    return {"curves": [curve], "quantity": quantity, "axis": own.name, "marked": [low, high]}


def check_witness(witness: Mapping[str, Any], values: Mapping[str, Any], name: str) -> None:
    """Against the model file that the result names, if it is still there and unchanged."""
    path = Path(str(values.get("model_file")))
    if (
        "model_file" not in values
        or not path.is_file()
        or file_hash(path) != entry(values, "sha256")
    ):
        raise UndecidedError("the model is not a file here with the recorded hash")
    options = ModelOptions(missing=values.get("missing_marker"), trees=values.get("trees"))
    model = read_file(path, options)
    if model.ensemble is None:
        raise UndecidedError("only the library can evaluate this model")
    order = list(range(len(model.classes)))
    if "classes" in values:
        order = rising_order(model.classes, values["classes"], "classes")
    asked = [q for q in questions_for(model, order) if q.name == entry(values, "question")]
    require(len(asked) == 1, "the question does not fit the model")
    question, feature = asked[0], entry(values, "feature")
    direction = {"increasing": 1, "decreasing": -1}.get(str(entry(values, "direction")), 0)
    expected_name = f"{feature}.class" if question.name == "class" else feature
    require(
        direction and feature in model.names and name == expected_name,
        "the result misnames its feature",
    )
    rows = _read_rows(witness, model, values.get("categories", {}))
    at = model.names.index(feature)
    others = np.delete(rows, at, axis=1)
    require(
        rows[0, at] < rows[1, at] and np.array_equal(others[0], others[1], equal_nan=True),
        "the rows must differ in the feature alone, and rise in it",
    )
    require(question.falls_exactly(rows, direction), "the model does not fall between the rows")
    if isinstance(question, Score) and "step_found" not in values:
        before, after = map(question.exact_outputs, rows.tolist())
        output = whole(values.get("output", 0), "the output", 0, len(before) - 1)
        size = direction * question.sign * (before[output] - after[output])
        require(
            size > 0 and float(size) == entry(values, "largest_step"),
            "the model does not fall by that step between the rows",
        )


def _read_rows(witness: Mapping[str, Any], model: Model, categories: Mapping[str, Any]) -> Array:
    """A feature whose categories the result does not list is given as the model splits it."""
    own = write_categories(model)
    require(
        all(
            values in own.values() or model.names.index(name) in model.lost_categories
            for name, values in categories.items()
        ),
        "the result misstates the model's categories",
    )

    def number(name: str, value: Any) -> float:
        if value is None:
            return math.nan
        return float(categories[name].index(value) if name in categories else value)

    try:
        sides = (listed(entry(witness, side), side) for side in ("lower", "upper"))
        return np.array([[number(*p) for p in zip(model.names, row, strict=True)] for row in sides])
    except (TypeError, ValueError) as error:
        raise InputError(f"the rows are malformed: {error}") from None
