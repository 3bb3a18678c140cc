"""Whether a sum of trees is ever under a given number, exactly."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from verifier.audit.branching import Search
from verifier.audit.cells import Cells
from verifier.audit.ensemble import Ensemble
from verifier.audit.pieces import TreeCutter
from verifier.audit.witness import row_in
from verifier.core.exact import Array


def row_under(
    ensemble: Ensemble, cells: Sequence[Cells], signs: Array, ceiling: Fraction
) -> Array | None:
    """A row of the domain at which scale × Σ sign × weight × leaf < ceiling; `None` if there is
    none. Raises `UndecidedError` if the time runs out."""
    if ensemble.scale == 0:
        return np.array(row_in(cells, {})) if ceiling > 0 else None
    cutter = TreeCutter(ensemble, cells, ensemble.value * signs[ensemble.tree_of])
    # A whole number is under a fraction just if it is under that fraction rounded up.
    search = Search(math.ceil(ceiling / ensemble.scale * cutter.unit), stops_at_first=True)
    search.minimise(cutter.whole_trees(np.flatnonzero(signs).tolist()))
    return None if search.box is None else np.array(row_in(cells, search.box))
