"""What an implementation declares that it handles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Self

from verifier.core.errors import InputError
from verifier.core.exact import rational, shown, whole
from verifier.core.json_object import JsonObject

LOSS_KINDS = ("absolute", "linear", "convex", "monotone", "v-shaped")


@dataclass(frozen=True)
class Supports:
    """`True` demands a feature and `False` leaves it out. With `None` it is tried: an answer must
    be right, and a refusal leaves the check undecided. An instance also serves as a decorator."""

    weights: bool | None = None
    zero_weights: bool | None = None
    ties: bool | None = None
    # For an estimator: training data whose targets, or whose rows, are all equal.
    constant_data: bool | None = None
    losses: tuple[str, ...] | None = None
    decreasing: bool = False
    # Values near the largest float, and inputs that are neighbouring doubles.
    extremes: bool = False
    # Whether class probabilities are meant to equal multiple isotonic regression.
    exact: bool = True
    deterministic: bool = True
    dtype: str = "float64"
    min_rows: int = 1
    max_rows: int = 20_000
    max_features: int = 8
    # Error allowed on top of rounding, as a share of the largest target.
    tolerance: float = 0.0
    # For a quantile fit: levels other than the median.
    levels: bool | None = None
    # Whether a fit of no rows must be an empty answer.
    empty_input: bool | None = False
    # For an ordinal model: just two classes, a lowest label other than 1, labels that skip a
    # number, and data on which a likelihood may have no maximum.
    two_classes: bool | None = None
    shifted_labels: bool | None = None
    label_gaps: bool | None = None
    separable_data: bool | None = None

    def __post_init__(self) -> None:
        if self.dtype not in ("float64", "float32"):
            raise InputError(f"the dtype is {shown(self.dtype)}; choose float64 or float32")
        for kind in self.losses or ():
            if kind not in LOSS_KINDS:
                raise InputError(
                    f"unknown kind of loss {shown(kind)}; choose from {', '.join(LOSS_KINDS)}"
                )
        fewest_rows = whole(self.min_rows, "min_rows", 1)
        whole(self.max_rows, "max_rows", fewest_rows)
        whole(self.max_features, "max_features", 1)
        if not 0 <= rational(self.tolerance, "the tolerance") <= Fraction(1, 100):
            raise InputError("the tolerance must lie between 0 and 0.01")

    @classmethod
    def of(cls, implementation: object) -> Self:
        declared = getattr(implementation, "supports", None)
        return declared if isinstance(declared, cls) else cls()

    def __call__[Function: Callable[..., object]](self, function: Function) -> Function:
        vars(function)["supports"] = self
        return function

    def declared(self, feature: str) -> bool | None:
        """For a feature that a case needs: a field's name, or a kind of loss."""
        if feature not in LOSS_KINDS:
            answer: bool | None = getattr(self, feature)
            return answer
        if self.losses is not None:
            return feature in self.losses
        return True if feature == "absolute" else None

    def with_texts(self, texts: Mapping[str, str]) -> Self:
        """With fields set from the command line."""
        known = [field.name for field in fields(self)]
        changes: JsonObject = {}
        for given, text in texts.items():
            name = given.replace("-", "_")
            if name not in known:
                raise InputError(f"unknown feature {shown(given)}; choose from {', '.join(known)}")
            changes[name] = _field_from_text(name, text, given)
        return replace(self, **changes)


def _field_from_text(name: str, text: str, as_typed: str) -> object:
    match name:
        case "min_rows" | "max_rows" | "max_features":
            return whole(text, as_typed)
        case "tolerance":
            return float(rational(text, as_typed))
        case "losses":
            return tuple(text.split(","))
        case "dtype":
            return text
    if text.lower() not in ("yes", "no"):
        raise InputError(f"{as_typed} takes yes or no, not {shown(text)}")
    return text.lower() == "yes"
