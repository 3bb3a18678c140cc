"""A user's file of claims, in a form that any worker can load."""

import sys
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


@cache
def _load(own: OwnClaims) -> dict[str, Claim]:
    module = sys.modules["own_claims"] = ModuleType("own_claims")
    module.__file__ = str(own.path)
    sys.path.append(str(own.path.parent))
    try:
        exec(compile(own.text, own.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{own.path.name} raised {type(error).__name__}: {error}") from None
    claims: dict[str, Claim] = {}
    for value in vars(module).values():
        if isinstance(value, Claim) and claims.setdefault(value.id, value) is not value:
            raise InputError(
                f"two claims in {own.path.name} have the id {value.id}; "
                "give their functions different names"
            )
    if not claims:
        raise InputError(
            f"{own.path.name} has no claims; decorate a function with @conjecture(...)"
        )
    return claims
