"""Python source that replays a witness through the library's own `predict`."""

from collections.abc import Hashable

import numpy as np

from verifier.audit.model import Call, Model
from verifier.audit.problem import Aim, Problem
from verifier.audit.questions import PredictedClass
from verifier.core.exact import Array
from verifier.results.blocks import Code


def snippet(aim: Aim, rows: Array) -> str:
    """It prints the figures of `predict_gives`."""
    model = aim.model
    question = aim.question
    lines = _opening(aim.problem, rows)
    if isinstance(question, PredictedClass) and model.classify is not None:
        return "\n".join([*lines, f"print({model.classify.source})"])
    *steps, shown = question.view_source().splitlines()
    outputs = f"outputs = np.array({model.call.source}, dtype=float).reshape(2, -1)"
    return "\n".join([*lines, outputs, *steps, f"print({shown})"])


def row_snippet(problem: Problem, call: Call, row: Array) -> str:
    """The same for a witness of one row."""
    return "\n".join([*_opening(problem, row[None]), f"print(np.ravel({call.source}))"])


def replay_block(source: str) -> Code:
    return Code("To replay it with the model's library", source)


def _opening(problem: Problem, rows: Array) -> list[str]:
    """It defines `model` and `rows`."""
    model = problem.model
    file = problem.file
    lines = ["import numpy as np"]
    if model.takes_frame:
        lines.append("import pandas as pd")
    if model.imports:
        lines.append(model.imports)
    if file is None:
        lines.append("# model is the audited model")
    else:
        lines += [f"path = {str(file.path)!r}", model.loader]
    return lines + _rows_source(model, rows)


def _rows_source(model: Model, rows: Array) -> list[str]:
    texts = (", ".join(_literals(model, row)) for row in rows.tolist())
    table = f"[[{'], ['.join(texts)}]]"
    if not model.takes_frame:
        dtype = ", dtype=np.float32" if model.singles else ""
        if model.categories:
            dtype = ", dtype=object"
        return [f"rows = np.array({table}{dtype})"]
    lines = [f"rows = pd.DataFrame({table}, columns={model.names!r})"]
    if singles := {model.names[at]: "float32" for at in sorted(model.singles)}:
        lines.append(f"rows = rows.astype({singles!r})")
    for at, categories in sorted(model.categories.items()):
        column = f"rows[{model.names[at]!r}]"
        if categories.needs_dtype:
            values = ", ".join(map(_literal, categories.values))
            order = ", ordered=True" if categories.is_ordered else ""
            lines.append(f"{column} = pd.Categorical({column}, [{values}]{order})")
        elif categories.are_objects and np.isnan(rows[:, at]).any():
            values = ", ".join(_literals(model, row)[at] for row in rows.tolist())
            lines.append(f"{column} = pd.Series([{values}], dtype=object)")
    return lines


def _literals(model: Model, row: list[float]) -> list[str]:
    texts = list(map(_literal, model.users_row(row)))
    for at, categories in model.categories.items():
        if categories.gap is None and np.isnan(row[at]):
            texts[at] = "None"
    return texts


def _literal(value: Hashable) -> str:
    if value is None:
        return "np.nan"
    return f"pd.{value!r}" if type(value).__module__.startswith("pandas") else repr(value)
