"""The one way to write output files: each appears whole, and none replaces a stranger."""

import errno
import os
import secrets
import stat
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from verifier.core.errors import InputError


def check_target(
    path: Path,
    is_ours: Callable[[Path], bool],
    inputs: Iterable[Path] = (),
    force: bool = False,
) -> None:
    """Refuse to replace an input, or without `force` anything but our own earlier output."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, so no file can be written there")
    if not path.is_file():
        return
    if any(path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input, and is never overwritten; write somewhere else")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    if not (force or path.stat().st_size == 0 or is_ours(path)):
        raise InputError(
            f"{path} was not written by monocheck; write somewhere else, or pass --force to "
            "overwrite it"
        )


def prepare_folder(folder: Path) -> None:
    """Make the folder, and raise `OSError` if it cannot be written to."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def write_files(contents: Mapping[Path, bytes]) -> None:
    """All are written beside their targets before any replaces one, so a full disk leaves the old
    files as they were. A link is followed, and a file keeps its permissions."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.exists() and not path.is_file():  # a device or a pipe is not to be replaced
                path.write_bytes(content)
                continue
            target = path.resolve()
            drafts[target] = target.with_name(f".monocheck-{secrets.token_hex(8)}")
            try:
                _write_draft(drafts[target], content, target)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _write_draft(draft: Path, content: bytes, target: Path) -> None:
    with draft.open("xb") as stream:
        if target.exists():
            old = target.stat()
            if hasattr(os, "chown"):
                with suppress(OSError):  # only root may give a file away
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
