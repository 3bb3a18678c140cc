"""The values of a result on the order of outputs, as its JSON holds them."""

from typing import Literal

from msgspec.structs import asdict, replace

from verifier.audit.data import Data
from verifier.audit.outputs.ladder import Gap, Ladder
from verifier.audit.parts import Count, ProblemValues
from verifier.audit.record import problem_values
from verifier.audit.snippet import row_snippet
from verifier.core.exact import Array


class OrderValues(ProblemValues, frozen=True, kw_only=True):
    question: Literal["order"]
    # Tells other programs that `sampled` is not a pass.
    needs_proof: bool
    # Of outputs that have no order of their own.
    direction: Literal["increasing", "decreasing"] | None = None
    # Of each output.
    levels: list[float] | None = None

    # Of a refutation: the output that must not be over the next, or the one that is negative.
    outputs: list[Count] | None = None
    crossing: float | None = None
    # A file has `None` for a figure that is not finite.
    predict_gives: list[float | None] | None = None
    predict_shows_it: bool | None = None
    snippet: str | None = None


OF_A_CROSSING = ("outputs", "crossing", "predict_gives", "predict_shows_it", "snippet")


def order_values(ladder: Ladder, data: Data | None = None) -> OrderValues:
    values = OrderValues(
        question="order",
        needs_proof=True,
        levels=ladder.levels or None,
        **asdict(problem_values(ladder.problem, data)),
    )
    if ladder.has_own_order:
        return values
    return replace(values, direction="decreasing" if ladder.falls else "increasing")


def with_replay(values: OrderValues, ladder: Ladder, gap: Gap, row: Array) -> OrderValues:
    """With what the model's own library gives for the row, if it is there to ask."""
    model = ladder.model
    values = replace(values, snippet=row_snippet(ladder.problem, model.call, row))
    if not model.can_predict:
        return values
    outputs = model.predict(row[None].copy())
    crossing = ladder.crossings(outputs)[0, ladder.gaps.index(gap)]
    return replace(values, predict_gives=outputs[0].tolist(), predict_shows_it=bool(crossing > 0))
