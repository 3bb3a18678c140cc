"""Reading a function, and all that it refers to, for what a run would not reveal.

A run on unknown numbers cannot tell that a known one came from a rounded logarithm, from chance
or from the clock. So the function may use only what is known to be exact and repeatable, and must
leave all its data as it found them.
"""

import builtins
import dis
import hashlib
import inspect
import io
import math
import pickle
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import NoReturn

import numpy as np

from verifier.engines.paths.stand_ins import Namespace
from verifier.engines.paths.tree import NotFollowedError

_TRUSTED_PACKAGES = (
    "verifier", "numpy", "builtins", "fractions", "numbers", "decimal", "math", "statistics",
    "itertools", "functools", "operator", "collections", "bisect", "heapq", "graphlib", "copy",
    "copyreg", "dataclasses", "enum", "typing", "types", "abc", "contextlib", "re", "string",
    "reprlib",
)  # fmt: skip
_EXACT_MATH = ("floor", "ceil", "trunc", "prod", "comb", "perm", "factorial", "gcd", "lcm", "isqrt")
_ROUNDS = "which gives rounded numbers"
_VARIES = "which may differ from one call to the next"
_OPAQUE = "whose effect cannot be told"
# For each function that is not followed, why not.
_REFUSED: dict[object, str] = {
    **{
        function: _ROUNDS
        for name, function in vars(math).items()
        if callable(function) and name not in _EXACT_MATH and not name.startswith("_")
    },
    **dict.fromkeys((float, complex, np.float64, np.float32), _ROUNDS),
    **dict.fromkeys((np.log, np.log2, np.log10, np.log1p, np.exp, np.sqrt), _ROUNDS),
    **dict.fromkeys((id, hash, open, input), _VARIES),
    **dict.fromkeys((eval, exec, globals, vars, __import__), _OPAQUE),
}
_REFUSED_BY_ID = {id(function): reason for function, reason in _REFUSED.items()}
_CHANCE = ("random", "numpy.random", "secrets", "time", "datetime", "uuid")
_LOADS = (
    *("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"),
    *("LOAD_FROM_DICT_OR_GLOBALS", "LOAD_FROM_DICT_OR_DEREF"),
)
_ATTRIBUTES = ("LOAD_ATTR", "IMPORT_FROM")
# By the second, the compiler itself asks whether `all`, `any` and the like are the built-in ones.
_CONSTANTS = ("LOAD_CONST", "LOAD_COMMON_CONSTANT")
_MOST_FUNCTIONS = 2_000


def _refuse(name: str, reason: str) -> NoReturn:
    raise NotFollowedError(f"it uses {name}, {reason}")


def _is_trusted(module: str, name: str) -> bool:
    """`False` for the user's own code, which must be read."""
    module = module.lstrip("_") if module.lstrip("_") in sys.stdlib_module_names else module
    package = module.partition(".")[0]
    if any(f"{module}.".startswith(f"{source}.") for source in _CHANCE):
        _refuse(name, _VARIES)
    return package in _TRUSTED_PACKAGES


def _has_source(module: str) -> bool:
    """Whether it can be someone's own Python, and not part of the standard library."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return not is_standard or (bool(file) and not file.startswith(sys.base_prefix))


@dataclass
class Reading:
    """Two readings are equal unless the function's data changed between them."""

    digest: bytes = b""
    namespaces: dict[int, Namespace] = field(default_factory=dict, compare=False)
    # Whether it asks if two objects are the same one, which an equal number would not be.
    uses_identity: bool = False


def read_function(function: object) -> Reading:
    """Raises `NotFollowedError` if it uses something that is not exact and repeatable."""
    stream = io.BytesIO()
    reader = _Reader(stream)
    reader.waiting.append(("the function", function))
    while reader.waiting:
        name, value = reader.waiting.pop()
        try:
            reader.dump(value)
        except NotFollowedError:
            raise
        except Exception:  # as for a generator or an open file
            _refuse(name, _OPAQUE)
    reader.reading.digest = hashlib.sha256(stream.getvalue()).digest()
    return reader.reading


class _Reader(pickle.Pickler):
    """Pickling walks through data of any shape. What it writes is only hashed, and never loaded."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.reading = Reading()
        self.waiting: list[tuple[str, object]] = []
        self._seen: dict[int, object] = {}

    def persistent_id(self, value: object) -> int | None:
        """For code, and for our own values, which never change. Other data are pickled."""
        if isinstance(value, MethodType | classmethod | staticmethod):
            self._refers_to(value, [value.__func__, getattr(value, "__self__", None)])
        elif isinstance(value, property):
            self._refers_to(value, [value.fget, value.fset])
        elif isinstance(value, cached_property):
            self._refers_to(value, [value.func])
        elif isinstance(value, partial):
            self._refers_to(value, [value.func, value.args, value.keywords])
        elif hasattr(type(value), "cache_info") or hasattr(type(value), "__wrapped__"):
            self._refers_to(value, [getattr(value, "__wrapped__")])  # noqa: B009
        elif inspect.isroutine(value) or isinstance(value, type | ModuleType | np.ufunc):
            if id(value) not in self._seen:
                self._seen[id(value)] = value
                self._read_code(value)
        elif not type(value).__module__.startswith("verifier."):
            return None
        return 0

    def _refers_to(self, value: object, parts: list[object]) -> None:
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            self.waiting.append(("one of its helpers", parts))

    def _read_code(self, value: object) -> None:
        owner = getattr(value, "__self__", None)
        is_method = owner is not None and not isinstance(owner, ModuleType)
        if isinstance(value, ModuleType):
            module = name = value.__name__
        else:
            module = getattr(value, "__module__", None) or type(owner).__module__
            name = f"{module}.{getattr(value, '__name__', '')}".removeprefix("builtins.")
        if isinstance(value, FunctionType):  # whose name a decorator may have changed
            module = value.__globals__.get("__name__", "")
        if id(value) in _REFUSED_BY_ID:
            _refuse(name, _REFUSED_BY_ID[id(value)])
        if len(self._seen) > _MOST_FUNCTIONS:
            _refuse(name, _OPAQUE)
        if is_method:
            self.waiting.append((name, owner))
        elif _is_trusted(module, name) and not isinstance(value, ModuleType):
            if isinstance(value, FunctionType):  # it may wrap one of the user's
                self.waiting.append((name, getattr(value, "__wrapped__", None)))
        elif isinstance(value, FunctionType) and _has_source(module):
            self._read_own_function(value)
        elif isinstance(value, type) and _has_source(module):
            self.waiting += [(name, value.__bases__), *_written_attributes(value)]
        else:
            _refuse(name, _OPAQUE)

    def _read_own_function(self, function: FunctionType) -> None:
        code = function.__code__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        enclosed = {name: cell.cell_contents for name, cell in cells.items()}
        self.reading.namespaces[id(function.__globals__)] = function.__globals__
        attributes = {name: own for name, own in vars(function).items() if name != "pytestmark"}
        self.waiting += [
            (function.__name__, (function.__defaults__, function.__kwdefaults__, attributes)),
            *self._references(code, {**vars(builtins), **function.__globals__}, enclosed),
        ]

    def _references(
        self, code: CodeType, shared: Mapping[str, object], enclosed: Mapping[str, object]
    ) -> Iterator[tuple[str, object]]:
        """The values that the code names, each with its name."""
        enclosed = {name: enclosed[name] for name in code.co_freevars if name in enclosed}
        instructions = list(dis.get_instructions(code))
        for at, instruction in enumerate(instructions):
            name = instruction.argval
            scope = enclosed if instruction.opname.endswith("DEREF") else shared
            match instruction.opname:
                case "STORE_GLOBAL":
                    _refuse(name, _VARIES)
                case "STORE_DEREF" if name in enclosed:
                    _refuse(name, _VARIES)
                case "IS_OP" if not _has_constant_operand(instruction, instructions[at - 1]):
                    self.reading.uses_identity = True
                case "IMPORT_NAME":
                    yield from _imported(name, code)
                case opname if opname in _LOADS and name in scope and name.isidentifier():
                    if scope[name] is type:
                        _refuse("type", "which tells unknown numbers from fractions")
                    yield name, _within_modules(scope[name], instructions[at + 1 :])
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                yield from self._references(inner, shared, enclosed)


def _has_constant_operand(instruction: dis.Instruction, before: dis.Instruction) -> bool:
    return before.opname in _CONSTANTS and not instruction.is_jump_target


def _within_modules(value: object, following: list[dis.Instruction]) -> object:
    """Of `np.random.rand`, the function and not numpy."""
    for instruction in following:
        if instruction.opname == "EXTENDED_ARG":
            continue
        if not isinstance(value, ModuleType) or instruction.opname not in _ATTRIBUTES:
            break
        value = getattr(value, instruction.argval, None)
    return value


def _imported(name: str, code: CodeType) -> Iterator[tuple[str, object]]:
    """Of a module that is imported inside a function, all that any name in the code could mean."""
    if not _is_trusted(name, name) and not (name in sys.modules and _has_source(name)):
        _refuse(name, _OPAQUE)
    modules = [__import__(name, fromlist=["*"])]
    for module in modules:
        for attribute in code.co_names:
            value = getattr(module, attribute, None)
            if not isinstance(value, ModuleType):
                yield attribute, value
            elif value not in modules:
                _is_trusted(value.__name__, value.__name__)
                modules.append(value)


def _written_attributes(kind: type) -> Iterator[tuple[str, object]]:
    """Not those that Python or a decorator adds to a class."""
    for name, value in vars(kind).items():
        function = getattr(value, "__func__", value)
        if name == "__annotate_func__":
            is_added = True
        elif isinstance(function, FunctionType):
            is_added = name.startswith("_") and function.__code__.co_filename == "<string>"
        elif name.startswith("_"):
            is_added = name.endswith("_") or not isinstance(value, int | list | dict | set)
        else:
            is_added = hasattr(value, "__objclass__")  # a slot
        if not is_added:
            yield name, value
