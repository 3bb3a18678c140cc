"""How much of a learner's risk may be rounding, if it computes in floats."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import rational

_MOST_ITEMS_SEEN = 8


def precision_of(kind: type[np.floating]) -> float:
    """A fit is trusted to three quarters of its floats' digits."""
    return float(float(np.finfo(kind).eps) ** 0.75)


_DOUBLE_PRECISION = precision_of(np.float64)


class FloatWatch:
    """Notices floats among a learner's hypotheses and losses."""

    def __init__(self, atoms: Sequence[object]) -> None:
        self._atoms = atoms
        self._precision = 0.0

    def see(self, *values: object) -> None:
        for value in values:
            if isinstance(value, float):
                self._precision = max(self._precision, _DOUBLE_PRECISION)
            elif isinstance(value, np.floating | np.ndarray) and value.dtype.kind == "f":
                self._precision = max(self._precision, precision_of(value.dtype.type))
            elif isinstance(value, tuple | list):
                self.see(*value[:_MOST_ITEMS_SEEN])

    def allowance(self, *risks: Fraction) -> Fraction:
        """The most by which rounding may have moved these risks apart; 0 if no float was seen.

        A prediction is off by a share of the targets' size, even where its loss should be zero.
        That moves an absolute loss by as much, and a squared one by twice the error times more.
        """
        if not self._precision:
            return Fraction(0)
        precision = Fraction(self._precision)
        slip = precision * (max(map(_size_of_target, self._atoms)) or 1)
        return sum(
            (precision * abs(risk) + slip * (1 + 2 * _root(abs(risk)) + slip) for risk in risks),
            Fraction(0),
        )


def _size_of_target(atom: object) -> Fraction:
    """In an atom such as (x, y), the target comes last. One that is no number has the size 0."""
    target = atom[-1] if isinstance(atom, tuple | list) and atom else atom
    try:
        return abs(rational(target, "a target"))
    except InputError:
        return Fraction(0)


def _root(number: Fraction) -> Fraction:
    """At least its square root."""
    return Fraction(math.isqrt(number.numerator * number.denominator) + 1, number.denominator)
