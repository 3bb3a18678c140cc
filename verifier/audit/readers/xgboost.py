"""XGBoost: inputs cast to float32, left on `<`, and leaf values in `split_conditions`."""

import json
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from verifier.audit.ensemble import LEAF, Ensemble, Tree, after_float32
from verifier.audit.model import Call, Categories, Model, Outputs
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError
from verifier.core.exact import Array, shown

_LOADER = "model = xgboost.Booster(model_file=path)"
# Each of these predicts a rising function of each margin.
_PLAIN_OBJECTIVES = {
    *("reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror"),
    *("reg:absoluteerror", "reg:quantileerror", "reg:logistic", "reg:gamma", "reg:tweedie"),
    *("binary:logistic", "binary:logitraw", "binary:hinge", "count:poisson", "survival:cox"),
    *("survival:aft", "rank:pairwise", "rank:ndcg", "rank:map"),
}
_SOFTMAX_OBJECTIVES = {"multi:softmax", "multi:softprob"}
_KEEPS_CATEGORIES_FROM = (3, 1)
_KEEPS_ACCENTS_FROM = (3, 4)
_SORTS_QUANTILES_FROM = (3, 4)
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


def _tree(fields: dict[str, Any], weight: float, output: int, has_marker: bool) -> Tree:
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
        feature=feature,
        threshold=threshold,
        left=left,
        right=right,
        missing_left=missing_left,
        value=conditions,
        marker_is_missing=(feature != LEAF) & has_marker,
        categories=categories,
        weight=float(np.float32(weight)),
        output=output,
    )


@dataclass(frozen=True)
class _Reading:
    """What the model leaves to whoever calls `predict`."""

    missing: float
    # The rounds up to the best iteration, if only those count.
    rounds: int | None


class _Document:
    def __init__(self, document: dict[str, Any]) -> None:
        self.learner = document["learner"]
        self.parameters = self.learner["learner_model_param"]
        self.version = tuple(document.get("version", ()))
        self.boosting = self.learner["gradient_booster"]
        self.forest = self.boosting.get("gbtree", self.boosting)["model"]
        self.trees = self.forest.get("trees", [])
        self.objective = self.learner["objective"]["name"]
        self.classes = int(self.parameters.get("num_class", 0))
        self.outputs = max(self.classes, int(self.parameters.get("num_target", 1)))
        self.names = list(self.learner.get("feature_names") or ()) or [
            f"f{at}" for at in range(min(int(self.parameters["num_feature"]), 10**6))
        ]

    @property
    def is_objective_known(self) -> bool:
        return self.objective in (_SOFTMAX_OBJECTIVES if self.classes > 1 else _PLAIN_OBJECTIVES)

    @property
    def class_numbers(self) -> range:
        if self.classes > 1:
            return range(self.classes)
        return range(2 if self.objective.startswith("binary:") and self.outputs == 1 else 0)

    @property
    def round_ends(self) -> list[int]:
        """How many trees there are after each round."""
        if "iteration_indptr" in self.forest:
            return list(self.forest["iteration_indptr"])[1:]
        parallel = int(self.forest.get("gbtree_model_param", {}).get("num_parallel_tree", 1))
        step = parallel * self.outputs
        return list(range(step, len(self.trees) + 1, step))

    @property
    def best_rounds(self) -> int | None:
        """If training stopped early, and went on past its best."""
        best = self.learner.get("attributes", {}).get("best_iteration")
        return int(best) + 1 if best is not None and int(best) + 1 < len(self.round_ends) else None

    def not_modelled(self) -> str:
        if self.boosting["name"] not in ("gbtree", "dart") or not self.trees:
            return f"it has no trees, but is {self.boosting['name']}"
        if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in self.trees):
            return "it has vector leaves"
        if any(set(tree.get("split_type", ())) - {0, 1} for tree in self.trees):
            return "we do not know one of its kinds of split"
        return ""

    def ensemble(self, reading: _Reading) -> Ensemble:
        weights = self.boosting.get("weight_drop") or self.forest.get("weight_drop")
        parts = zip(
            self.trees, weights or [1.0] * len(self.trees), self.forest["tree_info"], strict=True
        )
        last = None if reading.rounds is None else self.round_ends[reading.rounds - 1]
        has_marker = math.isfinite(reading.missing)
        trees = [_tree(*part, has_marker) for part in list(parts)[:last]]
        if not has_marker:
            return Ensemble(trees, len(self.names))
        marker = np.float32(reading.missing)
        least = math.nextafter(float(after_float32(marker, strict=True)), math.inf)
        return Ensemble(trees, len(self.names), marker=(least, float(after_float32(marker))))

    def categories(self) -> tuple[dict[int, Categories], set[int]]:
        """Those that the model names, and the features whose names it has lost."""
        kinds = self.learner.get("feature_types") or ()
        features = [at for at, kind in enumerate(kinds) if kind == "c"]
        encodings = self.forest.get("cats", {}).get("enc")
        if not encodings:
            # Without a data frame, the codes are the user's own numbers.
            may_be_frame = self.version < _KEEPS_CATEGORIES_FROM and self.learner.get(
                "feature_names"
            )
            return {}, set(features if may_be_frame else ())
        named = {at: self._category_values(encodings[at]) for at in features}
        if not all(named.values()):
            return {}, set(features)
        return {at: Categories(values, needs_dtype=True) for at, values in named.items()}, set()

    def _category_values(self, encoding: dict[str, Any]) -> Sequence[Hashable]:
        if "offsets" not in encoding:
            return list(encoding["values"])
        text = bytes(byte % 256 for byte in encoding["values"])
        if not text.isascii() and self.version < _KEEPS_ACCENTS_FROM:
            return []
        return [text[start:end].decode() for start, end in pairwise(encoding["offsets"])]


def _call(booster: Any, source: str, reading: _Reading, is_margin: bool) -> Call:
    matrix: dict[str, Any] = {"enable_categorical": True}
    if not math.isnan(reading.missing):
        matrix["missing"] = reading.missing
    options: dict[str, Any] = {"output_margin": is_margin, "validate_features": False}
    if reading.rounds is not None:
        options["iteration_range"] = (0, reading.rounds)

    def predict(rows: Any) -> Any:
        from xgboost import DMatrix

        return booster.predict(DMatrix(rows, **matrix), **options)

    def spelt(arguments: dict[str, Any]) -> str:
        return ", ".join(f"{name}={value}" for name, value in arguments.items())

    source = f"{source}.predict(xgboost.DMatrix(rows, {spelt(matrix)}), {spelt(options)})"
    return Call(source, None if booster is None else predict)


def _sorts_quantiles(document: _Document, booster: Any) -> bool:
    if document.objective != "reg:quantileerror" or document.outputs == 1:
        return False
    if booster is None:
        return document.version >= _SORTS_QUANTILES_FROM
    from xgboost import __version__

    return tuple(map(int, __version__.split(".")[:2])) >= _SORTS_QUANTILES_FROM


def _model(
    document: _Document,
    load: Callable[[], Any],
    source: str,
    reading: _Reading,
    options: ModelOptions,
) -> Model:
    why_not = document.not_modelled()
    trees = None if why_not else document.ensemble(reading)
    booster = load()  # only now, since damaged trees could crash the library
    kind = Outputs.SEPARATE
    if not document.is_objective_known:
        why_not = f"we do not know the outputs of its objective, {document.objective}"
        kind = Outputs.UNKNOWN_LINK if document.classes > 1 else kind
    elif document.classes > 1:
        kind = Outputs.SOFTMAX
    elif _sorts_quantiles(document, booster):
        kind = Outputs.SORTED
    is_margin = document.is_objective_known and kind is not Outputs.SORTED
    base = np.float32(json.loads(document.parameters["base_score"]))
    has_intercepts = kind in (Outputs.SOFTMAX, Outputs.SORTED)
    categories, lost = document.categories()
    model = Model(
        library="xgboost",
        names=document.names,
        ensemble=None if why_not else trees,
        not_modelled=why_not,
        outline=trees,
        call=_call(booster, source, reading, is_margin),
        imports="import xgboost",
        loader=_LOADER,
        takes_frame=bool(categories),
        outputs=kind,
        output_name="raw score" if is_margin else "prediction",
        intercepts=np.broadcast_to(base, document.outputs).tolist() if has_intercepts else (),
        classes=document.class_numbers,
        is_float32=True,
        missing_markers=[reading.missing] if math.isfinite(reading.missing) else [],
        categories=categories,
        lost_categories=lost,
        causes=[cause for name, cause in _CAUSES.items() if document.objective.startswith(name)],
    )
    return _with_reading(_with_categories_of_data(model, options), document, reading)


def _with_categories_of_data(model: Model, options: ModelOptions) -> Model:
    """A model that has lost its categories takes the codes of whichever frame it is given."""
    if not model.lost_categories:
        return model
    if options.data is None or not (options.data.is_frame or options.data.is_file):
        note = "The model has not kept the names of its categories, so they appear as codes"
        return replace(model, assumptions=[note])
    columns = options.data.columns(model.names)
    categories = {}
    for at in model.lost_categories:
        found = columns[at].found_categories()
        if found is None or not found.needs_dtype:
            raise InputError(
                f"the model has not kept the categories of {shown(model.names[at])}; pass the data "
                "in Python, as a frame with the categories that it was trained on"
            )
        categories[at] = replace(found, is_ordered=False)
    note = "The categories are taken to be in the data's order, as the model has not kept its own"
    return replace(model, categories=categories, takes_frame=True, assumptions=[note])


def _with_reading(model: Model, document: _Document, reading: _Reading) -> Model:
    """With a sentence on each choice that the model leaves open."""
    assumptions, causes, record = list(model.assumptions), list(model.causes), dict[str, object]()
    if math.isfinite(reading.missing):
        record["missing_marker"] = reading.missing
        assumptions.append(f"NaN and {reading.missing:g} are taken as missing")
        causes.append(
            f"{reading.missing:g} goes wherever a missing value does; if it is no real value of "
            "the feature, leave it out of the range."
        )
    if (best := document.best_rounds) is not None:
        last = len(document.round_ends)
        record["trees"] = "all" if reading.rounds is None else "best"
        if reading.rounds is None:
            assumptions.append(
                f"All {last} rounds count, as in Booster.predict; XGBRegressor and XGBClassifier "
                f"stop at best_iteration, after {best}, and so does --trees best (trees='best')"
            )
        else:
            assumptions.append(
                f"The {best} rounds up to best_iteration count, as in XGBRegressor and "
                f"XGBClassifier; Booster.predict takes all {last}, and so does --trees all "
                "(trees='all')"
            )
    return replace(model, assumptions=assumptions, causes=causes, reading=record)


def _reading(
    document: _Document, options: ModelOptions, missing: float | None, trees: str
) -> _Reading:
    """The options, or else these defaults."""
    marker = missing if options.missing is None else options.missing
    rounds = document.best_rounds if (options.trees or trees) == "best" else None
    return _Reading(math.nan if marker is None else float(marker), rounds)


def _with_missing_assumed(model: Model, options: ModelOptions) -> Model:
    if options.missing is not None:
        return model
    note = (
        "Only NaN is taken as missing; the model does not record another marker, which "
        "--missing (missing=) gives"
    )
    return replace(model, assumptions=[*model.assumptions, note])


def _loaded(content: bytes, document: _Document) -> Any:
    if find_spec("xgboost") is None:
        return None
    from xgboost import Booster
    from xgboost.core import XGBoostError

    try:
        return Booster(model_file=bytearray(content))
    except XGBoostError:
        if document.is_objective_known:
            raise
        return None


def from_file(parsed: dict[str, Any], content: bytes, options: ModelOptions) -> Model:
    document = _Document(parsed)
    reading = _reading(document, options, missing=None, trees="all")
    model = _model(document, partial(_loaded, content, document), "model", reading, options)
    return _with_missing_assumed(model, options)


def from_object(live: Any, options: ModelOptions) -> Model:
    is_wrapper = hasattr(live, "get_booster")
    booster = live.get_booster() if is_wrapper else live
    document = _Document(json.loads(booster.save_raw("json")))
    if is_wrapper:  # as its `predict` does
        reading = _reading(document, options, missing=live.missing, trees="best")
        model = _model(document, lambda: booster, "model.get_booster()", reading, options)
    else:
        reading = _reading(document, options, missing=None, trees="all")
        model = _with_missing_assumed(
            _model(document, lambda: booster, "model", reading, options), options
        )
    settings = json.loads(booster.save_config())["learner"]["gradient_booster"]
    training = settings.get("gbtree", settings).get("tree_train_param", {})
    signs = training.get("monotone_constraints", "").strip("()").split(",")
    return replace(model, directions=[int(sign) for sign in signs if sign.strip()])
