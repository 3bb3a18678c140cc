"""Python source that replays a witness through the library's own `predict`."""

from collections.abc import Hashable
from pathlib import Path

from verifier.audit.model import Model
from verifier.audit.questions import PredictedClass, Question
from verifier.core.exact import Array


def snippet(question: Question, path: Path | None, rows: Array) -> str:
    """It prints the figures of `predict_gives`."""
    model = question.model
    lines = ["import numpy as np"]
    if model.takes_frame:
        lines.append("import pandas as pd")
    if model.imports:
        lines.append(model.imports)
    if path is None:
        lines.append("# model is the audited model")
    else:
        lines += [f"path = {str(path)!r}", model.loader]
    lines += _rows_source(model, rows)
    if isinstance(question, PredictedClass) and model.classify is not None:
        return "\n".join([*lines, f"print({model.classify.source})"])
    *steps, shown = question.view_source().splitlines()
    outputs = f"outputs = np.array({model.call.source}, dtype=float).reshape(2, -1)"
    return "\n".join([*lines, outputs, *steps, f"print({shown})"])


def _rows_source(model: Model, rows: Array) -> list[str]:
    listed = (", ".join(map(_literal, model.users_row(row))) for row in rows.tolist())
    table = f"[{', '.join(f'[{row}]' for row in listed)}]"
    if not model.takes_frame:
        return [f"rows = np.array({table}{', dtype=object' if model.categories else ''})"]
    lines = [f"rows = pd.DataFrame({table}, columns={model.names!r})"]
    for at, categories in sorted(model.categories.items()):
        if categories.needs_dtype:
            column = f"rows[{model.names[at]!r}]"
            values = ", ".join(map(_literal, categories.values))
            order = ", ordered=True" if categories.is_ordered else ""
            lines.append(f"{column} = pd.Categorical({column}, [{values}]{order})")
    return lines


def _literal(value: Hashable) -> str:
    if value is None:
        return "np.nan"
    return f"pd.{value!r}" if type(value).__module__.startswith("pandas") else repr(value)
