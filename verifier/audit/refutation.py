"""Whether two rows refute a statement, and all that is then shown of them."""

import numpy as np
from msgspec.structs import replace

from verifier.audit import findings
from verifier.audit.evidence import AuditEvidence
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.model import Model
from verifier.audit.parts import AuditValues
from verifier.audit.probing import NOISE_AROUND_ZERO, SUM_ROUNDING
from verifier.audit.problem import Aim
from verifier.audit.slices import Slice
from verifier.audit.snippet import snippet
from verifier.audit.witness import write_witness
from verifier.core.exact import Array


def rounding_share(model: Model) -> float:
    """A fall in floats counts if it is over this share of the values."""
    is_double = model.form is not None or (model.is_read and not model.is_float32)
    return SUM_ROUNDING if is_double else FLOAT32_ROUNDING


def shows_fall(aim: Aim, rows: Array) -> bool:
    """Exactly if we can evaluate the model, and otherwise by its library."""
    if aim.model.form is not None:
        is_finite = np.isfinite(aim.model.scores(rows)).all()
        return bool(is_finite) and aim.question.falls_exactly(rows, aim.direction)
    heights = np.nan_to_num(aim.question.measure(rows))
    floor = max(rounding_share(aim.model) * float(abs(heights).max()), NOISE_AROUND_ZERO)
    return bool((aim.drops(rows) > floor).any())


def falling_output(aim: Aim, rows: Array) -> int:
    """Of separate outputs, the one that falls most."""
    drops = aim.drops(rows)
    if aim.model.form is None:
        return int(np.nanargmax(drops))
    return max(range(len(drops)), key=lambda output: aim.for_output(output).exact_drop(rows))


def refutation(aim: Aim, rows: Array, values: AuditValues) -> AuditEvidence:
    """With all that is shown of any fall, however it was found."""
    if aim.model.can_predict:
        replay = findings.replay(aim, rows)
        values = replace(values, predict_gives=replay.figures, predict_shows_it=replay.shows_fall)
    drawn = Slice.through(aim, rows)
    values = replace(
        values,
        notes=list(aim.model.causes),
        snippet=snippet(aim, rows),
        curves=[drawn.series(int(drawn.changes.argmax()))],
        quantity=drawn.quantity,
        axis=aim.name,
        marked=drawn.marked,
    )
    return AuditEvidence(write_witness(aim.model, rows), values)
