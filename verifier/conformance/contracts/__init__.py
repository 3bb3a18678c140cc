"""One module for each contract. `regression_1d.py` holds `regression-1d`, as its `CONTRACT`."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from verifier.core.errors import InputError

if TYPE_CHECKING:
    from verifier.conformance.contract import SomeContract


def contract_names() -> list[str]:
    """From the names of the files, so that listing the contracts imports none."""
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


def load_contract(name: str) -> SomeContract:
    names = contract_names()
    if name not in names:
        raise InputError(f"unknown contract {str(name)[:80]!r}; choose from {', '.join(names)}")
    contract: SomeContract = import_module(f"{__name__}.{name.replace('-', '_')}").CONTRACT
    return contract
