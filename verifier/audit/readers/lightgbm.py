"""LightGBM: doubles, left on `<=`, and three ways to treat missing values."""

import re
from importlib.util import find_spec
from typing import Any

import numpy as np

from verifier.audit.ensemble import LEAF, ZERO_BAND, Ensemble, Model, Tree
from verifier.core.errors import InputError
from verifier.core.exact import Array

_IS_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NONE_MISSING, _ZERO_MISSING = 0, 1
_REPLAY = (
    "import lightgbm\nmodel = lightgbm.Booster(model_file={path})\ngetattr(model, "
    "'booster_', model).predict(rows, raw_score=True)"
)
_CAUSES = {
    (
        "monotone_constraints_method",
        "intermediate|advanced",
    ): (
        "The intermediate and advanced methods can break constraints when the data have "
        "missing values; use monotone_constraints_method='basic'."
    ),
    (
        "path_smooth",
        r"(?!0$).+",
    ): "path_smooth moves leaves after they were constrained; set it to 0.",
    (
        "quant_train_renew_leaf",
        "1",
    ): "quant_train_renew_leaf refits leaves without the constraints; turn it off.",
    ("linear_tree", "1"): "Linear leaves are not constrained; turn linear_tree off.",
    ("zero_as_missing", "1"): "With zero_as_missing, zero goes wherever missing does; turn it off.",
    (
        "objective",
        "multiclass.*",
    ): (
        "Monotone class scores do not make P(y ≥ k) monotone; fit one constrained model for "
        "each threshold."
    ),
}


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.splitlines() if "=" in line)


def _tree(fields: dict[str, str], output: int) -> Tree:
    leaves = np.array(fields["leaf_value"].split(), dtype=float)
    splits = len(leaves) - 1
    if len(leaves) != int(fields["num_leaves"]):
        raise InputError("a tree has the wrong number of leaves")

    def padded(name: str, kind: type, filler: int = 0) -> Array:
        return np.array([*map(kind, fields.get(name, "").split()), *[filler] * len(leaves)])

    rules, threshold = padded("decision_type", int), padded("threshold", float)
    left, right = (
        np.where(c < 0, splits + ~c, c)
        for c in (padded(f"{side}_child", int) for side in ("left", "right"))
    )
    categories, is_categorical = {}, rules & _IS_CATEGORICAL != 0
    for node in np.flatnonzero(is_categorical).tolist():
        start, end = map(int, fields["cat_boundaries"].split()[int(threshold[node]) :][:2])
        words = np.array(fields["cat_threshold"].split()[start:end], dtype="<u4")
        categories[node] = frozenset(
            np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist()
        )
    # Without a rule for missing values, NaN is read as zero.
    missing_left = np.where(
        rules >> 2 & 3 == _NONE_MISSING, threshold >= 0, rules & _DEFAULT_LEFT != 0
    )
    banded = np.where(threshold >= 0, ZERO_BAND, np.nextafter(-ZERO_BAND, -1))
    return Tree(
        feature=padded("split_feature", int, LEAF),
        threshold=np.where(abs(threshold) <= ZERO_BAND, banded, threshold),
        left=left,
        right=right,
        missing_left=missing_left & ~is_categorical,
        value=np.append(np.zeros(splits), leaves),
        zero_is_missing=(rules >> 2 & 3 == _ZERO_MISSING) & ~is_categorical,
        categories=categories,
        output=output,
    )


def from_text(text: str, booster: Any = None) -> Model:
    text = text.replace("\r\n", "\n")
    body, marker, tail = text.partition("\nend of trees")
    head, *blocks = body.split("\nTree=")
    header, trees = _fields(head), list(map(_fields, blocks))
    if not marker or len(header.get("tree_sizes", "").split()) not in (0, len(trees)):
        raise InputError("it is cut short")
    names, outputs = header["feature_names"].split(), int(header["num_tree_per_iteration"])
    is_linear = any(tree.get("is_linear") == "1" for tree in trees)
    ensemble = Ensemble([_tree(tree, at % outputs) for at, tree in enumerate(trees)], len(names))
    if booster is None and find_spec("lightgbm"):
        from lightgbm import Booster

        # The sizes are byte offsets, which an editor's line endings would spoil.
        booster = Booster(
            model_str=re.sub(r"\ntree_sizes=.*", "", body).lstrip() + "\nend of trees\n"
        )
    settings = dict(re.findall(r"^\[(\w+): (.*)\]$", tail, re.MULTILINE)) | {
        "objective": header.get("objective", "")
    }
    is_ordinal = outputs > 1
    # These classes do not come from a softmax of the sums, so only `predict` knows their chances.
    has_own_link = is_ordinal and ("ova" in settings["objective"] or "\naverage_output" in head)
    options = {"raw_score": not has_own_link, "num_threads": 1}
    return Model(
        library="lightgbm",
        names=names,
        ensemble=None if is_linear or has_own_link else ensemble,
        not_modelled="it has linear leaves" if is_linear else "its classes are not a plain softmax",
        outline=ensemble,
        predict=booster and (lambda rows: booster.predict(rows, **options).reshape(len(rows), -1)),
        replay=_REPLAY,
        directions=[int(sign) for sign in header.get("monotone_constraints", "").split()],
        kind="probabilities" if has_own_link else "softmax" if is_ordinal else "separate",
        intercepts=[0.0] * outputs * is_ordinal,
        causes=[
            cause
            for (name, pattern), cause in _CAUSES.items()
            if re.fullmatch(pattern, settings.get(name, ""))
        ],
    )


def from_object(model: Any) -> Model:
    booster = model if hasattr(model, "model_to_string") else model.booster_
    return from_text(booster.model_to_string(), booster)
