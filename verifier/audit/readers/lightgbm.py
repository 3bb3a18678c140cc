"""LightGBM: doubles, left on `<=`, and three ways to treat missing values."""

import json
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from importlib.util import find_spec
from typing import Any

import numpy as np

from verifier.audit.ensemble import LEAF, ZERO_BAND, Ensemble, Tree
from verifier.audit.model import Call, Model, Outputs
from verifier.audit.readers.lightgbm_categories import with_pandas_categories
from verifier.audit.readers.options import ModelOptions
from verifier.core.exact import Array

_IS_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NONE_MISSING, _ZERO_MISSING = 0, 1
_LOADER = "import lightgbm\nmodel = lightgbm.Booster(model_file=path)"
_VERSIONS = ("v2", "v3", "v4")
# Each of these predicts a rising function of its one raw score; a custom one predicts the score.
_PLAIN_OBJECTIVES = {
    *("regression", "regression_l1", "huber", "fair", "poisson", "quantile", "mape", "gamma"),
    *("tweedie", "binary", "cross_entropy", "cross_entropy_lambda", "xentropy", "xentlambda"),
    *("lambdarank", "rank_xendcg", "custom"),
}
_TREE_FIELDS = {
    *("num_leaves", "num_cat", "split_feature", "split_gain", "threshold", "decision_type"),
    *("left_child", "right_child", "leaf_value", "leaf_weight", "leaf_count", "internal_value"),
    *("internal_weight", "internal_count", "cat_boundaries", "cat_threshold", "is_linear"),
    "shrinkage",
}
_LARGEST_DECISION_TYPE = 11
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
    return dict(line.split("=", 1) for line in block.split("\n") if "=" in line)


def _tree(fields: dict[str, str], output: int) -> Tree:
    leaves = np.array(fields["leaf_value"].split(), dtype=float)
    splits = len(leaves) - 1
    if len(leaves) != int(fields["num_leaves"]):
        raise ValueError("a tree has the wrong number of leaves")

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
        marker_is_missing=(rules >> 2 & 3 == _ZERO_MISSING) & ~is_categorical,
        categories=categories,
        output=output,
    )


def _not_modelled(
    header: Mapping[str, str], trees: Sequence[Mapping[str, str]], objective: str
) -> str:
    """Why the sum of the leaves may not tell what the model predicts; empty if it does."""
    is_single = header["num_tree_per_iteration"] == "1"
    if header.get("version") not in _VERSIONS:
        return f"we do not know its format, {header.get('version', 'v1')}"
    if any(tree.get("is_linear") == "1" for tree in trees):
        return "it has linear leaves"
    for name in set().union(*trees) - _TREE_FIELDS:
        return f"we do not know its trees' field {name}"
    rules = (int(rule) for tree in trees for rule in set(tree.get("decision_type", "").split()))
    if max(rules, default=0) > _LARGEST_DECISION_TYPE:
        return "we do not know one of its kinds of split"
    if objective == "multiclassova":
        return "its classes are not a softmax"
    if objective not in (_PLAIN_OBJECTIVES if is_single else ["multiclass"]):
        return f"we do not know the outputs of its objective, {objective}"
    return ""


def _loaded(body: str, category_lists: Any) -> Any:
    if find_spec("lightgbm") is None:
        return None
    from lightgbm import Booster

    # The sizes are byte offsets, which an editor's line endings would spoil.
    trees = re.sub(r"\ntree_sizes=.*", "", body).lstrip()
    ending = f"end of trees\n\npandas_categorical:{json.dumps(category_lists)}\n"
    return Booster(model_str=f"{trees}\n{ending}")


def _call(booster: Any, source: str, is_raw: bool, divisor: int, every_tree: bool) -> Call:
    """`raw_score` gives a forest's sum, where its prediction comes from the mean."""
    options: dict[str, object] = {"raw_score": True} if is_raw else {}
    if every_tree:
        options["num_iteration"] = -1
    arguments = "".join(f", {name}={value}" for name, value in options.items())
    source = f"{source}.predict(rows{arguments})"
    if is_raw and divisor > 1:
        source += f" / {divisor}"
    if booster is None:
        return Call(source)
    share = divisor if is_raw else 1
    return Call(source, lambda rows: booster.predict(rows, num_threads=1, **options) / share)


def from_text(text: str, options: ModelOptions, live: Any = None) -> Model:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Before version 2.1 the trees end where the importances begin.
    end = re.search(r"\nend of trees|\nfeature importances:", text)
    body, tail = (text[: end.start()], text[end.end() :]) if end else (text, "")
    head, *blocks = body.split("\nTree=")
    header, trees = _fields(head), list(map(_fields, blocks))
    if end is None or len(header.get("tree_sizes", "").split()) not in (0, len(trees)):
        raise ValueError("it is cut short")
    names = header["feature_names"].strip(" ").split(" ")
    features = int(header["max_feature_idx"]) + 1
    if len(names) != features:
        raise ValueError(f"it has {len(names)} names for {features} features")
    outputs = int(header.setdefault("num_tree_per_iteration", header["num_class"]))
    divisor = len(trees) // outputs if "\naverage_output" in head else 1
    ensemble = Ensemble(
        [_tree(tree, at % outputs) for at, tree in enumerate(trees)], features, Fraction(1, divisor)
    )
    objective = header.get("objective", "custom").split(" ")[0]
    why_not = _not_modelled(header, trees, objective)
    is_raw = objective in _PLAIN_OBJECTIVES or objective == "multiclass"
    kinds = {"multiclass": Outputs.SOFTMAX, "multiclassova": Outputs.PROBABILITIES}
    kind = kinds.get(objective, Outputs.UNKNOWN_LINK) if outputs > 1 else Outputs.SEPARATE
    stored = re.search(r"^pandas_categorical:(.*)$", tail, re.MULTILINE)
    category_lists = json.loads(stored[1]) if stored else None
    booster = _loaded(body, category_lists) if live is None else getattr(live, "booster_", live)
    settings = dict(re.findall(r"^\[(\w+): (.*)\]$", tail, re.MULTILINE)) | {"objective": objective}
    classes: Sequence[Hashable] = (
        range(max(2, outputs)) if outputs > 1 or objective == "binary" else ()
    )
    if hasattr(live, "classes_") and (outputs > 1 or len(live.classes_) == 2):
        classes = live.classes_.tolist()
    source = "model.booster_" if hasattr(live, "booster_") else "model"
    model = Model(
        library="lightgbm",
        names=names,
        ensemble=None if why_not else ensemble,
        not_modelled=why_not,
        outline=ensemble,
        call=_call(booster, source, is_raw, divisor, every_tree=options.trees == "all"),
        loader=_LOADER,
        directions=[int(sign) for sign in header.get("monotone_constraints", "").split()],
        outputs=kind,
        output_name="raw score" if is_raw else "prediction",
        intercepts=[0.0] * outputs if outputs > 1 else (),
        classes=classes,
        causes=[
            cause
            for (name, pattern), cause in _CAUSES.items()
            if re.fullmatch(pattern, settings.get(name, ""))
        ],
    )
    if not category_lists:
        return model
    return with_pandas_categories(
        model, category_lists, header["feature_infos"].split(), options.data
    )


def from_object(live: Any, options: ModelOptions) -> Model:
    booster = live if hasattr(live, "model_to_string") else live.booster_
    text = booster.model_to_string(num_iteration=-1 if options.trees == "all" else None)
    model = from_text(text, options, live)
    best, last = booster.best_iteration, booster.current_iteration()
    if not 0 < best < last:
        return model
    if options.trees == "all":
        counted = f"All {last} rounds count, as in predict(num_iteration=-1), not the best {best}"
    else:
        counted = f"The best {best} of {last} rounds count, as in predict; trees='all' counts all"
    return replace(model, assumptions=[*model.assumptions, counted])
