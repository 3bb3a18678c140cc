"""Where a loss came from, and how a result stores that."""

import hashlib
from dataclasses import dataclass, field
from functools import cache

from verifier.core.costs import CostTable
from verifier.core.exact import ratio_text
from verifier.losses.formula_text import bare_formula
from verifier.losses.parameters import Setting, setting_in_words
from verifier.losses.stored import Costs
from verifier.losses.verdict import Matrix

_MOST_CLASSES_QUOTED = 5


@dataclass(frozen=True)
class FromTable:
    loss: CostTable

    def matrix(self) -> Matrix:
        return Matrix.of(self.loss)

    def __str__(self) -> str:
        rows = "; ".join(" ".join(row) for row in cost_texts(self.matrix()))
        reject = ", with its last column as the reject option" if self.loss.has_reject else ""
        if max(self.loss.classes, self.loss.actions) <= _MOST_CLASSES_QUOTED:
            return f"the loss with the rows {rows}{reject}"
        digest = hashlib.sha256(rows.encode()).hexdigest()
        return f"the stored matrix, whose costs have the hash {digest[:12]}{reject}"


@dataclass(frozen=True)
class FromFormula:
    expression: str
    classes: int
    # The parameters that have one value.
    parameters: Setting = field(default_factory=dict)

    def matrix(self) -> Matrix:
        from verifier.losses.formula import Formula  # sympy is slow to import

        return Formula(self.expression, self.classes).matrix(self.parameters)

    def at(self, setting: Setting) -> FromFormula:
        return FromFormula(self.expression, self.classes, {**self.parameters, **setting})

    def __str__(self) -> str:
        values = [setting_in_words(self.parameters)] if self.parameters else []
        formula = bare_formula(self.expression)
        return ", ".join([f"the loss {formula}", f"K = {self.classes}", *values])


type Source = FromTable | FromFormula


def cost_texts(matrix: Matrix) -> Costs:
    if matrix.is_rational:
        return [list(map(ratio_text, row)) for row in matrix.rows]
    text = cache(str)
    return [list(map(text, row)) for row in matrix.rows]
