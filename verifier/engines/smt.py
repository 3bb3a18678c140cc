"""The SMT engine: z3 finds a counterexample among infinitely many cases, or shows there is none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache

import z3

from verifier.core.errors import UndecidedError
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.engines.check import Check, Outcome, Scope
from verifier.engines.predicate import Case, Predicate, write_witness
from verifier.engines.settings import Settings
from verifier.results.verdicts import Verdict

# A count of z3's own steps, which unlike a time-out gives the same answer on every machine.
RESOURCE_LIMIT = 200_000_000
STEP_RESOURCE_LIMIT = 2_000_000
_LONGEST_TIMEOUT_SECONDS = 1_000_000

# From a term to its value as a fraction, and from nested lists of terms to such lists of values.
type Model = Callable[[Term], Term]


@dataclass(frozen=True)
class Query:
    """`read` turns a model, which maps terms and lists of terms to fractions, into a case."""

    premises: Sequence[z3.BoolRef]
    conclusion: z3.BoolRef
    read: Callable[[Model], Case]
    nonlinear: bool = False


def reals(name: str, count: int) -> list[z3.ArithRef]:
    return [z3.Real(f"{name}{at}") for at in range(count)]


def is_distribution(probabilities: Sequence[z3.ArithRef]) -> list[z3.BoolRef]:
    return [z3.Sum(probabilities) == 1, *(probability >= 0 for probability in probabilities)]


def is_lowest_minimiser(risks: Sequence[z3.ArithRef], at: int) -> z3.BoolRef:
    return z3.And(
        *(risks[at] < risk for risk in risks[:at]), *(risks[at] <= risk for risk in risks[at + 1 :])
    )


def milliseconds_left() -> int:
    return 1 + int(1000 * min(seconds_left(), _LONGEST_TIMEOUT_SECONDS))


def fraction_of(value: z3.RatNumRef) -> Fraction:
    """Through `Decimal`, since `int` refuses thousands of digits."""
    return Fraction(*(int(Decimal(part)) for part in value.as_string().split("/")))


def solve(constraints: Iterable[z3.BoolRef], *, nonlinear: bool = False) -> Model | None:
    """A model, or `None` if there is none. Raises `UndecidedError` if z3 gives up."""
    solver = z3.SolverFor("QF_NRA") if nonlinear else z3.SimpleSolver()
    solver.set(rlimit=RESOURCE_LIMIT, timeout=milliseconds_left())
    solver.add(*constraints)
    answer = solver.check()
    if answer == z3.unsat:
        return None
    if answer != z3.sat:
        raise UndecidedError(f"z3 gave up ({solver.reason_unknown()})")
    model = solver.model()

    def value_of(term: Term) -> Term:
        if isinstance(term, list | tuple):
            return [value_of(item) for item in term]
        value = model.eval(term, model_completion=True)
        if not z3.is_rational_value(value):
            raise UndecidedError("z3's model has an irrational value")
        return fraction_of(value)

    return value_of


# Solvers with nothing asserted. One that is in use is not here, so no other thread can add to it.
_idle_solvers: list[z3.Solver] = []


def _new_step_solver() -> z3.Solver:
    """Not in the main context, in which a large query leaves every later solver slow to start."""
    return z3.SimpleSolver(ctx=z3.Context())


def _answer(solver: z3.Solver, script: str) -> z3.CheckSatResult:
    solver.set(rlimit=STEP_RESOURCE_LIMIT, timeout=milliseconds_left())
    solver.add(z3.parse_smt2_string(script, ctx=solver.ctx))
    return solver.check()


def _answer_of_used_solver(script: str) -> z3.CheckSatResult:
    solver = _idle_solvers.pop() if _idle_solvers else _new_step_solver()
    solver.push()
    answer = _answer(solver, script)
    solver.pop()
    _idle_solvers.append(solver)  # not after an exception, which may leave the script asserted
    return answer


@cache  # half of all steps recur, as a false neighbour repeats the argument of its theorem
def is_unsatisfiable(script: str) -> bool:
    """For the declarations and assertions of one short step of a proof, in SMT-LIB. `False` says
    only that z3 did not show it; `UndecidedError`, that time ran out."""
    # A used solver is far quicker than a new one, but its search depends on its past.
    answer = _answer_of_used_solver(script)
    if answer == z3.unknown:
        answer = _answer(_new_step_solver(), script)
    if answer == z3.unknown:
        seconds_left()
    return bool(answer == z3.unsat)


@dataclass(frozen=True)
class Smt(Check):
    """A list of queries. Each one whose premises can be met counts as one case."""

    method = "z3"
    verdicts = (Verdict.PROVED, Verdict.REFUTED)
    queries: Callable[[Settings], Scope[Query]]

    def scope(self, settings: Settings) -> str:
        return self.queries(settings).description

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        cases = 0
        for query in self.queries(settings).items():
            premises = z3.And(*query.premises)
            if solve([premises]) is None:
                continue
            cases += 1
            model = solve([premises, z3.Not(query.conclusion)], nonlinear=query.nonlinear)
            if model is not None:
                return Outcome(Verdict.REFUTED, cases, write_witness(predicate, query.read(model)))
        return Outcome(Verdict.PROVED, cases)
