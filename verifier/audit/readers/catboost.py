"""CatBoost: inputs cast to float32, and right on `>`."""

import io
import json
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from verifier.audit import links
from verifier.audit.ensemble import LEAF, Ensemble, Tree, after_float32
from verifier.audit.model import Call, Categories, Chances, Model, Outputs, Table
from verifier.audit.readers.formats import Files, Format, ModelFile, Objects
from verifier.audit.readers.levels import read_levels
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.json_object import JsonObject

if TYPE_CHECKING:
    from catboost import CatBoost

# Each of these predicts a rising function of each raw score. A custom loss, or a sum of models
# with different losses, predicts the score itself.
_PLAIN_LOSSES = {
    *("RMSE", "MAE", "MAPE", "Quantile", "MultiQuantile", "Expectile", "Poisson", "Tweedie", "Lq"),
    *("Huber", "LogCosh", "LogLinQuantile", "Cox", "SurvivalAft", "RMSEWithUncertainty"),
    *("MultiRMSE", "MultiRMSEWithMissingValues", "Logloss", "CrossEntropy", "Focal"),
    *("MultiLogloss", "MultiCrossEntropy", "PairLogit", "PairLogitPairwise", "YetiRank"),
    *("YetiRankPairwise", "QueryRMSE", "QuerySoftMax", "QueryCrossEntropy", "GroupQuantile"),
    *("LambdaMart", "StochasticFilter", "StochasticRank"),
}
_UNNAMED_LOSSES = {"", "PythonUserDefinedPerObject", "PythonUserDefinedMultiTarget"}
_CLASS_LOSSES = {"MultiClass": Outputs.SOFTMAX, "MultiClassOneVsAll": Outputs.PROBABILITIES}
_MULTILABEL_LOSSES = {"MultiLogloss", "MultiCrossEntropy"}
_MISSING_RULES = {"AsIs", "AsFalse", "AsTrue"}
_CAUSES = {
    "RMSEWithUncertainty": "CatBoost does not keep constraints under this loss; use RMSE.",
    "MultiQuantile": (
        "CatBoost does not keep constraints under this loss; fit one quantile at a time."
    ),
}
# The categories are stored only as hashes, so a search tries made-up ones unless it is given data.
_MADE_UP_CATEGORIES = [str(code) for code in range(12)]
# Damaged counts must not use up the memory.
_GREATEST_DEPTH = 16
_MOST_FEATURES = 10**6
_BINARY_OPENING = b"CBM1"


class _Shape(NamedTuple):
    """A tree whose nodes are numbered with the splits first, and then the leaves."""

    splits: list[JsonObject]
    # A row for each split.
    children: Array
    # A row for each leaf, and a column for each output.
    leaves: Array
    # The weight of the training rows in each leaf; empty if the model has not kept it.
    cover: Sequence[float]


def _oblivious(fields: JsonObject) -> _Shape:
    """As a heap. The last split in the file is the root."""
    levels = (fields["splits"] or [])[::-1][:_GREATEST_DEPTH]
    splits = [split for depth, split in enumerate(levels) for _ in range(1 << depth)]
    children = 2 * np.arange(len(splits))[:, None] + [1, 2]
    leaves = np.reshape(fields["leaf_values"], (len(splits) + 1, -1))
    return _Shape(splits, children, leaves, fields.get("leaf_weights") or ())


def splits_and_leaves(root: JsonObject) -> tuple[list[JsonObject], list[JsonObject]]:
    """The nodes of a nested tree, in the order in which they are numbered."""
    nodes = [root]
    for node in nodes:  # which grows on the way
        if "split" in node:
            nodes += [node["left"], node["right"]]
    inner = [node for node in nodes if "split" in node]
    return inner, [node for node in nodes if "split" not in node]


def _nested(root: JsonObject) -> _Shape:
    inner, leaves = splits_and_leaves(root)
    place = {id(node): at for at, node in enumerate(inner + leaves)}
    children = [[place[id(node["left"])], place[id(node["right"])]] for node in inner]
    return _Shape(
        splits=[node["split"] for node in inner],
        children=np.reshape(children, (-1, 2)),
        leaves=np.reshape([leaf["value"] for leaf in leaves], (len(leaves), -1)),
        cover=[leaf["weight"] for leaf in leaves if "weight" in leaf],
    )


def _scale_and_bias(document: JsonObject) -> tuple[float, Sequence[float]]:
    scale, bias = document.get("scale_and_bias", (1, [0]))
    return scale, bias


def leaf_sign(document: JsonObject) -> int:
    """An ensemble's scale is never negative, so its leaves take the sign."""
    scale, _ = _scale_and_bias(document)
    return -1 if scale < 0 else 1


def _trees(document: JsonObject) -> Iterator[Tree]:
    sign = leaf_sign(document)
    floats = {own["feature_index"]: own for own in document["features_info"]["float_features"]}
    if "oblivious_trees" in document:
        shapes = map(_oblivious, document["oblivious_trees"])
    else:
        shapes = map(_nested, document["trees"])
    for splits, children, leaves, cover in shapes:
        used = [floats[split["float_feature_index"]] for split in splits]
        at_leaves = np.zeros(len(leaves), int)
        feature = np.append([own["flat_feature_index"] for own in used], at_leaves + LEAF)
        borders = np.append([split["border"] for split in splits], at_leaves)
        threshold = after_float32(borders.astype(np.float32))
        missing_left = [own["nan_value_treatment"] != "AsTrue" for own in used]
        for output, values in enumerate(leaves.T):
            yield Tree(
                feature=feature,
                threshold=threshold,
                left=np.append(children[:, 0], at_leaves),
                right=np.append(children[:, 1], at_leaves),
                missing_left=np.append(missing_left, at_leaves),
                value=np.append(np.zeros(len(splits)), sign * values),
                output=output,
                cover=np.append(np.zeros(len(splits)), np.array(cover, float)),
                is_twin=output > 0,
            )


def from_json(document: JsonObject) -> CatBoost:
    from catboost import CatBoost

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        return CatBoost().load_model(str(path), "json")


def as_json(live: CatBoost) -> JsonObject:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        live.save_model(str(path), "json")
        document: JsonObject = json.loads(path.read_bytes())
    return document


def from_binary(content: bytes) -> CatBoost:
    from catboost import CatBoost

    return CatBoost().load_model(stream=io.BytesIO(content))


def is_binary(file: ModelFile) -> bool:
    return file.begins(_BINARY_OPENING)


def _parsed(value: JsonObject | str | None) -> JsonObject:
    """Some of a model's notes on itself are JSON inside a string."""
    parsed = json.loads(value) if isinstance(value, str) else value
    return parsed or {}


def _described_loss(info: JsonObject) -> JsonObject:
    described = _parsed(info.get("params")).get("loss_function") or info.get("loss_function")
    return _parsed(described)


def _loss_of(info: JsonObject) -> str:
    return str(_described_loss(info).get("type", ""))


def _levels_of(info: JsonObject) -> list[float]:
    if _loss_of(info) != "MultiQuantile":
        return []
    return read_levels(_described_loss(info).get("params", {}).get("alpha"))


def _classes_of(info: JsonObject) -> tuple[list[Hashable], list[int]]:
    """The classes that were trained, and their places among all that were declared."""
    described = _parsed(info.get("class_params") or info.get("multiclass_params"))
    places = [int(place) for place in described.get("class_to_label", ())]
    names = described.get("class_names")
    return [names[place] if names else place for place in places], places


def _call(live: CatBoost | None, prediction_type: str, columns: Sequence[int]) -> Call:
    """A class that no training row had gets a column too, which `columns` leaves out."""
    source = f"catboost.CatBoost.predict(model, rows, prediction_type={prediction_type!r})"
    if columns:
        source += f"[:, {list(columns)}]"

    def predict(rows: Table) -> Array:
        from catboost import CatBoost

        # A ranker's own `predict` takes no type.
        outputs: Array = CatBoost.predict(
            live, rows, prediction_type=prediction_type, thread_count=1
        )
        return outputs[:, list(columns)] if columns else outputs

    return Call(source, None if live is None else predict)


def _without_trees(names: list[str], info: JsonObject, live: CatBoost | None) -> Model:
    """All that does not need the trees."""
    loss = _loss_of(info)
    classes, places = _classes_of(info)
    kind = Outputs.SEPARATE
    why_not = ""
    if loss in _CLASS_LOSSES:
        kind = _CLASS_LOSSES[loss]
        why_not = "" if kind is Outputs.SOFTMAX else "its classes are not a softmax"
    elif loss not in _PLAIN_LOSSES and (loss not in _UNNAMED_LOSSES or len(classes) > 2):
        kind = Outputs.UNKNOWN_LINK if len(classes) > 2 else kind
        why_not = f"we do not know the outputs of its loss, {loss or 'which it does not name'}"
    if kind is Outputs.SEPARATE:
        places = []
        classes = classes if len(classes) == 2 and loss not in _MULTILABEL_LOSSES else []
    prediction_type = "Probability" if kind is Outputs.PROBABILITIES else "RawFormulaVal"
    call = _call(live, prediction_type, places)
    return Model(
        library="catboost",
        names=names,
        not_modelled=why_not,
        call=call,
        imports="import catboost",
        loader="model = catboost.CatBoost().load_model(path, 'json')",
        outputs=kind,
        levels=_levels_of(info),
        chances=Chances(call, [range(len(classes))]) if kind is Outputs.PROBABILITIES else None,
        audited_outputs=1 if loss == "RMSEWithUncertainty" else None,
        classes=classes,
        is_float32=True,
        causes=[_CAUSES[loss]] if loss in _CAUSES else [],
    )


def _with_words(model: Model, features: Sequence[int], options: ModelOptions) -> Model:
    """The model keeps only hashes of its categories and texts, so the data must show them."""
    columns = options.data.columns(model.names) if options.data else None
    categories = {}
    for at in features:
        seen = [] if columns is None else dict.fromkeys(columns[at].values())
        # CatBoost takes text and whole numbers, and hashes a number as its text.
        values = [
            int(value) if isinstance(value, float) else value for value in seen if value is not None
        ]
        categories[at] = Categories(values or _MADE_UP_CATEGORIES)
    causes = list(model.causes)
    if len(features) > 1:
        causes.append("CatBoost can break constraints with two or more categorical features.")
    made_up = "The model keeps only hashes of its categories, so made-up ones were tried; give data"
    return replace(
        model,
        not_modelled="it has categorical or text features",
        takes_frame=True,
        never_missing=features,
        categories=categories,
        assumptions=[made_up] if columns is None else [],
        causes=causes,
    )


def _link(loss: str, intercepts: Sequence[float]) -> links.Link:
    """As `predict_proba` or `predict` applies it."""
    if loss in ("Logloss", "CrossEntropy", "Focal", *_MULTILABEL_LOSSES):
        return links.logistic(intercepts)
    if loss in ("Poisson", "Tweedie"):
        return links.exponential(intercepts)
    return links.identity(intercepts)


def _directions(info: JsonObject, floats: Sequence[int], features: int) -> list[int]:
    """The constraints are stored by a feature's place among the numeric ones."""
    training = _parsed(info.get("params")).get("tree_learner_options", {})
    stored = training.get("monotone_constraints") or {}
    by_feature = {at: stored.get(str(place), 0) for place, at in enumerate(floats)}
    return [by_feature.get(at, 0) for at in range(features)]


def _from_document(
    document: JsonObject, options: ModelOptions, live: CatBoost | None = None
) -> Model:
    features = document["features_info"]
    info = document.get("model_info", {})
    floats = features.get("float_features", [])
    by_place: dict[int, str | None] = {}
    for kind, listed in features.items():
        if kind.endswith("_features"):
            by_place |= {own["flat_feature_index"]: own.get("feature_id") for own in listed}
    names = [by_place.get(at) or str(at) for at in range(min(max(by_place), _MOST_FEATURES) + 1)]
    numeric = [own["flat_feature_index"] for own in floats]
    worded = sorted(by_place.keys() - set(numeric))
    scale, bias = _scale_and_bias(document)
    trees = None
    if not worded:
        trees = Ensemble(list(_trees(document)), len(names), abs(Fraction(scale)))
    if live is None and find_spec("catboost"):
        live = from_json(document)
    model = replace(
        _without_trees(names, info, live), directions=_directions(info, numeric, len(names))
    )
    if trees is None:
        return _with_words(model, worded, options)
    outputs = trees.output_count
    why_not = model.not_modelled
    if any(own["nan_value_treatment"] not in _MISSING_RULES for own in floats):
        why_not = "we do not know its rule for missing values"
    if outputs > 1 and _loss_of(info) == "":
        why_not = "it has several outputs, and does not name its loss"
    is_softmax = model.outputs is Outputs.SOFTMAX
    intercepts = np.broadcast_to(bias or 0.0, outputs).tolist()
    return replace(
        model,
        ensemble=None if why_not else trees,
        not_modelled=why_not,
        outline=trees,
        intercepts=intercepts if is_softmax else (),
        separate_intercepts=intercepts,
        link=None if is_softmax else _link(_loss_of(info), intercepts),
        classes=model.classes or range(outputs if is_softmax else 0),
    )


def _from_object(live: CatBoost, options: ModelOptions) -> Model:
    if not live.is_fitted():
        raise ValueError("it has no trees")
    if live.get_embedding_feature_indices():
        raise InputError("a CatBoost model with embedding features cannot be audited")
    if texts := live.get_text_feature_indices():  # such a model has no JSON form
        info = dict(live.get_metadata())
        names = list(live.feature_names_)
        worded = sorted([*texts, *live.get_cat_feature_indices()])
        numeric = [at for at in range(len(names)) if at not in worded]
        model = replace(
            _without_trees(names, info, live), directions=_directions(info, numeric, len(names))
        )
        return _with_words(model, worded, options)
    return _from_document(as_json(live), options, live)


def _recognises(file: ModelFile) -> bool:
    return is_binary(file) or "features_info" in file.document


def _from_file(file: ModelFile, options: ModelOptions) -> Model:
    if not is_binary(file):
        return _from_document(file.document, options)
    if not find_spec("catboost"):
        raise InputError("a cbm file needs catboost installed; or save the model as JSON")
    model = _from_object(from_binary(file.content), options)
    return replace(model, loader="model = catboost.CatBoost().load_model(path)")


FORMAT = Format(
    "CatBoost",
    Files("CatBoost JSON or cbm", "a CatBoost model", _recognises, _from_file),
    Objects("catboost", _from_object),
)
