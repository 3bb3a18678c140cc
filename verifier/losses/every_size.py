"""Condition (7) for a formula whose number of classes is a variable."""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial

import sympy
import z3

from verifier.core.errors import InputError, UndecidedError
from verifier.core.time_limit import seconds_left, within
from verifier.engines.smt import solve
from verifier.execution.isolation import run_isolated
from verifier.losses.expression import Vocabulary, compile_formula
from verifier.losses.functions import Switch
from verifier.losses.parameters import Ranges
from verifier.losses.pieces import Calculus, X
from verifier.losses.reals import Region
from verifier.losses.regions import box_constraints, to_z3
from verifier.losses.signs import LINE, Signs, Span
from verifier.losses.source import FromFormula
from verifier.losses.symbolic import Demand, Need, SymbolicOperations, as_sympy

_Y, _K, _CLASSES = sympy.symbols("[y] [k] [K]")
_POSITIVE = Span(Fraction(0), math.inf)
_Z3_SECONDS = 5


class EverySize:
    """Raises `UndecidedError` if the formula cannot be followed with y, k and K as variables."""

    def __init__(self, formula: FromFormula, ranges: Ranges) -> None:
        free = {name: sympy.Symbol(name) for name in ranges}
        operations = SymbolicOperations(Region(), [_Y, _K, _CLASSES, *free.values()])
        vocabulary = Vocabulary(("y", "k"), {"K": _CLASSES})
        try:
            cost = compile_formula(
                formula.expression, vocabulary, {**formula.parameters, **free}, operations
            )
            self.cost = as_sympy(cost((_Y, _K)))
        except InputError as error:
            raise UndecidedError(str(error)) from None
        self.ranges = ranges
        self.signs = Signs(operations.region, [_Y, _K, _CLASSES, X, *free.values()])
        if not all(map(self._is_met, operations.demands)):
            raise UndecidedError("the formula may be undefined for some number of classes")

    def first_violation(self, low: int, high: int | None) -> int | None:
        """The fewest classes in the range on which (7) fails, or `None` if it never does."""
        if self._is_convex_in_the_difference() or self._has_falling_slopes():
            return None

        def cost(down: int, across: int) -> sympy.Expr:
            return self.cost.xreplace({_Y: _Y + down, _K: _K + across})

        slack = cost(0, 1) - cost(0, 0) - cost(1, 1) + cost(1, 0)
        return _ask(slack, partial(_fewest_classes, slack, self.ranges, low, high))

    def _is_met(self, demand: Demand) -> bool:
        if not self.ranges and demand.is_met(self.signs, _POSITIVE):
            return True
        return not _ask(demand.expression, partial(_may_fail, demand, self.ranges))

    def _has_falling_slopes(self) -> bool:
        """Whether it is smooth, and its slope in k never rises with y. That gives (7) too."""
        if self.ranges or self.cost.has(Switch) or not self.signs.is_smooth(self.cost, _POSITIVE):
            return False
        return self.signs.is_never_negative(-self.cost.diff(_Y, _K), _POSITIVE)

    def _is_convex_in_the_difference(self) -> bool:
        """Up to a factor that depends on K alone. This gives (7) also where z3 cannot."""
        scale, shape = self.cost.xreplace({_Y: X + _K}).as_independent(X, as_Add=False)
        with suppress(UndecidedError):
            return (
                shape.free_symbols == {X}
                and not scale.has(_K)
                and self._is_met(Demand(scale, Need.NOT_NEGATIVE))
                and Calculus(self.signs, LINE).is_convex(shape)
            )
        seconds_left()
        return False


def _ask[Found](expression: sympy.Expr, question: Callable[[], Found]) -> Found:
    """On products of whole numbers z3 can overrun any time limit, so it then gets a process."""
    to_z3(expression)  # refuses what z3 cannot take, before a process is started for it
    has_products = any(node.as_coeff_Mul()[1].is_Mul for node in expression.atoms(sympy.Mul))
    is_linear = not has_products and not expression.has(sympy.Pow)
    with within(_Z3_SECONDS):
        return question() if is_linear else run_isolated(question)


def _fewest_classes(slack: sympy.Expr, ranges: Ranges, low: int, high: int | None) -> int | None:
    y, k, classes = map(to_z3, (_Y, _K, _CLASSES))
    fails = [to_z3(slack) < 0, y < classes, k < classes, classes >= low]
    fewest = _classes_where(ranges, *fails, high is None or classes <= high)
    while fewest is not None and low < fewest:
        middle = (low + fewest - 1) // 2
        fewer = _classes_where(ranges, *fails, classes <= middle)
        if fewer is None:
            low = middle + 1
        else:
            fewest = fewer
    return fewest


def _may_fail(demand: Demand, ranges: Ranges) -> bool:
    value = to_z3(demand.expression)
    failures = {Need.POSITIVE: value <= 0, Need.NOT_NEGATIVE: value < 0, Need.NOT_ZERO: value == 0}
    return _classes_where(ranges, failures[demand.need]) is not None


def _classes_where(ranges: Ranges, *conditions: z3.BoolRef) -> int | None:
    y, k, classes = variables = list(map(to_z3, (_Y, _K, _CLASSES)))
    are_classes = [y >= 1, k >= 1, y <= classes, k <= classes, classes >= 2]
    query = z3.And(*are_classes, *box_constraints(ranges), *conditions)
    wholes = [z3.ToReal(z3.Int(f"whole {own}")) for own in variables]
    model = solve([z3.simplify(z3.substitute(query, *zip(variables, wholes, strict=True)))])
    return None if model is None else int(model(wholes[-1]))
