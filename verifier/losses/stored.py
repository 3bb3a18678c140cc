"""The witness and the values of a result on a loss. docs/losses.md says what each field means."""

from fractions import Fraction
from typing import Literal

from verifier.core.json_object import JsonObject
from verifier.files.remarks import TableRemarks
from verifier.results.typed import Part
from verifier.results.verdicts import Verdict

type Undecided = Literal["undecided"]
# Costs as text, since there may be millions, and they may be irrational.
type Costs = list[list[str]]
# Pairs of a lower and an upper end.
type Spans = list[list[str]]
# The values that hold those.
SPANS = ("monotone_for", "end_points", "not_monotone_for", "undecided_for")


class ReversalWitness(Part, frozen=True, kw_only=True):
    """It has the `loss`, or else the `expression` that gives it."""

    loss: Costs | None = None
    last_column_rejects: bool = False
    expression: str | None = None
    classes: int | None = None
    parameters: dict[str, Fraction] | None = None
    lower: list[Fraction]
    upper: list[Fraction]
    lower_label: int
    upper_label: int
    depends_on_tie_rule: bool


class Diagnosis(Part, frozen=True, kw_only=True):
    """Of the ordered actions. Unless there is one for each class, only (7) has a meaning."""

    zero_diagonal: bool | Undecided | None = None
    positive_off_diagonal: bool | Undecided | None = None
    v_shaped: bool | Undecided | None = None
    condition_7: bool | Undecided
    violation_count: int | Undecided
    violations: list[list[int]] | Undecided
    depends_on_difference: bool | Undecided | None = None
    convex_rows: bool | Undecided | None = None
    linear: bool | Undecided | None = None
    alpha: str | None = None


class CostWindow(Part, frozen=True):
    """What the report draws: the whole matrix, or a window of it at the first violation."""

    rows: list[str]
    columns: list[str]
    texts: list[list[str]]
    shades: list[list[float]]
    marks: list[list[int]]
    is_whole: bool


class Consequence(Part, frozen=True):
    statement: str
    verdict: Verdict
    scope: str
    cases: int
    witness: JsonObject | None


class LossValues(TableRemarks, frozen=True):
    # The problem.
    matrix: Costs | None = None
    last_column_rejects: bool = False
    expression: str | None = None
    classes: int | None = None
    parameters: dict[str, Fraction] | None = None
    ranges: dict[str, list[Fraction]] | None = None
    # "LOW:HIGH" or "all", and the fewest classes in that range on which the loss fails.
    class_range: str | None = None
    least_classes: int | None = None
    read_as: list[str] | None = None
    class_order: str | None = None
    action_order: str | None = None
    reject: str | None = None

    # Of one loss, or of the member of a family that refutes it.
    explanation: str | None = None
    diagnosis: Diagnosis | None = None
    heat_map: CostWindow | None = None

    # Of a family with one range.
    monotone_for: Spans | None = None
    end_points: Spans | None = None
    not_monotone_for: Spans | None = None
    undecided_for: Spans | None = None

    repaired: Costs | None = None
    changed_cells: list[str] | None = None
    total_change: Fraction | None = None
    least_cost_allowed: Fraction | None = None
    repair_undecided: str | None = None
    written_to: str | None = None

    consequences: dict[str, Consequence] | None = None
    consequences_not_searched: str | None = None
