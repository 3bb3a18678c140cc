"""What an XGBoost document holds: inputs cast to float32, left on `<`, and leaf values in
`split_conditions`."""

import json
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from verifier.audit import links
from verifier.audit.ensemble import LEAF, Ensemble, Tree, after_float32
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.model import Categories
from verifier.audit.readers.levels import read_levels
from verifier.core.exact import Array
from verifier.core.json_object import JsonObject

# Each of these predicts a rising function of each margin.
_PLAIN_OBJECTIVES = {
    *("reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror"),
    *("reg:absoluteerror", "reg:quantileerror", "reg:logistic", "reg:gamma", "reg:tweedie"),
    *("binary:logistic", "binary:logitraw", "binary:hinge", "count:poisson", "survival:cox"),
    *("survival:aft", "rank:pairwise", "rank:ndcg", "rank:map"),
}
# How some of them turn the stored base score into a margin.
_IDENTITY_LINKS = {
    *("reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror"),
    *("reg:absoluteerror", "reg:quantileerror", "binary:hinge"),
}
_LOGIT_LINKS = {"reg:logistic", "binary:logistic"}
_LOG_LINKS = {"reg:gamma", "reg:tweedie", "count:poisson"}
_SOFTMAX_OBJECTIVES = {"multi:softmax", "multi:softprob"}
_KEEPS_CATEGORIES_FROM = (3, 1)
_KEEPS_ACCENTS_FROM = (3, 4)
# A damaged count must not use up the memory.
_MOST_FEATURES = 10**6


def _numbers(values: Iterable[float], dtype: DTypeLike) -> Array:
    return np.array(list(values), dtype=dtype)  # UBJSON gives small integers as bytes


def _listed_codes(fields: JsonObject) -> dict[int, frozenset[int]]:
    """Of each categorical split."""
    codes = list(fields.get("categories", ()))
    nodes = fields.get("categories_nodes", ())
    starts = fields.get("categories_segments", ())
    sizes = fields.get("categories_sizes", ())
    return {
        node: frozenset(codes[start : start + size])
        for node, start, size in zip(nodes, starts, sizes, strict=True)
    }


def _tree(fields: JsonObject, weight: float, output: int, has_marker: bool) -> Tree:
    left = _numbers(fields["left_children"], np.int64)
    right = _numbers(fields["right_children"], np.int64)
    conditions = _numbers(fields["split_conditions"], np.float32)
    missing_left = _numbers(fields["default_left"], bool)
    categories = _listed_codes(fields)
    for node in categories:
        # The listed codes go right, so the children change places.
        left[node], right[node] = right[node], left[node]
        missing_left[node] = not missing_left[node]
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
        cover=_numbers(fields.get("sum_hessian", ()), np.float64),
    )


@dataclass(frozen=True)
class Arguments:
    """What the model leaves to whoever calls `predict`."""

    missing: float
    # The rounds up to the best iteration, if only those count.
    rounds: int | None


class Document:
    def __init__(self, document: JsonObject) -> None:
        self.learner = document["learner"]
        self.parameters = self.learner["learner_model_param"]
        self.version = tuple(document.get("version", ()))
        self.boosting = self.learner["gradient_booster"]
        self.forest = self.boosting.get("gbtree", self.boosting)["model"]
        self.trees = self.forest.get("trees", [])
        self.objective = self.learner["objective"]["name"]
        self.classes = int(self.parameters.get("num_class", 0))
        self.outputs = max(self.classes, int(self.parameters.get("num_target", 1)))
        self.names = list(self.learner.get("feature_names") or ())
        self.has_own_names = bool(self.names)
        if not self.has_own_names:
            features = min(int(self.parameters["num_feature"]), _MOST_FEATURES)
            self.names = [f"f{at}" for at in range(features)]

    @property
    def is_objective_known(self) -> bool:
        return self.objective in (_SOFTMAX_OBJECTIVES if self.classes > 1 else _PLAIN_OBJECTIVES)

    @property
    def class_numbers(self) -> range:
        if self.classes > 1:
            return range(self.classes)
        is_binary = self.objective.startswith("binary:") and self.outputs == 1
        return range(2 if is_binary else 0)

    @property
    def has_several_quantiles(self) -> bool:
        return self.objective == "reg:quantileerror" and self.outputs > 1

    @property
    def levels(self) -> list[float]:
        for kind in ("quantile", "expectile"):
            if settings := self.learner["objective"].get(f"{kind}_loss_param"):
                return read_levels(settings.get(f"{kind}_alpha"))
        return []

    @property
    def base_scores(self) -> Array:
        """One for each output."""
        return np.broadcast_to(np.float32(json.loads(self.parameters["base_score"])), self.outputs)

    def base_margins(self) -> tuple[list[float], float]:
        """Empty if we do not know them; and how far two may be off, as XGBoost works in float32."""
        base = self.base_scores
        if self.objective in _IDENTITY_LINKS:
            return base.tolist(), 0.0
        with np.errstate(all="ignore"):
            if self.objective in _LOGIT_LINKS:
                margins = -np.log(1 / base - 1, dtype=float)
            else:
                margins = np.log(base, dtype=float)
        if self.objective not in _LOGIT_LINKS | _LOG_LINKS or not np.isfinite(margins).all():
            return [], 0.0
        return margins.tolist(), FLOAT32_ROUNDING * (1 + float(abs(margins).max()))

    def link(self, margins: Sequence[float]) -> links.Link | None:
        if not margins or self.objective == "binary:hinge":
            return None
        if self.objective in _LOGIT_LINKS:
            return links.logistic(margins)
        return (
            links.exponential(margins) if self.objective in _LOG_LINKS else links.identity(margins)
        )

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
        if best is None:
            return None
        rounds = int(best) + 1
        return rounds if rounds < len(self.round_ends) else None

    def not_modelled(self) -> str:
        if self.boosting["name"] not in ("gbtree", "dart") or not self.trees:
            return f"it has no trees, but is {self.boosting['name']}"
        if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in self.trees):
            return "it has vector leaves"
        if any(set(tree.get("split_type", ())) - {0, 1} for tree in self.trees):
            return "we do not know one of its kinds of split"
        return ""

    def ensemble(self, arguments: Arguments) -> Ensemble:
        weights = self.boosting.get("weight_drop") or self.forest.get("weight_drop")
        weights = weights or [1.0 for _ in self.trees]
        parts = list(zip(self.trees, weights, self.forest["tree_info"], strict=True))
        last = None if arguments.rounds is None else self.round_ends[arguments.rounds - 1]
        has_marker = math.isfinite(arguments.missing)
        trees = [_tree(tree, weight, output, has_marker) for tree, weight, output in parts[:last]]
        if not has_marker:
            return Ensemble(trees, len(self.names))
        # Every double that rounds to the marker is missing.
        marker = np.float32(arguments.missing)
        least = math.nextafter(float(after_float32(marker, strict=True)), math.inf)
        return Ensemble(trees, len(self.names), marker=(least, float(after_float32(marker))))

    def categories(self) -> tuple[dict[int, Categories], set[int]]:
        """Those that the model names, and the features whose names it has lost."""
        kinds = self.learner.get("feature_types") or ()
        features = [at for at, kind in enumerate(kinds) if kind == "c"]
        encodings = self.forest.get("cats", {}).get("enc")
        if not encodings:
            # Without a data frame, the codes are the user's own numbers.
            may_be_frame = self.version < _KEEPS_CATEGORIES_FROM and self.has_own_names
            return {}, set(features if may_be_frame else ())
        named = {at: self._category_values(encodings[at]) for at in features}
        if not all(named.values()):
            return {}, set(features)
        return {at: Categories(values, needs_dtype=True) for at, values in named.items()}, set()

    def _category_values(self, encoding: JsonObject) -> Sequence[Hashable]:
        if "offsets" not in encoding:
            return list(encoding["values"])
        text = bytes(byte % 256 for byte in encoding["values"])
        if not text.isascii() and self.version < _KEEPS_ACCENTS_FROM:
            return []
        return [text[start:end].decode() for start, end in pairwise(encoding["offsets"])]
