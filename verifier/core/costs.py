"""Tables of exact costs, with a row for each class and a column for each action."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Self, cast

from verifier.core import loss_conditions as conditions
from verifier.core.axes import Axes, numbers_up_to, order_axes
from verifier.core.errors import InputError
from verifier.core.exact import Numbers, Ratios, listed, rational, whole
from verifier.core.names import value_key
from verifier.core.rounding import Cell, Rounded, rounded_cells, simple_readings
from verifier.core.time_limit import seconds_left
from verifier.core.unknowns import LazyList, has_unknowns

if TYPE_CHECKING:
    import pandas

MAX_CLASSES = 2_000
_MOST_READINGS_LISTED = 20


def class_count(classes: object) -> int:
    return whole(classes, "the number of classes", 1, MAX_CLASSES)


@dataclass(frozen=True, init=False, repr=False)
class CostTable:
    """Classes and ordered actions run from the lowest up. A reject option, which is outside the
    order, is moved to the last column, so that the first of tied columns is the one chosen."""

    rows: tuple[tuple[Fraction, ...], ...]
    has_reject: bool
    # Empty if the classes were given no names.
    names: tuple[str, ...] = field(compare=False)
    # Of all columns. Empty if they were given no names, or if they are just the classes.
    action_names: tuple[str, ...] = field(compare=False)
    # Where the reject option stood among the columns as they were given, from 0.
    reject_place: int | None = field(compare=False)
    # The costs as they were given, whose types and digits tell which of them are rounded.
    _given: Sequence[Sequence[object]] = field(compare=False)

    def __init__(self, rows: Numbers, reject: str | None = None) -> None:
        names = _frame_names(rows) if hasattr(rows, "columns") else ([], [])
        self._read(rows, *names, reject)

    @classmethod
    def with_names(
        cls,
        rows: Numbers,
        row_names: Sequence[str],
        column_names: Sequence[str],
        reject: str | None = None,
    ) -> Self:
        """Either list of names may be empty."""
        table = cls.__new__(cls)
        table._read(rows, row_names, column_names, reject)
        return table

    def _read(
        self,
        rows: Numbers,
        row_names: Sequence[str],
        column_names: Sequence[str],
        reject: str | None,
    ) -> None:
        table = [listed(row, "each row of a loss") for row in listed(rows, "a loss")]
        class_count(len(table))
        self._check_shape(table)
        exact = [_exact_row(row, y) for y, row in enumerate(table, 1)]
        axes = Axes()
        if row_names or column_names or reject is not None:
            axes = order_axes(row_names, column_names, (len(table), len(table[0])), reject)
            table = [[table[y][k] for k in axes.across] for y in axes.down]
            exact = [tuple(exact[y][k] for k in axes.across) for y in axes.down]
        vars(self).update(
            rows=tuple(exact),
            has_reject=reject is not None,
            names=tuple(axes.classes),
            action_names=tuple(axes.actions),
            reject_place=None if reject is None else axes.across[-1],
            _given=table,
        )

    def _check_shape(self, table: Sequence[Sequence[object]]) -> None:
        for y, row in enumerate(table, 1):
            if len(row) != len(table[0]):
                raise InputError(
                    f"the rows of a loss must be equally long, but row 1 has {len(table[0])} "
                    f"entries and row {y} has {len(row)}"
                )
        whole(len(table), "the number of classes", 2)
        whole(len(table[0]), "the number of actions", 2, MAX_CLASSES)

    def with_costs(self, rows: Sequence[Sequence[Fraction]]) -> Self:
        """Other costs for the same classes and actions."""
        table = type(self).__new__(type(self))
        vars(table).update({part.name: getattr(self, part.name) for part in fields(self)})
        vars(table).update(rows=tuple(map(tuple, rows)), _given=rows)
        return table

    def rejecting(self, name: str) -> CostTable:
        """With this column as the reject option."""
        columns = self.action_names or self.names
        return CostTable.with_names(self._given, self.names, columns, name)

    @property
    def classes(self) -> int:
        return len(self.rows)

    @property
    def actions(self) -> int:
        """How many are ordered."""
        return len(self.rows[0]) - self.has_reject

    @property
    def is_loss(self) -> bool:
        """Whether it is a loss as the paper has them: square, and without a reject option."""
        return self.actions == self.classes and not self.has_reject

    @property
    def row_titles(self) -> Sequence[str]:
        return self.names or numbers_up_to(self.classes)

    @property
    def column_titles(self) -> Sequence[str]:
        if self.action_names:
            return self.action_names
        return self.row_titles if self.is_loss else numbers_up_to(self.actions)

    @cached_property
    def scaled(self) -> Ratios:
        """The matrix as integers over one denominator."""
        return Ratios.of(self.rows)

    @cached_property
    def _has_unknowns(self) -> bool:
        return has_unknowns(chain.from_iterable(self.rows))

    @cached_property
    def terms(self) -> Ratios:
        """The same, for code that also takes unknown costs."""
        return Ratios.of_any(self.rows) if self._has_unknowns else self.scaled

    @cached_property
    def rounding(self) -> Mapping[Cell, Rounded]:
        """The costs that are rounded floats."""
        return rounded_cells(self._given)

    def as_meant(self) -> Self:
        """With simple fractions in place of the rounded floats, if there is one for each."""
        readings = simple_readings(self.rounding)
        if not readings:
            return self
        rows = [list(row) for row in self.rows]
        for (y, k), fraction in readings.items():
            rows[y][k] = fraction
        # The reading may be wrong, so these costs stay in doubt by as much again.
        doubts = {cell: Rounded(2 * r.radius, None) for cell, r in self.rounding.items()}
        meant = self.with_costs(rows)
        vars(meant).update(rounding=doubts)
        return meant

    def remarks_on_rounding(self) -> dict[str, object]:
        """What a result that rests on `as_meant` must say."""
        cells = simple_readings(self.rounding)
        readings = {self._given[y][k]: fraction for (y, k), fraction in cells.items()}
        lines = [f"{given} as {fraction}" for given, fraction in readings.items()]
        if len(lines) > _MOST_READINGS_LISTED:
            lines[_MOST_READINGS_LISTED:] = [f"and {len(lines) - _MOST_READINGS_LISTED:,} more"]
        return {"read_as": lines} if lines else {}

    @cached_property
    def _integer_rows(self) -> Sequence[Sequence[int]]:
        """Of the ordered actions."""
        rows: list[list[int]] = self.terms.numerators[:, : self.actions].tolist()
        return rows

    def violations(self) -> list[tuple[int, int]]:
        """The cells (y, k) at which condition (7) fails."""
        cells = (cell for cell, slack in conditions.slacks(self._integer_rows) if slack < 0)
        return cast("list[Cell]", LazyList(cells)) if self._has_unknowns else list(cells)


def _exact_row(row: Sequence[object], y: int) -> tuple[Fraction, ...]:
    seconds_left()
    return tuple(
        cost if type(cost) is Fraction else rational(cost, f"row {y}, column {k} of the loss")
        for k, cost in enumerate(row, 1)
    )


def _frame_names(frame: pandas.DataFrame) -> tuple[list[str], list[str]]:
    """The labels 0, 1, ... that pandas makes up name nothing, unless the other side has them."""
    axes = [frame.index, frame.columns] if hasattr(frame, "index") else [[], frame.columns]
    rows, columns = ([str(label) for label in axis] for axis in axes)
    are_made_up = [
        type(axis).__name__ == "RangeIndex" and (axis.start, axis.step) == (0, 1) for axis in axes
    ]
    if not all(are_made_up) and set(map(value_key, rows)) == set(map(value_key, columns)):
        return rows, columns
    row_names = [] if are_made_up[0] else rows
    column_names = [] if are_made_up[1] else columns
    return row_names, column_names
