"""Readers that bring each library's models into the one form.

A reader leaves a model to the search if it does not know its objective, outputs or settings.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verifier.audit.model import Model
from verifier.audit.readers import black_box, catboost, lightgbm, sklearn, xgboost
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError, UndecidedError
from verifier.files.text import read_bytes

_FORMATS = "LightGBM text, XGBoost JSON or UBJ, or CatBoost JSON or cbm"
_SAVE_LIGHTGBM = "save the model with booster.save_model('model.txt')"
_SAVE_XGBOOST = "save the model with save_model('model.json')"
_SAVE_ORIGINAL = f"save the model that it came from as {_FORMATS}"
# How files that we do not read begin, what they are, and what to save instead.
_OTHER_FORMATS = {
    rb'\{\s*"name":\s*"tree"': f"a LightGBM dump; {_SAVE_LIGHTGBM}",
    rb'\[\s*"?\s*\{\s*\\?"nodeid|booster\[0\]|0:(\[|leaf=)': f"an XGBoost dump; {_SAVE_XGBOOST}",
    rb'(?s)\{\s*"learner":\s*\{\s*"generic_param"': f"XGBoost's settings alone; {_SAVE_XGBOOST}",
    rb"binf|(?s:.{100,200})\x00gbtree": f"in XGBoost's old binary format; {_SAVE_XGBOOST}",
    rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a]": f"an ONNX model; {_SAVE_ORIGINAL}",
    rb"(?s)<.*<PMML|<PMML": f"a PMML model; {_SAVE_ORIGINAL}",
}


@contextmanager
def _damage_reported(path: Path, library: str) -> Iterator[None]:
    try:
        yield
    except (InputError, UndecidedError, MemoryError):
        raise
    except Exception as error:  # a damaged file can break a reader, or the library, in any way
        detail = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        if isinstance(error, KeyError):
            detail = f"it lacks {error}"
        raise InputError(f"{path} cannot be read as {library} model: {detail}") from None


def read_file(path: Path, options: ModelOptions) -> Model:
    return _with_options_used(_from_bytes(read_bytes(path), path, options), options)


def _from_bytes(raw: bytes, path: Path, options: ModelOptions) -> Model:
    content = raw.removeprefix(b"\xef\xbb\xbf").lstrip()
    start = content[:4096]
    if start.startswith(b"\x80") or path.suffix.lower() in (".pkl", ".pickle", ".joblib"):
        raise InputError(
            f"{path} is a pickle, which could run code, so it is never opened; save the model as "
            f"{_FORMATS}, or pass the loaded object to verifier.audit_model"
        )
    if start.split()[:1] == [b"tree"]:
        with _damage_reported(path, "a LightGBM"):
            return lightgbm.from_text(content.decode(), options)
    if start.startswith(b"CBM1"):
        with _damage_reported(path, "a CatBoost"):
            return catboost.from_binary(path, options)
    if start.startswith((b"{L", b"{i", b"{U")):
        import ubjson

        with _damage_reported(path, "an XGBoost"):
            return xgboost.from_file(ubjson.loadb(content), content, options)
    for opening, kind in _OTHER_FORMATS.items():
        if re.match(opening, start):
            raise InputError(f"{path} is {kind}")
    if path.suffix.lower() == ".onnx":
        raise InputError(f"{path} is an ONNX model; {_SAVE_ORIGINAL}")
    if start.startswith(b"{"):
        with _damage_reported(path, "a JSON"):
            document = json.loads(content)
            if "learner" in document:
                return xgboost.from_file(document, content, options)
            if "features_info" in document:
                return catboost.from_document(document, options)
            if "tree_info" in document:
                raise InputError(f"{path} is a LightGBM dump; {_SAVE_LIGHTGBM}")
    raise InputError(f"{path} is not a model in {_FORMATS}")


def read_object(model: Any, options: ModelOptions) -> Model:
    """Only the libraries' own classes are trusted to predict as their trees say."""
    readers = {
        "lightgbm": lightgbm.from_object,
        "xgboost": xgboost.from_object,
        "catboost": catboost.from_object,
        "sklearn": sklearn.from_object,
    }
    reader = readers.get(type(model).__module__.partition(".")[0], black_box.from_object)
    try:
        return _with_options_used(reader(model, options), options)
    except InputError:
        raise
    except (AttributeError, ValueError) as error:
        raise InputError(f"the model cannot be read; is it fitted? {error}") from None


def _with_options_used(model: Model, options: ModelOptions) -> Model:
    """An option that changed nothing must not look as if it had been obeyed."""
    if options.missing is not None and model.library != "xgboost":
        raise InputError("only XGBoost can be told which number stands for missing")
    return model
