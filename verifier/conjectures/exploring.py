"""The method `z3` for a conjecture: the user's own function, run on unknown numbers.

Orders and labels are listed. For each choice of them, every path through the function is followed.
"""

from verifier.conjectures.choices import Plan, listed_parameters
from verifier.conjectures.following import Run
from verifier.conjectures.frames import ONE_NUMBERING
from verifier.conjectures.method import Method, classes_in_words, points_in_words
from verifier.core.time_limit import seconds_left, within
from verifier.engines.check import Outcome
from verifier.engines.paths.inspection import read_function
from verifier.engines.paths.stand_ins import standing_in
from verifier.engines.paths.tree import NotFollowedError
from verifier.engines.settings import Settings
from verifier.engines.smt import Smt
from verifier.results.verdicts import Verdict

# At each grid level.
_SECONDS = (10, 30, 600)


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
            plan = Plan.of(parameters, settings)
            parts.append(f"every {' or '.join(sorted(kinds))} {points_in_words(plan.points)}")
            if not plan.is_renumbered:
                parts.append(ONE_NUMBERING)
        families = {
            name: parameters.domains[name].family("") for name in listed_parameters(parameters)
        }
        parts += [f"{name}: {family}" for name, family in families.items() if family]
        return "; ".join(parts)

    def search(self, settings: Settings, shard: int) -> Outcome:
        try:
            before = read_function(self.guess.function)
            namespaces = [] if before.uses_identity else list(before.namespaces.values())
            with standing_in(namespaces), within(_SECONDS[settings.grid_level]):
                outcome = Run(self.guess, settings).outcome()
            if outcome.witness is None and read_function(self.guess.function) != before:
                raise NotFollowedError("it keeps something from one call to the next")
        except NotFollowedError as error:
            return Outcome(Verdict.UNDECIDED, reason=str(error), applies=False)
        if outcome.verdict is Verdict.UNDECIDED:
            seconds_left()  # so that the user's own limit is named, if that is the cause
        return outcome
