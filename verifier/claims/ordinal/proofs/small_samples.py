"""Small labelled orders, as cases for a claim and as values for its formal statement."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product

from verifier import reference
from verifier.claims.ordinal.proofs.orders import K, n, precedes, y
from verifier.core.order import Preorder
from verifier.core.sample import Batch
from verifier.core.terms import Term
from verifier.domains.orders import labellings
from verifier.engines import isomorphism
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.proofs.evaluation import Model, matrix, table
from verifier.engines.proofs.notation import INT, LABELS, SET, VECTOR, Expr
from verifier.engines.settings import Settings

EVERY_ORDER = "every finite preorder"
EVERY_ORDER_AND_K = "every finite preorder, every number of classes"


def small_orders(points: int) -> Iterator[Preorder]:
    for size in range(1, points + 1):
        relations = [*isomorphism.posets(size), *isomorphism.tied_preorders(size)]
        yield from map(Preorder.from_down_sets, relations)


def small_samples(
    classes: int, most_points: int = 3, extra: Sequence[Case] = ({},)
) -> Callable[[Settings], Scope[Case]]:
    """Two classes are 0 and 1. Each sample comes with each of `extra`."""

    def cases(settings: Settings) -> Scope[Case]:
        points = min(most_points, 2 + settings.grid_level)
        first_label = 0 if classes == 2 else 1
        return Scope(
            f"every preorder up to {points} points with {classes} labels",
            lambda: (
                {"sample": batch, **more}
                for order in small_orders(points)
                for batch in labellings(order, classes, first_label)
                for more in extra
            ),
        )

    return cases


def fit_of(sample: Batch, targets: Sequence[int]) -> list[Fraction]:
    return reference.isotonic_regression(sample.order, targets)


def tail_fits(sample: Batch) -> list[list[Fraction]]:
    """For each class k from 1 up, the isotonic regression of [y ≥ k]."""
    return [fit_of(sample, (sample.y[0] >= k).astype(int).tolist()) for k in sample.label_range]


def model_of(
    sample: Batch,
    values: Mapping[Expr, Term],
    fits: Sequence[Sequence[Fraction]] = (),
    space: Preorder | None = None,
) -> Model:
    """Every set and every labelling is tried. A fit's rivals are the `fits` and the vectors of 0s
    and 1s. A `space` has the sample's points first, and then others."""
    order = sample.order if space is None else space
    size = order.size
    of_sample = {
        n: sample.order.size,
        K: sample.classes,
        precedes: matrix(order.leq.tolist(), False),
        y: table(sample.y[0].tolist()),
    }
    return Model(
        {**of_sample, **values},
        {
            INT: range(max(size, sample.classes) + 1),
            SET: [table(chosen, False) for chosen in product((False, True), repeat=size)],
            LABELS: list(map(table, product(sample.label_range, repeat=size))),
            VECTOR: list(map(table, [*fits, *product((0, 1), repeat=size)])),
        },
    )
