"""What a writer declares: how to give a model of its library other leaves, and change no more."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from verifier.audit.readers.formats import ModelFile

# By tree and by node, both as the model's reader numbers them.
type NewLeaves = Mapping[int, Mapping[int, float]]


@dataclass(frozen=True)
class FileWriter:
    # The file with the new leaves, in its own format.
    rewrite: Callable[[ModelFile, NewLeaves], bytes]
    # The ending that files of this format have.
    suffix: Callable[[ModelFile], str]
    # The library's own object for a file.
    load: Callable[[ModelFile], object]


@dataclass(frozen=True)
class Writer:
    """Each writer's module has one, named `WRITER`. A writer rounds to the nearest number that its
    format holds, which never reverses the order of two leaves."""

    # From a live model and the new leaves, to a new object of the same class.
    copy: Callable[..., object]
    files: FileWriter | None = None
