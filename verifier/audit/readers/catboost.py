"""CatBoost: inputs cast to float32, and right on `>`."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from verifier.audit.ensemble import LEAF, Ensemble, Model, Tree, after_float32
from verifier.core.errors import InputError
from verifier.core.exact import Array

_REPLAY = (
    "import catboost\nmodel = catboost.CatBoost().load_model({path}, "
    "'FORMAT')\nmodel.predict(rows, prediction_type='RawFormulaVal')"
)
_CAUSES = {
    "RMSEWithUncertainty": "CatBoost does not keep constraints under this loss; use RMSE.",
    "MultiQuantile": (
        "CatBoost does not keep constraints under this loss; fit one quantile at a time."
    ),
}
# The categories are stored only as hashes, so a search tries made-up ones unless it is given data.
_MADE_UP_CATEGORIES = [str(code) for code in range(12)]


def _oblivious(fields: dict[str, Any]) -> tuple[list[Any], Array, Array]:
    """As a heap: the splits, the children, and the leaves' values. The last split is the root."""
    levels = (fields["splits"] or [])[::-1]
    splits = [split for depth, split in enumerate(levels[:16]) for _ in range(1 << depth)]
    return (
        splits,
        2 * np.arange(len(splits))[:, None] + [1, 2],
        np.reshape(fields["leaf_values"], (len(splits) + 1, -1)),
    )


def _nested(root: dict[str, Any]) -> tuple[list[Any], Array, Array]:
    nodes = [root]
    for node in nodes:
        nodes += [node["left"], node["right"]] if "split" in node else []
    splits, leaves = (
        [node for node in nodes if ("split" in node) == wanted] for wanted in (True, False)
    )
    place = {id(node): at for at, node in enumerate(splits + leaves)}
    children = np.reshape(
        [place[id(node[side])] for node in splits for side in ("left", "right")], (-1, 2)
    )
    return (
        [node["split"] for node in splits],
        children,
        np.reshape([leaf["value"] for leaf in leaves], (len(leaves), -1)),
    )


def _trees(document: dict[str, Any], sign: int) -> Iterator[Tree]:
    floats = {
        feature["feature_index"]: feature for feature in document["features_info"]["float_features"]
    }
    shapes = (
        map(_oblivious, document["oblivious_trees"])
        if "oblivious_trees" in document
        else map(_nested, document["trees"])
    )
    for splits, children, leaves in shapes:
        used, padding = (
            [floats[split["float_feature_index"]] for split in splits],
            [0] * len(leaves),
        )
        feature = np.array([*(f["flat_feature_index"] for f in used), *[LEAF] * len(leaves)])
        threshold = after_float32(
            np.array([*(split["border"] for split in splits), *padding], np.float32)
        )
        missing_left = np.array([*(f["nan_value_treatment"] != "AsTrue" for f in used), *padding])
        left, right = (np.append(side, padding) for side in children.T)
        for output, values in enumerate(leaves.T):
            yield Tree(
                feature,
                threshold,
                left,
                right,
                missing_left,
                np.append(np.zeros(len(splits)), sign * values),
                output=output,
            )


def _loaded(document: dict[str, Any]) -> Any:
    from catboost import CatBoost

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.json")).write_text(
            json.dumps(document, ensure_ascii=False), encoding="utf-8"
        )
        return CatBoost().load_model(str(path), "json")


def from_document(document: dict[str, Any], live: Any = None) -> Model:
    info, settings = document["features_info"], document.get("model_info", {}).get("params", {})
    described = [f for kind, listed in info.items() if kind.endswith("_features") for f in listed]
    by_place = {f["flat_feature_index"]: f.get("feature_id") for f in described}
    names = [by_place.get(at) or str(at) for at in range(min(max(by_place), 10**6) + 1)]
    labels = {
        f["flat_feature_index"]: [*_MADE_UP_CATEGORIES]
        for f in info.get("categorical_features", ())
    }
    is_modelled = len(described) == len(info.get("float_features", ()))
    scale, bias = document.get("scale_and_bias", (1, [0]))
    trees = list(_trees(document, -1 if scale < 0 else 1)) if is_modelled else []
    ensemble = Ensemble(trees, len(names), abs(Fraction(scale))) if is_modelled else None
    live = _loaded(document) if live is None and find_spec("catboost") else live
    loss = settings.get("loss_function", {}).get("type", "")
    stored = settings.get("tree_learner_options", {}).get("monotone_constraints") or {}
    outputs = max((tree.output + 1 for tree in trees), default=1)

    def predict(rows: Array) -> Array:
        table = rows.astype(object) if labels else rows
        for at, words in labels.items():
            table[:, at] = [
                words[int(code)] if code == code else "nan" for code in rows[:, at].tolist()
            ]
        kind = "Probability" if loss == "MultiClassOneVsAll" else "RawFormulaVal"
        return np.asarray(live.predict(table, prediction_type=kind, thread_count=1)).reshape(
            len(rows), -1
        )

    return Model(
        library="catboost",
        names=names,
        ensemble=None if loss == "MultiClassOneVsAll" else ensemble,
        not_modelled="its classes are not a softmax"
        if is_modelled
        else "it has categorical, text or embedding features",
        outline=ensemble,
        predict=None if live is None else predict,
        replay=_REPLAY.replace("FORMAT", "json"),
        directions=[stored.get(str(at), 0) for at in range(len(names))],
        kind="softmax"
        if loss == "MultiClass"
        else "probabilities"
        if loss == "MultiClassOneVsAll"
        else "separate",
        intercepts=np.broadcast_to(bias or 0.0, outputs).tolist()
        if loss == "MultiClass" and is_modelled
        else (),
        audited_outputs=1 if loss == "RMSEWithUncertainty" else None,
        is_float32=True,
        labels=labels,
        takes_any_label=True,
        causes=[_CAUSES[loss]]
        if loss in _CAUSES
        else ["CatBoost can break constraints with two or more categorical features."]
        * (len(labels) > 1),
    )


def from_object(model: Any) -> Model:
    if not model.is_fitted():
        raise InputError("the model has no trees")
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder, "model.json")), "json")
        return from_document(json.loads(path.read_bytes()), model)


def from_binary(path: Path) -> Model:
    if not find_spec("catboost"):
        raise InputError("a cbm file needs catboost installed; or save the model as JSON")
    from catboost import CatBoost

    return replace(
        from_object(CatBoost().load_model(str(path))), replay=_REPLAY.replace("FORMAT", "cbm")
    )
