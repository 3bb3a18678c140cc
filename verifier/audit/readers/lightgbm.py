"""LightGBM: doubles, left on `<=`, and three ways to treat missing values."""

import json
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit import links
from verifier.audit.ensemble import LEAF, Ensemble, Tree
from verifier.audit.model import Call, Chances, Model, Outputs
from verifier.audit.readers.formats import Files, Format, ModelFile, Objects
from verifier.audit.readers.lightgbm_categories import with_pandas_categories
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError
from verifier.core.exact import Array

if TYPE_CHECKING:
    from lightgbm import Booster, LGBMModel

type Live = Booster | LGBMModel

# In old files the trees end where the importances begin.
END_OF_TREES = re.compile(r"\nend of trees|\nfeature importances:")
# LightGBM reads every number this close to zero as zero.
_ZERO_BAND = float(np.float32(1e-35))
# The two low bits of a split's decision type; the next two are its rule for missing values.
_IS_CATEGORICAL = 1
_DEFAULT_LEFT = 2
_NONE_MISSING = 0
_ZERO_MISSING = 1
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
# Each has a setting, a pattern for its value, and what to tell the user.
_CAUSES = [
    (
        "monotone_constraints_method",
        "intermediate|advanced",
        "The intermediate and advanced methods can break constraints when the data have "
        "missing values; use monotone_constraints_method='basic'.",
    ),
    (
        "path_smooth",
        r"(?!0$).+",
        "path_smooth moves leaves after they were constrained; set it to 0.",
    ),
    (
        "quant_train_renew_leaf",
        "1",
        "quant_train_renew_leaf refits leaves without the constraints; turn it off.",
    ),
    ("linear_tree", "1", "Linear leaves are not constrained; turn linear_tree off."),
    ("zero_as_missing", "1", "With zero_as_missing, zero goes wherever missing does; turn it off."),
    (
        "objective",
        "multiclass.*",
        "Monotone class scores do not make P(y ≥ k) monotone; fit one constrained model for "
        "each threshold.",
    ),
]


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.split("\n") if "=" in line)


def _tree(fields: dict[str, str], output: int) -> Tree:
    leaves = np.array(fields["leaf_value"].split(), dtype=float)
    splits = len(leaves) - 1
    if len(leaves) != int(fields["num_leaves"]):
        raise ValueError("a tree has the wrong number of leaves")

    def column(name: str, kind: type[int | float], at_leaves: int = 0) -> Array:
        """Of all nodes: the splits, and then the leaves."""
        at_splits = np.array([kind(text) for text in fields.get(name, "").split()], dtype=kind)
        return np.append(at_splits, np.full(len(leaves), at_leaves))

    def children(name: str) -> Array:
        numbers = column(name, int)
        return np.where(numbers < 0, splits + ~numbers, numbers)  # leaf k is written as ~k

    rules = column("decision_type", int)
    threshold = column("threshold", float)
    is_categorical = (rules & _IS_CATEGORICAL) != 0
    missing_rule = (rules >> 2) & 3
    default_left = (rules & _DEFAULT_LEFT) != 0
    # Without a rule for missing values, NaN is read as zero.
    missing_left = np.where(missing_rule == _NONE_MISSING, threshold >= 0, default_left)
    banded = np.where(threshold >= 0, _ZERO_BAND, np.nextafter(-_ZERO_BAND, -1))
    return Tree(
        feature=column("split_feature", int, at_leaves=LEAF),
        threshold=np.where(abs(threshold) <= _ZERO_BAND, banded, threshold),
        left=children("left_child"),
        right=children("right_child"),
        missing_left=missing_left & ~is_categorical,
        value=np.append(np.zeros(splits), leaves),
        marker_is_missing=(missing_rule == _ZERO_MISSING) & ~is_categorical,
        categories={
            node: _listed_codes(fields, int(threshold[node]))
            for node in np.flatnonzero(is_categorical).tolist()
        },
        output=output,
        cover=np.append(np.zeros(splits), _cover(fields)),
    )


def _cover(fields: dict[str, str]) -> Array:
    """Early releases kept only the counts of rows, and not the sums of their Hessians."""
    return np.array((fields.get("leaf_weight") or fields.get("leaf_count", "")).split(), float)


def _listed_codes(fields: dict[str, str], number: int) -> frozenset[int]:
    """From the tree's bitset of this number."""
    start, end = map(int, fields["cat_boundaries"].split()[number : number + 2])
    words = np.array(fields["cat_threshold"].split()[start:end], dtype="<u4")
    bits = np.unpackbits(words.view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())


class _Dump:
    """The parts of a model's text."""

    def __init__(self, text: str) -> None:
        text = with_plain_line_ends(text)
        end = END_OF_TREES.search(text)
        if end is None:
            raise ValueError("it is cut short")
        self.body = text[: end.start()]
        tail = text[end.end() :]
        head, *blocks = self.body.split("\nTree=")
        self.header = _fields(head)
        self.trees = list(map(_fields, blocks))
        if len(self.header.get("tree_sizes", "").split()) not in (0, len(self.trees)):
            raise ValueError("it is cut short")
        # Other kinds of space may be part of a name.
        self.names = self.header["feature_names"].strip(" ").split(" ")
        features = int(self.header["max_feature_idx"]) + 1
        if len(self.names) != features:
            raise ValueError(f"it has {len(self.names)} names for {features} features")
        self.outputs = int(self.header.get("num_tree_per_iteration") or self.header["num_class"])
        self.objective = self.header.get("objective", "custom").split(" ")[0]
        # A forest takes the mean of its rounds.
        self.divisor = len(self.trees) // self.outputs if "\naverage_output" in head else 1
        self.settings = dict(re.findall(r"^\[(\w+): (.*)\]$", tail, re.MULTILINE))
        stored = re.search(r"^pandas_categorical:(.*)$", tail, re.MULTILINE)
        self.category_lists = json.loads(stored[1]) if stored else None

    def ensemble(self) -> Ensemble:
        trees = [_tree(fields, at % self.outputs) for at, fields in enumerate(self.trees)]
        scale = Fraction(1, self.divisor)
        return Ensemble(trees, len(self.names), scale, marker=(-_ZERO_BAND, _ZERO_BAND))

    def not_modelled(self) -> str:
        """Why the sum of the leaves may not tell what the model predicts; empty if it does."""
        if self.header.get("version") not in _VERSIONS:
            return f"we do not know its format, {self.header.get('version', 'v1')}"
        if any(tree.get("is_linear") == "1" for tree in self.trees):
            return "it has linear leaves"
        if unknown := set().union(*self.trees) - _TREE_FIELDS:
            return f"we do not know its trees' field {min(unknown)}"
        rules = {rule for tree in self.trees for rule in tree.get("decision_type", "").split()}
        if max(map(int, rules), default=0) > _LARGEST_DECISION_TYPE:
            return "we do not know one of its kinds of split"
        if self.objective == "multiclassova":
            return "its classes are not a softmax"
        if self.objective not in (_PLAIN_OBJECTIVES if self.outputs == 1 else ["multiclass"]):
            return f"we do not know the outputs of its objective, {self.objective}"
        return ""

    @property
    def has_known_raw_score(self) -> bool:
        return self.objective in _PLAIN_OBJECTIVES or self.objective == "multiclass"

    @property
    def kind(self) -> Outputs:
        if self.outputs == 1:
            return Outputs.SEPARATE
        known = {"multiclass": Outputs.SOFTMAX, "multiclassova": Outputs.PROBABILITIES}
        return known.get(self.objective, Outputs.UNKNOWN_LINK)

    @property
    def link(self) -> links.Link | None:
        """As `predict` applies it to one raw score."""
        _, *settings = self.header.get("objective", "custom").split(" ")
        if self.outputs > 1 or not self.has_known_raw_score:
            return None
        if self.objective in ("binary", "cross_entropy", "xentropy"):
            slopes = [
                own.removeprefix("sigmoid:") for own in settings if own.startswith("sigmoid:")
            ]
            return links.logistic(slope=float(slopes[0]) if slopes else 1.0)
        if self.objective in ("poisson", "gamma", "tweedie"):
            return links.exponential()
        if self.objective in ("cross_entropy_lambda", "xentlambda"):
            return links.Link(links.PREDICTION, lambda scores: np.logaddexp(0, scores))
        if "sqrt" in settings:
            return links.Link(links.PREDICTION, lambda scores: scores * abs(scores))
        return links.identity()

    def classes(self, live: Live | None) -> Sequence[Hashable]:
        """Only the scikit-learn classes keep their names."""
        if (
            live is not None
            and hasattr(live, "classes_")
            and len(live.classes_) == max(2, self.outputs)
        ):
            return list(live.classes_.tolist())
        if self.outputs > 1:
            return range(self.outputs)
        return range(2 if self.objective == "binary" else 0)

    def causes(self) -> list[str]:
        settings = self.settings | {"objective": self.objective}
        return [
            cause
            for name, pattern, cause in _CAUSES
            if re.fullmatch(pattern, settings.get(name, ""))
        ]


def _loaded(dump: _Dump) -> Booster | None:
    if find_spec("lightgbm") is None:
        return None
    from lightgbm import Booster

    # The sizes are byte offsets, which an editor's line endings would spoil.
    trees = re.sub(r"\ntree_sizes=.*", "", dump.body).lstrip()
    ending = f"end of trees\n\npandas_categorical:{json.dumps(dump.category_lists)}\n"
    return Booster(model_str=f"{trees}\n{ending}")


def _call(dump: _Dump, live: Live | None, every_tree: bool) -> Call:
    booster = _loaded(dump) if live is None else getattr(live, "booster_", live)
    options: dict[str, object] = {"raw_score": True} if dump.has_known_raw_score else {}
    if every_tree:
        options["num_iteration"] = -1
    arguments = "".join(f", {name}={value}" for name, value in options.items())
    owner = "model.booster_" if hasattr(live, "booster_") else "model"
    source = f"{owner}.predict(rows{arguments})"
    # `raw_score` gives a forest's sum, where its prediction comes from the mean.
    divisor = dump.divisor if dump.has_known_raw_score else 1
    if divisor > 1:
        source += f" / {divisor}"
    if booster is None:
        return Call(source)
    return Call(source, lambda rows: booster.predict(rows, num_threads=1, **options) / divisor)


def _from_text(text: str, options: ModelOptions, live: Live | None = None) -> Model:
    dump = _Dump(text)
    ensemble = dump.ensemble()  # first, since damaged trees could crash the library
    why_not = dump.not_modelled()
    call = _call(dump, live, every_tree=options.trees == "all")
    gives_chances = dump.kind is Outputs.PROBABILITIES
    model = Model(
        library="lightgbm",
        names=dump.names,
        ensemble=None if why_not else ensemble,
        not_modelled=why_not,
        outline=ensemble,
        call=call,
        loader=_LOADER,
        directions=[int(sign) for sign in dump.header.get("monotone_constraints", "").split()],
        outputs=dump.kind,
        output_name="raw score" if dump.has_known_raw_score else "prediction",
        intercepts=[0.0 for _ in range(dump.outputs)] if dump.outputs > 1 else (),
        link=dump.link,
        chances=Chances(call, [range(dump.outputs)]) if gives_chances else None,
        classes=dump.classes(live),
        causes=dump.causes(),
    )
    if not dump.category_lists:
        return model
    infos = dump.header["feature_infos"].split()
    return with_pandas_categories(model, dump.category_lists, infos, options)


def _from_object(live: Live, options: ModelOptions) -> Model:
    booster = live if hasattr(live, "model_to_string") else live.booster_
    text = booster.model_to_string(num_iteration=-1 if options.trees == "all" else None)
    model = _from_text(text, options, live)
    best = booster.best_iteration
    last = booster.current_iteration()
    if not 0 < best < last:
        return model
    if options.trees == "all":
        counted = f"All {last} rounds count, as in predict(num_iteration=-1), not the best {best}"
    else:
        counted = f"The best {best} of {last} rounds count, as in predict; trees='all' counts all"
    return replace(model, assumptions=[*model.assumptions, counted])


def _is_text(file: ModelFile) -> bool:
    return file.begins(rb"tree(\s|$)")


def _recognises(file: ModelFile) -> bool:
    return _is_text(file) or file.begins(rb'\{\s*"name":\s*"tree"') or "tree_info" in file.document


def _from_file(file: ModelFile, options: ModelOptions) -> Model:
    if not _is_text(file):
        raise InputError(
            f"{file.path} is a LightGBM dump; save the model with booster.save_model('model.txt')"
        )
    return _from_text(file.content.decode(), options)


FORMAT = Format(
    "LightGBM",
    Files("LightGBM text", "a LightGBM model", _recognises, _from_file),
    Objects("lightgbm", _from_object),
)
