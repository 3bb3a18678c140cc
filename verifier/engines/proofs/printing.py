"""A formal statement as text, written from the very terms that the kernel is given."""

from collections.abc import Sequence
from typing import NamedTuple

from verifier.engines.proofs import kernel
from verifier.engines.proofs.kernel import Sort, Term
from verifier.engines.proofs.notation import summand_of
from verifier.engines.proofs.statement import Statement

# How tightly each form binds.
_IMPLICATION, _BINDER, _EITHER, _BOTH, _RELATION, _SUM, _PRODUCT, _ATOM = range(8)
# Each operator's sign and tightness, and the least tightness of its left and right operands.
_INFIX = {
    "=>": ("⇒", _IMPLICATION, _EITHER, _BINDER),
    "or": ("or", _EITHER, _RELATION, _EITHER),
    "and": ("and", _BOTH, _BOTH, _BOTH),
    "=": ("=", _RELATION, _SUM, _SUM),
    "<": ("<", _RELATION, _SUM, _SUM),
    "<=": ("≤", _RELATION, _SUM, _SUM),
    "+": ("+", _SUM, _SUM, _PRODUCT),
    "-": ("−", _SUM, _SUM, _PRODUCT),
    "*": ("×", _PRODUCT, _PRODUCT, _ATOM),
    "/": ("/", _PRODUCT, _PRODUCT, _ATOM),
}
_SORTS = {"Bool": "truth", "Int": "ℤ", "Real": "ℝ"}  # noqa: RUF001


class _Text(NamedTuple):
    text: str
    tightness: int = _ATOM


def statement_text(statement: Statement) -> str:
    printer = _Printer()
    lines = []
    for name, formula in statement.hypotheses.items():
        opening = "Given" if name in statement.assumed else "Suppose"
        lines.append(f"{opening} [{name}]: {printer.text(formula.term)}")
    is_conjunction = statement.conclusion.term.head == "and"
    parts = statement.conclusion.conjuncts if is_conjunction else [statement.conclusion]
    for at, part in enumerate(parts):
        lines.append(f"{'And' if at else 'Then'}: {printer.text(part.term)}")
    definitions = printer.definition_lines()
    by_sort: dict[Sort, list[str]] = {}
    for free in printer.variables:
        by_sort.setdefault(free.sort, []).append(str(free.value))
    declared = [f"{', '.join(names)}: {_sort_text(sort)}" for sort, names in by_sort.items()]
    return "\n".join([f"For all {'; '.join(declared)}.", *lines, *definitions])


def _sort_text(sort: Sort) -> str:
    if isinstance(sort, str):
        return _SORTS[sort]
    given, result = map(_sort_text, sort)
    return f"{given}→{result}" if isinstance(sort[0], str) else f"({given})→{result}"


class _Printer:
    def __init__(self) -> None:
        self.variables: dict[Term, None] = {}
        self._definitions: list[Term] = []
        self._bound: list[Term] = []

    def definition_lines(self) -> list[str]:
        lines = []
        for definition in self._definitions:  # which grows as each one names others
            name = _label(definition).partition(":")[0]
            parameters, body = self._parameters(definition)
            names = ", ".join(str(parameter.value) for parameter in parameters)
            lines.append(f"Here {name}({names}) is: {self._under(parameters, body)}")
        return lines

    def text(self, term: Term, tightness: int = _IMPLICATION) -> str:
        found = self._written(term)
        return found.text if found.tightness >= tightness else f"({found.text})"

    def _parameters(self, function: Term, taken: Sequence[Term] = ()) -> tuple[list[Term], Term]:
        """Of directly nested lambdas, and their body."""
        parameters: list[Term] = []
        while function.head == "lambda":
            parameters.append(self._parameter(function, [*taken, *parameters]))
            function = kernel.applied(function, parameters[-1])
        return parameters, function

    def _parameter(self, function: Term, taken: Sequence[Term] = ()) -> Term:
        """Under a name that hides no other."""
        name = _label(function).rpartition(":")[2]
        visible = [
            *self._bound,
            *taken,
            *(free for free in function.loose if isinstance(free, Term)),
        ]
        while any(other.value == name for other in visible):
            name += "'"
        return kernel.variable(name, function.sort[0])

    def _under(self, parameters: Sequence[Term], body: Term, tightness: int = _IMPLICATION) -> str:
        self._bound += parameters
        text = self.text(body, tightness)
        del self._bound[-len(parameters) :]
        return text

    def _written(self, term: Term) -> _Text:
        match term.head, term.parts:
            case "number", _:
                is_plain = str(term.value).isdigit()
                return _Text(str(term.value), _ATOM if is_plain else _SUM)
            case "variable", _:
                if term not in self._bound:
                    self.variables[term] = None
                return _Text(str(term.value))
            case "to_real", [whole]:
                return self._written(whole)
            case "lambda", _:
                return self._function(term)
            case "apply", _:
                return self._call(term)
            case "forall", _:
                return self._quantified("∀", term)
            case "not", [denied]:
                if denied.head == "forall" and _innermost(denied).head == "not":
                    return self._quantified("∃", denied)
                return _Text(f"not {self.text(denied, _ATOM)}", _RELATION)
            case "-", [zero, negated] if zero.head == "number" and zero.value == 0:
                return _Text(f"−{self.text(negated, _ATOM)}", _SUM)
            case "ite", _:
                return self._choice(*term.parts)
            case "rec", _:
                return self._recursion(term)
        return self._infix(term)

    def _function(self, term: Term) -> _Text:
        if ":" in _label(term):
            if term not in self._definitions:
                self._definitions.append(term)
            return _Text(_label(term).partition(":")[0])
        parameters, body = self._parameters(term)
        names = ", ".join(str(parameter.value) for parameter in parameters)
        return _Text(f"{names} ↦ {self._under(parameters, body)}", _BINDER)

    def _call(self, term: Term) -> _Text:
        arguments: list[Term] = []
        while term.head == "apply":
            arguments.insert(0, term.parts[1])
            term = term.parts[0]
        if term.head == "lambda" and ":" not in _label(term):
            for argument in arguments:
                term = kernel.applied(term, argument)
            return self._written(term)
        name = self.text(term)
        if len(arguments) == 2 and not name[0].isalpha():
            left, right = (self.text(argument, _SUM) for argument in arguments)
            return _Text(f"{left} {name} {right}", _RELATION)
        return _Text(f"{name}({', '.join(map(self.text, arguments))})")

    def _quantified(self, sign: str, term: Term) -> _Text:
        parameters: list[Term] = []
        while term.head == "forall":
            parameters.append(self._parameter(term.parts[0], parameters))
            term = kernel.applied(term.parts[0], parameters[-1])
        body = term.parts[0] if sign == "∃" else term
        names = ", ".join(
            f"{parameter.value}"
            if parameter.sort == "Int"
            else f"{parameter.value}: {_sort_text(parameter.sort)}"
            for parameter in parameters
        )
        return _Text(f"{sign} {names}. {self._under(parameters, body)}", _BINDER)

    def _choice(self, condition: Term, then: Term, otherwise: Term) -> _Text:
        test = self.text(condition)
        if otherwise.head != "number" or otherwise.value != 0:
            return _Text(f"{self.text(then, _SUM)} if {test}, else {self.text(otherwise)}", _BINDER)
        if then.value == 1:
            return _Text(f"[{test}]")
        return _Text(f"[{test}] × {self.text(then, _ATOM)}", _PRODUCT)

    def _recursion(self, term: Term) -> _Text:
        start, following, size = term.parts
        summand = summand_of(term)
        if summand is None:
            return _Text(f"rec({self.text(start)}; {self.text(following)}; {self.text(size)})")
        is_plain = summand.head == "lambda" and ":" not in _label(summand)
        index = self._parameter(summand if is_plain else following)
        added = self._under([index], kernel.operate("apply", summand, index))
        return _Text(f"Σ({index.value} = 1..{self.text(size, _SUM)}: {added})")

    def _infix(self, term: Term) -> _Text:
        left, right = term.parts
        if term.head == "=" and left.sort == "Bool":
            return _Text(
                f"{self.text(left, _RELATION)} ⇔ {self.text(right, _RELATION)}", _IMPLICATION
            )
        if (
            term.head == "and"
            and left.head == right.head == "<="
            and left.parts[1] == right.parts[0]
        ):
            return _Text(f"{self.text(left)} ≤ {self.text(right.parts[1], _SUM)}", _RELATION)
        sign, tightness, on_left, on_right = _INFIX[term.head]
        return _Text(f"{self.text(left, on_left)} {sign} {self.text(right, on_right)}", tightness)


def _label(term: Term) -> str:
    return term.label.text if term.label else ""


def _innermost(term: Term) -> Term:
    while term.head == "forall":
        term = term.parts[0].parts[0]
    return term
