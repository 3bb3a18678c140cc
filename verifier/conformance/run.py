"""`verifier.check_implementation`."""

from collections.abc import Callable, Iterator, Mapping

from verifier.conformance.command import Implementation
from verifier.conformance.contract import SomeCheck
from verifier.conformance.contracts import load_contract
from verifier.conformance.outcomes import Outcome, summed_up
from verifier.conformance.search import search
from verifier.conformance.session import Session
from verifier.conformance.shrink import shrink
from verifier.conformance.supports import Supports
from verifier.core.errors import InputError
from verifier.core.exact import shown, whole
from verifier.core.time_limit import within
from verifier.results.result import Result, Results

CALL_SECONDS = 60
# Takes the number of checks that are done, the number of all, and the name of the next.
type Progress = Callable[[int, int, str], None]


class Suite:
    """The checks of a contract that apply to one implementation."""

    def __init__(
        self,
        implementation: Implementation,
        contract: str,
        *,
        supports: Supports | None = None,
        known_failures: Mapping[str, str] | None = None,
        seed: int = 0,
        call_seconds: float = CALL_SECONDS,
    ) -> None:
        supports = supports or Supports.of(implementation)
        self.session = Session(implementation, load_contract(contract), supports, call_seconds)
        self.checks = [check for check in self.session.contract.checks if check.applies(supports)]
        self.seed = whole(seed, "the seed", 0)
        self.known_failures = self._checked_reasons(known_failures or {})

    def _checked_reasons(self, reasons: Mapping[str, str]) -> dict[str, str]:
        names = [check.name for check in self.checks]
        for name, reason in reasons.items():
            if name not in names or not reason:
                raise InputError(
                    f"the known failure {shown(name)} needs a reason, and one of the "
                    f"names {', '.join(names)}"
                )
        return {name: str(reason) for name, reason in reasons.items()}

    def run(self, check: SomeCheck) -> Result | None:
        """`None` if every case of the check was left out."""
        outcome = Outcome(self.session, check, self.known_failures.get(check.name))
        tally = search(self.session, check, self.seed)
        if tally.failure is not None:
            smallest = shrink(self.session, tally.failure)
            return outcome.refuted(tally, smallest, shrunk_from=tally.failure.case.size)
        if tally.open_because is not None:
            return outcome.undecided(tally)
        return outcome.passed(tally) if tally.seen else None

    def results(self, progress: Progress | None = None) -> Iterator[Result]:
        """Each check's result as it comes, within the time budget of whoever asks for it."""
        try:
            for done, check in enumerate(self.checks):
                if progress is not None:
                    progress(done, len(self.checks), check.name)
                result = self.run(check)
                if result is not None:
                    yield result
        finally:
            self.session.close()


def check_implementation(
    implementation: Implementation,
    contract: str,
    *,
    supports: Supports | None = None,
    known_failures: Mapping[str, str] | None = None,
    seed: int = 0,
    call_seconds: float = CALL_SECONDS,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run every check of a contract on a function or a `Command`. The results are true only if
    all came out as expected; `known_failures` maps a check's name to the reason why it fails."""
    suite = Suite(
        implementation,
        contract,
        supports=supports,
        known_failures=known_failures,
        seed=seed,
        call_seconds=call_seconds,
    )
    with within(time_limit):
        return summed_up(suite.session, suite.results(progress))
