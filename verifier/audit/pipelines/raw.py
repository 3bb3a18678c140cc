"""The values that a chain's raw features can take."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from verifier.audit.model import Categories, Span
from verifier.audit.pipelines.columns import Step, spans, under
from verifier.audit.pipelines.tables import Encoding, Findings
from verifier.core.exact import Array

# Later stages may scale it further, and many estimators then cast it to float32.
_HUGE = 1e20
_OTHER = "any other"


def raw_categories(findings: Findings, in_data: Mapping[int, Categories]) -> dict[int, Categories]:
    categories = dict(in_data)
    for feature, encodings in findings.encodings.items():
        made_up = findings.made_up.get(feature, [])
        own = _encoded(encodings, made_up, in_data.get(feature))
        is_gap_none = feature in findings.knowing_none or in_data.get(feature, own).is_gap_none
        categories[feature] = replace(own, is_gap_none=is_gap_none)
    return categories


def _encoded(
    encodings: Sequence[Encoding], made_up: Sequence[Hashable], in_data: Categories | None
) -> Categories:
    def is_accepted(value: Hashable) -> bool:
        return all(encoding.accepts(value) for encoding in encodings)

    needs_dtype = any(encoding.needs_dtype for encoding in encodings)
    if in_data is not None and in_data.is_ordered:
        return Categories(list(filter(is_accepted, in_data.values)), True, needs_dtype)
    ordered_first = sorted(encodings, key=lambda encoding: not encoding.is_ordered)
    known = dict.fromkeys(value for encoding in ordered_first for value in encoding.values)
    # A constant that stands for missing has no place in an order.
    values = [value for value in known if is_accepted(value)]
    real = [value for value in values if value not in made_up] or values
    if not needs_dtype and _are_plain_numbers(values):
        return Categories(sorted(real, key=_size), is_ordered=True)
    if ordered_first[0].is_ordered:
        return Categories(real, True, needs_dtype)
    if needs_dtype or _OTHER in known or not is_accepted(_OTHER):
        return Categories(values, False, needs_dtype)
    return Categories([*values, _OTHER], other=len(values))


def _size(value: Hashable) -> float:
    assert isinstance(value, int | float)
    return value


def _are_plain_numbers(values: Sequence[Hashable]) -> bool:
    return all(isinstance(value, int | float) for value in values)


def raw_values(categories: Categories) -> Array:
    """By code, with the missing value last."""
    values = np.empty(len(categories.values) + 1, dtype=object)
    values[:] = [*categories.values, categories.gap]
    is_numeric = _are_plain_numbers(categories.values) and categories.gap is not None
    return values.astype(float) if is_numeric else values


def by_code(table: Array, codes: Array) -> Array:
    """From a table like that of `raw_values`."""
    return np.asarray(table[np.nan_to_num(codes, nan=-1).astype(int)])


def spans_without_a_number(
    findings: Findings, categories: Mapping[int, Categories]
) -> dict[int, list[Span]]:
    """Where some column, such as a logarithm, is NaN or infinite. A later stage may refuse that."""
    return _spans(findings, categories, Step(np.asarray), lambda values: ~np.isfinite(values))


def overflowing_spans(
    findings: Findings, categories: Mapping[int, Categories]
) -> dict[int, list[Span]]:
    cut = Step(np.asarray, [under(-_HUGE), _HUGE])
    return _spans(findings, categories, cut, lambda values: abs(values) > _HUGE)


def _spans(
    findings: Findings,
    categories: Mapping[int, Categories],
    cut: Step,
    is_odd: Callable[[Array], Array],
) -> dict[int, list[Span]]:
    found: dict[int, set[Span]] = {}
    for column in findings.partial:
        if column.feature in categories:
            continue
        lows, highs = spans(column.then(cut).edges())
        odd = is_odd(column(lows)) & is_odd(column(highs))
        own = found.setdefault(column.feature, set())
        own.update(map(Span, lows[odd].tolist(), highs[odd].tolist(), strict=True))
    return {feature: sorted(own) for feature, own in found.items() if own}


def joined(own: Sequence[Span]) -> list[Span]:
    """The same numbers, from spans that are sorted."""
    whole: list[Span] = []
    for span in own:
        if whole and span.low <= math.nextafter(whole[-1].high, math.inf):
            whole[-1] = Span(whole[-1].low, max(span.high, whole[-1].high))
        else:
            whole.append(span)
    return whole
