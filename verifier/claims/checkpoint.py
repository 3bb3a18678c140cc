"""Finished shards on disk, so that an interrupted run can go on."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

import verifier
from verifier import strategies
from verifier.claims.own import OwnClaims
from verifier.core.result import SCHEMA, Verdict, library_versions
from verifier.core.time_limit import NEVER
from verifier.engines.check import Outcome
from verifier.engines.settings import Settings


class Shard(NamedTuple):
    claim_id: str
    method: str
    number: int


@dataclass(frozen=True)
class Timed:
    outcome: Outcome
    seconds: float

    @property
    def is_decisive(self) -> bool:
        return self.outcome.verdict not in (Verdict.UNDECIDED, Verdict.ERROR)


@cache
def code_digest() -> str:
    """Of this package's source and its libraries' versions."""
    folders = (Path(package.__file__ or "").parent for package in (verifier, strategies))
    sources = sorted({file.read_bytes() for folder in folders for file in folder.rglob("*.py")})
    return hashlib.sha256(b"".join(sources) + repr(library_versions()).encode()).hexdigest()


class Checkpoint:
    """One line of JSON for each shard. The file's name stands for all that could change a shard's
    outcome, so other code or other settings never take it for their own."""

    def __init__(self, folder: Path | None, settings: Settings, own: OwnClaims | None) -> None:
        identity = repr((code_digest(), replace(settings, deadline=NEVER), own and own.source))
        name = f"checkpoint-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.jsonl"
        self.path = folder and folder / name

    def load(self) -> dict[Shard, Timed]:
        saved = {}
        for line in self.path.read_bytes().splitlines() if self.path and self.path.exists() else ():
            with suppress(msgspec.DecodeError):  # a line cut short by a kill is simply redone
                _, shard, timed = msgspec.json.decode(line, type=tuple[int, Shard, Timed])
                saved[shard] = timed
        return saved

    def save(self, shard: Shard, timed: Timed) -> None:
        if self.path and timed.is_decisive:
            with self.path.open("ab") as stream:
                stream.write(b"\n" + msgspec.json.encode((SCHEMA, shard, timed)))

    def discard(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)
