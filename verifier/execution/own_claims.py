"""A user's file of claims, in a form that any worker can load."""

import ast
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Self

from verifier.core.errors import InputError
from verifier.engines.claim import Claim


@dataclass(frozen=True)
class OwnClaims:
    """A file's text, which is sent to each worker and run there."""

    path: Path
    text: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path.resolve(), path.read_bytes())

    def __call__(self) -> dict[str, Claim]:
        return _load(self)


def claims_in(value: object) -> list[Claim]:
    """A claim, or those in a list."""
    items = value if type(value) is list or type(value) is tuple else [value]
    return [item for item in items if isinstance(item, Claim)]


def _defined_twice(text: bytes) -> list[str]:
    """Of decorated functions, whose later definition would hide the earlier."""
    functions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    counts = Counter(function.name for function in functions if function.decorator_list)
    return [name for name, count in counts.items() if count > 1]


@cache
def _load(own: OwnClaims) -> dict[str, Claim]:
    module = sys.modules["own_claims"] = ModuleType("own_claims")
    module.__file__ = str(own.path)
    sys.path.append(str(own.path.parent))
    try:
        exec(compile(own.text, own.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{own.path.name} raised {type(error).__name__}: {error}") from None
    found = [claim for value in vars(module).values() for claim in claims_in(value)]
    claims = {claim.id: claim for claim in found}
    repeated = [claim.id for claim in found if claims[claim.id] is not claim]
    for name in _defined_twice(own.text):
        repeated += [claim.id for claim in claims_in(vars(module).get(name))]
    if repeated:
        raise InputError(
            f"two claims in {own.path.name} have the id {repeated[0]}; "
            "give their functions different names"
        )
    if not claims:
        raise InputError(
            f"{own.path.name} has no claims; decorate a function with @conjecture(...)"
        )
    return claims
