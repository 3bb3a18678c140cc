"""Comparing our reading of a model with its library's own `predict`."""

from dataclasses import replace

import numpy as np

from verifier.audit.domain import all_cells
from verifier.audit.drawing import random_rows
from verifier.audit.model import Model
from verifier.core.exact import Array

_CHECKED_CELLS = 400_000
# Several libraries add their trees up in float32.
FLOAT32_ROUNDING = 1e-5
_DOUBLE_ROUNDING = 1e-11
_NOT_MODELLED = "not modelled"
_FAILED = "failed"


def check_import(model: Model, rng: np.random.Generator) -> tuple[Model, str]:
    """The model, which is left to the search if it differs, and how the comparison went."""
    if model.ensemble is None:
        return model, f"{_NOT_MODELLED}: {model.not_modelled}"
    if not model.can_predict:
        return model, f"NOT compared with predict, since {model.library} is not installed"
    size = int(np.clip(_CHECKED_CELLS // len(model.ensemble.roots), 200, 2_000))
    rows = random_rows(all_cells(model, {}), size, rng)
    why = _difference(model, rows)
    if not why:
        return model, f"agrees with predict on {size:,} rows on and beside thresholds"
    searched = replace(model, ensemble=None, outline=model.ensemble, not_modelled=why)
    return searched, f"{_FAILED}: {why}"


def was_modelled(outcome: str) -> bool:
    """From what `check_import` said."""
    return not outcome.startswith((_NOT_MODELLED, _FAILED))


def _difference(model: Model, rows: Array) -> str:
    """Empty if there is none, beyond rounding."""
    ours = model.scores(rows)
    theirs = model.predict(rows)
    if ours.shape != theirs.shape:
        return f"we read {ours.shape[1]} outputs where predict gives {theirs.shape[1]}"
    gaps = theirs - ours
    if not model.intercepts:
        gaps -= np.median(gaps, axis=0)
    rounding = FLOAT32_ROUNDING if model.is_float32 else _DOUBLE_ROUNDING
    if abs(gaps).max() <= rounding * max(abs(theirs).max(), abs(ours).max()):
        return ""
    return f"our reading of it differs from predict by {abs(gaps).max():.3g}"
