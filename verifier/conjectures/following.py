"""Following every path through a user's function, and judging how each one ends."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from verifier.conjectures.choices import Choice, Plan
from verifier.conjectures.guess import Guess, where_raised
from verifier.core.errors import UndecidedError
from verifier.core.time_limit import RAN_OUT
from verifier.domains.parameters import Case
from verifier.engines.check import Notes, Outcome
from verifier.engines.paths.constraints import GaveUpError, Point
from verifier.engines.paths.numbers import Symbolic
from verifier.engines.paths.tree import NotFollowedError, Tree
from verifier.engines.predicate import write_witness
from verifier.engines.settings import Settings
from verifier.results.verdicts import Verdict

# At each grid level.
_QUESTIONS = (10_000, 25_000, 1_000_000)
_MOST_DOUBTS = 2
# The first paths of each choice are also run on plain fractions, as a check on the unknown ones.
_COMPARED_PATHS = 4
_TOO_SLOW = "its paths take too long to follow"
_DIFFERS = "it answers otherwise on unknown numbers than on fractions"


class _FoundError(Exception):
    def __init__(self, case: Case) -> None:
        self.case = case


class Run:
    def __init__(self, guess: Guess, settings: Settings) -> None:
        self._guess = guess
        self._parameters = guess.parameters
        self._plan = Plan.of(guess.parameters, settings)
        self._tree = Tree(_QUESTIONS[settings.grid_level])
        self._paths = 0
        # The choices in which a point was found that meets the premises.
        self._cases = 0
        self._classes_with_premises: set[int] = set()
        # Why each of some paths was neither ruled out nor shown to fail.
        self._doubts: list[str] = []

    def outcome(self) -> Outcome:
        for choice in self._plan.choices(self._parameters):
            try:
                self._explore(choice)
            except _FoundError as found:
                witness = write_witness(self._guess, found.case)
                return Outcome(Verdict.REFUTED, self._cases + 1, witness)
            except UndecidedError as error:
                self._doubt(choice, _TOO_SLOW if str(error) == RAN_OUT else error)
                return self._undecided()
            if len(self._doubts) >= _MOST_DOUBTS:
                break
        if self._doubts:
            return self._undecided()
        notes = Notes(figures={"paths": self._paths})
        if never := [k for k in self._plan.points if k not in self._classes_with_premises]:
            notes = notes.with_changes(figures={**notes.figures, "premises_never_hold_at_k": never})
        return Outcome(Verdict.PROVED, self._cases, notes=notes)

    def _undecided(self) -> Outcome:
        return Outcome(Verdict.UNDECIDED, self._cases, reason=self._doubts[0])

    def _doubt(self, choice: Choice, reason: object) -> None:
        places = [f"K = {choice.classes}"] if self._parameters.has_classes else []
        if self._parameters.ordered:
            places.append(f"n = {max(shape.length for shape in choice.shapes.values())}")
        self._doubts.append(f"{reason}, at {' and '.join(places)}" if places else str(reason))

    def _explore(self, choice: Choice) -> None:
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

    def _follow(self, choice: Choice, case: Case, *, compares: bool, is_met: bool) -> bool:
        """One path. Whether it was shown to meet the premises."""
        try:
            with self._tree.running():
                answer = self._guess.call(case)
        except UndecidedError, MemoryError:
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

    def _rule_out(self, choice: Choice, reason: str) -> None:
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

    def _replay(self, choice: Choice, point: Point) -> bool | None:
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

    def _case(self, choice: Choice, coordinates: Mapping[str, Sequence[Fraction]]) -> Case:
        return {
            name: self._parameters.real[name].build(coordinates[name], choice.shapes[name])
            if name in coordinates
            else choice.case[name]
            for name in self._parameters.domains
        }
