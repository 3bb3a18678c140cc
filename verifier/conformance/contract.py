"""What a module in `contracts/` defines: how to call, what to call with, and the named checks."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from hypothesis.strategies import SearchStrategy

from verifier.conformance.case import Case
from verifier.conformance.supports import Supports


class Inputs:
    """Makes the cases of one check. Each check gets a new one, with a generator of its own."""

    def __init__(self, supports: Supports, rng: np.random.Generator) -> None:
        self.supports = supports
        self.rng = rng

    @classmethod
    def left_out(cls, supports: Supports) -> list[str]:
        """What these declarations keep from being tested, besides whole checks."""
        return []


@dataclass(frozen=True)
class Drawn:
    """Cases that Hypothesis chooses."""

    # Of functions, since making a case may use the generator, which a strategy must not.
    makers: SearchStrategy[Callable[[], Case]]
    examples: int = 150


type Cases[NeededInputs: Inputs] = Callable[[NeededInputs], Iterable[Case] | Drawn]


@dataclass(frozen=True)
class Check[NeededInputs: Inputs]:
    name: str
    # Ends the sentence that the contract's `demand` starts.
    on: str
    cases: Cases[NeededInputs]
    # The field of `Supports` that must not be `False`.
    needs: str | None = None
    # Whether the cases are a fixed list, which no seed changes.
    is_exhaustive: bool = False
    asks_twice: bool = False

    def applies(self, supports: Supports) -> bool:
        return self.needs is None or supports.declared(self.needs) is not False


def small_cases[OwnInputs: Inputs](cases: Cases[OwnInputs]) -> Check[OwnInputs]:
    on = "on a fixed list of all the smallest inputs"
    return Check("small-cases", on, cases, is_exhaustive=True)


def random_cases[OwnInputs: Inputs](cases: Cases[OwnInputs]) -> Check[OwnInputs]:
    return Check("random-cases", "on inputs that Hypothesis draws", cases)


def stability[OwnInputs: Inputs](cases: Cases[OwnInputs]) -> Check[OwnInputs]:
    on = "and gives the same answer when asked twice"
    return Check("stability", on, cases, needs="deterministic", asks_twice=True)


def _plain_call_lines(arguments: Sequence[str], options: Sequence[str]) -> list[str]:
    return [f"print(f({', '.join([*arguments, *options])}))"]


@dataclass(frozen=True)
class Call:
    """How an implementation is asked. By default, as a function of the case's arguments."""

    # Takes the implementation, the arguments and the options. It is copied to the worker process,
    # with every global that it names, so it should name nothing but numpy.
    run: Callable[..., object] = operator.call
    # The same as lines of a snippet, from the arguments' names and the options as `name=value`.
    lines: Callable[[Sequence[str], Sequence[str]], list[str]] = _plain_call_lines


@dataclass(frozen=True, kw_only=True)
class Contract[OwnInputs: Inputs]:
    # As its module is named, with hyphens for underscores.
    name: str
    # Follows the words "The implementation".
    demand: str
    source: str
    case: type[Case]
    inputs: type[OwnInputs]
    checks: Sequence[Check[OwnInputs]]
    call: Call = Call()


type SomeContract = Contract[Inputs]
type SomeCheck = Check[Inputs]
