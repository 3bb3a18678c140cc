"""A result on a loss as display blocks."""

from collections.abc import Iterator, Mapping, Sequence

from verifier.losses.stored import (
    Consequence,
    CostWindow,
    Diagnosis,
    LossValues,
    ReversalWitness,
    Spans,
)
from verifier.results.blocks import Block, Fields, HeatMap, Sentence, Simplex, Witness
from verifier.results.fields import Lines, case_blocks, cells, fields, shortened
from verifier.results.typed import encode


def loss_blocks(witness: ReversalWitness | None, values: LossValues) -> list[Block]:
    blocks: list[Block] = []
    if witness is None:
        setting = encode(values.parameters)
        blocks.append(
            fields(expression=values.expression, classes=values.classes, parameters=setting)
        )
    else:
        blocks.append(Witness(case_blocks(encode(witness))))
    if witness is None or witness.loss is None:
        blocks.append(
            fields(matrix=values.matrix, last_column_rejects=values.last_column_rejects or None)
        )
    blocks.append(fields(class_range=values.class_range, least_classes=values.least_classes))
    blocks.append(_family_fields(values))
    if values.diagnosis:
        blocks.append(_diagnosis_fields(values.diagnosis))
    blocks += [
        fields(
            read_as=Lines(values.read_as),
            class_order=values.class_order,
            action_order=values.action_order,
            reject=values.reject,
        ),
        values.remark_fields(),
        _extra_fields(values),
    ]
    if values.explanation:
        blocks.append(Sentence(values.explanation))
    if values.heat_map:
        blocks += _pictures(values.heat_map, witness, has_reject=values.last_column_rejects)
    return [*blocks, *_consequence_blocks(values.consequences or {})]


def _family_fields(values: LossValues) -> Fields:
    if values.monotone_for is None or values.end_points is None:
        return fields()
    return fields(
        monotone_for=intervals_in_words(values.monotone_for, values.end_points),
        not_monotone_for=spans_in_words(values.not_monotone_for),
        undecided_for=spans_in_words(values.undecided_for),
    )


def intervals_in_words(spans: Spans, end_points: Spans) -> str:
    return " and ".join(map(_interval, spans, end_points, strict=False)) or "no value shown"


def _interval(ends: Sequence[str], kinds: Sequence[str]) -> str:
    if ends[0] == ends[1]:
        return f"[{ends[0]}, {ends[1]}]"  # whatever is known of its neighbours
    low, high = (
        end if kind in ("open", "closed") else f"{shortened(end)} ({kind})"
        for end, kind in zip(ends, kinds, strict=True)
    )
    opening = "[" if kinds[0] == "closed" else "("
    closing = "]" if kinds[1] == "closed" else ")"
    return f"{opening}{low}, {high}{closing}"


def spans_in_words(spans: Spans | None) -> str | None:
    return "; ".join(f"{shortened(low)} to {shortened(high)}" for low, high in spans or ()) or None


def _diagnosis_fields(diagnosis: Diagnosis) -> Fields:
    answers = encode(diagnosis)
    del answers["violation_count"]
    if isinstance(diagnosis.violations, list) and diagnosis.violations:
        answers["violations"] = " ".join(cells(diagnosis.violations))
    return fields(**answers)


def _extra_fields(values: LossValues) -> Fields:
    return fields(
        repaired=values.repaired,
        changed_cells=values.changed_cells,
        total_change=encode(values.total_change),
        least_cost_allowed=encode(values.least_cost_allowed),
        written_to=values.written_to,
        repair_undecided=values.repair_undecided,
        consequences_not_searched=values.consequences_not_searched,
    )


def _pictures(
    window: CostWindow, witness: ReversalWitness | None, *, has_reject: bool
) -> Iterator[Block]:
    caption = "The costs." if window.is_whole else "The costs, in part."
    if window.marks:
        caption += " A red dot joins four cells that break condition (7)."
    if has_reject and window.is_whole:
        caption += " The last column is the reject option, which is outside the order."
    yield HeatMap(
        corner="true \\ predicted",
        rows=window.rows,
        columns=window.columns,
        texts=window.texts,
        shades=window.shades,
        dots=[(y, k) for y, k in window.marks],
        caption=caption,
    )
    if has_reject or (len(window.rows), len(window.columns)) != (3, 3):
        return
    if witness is None:
        yield Simplex(window.rows, window.shades, points=(), caption="")
    else:
        points = [("A", list(map(float, witness.lower))), ("B", list(map(float, witness.upper)))]
        caption = "B dominates A, yet gets the lower decision."
        yield Simplex(window.rows, window.shades, points, caption)


def _consequence_blocks(consequences: Mapping[str, Consequence]) -> Iterator[Block]:
    for found in consequences.values():
        yield Sentence(f"On data, {found.verdict}: {found.statement}")
        case = {key: value for key, value in (found.witness or {}).items() if key != "loss"}
        yield from case_blocks({**case, "scope": found.scope})
