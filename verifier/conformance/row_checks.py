"""The named checks that serve any contract on a table of training rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, product

import numpy as np
from hypothesis import strategies as st

from verifier import strategies
from verifier.conformance.contract import Check, Drawn, random_cases, small_cases, stability
from verifier.conformance.row_cases import RowsCase
from verifier.conformance.row_inputs import CLASSES, RowInputs
from verifier.core.exact import Array
from verifier.core.order import Preorder
from verifier.core.sample import Sample
from verifier.engines import isomorphism

type Tables = RowInputs[RowsCase]
type _Maker = Callable[[], RowsCase]
_MOST_DRAWN_POINTS = 7
_CROWD = 12


def smallest_cases(inputs: Tables) -> Iterator[RowsCase]:
    most_rows = 3 if inputs.is_slow else 4
    for size in range(1, most_rows + 1):
        tables = _small_tables(size, inputs.most_features)
        are_many = size == 4 and len(tables) > 1
        labels = (1, 2) if are_many or inputs.is_slow else (1, 2, 3)
        for X, y in product(tables, product(labels, repeat=size)):
            yield inputs.from_table(X, y, classes=3)


def _small_tables(size: int, most_features: int) -> list[Array]:
    """Every order of so many rows, which takes a feature for each row; or else only the chain."""
    if 1 < size <= most_features:
        return [Preorder.from_down_sets(poset).leq.T for poset in isomorphism.posets(size)]
    return [np.arange(size)]


def _drawn(inputs: Tables) -> Drawn:
    fewest = inputs.supports.min_rows

    def labelled_rows(width: int, extra: int = 0) -> st.SearchStrategy[list[tuple[int, ...]]]:
        features = [st.integers(0, 6) for _ in range(width)]
        row = st.tuples(*features, st.integers(1, CLASSES))
        return st.lists(row, min_size=fewest + extra, max_size=fewest + 24)

    def of_rows(rows: list[tuple[int, ...]]) -> _Maker:
        table = np.array(rows)
        return partial(inputs.from_table, table[:, :-1], table[:, -1])

    def of_sample(sample: Sample) -> _Maker:
        return partial(inputs.from_table, sample.order.leq.T, sample.y)

    widths = st.integers(1, min(3, inputs.most_features))
    makers = widths.flatmap(labelled_rows).map(of_rows)
    if inputs.most_features >= 2:
        # Hypothesis favours short lists, but pooling in the wrong order shows only among many rows.
        makers |= labelled_rows(width=2, extra=_CROWD).map(of_rows)
    if inputs.most_features >= _MOST_DRAWN_POINTS and fewest == 1:
        samples = strategies.labelled_samples(
            max_size=_MOST_DRAWN_POINTS, min_classes=CLASSES, max_classes=CLASSES
        )
        makers |= samples.map(of_sample)
    return Drawn(makers, examples=40 if inputs.is_slow else 150)


def _ties(inputs: Tables) -> Iterator[RowsCase]:
    if not inputs.is_slow:
        for x in ([0, 0], [0, 0, 1], [0, 1, 1]):
            for y in product((1, 2, 3), repeat=len(x)):
                yield inputs.from_table(x, y, classes=3)
    for _ in inputs.rounds():
        yield inputs.random_case(tied=True)


def _row_order(inputs: Tables) -> Iterator[RowsCase]:
    for _ in inputs.rounds(16):
        case = inputs.random_case()
        rising = np.lexsort(case.X.T[::-1])
        yield case.with_rows(rising)
        yield case.with_rows(rising[::-1])
        yield case.with_rows(inputs.rng.permutation(rising))


def _duplicates(inputs: Tables) -> Iterator[RowsCase]:
    for _ in inputs.rounds(24):
        case = inputs.random_case()
        yield from case.repeated(inputs.rng.integers(1, 4, case.size))


def _mapped(inputs: Tables, *changes: Callable[[Array], Array]) -> Iterator[RowsCase]:
    for case, change in zip(inputs.mixed(), cycle(changes)):
        yield case.mapped(change)


def _increasing_maps(inputs: Tables) -> Iterator[RowsCase]:
    return _mapped(
        inputs,
        lambda X: X**3 - 50,
        lambda X: 2.0 ** X.clip(max=60),
        lambda X: -np.exp(-X / 4),
        lambda X: 1e9 * X,
        np.arcsinh,
    )


def _mirroring(inputs: Tables) -> Iterator[RowsCase]:
    return (case.mirrored() for case in inputs.mixed())


def _decreasing(inputs: Tables) -> Iterator[RowsCase]:
    return (replace(case, increasing=False) for case in inputs.mixed())


def _close_inputs(inputs: Tables) -> Iterator[RowsCase]:
    step = float(np.finfo(inputs.supports.dtype).eps)
    if not inputs.supports.extremes:
        step = max(step, 1e-12)
    return _mapped(
        inputs,
        lambda X: X * step,
        lambda X: 1 - (64 - X) * step,
        lambda X: 1e6 * (1 + X * 2 * step),
    )


def _absent_classes(inputs: Tables) -> Iterator[RowsCase]:
    classes = 7
    for _ in inputs.rounds(60):
        X, y = inputs.random_table(most_rows=6)
        present = 1 + inputs.rng.choice(classes, 3, replace=False)
        yield inputs.from_table(X, present[y % 3], classes)


def _square(inputs: Tables) -> Iterator[RowsCase]:
    """On these a transposed table goes unnoticed."""
    largest = max(2, min(4, inputs.most_features))
    for _, size in zip(inputs.rounds(), cycle(range(2, largest + 1))):
        X = inputs.rng.integers(3, size=(size, size))
        yield inputs.from_table(X, inputs.rng.integers(1, CLASSES + 1, size))


def _empty(inputs: Tables) -> Iterator[RowsCase]:
    no_rows = np.arange(0)
    case = inputs.from_table([0], [1]).with_rows(no_rows)
    yield case
    if inputs.supports.decreasing:
        yield replace(case, increasing=False)


def _few(inputs: Tables) -> Iterator[RowsCase]:
    return (inputs.random_case() for _ in inputs.rounds(16))


def _large(inputs: Tables) -> Iterator[RowsCase]:
    most_rows = inputs.supports.max_rows
    yield inputs.trend(min(10_000, most_rows), width=3, noise=0.2)
    yield inputs.trend(min(20_000, most_rows), width=2, noise=0.2)


RANDOM_CASES = random_cases(_drawn)
TIES = Check("ties", "when rows have equal x", _ties, needs="ties")
BASICS = (small_cases(smallest_cases), RANDOM_CASES, TIES)
INVARIANCES = (
    Check("row-order", "whatever the order of the rows", _row_order),
    Check("duplicates", "whether a row is repeated or weighted", _duplicates),
    Check("increasing-maps", "after increasing maps of x", _increasing_maps),
    Check("mirroring", "with both x and y turned over", _mirroring),
    Check("decreasing", "for decreasing fits", _decreasing, needs="decreasing"),
    Check("close-inputs", "when distinct x are very close", _close_inputs),
)
ABSENT_CLASSES = Check("absent-classes", "when some classes never occur", _absent_classes)
SQUARE_INPUTS = Check("square-inputs", "with as many rows as features", _square)
# For the contracts that answer at each training row. A model cannot be trained on nothing.
EMPTY_INPUT = Check("empty-input", "on no rows, as an empty answer", _empty, needs="empty_input")
STABILITY = stability(_few)
LARGE_CASES = Check("large-cases", "on large inputs, against certified answers", _large)
# All that fit rows with class labels.
ON_LABELS = (*BASICS, *INVARIANCES, ABSENT_CLASSES, SQUARE_INPUTS, STABILITY, LARGE_CASES)
