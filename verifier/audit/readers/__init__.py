"""Readers that bring each library's models into the one form.

A reader leaves a model to the search if it does not know its objective, outputs or settings.
"""

from importlib import import_module
from pathlib import Path

from verifier.audit.model import Model
from verifier.audit.readers import black_box
from verifier.audit.readers.formats import Format, ModelFile, damage_reported
from verifier.audit.readers.functions import from_function, is_function
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError
from verifier.files.text import read_bytes

# The modules of this package that have a `FORMAT`.
READERS = ("lightgbm", "xgboost", "catboost", "sklearn", "interpret", "optbinning")

_PICKLE_ENDINGS = (".pkl", ".pickle", ".joblib")
_ONNX_OPENING = rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a]"
_PMML_OPENING = rb"(?s)<.*<PMML|<PMML"


class UnusedOptionError(InputError):
    """An option that changed nothing must not look as if it had been obeyed."""


def _formats() -> list[Format]:
    return [import_module(f"{__name__}.{reader}").FORMAT for reader in READERS]


def _file_formats() -> str:
    *firsts, last = [known.files.description for known in _formats() if known.files]
    return ", ".join([*firsts, f"or {last}"])


def read_file(path: Path, options: ModelOptions) -> Model:
    return read_content(ModelFile.of(path, read_bytes(path)), options)


def read_content(file: ModelFile, options: ModelOptions) -> Model:
    path = file.path
    if file.begins(rb"\x80") or path.suffix.lower() in _PICKLE_ENDINGS:
        raise InputError(
            f"{path} is a pickle, which could run code, so it is never opened; save the model as "
            f"{_file_formats()}, or pass the loaded object to verifier.audit_model"
        )
    for known in _formats():
        if known.files and known.files.recognises(file):
            _refuse_unused(options, known)
            with damage_reported(path, known.files.one_model):
                return known.files.read(file, options)
    save_original = f"save the model that it came from as {_file_formats()}"
    if file.begins(_ONNX_OPENING) or path.suffix.lower() == ".onnx":
        raise InputError(f"{path} is an ONNX model; {save_original}")
    if file.begins(_PMML_OPENING):
        raise InputError(f"{path} is a PMML model; {save_original}")
    raise InputError(f"{path} is not a model in {_file_formats()}")


def read_object(live: object, options: ModelOptions) -> Model:
    package = type(live).__module__.partition(".")[0]
    try:
        for known in _formats():
            if known.objects and known.objects.package == package:
                _refuse_unused(options, known)
                return known.objects.read(live, options)
        _refuse_unused(options, None)
        if callable(live) and is_function(live):
            return from_function(live, options)
        return black_box.from_object(live, options)
    except InputError:
        raise
    except (AttributeError, ValueError) as error:
        raise InputError(f"the model cannot be read; is it fitted? {error}") from None


def _refuse_unused(options: ModelOptions, own: Format | None) -> None:
    if options.missing is None or (own and own.takes_missing_marker):
        return
    takers = " or ".join(known.name for known in _formats() if known.takes_missing_marker)
    raise UnusedOptionError(f"only {takers} can be told which number stands for missing")
