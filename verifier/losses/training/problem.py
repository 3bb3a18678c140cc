"""A training loss with all that the questions about it depend on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from typing import Self

import sympy

from verifier.core.errors import InputError
from verifier.core.loss import Loss
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.losses.expression import Part, Vocabulary, compile_formula
from verifier.losses.reals import Region
from verifier.losses.symbolic import Demand, SymbolicOperations, as_sympy
from verifier.losses.training.kinds import On, Rule

MAX_CLASSES = 100
MAX_TRACED_LENGTH = 200_000
RESERVED_NAMES = ("y", "K", "q", "F", "s", "T", "classes", "thresholds")

_ADVICE = {
    On.PROBABILITIES: "a loss on probabilities has y, K, q[k] and F[k] (for s, see --on)",
    On.THRESHOLDS: "a loss on thresholds has y, K and s[k]",
    On.SCORE: "a loss on one score has y, K and s",
}


@cache
def variables(on: On, classes: int) -> tuple[sympy.Symbol, ...]:
    """Named as an expression writes them."""
    if on is On.SCORE:
        return (sympy.Symbol("s"),)
    return tuple(sympy.Symbol(f"{on.letter}[{k}]") for k in range(1, on.size(classes) + 1))


@dataclass(frozen=True)
class Written:
    """The loss for each true class as it was written, and what it needs to have a value."""

    rows: list[sympy.Expr]
    demands: list[tuple[int, Demand]]


@dataclass(frozen=True)
class Problem:
    # One for all classes, or one for each if the loss was traced. None if it could not be.
    expressions: Sequence[str]
    classes: int
    on: On
    rule: Rule
    parameters: Mapping[str, Fraction] = field(default_factory=dict)
    targets: Loss | None = None
    task: Loss | None = None

    @property
    def size(self) -> int:
        return self.on.size(self.classes)

    def at(self, setting: Mapping[str, Fraction]) -> Self:
        return replace(self, parameters={**self.parameters, **setting})

    def written(self, region: Region, free: Mapping[str, Term] | None = None) -> Written:
        """`free` has the parameters that run over the region."""
        symbols = variables(self.on, self.classes)
        operations = SymbolicOperations(region, symbols, zero_absorbs=True)
        vocabulary = self._vocabulary(symbols)
        parameters = {**self.parameters, **(free or {})}
        parts: Iterable[Part]
        if len(self.expressions) == 1:
            part = compile_formula(self.expressions[0], vocabulary, parameters, operations)
            parts = [part] * self.classes
        else:  # one at a time, since all of them together may take gigabytes
            parts = (
                compile_formula(text, vocabulary, parameters, operations, MAX_TRACED_LENGTH)
                for text in self.expressions
            )
        rows = []
        first_class: dict[Demand, int] = {}
        for y, part in enumerate(parts, 1):
            seconds_left()
            rows.append(as_sympy(part((y,))))
            first_class = dict.fromkeys(operations.demands, y) | first_class
        return Written(rows, [(y, demand) for demand, y in first_class.items()])

    def _vocabulary(self, symbols: Sequence[sympy.Symbol]) -> Vocabulary:
        size = self.classes
        numbers: dict[str, Term] = {"K": size}
        arrays: dict[str, tuple[Callable[..., Term], int]] = {"T": (self._target, 2)}
        if self.on is On.SCORE:
            numbers["s"] = symbols[0]
        elif self.on is On.THRESHOLDS:
            arrays["s"] = (_entries("s", symbols, first=1), 1)
        else:
            partial_sums = [sympy.Add(*symbols[:k]) for k in range(1, size)]
            arrays["q"] = (_entries("q", symbols, first=1), 1)
            arrays["F"] = (_entries("F", [0, *partial_sums, 1], first=0), 1)
        sets = {"classes": range(1, size + 1), "thresholds": range(1, size)}
        return Vocabulary(("y",), numbers, arrays, sets, _ADVICE[self.on])

    def _target(self, y: int, k: int) -> Fraction:
        if self.targets is None:
            raise InputError("T needs a matrix, given with targets= (--targets)")
        row: Sequence[Fraction] = _entries("T", self.targets.rows, first=1)(y)
        entry: Fraction = _entries("T", row, first=1)(k)
        return entry


def _entries(name: str, entries: Sequence[Term], first: int) -> Callable[[int], Term]:
    last = first + len(entries) - 1

    def entry(index: int) -> Term:
        if not first <= index <= last:
            raise InputError(f"the index of {name} runs from {first} to {last}, but is {index}")
        return entries[index - first]

    return entry
