"""What the three methods for a conjecture share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from verifier.conjectures.guess import FunctionError, Guess
from verifier.core.errors import CertificateError
from verifier.domains.parameters import Parameters
from verifier.engines.check import Check, Outcome
from verifier.engines.paths.tree import NOT_DETERMINISTIC
from verifier.engines.predicate import Predicate
from verifier.engines.settings import Settings
from verifier.results.verdicts import Verdict


@dataclass(frozen=True, eq=False)
class Method(Check):
    guess: Guess

    @property
    def parameters(self) -> Parameters:
        return self.guess.parameters

    @abstractmethod
    def search(self, settings: Settings, shard: int) -> Outcome: ...

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        try:
            outcome = self.search(settings, shard)
            if outcome.witness is None:
                return outcome
            return replace(outcome, witness=self.guess.simplified(outcome.witness))
        except FunctionError as error:
            return Outcome(Verdict.ERROR, reason=str(error))
        except CertificateError as error:
            reason = f"a counterexample did not replay ({error}), so {NOT_DETERMINISTIC}"
            return Outcome(Verdict.ERROR, reason=reason)


def classes_in_words(classes: range) -> str:
    last = classes[-1]
    return f"K = {last}" if len(classes) == 1 else f"K = {classes[0]} to {last}"


def by_classes(texts: Mapping[int, object]) -> str:
    """Something that depends on K, such as "5 at K = 2 to 3, 4 at K = 4"; or just "5"."""
    runs = [(text, list(run)) for text, run in groupby(texts, key=texts.__getitem__)]
    if len(runs) == 1:
        return str(runs[0][0])
    return ", ".join(
        f"{text} at {classes_in_words(range(run[0], run[-1] + 1))}" for text, run in runs
    )


def points_in_words(points: Mapping[int, int]) -> str:
    """For each K, the largest order."""
    most = max(points.values())
    up_to = f"up to {most} points" if most > 1 else "of 1 point"
    fewer = {classes: size for classes, size in points.items() if size < most}
    if not fewer:
        return up_to
    if len(set(fewer.values())) > 1:
        return f"{up_to} ({by_classes(fewer)})"
    span = classes_in_words(range(min(fewer), max(fewer) + 1))
    return f"{up_to} ({by_classes(fewer)} at {span})"
