"""What a function's annotations say that it ranges over."""

import inspect
import typing
from annotationlib import Format, ForwardRef
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from inspect import Parameter
from typing import Any, Self

from verifier import domains
from verifier.core.aliases import unaliased
from verifier.core.distribution import Conditionals, Distribution
from verifier.core.errors import InputError
from verifier.core.loss import Loss
from verifier.core.order import Poset, Preorder
from verifier.core.sample import Sample
from verifier.domains.distributions import (
    AnyConditionals,
    Distributions,
    DominatingPair,
    DominatingPairs,
)
from verifier.domains.domain import Domain
from verifier.domains.losses import Losses
from verifier.domains.numbers import Reals
from verifier.domains.orders import Orders, Samples
from verifier.domains.parameters import AnyDomain

_OF_TYPES: dict[type, AnyDomain] = {
    Sample: Samples(),
    Preorder: Orders(),
    Poset: Orders(ties=False),
    Loss: Losses(),
    Distribution: Distributions(),
    DominatingPair: DominatingPairs(),
    Conditionals: AnyConditionals(),
    Fraction: Reals(),
}
_SAY_NOTHING = (Parameter.empty, Any, object)
_MOST_PARAMETERS = 8
# The name in a witness of a sample that is the only parameter, whatever the function calls it.
_LONE_SAMPLE = "sample"


@dataclass(frozen=True)
class Signature:
    domains: dict[str, AnyDomain]
    # Those that are not passed by name.
    by_position: tuple[str, ...]

    @classmethod
    def of(cls, function: Callable[..., object], *, ties: bool) -> Self:
        """Parameters with a default and no kind are left to their default."""
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        given = list(signature.parameters.values())
        kinds = {p.name: _domain(_annotation(p, function)) for p in given}
        asked = [p for p in given if kinds[p.name] is not None or _is_required(p)]
        first = given[0] if given else None
        if first is None or first.kind is Parameter.VAR_KEYWORD:
            raise InputError("it needs a parameter, such as `loss: Loss`")
        is_alone = asked in ([], [first]) and first.kind is not Parameter.KEYWORD_ONLY
        if is_alone and _annotation(first, function) in (Sample, *_SAY_NOTHING):
            return cls({_LONE_SAMPLE: Samples(ties)}, by_position=(_LONE_SAMPLE,))
        if len(asked) > _MOST_PARAMETERS:
            raise InputError(f"it has {len(asked)} parameters; the limit is {_MOST_PARAMETERS}")
        found = {}
        for parameter in asked or [first]:
            domain = kinds[parameter.name]
            if domain is None or parameter.kind in (
                Parameter.VAR_POSITIONAL,
                Parameter.VAR_KEYWORD,
            ):
                raise InputError(
                    f"the parameter {parameter.name} needs one of these annotations: "
                    f"{', '.join(domains.__all__)}"
                )
            found[parameter.name] = domain if ties else domain.without_ties()
        return cls(found, tuple(p.name for p in asked if p.kind is Parameter.POSITIONAL_ONLY))


def _is_required(parameter: Parameter) -> bool:
    is_variadic = parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return parameter.default is Parameter.empty and not is_variadic


def _annotation(parameter: Parameter, function: Callable[..., object]) -> object:
    """It may name a kind that the module imports only for a type checker."""
    written = parameter.annotation
    if isinstance(written, ForwardRef):
        written = written.__forward_arg__
    if not isinstance(written, str):
        return unaliased(written)
    ours = {name: getattr(domains, name) for name in domains.__all__}
    names = {**ours, "domains": domains, **getattr(inspect.unwrap(function), "__globals__", {})}
    holder = type("Holder", (), {"__annotations__": {"only": written}})
    try:
        return unaliased(typing.get_type_hints(holder, names, names, include_extras=True)["only"])
    except NameError, AttributeError, SyntaxError, TypeError:
        return written


def _domain(annotation: object) -> AnyDomain | None:
    if typing.get_origin(annotation) is typing.Annotated:
        plain, *markers = typing.get_args(annotation)
        return next((marker for marker in markers if isinstance(marker, Domain)), _domain(plain))
    return _OF_TYPES.get(annotation) if isinstance(annotation, type) else None
