"""One input for an implementation, and one way of failing on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.json_values import entry

# The arguments of each contract, in order. `x` is the one column of X.
ARGUMENTS = {
    "regression-1d": ("x", "y", "w"),
    "regression": ("X", "y", "w"),
    "classification": ("X", "y", "loss_matrix"),
    "distribution": ("X", "y", "K"),
    "extension": ("X", "y", "X_new"),
    "bayes": ("p", "loss_matrix"),
    "estimator": ("X", "y", "X_new"),
}


def known_contract(name: Any) -> str:
    if not isinstance(name, str) or name not in ARGUMENTS:
        raise InputError(f"unknown contract {shown(name)}; choose from {', '.join(ARGUMENTS)}")
    return name


@dataclass(frozen=True, eq=False)
class Case:
    """Holds what any contract could need. For `bayes`, the rows are the classes and w is p."""

    contract: str
    dtype: str
    X: Array
    y: Array
    w: Array
    loss_matrix: Array = field(default_factory=lambda: np.zeros((0, 0)))
    loss_kind: str = "absolute"
    # New points besides the training rows, which are always asked for first.
    probes: Array | None = None
    increasing: bool = True
    must_vary: bool = False

    @property
    def is_regression(self) -> bool:
        return self.contract.startswith("regression")

    def rounded(self) -> Self:
        """In the dtype that the implementation will see, so that the oracle sees the same."""
        y = np.asarray(self.y, self.dtype if self.is_regression else np.int64)
        probes = None if self.probes is None else np.asarray(self.probes, self.dtype)
        floats = {
            name: np.asarray(getattr(self, name), self.dtype) for name in ("X", "w", "loss_matrix")
        }
        return replace(self, y=y, probes=probes, **floats)  # type: ignore[arg-type]

    def rows(self, kept: Any) -> Self:
        return replace(self, X=self.X[kept], y=self.y[kept], w=self.w[kept])

    @property
    def queries(self) -> Array:
        return self.X if self.probes is None else np.vstack([self.X, self.probes])

    def arguments(self) -> dict[str, Any]:
        everything = {
            "x": self.X[:, 0],
            "p": self.w,
            "K": len(self.loss_matrix),
            "X_new": self.queries,
            **vars(self),
        }
        chosen = {name: everything[name] for name in ARGUMENTS[self.contract]}
        copies = {
            k: v.copy(order="C") if isinstance(v, np.ndarray) else v for k, v in chosen.items()
        }
        return copies if self.increasing else {**copies, "increasing": False}

    def needs(self) -> set[str]:
        """The optional features that this input uses."""
        uses = {
            "weights": self.is_regression and (self.w != 1).any(),
            "zero_weights": self.is_regression and (self.w == 0).any(),
            "ties": self.contract != "bayes"
            and len(set(map(bytes, np.ascontiguousarray(self.X + 0.0)))) < len(self.X),
            "constant_data": self.contract == "estimator"
            and not (np.ptp(self.y) and np.ptp(self.X, axis=0).any()),
            "decreasing": not self.increasing,
            self.loss_kind: "loss_matrix" in ARGUMENTS[self.contract],
        }
        return {feature for feature, is_used in uses.items() if is_used}

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in self.arguments().items()}

    @classmethod
    def from_json(cls, contract: str, dtype: str, record: Mapping[str, Any]) -> Self:
        try:
            given = {
                name: np.array(entry(record, name), dtype=float) for name in ARGUMENTS[contract]
            }
            y = given.get("y", np.ones_like(given.get("p")))
            X = given.get("X", given.get("x", y)).reshape(len(y), -1)
            size = min(int(given.get("K", 0)), 2_000)
            case = cls(
                contract,
                dtype,
                X,
                y,
                given.get("w", given.get("p", np.ones(len(y)))),
                given.get("loss_matrix", np.zeros((size, size))),
            )
            probes = given["X_new"][len(y) :] if "X_new" in given else None
            case = replace(case, probes=probes, increasing=record.get("increasing", True)).rounded()
        except (TypeError, ValueError) as error:
            raise InputError(f"the input is malformed: {error}") from None
        if any(record[name] != value for name, value in case.to_json().items()):
            raise InputError("the input does not fit its contract")
        return case


class Kind(StrEnum):
    WRONG_VALUE = "wrong value"
    REFUSAL = "refusal"
    CRASH = "crash"
    HANG = "hang"
    CHANGED_INPUT = "changed input"
    UNSTABLE = "unstable output"


@dataclass(frozen=True)
class Fault:
    kind: Kind
    # The broken rule, in words that are the same for every input that breaks it.
    cause: str
    expected: Any = None
    received: Any = None
    is_fatal: bool = False
