"""Plain functions and torch modules, dressed as models that predict."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from verifier.audit.model import Call, Model, Table
from verifier.audit.readers import black_box
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError

if TYPE_CHECKING:
    from torch.nn import Module


def is_function(live: object) -> bool:
    can_predict = hasattr(live, "predict") or hasattr(live, "predict_proba")
    return not can_predict and not isinstance(live, type)


def from_function(live: Callable[[Table], ArrayLike], options: ModelOptions) -> Model:
    if any(kind.__module__ == "torch.nn.modules.module" for kind in type(live).__mro__):
        return _from_module(live, options)
    if options.data is None:
        raise InputError("a function does not say what features it has; pass `data`")
    model = black_box.from_object(SimpleNamespace(predict=live), options)
    return replace(
        model, library="python", not_modelled="it is a function", call=Call("model(rows)", live)
    )


def _from_module(module: Module, options: ModelOptions) -> Model:
    import torch

    dtype = next((own.dtype for own in module.parameters()), torch.get_default_dtype())
    predict = partial(_forward, module, dtype)
    face = SimpleNamespace(predict=predict)
    if options.data is None:
        widths = (getattr(part, "in_features", None) for part in module.modules())
        face.n_features_in_ = next(filter(None, widths), None)
    source = f"model.eval()(torch.tensor(np.array(rows, float), dtype={dtype})).detach()"
    return replace(
        black_box.from_object(face, options),
        library="torch",
        imports="import torch",
        not_modelled="it is a torch module",
        call=Call(source, predict),
    )


def _forward(module: Module, dtype: object, rows: Table) -> ArrayLike:
    """Without dropout and the like, and leaving the module in the mode that it was in."""
    import torch

    modes = [(part, part.training) for part in module.modules()]
    device = next((own.device for own in module.parameters()), None)
    module.eval()
    try:
        with torch.no_grad():
            outputs = module(torch.tensor(np.array(rows, float), dtype=dtype, device=device))
    finally:
        for part, was_training in modes:
            part.training = was_training
    return np.array(outputs.tolist())
