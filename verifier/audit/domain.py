"""The inputs that an audit covers: from the domains that a user gives, to cells."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

import numpy as np

from verifier.audit.cells import Cells, OrderedCells, UnorderedCells
from verifier.audit.model import Categories, Model
from verifier.core.errors import InputError
from verifier.core.exact import rational, shown
from verifier.core.names import Places, are_numbers, in_words

_LARGEST_END = Fraction(10**308)


@dataclass(frozen=True)
class Domain:
    """The values of one feature: a closed range, perhaps of whole numbers, and perhaps missing.

    For ordered categories that are words, the ends are two of the words.
    """

    low: float | str = -math.inf
    high: float | str = math.inf
    integer: bool = False
    missing: bool = True

    @property
    def is_whole_line(self) -> bool:
        return (self.low, self.high) == (-math.inf, math.inf)


def all_cells(model: Model, domains: Mapping[int, Domain]) -> Sequence[Cells]:
    return [cells_of(model, at, domains.get(at, Domain())) for at in range(len(model.names))]


def cells_of(model: Model, feature: int, domain: Domain) -> Cells:
    name = shown(model.names[feature])
    if feature in model.categories:
        categories = model.categories[feature]
        codes = _codes_within(categories, domain, name)
        if not categories.is_ordered:
            names = {code: str(categories.values[code]) for code in codes}
            return UnorderedCells(model, feature, names, domain.missing)
        if len(codes) != codes[-1] - codes[0] + 1:
            raise InputError(f"the range of {name} skips some of {in_words(categories.values)}")
        return OrderedCells(model, feature, codes, domain.missing)
    if feature in model.lost_categories and not domain.is_whole_line:
        raise InputError(f"the model has not kept the categories of {name}, so it takes no range")
    low = max(end_as_number(domain.low, name), -model.largest_input)
    high = min(end_as_number(domain.high, name), model.largest_input)
    trees = model.known_trees
    listed = trees.categorical.get(feature) if trees else None
    is_whole = domain.integer or listed is not None
    if not (low <= high and (not is_whole or math.ceil(low) <= high)):
        raise InputError(f"the domain of {name} is empty")
    if listed is None:
        cells = Cells(model, feature, low, high, domain.integer, domain.missing)
        if feature in model.refused and len(cells.present) == 0:
            raise InputError(f"the model refuses every number in the domain of {name}")
        return cells
    return _numbered_cells(model, feature, listed, math.ceil(low), math.floor(high), domain.missing)


def end_as_number(value: object, name: str) -> float:
    if isinstance(value, float | np.floating) and not math.isnan(value):
        return float(value)
    number = rational(value, f"an end of the range of {name}")
    return float(min(max(number, -_LARGEST_END), _LARGEST_END))


def _codes_within(categories: Categories, domain: Domain, name: str) -> list[int]:
    values = categories.values
    if domain.is_whole_line:
        codes = list(range(len(values)))
    elif are_numbers(values):
        low = end_as_number(domain.low, name)
        high = end_as_number(domain.high, name)
        codes = [at for at, value in enumerate(values) if low <= end_as_number(value, name) <= high]
    elif categories.is_ordered:
        first = 0 if domain.low == -math.inf else _code(domain.low, values, name)
        last = len(values) - 1 if domain.high == math.inf else _code(domain.high, values, name)
        codes = list(range(first, last + 1))
    else:
        raise InputError(f"the categories of {name} have no order, so it takes no range")
    if not codes:
        raise InputError(f"the domain of {name} is empty; its categories are {in_words(values)}")
    return codes


def _code(value: Hashable, values: Sequence[Hashable], name: str) -> int:
    code = Places(values).of(value)
    if code is None:
        raise InputError(f"{shown(value)} is no category of {name}; there are {in_words(values)}")
    return code


def _numbered_cells(
    model: Model, feature: int, listed: Sequence[int], first: int, last: int, missing: bool
) -> Cells:
    """Categories that are given to the model as whole numbers. No split lists a negative one."""
    markers = [int(marker) for marker in model.missing_markers if marker == int(marker)]
    told_apart = sorted({*listed, *markers})
    prefix = "code " if feature in model.lost_categories else ""
    names = {code: f"{prefix}{code}" for code in told_apart if first <= code <= last}
    # One code that no split lists stands for all of them.
    upwards = next(code for code in count(max(0, first)) if code not in told_apart)
    downwards = next(code for code in count(min(-1, last), -1) if code not in told_apart)
    for other in (upwards, downwards):
        if first <= other <= last:
            names[other] = "any other"
            return UnorderedCells(model, feature, names, missing, others=(first, last))
    return UnorderedCells(model, feature, names, missing)
