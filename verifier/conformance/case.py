"""One input for an implementation. Each contract has its own type of case."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from verifier.conformance.faults import Fault
from verifier.conformance.judging import NO_ROWS, Demands, JsonDemands, Precision, judge
from verifier.conformance.stored_input import StoredInput
from verifier.conformance.supports import Supports
from verifier.core.exact import Array
from verifier.core.json_object import JsonObject

type Arguments = dict[str, Array | int | float]
# The names of the answers to a case that makes two requests.
FIRST = "first"
SECOND = "second"


@dataclass(frozen=True, eq=False, kw_only=True)
class Case(ABC):
    # What `size` counts.
    unit: ClassVar[str] = "row"
    # The arrays that hold integers, named alike as fields and as arguments. The rest hold floats.
    label_fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @abstractmethod
    def read(cls, stored: StoredInput) -> Self:
        """Raises `CertificateError` for an input that the contract does not oblige anyone to take.
        It must give back whatever `to_json` writes."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def arguments(self) -> Arguments:
        """By their names in a request, in the order of the call."""

    @abstractmethod
    def demands(self, precision: Precision) -> Demands | JsonDemands:
        """Only what the theory does. It is never asked of an empty case."""

    def fault_in(self, received: object, precision: Precision) -> Fault | None:
        return judge(self.demands(precision) if self.size > 0 else NO_ROWS, received)

    def requests(self) -> list[Self]:
        """The calls to make: this one, or two whose answers are judged together."""
        return [self]

    def options(self) -> dict[str, bool]:
        """The keyword arguments of the call."""
        return {}

    def needs(self) -> set[str]:
        """The optional features that this input uses, as `Supports.declared` names them."""
        return set()

    def fits(self, supports: Supports) -> bool:
        """Whether it is within the declared sizes."""
        return True

    def simpler(self) -> Iterator[Self]:
        """Valid cases to try in place of this one if it fails, the boldest first."""
        return iter(())

    def rounded(self, dtype: str) -> Self:
        """In the types that the implementation will see, so that the judge sees the same."""
        arrays = {
            name: value.astype(np.int64 if name in self.label_fields else dtype)
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def to_json(self) -> JsonObject:
        arguments = {name: np.asarray(value).tolist() for name, value in self.arguments().items()}
        return arguments | self.options()
