"""An audit's options: which features, in which direction, on which domain, and the class order."""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real

from verifier.audit.domain import Domain
from verifier.audit.links import PROBABILITY
from verifier.audit.model import Model, Outputs
from verifier.audit.problem import Problem
from verifier.audit.questions import PredictedClass, Tails, questions_for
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
    model: Model, increasing: object, decreasing: object, classes: object, needs_features: bool
) -> tuple[dict[int, int], list[int]]:
    """The direction of each feature to audit, 1 or -1; and the places of the model's classes from
    the lowest up, if it has any."""
    named = _named_directions(model, increasing, decreasing)
    stored = {at: int(sign) for at, sign in enumerate(model.directions) if sign}
    if needs_features and not (named or stored):
        raise InputError(
            "the model stores no monotone constraints; name features as increasing or decreasing"
        )
    order = _class_order(model, classes, are_stored=named.items() <= stored.items())
    if order == [1, 0]:  # the stored constraints speak for the model's second class
        stored = {at: -sign for at, sign in stored.items()}
    directions = dict(sorted((named or stored).items()))
    require_ordered(model, directions)
    return directions, order


def check_cutoff(cutoff: float | None, problem: Problem, *, has_data: bool) -> None:
    if cutoff is None:
        return
    if isinstance(cutoff, bool) or not isinstance(cutoff, Real) or not math.isfinite(cutoff):
        raise InputError(f"the cutoff is {shown(cutoff)}, not a finite number")
    if not has_data:
        raise InputError("a cutoff counts decisions on the rows of your data, so give data too")
    question = questions_for(problem.model, problem.class_order)[0]
    if isinstance(question, PredictedClass):
        raise InputError("the model gives only classes, so no cutoff applies to it")
    is_probability = isinstance(question, Tails) or question.own_scale.startswith(PROBABILITY)
    if is_probability and not 0 < cutoff <= 1:
        raise InputError(f"the cutoff is {cutoff:g}, but the model's outputs are probabilities")


def require_ordered(model: Model, features: Iterable[int]) -> None:
    unordered = {at for at, categories in model.categories.items() if not categories.is_ordered}
    unordered.update(model.lost_categories)
    for part in (model, *(member.model for member in model.members)):
        if part.known_trees is not None:
            unordered.update(part.known_trees.categorical)
    for feature in features:
        if feature in unordered:
            name = shown(model.names[feature])
            remedy = "; give data in which it is an ordered category" if model.stages else ""
            raise InputError(f"{name} is categorical, so it has no order{remedy}")


def _named_directions(model: Model, increasing: object, decreasing: object) -> dict[int, int]:
    rising = find_features(increasing, model.names, _FEATURE)
    falling = find_features(decreasing, model.names, _FEATURE)
    if both := set(rising) & set(falling):
        name = shown(model.names[min(both)])
        raise InputError(f"{name} is given as both increasing and decreasing")
    return dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)


def read_domains(model: Model, given: Iterable[tuple[object, object]]) -> dict[int, Domain]:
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
    low, high = ends
    return Domain(Domain.low if low is None else low, Domain.high if high is None else high)


def _class_order(model: Model, given: object, are_stored: bool) -> list[int]:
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
