"""What flows from one stage to the next, and what reading the stages finds out on the way."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from verifier.audit.pipelines.columns import Column, Step

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True)
class Columns:
    each: Sequence[Column]
    # Whether the library holds them in a sparse matrix.
    is_sparse: bool = False

    def __len__(self) -> int:
        return len(self.each)

    @property
    def is_single(self) -> bool:
        """Whether the library holds them in float32, and so computes in that."""
        return all(column.is_single for column in self.each)

    def then(self, steps: Iterable[Step]) -> Columns:
        """With one step for each column."""
        stepped = [column.then(step) for column, step in zip(self.each, steps, strict=True)]
        return Columns(stepped, self.is_sparse).in_one_type()

    def in_one_type(self) -> Columns:
        """As in an array, where one column of doubles makes all so."""
        if self.is_single:
            return self
        return Columns([replace(own, is_single=False) for own in self.each], self.is_sparse)

    def taking(self, places: Iterable[int]) -> Columns:
        return Columns([self.each[at] for at in places], self.is_sparse)


class Encoding(NamedTuple):
    """The categories that some stage knows of a raw feature."""

    values: Sequence[Hashable]
    # Whether someone listed them in this order.
    is_ordered: bool
    # Whether the stage takes a raw value without raising.
    accepts: Callable[[Hashable], bool]
    needs_dtype: bool = False


class Passage(NamedTuple):
    """One stage, with our reading of what goes in and what comes out."""

    stage: BaseEstimator
    given: Columns
    made: Columns
    # Those that its `transform` is called with.
    options: Mapping[str, object] = MappingProxyType({})


@dataclass
class Findings:
    encodings: dict[int, list[Encoding]] = field(default_factory=dict)
    passages: list[Passage] = field(default_factory=list)
    wrappers: list[BaseEstimator] = field(default_factory=list)
    # Columns such as logarithms and powers, which are not finite for some numbers.
    partial: list[Column] = field(default_factory=list)
    # For each raw feature, the constants that imputers put in. They are no categories of its own.
    made_up: dict[int, list[Hashable]] = field(default_factory=dict)
    # Raw features in which some stage knows `None`, and those in which one knows NaN as a category.
    knowing_none: set[int] = field(default_factory=set)
    knowing_nan: set[int] = field(default_factory=set)

    def stage_names(self) -> list[str]:
        stages = [*(passage.stage for passage in self.passages), *self.wrappers]
        names = dict.fromkeys(type(stage).__name__ for stage in stages)
        return [name for name in names if name != "Pipeline"] or ["Pipeline"]

    def add_encoding(self, column: Column, encoding: Encoding) -> None:
        self.encodings.setdefault(column.feature, []).append(encoding)
