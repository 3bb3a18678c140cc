"""A trained model as a reader knows it, and its inputs as users and as its library see them.

Inside the audit a row is an array of floats, in which NaN is missing and a category is its code.
"""

import math
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fractions import Fraction
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from verifier.audit.ensemble import Ensemble
from verifier.audit.linear import Linear
from verifier.audit.links import Link
from verifier.core.errors import InputError
from verifier.core.exact import Array

if TYPE_CHECKING:
    from pandas import DataFrame

# Rows as a library takes them from its users.
type Table = Array | DataFrame


@dataclass(frozen=True)
class Categories:
    """The values of a feature that is not a plain number. A value's code is its place."""

    values: Sequence[Hashable]
    # Whether the values rise in this order.
    is_ordered: bool = False
    # Whether the library wants a pandas category, and not just the values.
    needs_dtype: bool = False
    # The code that stands for every value that the model has not seen, if there is one.
    other: int | None = None
    # An encoder tells `None` from NaN.
    is_gap_none: bool = False

    @property
    def gap(self) -> float | None:
        """What the library is given for a missing value."""
        return None if self.is_gap_none else math.nan

    @property
    def are_objects(self) -> bool:
        """Whether their column cannot be one of numbers."""
        return self.gap is None or any(isinstance(value, str) for value in self.values)


class Span(NamedTuple):
    """Both ends are in it."""

    low: float
    high: float


class Member(NamedTuple):
    """One of the models whose scores a calibration turns into a probability."""

    model: Model
    # -1 if the probability falls as its score rises.
    sign: int


class Outputs(Enum):
    """What the columns of a model's output are."""

    SEPARATE = auto()  # each is a prediction of its own, or rises with one
    SORTED = auto()  # quantiles, which the library sorts in each row
    SOFTMAX = auto()  # class scores
    PROBABILITIES = auto()
    UNKNOWN_LINK = auto()  # class scores, of which we know only that the greatest wins


@dataclass(frozen=True)
class Call:
    """One of the library's own predictions: as Python source in terms of `model` and `rows`, and
    as a function of the rows. That is `None` if the library is absent, or cannot load the model."""

    source: str
    function: Callable[[Table], ArrayLike] | None = None


@dataclass(frozen=True)
class Chances:
    """Probabilities that a model gives, and that its form does not make valid."""

    call: Call
    # Runs of columns that must add up to 1. Without any, each column is an event of its own.
    distributions: Sequence[range] = ()


@dataclass(frozen=True)
class Reading:
    """The choices that a model leaves open, as they were made. `None` if one does not arise."""

    missing_marker: float | None = None
    trees: Literal["all", "best"] | None = None
    # Whether several quantiles are sorted in each row, which depends on the library's release.
    sorted_quantiles: bool | None = None
    # Whether it took the data to tell which features have the model's categories.
    categories_from_data: bool | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """It is read as trees, as a linear model, or as the members of a calibration. If it is none of
    these, then `not_modelled` says why, and only `call` can be used."""

    library: str
    names: list[str]
    ensemble: Ensemble | None = None
    linear: Linear | None = None
    members: Sequence[Member] = ()
    not_modelled: str = ""
    # The kinds of stage that stand before or around it.
    stages: Sequence[str] = ()
    # Trees whose thresholds guide a search, where they do not tell the whole model.
    outline: Ensemble | None = None
    call: Call = field(default_factory=lambda: Call(""))
    # Gives the predicted labels, where those need not be the classes of the greatest output.
    classify: Call | None = None
    # Python source: what the calls need, and how to make `model` from the file `path`.
    imports: str = ""
    loader: str = ""
    takes_frame: bool = False
    directions: Sequence[int] = ()

    outputs: Outputs = Outputs.SEPARATE
    output_name: str = "raw score"
    intercepts: Sequence[float] = ()
    # From separate outputs to what users see, if that is known and is something else.
    link: Link | None = None
    # Those of separate outputs, if they are known. Only the order between outputs needs them.
    separate_intercepts: Sequence[float] = ()
    # How far two unequal ones may be off, where the library works them out in float32.
    intercept_rounding: float = 0.0
    # The level of each output, if they are quantiles or the like.
    levels: Sequence[float] = ()
    chances: Chances | None = None
    audited_outputs: int | None = None
    # In the order of the outputs. With one output, it speaks for the second of two classes.
    classes: Sequence[Hashable] = ()
    # The same from the lowest up, if the model knows that.
    ordered_classes: Sequence[Hashable] | None = None

    is_float32: bool = False
    # Features that are given to a pipeline in float32, in which its stages then compute.
    singles: Collection[int] = ()
    never_missing: Collection[int] = ()
    # Numbers on which it raises, such as those that have no logarithm.
    refused: Mapping[int, Sequence[Span]] = field(default_factory=dict)
    # Numbers that a power makes so large that the library may raise. They are audited, not drawn.
    overflowing: Mapping[int, Sequence[Span]] = field(default_factory=dict)
    # Numbers that the model takes as missing.
    missing_markers: Sequence[float] = ()
    categories: Mapping[int, Categories] = field(default_factory=dict)
    # Categorical features for which the model has kept only codes of its own making.
    lost_categories: Collection[int] = ()
    # Features whose categories were matched to them by a guess.
    guessed_categories: Collection[int] = ()
    # Whether the model by itself shows that `categories` is right.
    settles_categories: bool = True

    # What a verdict takes for granted, and the options that it was read with.
    assumptions: Sequence[str] = ()
    reading: Reading = field(default_factory=Reading)
    # Settings under which the library is known to break its constraints.
    causes: Sequence[str] = ()

    @property
    def known_trees(self) -> Ensemble | None:
        """Their splits are the model's, whether or not they tell all of it."""
        return self.ensemble or self.outline

    @property
    def form(self) -> Ensemble | Linear | None:
        """With which we can evaluate it ourselves, and exactly."""
        return self.ensemble or self.linear

    @property
    def is_read(self) -> bool:
        return self.form is not None or bool(self.members)

    def is_stepwise_in(self, feature: int) -> bool:
        """Whether it is known to be constant between the feature's edges."""
        if self.linear is not None:
            return not any(term.is_smooth for term in self.linear.terms_of(feature))
        if self.members:
            return all(member.model.is_stepwise_in(feature) for member in self.members)
        return self.ensemble is not None

    def edges_of(self, feature: int) -> Array:
        """The values after which it may jump or turn, as far as they are known."""
        parts = [member.model.edges_of(feature) for member in self.members]
        parts += [form.edges_of(feature) for form in (self.known_trees, self.linear) if form]
        for low, high in self.refused.get(feature, ()):
            parts.append(np.array([math.nextafter(low, -math.inf), high]))
        return np.unique(np.concatenate([[], *parts]))

    def unread(self, why: str) -> Model:
        """To be searched, with its thresholds as a guide."""
        trees = self.known_trees
        return replace(
            self, ensemble=None, linear=None, members=(), outline=trees, not_modelled=why
        )

    @property
    def can_predict(self) -> bool:
        return self.call.function is not None or self.classify is not None

    @property
    def largest_input(self) -> float:
        """The libraries put a threshold just past this, to part the missing values from all."""
        return 3.4e38 if self.is_float32 or self.singles else 1e300

    def users_row(self, row: Sequence[float]) -> list[Hashable]:
        """With categories by their values, and `None` for missing."""
        values: list[Hashable] = []
        for at, number in enumerate(row):
            if math.isnan(number):
                values.append(None)
            elif at in self.categories:
                values.append(self.categories[at].values[int(number)])
            else:
                values.append(number)
        return values

    def table(self, rows: Array) -> Table:
        if self.takes_frame:
            if find_spec("pandas") is None:  # the tree libraries take codes in an array as well
                return rows
            return self._frame(rows)
        if not self.categories:
            return rows.astype(np.float32) if self.singles else rows
        table = rows.astype(object)
        for at in self.categories:
            table[:, at] = self._values(rows, at)
        return table

    def _values(self, rows: Array, feature: int) -> list[Hashable]:
        own = self.categories[feature]
        codes = rows[:, feature].tolist()
        return [own.gap if math.isnan(code) else own.values[int(code)] for code in codes]

    def _frame(self, rows: Array) -> DataFrame:
        import pandas

        columns: dict[int, object] = dict(enumerate(rows.T))
        for at in self.singles:
            columns[at] = rows[:, at].astype(np.float32)
        for at, categories in self.categories.items():
            columns[at] = self._values(rows, at)
            if categories.needs_dtype:
                columns[at] = pandas.Categorical(
                    columns[at], list(categories.values), categories.is_ordered
                )
            elif categories.are_objects:  # or a column of nothing but gaps would pass for numbers
                columns[at] = pandas.Series(columns[at], dtype=object)
        return pandas.DataFrame(columns).set_axis(self.names, axis=1)

    def answer(self, call: Call, rows: Array) -> ArrayLike:
        assert call.function is not None
        try:
            with warnings.catch_warnings(action="ignore"):
                return call.function(self.table(rows))
        except InputError, MemoryError:
            raise
        except Exception as error:
            first_line = str(error).strip().partition("\n")[0]
            raise InputError(
                f"the model raised {type(error).__name__} when asked to predict: {first_line}"
            ) from error

    def predict(self, rows: Array, call: Call | None = None) -> Array:
        """The library's own outputs, a column for each; those of another call if one is given."""
        call = call or self.call
        answer = self.answer(call, rows)
        try:
            return np.asarray(answer, dtype=float).reshape(len(rows), -1)
        except TypeError, ValueError:
            raise InputError(f"{call.source} does not give numbers for each row") from None

    def scores(self, rows: Array) -> Array:
        """The same from our reading of it, in floats; up to a constant if `intercepts` is empty."""
        assert self.form is not None
        scores = self.form.scores(rows) + (self.intercepts or 0)
        return np.sort(scores) if self.outputs is Outputs.SORTED else scores

    def exact_scores(self, row: Sequence[float]) -> list[Fraction]:
        assert self.form is not None
        scores = self.form.exact_scores(row)
        if self.intercepts:
            constants = map(Fraction, self.intercepts)
            scores = [total + constant for total, constant in zip(scores, constants, strict=True)]
        return sorted(scores) if self.outputs is Outputs.SORTED else scores
