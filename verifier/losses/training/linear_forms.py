"""Linear forms of a prediction, with one symbol for all the ways of writing each."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import sympy

from verifier.losses.signs import LINE, UNIT
from verifier.losses.training.kinds import On
from verifier.losses.training.problem import variables

type Vector = tuple[Fraction, ...]


class LinearForms:
    """Each runs over `span`, just as the prediction's own numbers, the `coordinates`, do."""

    def __init__(self, on: On, classes: int) -> None:
        self.is_simplex = on is On.PROBABILITIES
        self.span = UNIT if self.is_simplex else LINE
        self.coordinates = variables(on, classes)
        size = len(self.coordinates)
        self.vectors: dict[sympy.Symbol, Vector] = {
            symbol: tuple(Fraction(at == own) for at in range(size))
            for own, symbol in enumerate(self.coordinates)
        }
        self._symbols = {vector: symbol for symbol, vector in self.vectors.items()}

    def of_sum(self, weights: Mapping[sympy.Symbol, Fraction]) -> sympy.Expr:
        """The weighted sum of some forms, as a multiple of one form plus a constant."""
        vector = [Fraction(0)] * len(self.coordinates)
        for symbol, weight in weights.items():
            for at, entry in enumerate(self.vectors[symbol]):
                if entry:
                    vector[at] += weight * entry
        return self.of_vector(vector)

    def of_vector(self, vector: Sequence[Fraction]) -> sympy.Expr:
        offset, scale = self._offset_and_scale(vector)
        if scale == 0:
            return sympy.S(offset)
        unit = tuple((entry - offset) / scale for entry in vector)
        if unit not in self._symbols:
            self._symbols[unit] = sympy.Symbol(f"[form {len(self.vectors)}]")
            self.vectors[self._symbols[unit]] = unit
        return sympy.S(offset) + sympy.S(scale) * self._symbols[unit]

    def _offset_and_scale(self, vector: Sequence[Fraction]) -> tuple[Fraction, Fraction]:
        if not self.is_simplex:
            return Fraction(0), next((entry for entry in vector if entry), Fraction(0))
        # Probabilities add up to 1, so a constant can be taken from every entry.
        least = min(vector)
        greatest = max(vector)
        above = [entry - least for entry in vector]
        below = [greatest - entry for entry in vector]
        is_above_simpler = (sum(above), above) <= (sum(below), below)
        return (least, greatest - least) if is_above_simpler else (greatest, least - greatest)

    def value(self, form: sympy.Symbol, prediction: Sequence[Fraction]) -> Fraction:
        weighted = zip(self.vectors[form], prediction, strict=True)
        return sum((weight * own for weight, own in weighted if weight), Fraction(0))
