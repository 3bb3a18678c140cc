"""Where the cases of each check come from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle, product
from typing import Any

import numpy as np
from hypothesis import strategies as st

from verifier import strategies
from verifier.conformance.case import Case
from verifier.conformance.supports import LOSS_KINDS, Supports
from verifier.core.counts import count_vectors
from verifier.core.exact import Array
from verifier.core.order import Preorder
from verifier.engines import isomorphism
from verifier.engines.random import find_failure

_CLASSES = 4
_LARGE_ROWS = (10_000, 20_000)


def loss_matrix(kind: str, classes: int, rng: np.random.Generator) -> Array:
    """Costs are small multiples of 1/8, so that floats hold them and their sums exactly."""
    gaps = np.arange(classes) - np.arange(classes)[:, None]
    if kind in ("absolute", "convex"):
        return np.asarray(abs(gaps) ** (1 + (kind == "convex")))
    if kind == "linear":
        alpha = rng.choice([1, 2, 3, 5, 6, 7]) / 8
        return np.asarray(np.where(gaps > 0, alpha * gaps, (alpha - 1) * gaps) + 0.0)
    if kind == "monotone":
        codes = rng.integers(1, 5, classes).cumsum()
        return np.asarray(abs(codes - codes[:, None]) + gaps.clip(min=0) ** 2)
    return np.asarray(abs(gaps).clip(max=rng.integers(1, 3)) * rng.integers(1, 4, (classes, 1)))


@dataclass
class Inputs:
    contract: str
    supports: Supports
    rng: np.random.Generator

    def __post_init__(self) -> None:
        kinds = [kind for kind in LOSS_KINDS if self.supports.declared(kind) is not False]
        self._kinds = cycle(kinds or LOSS_KINDS)
        self._features = 1 if self.contract == "regression-1d" else self.supports.max_features

    def case(self, X: Any, y: Any, w: Any = None, classes: int = _CLASSES) -> Case:
        """Labels `y` run from 1; a regression takes them as its targets."""
        rows, kind = np.reshape(X, (len(y), -1)).astype(float), next(self._kinds)
        case = Case(
            self.contract,
            self.supports.dtype,
            rows,
            np.array(y),
            np.ones(len(y)) if w is None else w,
        )
        case = replace(case, loss_matrix=loss_matrix(kind, classes, self.rng), loss_kind=kind)
        if self.contract in ("extension", "estimator"):
            # Mixing the rows' coordinates gives points that are comparable with them.
            values = np.vstack(
                [rows, rows.min(axis=0) - 1, rows.max(axis=0) + 1, rows.mean(axis=0)]
            )
            picks = self.rng.integers(len(values), size=(min(4 * len(rows), 2_000), rows.shape[1]))
            case = replace(case, probes=np.take_along_axis(values, picks, axis=0))
        return case

    def random_rows(
        self, fewest: int = 2, most: int = 12, tied: bool = False
    ) -> tuple[Array, Array]:
        size = int(self.rng.integers(fewest, most + 1)) + self.supports.min_rows - 1
        width = int(self.rng.integers(1, min(3, self._features) + 1))
        X = self.rng.integers(3 if tied else 5, size=(size, width))
        if not tied:
            X[:, 0] = self.rng.permutation(size)
        return X, self.rng.integers(1, _CLASSES + 1, size)

    def random_case(self, tied: bool = False) -> Case:
        return self.case(*self.random_rows(tied=tied))

    def repeat(self, make: Callable[[], Case], times: int = 40) -> Iterator[Case]:
        return (make() for _ in range(times // 4 if self.contract == "estimator" else times))

    def mixed(self) -> Iterator[Case]:
        tied = cycle([False, self.supports.ties is not False])
        return self.repeat(lambda: self.random_case(next(tied)))

    def small(self) -> Iterator[Case]:
        if self.contract == "bayes":
            for classes, _ in product((2, 3, 4), LOSS_KINDS):
                kind = next(self._kinds)
                for counts in count_vectors(8 if classes < 4 else 4, classes):
                    yield self._decision(counts / counts.sum(), kind)
            return
        for size in range(1, 4 if self.contract == "estimator" else 5):
            tables = [np.arange(size)[:, None]]
            if self._features >= size > 1:
                tables = [
                    Preorder.from_down_sets(poset).leq.T for poset in isomorphism.posets(size)
                ]
            few = (size == 4 and len(tables) > 1) or self.contract == "estimator"
            for X, y in product(tables, product((1, 2) if few else (1, 2, 3), repeat=size)):
                yield self.case(X, y, classes=3)

    def _decision(self, p: Array, kind: str) -> Case:
        matrix, rows = loss_matrix(kind, len(p), self.rng), np.arange(len(p))
        return Case("bayes", self.supports.dtype, rows[:, None], rows, p, matrix, kind)

    def drawn(self, fails: Callable[[Case], bool]) -> None:
        """Hypothesis drives this one, and stops at the first case for which `fails` is true."""
        if self.contract == "bayes":
            weights = st.lists(st.integers(0, 50), min_size=2, max_size=30).map(
                lambda m: np.add(m, not any(m))
            )
            cases = weights.map(lambda m: lambda: self._decision(m / m.sum(), next(self._kinds)))
        else:
            fewest = self.supports.min_rows
            samples = strategies.labelled_samples(
                max_size=7, min_classes=_CLASSES, max_classes=_CLASSES
            )
            width = st.integers(1, min(3, self._features))
            rows = width.flatmap(
                lambda m: st.lists(
                    st.tuples(*[st.integers(0, 6)] * m, st.integers(1, _CLASSES)),
                    min_size=fewest,
                    max_size=fewest + 24,
                )
            )
            tables = rows.map(lambda t: (np.array(t)[:, :-1], np.array(t)[:, -1]))
            if self._features >= 7 and fewest == 1:
                tables |= samples.map(lambda sample: (sample.order.leq.T, sample.y))
            cases = tables.map(lambda table: lambda: self.case(*table))
        examples = 40 if self.contract == "estimator" else 150
        find_failure(
            cases,
            lambda make: fails(make()),
            examples,
            int(self.rng.integers(1 << 32)),
            shrink=False,
        )

    def ties(self) -> Iterator[Case]:
        every = (
            self.case(x, y, classes=3)
            for x in ([0, 0], [0, 0, 1], [0, 1, 1])
            for y in product((1, 2, 3), repeat=len(x))
        )
        yield from () if self.contract == "estimator" else every
        yield from self.repeat(lambda: self.random_case(tied=True))

    def weights(self) -> Iterator[Case]:
        for at, case in enumerate(self.mixed()):
            spread = 6 if at % 4 == 3 else 1
            yield replace(
                case,
                w=10 ** self.rng.uniform(-spread, spread, len(case.y)) if at % 4 else case.y[::-1],
            )

    def zero_weights(self) -> Iterator[Case]:
        for case in self.mixed():
            w = self.rng.integers(0, 2, len(case.y))
            w[self.rng.integers(len(w))] = 1
            yield replace(case, w=w)

    def duplicates(self) -> Iterator[Case]:
        for case in self.repeat(self.random_case, 24):
            copies = self.rng.integers(1, 4, len(case.y))
            yield case.rows(np.repeat(np.arange(len(copies)), copies))
            yield from [replace(case, w=copies)] * case.is_regression

    def row_order(self) -> Iterator[Case]:
        for case in self.repeat(self.random_case, 16):
            rising = np.lexsort(case.X.T[::-1])
            yield from map(case.rows, (rising, rising[::-1], self.rng.permutation(rising)))

    def _mapped(self, *maps: Callable[[Array], Array]) -> Iterator[Case]:
        for case, change in zip(self.mixed(), cycle(maps), strict=False):
            yield replace(
                case, X=change(case.X), probes=None if case.probes is None else change(case.probes)
            )

    def increasing_maps(self) -> Iterator[Case]:
        return self._mapped(
            lambda X: X**3 - 50,
            lambda X: 2.0 ** X.clip(max=60),
            lambda X: -np.exp(-X / 4),
            lambda X: 1e9 * X,
            np.arcsinh,
        )

    def close_inputs(self) -> Iterator[Case]:
        step = max(float(np.finfo(self.supports.dtype).eps), 0 if self.supports.extremes else 1e-12)
        return self._mapped(
            lambda X: X * step, lambda X: 1 - (64 - X) * step, lambda X: 1e6 * (1 + X * 2 * step)
        )

    def mirroring(self) -> Iterator[Case]:
        for case in self.mixed():
            probes = None if case.probes is None else -case.probes
            y = -case.y if case.is_regression else _CLASSES + 1 - case.y
            yield replace(
                case, X=-case.X, probes=probes, y=y, loss_matrix=case.loss_matrix[::-1, ::-1]
            )

    def decreasing(self) -> Iterator[Case]:
        return (replace(case, increasing=False) for case in self.mixed())

    def scales(self) -> Iterator[Case]:
        limits = np.finfo(self.supports.dtype)
        huge = float(limits.max) / 5 if self.supports.extremes else float(limits.max) ** 0.4
        changes = cycle(
            [(1 / 3, -1), (float(limits.tiny) ** 0.4, 0), (huge, 0), (1e-3, 1), (1, 1e3)]
        )
        for case, (factor, shift) in zip(self.mixed(), changes, strict=False):
            yield replace(case, y=(case.y + self.rng.random(len(case.y)) / 2) * factor + shift)

    def absent_classes(self) -> Iterator[Case]:
        def make() -> Case:
            X, y = self.random_rows(most=6)
            return self.case(X, self.rng.choice(7, 3, replace=False)[y % 3] + 1, classes=7)

        return self.repeat(make, 60)

    def square(self) -> Iterator[Case]:
        """As many rows as features, where a transposed table goes unnoticed."""
        sizes = cycle(range(2, max(3, min(5, self._features + 1))))
        return self.repeat(
            lambda: self.case(
                self.rng.integers(3, size=(n := next(sizes), n)),
                self.rng.integers(1, _CLASSES + 1, n),
            )
        )

    def _trend(self, size: int, width: int, noise: float) -> Case:
        X = self.rng.permuted(np.tile(np.arange(size), (width, 1)), axis=1).T / size
        signal = X.mean(axis=1) + noise * self.rng.normal(size=size)
        return self.case(X, 1 + np.argsort(np.argsort(signal)) * _CLASSES // size)

    def large(self) -> Iterator[Case]:
        for size, width in zip(_LARGE_ROWS, (3, 2), strict=True):
            case = self._trend(min(size, self.supports.max_rows), min(width, self._features), 0.2)
            yield (
                replace(case, y=case.y + self.rng.normal(size=len(case.y)))
                if case.is_regression
                else case
            )

    def clearly_monotone(self) -> Iterator[Case]:
        size = min(max(400, self.supports.min_rows), self.supports.max_rows)
        return (
            replace(self._trend(size, m, 0), must_vary=True) for m in {1, min(2, self._features)}
        )
