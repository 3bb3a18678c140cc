"""Loss matrices with exact entries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from verifier.core import loss_conditions as conditions
from verifier.core.errors import InputError
from verifier.core.exact import Number, Ratios, listed, rational, whole

MAX_CLASSES = 2_000
MAX_POWER = 100


def class_count(classes: object) -> int:
    return whole(classes, "the number of classes", 1, MAX_CLASSES)


def read_alpha(alpha: object) -> Fraction:
    """The parameter of a linear loss."""
    value = rational(alpha, "α")
    if not 0 < value < 1:
        raise InputError(f"α is {value}; it must lie strictly between 0 and 1")
    return value


@dataclass(frozen=True, init=False, repr=False)
class Loss:
    """A square table of costs. Rows are true classes and columns predictions, both from 1 to K.

    >>> loss = Loss([[0, 1, "5/2"], [1, 0, 1], [2, 1, 0]])
    >>> loss(1, 3), loss.is_monotone()
    (Fraction(5, 2), True)
    """

    rows: tuple[tuple[Fraction, ...], ...]

    def __init__(self, rows: Any) -> None:
        table = [listed(row, "each row of a loss") for row in listed(rows, "a loss")]
        class_count(len(table))
        for y, row in enumerate(table, 1):
            if len(row) != len(table):
                raise InputError(
                    f"a loss must be square, but it has {len(table)} rows "
                    f"and row {y} has {len(row)} entries"
                )
        exact = tuple(
            tuple(
                rational(cost, f"row {y}, column {k} of the loss") for k, cost in enumerate(row, 1)
            )
            for y, row in enumerate(table, 1)
        )
        object.__setattr__(self, "rows", exact)

    @classmethod
    def from_function(cls, classes: int, cost: Callable[[int, int], Number]) -> Self:
        """L(y, k) = cost(y, k)."""
        labels = range(1, class_count(classes) + 1)
        return cls([[cost(y, k) for k in labels] for y in labels])

    @classmethod
    def from_difference(cls, classes: int, cost: Callable[[int], Number]) -> Self:
        """L(y, k) = c(y - k)."""
        size = class_count(classes)
        return cls(conditions.rows_by_difference([cost(gap) for gap in range(1 - size, size)]))

    @classmethod
    def linear(cls, classes: int, alpha: Number) -> Self:
        """The linear loss (9): α for each class too high, 1 - α for each class too low."""
        weight = read_alpha(alpha)
        return cls.from_difference(classes, lambda gap: conditions.linear_cost(gap, 0, weight))

    @classmethod
    def power(cls, classes: int, exponent: int) -> Self:
        """|y - k| to a whole power, with 0^0 = 0. Other powers have irrational entries."""
        power = whole(exponent, "the exponent of an exact power loss", 0, MAX_POWER)
        return cls.from_difference(classes, lambda gap: abs(gap) ** power if gap else 0)

    @classmethod
    def zero_one(cls, classes: int) -> Self:
        return cls.power(classes, 0)

    @classmethod
    def absolute(cls, classes: int) -> Self:
        return cls.power(classes, 1)

    @classmethod
    def squared(cls, classes: int) -> Self:
        return cls.power(classes, 2)

    @property
    def classes(self) -> int:
        return len(self.rows)

    @cached_property
    def scaled(self) -> Ratios:
        """The matrix as integers over one denominator."""
        return Ratios.of(self.rows)

    @cached_property
    def _integer_rows(self) -> Sequence[Sequence[int]]:
        rows: list[list[int]] = self.scaled.numerators.tolist()
        return rows

    def __call__(self, truth: int, prediction: int) -> Fraction:
        y, k = (whole(label, "a label", 1, self.classes) for label in (truth, prediction))
        return self.rows[y - 1][k - 1]

    def is_v_shaped(self) -> bool:
        """Whether no cost falls as the prediction moves away from the truth."""
        return all(conditions.v_shape(self._integer_rows))

    def meets_assumptions(self) -> bool:
        """Whether the diagonal is zero, the other costs are positive, and the shape is a V."""
        return all(conditions.standing_assumptions(self._integer_rows))

    def violations(self) -> list[tuple[int, int]]:
        """The cells (y, k) at which condition (7) fails."""
        return [cell for cell, slack in conditions.slacks(self._integer_rows) if slack < 0]

    def is_monotone(self) -> bool:
        """Whether this is a monotone loss: one that meets the assumptions and condition (7)."""
        return self.meets_assumptions() and not self.violations()

    def __repr__(self) -> str:
        return f"Loss({[[literal(cost) for cost in row] for row in self.rows]})"


def literal(number: Fraction) -> int | str:
    """The shortest argument from which the core types read `number` back."""
    return number.numerator if number.denominator == 1 else str(number)
