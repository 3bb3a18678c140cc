"""What is known on the current path, and what z3 can say about it."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import z3

from verifier.core.errors import UndecidedError
from verifier.core.time_limit import seconds_left
from verifier.engines.paths.polynomials import Condition, Polynomial, degree, variable
from verifier.engines.paths.products import Factors
from verifier.engines.paths.translation import Translation
from verifier.engines.smt import fraction_of, milliseconds_left

# z3 does not count all its work on polynomials in steps, so its patience is in milliseconds.
_QUICK = 250
_PATIENT = 1_500
_MOST_FAILED_PRUNINGS = 3
_DIGITS_OF_A_ROOT = 30


class GaveUpError(UndecidedError):
    def __init__(self) -> None:
        super().__init__("z3 gave up on the products of unknown numbers in it")


@dataclass(frozen=True)
class Point:
    """A value for each variable, by its name."""

    values: Mapping[Hashable, Fraction]
    # If not, some stand for irrational numbers close by.
    is_exact: bool


@dataclass(frozen=True)
class _Level:
    condition: Condition
    factors: Factors
    # Of this level and those under it.
    is_linear: bool


class Constraints:
    """A stack of conditions."""

    def __init__(self) -> None:
        # A context of its own, so that no answer depends on what was asked before.
        self._context = z3.Context()
        self._relaxed = Translation(self._context, is_linear=True)
        self._exact = Translation(self._context, is_linear=False)
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._solver.set(timeout=milliseconds_left())
        self._levels = [_Level((), Factors(), is_linear=True)]
        self._known_products: dict[tuple[Factors, Factors], z3.BoolRef] = {}
        self._failed_prunings = 0
        self._by_name: dict[Hashable, Polynomial] = {}
        # The parameter that each variable belongs to.
        self._owners: list[str] = []
        self.questions = 0

    @property
    def is_linear(self) -> bool:
        return self._levels[-1].is_linear

    def variable(self, name: Hashable, owner: str) -> Polynomial:
        """The same name gives the same variable."""
        if name not in self._by_name:
            self._by_name[name] = variable(len(self._owners))
            self._owners.append(owner)
        return self._by_name[name]

    def push(self, condition: Condition) -> None:
        last = self._levels[-1]
        factors = last.factors.after(condition, self._owners)
        is_linear = all(degree(sign.polynomial) <= 1 for clause in condition for sign in clause)
        self._levels.append(_Level(condition, factors, last.is_linear and is_linear))
        self._solver.push()
        self._solver.add(self._relaxed.condition(condition))
        if factors.wanted:
            self._solver.add(self._products(factors, last.factors))

    def _products(self, factors: Factors, earlier: Factors) -> z3.BoolRef:
        if (factors, earlier) not in self._known_products:
            products = tuple((sign,) for sign in factors.products_since(earlier))
            self._known_products[factors, earlier] = self._relaxed.condition(products)
        return self._known_products[factors, earlier]

    def pop(self) -> None:
        self._levels.pop()
        self._solver.pop()

    def allow(self, condition: Condition) -> bool:
        """`False` only if it is shown that the condition cannot be met as well."""
        self.push(condition)
        try:
            if self._ask(self._solver) == z3.unsat:
                return False
            # Following a path that may not exist costs less than failing to rule out each one.
            if self.is_linear or self._failed_prunings == _MOST_FAILED_PRUNINGS:
                return True
            answer = self._ask(self._nonlinear(_QUICK))
            self._failed_prunings += answer == z3.unknown
            return bool(answer != z3.unsat)
        finally:
            self.pop()

    def point(self, *, is_patient: bool) -> Point | None:
        """One that meets every condition, or `None` if there is none. Raises `GaveUpError`."""
        answer = self._ask(self._solver)
        if answer == z3.unsat:
            return None
        relaxed = self._solver.model() if answer == z3.sat else None
        if self.is_linear and relaxed is not None:
            return self._read(relaxed)
        for solver, is_whole in self._attempts(relaxed, is_patient):
            answer = self._ask(solver)
            if answer == z3.sat:
                return self._read(solver.model())
            if answer == z3.unsat and is_whole:
                return None
        raise GaveUpError

    def _attempts(
        self, relaxed: z3.ModelRef | None, is_patient: bool
    ) -> Iterator[tuple[z3.Solver, bool]]:
        """Solvers, and whether each looks at all points."""
        yield self._nonlinear(_QUICK), True
        if relaxed is not None:
            # With all parameters but one fixed, a product of two is linear.
            for free in dict.fromkeys(self._owners):
                solver = self._nonlinear(_QUICK)
                for term, owner in zip(self._variables(), self._owners, strict=True):
                    if owner != free:
                        solver.add(term == relaxed.eval(term, model_completion=True))
                yield solver, False
        if is_patient:
            yield self._with_conditions(z3.SimpleSolver(ctx=self._context), _PATIENT), True
            yield self._nonlinear(_PATIENT), True

    def _nonlinear(self, milliseconds: int) -> z3.Solver:
        return self._with_conditions(z3.Tactic("qfnra-nlsat", self._context).solver(), milliseconds)

    def _with_conditions(self, solver: z3.Solver, milliseconds: int) -> z3.Solver:
        solver.set(timeout=min(milliseconds_left(), milliseconds))
        solver.add([self._exact.condition(level.condition) for level in self._levels])
        return solver

    def _ask(self, solver: z3.Solver) -> z3.CheckSatResult:
        self.questions += 1
        answer = solver.check()
        seconds_left()
        return answer

    def _variables(self) -> list[z3.ArithRef]:
        return [self._relaxed.monomial((number,)) for number in range(len(self._owners))]

    def _read(self, model: z3.ModelRef) -> Point:
        values = [model.eval(term, model_completion=True) for term in self._variables()]
        are_roots = [z3.is_algebraic_value(value) for value in values]
        rationals = (
            value.approx(_DIGITS_OF_A_ROOT) if is_root else value
            for value, is_root in zip(values, are_roots, strict=True)
        )
        by_name = dict(zip(self._by_name, map(fraction_of, rationals), strict=True))
        return Point(by_name, is_exact=not any(are_roots))
