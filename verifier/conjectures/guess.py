"""A user's function, as a predicate that the engines can test."""

import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from verifier.conjectures.noting import collecting_notes
from verifier.core.errors import UndecidedError
from verifier.core.json_object import JsonObject
from verifier.domains.parameters import Case, Parameters
from verifier.domains.shrinking import shrunk
from verifier.engines.predicate import NOT_APPLICABLE, Finding, PredicateOnDomains, write_witness

_HOLDS = Finding(holds=True)
_LONGEST_CASE = 600
_ON_ASSERT = "return False, rather than assert, to give a counterexample"


class FunctionError(Exception):
    """The user's function raised, or gave no answer. The message names the case."""


def where_raised(error: BaseException) -> str:
    """The last place in the user's own code, in brackets; or nothing."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in ("verifier", "numpy", *sys.stdlib_module_names):
            place = f" (in {frame.f_code.co_name}, line {line})"
    return place


@dataclass(frozen=True, eq=False)
class Guess(PredicateOnDomains):
    parameters: Parameters
    function: Callable[..., object]
    # The parameters that are not passed by name.
    by_position: Sequence[str]

    def __call__(self, /, **case: object) -> Finding:
        answer = self.answer(case)
        if answer is False:
            return Finding(holds=False, details=lambda: self._notes(case))
        return NOT_APPLICABLE if answer is None else _HOLDS

    def call(self, case: Case) -> bool | None:
        """Whatever the function raises passes through."""
        by_name = {name: value for name, value in case.items() if name not in self.by_position}
        answer = self.function(*(case[name] for name in self.by_position), **by_name)
        if answer is None:
            return None
        if not isinstance(answer, bool | np.bool_):
            raise TypeError(f"it must return True, False or None, not {type(answer).__name__}")
        return bool(answer)

    def answer(self, case: Case) -> bool | None:
        """`None` if the premises are not met."""
        try:
            return self.call(case)
        except UndecidedError, MemoryError:
            raise
        except (Exception, SystemExit) as error:
            given = ", ".join(f"{name}={value!r}" for name, value in case.items())
            said = _ON_ASSERT if isinstance(error, AssertionError) else " ".join(str(error).split())
            raised = f"{type(error).__name__}{where_raised(error)}: {said}"
            raise FunctionError(
                f"the function raised {raised}, when called with {given[:_LONGEST_CASE]}"
            ) from error

    def simplified(self, witness: JsonObject) -> JsonObject:
        """With numbers that are as small as a search can make them."""

        def fails(case: Case) -> bool:
            try:
                return self.answer(case) is False
            except FunctionError:
                return False

        return write_witness(self, shrunk(self.parameters, self.parameters.read(witness), fails))

    def _notes(self, case: Case) -> JsonObject:
        with collecting_notes() as notes:
            self.answer(case)
        return {self._free_name(name): value for name, value in notes.items()}

    def _free_name(self, name: str) -> str:
        """A note must not replace a value of the case."""
        return self._free_name(f"noted_{name}") if name in self.parameters.domains else name
