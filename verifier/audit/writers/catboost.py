"""CatBoost's JSON and cbm, in which a leaf holds a value for each output."""

import json
import tempfile
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from verifier.audit.readers import catboost as reader
from verifier.audit.readers.formats import ModelFile
from verifier.audit.writers.formats import FileWriter, NewLeaves, Writer
from verifier.core.json_object import JsonObject

if TYPE_CHECKING:
    from catboost import CatBoost


class _Slot(NamedTuple):
    """Where a document has one number: under a key, or at a place in the list under it."""

    owner: JsonObject
    key: str
    place: int

    def read(self) -> float:
        held = self.owner[self.key]
        return float(held[self.place] if isinstance(held, list) else held)

    def write(self, value: float) -> None:
        if isinstance(self.owner[self.key], list):
            self.owner[self.key][self.place] = value
        else:
            self.owner[self.key] = value


def _slots(document: JsonObject) -> Iterator[dict[int, _Slot]]:
    """For each tree of the reader, which makes one of each output, the slots of its leaves."""
    for fields in document.get("oblivious_trees", ()):
        count = 1 << len(fields["splits"] or ())
        outputs = len(fields["leaf_values"]) // count
        for output in range(outputs):
            places = range(output, count * outputs, outputs)
            slots = (_Slot(fields, "leaf_values", place) for place in places)
            yield dict(enumerate(slots, start=count - 1))
    for root in document.get("trees", ()):
        splits, leaves = reader.splits_and_leaves(root)
        for output in range(np.size(leaves[0]["value"])):
            slots = (_Slot(leaf, "value", output) for leaf in leaves)
            yield dict(enumerate(slots, start=len(splits)))


def _changes(document: JsonObject, leaves: NewLeaves) -> Iterator[tuple[_Slot, float]]:
    sign = reader.leaf_sign(document)
    for tree, slots in enumerate(_slots(document)):
        for node, value in leaves.get(tree, {}).items():
            yield slots[node], sign * value


def _saved(live: CatBoost) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.cbm")
        live.save_model(str(path))
        return path.read_bytes()


def _rewritten_binary(content: bytes, leaves: NewLeaves) -> bytes:
    """Not by way of JSON, from which CatBoost reads some numbers wrong in their last digit."""
    live = reader.from_binary(content)
    values = live.get_leaf_values()
    # CatBoost orders the leaves of uneven trees otherwise than JSON, so each is given its place.
    live.set_leaf_values(np.arange(len(values), dtype=float))
    for slot, value in _changes(reader.as_json(live), leaves):
        values[int(slot.read())] = value
    live.set_leaf_values(values)
    return _saved(live)


def _rewrite(file: ModelFile, leaves: NewLeaves) -> bytes:
    if reader.is_binary(file):
        return _rewritten_binary(file.content, leaves)
    document = json.loads(file.content)
    for slot, value in _changes(document, leaves):
        slot.write(value)
    return json.dumps(document, ensure_ascii=False).encode()


def _suffix(file: ModelFile) -> str:
    return ".cbm" if reader.is_binary(file) else ".json"


def _load(file: ModelFile) -> CatBoost:
    if reader.is_binary(file):
        return reader.from_binary(file.content)
    return reader.from_json(file.document)


def _copy(live: CatBoost, leaves: NewLeaves) -> CatBoost:
    """The leaves of a copy cannot be set, but it can load others."""
    return deepcopy(live).load_model(blob=_rewritten_binary(_saved(live), leaves))


WRITER = Writer(_copy, FileWriter(_rewrite, _suffix, _load))
