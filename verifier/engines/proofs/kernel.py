"""The proof kernel: all that a proof trusts, besides the SMT solver. docs/proofs.md explains it.

Only the functions here make terms and facts. A fact says that its formula is true wherever its
hypotheses are. Variables range over truth values, integers, reals, and all functions of those."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from verifier.engines.smt import is_unsatisfiable

# "Bool", "Int" or "Real"; or for a function, the sorts of its argument and of its result.
type Sort = str | tuple[Sort, Sort]
_KNOWN_TO_SOLVERS = {"and", "or", "not", "=>", "=", "<", "<=", "+", "-", "*", "/", "ite", "to_real"}


class ProofError(Exception):
    """A rule does not apply."""


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ProofError(complaint)


@dataclass(frozen=True)
class Label:
    text: str = field(compare=False)  # only for printing


class Term(Struct, frozen=True, cache_hash=True, dict=True):
    head: str  # "variable", "bound", "number", "lambda" or an operator
    sort: Sort
    parts: tuple[Term, ...] = ()
    # A variable's name, a number, or how many lambdas lie between a bound variable and its own.
    value: str | Fraction | int | None = None
    label: Label | None = None  # of a lambda

    @cached_property
    def loose(self) -> frozenset[Term | int]:
        """Its variables, and the `value` of each bound one whose lambda is outside it."""
        if self.head in ("variable", "bound"):
            return frozenset([self.value if isinstance(self.value, int) else self])
        inner = frozenset().union(*(part.loose for part in self.parts))
        if self.head != "lambda":
            return inner
        return frozenset(item - 1 if isinstance(item, int) else item for item in inner - {0})

    @cached_property
    def is_whole(self) -> bool:
        return not any(isinstance(item, int) for item in self.loose)


def variable(name: str, sort: Sort) -> Term:
    return Term("variable", sort, value=str(name))


def number(value: int | Fraction) -> Term:
    return Term("number", "Int" if isinstance(value, int) else "Real", value=Fraction(value))


def function(parameter: Term, body: Term, label: str = "") -> Term:
    _require(parameter.head == "variable" and body.is_whole, "a lambda needs a variable")
    sort = (parameter.sort, body.sort)
    return Term("lambda", sort, (_swap(body, parameter, 0),), label=Label(label))


def operate(operator: str, *parts: Term) -> Term:
    """`forall(f)` says that f is always true. `rec(a, f, n)` is a for n ≤ 0, and otherwise
    f(n)(rec(a, f, n - 1)). The others, but for `apply`, are those of SMT-LIB."""
    _require(all(part.is_whole for part in parts), "a term is cut off from its lambda")
    match operator, [part.sort for part in parts]:
        case ("and" | "or" | "=>" | "=", ["Bool", "Bool"]) | ("not", ["Bool"]):
            return Term(operator, "Bool", parts)
        case ("<" | "<=" | "=", ["Int", "Int"] | ["Real", "Real"]) | ("forall", [(_, "Bool")]):
            return Term(operator, "Bool", parts)
        case ("+" | "-" | "*", ["Int", "Int"]):
            return Term(operator, "Int", parts)
        case ("+" | "-" | "*" | "/", ["Real", "Real"]) | ("to_real", ["Int"]):
            return Term(operator, "Real", parts)
        case ("ite", ["Bool", str(first), second]) if first == second:
            return Term(operator, first, parts)
        case ("apply", [(wanted, result), given]) if wanted == given:
            return Term(operator, result, parts)
        case ("rec", [str(start), step, "Int"]) if step == ("Int", (start, start)):
            return Term(operator, start, parts)
    raise ProofError(f"{operator} does not take these sorts")


def _swap(term: Term, old: Term | int, new: Term | int) -> Term:
    """An integer stands for the bound variable of that `value`."""
    if old not in term.loose:
        return term
    if not term.parts:
        return Term("bound", term.sort, value=new) if isinstance(new, int) else new
    if term.head == "lambda":
        old, new = (item + 1 if isinstance(item, int) else item for item in (old, new))
    return replace(term, parts=tuple(_swap(part, old, new) for part in term.parts))


def applied(function: Term, argument: Term) -> Term:
    """The body of a lambda, with the argument in place of its parameter."""
    call = operate("apply", function, argument)
    return _swap(function.parts[0], 0, argument) if function.head == "lambda" else call


def reduced(term: Term) -> Term:
    """The same value, with a lambda that is applied at its top worked out."""
    if term.head == "apply" and (called := reduced(term.parts[0])).head == "lambda":
        return reduced(applied(called, term.parts[1]))
    return term


@dataclass(frozen=True, eq=False)
class Fact:
    formula: Term
    hypotheses: tuple[Term, ...] = ()
    premises: tuple[Fact, ...] = ()
    script: str = ""  # what the solver was asked, if it made this fact


def assume(formula: Term) -> Fact:
    _require(formula.sort == "Bool" and formula.is_whole, "only a formula can be assumed")
    return Fact(formula, (formula,))


def discharge(fact: Fact, hypothesis: Term) -> Fact:
    others = tuple(other for other in fact.hypotheses if other != hypothesis)
    return Fact(operate("=>", hypothesis, fact.formula), others, (fact,))


def instantiate(fact: Fact, value: Term) -> Fact:
    formula = reduced(fact.formula)
    _require(formula.head == "forall", "only a fact about all values has instances")
    return Fact(applied(formula.parts[0], value), fact.hypotheses, (fact,))


def generalise(fact: Fact, free: Term) -> Fact:
    _require(all(free not in each.loose for each in fact.hypotheses), "a hypothesis fixes it")
    return Fact(operate("forall", function(free, fact.formula)), fact.hypotheses, (fact,))


def unfold(term: Term) -> Fact:
    """The equation that defines a `rec`."""
    _require(term.head == "rec", "only a recursion can be unfolded")
    start, step, size = term.parts
    earlier = operate("rec", start, step, operate("-", size, number(1)))
    later = operate("apply", operate("apply", step, size), earlier)
    return Fact(operate("=", term, operate("ite", operate("<", number(0), size), later, start)))


def induct(fact: Fact, size: Term) -> Fact:
    """Drops the hypothesis that, if the size is positive, the fact holds for the size before it."""
    earlier = applied(function(size, fact.formula), operate("-", size, number(1)))
    given = operate("=>", operate("<", number(0), size), earlier)
    others = tuple(other for other in fact.hypotheses if other != given)
    _require(all(size not in other.loose for other in others), "a hypothesis fixes the size")
    return Fact(fact.formula, others, (fact,))


def deduce(goal: Term, *facts: Fact) -> Fact:
    """The solver must find that the facts and the goal's negation cannot all be true."""
    symbols: dict[object, tuple[str, str]] = {}
    formulas = [*(fact.formula for fact in facts), operate("not", goal)]
    claims = [f"(assert {_text(formula, symbols)})" for formula in formulas]
    declarations = [f"(declare-fun {name} {sorts})" for name, sorts in symbols.values()]
    script = "\n".join(["(declare-sort Function 0)", *declarations, *claims])
    _require(is_unsatisfiable(script), "the solver does not confirm it")
    hypotheses = dict.fromkeys(each for fact in facts for each in fact.hypotheses)
    return Fact(goal, tuple(hypotheses), facts, script)


def _text(term: Term, symbols: dict[object, tuple[str, str]]) -> str:
    """In SMT-LIB, with no quantifier. All that solvers do not know becomes a function about which
    nothing is said. That can only lose truths, so an `unsat` holds for what the terms mean."""
    whole = term = reduced(term)
    if isinstance(term.value, Fraction):
        top, bottom = abs(term.value).as_integer_ratio()
        size = f"{top}" if term.sort == "Int" else f"(/ {top}.0 {bottom}.0)"
        return size if term.value >= 0 else f"(- {size})"
    if term.head in _KNOWN_TO_SOLVERS:
        return f"({term.head} {' '.join([_text(part, symbols) for part in term.parts])})"
    arguments: list[Term] = []
    while term.head == "apply":
        arguments.insert(0, term.parts[1])
        term = reduced(term.parts[0])
    meaning = replace(term, parts=tuple(_outline(part, arguments) for part in term.parts))
    sorts = [each.sort for each in (*arguments, whole)]
    *given, result = (sort if isinstance(sort, str) else "Function" for sort in sorts)
    fresh = (f"f{len(symbols)}", f"({' '.join(given)}) {result}")
    name = symbols.setdefault((meaning, len(arguments)), fresh)[0]
    texts = [_text(argument, symbols) for argument in arguments]
    return f"({' '.join([name, *texts])})" if texts else name


def _outline(term: Term, holes: list[Term]) -> Term:
    """Without its largest whole terms, which are added to `holes`. It is a function of them."""
    if term.is_whole:
        holes.append(term)
        return Term("hole", term.sort)
    return replace(term, parts=tuple(_outline(part, holes) for part in term.parts))
