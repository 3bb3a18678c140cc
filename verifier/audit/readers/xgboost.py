"""XGBoost's files and live objects, and the choices that they leave to `predict`."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from verifier.audit.model import Call, Model, Outputs, Reading, Table
from verifier.audit.readers.formats import Files, Format, ModelFile, Objects
from verifier.audit.readers.options import ModelOptions
from verifier.audit.readers.xgboost_categories import with_lost_categories
from verifier.audit.readers.xgboost_document import Arguments, Document
from verifier.core.errors import InputError
from verifier.core.exact import Array
from verifier.core.json_object import JsonObject

if TYPE_CHECKING:
    from xgboost import Booster, XGBModel

_LOADER = "model = xgboost.Booster(model_file=path)"
_UBJSON_OPENING = rb"\{[LiU]"
# How XGBoost's other files begin, and what they are.
_OTHER_FILES = {
    rb'\[\s*"?\s*\{\s*\\?"nodeid|booster\[0\]|0:(\[|leaf=)': "an XGBoost dump",
    rb'\{\s*"learner":\s*\{\s*"generic_param"': "XGBoost's settings alone",
    rb"binf|(?s:.{100,200})\x00gbtree": "in XGBoost's old binary format",
}
_SORTS_QUANTILES_FROM = (3, 4)
# The greatest float32, as it prints.
_LARGEST_MARKER = 3.4028235e38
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


def _call(booster: Booster | None, source: str, arguments: Arguments, is_margin: bool) -> Call:
    matrix: dict[str, object] = {"enable_categorical": True}
    if not math.isnan(arguments.missing):
        matrix["missing"] = arguments.missing
    options: dict[str, object] = {"output_margin": is_margin, "validate_features": False}
    if arguments.rounds is not None:
        options["iteration_range"] = (0, arguments.rounds)

    def predict(rows: Table) -> ArrayLike:
        from xgboost import DMatrix

        assert booster is not None
        outputs: Array = booster.predict(DMatrix(rows, **matrix), **options)
        return outputs

    def spelt(keywords: dict[str, object]) -> str:
        return ", ".join(f"{name}={value}" for name, value in keywords.items())

    source = f"{source}.predict(xgboost.DMatrix(rows, {spelt(matrix)}), {spelt(options)})"
    return Call(source, None if booster is None else predict)


def _sorts_quantiles(document: Document, booster: Booster | None, options: ModelOptions) -> bool:
    """As the installed release does, or else as the one that saved the model. Sorting hides every
    crossing, so for their order it counts only if both releases do it."""
    is_sorted_as_saved = document.version >= _SORTS_QUANTILES_FROM
    if booster is None or (options.ordered_outputs and not is_sorted_as_saved):
        return is_sorted_as_saved
    from xgboost import __version__

    return tuple(map(int, __version__.split(".")[:2])) >= _SORTS_QUANTILES_FROM


def _model(
    document: Document,
    load: Callable[[], Booster | None],
    source: str,
    arguments: Arguments,
    options: ModelOptions,
) -> Model:
    why_not = document.not_modelled()
    trees = None if why_not else document.ensemble(arguments)
    booster = load()  # only now, since damaged trees could crash the library
    is_sorted = None
    if document.has_several_quantiles:
        is_sorted = _sorts_quantiles(document, booster, options)
        if options.earlier.sorted_quantiles not in (None, is_sorted):
            is_sorted = options.earlier.sorted_quantiles
            booster = None  # which predicts otherwise than the audited release did
    kind = Outputs.SEPARATE
    if not document.is_objective_known:
        why_not = f"we do not know the outputs of its objective, {document.objective}"
        kind = Outputs.UNKNOWN_LINK if document.classes > 1 else kind
    elif document.classes > 1:
        kind = Outputs.SOFTMAX
    elif is_sorted:
        kind = Outputs.SORTED
    is_margin = document.is_objective_known and kind is not Outputs.SORTED
    # A damaged count of outputs must not use up the memory.
    has_all_outputs = trees is not None and trees.output_count == document.outputs
    margins, margin_rounding = document.base_margins() if has_all_outputs else ([], 0.0)
    has_intercepts = kind in (Outputs.SOFTMAX, Outputs.SORTED)
    categories, lost = document.categories()
    model = Model(
        library="xgboost",
        names=document.names,
        ensemble=None if why_not else trees,
        not_modelled=why_not,
        outline=trees,
        call=_call(booster, source, arguments, is_margin),
        imports="import xgboost",
        loader=_LOADER,
        takes_frame=bool(categories),
        outputs=kind,
        output_name="raw score" if is_margin else "prediction",
        intercepts=document.base_scores.tolist() if has_intercepts else (),
        separate_intercepts=margins,
        link=document.link(margins) if kind is Outputs.SEPARATE else None,
        intercept_rounding=margin_rounding,
        levels=document.levels,
        classes=document.class_numbers,
        is_float32=True,
        missing_markers=[arguments.missing] if math.isfinite(arguments.missing) else [],
        categories=categories,
        lost_categories=lost,
        reading=Reading(sorted_quantiles=is_sorted),
        causes=[cause for name, cause in _CAUSES.items() if document.objective.startswith(name)],
    )
    return _with_choices_stated(with_lost_categories(model, options), document, arguments)


def _with_choices_stated(model: Model, document: Document, arguments: Arguments) -> Model:
    """With a sentence on each choice that the model leaves open."""
    assumptions = list(model.assumptions)
    causes = list(model.causes)
    reading = model.reading
    if reading.sorted_quantiles is not None:
        how = "sorted, as from" if reading.sorted_quantiles else "unsorted, as before"
        assumptions.append(f"The quantiles of a row are taken as {how} XGBoost 3.4")
    if math.isfinite(arguments.missing):
        reading = replace(reading, missing_marker=arguments.missing)
        assumptions.append(f"NaN and {arguments.missing:g} are taken as missing")
        causes.append(
            f"{arguments.missing:g} goes wherever a missing value does; if it is no real value of "
            "the feature, leave it out of the range."
        )
    best = document.best_rounds
    if best is not None:
        last = len(document.round_ends)
        if arguments.rounds is None:
            reading = replace(reading, trees="all")
            assumptions.append(
                f"All {last} rounds count, as in Booster.predict; XGBRegressor and XGBClassifier "
                f"stop at best_iteration, after {best}, and so does --trees best (trees='best')"
            )
        else:
            reading = replace(reading, trees="best")
            assumptions.append(
                f"The {best} rounds up to best_iteration count, as in XGBRegressor and "
                f"XGBClassifier; Booster.predict takes all {last}, and so does --trees all "
                "(trees='all')"
            )
    return replace(model, assumptions=assumptions, causes=causes, reading=reading)


def _arguments(
    document: Document, options: ModelOptions, missing: float | None, trees: str
) -> Arguments:
    """The options, or else these defaults."""
    marker = missing if options.missing is None else options.missing
    if marker is not None and _LARGEST_MARKER < abs(marker) < math.inf:
        raise InputError(f"{marker:g} cannot stand for missing, as it is too large for float32")
    rounds = document.best_rounds if (options.trees or trees) == "best" else None
    return Arguments(math.nan if marker is None else float(marker), rounds)


def _with_missing_assumed(model: Model) -> Model:
    if model.missing_markers:
        return model
    note = (
        "Only NaN is taken as missing; the model does not record another marker, which "
        "--missing (missing=) gives"
    )
    return replace(model, assumptions=[*model.assumptions, note])


def _loaded(content: bytes, document: Document) -> Booster | None:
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


def is_ubjson(file: ModelFile) -> bool:
    return file.begins(_UBJSON_OPENING)


def _recognises(file: ModelFile) -> bool:
    return any(map(file.begins, [_UBJSON_OPENING, *_OTHER_FILES])) or "learner" in file.document


def _parsed(file: ModelFile) -> JsonObject:
    if is_ubjson(file):
        # XGBoost could turn it into JSON, but would write its own release over the one that saved
        # the model, and that decides how categories and quantiles are read.
        if find_spec("ubjson") is None:
            raise InputError(
                f"{file.path} is a UBJ file, which needs the boosting extra: "
                "pip install 'monocheck[boosting]'; or save the model as JSON"
            )
        import ubjson

        parsed: JsonObject = ubjson.loadb(file.content)
        return parsed
    for opening, kind in _OTHER_FILES.items():
        if file.begins(opening):
            raise InputError(f"{file.path} is {kind}; save the model with save_model('model.json')")
    return file.document


def _from_file(file: ModelFile, options: ModelOptions) -> Model:
    document = Document(_parsed(file))
    arguments = _arguments(document, options, missing=None, trees="all")
    load = partial(_loaded, file.content, document)
    return _with_missing_assumed(_model(document, load, "model", arguments, options))


def _from_object(live: Booster | XGBModel, options: ModelOptions) -> Model:
    is_wrapper = hasattr(live, "get_booster")
    booster = live.get_booster() if is_wrapper else live
    document = Document(json.loads(booster.save_raw("json")))
    if is_wrapper:  # as its `predict` does
        arguments = _arguments(document, options, missing=live.missing, trees="best")
        model = _model(document, lambda: booster, "model.get_booster()", arguments, options)
    else:
        arguments = _arguments(document, options, missing=None, trees="all")
        model = _with_missing_assumed(
            _model(document, lambda: booster, "model", arguments, options)
        )
    settings = json.loads(booster.save_config())["learner"]["gradient_booster"]
    training = settings.get("gbtree", settings).get("tree_train_param", {})
    signs = training.get("monotone_constraints", "").strip("()").split(",")
    return replace(model, directions=[int(sign) for sign in signs if sign.strip()])


FORMAT = Format(
    "XGBoost",
    Files("XGBoost JSON or UBJ", "an XGBoost model", _recognises, _from_file),
    Objects("xgboost", _from_object),
    takes_missing_marker=True,
)
