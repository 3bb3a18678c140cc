"""Comparing our reading of a model with its library's own `predict`."""

import numpy as np

from verifier.audit.domain import all_cells
from verifier.audit.drawing import random_rows
from verifier.audit.model import Model
from verifier.core.exact import Array

_CHECKED_CELLS = 400_000
# Several libraries add their trees up in float32.
FLOAT32_ROUNDING = 1e-5
_DOUBLE_ROUNDING = 1e-11
_LARGEST_EXPONENT = 700
_NOT_MODELLED = "not modelled"
_FAILED = "failed"


def check_import(model: Model, rng: np.random.Generator) -> tuple[Model, str]:
    """The model, which is left to the search if it differs, and how the comparison went."""
    if not model.is_read:
        return model, f"{_NOT_MODELLED}: {model.not_modelled}"
    if not model.can_predict:
        return model, f"NOT compared with predict, since {model.library} is not installed"
    parts = [member.model for member in model.members] or [model]
    trees = sum(len(part.ensemble.roots) if part.ensemble else 1 for part in parts)
    size = int(np.clip(_CHECKED_CELLS // trees, 200, 2_000))
    for part in parts:
        if why := _difference(part, random_rows(all_cells(part, {}), size, rng)):
            return model.unread(why), f"{_FAILED}: {why}"
    return model, f"agrees with predict on {size:,} rows on and beside thresholds"


def was_modelled(outcome: str) -> bool:
    """From what `check_import` said."""
    return not outcome.startswith((_NOT_MODELLED, _FAILED))


def _difference(model: Model, rows: Array) -> str:
    """Empty if there is none, beyond rounding."""
    ours = model.scores(rows)
    theirs = model.predict(rows)
    if ours.shape != theirs.shape:
        return f"we read {ours.shape[1]} outputs where predict gives {theirs.shape[1]}"
    if model.linear is not None:  # whose exponential may leave the floats far from its data
        is_shown = np.isfinite(theirs).all(axis=1) & (abs(ours) < _LARGEST_EXPONENT).all(axis=1)
        if model.link is not None and model.link.function is np.exp and is_shown.any():
            ours, theirs = ours[is_shown], theirs[is_shown]
    gaps = theirs - ours
    if not model.intercepts:
        gaps -= np.median(gaps, axis=0)
    rounding = FLOAT32_ROUNDING if model.is_float32 else _DOUBLE_ROUNDING
    if abs(gaps).max() <= rounding * max(abs(theirs).max(), abs(ours).max()):
        return ""
    return f"our reading of it differs from predict by {abs(gaps).max():.3g}"
