"""Finished shards on disk, so that an interrupted run can go on."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from verifier import strategies
from verifier.engines.check import Outcome
from verifier.engines.settings import Settings
from verifier.results.run import SCHEMA, library_versions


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
        return self.outcome.verdict.shows_something or not self.outcome.applies


@cache
def code_digest() -> str:
    """Of this package's source and its libraries' versions."""
    folders = (Path(__file__).parents[1], Path(strategies.__file__).parent)
    sources = sorted({file.read_bytes() for folder in folders for file in folder.rglob("*.py")})
    return hashlib.sha256(b"".join(sources) + repr(library_versions()).encode()).hexdigest()


class Checkpoint:
    """One line of JSON for each shard. The file's name stands for all that could change a shard's
    outcome, so other code or other settings never take it for their own."""

    def __init__(self, folder: Path | None, settings: Settings, users_code: bytes | None) -> None:
        identity = repr((code_digest(), settings, users_code))
        name = f"checkpoint-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.jsonl"
        self.path = folder and folder / name

    def load(self) -> dict[Shard, Timed]:
        if self.path is None or not self.path.exists():
            return {}
        saved = {}
        for line in self.path.read_bytes().splitlines():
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
