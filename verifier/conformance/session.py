"""One implementation under one contract: asking it, and judging what comes back."""

from verifier.conformance.case import FIRST, SECOND, Case
from verifier.conformance.command import Implementation
from verifier.conformance.contract import SomeContract
from verifier.conformance.faults import Fault, Kind
from verifier.conformance.judging import Precision
from verifier.conformance.protocol import Answer, request_line
from verifier.conformance.supports import Supports
from verifier.conformance.workers import Worker
from verifier.core.errors import InputError, UndecidedError
from verifier.core.time_limit import seconds_left

_MOST_DEATHS = 12
_SLOW_IS_NO_HANG_FROM = 1_000


class Session:
    def __init__(
        self,
        implementation: Implementation,
        contract: SomeContract,
        supports: Supports,
        call_seconds: float,
    ) -> None:
        if not call_seconds > 0:
            raise InputError(
                f"the time for a call is {call_seconds}; it must be a positive number of seconds"
            )
        self.implementation = implementation
        self.contract = contract
        self.supports = supports
        self.precision = Precision.of(supports)
        # The optional features of all inputs that were not refused.
        self.answered: set[str] = set()
        self._worker = Worker(implementation, contract.call.run, contract.case.label_fields)
        self._call_seconds = call_seconds
        self._deaths = 0
        self._has_hung = False

    def require_alive(self) -> None:
        """Each hang and each new start takes long, so at some point we stop asking."""
        if self._has_hung or self._deaths >= _MOST_DEATHS:
            raise UndecidedError("the implementation hung, or ended its process too often")

    def fault(self, case: Case, asks_twice: bool) -> Fault | None:
        """The case must be rounded to the declared dtype."""
        answer = self._ask(case)
        if isinstance(answer, Fault):
            return answer
        if asks_twice:
            again = self._ask(case)
            # By `repr`, since NaN does not equal itself.
            if repr(again) != repr(answer):
                received = again.received if isinstance(again, Fault) else again.value
                cause = "the same input must get the same answer"
                return Fault(Kind.UNSTABLE, cause, received, expected=answer.value)
        return case.fault_in(answer.value, self.precision)

    def _ask(self, case: Case) -> Answer | Fault:
        answers = []
        for request in case.requests():
            reply = self._ask_once(request)
            if isinstance(reply, Fault):
                return reply
            answers.append(reply.value)
        if len(answers) == 1:
            return Answer(answers[0])
        return Answer(dict(zip((FIRST, SECOND), answers, strict=True)))

    def _ask_once(self, case: Case) -> Answer | Fault:
        self._worker.start()
        request = request_line(self.contract.name, self.supports.dtype, case)
        seconds = min(self._call_seconds, seconds_left())
        reply = self._worker.ask(request, seconds)
        if isinstance(reply, Answer):
            return reply
        if reply.kind is Kind.HANG:
            was_cut_short = seconds < self._call_seconds
            if was_cut_short or case.size >= _SLOW_IS_NO_HANG_FROM:
                raise UndecidedError(
                    f"there was no answer in {seconds:.3g} s on {case.size:,} {case.unit}s"
                )
            self._has_hung = True
        if reply.is_fatal:
            self._deaths += 1
        return reply

    def close(self) -> None:
        self._worker.close()
