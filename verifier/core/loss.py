"""Loss matrices: square tables of costs, whose actions are the classes."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Self

from verifier.core import loss_conditions as conditions
from verifier.core.costs import MAX_CLASSES as MAX_CLASSES
from verifier.core.costs import CostTable
from verifier.core.costs import class_count as class_count
from verifier.core.errors import InputError
from verifier.core.exact import Number, Numbers, ratio_text, rational, shown, whole
from verifier.core.names import Places, in_words
from verifier.core.rounding import Rounded

MAX_POWER = 100


def read_alpha(alpha: object) -> Fraction:
    """The parameter of a linear loss."""
    value = rational(alpha, "α")
    if not 0 < value < 1:
        raise InputError(f"α is {shown(value)}; it must lie strictly between 0 and 1")
    return value


@dataclass(frozen=True, init=False, repr=False)
class Loss(CostTable):
    """A square table of costs. Rows are true classes and columns predictions, both from 1 to K.

    A data frame's labels name the classes, and numbered classes are put in rising order.

    >>> loss = Loss([[0, 1, "5/2"], [1, 0, 1], [2, 1, 0]])
    >>> loss(1, 3), loss.is_monotone()
    (Fraction(5, 2), True)
    >>> (Loss.absolute(2) + 2 * Loss.linear(2, "1/4")) / 2
    Loss([[0, '3/4'], ['5/4', 0]])
    """

    def __init__(self, rows: Numbers) -> None:
        super().__init__(rows)

    def _check_shape(self, table: Sequence[Sequence[object]]) -> None:
        for y, row in enumerate(table, 1):
            if len(row) != len(table):
                raise InputError(
                    f"a loss must be square, but it has {len(table)} rows "
                    f"and row {y} has {len(row)} entries"
                )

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

    def for_classes(self, classes: Sequence[Hashable]) -> Loss:
        """With these classes, from the lowest up, as 1 to K. Names are matched if it has any."""
        if not self.names:
            if self.classes != len(classes):
                raise InputError(f"the loss has {self.classes} classes, not {len(classes)}")
            return self
        places = Places(self.names)
        found = [at for at in map(places.of, classes) if at is not None]
        if len(set(found)) != len(classes) or len(classes) != self.classes:
            raise InputError(
                f"the loss names the classes {in_words(self.names)}, which are not "
                f"{in_words(classes)}; give both the same classes"
            )
        reordered = Loss([[self._given[y][k] for k in found] for y in found])
        # Of a sum of losses, the costs no longer show which are rounded.
        moved = {old: new for new, old in enumerate(found)}
        doubts = {(moved[y], moved[k]): doubt for (y, k), doubt in self.rounding.items()}
        vars(reordered).update(rounding=doubts)
        return reordered

    def __call__(self, truth: int, prediction: int) -> Fraction:
        y, k = (whole(label, "a label", 1, self.classes) for label in (truth, prediction))
        return self.rows[y - 1][k - 1]

    def __add__(self, other: Loss) -> Loss:
        """If both name their classes, those are matched by name."""
        if not isinstance(other, Loss):
            return NotImplemented
        if self.names:
            other = other.for_classes(self.names)
        elif self.classes != other.classes:
            raise InputError(f"cannot add losses of {self.classes} and {other.classes} classes")
        first, second = (self, other) if self.names else (other, self)
        return _weighted_sum([(Fraction(1), first), (Fraction(1), second)])

    def __radd__(self, start: int) -> Loss:
        """For `sum`, which starts from 0."""
        return self if start == 0 else NotImplemented

    def __mul__(self, factor: Number) -> Loss:
        if not isinstance(factor, Real | Decimal | str):
            return NotImplemented
        return _weighted_sum([(rational(factor, "the factor"), self)])

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> Loss:
        if not isinstance(divisor, Real | Decimal | str):
            return NotImplemented
        exact = rational(divisor, "the divisor")
        if exact == 0:
            raise InputError("cannot divide a loss by 0")
        return self * (1 / exact)

    def is_v_shaped(self) -> bool:
        """Whether no cost falls as the prediction moves away from the truth."""
        return all(conditions.v_shape(self._integer_rows))

    def meets_assumptions(self) -> bool:
        """Whether the diagonal is zero, the other costs are positive, and the shape is a V."""
        return all(conditions.standing_assumptions(self._integer_rows))

    def is_monotone(self) -> bool:
        """Whether this is a monotone loss: one that meets the assumptions and condition (7)."""
        return self.meets_assumptions() and not self.violations()

    def __repr__(self) -> str:
        return f"Loss({[[literal(cost) for cost in row] for row in self.rows]})"


def _weighted_sum(parts: Sequence[tuple[Fraction, Loss]]) -> Loss:
    """With the names of the first part. A cost that comes from rounded floats stays in doubt."""
    _, first = parts[0]
    places = range(first.classes)
    rows = [
        [sum((weight * loss.rows[y][k] for weight, loss in parts), Fraction(0)) for k in places]
        for y in places
    ]
    doubts = {}
    for y, k in {cell for _, loss in parts for cell in loss.rounding}:
        radius = Fraction(0)
        meant: Fraction | None = Fraction(0)
        for weight, loss in parts:
            own = loss.rounding.get((y, k), Rounded(Fraction(0), loss.rows[y][k]))
            radius += abs(weight) * own.radius
            meant = None if meant is None or own.fraction is None else meant + weight * own.fraction
        doubts[y, k] = Rounded(radius, meant)
    total = first.with_costs(rows)
    vars(total).update(rounding=doubts)
    return total


def narrowed(table: CostTable) -> CostTable:
    """As a `Loss`, if it is one."""
    if not table.is_loss:
        return table
    loss = Loss.__new__(Loss)
    vars(loss).update(vars(table))
    return loss


def loss_or_table(rows: Sequence[Numbers], *, has_reject: bool = False) -> CostTable:
    """From costs without names. `has_reject` is said of the last column."""
    table = CostTable(rows)
    return table.rejecting(str(table.actions)) if has_reject else narrowed(table)


def literal(number: Fraction) -> int | str:
    """The shortest argument from which the core types read `number` back."""
    return number.numerator if number.denominator == 1 else ratio_text(number)
