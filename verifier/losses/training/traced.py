"""Numbers and arrays that numpy code can compute with, and that write down what it does."""

import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, partial

import numpy as np
import sympy

from verifier.core.exact import Array, rational
from verifier.core.rounding import rounded_cells
from verifier.core.terms import Term
from verifier.losses.operations import Function
from verifier.losses.reals import Region
from verifier.losses.symbolic import SymbolicOperations


class NotTraceableError(Exception):
    """The function does something that an expression cannot."""


class Tracer:
    """`answers` are given in turn to the function's own questions, as in `if` and `max`."""

    def __init__(self, variables: Collection[sympy.Symbol]) -> None:
        self.operations = SymbolicOperations(Region(), variables)
        self.functions = _functions(self.operations)
        self.answers: Sequence[bool] = ()
        self.asked: list[sympy.Expr] = []
        # The floats that were taken for simple fractions, and whether any long one was not.
        self.readings: dict[float, Fraction] = {}
        self.is_rounded = False
        self._of_float = cache(self._read_float)

    def exact(self, value: object) -> Term:
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, Traced):
            return value.value
        if isinstance(value, float | np.floating):
            return self._of_float(value)
        return rational(value, "a number in the loss")

    def _read_float(self, value: float) -> Fraction:
        if not math.isfinite(value):
            raise NotTraceableError("it computes with an infinite number")
        for rounded in rounded_cells([[value]]).values():
            if rounded.fraction is not None:
                self.readings[float(value)] = rounded.fraction
                return rounded.fraction
            self.is_rounded = True
        return rational(value, "a number in the loss")

    def apply(self, name: str, *values: object) -> Traced:
        return Traced(self.functions[name](*map(self.exact, values)))

    def truth(self, condition: Term) -> bool:
        if not isinstance(condition, sympy.Expr):
            return bool(condition)
        if condition not in self.asked:
            self.asked.append(condition)
        place = self.asked.index(condition)
        return place < len(self.answers) and self.answers[place]


CURRENT: ContextVar[Tracer] = ContextVar("tracer")


def _functions(do: SymbolicOperations) -> Mapping[str, Function]:
    """By the names of numpy's and scipy's own."""

    def is_true(x: Term) -> Term:
        return do.compare(operator.ne, x, 0)

    def times_log(x: Term, y: Term) -> Term:
        return 0 if x == 0 else do.multiply(x, do.log(y))

    def both(a: Term, b: Term) -> Term:
        return do.choose(a, lambda: is_true(b), lambda: 0)

    def either(a: Term, b: Term) -> Term:
        return do.choose(a, lambda: 1, lambda: is_true(b))

    named = {name: function for name, (function, _) in do.functions.items()}
    comparisons = {
        "less": operator.lt,
        "less_equal": operator.le,
        "greater": operator.gt,
        "greater_equal": operator.ge,
        "equal": operator.eq,
        "not_equal": operator.ne,
    }
    return {
        **{name: named[name] for name in ("sign", "sqrt", "exp", "log", "log2", "log10")},
        **{name: partial(do.compare, test) for name, test in comparisons.items()},
        **dict.fromkeys(["absolute", "fabs"], do.absolute),
        **dict.fromkeys(["maximum", "fmax"], do.greatest),
        **dict.fromkeys(["minimum", "fmin"], do.least),
        **dict.fromkeys(["power", "float_power"], do.power),
        **dict.fromkeys(["positive", "conjugate"], lambda x: x),
        **dict.fromkeys(["logical_and", "bitwise_and"], both),
        **dict.fromkeys(["logical_or", "bitwise_or"], either),
        **dict.fromkeys(["logical_not", "invert"], partial(do.compare, operator.eq, 0)),
        "add": do.add,
        "subtract": do.subtract,
        "multiply": do.multiply,
        "divide": do.divide,
        "negative": operator.neg,
        "square": lambda x: do.power(x, 2),
        "reciprocal": partial(do.divide, 1),
        "log1p": lambda x: do.log(do.add(1, x)),
        "expm1": lambda x: do.subtract(do.exp(x), 1),
        "logaddexp": lambda a, b: do.log(do.add(do.exp(a), do.exp(b))),
        "cosh": lambda x: do.divide(do.add(do.exp(x), do.exp(-x)), 2),
        "tanh": lambda x: do.subtract(do.multiply(2, do.sigmoid(do.multiply(2, x))), 1),
        "expit": do.sigmoid,
        "log_expit": lambda x: do.log(do.sigmoid(x)),
        "xlogy": times_log,
        "rel_entr": lambda x, y: times_log(x, do.divide(x, y)),
        "clip": lambda x, low, high: do.least(do.greatest(x, low), high),
        "where": lambda test, a, b: do.choose(test, lambda: a, lambda: b),
    }


def _plain(value: object) -> Array:
    return np.asarray(value, dtype=object)


def _followed(value: object) -> object:
    is_of_objects = isinstance(value, np.ndarray) and value.dtype == object
    return value.view(TracedArray) if isinstance(value, np.ndarray) and is_of_objects else value


def _run(name: str, method: str, inputs: Sequence[object], options: dict[str, object]) -> object:
    tracer = CURRENT.get()
    if name == "matmul":
        return _followed(np.matmul(*map(_plain, inputs)))
    if name not in tracer.functions:
        raise NotTraceableError(f"it calls {name}")
    arity = len(inputs) if method == "__call__" else 2
    function = np.frompyfunc(partial(tracer.apply, name), arity, 1)
    axes = {key: options[key] for key in ("axis", "keepdims") if key in options}
    if name == "add" and method == "reduce" and not np.size(_plain(inputs[0])):
        return 0
    return _followed(getattr(function, method)(*map(_plain, inputs), **axes))


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, value: Term) -> None:
        self.value = value

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> object:
        return _run_into(ufunc, method, inputs, options)

    def __array_function__(
        self,
        function: Function,
        types: object,
        inputs: Sequence[object],
        options: dict[str, object],
    ) -> object:
        arrays = [_followed(_plain(own)) if isinstance(own, Traced) else own for own in inputs]
        return function(*arrays, **options)

    def __bool__(self) -> bool:
        return CURRENT.get().truth(self.value)

    def __float__(self) -> float:
        raise NotTraceableError("it turns the prediction into a plain number")

    def __getattr__(self, name: str) -> Callable[[], Traced]:
        """On a plain array of objects, numpy calls a method of the function's name."""
        if name not in CURRENT.get().functions:
            raise AttributeError(name)
        return partial(CURRENT.get().apply, name, self)


class TracedArray(np.ndarray):  # type: ignore[type-arg, unused-ignore]
    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> object:
        return _run_into(ufunc, method, inputs, options)

    def __array_function__(
        self,
        function: Function,
        types: Iterable[type],
        inputs: Iterable[object],
        options: Mapping[str, object],
    ) -> object:
        if function is np.where:
            return _run("where", "__call__", list(inputs), {})
        return _followed(super().__array_function__(function, (np.ndarray,), inputs, options))


def _run_into(
    ufunc: np.ufunc, method: str, inputs: Sequence[object], options: dict[str, object]
) -> object:
    """`out` is there for `+=`."""
    found = _run(ufunc.__name__, method, inputs, options)
    match options.get("out"):
        case (np.ndarray() as target,):
            target[...] = found
            return target
    return found
