"""XGBoost's JSON and UBJ, in which the leaves are float32.

A file is never saved again by XGBoost, which would write its own release over the one that trained
the model, and that decides how categories and quantiles are read.
"""

import json
import re
from collections.abc import Mapping, MutableSequence
from copy import deepcopy
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit.readers.formats import ModelFile
from verifier.audit.readers.xgboost import is_ubjson
from verifier.audit.readers.xgboost_document import Document
from verifier.audit.writers.formats import FileWriter, NewLeaves, Writer
from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.json_object import JsonObject

if TYPE_CHECKING:
    from xgboost import Booster, XGBModel

_COUNT_BYTES = 8


def _put_leaves(
    conditions: MutableSequence[float] | Array,
    base_weights: MutableSequence[float] | Array,
    leaves: Mapping[int, float],
) -> None:
    """`predict` reads the conditions. A base weight follows if it was a copy of its leaf."""
    for node, value in leaves.items():
        # In its fewest digits, as XGBoost writes a float32.
        rounded = float(str(np.float32(value)))
        if node < len(base_weights) and base_weights[node] == conditions[node]:
            base_weights[node] = rounded
        conditions[node] = rounded


def _rewritten_json(document: JsonObject, leaves: NewLeaves) -> bytes:
    trees = Document(document).trees
    for tree, own in leaves.items():
        _put_leaves(trees[tree]["split_conditions"], trees[tree].get("base_weights", []), own)
    # XGBoost does not decode escaped letters.
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()


def _float_arrays(content: bytearray, key: bytes) -> list[Array]:
    """Views of the arrays of float32 that have this key, as XGBoost lays them out."""
    opening = b"L" + len(key).to_bytes(_COUNT_BYTES) + key + b"[$d#L"
    arrays = []
    for found in re.finditer(re.escape(opening), content):
        start = found.end() + _COUNT_BYTES
        count = int.from_bytes(content[found.end() : start])
        arrays.append(np.frombuffer(content, ">f4", count, start))
    return arrays


def _rewritten_ubjson(saved: bytes, leaves: NewLeaves) -> bytes:
    """In place, since XGBoost does not load what other writers of UBJ give."""
    content = bytearray(saved)
    conditions = _float_arrays(content, b"split_conditions")
    base_weights = _float_arrays(content, b"base_weights")
    if len(conditions) != len(base_weights) or len(conditions) <= max(leaves, default=-1):
        raise InputError("the UBJ file is not laid out as XGBoost saves one; save it as JSON")
    for tree, own in leaves.items():
        _put_leaves(conditions[tree], base_weights[tree], own)
    return bytes(content)


def _rewrite(file: ModelFile, leaves: NewLeaves) -> bytes:
    if is_ubjson(file):
        return _rewritten_ubjson(file.content, leaves)
    return _rewritten_json(json.loads(file.content), leaves)


def _suffix(file: ModelFile) -> str:
    return ".ubj" if is_ubjson(file) else ".json"


def _load(file: ModelFile) -> Booster:
    from xgboost import Booster

    return Booster(model_file=bytearray(file.content))


def _copy(live: Booster | XGBModel, leaves: NewLeaves) -> Booster | XGBModel:
    other = deepcopy(live)
    booster = other.get_booster() if hasattr(other, "get_booster") else other
    # Loading a model resets the settings, among them the constraints.
    settings = booster.save_config()
    booster.load_model(bytearray(_rewritten_ubjson(booster.save_raw("ubj"), leaves)))
    booster.load_config(settings)
    return other


WRITER = Writer(_copy, FileWriter(_rewrite, _suffix, _load))
