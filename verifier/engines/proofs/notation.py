"""Python's operators and lambdas as a way to write the kernel's terms. Nothing here is trusted."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import count, zip_longest

from verifier.engines.proofs import kernel
from verifier.engines.proofs.kernel import Sort, Term

BOOL = "Bool"
INT = "Int"
REAL = "Real"
# Functions of a point or of a class.
SET: Sort = (INT, BOOL)
LABELS: Sort = (INT, INT)
VECTOR: Sort = (INT, REAL)
MATRIX: Sort = (INT, VECTOR)

type Operand = Expr | int | Fraction
# Takes one `Expr` for each parameter. The parameters' names are those that are printed.
type Body = Callable[..., Expr]

_serial_numbers = count()


@dataclass(frozen=True)
class Expr:
    """`&`, `|` and `~` are and, or and not. `==` compares the writing; the formula is `equal`."""

    term: Term

    def __call__(self, *arguments: Operand) -> Expr:
        applied = self.term
        for argument in arguments:
            applied = kernel.operate("apply", applied, as_sort(argument, applied.sort[0]))
        return Expr(applied)

    def __add__(self, other: Operand) -> Expr:
        return _mixed("+", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return _mixed("+", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return _mixed("-", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return _mixed("-", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return _mixed("*", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return _mixed("*", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return Expr(kernel.operate("/", as_sort(self, REAL), as_sort(other, REAL)))

    def __neg__(self) -> Expr:
        return 0 - self

    def __lt__(self, other: Operand) -> Expr:
        return _mixed("<", self, other)

    def __le__(self, other: Operand) -> Expr:
        return _mixed("<=", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return _mixed("<", other, self)

    def __ge__(self, other: Operand) -> Expr:
        return _mixed("<=", other, self)

    def __and__(self, other: Expr) -> Expr:
        return Expr(kernel.operate("and", self.term, other.term))

    def __or__(self, other: Expr) -> Expr:
        return Expr(kernel.operate("or", self.term, other.term))

    def __invert__(self) -> Expr:
        return Expr(kernel.operate("not", self.term))

    def __bool__(self) -> bool:
        raise TypeError("a formula has no truth value; write `a < b < c` with `between` or `&`")

    @property
    def parts(self) -> list[Expr]:
        """The operands at its top, such as the two sides of an implication."""
        return [Expr(part) for part in kernel.reduced(self.term).parts]

    @property
    def conjuncts(self) -> list[Expr]:
        """As they were written: a definition among them stays whole."""
        term = kernel.reduced(self.term)
        found = []
        while term.head == "and":
            found.append(Expr(term.parts[0]))
            term = term.parts[1]
        return [*found, Expr(term)]

    def at(self, *values: Operand) -> Expr:
        """What a formula about all values says of these."""
        formula = self
        for value in values:
            body = formula.parts[0].term
            formula = Expr(kernel.applied(body, as_sort(value, body.sort[0])))
        return formula


def as_sort(value: Operand, sort: Sort) -> Term:
    """A whole number becomes a real one where that is wanted."""
    if not isinstance(value, Expr):
        return kernel.number(Fraction(value) if sort == REAL else value)
    if sort == REAL and value.term.sort == INT:
        return kernel.operate("to_real", value.term)
    return value.term


def _common_sort(*values: Operand) -> Sort:
    sorts = [as_sort(value, INT).sort for value in values]
    return REAL if REAL in sorts else sorts[0]


def _mixed(operator: str, left: Operand, right: Operand) -> Expr:
    sort = _common_sort(left, right)
    return Expr(kernel.operate(operator, as_sort(left, sort), as_sort(right, sort)))


def real(value: Operand) -> Expr:
    return Expr(as_sort(value, REAL))


def integer(value: int) -> Expr:
    return Expr(kernel.number(value))


def variable(name: str, sort: Sort = INT) -> Expr:
    return Expr(kernel.variable(name, sort))


def fresh(name: str, sort: Sort = INT) -> Expr:
    """A variable that nothing mentions yet."""
    return variable(f"{name}#{next(_serial_numbers)}", sort)


def equal(left: Operand, right: Operand) -> Expr:
    """Of two formulas, "if and only if"."""
    return _mixed("=", left, right)


def between(low: Operand, value: Expr, high: Operand) -> Expr:
    return _mixed("<=", low, value) & (value <= high)


def all_of(*formulas: Expr) -> Expr:
    return reduce(lambda rest, formula: formula & rest, reversed(formulas))


def implies(premise: Expr, conclusion: Expr) -> Expr:
    return Expr(kernel.operate("=>", premise.term, conclusion.term))


def choose(condition: Expr, then: Operand, otherwise: Operand) -> Expr:
    sort = _common_sort(then, otherwise)
    branches = (as_sort(then, sort), as_sort(otherwise, sort))
    return Expr(kernel.operate("ite", condition.term, *branches))


def when(condition: Expr, value: Operand = 1) -> Expr:
    """[condition] × value, which solvers take as a choice and not as a product."""
    return choose(condition, value, 0)


def parameter_names(body: Callable[..., object]) -> list[str]:
    return list(inspect.signature(body).parameters)


def _parameters(body: Body, sorts: Sequence[Sort]) -> dict[str, Expr]:
    """Those without a sort are integers."""
    pairs = zip_longest(parameter_names(body), sorts, fillvalue=INT)
    return {str(name): fresh(str(name), sort) for name, sort in pairs}


def function(body: Body, *sorts: Sort) -> Expr:
    return defined("", body, *sorts)


def defined(name: str, body: Body, *sorts: Sort) -> Expr:
    """A function that is printed by its name, and is defined once under the statement."""
    parameters = _parameters(body, sorts)
    term = body(*parameters.values()).term
    for at, (label, parameter) in reversed(list(enumerate(parameters.items()))):
        is_named = name and at == 0
        term = kernel.function(parameter.term, term, f"{name}:{label}" if is_named else label)
    return Expr(term)


def _closed(parameters: dict[str, Expr], formula: Expr) -> Expr:
    term = formula.term
    for label, parameter in reversed(parameters.items()):
        term = kernel.operate("forall", kernel.function(parameter.term, term, label))
    return Expr(term)


def forall(body: Body, *sorts: Sort) -> Expr:
    parameters = _parameters(body, sorts)
    return _closed(parameters, body(*parameters.values()))


def exists(body: Body, *sorts: Sort) -> Expr:
    parameters = _parameters(body, sorts)
    return ~_closed(parameters, ~body(*parameters.values()))


def each(last: Operand, body: Body) -> Expr:
    """For all whole numbers from 1 to `last`."""
    parameters = _parameters(body, ())
    in_range = all_of(*(between(1, parameter, last) for parameter in parameters.values()))
    return _closed(parameters, implies(in_range, body(*parameters.values())))


def recursion(start: Operand, step: Body, size: Operand, sort: Sort = REAL) -> Expr:
    """T(size), where T is `start` up to 0, and T(m) = step(m, T(m - 1)) after that."""
    parts = (as_sort(start, sort), function(step, INT, sort).term, as_sort(size, INT))
    return Expr(kernel.operate("rec", *parts))


def total(last: Operand, summand: Body | Expr) -> Expr:
    """The sum from 1 to `last`."""
    terms = summand if isinstance(summand, Expr) else function(summand)
    return recursion(0, lambda i, so_far: so_far + terms(i), last, terms.term.sort[1])


def summand_of(term: Term) -> Term | None:
    """The function that a `total` adds up; `None` for any other term."""
    if term.head != "rec" or term.parts[0].value != 0:
        return None
    match term.parts[1].parts:
        case [Term(head="lambda", parts=[Term(head="+", parts=[so_far, added])])]:
            if so_far.head == "bound" and so_far.value == 0 and added.head == "apply":
                terms, index = added.parts
                if terms.is_whole and index.head == "bound" and index.value == 1:
                    return terms
    return None
