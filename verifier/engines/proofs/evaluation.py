"""The value of a formula on one small case. It guards against a proof of the wrong statement."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property

from verifier.core.terms import Term as Value
from verifier.engines.proofs.kernel import Sort, Term
from verifier.engines.proofs.notation import Expr


@dataclass(frozen=True, eq=False)
class Model:
    """A value for each variable, and for each sort the values that a quantifier tries.

    A function is a callable of one argument. The tried values must hold any counterexample that
    matters, such as every labelling, or the best fit.
    """

    values: Mapping[Expr, Value]
    tried: Mapping[Sort, Sequence[Value]]
    # The values of lambdas that stand on their own, which remember their answers.
    functions: dict[int, Value] = field(default_factory=dict)

    @cached_property
    def by_name(self) -> dict[object, Value]:
        """Names are far quicker to look up than terms."""
        return {variable.term.value: value for variable, value in self.values.items()}

    def holds(self, formula: Expr) -> bool:
        return bool(_compiled(formula.term)(self, ()))


def table(entries: Iterable[Value], outside: Value = 0) -> Callable[[int], Value]:
    """The function with these values at 1, 2, ..."""
    by_index = dict(enumerate(entries, 1))
    return lambda index: by_index.get(index, outside)


def matrix(rows: Iterable[Iterable[Value]], outside: Value = 0) -> Callable[[int], Value]:
    return table((table(row, outside) for row in rows), table((), outside))


# Takes the model, and the values of the bound variables from the innermost out.
type _Program = Callable[[Model, tuple[Value, ...]], Value]


def _divide(top: Value, bottom: Value) -> Value:
    return top * Fraction(1) / bottom


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
}


@cache
def _compiled(term: Term) -> _Program:
    value = term.value
    match term.head, [_compiled(part) for part in term.parts]:
        case "number", _:
            assert isinstance(value, Fraction)
            number = value.numerator if value.denominator == 1 else value
            return lambda model, bound: number
        case "variable", _:
            return lambda model, bound: model.by_name[value]
        case "bound", _:
            assert isinstance(value, int)
            return lambda model, bound: bound[value]
        case "lambda", [body]:
            return _function(body, term.is_whole)
        case "forall", _:
            return _for_all(_body_of(term.parts[0]), term.parts[0].sort[0])
        case "rec", [start, _, size]:
            return _recursion(start, _body_of(term.parts[1], parameters=2), size)
        case "apply", [called, argument]:
            return lambda model, bound: called(model, bound)(argument(model, bound))
        case "to_real", [whole]:
            return whole
        case "not", [denied]:
            return lambda model, bound: not denied(model, bound)
        case "and", [left, right]:
            return lambda model, bound: left(model, bound) and right(model, bound)
        case "or", [left, right]:
            return lambda model, bound: left(model, bound) or right(model, bound)
        case "=>", [left, right]:
            return lambda model, bound: not left(model, bound) or right(model, bound)
        case "ite", [test, then, otherwise]:
            return lambda model, bound: (then if test(model, bound) else otherwise)(model, bound)
        case name, [left, right]:
            operation = _OPERATIONS[name]
            return lambda model, bound: operation(left(model, bound), right(model, bound))
    raise ValueError(f"no value for {term.head}")


def _function(body: _Program, is_whole: bool) -> _Program:
    def make(model: Model, bound: tuple[Value, ...]) -> Value:
        return _Remembering(body, model, bound).__getitem__

    def shared(model: Model, bound: tuple[Value, ...]) -> Value:
        if id(body) not in model.functions:
            model.functions[id(body)] = make(model, ())
        return model.functions[id(body)]

    return shared if is_whole else make


class _Remembering(dict[Value, Value]):
    """A lambda's answers, each worked out when it is first asked for."""

    def __init__(self, body: _Program, model: Model, bound: tuple[Value, ...]) -> None:
        self._body = body
        self._model = model
        self._bound = bound

    def __missing__(self, argument: Value) -> Value:
        self[argument] = self._body(self._model, (argument, *self._bound))
        return self[argument]


def _body_of(function: Term, parameters: int = 1) -> _Program:
    """`notation` always writes a lambda out under a quantifier or in a recursion."""
    for _ in range(parameters):
        assert function.head == "lambda"
        function = function.parts[0]
    return _compiled(function)


def _for_all(body: _Program, sort: Sort) -> _Program:
    return lambda model, bound: all(body(model, (value, *bound)) for value in model.tried[sort])


def _recursion(start: _Program, following: _Program, size: _Program) -> _Program:
    def run(model: Model, bound: tuple[Value, ...]) -> Value:
        so_far = start(model, bound)
        for m in range(1, size(model, bound) + 1):
            so_far = following(model, (so_far, m, *bound))
        return so_far

    return run
