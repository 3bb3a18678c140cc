"""A formal statement, and what counts as a proof of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from verifier.engines.proofs.kernel import Fact, ProofError
from verifier.engines.proofs.notation import Expr
from verifier.engines.proofs.tactics import Caption, Known, assume, caption_of, history, show


@dataclass(frozen=True)
class Statement:
    """For all values of its variables that meet the named hypotheses, the conclusion holds."""

    hypotheses: Mapping[str, Expr]
    conclusion: Expr
    # The names of the hypotheses that are results taken on trust, and no part of the setting.
    assumed: Sequence[str] = ()


type Given = Mapping[str, Known]
# Takes the hypotheses by their names, and the conclusion.
type Argument = Callable[[Given, Expr], Known]


@dataclass(frozen=True)
class Proved:
    # Each after its premises; the last is the conclusion.
    facts: Sequence[Fact]

    @property
    def solver_steps(self) -> int:
        return sum(bool(fact.script) for fact in self.facts)

    @property
    def captions(self) -> list[Caption]:
        return list(dict.fromkeys(filter(None, map(caption_of, self.facts))))

    def script(self) -> str:
        """In SMT-LIB: one `(check-sat)` for each step, each of which must be `unsat`."""
        lines = ["; Every (check-sat) must answer unsat."]
        for fact in self.facts:
            if fact.script:
                lines += ["", "(set-logic ALL)", fact.script, "(check-sat)", "(reset)"]
            if caption := caption_of(fact):
                lines.append(f"; That completes the step: {caption.name}")
        return "\n".join(lines) + "\n"


def replacing(hypotheses: Mapping[str, Expr], name: str, other: Expr) -> dict[str, Expr]:
    """For a false variant. An argument that cites `name` gets `other`, so that it is the solver
    that stops it, and not a missing name."""
    kept = {key: formula for key, formula in hypotheses.items() if key != name}
    return {**kept, _stand_in(name): other}


def _stand_in(name: str) -> str:
    return f"in place of {name}"


class _Hypotheses(dict[str, Known]):
    def __missing__(self, name: str) -> Known:
        if _stand_in(name) in self:
            return self[_stand_in(name)]
        raise ProofError(f"the statement has no hypothesis {name!r}")


def prove(statement: Statement, argument: Argument) -> Proved:
    """Raises `ProofError` unless the argument gets the conclusion from the hypotheses alone."""
    given = _Hypotheses({name: assume(formula) for name, formula in statement.hypotheses.items()})
    known = argument(given, statement.conclusion)
    if known.formula != statement.conclusion:
        known = show(statement.conclusion, [known])
    allowed = [formula.term for formula in statement.hypotheses.values()]
    if any(hypothesis not in allowed for hypothesis in known.fact.hypotheses):
        raise ProofError("it rests on a hypothesis that the statement does not have")
    return Proved(history(known))
