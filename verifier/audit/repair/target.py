"""The file that a repaired model is written to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from verifier.core.errors import InputError
from verifier.files.output import check_target


@dataclass(frozen=True)
class Target:
    path: Path
    inputs: Sequence[Path]
    force: bool

    def check_place(self) -> None:
        """Before any work. Whether a file that is there may go is known only afterwards."""
        check_target(self.path, lambda path: True, self.inputs)

    def check_suffix(self, original: Path, usual: str) -> None:
        """The format stays the original's, and some libraries go by a file's ending."""
        if self.path.suffix.lower() not in (usual, original.suffix.lower()):
            raise InputError(
                f"a repaired model keeps its format, so {self.path} should end in {usual}"
            )

    def check_content(self, content: bytes) -> None:
        """A model has no room for a mark of ours, so only the same repair counts as our own."""
        self.check_place()
        if self.force or not self.path.is_file() or self.path.stat().st_size == 0:
            return
        if self.path.stat().st_size != len(content) or self.path.read_bytes() != content:
            raise InputError(
                f"{self.path} exists, and is not this repair; write somewhere else, or pass "
                "--force to overwrite it"
            )
