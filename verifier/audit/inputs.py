"""An audit's options: which features, in which direction, on which domain, and the class order."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from verifier.audit.domain import Domain
from verifier.audit.model import Model, Outputs
from verifier.core.errors import InputError
from verifier.core.exact import listed, shown
from verifier.core.names import (
    CLASSES_OPTION,
    evident_order,
    find_feature,
    find_features,
    in_words,
    rising_order,
)

_FEATURE = "feature of the model"


def read_aims(
    model: Model, increasing: Any, decreasing: Any, classes: Any
) -> tuple[dict[int, int], list[int]]:
    """The direction of each feature to audit, 1 or -1; and the places of the model's classes from
    the lowest up, if it has any."""
    named = _named_directions(model, increasing, decreasing)
    stored = {at: int(sign) for at, sign in enumerate(model.directions) if sign}
    if not (named or stored):
        raise InputError(
            "the model stores no monotone constraints; name features as increasing or decreasing"
        )
    order = _class_order(model, classes, are_stored=named.items() <= stored.items())
    if order == [1, 0]:  # the stored constraints speak for the model's second class
        stored = {at: -sign for at, sign in stored.items()}
    directions = dict(sorted((named or stored).items()))
    trees = model.known_trees
    unordered = {at for at, categories in model.categories.items() if not categories.is_ordered}
    unordered |= {*model.lost_categories, *(trees.categorical if trees else ())}
    for feature in directions.keys() & unordered:
        raise InputError(f"{shown(model.names[feature])} is categorical, so it has no order")
    return directions, order


def _named_directions(model: Model, increasing: Any, decreasing: Any) -> dict[int, int]:
    rising = find_features(increasing, model.names, _FEATURE)
    falling = find_features(decreasing, model.names, _FEATURE)
    for feature in set(rising) & set(falling):
        raise InputError(
            f"{shown(model.names[feature])} is given as both increasing and decreasing"
        )
    return dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)


def read_domains(model: Model, given: Iterable[tuple[Any, Any]]) -> dict[int, Domain]:
    """A pair stands for a range. Several domains for one feature all apply."""
    domains: dict[int, Domain] = {}
    for feature, value in given:
        at = find_feature(feature, model.names, _FEATURE)
        domain = value if isinstance(value, Domain) else _range(value)
        earlier = domains.get(at, Domain())
        if not (domain.is_whole_line or earlier.is_whole_line):
            raise InputError(f"{shown(model.names[at])} is given two ranges")
        domains[at] = replace(
            earlier if domain.is_whole_line else domain,
            integer=domain.integer or earlier.integer,
            missing=domain.missing and earlier.missing,
        )
    return domains


def _range(value: object) -> Domain:
    ends = listed(value, "a range")
    if len(ends) != 2:
        raise InputError(f"a range is (low, high), not {shown(value)}")
    given = zip(("low", "high"), ends, strict=True)
    return Domain(**{side: end for side, end in given if end is not None})


def _class_order(model: Model, given: Any, are_stored: bool) -> list[int]:
    if not model.classes:
        return []
    given = model.ordered_classes if given is None else given
    # Constraints that the model stores have a meaning whatever its two classes are called.
    is_binary = model.outputs is Outputs.SEPARATE
    if given is None and is_binary and are_stored and evident_order(model.classes) is None:
        return [0, 1]
    try:
        return rising_order(model.classes, given, CLASSES_OPTION)
    except InputError as error:
        if given is None:
            raise
        raise InputError(f"{error}; the model's classes are {in_words(model.classes)}") from None
