"""The witness and the values of an audit's result, as its JSON holds them."""

from collections.abc import Hashable
from typing import Annotated, Literal

import msgspec
import numpy as np

from verifier.files.remarks import TableRemarks
from verifier.results.blocks import Fields, Series, Witness
from verifier.results.fields import Lines, fields
from verifier.results.typed import Part
from verifier.results.verdicts import Verdict

# A number, a category or a class.
type Plain = bool | int | float | str
type Count = Annotated[int, msgspec.Meta(ge=0)]


def plain(value: Hashable) -> Plain:
    """What JSON cannot hold becomes its text."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, int | float) and type(value) in (bool, int, float):
        return value
    return str(value)


class AuditWitness(Part, frozen=True):
    """Two rows, in which `None` is missing."""

    features: list[str]
    lower: list[Plain | None]
    upper: list[Plain | None]

    @property
    def rows(self) -> list[list[Plain | None]]:
        return [self.lower, self.upper]


class RowWitness(Part, frozen=True):
    """One row, likewise."""

    features: list[str]
    row: list[Plain | None]

    @property
    def rows(self) -> list[list[Plain | None]]:
        return [self.row]

    def block(self) -> Witness:
        return Witness([fields(features=self.features, row=self.row)])


class FeatureDomain(Part, frozen=True):
    """A `Domain` that the user gave. An end that is `None` is open."""

    feature: str
    low: Plain | None = None
    high: Plain | None = None
    integer: bool = False
    missing: bool = True


class ProblemValues(TableRemarks, frozen=True, kw_only=True):
    """What every result records of its model, its domain and its data."""

    library: str
    import_check: str
    # In words, for every feature.
    domain: list[str]

    # Results of earlier releases have the domain only in words.
    domains: list[FeatureDomain] | None = None
    # From the lowest up.
    classes: list[Plain] | None = None
    # The values of each categorical feature, in the order of their codes.
    categories: dict[str, list[Plain]] | None = None
    model_file: str | None = None
    sha256: str | None = None

    # The kinds of stage that a pipeline was read through.
    stages: list[str] | None = None

    # What the model leaves open; see `model.Reading`.
    missing_marker: float | None = None
    trees: Literal["all", "best"] | None = None
    sorted_quantiles: bool | None = None
    categories_from_data: bool | None = None

    # How the data were read, besides the remarks on their table.
    unknown_categories_taken_as_missing: str | None = None

    def problem_fields(self) -> Fields:
        return fields(
            library=self.library,
            stages=self.stages,
            import_check=self.import_check,
            domain=Lines(self.domain),
            missing_marker=self.missing_marker,
            trees=self.trees,
            unknown_categories_taken_as_missing=self.unknown_categories_taken_as_missing,
            model_file=self.model_file,
            sha256=self.sha256,
        )


class MovedRow(Part, frozen=True):
    """The worst move of one row of the data, which counts from 0."""

    row: Count
    value: Plain
    moved_to: Plain
    # A file has `None` for a figure that is not finite.
    before: float | None
    after: float | None


class AuditValues(ProblemValues, frozen=True, kw_only=True):
    feature: str
    direction: Literal["increasing", "decreasing"]
    question: Literal["score", "tails", "class"]
    # Tells other programs that `sampled` is not a pass.
    needs_proof: bool

    # With data. The sizes are on the scale that `own_scale` names.
    rows_in_data: Count | None = None
    rows_outside_the_domain: Count | None = None
    rows_affected: Count | None = None
    # If not, the counts and the largest change may be too low.
    harm_is_exact: bool | None = None
    own_scale: str | None = None
    largest_change: float | None = None
    cutoff: float | None = None
    decisions_flipped: Count | None = None
    worst_rows: list[MovedRow] | None = None

    # Of a fall that the exact method found.
    largest_step: float | None = None
    largest_step_is_at_most: float | None = None
    region: list[str] | None = None
    rows_in_region: Count | None = None
    of_those_beside_the_threshold: Count | None = None
    trees_at_fault: list[Count] | None = None

    # Of a fall that the search found.
    step_found: float | None = None

    # Of any fall.
    # The row of the data that is one of the witness's two. Its fall need not be the largest step.
    witness_row: Count | None = None
    output: Count | None = None
    # A file has `None` for a figure that is not finite.
    predict_gives: list[Plain | list[float | None] | None] | None = None
    predict_shows_it: bool | None = None
    notes: list[str] | None = None
    snippet: str | None = None
    curves: list[Series] | None = None
    quantity: str | None = None
    axis: str | None = None
    marked: list[float] | None = None


EXACT = "exact"
SEARCH = "search"
METHODS = {EXACT: (Verdict.PROVED, Verdict.REFUTED), SEARCH: (Verdict.SAMPLED, Verdict.REFUTED)}
# The values that only a refutation by each method has, and those that any may have.
OF_A_FALL_BY = {
    EXACT: (
        "largest_step",
        "largest_step_is_at_most",
        "region",
        "rows_in_region",
        "of_those_beside_the_threshold",
        "trees_at_fault",
    ),
    SEARCH: ("step_found",),
}
OF_ANY_FALL = (
    "witness_row",
    "output",
    "predict_gives",
    "predict_shows_it",
    "notes",
    "snippet",
    "curves",
    "quantity",
    "axis",
    "marked",
)
