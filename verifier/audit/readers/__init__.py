"""Readers that bring each library's models into the one form."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verifier.audit.ensemble import Model
from verifier.audit.readers import catboost, lightgbm, sklearn, xgboost
from verifier.core.errors import InputError
from verifier.files.tables import MAX_BYTES

_FORMATS = "LightGBM text, XGBoost JSON or UBJ, or CatBoost JSON or cbm"


@contextmanager
def _damage_reported(path: Path, library: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a damaged file can break a reader, or the library, in any way
        detail = (
            f"it lacks {error}"
            if isinstance(error, KeyError)
            else str(error).strip().partition("\n")[0]
        )
        raise InputError(
            f"{path} cannot be read as {library} model: {detail[:200] or type(error).__name__}"
        ) from None


def read_file(path: Path) -> Model:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB")
    content = path.read_bytes()
    start = content[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"\x80") or path.suffix.lower() in (".pkl", ".pickle", ".joblib"):
        raise InputError(
            f"{path} is a pickle, which could run code, so it is never opened; save the model as "
            f"{_FORMATS}, or pass the loaded object to verifier.audit_model"
        )
    if start.split()[:1] == [b"tree"]:
        with _damage_reported(path, "a LightGBM"):
            return lightgbm.from_text(content.decode("utf-8-sig"))
    if start.startswith(b"CBM1"):
        with _damage_reported(path, "a CatBoost"):
            return catboost.from_binary(path)
    if start.startswith((b"{L", b"{i", b"{U")):
        import ubjson

        with _damage_reported(path, "an XGBoost"):
            return xgboost.from_document(ubjson.loadb(content), content)
    if start.startswith(b"{"):
        with _damage_reported(path, "a JSON"):
            document = json.loads(content)
            if "learner" in document:
                return xgboost.from_document(
                    document, content.removeprefix(b"\xef\xbb\xbf").lstrip()
                )
            if "features_info" in document:
                return catboost.from_document(document)
    raise InputError(f"{path} is not a model in {_FORMATS}")


def read_object(model: Any, data: Any) -> Model:
    """Only the libraries' own classes are trusted to predict as their trees say."""
    readers = {"lightgbm": lightgbm, "xgboost": xgboost, "catboost": catboost}
    reader = readers.get(type(model).__module__.partition(".")[0])
    try:
        return (reader and reader.from_object(model)) or sklearn.from_object(model, data)
    except (AttributeError, ValueError) as error:
        raise InputError(f"the model cannot be read; is it fitted? {error}") from None
