"""What a reader may need beyond the model itself."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from verifier.audit.data import Data
from verifier.audit.model import Reading
from verifier.core.errors import InputError
from verifier.core.exact import shown


@dataclass(frozen=True)
class ModelOptions:
    # Shows the categories, where the model does not.
    data: Data | None = None
    # Pairs of a feature and a `Domain` or a range.
    domains: Sequence[tuple[object, object]] = ()
    # From the lowest up.
    classes: object = None
    # The number that stands for missing when the model predicts.
    missing: float | None = None
    # Of a model that stopped early: "all", or those up to the "best" iteration.
    trees: str | None = None
    # Whether the order of the outputs is audited too.
    ordered_outputs: bool = False

    # For a recheck: what the audit took from its data and from the installed library. A reader
    # follows these only where the model leaves the choice open.
    earlier: Reading = field(default_factory=Reading)
    earlier_categories: Mapping[str, Sequence[Hashable]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.trees not in (None, "all", "best"):
            raise InputError(f"the trees to count are all or best, not {shown(self.trees)}")
