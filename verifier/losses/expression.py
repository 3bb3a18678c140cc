"""Formulas for a loss. They are parsed against a list of operations and never run as Python."""

import ast
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import sympy

from verifier.core.errors import InputError
from verifier.core.exact import rational, shown, whole
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.losses.formula_text import bare_formula
from verifier.losses.operations import Function, Operations

MAX_LENGTH = 2_000
MAX_DEPTH = 100
MAX_TERMS = 5_000_000

# The values of the variables that are in scope, outermost first.
type Frame = tuple[Term, ...]
type Part = Callable[[Frame], Term]
type _Scope = tuple[str, ...]

_COMPARISONS = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E}


@dataclass(frozen=True)
class Vocabulary:
    """The names that a formula may use, besides its parameters."""

    # Those whose values are given with each call.
    variables: _Scope
    numbers: Mapping[str, Term]
    # Each is a function of its whole-number indices, with the number of those.
    arrays: Mapping[str, tuple[Function, int]] = field(default_factory=dict)
    # What a sum may run over.
    sets: Mapping[str, range] = field(default_factory=dict)
    # For a message about a name that is none of these.
    advice: str = "use y, k and K"


def compile_formula(
    text: str,
    vocabulary: Vocabulary,
    parameters: Mapping[str, Term],
    operations: Operations,
    longest: int = MAX_LENGTH,
) -> Part:
    compiler = _Compiler(text, vocabulary, parameters, operations)
    part = compiler.build(parse_formula(text, longest), vocabulary.variables, depth=0)
    for name in parameters.keys() - compiler.used:
        raise InputError(f"the expression does not use the parameter {shown(name)}")
    return part


def compile_sum_ranges(
    text: str, vocabulary: Vocabulary, parameters: Mapping[str, Term], operations: Operations
) -> list[Callable[[Frame], range]]:
    """What the sums run over that every call of the formula works out."""
    compiler = _Compiler(text, vocabulary, parameters, operations)
    loops = _certain_loops(parse_formula(text))
    return [compiler.members(loop.iter, vocabulary.variables, depth=0) for loop in loops]


def _certain_loops(node: ast.AST) -> Iterator[ast.comprehension]:
    """Those in no other loop and under no condition."""
    match node:
        case ast.GeneratorExp(_, [loop, *_]) | ast.ListComp(_, [loop, *_]):
            yield loop
        case ast.IfExp(first) | ast.BoolOp(_, [first, *_]) | ast.Compare(first):
            yield from _certain_loops(first)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _certain_loops(child)


def require_few_terms(terms: int) -> None:
    if terms > MAX_TERMS:
        raise InputError(f"the sums of the expression have over {MAX_TERMS:,} terms")


def _source(text: str) -> str:
    return bare_formula(text).replace("^", "**").replace("−", "-")


def parse_formula(text: str, longest: int = MAX_LENGTH) -> ast.expr:
    source = _source(text)
    if len(source) > longest:
        raise InputError(f"the expression is longer than {longest:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        hint = "; write abs(x) for |x|" if "|" in source else ""
        place = f" at column {error.offset}" if error.offset else ""
        raise InputError(f"the expression cannot be read{place}: {error.msg}{hint}") from None
    except RecursionError, MemoryError, ValueError:
        raise InputError("the expression is nested too deeply or is not text") from None


class _Compiler:
    def __init__(
        self,
        text: str,
        vocabulary: Vocabulary,
        parameters: Mapping[str, Term],
        operations: Operations,
    ) -> None:
        self.source = _source(text)
        self.vocabulary = vocabulary
        self.operations = operations
        self.numbers = {name: operations.region.number(value) for name, value in _CONSTANTS.items()}
        self.numbers |= {**parameters, **vocabulary.numbers}
        self.binary = {
            ast.Add: operations.add,
            ast.Mult: operations.multiply,
            ast.Div: operations.divide,
            ast.Pow: operations.power,
        }
        self.gathering = {
            "min": operations.least,
            "max": operations.greatest,
            "sum": operations.total,
        }
        self.used: set[str] = set()
        self.terms_listed = 0

    def segment(self, node: ast.expr) -> str:
        return self.source.encode()[node.col_offset : node.end_col_offset].decode()

    def refusal(self, node: ast.expr, why: str) -> InputError:
        place = f"{shown(self.segment(node))} at column {node.col_offset + 1} of the expression"
        return InputError(f"{place}: {why}")

    def call(
        self, node: ast.expr, scope: _Scope, function: Function, values: Callable[[Frame], Frame]
    ) -> Part:
        remembered = self.operations.remembered(function)

        def part(frame: Frame) -> Term:
            arguments = values(frame)
            try:
                return remembered(*arguments)
            except InputError as error:
                case = " and ".join(map("{} = {}".format, scope, frame, strict=False))
                raise self.refusal(node, f"{error}, for {case}") from None

        return part

    def build(self, node: ast.expr, scope: _Scope, depth: int) -> Part:
        if depth > MAX_DEPTH:
            raise InputError(f"the expression is nested more than {MAX_DEPTH} deep")
        operations = self.operations

        def each(*nodes: ast.expr) -> list[Part]:
            return [self.build(child, scope, depth + 1) for child in nodes]

        def call(function: Function, *nodes: ast.expr) -> Part:
            return self.call(node, scope, function, _values_of(each(*nodes)))

        match node:
            case ast.Name(name):
                return self.name(node, name, scope)
            case ast.Constant(int() | float() as literal):
                is_whole = isinstance(literal, int)
                exact = rational(literal if is_whole else self.segment(node), "a number")
                number = exact.numerator if exact.denominator == 1 else exact
                return lambda frame: number
            case ast.UnaryOp(ast.UAdd(), operand):
                return each(operand)[0]
            case ast.UnaryOp(ast.USub(), operand):
                return call(operator.neg, operand)
            case ast.UnaryOp(ast.Not(), operand):
                return call(partial(operations.compare, operator.eq, 0), operand)
            case ast.BinOp(left, ast.Sub(), right):
                first, second = each(left, right)
                return lambda frame: operations.subtract(first(frame), second(frame))
            case ast.BinOp(left, ast.Mult(), right) if operations.zero_absorbs:
                first, second = each(left, right)
                factors = partial(_factors_unless_zero, first, second)
                return self.call(node, scope, operations.multiply, factors)
            case ast.BinOp(left, op, right) if type(op) in self.binary:
                return call(self.binary[type(op)], left, right)
            case ast.Compare(left, ops, rest) if all(type(op) in _COMPARISONS for op in ops):
                links = zip(ops, [left, *rest], rest, strict=False)
                tests = [
                    call(partial(operations.compare, _COMPARISONS[type(op)]), before, after)
                    for op, before, after in links
                ]
                return tests[0] if len(tests) == 1 else self.all_of(tests)
            case ast.BoolOp(ast.And(), operands):
                return self.all_of(each(*operands))
            case ast.BoolOp(ast.Or(), operands):
                return self.any_of(each(*operands))
            case ast.IfExp(test, body, other):
                return self.choice(*each(test, body, other))
            case ast.Subscript(ast.Name(name), place) if name in self.vocabulary.arrays:
                entry, count = self.vocabulary.arrays[name]
                indices = place.elts if isinstance(place, ast.Tuple) else [place]
                if len(indices) != count:
                    raise self.refusal(node, f"write {name}[{', '.join('yk'[-count:])}]")
                return call(lambda *at: entry(*map(self.index, at)), *indices)
            case ast.Subscript(ast.Name() as array):
                raise self.refusal(array, f"unknown name; {self.vocabulary.advice}")
            case ast.Call(ast.Name(name), arguments, []) if name in operations.functions:
                function, count = operations.functions[name]
                if len(arguments) == count:
                    return call(function, *arguments)
            case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as arguments, []):
                return call(self.gathering[name], *arguments)
            case ast.Call(ast.Name(name), [ast.GeneratorExp() | ast.ListComp() as items], []):
                if name in self.gathering:
                    terms = self.comprehension(items.elt, items.generators, scope, depth + 1)
                    gather = partial(self.gather, name)
                    return self.call(node, scope, gather, lambda frame: tuple(terms(frame)))
        functions = ", ".join([*self.gathering, *operations.functions])
        raise self.refusal(
            node, f"not allowed; use + - * / **, comparisons, if-else and {functions}"
        )

    def name(self, node: ast.expr, name: str, scope: _Scope) -> Part:
        if name in scope:
            innermost = len(scope) - 1 - scope[::-1].index(name)
            return operator.itemgetter(innermost)
        if name in self.vocabulary.arrays:
            raise self.refusal(node, f"it needs an index; {self.vocabulary.advice}")
        if name not in self.numbers:
            advice = self.vocabulary.advice
            raise self.refusal(node, f"unknown name; {advice}, or give it with --param")
        self.used.add(name)
        number = self.numbers[name]
        return lambda frame: number

    def index(self, value: Term) -> int:
        return whole(self.operations.rational_only(value), "the index")

    def gather(self, name: str, *terms: Term) -> Term:
        if name != "sum" and not terms:
            raise InputError(f"{name} needs at least one term")
        return self.gathering[name](*terms)

    def choice(self, condition: Part, then: Part, otherwise: Part) -> Part:
        choose = self.operations.choose
        return lambda frame: choose(
            condition(frame), partial(then, frame), partial(otherwise, frame)
        )

    def all_of(self, tests: Sequence[Part]) -> Part:
        """By halves, so that a long chain does not run out of stack."""
        half = len(tests) // 2
        if not half:
            return self.choice(tests[0], _true, _false)
        first = self.all_of(tests[:half]) if half > 1 else tests[0]
        return self.choice(first, self.all_of(tests[half:]), _false)

    def any_of(self, tests: Sequence[Part]) -> Part:
        half = len(tests) // 2
        if not half:
            return self.choice(tests[0], _true, _false)
        first = self.any_of(tests[:half]) if half > 1 else tests[0]
        return self.choice(first, _true, self.any_of(tests[half:]))

    def comprehension(
        self, item: ast.expr, loops: Sequence[ast.comprehension], scope: _Scope, depth: int
    ) -> Callable[[Frame], Iterator[Term]]:
        if not loops:
            term = self.build(item, scope, depth)
            return lambda frame: iter([term(frame)])
        loop, *inner_loops = loops
        if not isinstance(loop.target, ast.Name) or loop.is_async:
            raise self.refusal(loop.target, "a sum runs over one name")
        members = self.members(loop.iter, scope, depth + 1)
        inner_scope = (*scope, loop.target.id)
        tests = [self.filter(test, inner_scope, depth + 1) for test in loop.ifs]
        inner = self.comprehension(item, inner_loops, inner_scope, depth + 1)

        def terms(frame: Frame) -> Iterator[Term]:
            values = members(frame)
            seconds_left()
            self.terms_listed += len(values)
            require_few_terms(self.terms_listed)
            for value in values:
                inner_frame = (*frame, value)
                if all(test(inner_frame) for test in tests):
                    yield from inner(inner_frame)

        return terms

    def filter(self, node: ast.expr, scope: _Scope, depth: int) -> Part:
        value = _values_of([self.build(node, scope, depth)])
        return self.call(node, scope, self.operations.rational_only, value)

    def members(self, node: ast.expr, scope: _Scope, depth: int) -> Callable[[Frame], range]:
        match node:
            case ast.Name(name) if name in self.vocabulary.sets:
                return lambda frame: self.vocabulary.sets[name]
            case ast.Call(ast.Name("range"), [_] | [_, _] as arguments, []):
                ends = _values_of([self.build(end, scope, depth) for end in arguments])
                return self.call(node, scope, self.whole_numbers, ends)
        choices = ", ".join([*self.vocabulary.sets, "range(FIRST, LAST + 1)"])
        raise self.refusal(node, f"a sum runs over one of {choices}")

    def whole_numbers(self, *ends: Term) -> range:
        return range(*(whole(self.index(end), "an end", -MAX_TERMS, MAX_TERMS) for end in ends))


def _values_of(parts: Sequence[Part]) -> Callable[[Frame], Frame]:
    return lambda frame: tuple([part(frame) for part in parts])


def _factors_unless_zero(left: Part, right: Part, frame: Frame) -> Frame:
    """Beside a factor of 0, the other need not have a value."""
    try:
        first = left(frame)
    except InputError:
        if _is_zero(right(frame)):
            return 0, 0
        raise
    return (0, 0) if _is_zero(first) else (first, right(frame))


def _is_zero(value: Term) -> bool:
    return getattr(value, "numerator", None) == 0


def _true(frame: Frame) -> int:
    return 1


def _false(frame: Frame) -> int:
    return 0
