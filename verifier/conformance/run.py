"""`verifier.check_implementation`."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from verifier.conformance import evidence
from verifier.conformance.case import ARGUMENTS, Case, Fault, Kind, known_contract
from verifier.conformance.checks import CHECKS, DEMANDS, NamedCheck
from verifier.conformance.inputs import Inputs
from verifier.conformance.judges import judge
from verifier.conformance.shrink import shrink
from verifier.conformance.supports import LOSS_KINDS, Supports
from verifier.conformance.workers import Worker
from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import shown, whole
from verifier.core.result import Expected, Result, Results, Verdict
from verifier.core.time_limit import NEVER, deadline_after, seconds_until
from verifier.core.wording import counted

CALL_SECONDS = 60
_SHRINK_CALLS = 600
_MOST_DEATHS = 12
_SLOW_IS_NO_HANG_FROM = 1_000


def statement(contract: str, check: NamedCheck) -> str:
    return f"The implementation {DEMANDS[contract][0]} {check.on}."


@dataclass
class _Tally:
    seen: set[bytes] = field(default_factory=set)
    skipped: int = 0
    # For each input that was refused, the features that it needs and that are not declared.
    refused: dict[bytes, set[str]] = field(default_factory=dict)
    failure: tuple[Case, Fault] | None = None


class Session:
    """One implementation under one contract."""

    def __init__(
        self,
        implementation: Any,
        contract: str,
        supports: Supports | None = None,
        known_failures: Mapping[str, str] | None = None,
        seed: int = 0,
        call_seconds: float = CALL_SECONDS,
    ) -> None:
        self.contract, self.worker = known_contract(contract), Worker(implementation)
        self.supports = supports or Supports.of(implementation)
        self.checks = [check for check in CHECKS if check.applies(contract, self.supports)]
        self.known, self.seed = dict(known_failures or {}), whole(seed, "the seed", 0)
        deadline_after(call_seconds)
        self.call_seconds, self.deadline = call_seconds, NEVER
        self.deaths = 0
        # The features of the inputs that were not refused.
        self._answered: set[str] = set()
        for name, reason in self.known.items():
            if name not in (names := [check.name for check in self.checks]) or not reason:
                raise InputError(
                    f"the known failure {shown(name)} needs a reason, and one of the "
                    f"names {', '.join(names)}"
                )

    def _is_declared_out(self, case: Case) -> bool:
        limits = self.supports
        fits = (
            limits.min_rows <= len(case.y) <= limits.max_rows
            and case.X.shape[1] <= limits.max_features
        )
        return not (fits or self.contract == "bayes") or any(
            limits.declared(f) is False for f in case.needs()
        )

    def _undeclared(self, case: Case) -> set[str]:
        return {feature for feature in case.needs() if self.supports.declared(feature) is None}

    def _may_be_unsupported(self, case: Case, fault: Fault | None) -> bool:
        return bool(fault and fault.kind is Kind.REFUSAL and self._undeclared(case))

    def _fault(self, case: Case, twice: bool) -> Fault | None:
        answer = self._answer(case)
        if isinstance(answer, Fault):
            return answer
        if twice and repr(again := self._answer(case)) != repr(answer):
            received = again.received if isinstance(again, Fault) else again
            return Fault(Kind.UNSTABLE, "the same input must get the same answer", answer, received)
        return judge(case, self.supports, answer)

    def _answer(self, case: Case) -> Any | Fault:
        self.worker.start(self.deadline)
        seconds = min(self.call_seconds, seconds_until(self.deadline))
        answer = self.worker.call(case, seconds)
        if isinstance(answer, Fault):
            if answer.kind is Kind.HANG and (
                seconds < self.call_seconds or len(case.y) >= _SLOW_IS_NO_HANG_FROM
            ):
                raise UndecidedError(
                    f"there was no answer in {seconds:.3g} s on {len(case.y):,} rows"
                )
            self.deaths += answer.is_fatal * (_MOST_DEATHS if answer.kind is Kind.HANG else 1)
        return answer

    def _search(self, check: NamedCheck, tally: _Tally) -> None:
        def fails(drawn: Case) -> bool:
            case = drawn.rounded()
            key = b"|".join(np.asarray(value).tobytes() for value in case.arguments().values())
            if tally.failure or key in tally.seen:
                return tally.failure is not None
            if self._is_declared_out(case):
                tally.skipped += 1
                return False
            fault = self._fault(case, check.name == "stability")
            if self._may_be_unsupported(case, fault):
                tally.refused[key] = self._undeclared(case)
                return False
            tally.seen.add(key)
            self._answered |= case.needs()
            tally.failure = (case, fault) if fault else None
            return fault is not None

        is_fixed = check.name == "small-cases"
        rng = np.random.default_rng([CHECKS.index(check), 0 if is_fixed else self.seed])
        inputs = Inputs(self.contract, self.supports, rng)
        if check.cases is None:
            inputs.drawn(fails)
        else:
            any(map(fails, check.cases(inputs)))

    def _shrunk(self, case: Case, fault: Fault) -> tuple[Case, Fault]:
        faults = [fault]

        def still_fails(candidate: Case) -> bool:
            if self.deaths >= _MOST_DEATHS or self._is_declared_out(candidate):
                return False
            try:
                found = self._fault(candidate, fault.kind is Kind.UNSTABLE)
            except UndecidedError:
                return False
            faults.extend(
                [found]
                if found
                and found.kind is fault.kind
                and not self._may_be_unsupported(candidate, found)
                else []
            )
            return faults[-1] is found

        return shrink(case, still_fails, _SHRINK_CALLS), faults[-1]

    def run(self, check: NamedCheck) -> Result | None:
        """`None` if every case of the check was left out."""
        started, tally, reason = time.perf_counter(), _Tally(), ""
        try:
            if self.deaths >= _MOST_DEATHS:
                raise UndecidedError("the implementation hung, or ended its process too often")
            self._search(check, tally)
        except UndecidedError as error:
            reason = str(error)
        if tally.refused and not reason:
            reason = self._what_to_declare(list(tally.refused.values()))
        if not (tally.seen or reason):
            return None
        scope = (
            f"{len(tally.seen):,} distinct inputs in {self.supports.dtype}"
            + f"; {tally.skipped:,} more were left out" * bool(tally.skipped)
        )
        is_whole = check.name == "small-cases" and not tally.skipped
        result = Result(
            id=f"conform.{self.contract}.{check.name}",
            statement=statement(self.contract, check),
            expected=Expected.FAILS if check.name in self.known else Expected.HOLDS,
            method="exhaustive" if is_whole else "random",
            verdict=Verdict.UNDECIDED
            if reason
            else Verdict.EXHAUSTED
            if is_whole
            else Verdict.SAMPLED,
            scope=f"nothing shown, because {reason}" if reason else scope,
            cases=len(tally.seen),
            seconds=0,
            values={"source": f"Kotłowski and Słowiński, {DEMANDS[self.contract][1]}"}
            | ({"known_because": self.known[check.name]} if check.name in self.known else {}),
        )
        result = self._refuted(result, *tally.failure) if tally.failure else result
        return replace(result, seconds=round(time.perf_counter() - started, 3))

    def _what_to_declare(self, refusals: list[set[str]]) -> str:
        """The fewest features, roughly, that explain all these refusals."""
        features: set[str] = set()
        for needs in sorted(refusals, key=len):
            if not needs & features:
                features |= needs - self._answered or needs
        declarations = [f"{name}=no" for name in sorted(features.difference(LOSS_KINDS))]
        if features.intersection(LOSS_KINDS):
            declarations.append(f"losses={','.join(k for k in LOSS_KINDS if k not in features)}")
        options = " ".join(f"--supports {declaration}" for declaration in declarations)
        return (
            f"it refused {counted(len(refusals), 'input')} of a kind that it does not declare. If "
            f"that is meant, declare it with {options}, or the same in Supports(...)"
        )

    def _refuted(self, result: Result, found: Case, first: Fault) -> Result:
        case, fault = self._shrunk(found, first)
        rows = counted(len(case.y), "label" if self.contract == "bayes" else "row")
        size = rows + f", shrunk from {len(found.y):,}" * (len(case.y) < len(found.y))
        values = {
            "kind": str(fault.kind),
            "cause": fault.cause,
            "headline": f"{self.contract}: {fault.cause} ({size})",
            "snippet": evidence.snippet(self.worker.implementation, case, fault),
            "judged_with": {
                key: getattr(self.supports, key) for key in ("dtype", "tolerance", "exact")
            },
        }
        witness = evidence.write_witness(case, fault)
        return replace(
            result,
            verdict=Verdict.REFUTED,
            scope=f"one witness of {size}",
            witness=witness,
            values=result.values | values,
        )

    def left_out(self, ran: set[str]) -> list[str]:
        limits, names = (
            self.supports,
            [check.name for check in CHECKS if self.contract in check.contracts],
        )
        has_loss = "loss_matrix" in ARGUMENTS[self.contract]
        return [
            *(f"the check {name}" for name in names if name not in ran),
            *(
                f"{kind} losses"
                for kind in LOSS_KINDS
                if has_loss and limits.declared(kind) is False
            ),
            *["values at the limits of floats"]
            * (not limits.extremes and self.contract != "bayes"),
            *["equality with multiple isotonic regression"] * (not limits.exact),
            *[f"more than {limits.max_rows:,} rows"] * (limits.max_rows < Supports.max_rows),
        ]

    def results(
        self, time_limit: float | None, progress: Callable[[int, int, str], None]
    ) -> Iterator[Result]:
        """Each check's result, as it comes."""
        self.deadline = deadline_after(time_limit)
        try:
            for done, check in enumerate(self.checks):
                progress(done, len(self.checks), check.name)
                result = self.run(check)
                if result is not None:
                    yield result
        finally:
            self.worker.close()

    def summed_up(self, results: list[Result]) -> Results:
        if not results:
            raise InputError("the declared support leaves no input to test")
        first, *rest = results
        left_out = self.left_out({result.id.rpartition(".")[2] for result in results})
        first = replace(first, values=first.values | {"left_out": left_out})
        return Results(_grouped([first, *rest]))


def _grouped(results: list[Result]) -> list[Result]:
    """Each failure names the first one with the same cause."""
    firsts: dict[tuple[Any, ...], str] = {}
    for at, result in enumerate(results):
        if result.witness:
            first = firsts.setdefault((result.expected, result.values["cause"]), result.id)
            if first != result.id:
                results[at] = replace(result, values=result.values | {"same_cause_as": first})
    return results


def check_implementation(
    implementation: Any,
    contract: str,
    *,
    supports: Supports | None = None,
    known_failures: Mapping[str, str] | None = None,
    seed: int = 0,
    call_seconds: float = CALL_SECONDS,
    time_limit: float | None = None,
    progress: Callable[[int, int, str], None] = lambda done, total, name: None,
) -> Results:
    """Run every check of a contract on a function or a `Command`. The results are true only if
    all came out as expected; `known_failures` maps a check's name to the reason why it fails."""
    session = Session(implementation, contract, supports, known_failures, seed, call_seconds)
    return session.summed_up(list(session.results(time_limit, progress)))
