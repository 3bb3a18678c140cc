"""XGBoost: inputs cast to float32, left on `<`, and leaf values in `split_conditions`."""

import json
import math
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from verifier.audit.ensemble import LEAF, Ensemble, Model, Tree, after_float32
from verifier.core.exact import Array

_REPLAY = (
    "import xgboost\nmodel = xgboost.Booster(model_file={path})\n"
    "(model.get_booster() if hasattr(model, 'get_booster') else model).predict("
    "xgboost.DMatrix(rows), output_margin=True, validate_features=False)"
)
_CAUSES = {
    "reg:absoluteerror": (
        "Before XGBoost 3.4, this objective refits leaves without the constraints; upgrade, "
        "or use reg:pseudohubererror."
    ),
    "reg:quantileerror": (
        "Before XGBoost 3.4, this objective refits leaves without the constraints; upgrade."
    ),
    "multi:soft": (
        "Monotone class scores do not make P(y ≥ k) monotone; fit one constrained model for "
        "each threshold."
    ),
}


def _numbers(values: Any, dtype: Any) -> Array:
    return np.array(list(values), dtype=dtype)  # UBJSON gives small integers as bytes


def _tree(fields: dict[str, Any], weight: float, output: int) -> Tree:
    left, right = (_numbers(fields[f"{side}_children"], np.int64) for side in ("left", "right"))
    conditions, missing_left = (
        _numbers(fields["split_conditions"], np.float32),
        _numbers(fields["default_left"], bool),
    )
    categories, codes = {}, list(fields.get("categories", ()))
    for node, start, size in zip(
        *(fields.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes")),
        strict=True,
    ):
        # The listed codes go right, so the children change places.
        categories[node] = frozenset(codes[start : start + size])
        left[node], right[node], missing_left[node] = (
            right[node],
            left[node],
            not missing_left[node],
        )
    feature = np.where(left == -1, LEAF, _numbers(fields["split_indices"], np.int64))
    threshold = after_float32(conditions, strict=True)
    return Tree(
        feature,
        threshold,
        left,
        right,
        missing_left,
        conditions,
        None,
        categories,
        float(np.float32(weight)),
        output,
    )


def from_document(document: dict[str, Any], content: bytes | None, booster: Any = None) -> Model:
    learner = document["learner"]
    parameters, boosting = learner["learner_model_param"], learner["gradient_booster"]
    names = learner.get("feature_names") or [
        f"f{at}" for at in range(min(int(parameters["num_feature"]), 10**6))
    ]
    forest = boosting.get("gbtree", boosting)["model"]
    fields, objective = forest.get("trees", []), learner["objective"]["name"]
    weights = boosting.get("weight_drop") or forest.get("weight_drop") or [1.0] * len(fields)
    is_modelled = bool(fields) and all(
        int(tree["tree_param"]["size_leaf_vector"]) <= 1 for tree in fields
    )
    trees = (
        [_tree(*parts) for parts in zip(fields, weights, forest["tree_info"], strict=True)]
        if is_modelled
        else []
    )
    ensemble = Ensemble(trees, len(names)) if is_modelled else None
    if booster is None and content is not None and find_spec("xgboost"):
        from xgboost import Booster

        booster = Booster(model_file=bytearray(content))
    classes = int(parameters.get("num_class", 0))
    base = np.float32(json.loads(parameters["base_score"]))

    def predict(rows: Array) -> Array:
        from xgboost import DMatrix

        return np.asarray(
            booster.predict(DMatrix(rows), output_margin=True, validate_features=False), float
        ).reshape(len(rows), -1)

    return Model(
        library="xgboost",
        names=list(names),
        ensemble=ensemble,
        not_modelled="it is linear, or has vector leaves",
        predict=None if booster is None else predict,
        replay=_REPLAY,
        kind="softmax" if classes > 1 else "separate",
        intercepts=np.broadcast_to(base, classes).tolist() if classes > 1 else (),
        is_float32=True,
        causes=[cause for name, cause in _CAUSES.items() if objective.startswith(name)],
    )


def from_object(model: Any) -> Model:
    is_wrapper = hasattr(model, "get_booster")
    booster = model.get_booster() if is_wrapper else model
    settings = json.loads(booster.save_config())["learner"]["gradient_booster"]
    stored = (
        settings.get("gbtree", settings).get("tree_train_param", {}).get("monotone_constraints", "")
    )
    if is_wrapper and booster.attr("best_iteration") is not None:  # as its `predict` does
        booster = booster[: int(booster.attr("best_iteration")) + 1]
    read = from_document(json.loads(booster.save_raw("json")), None, booster)
    read = replace(
        read, directions=[int(sign) for sign in stored.strip("()").split(",") if sign.strip()]
    )
    if not is_wrapper or model.missing is None or math.isnan(model.missing):
        return read
    predict, why = read.predict, f"it reads {model.missing} as missing"
    assert predict is not None
    return replace(
        read,
        ensemble=None,
        outline=read.ensemble,
        not_modelled=why,
        predict=lambda rows: predict(np.where(rows == model.missing, np.nan, rows)),
    )
