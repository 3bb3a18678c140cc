"""Ways to write a proof, each made of the kernel's rules. Nothing here is trusted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from typing import NamedTuple, ParamSpec
from weakref import WeakKeyDictionary

from verifier.engines.proofs import kernel
from verifier.engines.proofs.kernel import Fact, ProofError
from verifier.engines.proofs.notation import (
    Body,
    Expr,
    Operand,
    as_sort,
    fresh,
    implies,
    parameter_names,
)

Given = ParamSpec("Given")


@dataclass(frozen=True)
class Known:
    fact: Fact

    @property
    def formula(self) -> Expr:
        return Expr(self.fact.formula)

    def __call__(self, *values: Operand) -> Known:
        """What a fact about all values says of these."""
        fact = self.fact
        for value in values:
            formula = kernel.reduced(fact.formula)
            sort = formula.parts[0].sort[0] if formula.head == "forall" else ""
            fact = kernel.instantiate(fact, as_sort(value, sort))
        return Known(fact)

    def split(self) -> list[Known]:
        """Each part of a conjunction."""
        return [show(part, [self]) for part in self.formula.conjuncts]


# The facts from which a goal follows. For a goal about all values, a function that takes such a
# value for each of its first quantifiers. Whatever it assumes about them is discharged.
type Reasons = Sequence[Known] | Callable[..., Sequence[Known]]


def assume(formula: Expr) -> Known:
    return Known(kernel.assume(formula.term))


def discharge(known: Known, *hypotheses: Known) -> Known:
    """The implication from these assumptions, which it then no longer depends on."""
    fact = known.fact
    for hypothesis in hypotheses:
        fact = kernel.discharge(fact, hypothesis.fact.formula)
    return Known(fact)


def generalise(known: Known, *variables: Expr) -> Known:
    """The fact for all values of these, on which none of its assumptions may depend."""
    fact = known.fact
    for free in reversed(variables):
        fact = kernel.generalise(fact, free.term)
    return Known(fact)


def _deduce(goal: Expr, reasons: Iterable[Known]) -> Fact:
    return kernel.deduce(goal.term, *(reason.fact for reason in reasons))


def _without_assumptions_on(values: Sequence[Expr], known: Known) -> Known:
    fact = known.fact
    for hypothesis in known.fact.hypotheses:
        if any(value.term in hypothesis.loose for value in values):
            fact = kernel.discharge(fact, hypothesis)
    return Known(fact)


def show(goal: Expr, reasons: Reasons = ()) -> Known:
    """One step for the solver."""
    if not callable(reasons):
        return Known(_deduce(goal, reasons))
    values = []
    for name in parameter_names(reasons):
        formula = kernel.reduced(goal.term)
        if formula.head != "forall":
            raise ProofError(f"the goal is not about every {name}")
        values.append(fresh(name, formula.parts[0].sort[0]))
        goal = goal.at(values[-1])
    fact = _deduce(goal, (_without_assumptions_on(values, known) for known in reasons(*values)))
    return generalise(Known(fact), *values)


def instance(formula: Expr, *values: Operand) -> Known:
    """That a formula about all values, whether or not it is true, implies its case for these."""
    supposed = assume(formula)
    return discharge(supposed(*values), supposed)


def example(existence: Expr, *values: Operand) -> Known:
    """That an `exists` is true if these values are an example of it."""
    return instance(existence.parts[0], *values)


def obtain(existence: Expr, goal: Expr, reasons: Callable[..., Sequence[Known]]) -> Known:
    """That an `exists` implies the goal. `reasons` takes the values that exist, and gives the facts
    from which the goal follows, together with what is said of those values."""
    denied = assume(~goal)
    nothing_fits = existence.parts[0]

    def with_denial(*values: Expr) -> list[Known]:
        return [denied, *reasons(*values)]

    return discharge(show(nothing_fits, wraps(reasons)(with_denial)), denied)


def by_induction(claim: Body, reasons: Callable[[Expr], Sequence[Known]]) -> Known:
    """That `claim(m)` holds for every whole m. It must follow from `reasons(m)`, together with
    `claim(m - 1)` if m is positive."""
    size = fresh("m")
    goal = claim(size)
    before = kernel.applied(kernel.function(size.term, goal.term), (size - 1).term)
    earlier = assume(implies(size > 0, Expr(before)))
    fact = kernel.induct(_deduce(goal, [earlier, *reasons(size)]), size.term)
    return Known(kernel.generalise(fact, size.term))


def unfold(recursion: Expr) -> Known:
    """The equation that defines a sum or another recursion, at its last term."""
    return Known(kernel.unfold(kernel.reduced(recursion.term)))


class Caption(NamedTuple):
    name: str
    sentence: str


class StepError(ProofError):
    """A proof fails at this named step."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


_CAPTIONS = WeakKeyDictionary[Fact, Caption]()


def step(name: str, sentence: str) -> Callable[[Callable[Given, Known]], Callable[Given, Known]]:
    """Makes a function one named step of a proof, which a report prints with its sentence."""

    def decorate(prove: Callable[Given, Known]) -> Callable[Given, Known]:
        @wraps(prove)
        def named(*arguments: Given.args, **options: Given.kwargs) -> Known:
            try:
                known = prove(*arguments, **options)
            except StepError:
                raise
            except ProofError as error:
                raise StepError(name) from error
            _CAPTIONS.setdefault(known.fact, Caption(name, sentence))
            return known

        return named

    return decorate


def lemma(name: str, sentence: str) -> Callable[[Callable[[], Known]], Callable[[], Known]]:
    """A step with no hypotheses, which is proved once and then serves every proof."""
    return lambda prove: cache(step(name, sentence)(prove))


def history(known: Known) -> list[Fact]:
    """Every fact that this one rests on, each after its premises."""
    listed: dict[Fact, None] = {}

    def visit(fact: Fact) -> None:
        if fact not in listed:
            for premise in fact.premises:
                visit(premise)
            listed[fact] = None

    visit(known.fact)
    return list(listed)


def caption_of(fact: Fact) -> Caption | None:
    return _CAPTIONS.get(fact)
