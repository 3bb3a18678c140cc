"""What a reader may need beyond the model itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from verifier.audit.data import Data
from verifier.core.errors import InputError
from verifier.core.exact import shown


@dataclass(frozen=True)
class ModelOptions:
    # Shows the categories, where the model does not.
    data: Data | None = None
    # Pairs of a feature and a `Domain` or a range.
    domains: Sequence[tuple[Any, Any]] = ()
    # From the lowest up.
    classes: Any = None
    # The number that stands for missing when XGBoost predicts.
    missing: float | None = None
    # Of a model that stopped early: "all", or those up to the "best" iteration.
    trees: str | None = None

    def __post_init__(self) -> None:
        if self.trees not in (None, "all", "best"):
            raise InputError(f"the trees to count are all or best, not {shown(self.trees)}")
