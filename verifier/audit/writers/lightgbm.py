"""LightGBM's text, in which the leaves of a tree are one line."""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import TYPE_CHECKING

from verifier.audit.readers.formats import ModelFile
from verifier.audit.readers.lightgbm import END_OF_TREES, Live, with_plain_line_ends
from verifier.audit.writers.formats import FileWriter, NewLeaves, Writer

if TYPE_CHECKING:
    from lightgbm import Booster


def _rewritten_tree(block: str, leaves: Mapping[int, float]) -> str:
    def with_new_leaves(line: re.Match[str]) -> str:
        texts = line[1].split()
        splits = len(texts) - 1
        for node, value in leaves.items():
            texts[node - splits] = repr(value)
        return f"leaf_value={' '.join(texts)}"

    return re.sub(r"(?m)^leaf_value=(.*)", with_new_leaves, block) if leaves else block


def _rewritten(text: str, leaves: NewLeaves) -> str:
    text = with_plain_line_ends(text)
    end = END_OF_TREES.search(text)
    assert end is not None
    # The last tree keeps its line ending.
    tail_start = end.start() + 1
    head, *blocks = re.split(r"(?m)^(?=Tree=)", text[:tail_start])
    blocks = [_rewritten_tree(block, leaves.get(tree, {})) for tree, block in enumerate(blocks)]
    # LightGBM finds each tree by these counts of bytes.
    sizes = " ".join(str(len(block.encode())) for block in blocks)
    head = re.sub(r"(?m)^tree_sizes=.*", f"tree_sizes={sizes}", head)
    return "".join([head, *blocks, text[tail_start:]])


def _rewrite(file: ModelFile, leaves: NewLeaves) -> bytes:
    return _rewritten(file.content.decode(), leaves).encode()


def _load(file: ModelFile) -> Booster:
    from lightgbm import Booster

    return Booster(model_str=_rewritten(file.content.decode(), {}))


def _copied_booster(booster: Booster, leaves: NewLeaves) -> Booster:
    """`deepcopy` would lose the best iteration and the parameters, which its state keeps."""
    from lightgbm import Booster

    other = Booster.__new__(Booster)
    other.__setstate__(deepcopy(booster.__getstate__()))
    return other.model_from_string(_rewritten(booster.model_to_string(num_iteration=-1), leaves))


def _copy(live: Live, leaves: NewLeaves) -> Live:
    booster = getattr(live, "booster_", live)
    # As if this booster had been copied already.
    copied = {id(booster): _copied_booster(booster, leaves)}
    return deepcopy(live, copied)


WRITER = Writer(_copy, FileWriter(_rewrite, suffix=lambda file: ".txt", load=_load))
