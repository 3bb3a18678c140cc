"""Run a kernel as plain Python on small inputs, and compiled by numba on large ones."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import NamedTuple, cast

import numpy as np

from verifier.solvers import kernels
from verifier.solvers.kernels.wide import only_limb, top_limb

# Loading numba and its cache takes about as long as this many steps of plain Python.
STEPS_WORTH_COMPILING = 2_000
# Once numba is running, one more kernel loads in a small part of that time.
_SHARE_WHEN_RUNNING = 1 / 40
# Compiling afresh takes as long again for each so many bytes of a kernel's code, but only once.
_BYTES_AS_SLOW_AS_LOADING = 3_000

_SOURCES = Path(kernels.__file__).parent


class _Variant(NamedTuple):
    kernel: FunctionType
    is_for_one_limb: bool

    @property
    def name(self) -> str:
        """numba's cache watches only an entry point's own file, so its name carries the others."""
        width = "narrow" if self.is_for_one_limb else "wide"
        return f"{self.kernel.__name__}_{width}_{_source_digest()}"

    @property
    def receipt(self) -> Path:
        """An empty file that says that this has been compiled before, and so loads quickly."""
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or _SOURCES / "__pycache__")
        return folder / f"{self.name}.{sys.implementation.cache_tag}.compiled"


_plain_steps: dict[_Variant, float] = {}
_entry_points: dict[_Variant, object] = {}
_one_at_a_time = threading.Lock()


def fastest[Kernel: Callable[..., object]](kernel: Kernel, steps: float, limbs: int = 1) -> Kernel:
    """The kernel itself, until the work that it has been given would have paid for compiling.
    `limbs` is the width of the `wide` numbers that it will be given."""
    variant = _Variant(cast(FunctionType, kernel), limbs == 1)
    _plain_steps[variant] = _plain_steps.get(variant, 0) + steps
    steps = _plain_steps[variant]
    to_load = STEPS_WORTH_COMPILING * (_SHARE_WHEN_RUNNING if _entry_points else 1)
    if steps < to_load:
        return kernel
    with _one_at_a_time:
        if variant not in _entry_points:
            code_bytes = _code_bytes(variant.kernel)
            to_compile = STEPS_WORTH_COMPILING * code_bytes / _BYTES_AS_SLOW_AS_LOADING
            if steps < to_load + to_compile and not variant.receipt.exists():
                return kernel
            _entry_points[variant] = _entry_point(variant)
    return cast(Kernel, _entry_points[variant])


def _callees(kernel: FunctionType) -> dict[str, FunctionType]:
    named = {name: kernel.__globals__.get(name) for name in kernel.__code__.co_names}
    return {
        name: value
        for name, value in named.items()
        if isinstance(value, FunctionType) and value.__module__.startswith(kernels.__name__)
    }


@cache
def _code_bytes(kernel: FunctionType) -> int:
    """With its callees, which are compiled into it."""
    return len(kernel.__code__.co_code) + sum(map(_code_bytes, _callees(kernel).values()))


@cache
def _source_digest() -> str:
    files = sorted(_SOURCES.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def _entry_point(variant: _Variant) -> object:
    import numba  # slow to import

    twin = _calling_compiled_code(variant)
    twin.__qualname__ = variant.name
    # Without the interpreter's lock, other threads can solve, or keep the time limit.
    jit = partial(numba.njit, twin, error_model="numpy", nogil=True)
    try:
        dispatcher = jit(cache=True)
    except RuntimeError:  # no folder to keep the cache in
        return jit()
    with suppress(OSError):
        variant.receipt.touch()
    return dispatcher


@cache
def _callee(variant: _Variant) -> object:
    from numba.extending import register_jitable

    from verifier.solvers.kernels.instructions import REPLACEMENTS

    if variant.kernel in REPLACEMENTS:
        return REPLACEMENTS[variant.kernel]
    # Unlike `njit`, this builds no wrapper for Python, and no copy for each constant argument.
    register = register_jitable(error_model="numpy", forceinline=True)
    return register(_calling_compiled_code(variant))


def _calling_compiled_code(variant: _Variant) -> FunctionType:
    kernel, is_for_one_limb = variant
    # numba's own `int` keeps an int32 narrow, and compiles its callees once more for that.
    namespace = {**kernel.__globals__, "int": np.int64}
    for name, callee in _callees(kernel).items():
        chosen = only_limb if callee is top_limb and is_for_one_limb else callee
        namespace[name] = _callee(variant._replace(kernel=cast(FunctionType, chosen)))
    return FunctionType(kernel.__code__, namespace)
