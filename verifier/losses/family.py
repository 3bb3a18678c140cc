"""For which values of its parameters a formula has a monotone Bayes classifier."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import islice, product
from typing import Protocol

import z3

from verifier.core import loss_conditions as conditions
from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import whole
from verifier.core.terms import Term
from verifier.core.time_limit import within
from verifier.execution.isolation import run_isolated
from verifier.losses import reversal
from verifier.losses.formula import Formula
from verifier.losses.parameters import MAX_FAMILY_CLASSES, Ranges, setting_in_words
from verifier.losses.reals import Region
from verifier.losses.regions import (
    Z3_SECONDS,
    Cell,
    SplitError,
    Stretch,
    box_constraints,
    bracket,
    simplest_between,
    solve_briefly,
    to_z3,
)
from verifier.losses.source import FromFormula
from verifier.losses.spans import judged_line, spans_of
from verifier.losses.stored import Spans
from verifier.losses.verdict import Matrix, decide

type Setting = dict[str, Fraction]

_MOST_WITNESS_SPLITS = 40
_GRID_SETTINGS = 100


class Family(Protocol):
    def rows(
        self, parameters: Mapping[str, Term], region: Region | None = None
    ) -> conditions.Rows: ...


@dataclass
class Survey:
    """`setting` refutes the family, if one does. `gap` says why it is not settled, if it is not."""

    regions: int = 0
    setting: Setting | None = None
    gap: str = ""
    # Of one range: where the loss is monotone, under the names that a result gives them.
    spans: dict[str, Spans] = field(default_factory=dict)


class Surveyor:
    def __init__(self, formula: Family, fixed: Setting) -> None:
        self.formula = formula
        self.fixed = fixed
        self.survey = Survey()
        self.witness_splits = 0

    def reversal_at(self, setting: Setting) -> reversal.Pair | None:
        try:
            matrix = Matrix(self.formula.rows(self.fixed | setting))
        except InputError as error:
            raise InputError(f"{error}, at {setting_in_words(setting)}") from None
        pair = _reversed_pair(matrix)
        if pair and self.survey.setting is None:
            self.survey.setting = setting
        return pair

    def z3_setting(self, region: Stretch | Cell, condition: z3.BoolRef) -> Setting | None:
        model = solve_briefly([*region.constraints(), condition])
        return model and {name: model(z3.Real(name)) for name in region.parameters()}

    def z3_reversal(self, region: Stretch | Cell, rows: conditions.Rows) -> Setting | None:
        terms = [[to_z3(cost) for cost in row] for row in rows]
        premises = reversal.pair_variables(len(rows))[2]
        return self.z3_setting(region, z3.And(*premises, reversal.reversal_formula(terms)))

    def is_monotone_on(self, stretch: Stretch) -> bool:
        name = stretch.symbol.name
        if stretch.is_point and stretch.low.is_Rational:
            return self.reversal_at({name: bracket(stretch.low)[0]}) is None
        rows = self.formula.rows(self.fixed | stretch.parameters(), stretch)
        if _meets_7(rows):
            return True
        if stretch.is_point:
            return _reversed_pair(Matrix(rows)) is None
        # A constant added to a row changes no Bayes label.
        centred = [[cost - row[y] for cost in row] for y, row in enumerate(rows)]
        within_theorem_1 = all(conditions.standing_assumptions(centred))
        if within_theorem_1 and self.survey.setting is not None:
            return False
        pair = self.reversal_at({name: stretch.sample()})
        if within_theorem_1:
            return False
        if pair is None:
            setting = self.z3_reversal(stretch, rows)
            if setting is None:
                return True
            pair = self.reversal_at(setting)
        # Outside the theorem, the stretch is split until one witness serves all of a part.
        self.witness_splits += 1
        if (
            pair
            and self.witness_splits <= _MOST_WITNESS_SPLITS
            and reversal.is_reversed(rows, pair)
        ):
            return False
        raise UndecidedError("part of the range is outside Theorem 1 and was not settled")

    def along_line(self, name: str, low: Fraction, high: Fraction) -> None:
        judged = judged_line(name, low, high, self.is_monotone_on)
        self.survey.regions = len(judged)
        self.survey.spans = spans_of(judged)
        self.survey.gap = next((own.gap for own in reversed(judged) if own.gap), "")
        if self.survey.setting is None and any(own.holds is False for own in judged):
            self.survey.gap = "no rational setting gave a witness"

    def within_box(self, ranges: Ranges) -> None:
        marks = [(simplest_between(low, high), low, high) for low, high in ranges.values()]
        for values in islice(product(*marks), _GRID_SETTINGS):
            with suppress(UndecidedError):
                if self.reversal_at(dict(zip(ranges, values, strict=True))):
                    return
        pending = [Cell(list(ranges), box_constraints(ranges))]
        while pending and self.survey.setting is None:
            cell = pending.pop()
            try:
                self.search_cell(cell)
                self.survey.regions += 1
            except SplitError as split:
                pending += split.parts
            except UndecidedError as error:
                self.survey.gap = str(error)

    def search_cell(self, cell: Cell) -> None:
        rows = self.formula.rows(self.fixed | cell.parameters(), cell)
        breaks_7 = z3.Or([to_z3(slack) < 0 for _, slack in conditions.slacks(rows)])
        setting = self.z3_setting(cell, breaks_7)
        if setting and not self.reversal_at(setting):
            setting = self.z3_reversal(cell, rows)
            if setting and not self.reversal_at(setting):
                raise UndecidedError("z3's setting fails the exact check")


def _reversed_pair(matrix: Matrix) -> reversal.Pair | None:
    with within(Z3_SECONDS):
        return decide(matrix).pair


def _meets_7(rows: conditions.Rows) -> bool:
    """One clear violation settles it, even if another sign is open."""
    unsettled = None
    for _, slack in conditions.slacks(rows):
        try:
            if slack < 0:
                return False
        except UndecidedError as error:
            unsettled = error
    if unsettled:
        raise unsettled
    return True


def survey(formula: Formula, fixed: Setting, ranges: Ranges) -> Survey:
    surveyor = Surveyor(formula, fixed)
    if len(ranges) == 1:
        ((name, (low, high)),) = ranges.items()
        surveyor.along_line(name, low, high)
    else:
        surveyor.within_box(ranges)
    return surveyor.survey


def survey_in_isolation(family: FromFormula, ranges: Ranges) -> Survey:
    """In a process of its own, since sympy and z3 may overrun the time limit."""
    whole(family.classes, "the number of classes of a family", 2, MAX_FAMILY_CLASSES)
    formula = Formula(family.expression, family.classes)
    formula.compile({**family.parameters, **ranges})
    return run_isolated(partial(survey, formula, dict(family.parameters), ranges))
