"""The method `z3` for a conjecture: the user's own function, run on unknown numbers.

Orders and labels are listed. For each choice of them, every path through the function is followed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Self

from verifier.conjectures.frames import ONE_NUMBERING, cases_of, count_cases, orders_of, shapes_on
from verifier.conjectures.guess import Guess, where_raised
from verifier.conjectures.method import Method, classes_in_words, points_in_words
from verifier.core.errors import UndecidedError
from verifier.core.time_limit import RAN_OUT, seconds_left, within
from verifier.domains.parameters import Case, Parameters, Shapes
from verifier.engines.check import Notes, Outcome
from verifier.engines.paths.constraints import GaveUpError, Point
from verifier.engines.paths.inspection import read_function
from verifier.engines.paths.numbers import Symbolic
from verifier.engines.paths.stand_ins import standing_in
from verifier.engines.paths.tree import NotFollowedError, Tree
from verifier.engines.predicate import write_witness
from verifier.engines.settings import Settings
from verifier.engines.smt import Smt
from verifier.results.verdicts import Verdict

# At each grid level: the most choices of orders and labels for one K, and the budget of the run.
_CHOICES = (80, 300, 4_000)
_QUESTIONS = (10_000, 25_000, 1_000_000)
_SECONDS = (10, 30, 600)
_MOST_POINTS = (3, 3, 4)
# About how many numberings an order has, from one point up.
_NUMBERINGS = (1, 1.5, 3, 11)
_MOST_DOUBTS = 2
# The first paths of each choice are also run on plain fractions, as a check on the unknown ones.
_COMPARED_PATHS = 4
_TOO_SLOW = "its paths take too long to follow"
_DIFFERS = "it answers otherwise on unknown numbers than on fractions"


@dataclass(frozen=True)
class _Choice:
    """Values for the parameters that are not real."""

    classes: int
    shapes: Shapes
    case: Case


class Exploring(Method):
    method = Smt.method
    verdicts = Smt.verdicts
    # Whether z3 finds a point that meets nonlinear premises depends on the machine's speed.
    has_fixed_count = False

    def scope(self, settings: Settings) -> str:
        parameters = self.parameters
        parts = [f"all real values of {', '.join(parameters.real)}"]
        if parameters.has_classes:
            parts.append(classes_in_words(parameters.classes))
        if parameters.ordered:
            kinds = {"preorder" if d.ties else "poset" for d in parameters.ordered.values()}
            plan = _Plan.of(parameters, settings)
            parts.append(f"every {' or '.join(sorted(kinds))} {points_in_words(plan.points)}")
            if not plan.is_renumbered:
                parts.append(ONE_NUMBERING)
        families = {name: parameters.domains[name].family("") for name in _listed(parameters)}
        parts += [f"{name}: {family}" for name, family in families.items() if family]
        return "; ".join(parts)

    def search(self, settings: Settings, shard: int) -> Outcome:
        try:
            before = read_function(self.guess.function)
            namespaces = [] if before.uses_identity else list(before.namespaces.values())
            with standing_in(namespaces), within(_SECONDS[settings.grid_level]):
                outcome = _Run(self.guess, settings).outcome()
            if outcome.witness is None and read_function(self.guess.function) != before:
                raise NotFollowedError("it keeps something from one call to the next")
        except NotFollowedError as error:
            return Outcome(Verdict.UNDECIDED, reason=str(error), applies=False)
        if outcome.verdict is Verdict.UNDECIDED:
            seconds_left()  # so that the user's own limit is named, if that is the cause
        return outcome


def _listed(parameters: Parameters) -> dict[str, int]:
    return {name: 1 for name in parameters.domains if name not in parameters.real}


@dataclass(frozen=True)
class _Plan:
    """The orders to list."""

    # For each K, the largest.
    points: Mapping[int, int]
    # Whether each comes in every numbering, on which a function may depend by mistake.
    is_renumbered: bool

    @classmethod
    def of(cls, parameters: Parameters, settings: Settings) -> Self:
        level = settings.grid_level
        largest = {}
        is_renumbered = True
        for classes in parameters.distinct_classes:
            count = partial(count_cases, parameters, classes, sizes=_listed(parameters))
            points = min(_MOST_POINTS[level], settings.max_points or _MOST_POINTS[level])
            while points > 2 and count(points) > _CHOICES[level]:
                points -= 1
            largest[classes] = points
            numberings = _NUMBERINGS[points - 1] ** len(parameters.ordered)
            is_renumbered &= count(points) * numberings <= _CHOICES[level]
        return cls(largest, is_renumbered)

    def shapes(self, parameters: Parameters) -> Iterator[tuple[int, Shapes]]:
        """With their K. Small orders come first, and then few classes."""
        if not parameters.ordered:
            yield from ((classes, parameters.shapes(classes)) for classes in self.points)
            return
        for size in range(1, max(self.points.values()) + 1):
            orders = orders_of(size, ties=True, renumbered=self.is_renumbered)
            for classes, most in self.points.items():
                for order in orders if size <= most else ():
                    for shapes in shapes_on(parameters, classes, order, most, self.is_renumbered):
                        yield classes, shapes


class _FoundError(Exception):
    def __init__(self, case: Case) -> None:
        self.case = case


class _Run:
    def __init__(self, guess: Guess, settings: Settings) -> None:
        self._guess = guess
        self._parameters = guess.parameters
        self._plan = _Plan.of(guess.parameters, settings)
        self._tree = Tree(_QUESTIONS[settings.grid_level])
        self._paths = 0
        # The choices in which a point was found that meets the premises.
        self._cases = 0
        self._classes_with_premises: set[int] = set()
        # Why each of some paths was neither ruled out nor shown to fail.
        self._doubts: list[str] = []

    def outcome(self) -> Outcome:
        for classes, shapes in self._plan.shapes(self._parameters):
            for case in cases_of(self._parameters, shapes, _listed(self._parameters)):
                choice = _Choice(classes, shapes, case)
                try:
                    self._explore(choice)
                except _FoundError as found:
                    witness = write_witness(self._guess, found.case)
                    return Outcome(Verdict.REFUTED, self._cases + 1, witness)
                except UndecidedError as error:
                    self._doubt(choice, _TOO_SLOW if str(error) == RAN_OUT else error)
                    return self._undecided()
                if len(self._doubts) >= _MOST_DOUBTS:
                    return self._undecided()
        if self._doubts:
            return self._undecided()
        notes = Notes(figures={"paths": self._paths})
        if never := [k for k in self._plan.points if k not in self._classes_with_premises]:
            notes = notes.with_changes(figures={**notes.figures, "premises_never_hold_at_k": never})
        return Outcome(Verdict.PROVED, self._cases, notes=notes)

    def _undecided(self) -> Outcome:
        return Outcome(Verdict.UNDECIDED, self._cases, reason=self._doubts[0])

    def _doubt(self, choice: _Choice, reason: object) -> None:
        places = [f"K = {choice.classes}"] if self._parameters.has_classes else []
        if self._parameters.ordered:
            places.append(f"n = {max(shape.length for shape in choice.shapes.values())}")
        self._doubts.append(f"{reason}, at {' and '.join(places)}" if places else str(reason))

    def _explore(self, choice: _Choice) -> None:
        tree = self._tree
        real = self._parameters.real
        unknowns = {
            name: [
                Symbolic(tree, tree.constraints.variable((name, at), name))
                for at in range(domain.dimension(choice.shapes[name]))
            ]
            for name, domain in real.items()
        }
        premises = (
            premise
            for name, domain in real.items()
            for premise in domain.premises(unknowns[name], choice.shapes[name])
        )
        is_met = False
        with tree.assuming(premises):
            case = self._case(choice, unknowns)
            for number, _ in enumerate(tree.paths()):
                self._paths += 1
                is_met |= self._follow(
                    choice, case, compares=number < _COMPARED_PATHS, is_met=is_met
                )
                if len(self._doubts) >= _MOST_DOUBTS:
                    break
        self._cases += is_met

    def _follow(self, choice: _Choice, case: Case, *, compares: bool, is_met: bool) -> bool:
        """One path. Whether it was shown to meet the premises."""
        try:
            with self._tree.running():
                answer = self._guess.call(case)
        except (UndecidedError, MemoryError):
            raise
        except NotFollowedError as error:
            self._rule_out(choice, f"{error}{where_raised(error)}")
            return False
        except (Exception, SystemExit) as error:
            self._rule_out(choice, f"it raises {type(error).__name__} on unknown numbers")
            return False
        if answer is False:
            self._rule_out(choice, _DIFFERS)
            return False
        if answer:
            self._classes_with_premises.add(choice.classes)
        is_needed = bool(answer) and not is_met
        if not (is_needed or (compares and self._tree.constraints.is_linear)):
            return False
        try:
            point = self._tree.constraints.point(is_patient=False)
        except GaveUpError:
            return False
        if point is not None and point.is_exact and self._replay(choice, point) != answer:
            raise NotFollowedError(_DIFFERS)
        return point is not None and bool(answer)

    def _rule_out(self, choice: _Choice, reason: str) -> None:
        """For a path that does not end well. `reason` applies if it does so on plain fractions."""
        try:
            point = self._tree.constraints.point(is_patient=True)
        except GaveUpError as error:
            if reason != _DIFFERS:
                raise NotFollowedError(reason) from None
            self._doubt(choice, error)
            return
        if point is None:
            return
        self._replay(choice, point)
        if point.is_exact or reason != _DIFFERS:
            raise NotFollowedError(reason)
        self._doubt(choice, "z3's counterexample is irrational, so it cannot be replayed")

    def _replay(self, choice: _Choice, point: Point) -> bool | None:
        """The function's answer on plain fractions. It raises `_FoundError` if that is `False`."""
        coordinates = {
            name: [point.values[(name, at)] for at in range(domain.dimension(choice.shapes[name]))]
            for name, domain in self._parameters.real.items()
        }
        for name, domain in self._parameters.real.items():
            if not all(domain.premises(coordinates[name], choice.shapes[name])):
                return None  # rounding a root has left the domain
        case = self._case(choice, coordinates)
        answer = self._guess.answer(case)
        if answer is False:
            raise _FoundError(case)
        return answer

    def _case(self, choice: _Choice, coordinates: Mapping[str, Sequence[Fraction]]) -> Case:
        return {
            name: self._parameters.real[name].build(coordinates[name], choice.shapes[name])
            if name in coordinates
            else choice.case[name]
            for name in self._parameters.domains
        }
