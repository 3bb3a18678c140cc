"""A Python function as one expression for each true class, if it can be followed exactly."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import sympy

from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import ratio_text
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.losses.functions import Larger, Where
from verifier.losses.reals import Region
from verifier.losses.symbolic import as_sympy
from verifier.losses.training.black_box import BlackBox
from verifier.losses.training.domain import trial_points
from verifier.losses.training.floats import Evaluator
from verifier.losses.training.problem import Problem, variables
from verifier.losses.training.traced import CURRENT, NotTraceableError, Traced, TracedArray, Tracer

_MOST_PATHS = 256
_MOST_READINGS_LISTED = 20
_TERMS_IN_A_ROW = 25
_POINTS_COMPARED = 40


@dataclass(frozen=True)
class Trace:
    problem: Problem
    read_as: list[str]
    is_rounded: bool


def trace(box: BlackBox) -> Trace:
    """Raises `NotTraceableError`, which says why."""
    symbols = variables(box.problem.on, box.problem.classes)
    tracer = Tracer(symbols)
    token = CURRENT.set(tracer)
    try:
        with warnings.catch_warnings(action="ignore"):
            rows = [_Paths(box, tracer, y).follow([]) for y in range(1, box.problem.classes + 1)]
    except NotTraceableError, UndecidedError:
        raise
    except Exception as error:
        raise NotTraceableError(f"it raised {type(error).__name__} on a symbol") from error
    finally:
        CURRENT.reset(token)
    problem = replace(box.problem, expressions=list(map(as_text, rows)))
    _compare(problem, box)
    read_as = [f"{given} as {fraction}" for given, fraction in tracer.readings.items()]
    return Trace(problem, read_as[:_MOST_READINGS_LISTED], tracer.is_rounded)


class _Paths:
    """The function is run again for each way in which its own questions can be answered."""

    def __init__(self, box: BlackBox, tracer: Tracer, y: int) -> None:
        self.box = box
        self.tracer = tracer
        self.y = y
        self.runs = 0

    def follow(self, answers: list[bool]) -> sympy.Expr:
        seconds_left()
        self.runs += 1
        if self.runs > _MOST_PATHS:
            raise NotTraceableError("it branches too often; use numpy's maximum and where")
        self.tracer.answers = answers
        asked: list[sympy.Expr] = []
        self.tracer.asked = asked
        symbols = variables(self.box.problem.on, self.box.problem.classes)
        prediction = np.array(list(map(Traced, symbols)), object).view(TracedArray)
        value = as_sympy(self.tracer.exact(self.box.call(self.y, prediction)))
        # Each further question was answered with no.
        for place in reversed(range(len(answers), len(asked))):
            noes = [False] * (place - len(answers))
            value = self._merged(asked[place], self.follow([*answers, *noes, True]), value)
        return value

    def _merged(self, condition: sympy.Expr, then: sympy.Expr, otherwise: sympy.Expr) -> sympy.Expr:
        """What both sides share stays outside the choice, so that a sum stays a sum."""
        constant, rest = otherwise.as_coeff_Add()
        shared = sympy.Add(
            constant, *set(sympy.Add.make_args(then)) & set(sympy.Add.make_args(rest))
        )
        chosen: Term = self.tracer.operations.choose(
            condition, lambda: then - shared, lambda: otherwise - shared
        )
        return shared + as_sympy(chosen)


def as_text(node: sympy.Expr) -> str:
    """In the language of our expressions."""
    if node.is_Rational or node.is_Symbol or node in (sympy.E, sympy.pi):
        return "e" if node is sympy.E else ratio_text(node)
    if node.is_Add:
        return _as_sum(list(map(as_text, node.args)))
    if node.is_Mul:
        return "*".join(map(_as_factor, node.args)).replace("(-1)*", "-", node.args[0] == -1)
    if node.is_Pow:
        return "**".join(map(_as_factor, node.args))
    if isinstance(node, Where):
        test, then, otherwise = map(_as_factor, node.args)
        return f"({then} if {test} > 0 else {otherwise})"
    if isinstance(node, sympy.exp | sympy.log | Larger):
        name = "max" if isinstance(node, Larger) else type(node).__name__
        return f"{name}({', '.join(map(as_text, node.args))})"
    raise NotTraceableError(f"it gives {node}")


def _as_factor(node: sympy.Expr) -> str:
    is_one_piece = node.is_Symbol or node.is_Function or (node.is_Integer and node >= 0)
    return as_text(node) if is_one_piece else f"({as_text(node)})"


def _as_sum(terms: list[str]) -> str:
    """A long one in halves, since each + in a row counts as one level of nesting."""
    if len(terms) <= _TERMS_IN_A_ROW:
        return " + ".join(terms).replace(" + -", " - ")
    middle = len(terms) // 2
    return f"({_as_sum(terms[:middle])}) + ({_as_sum(terms[middle:])})"


def _compare(problem: Problem, box: BlackBox) -> None:
    """The function may act otherwise on numbers than on symbols."""
    try:
        rows = problem.written(Region()).rows
    except InputError as error:
        raise NotTraceableError(str(error)) from None
    points = np.array(trial_points(problem, _POINTS_COMPARED), float)
    evaluate = Evaluator(dict(zip(variables(problem.on, problem.classes), points.T, strict=True)))
    with np.errstate(all="ignore"):
        for row, given in zip(rows, box.losses(points).T, strict=True):
            found = evaluate(row) + np.zeros(len(points))
            # Where either overflows or cancels, the two may differ and mean the same.
            is_tame = np.isfinite(given) & np.isfinite(found) & (np.abs(points).max(axis=1) < 12)
            if not is_tame.any() or not np.allclose(found[is_tame], given[is_tame], 1e-5, 1e-7):
                raise NotTraceableError("it gives other values on numbers than on symbols")
