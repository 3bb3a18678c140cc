"""Theorem 11 and section 4.3: the minimal and maximal extensions bound all others."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from verifier import strategies
from verifier.claims.labelled import modest_points, with_classes
from verifier.claims.ordinal import source
from verifier.claims.ordinal.proofs import extensions as proofs
from verifier.claims.ordinal.thresholding import thresholded
from verifier.core.exact import Array
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.core.sample import Batch, Sample
from verifier.domains.orders import labellings
from verifier.engines.bounds import counted_where
from verifier.engines.check import Check
from verifier.engines.claim import Claim
from verifier.engines.exhaustive import OrderSweep
from verifier.engines.predicate import NOT_APPLICABLE, Case, Finding
from verifier.engines.random import Random
from verifier.reference import maximal_extension, minimal_extension, monotone_vectors
from verifier.reference.classification import optima


def _extensions(
    space: Preorder, training: tuple[int, ...], sample: Batch, least: Array, greatest: Array
) -> tuple[Array, Array, Array, Array]:
    """The two extensions, every monotone function, and whether each lies between the two."""
    bottom = sample.first_label
    top = sample.first_label + sample.classes - 1
    minimal = minimal_extension(space, training, least, bottom)
    maximal = maximal_extension(space, training, greatest, top)
    functions = monotone_vectors(space, sample.classes, sample.first_label)
    between = ((minimal <= functions[:, None]) & (functions[:, None] <= maximal)).all(axis=-1)
    return minimal, maximal, functions, np.asarray(between)


@cache
def _alpha(loss: Loss) -> Fraction | None:
    """α, if this is the linear loss (9) or the absolute loss, which is twice that at 1/2."""
    if loss == Loss.absolute(loss.classes):
        return Fraction(1, 2)
    alpha = loss.rows[0][1]
    is_linear = 0 < alpha < 1 and loss == Loss.linear(loss.classes, alpha)
    return alpha if is_linear else None


def extensions_of_optima_are_bounded(
    space: Preorder, training: tuple[int, ...], sample: Batch, loss: Loss, *, swapped: bool = False
) -> Finding:
    alpha = _alpha(loss)
    if alpha is None or space.restricted(training) != sample.order:
        return NOT_APPLICABLE
    best = optima(sample, loss)
    # Any set lies between its own extremes, so the bounds must not be taken from `best`.
    (least,), (greatest,) = thresholded(sample, [alpha])
    extremes = (greatest, least) if swapped else (least, greatest)
    minimal, maximal, functions, between = _extensions(space, training, sample, *extremes)
    escapes = best.optimal[best.places(functions[:, training])] & ~between
    finding = Finding(
        ~escapes.any(axis=0),
        details=lambda: {
            "minimal": minimal[0],
            "maximal": maximal[0],
            "extension": functions[escapes[:, 0].argmax()],
        },
    )
    return counted_where(~between.all(axis=0), finding)


def extensions_are_those_between(
    space: Preorder, training: tuple[int, ...], sample: Batch, *, monotone_only: bool = True
) -> Finding:
    if space.restricted(training) != sample.order:
        return NOT_APPLICABLE
    minimal, maximal, functions, between = _extensions(space, training, sample, sample.y, sample.y)
    extends = (functions[:, None, training] == sample.y).all(axis=-1)
    holds = (extends == between).all(axis=0)
    for bound in (minimal, maximal):
        holds &= space.is_monotone(bound) & (bound[:, training] == sample.y).all(axis=-1)
    return Finding(
        holds,
        applies=sample.order.is_monotone(sample.y) if monotone_only else True,
        details=lambda: {"minimal": minimal[0], "maximal": maximal[0]},
    )


def _checks(with_loss: bool) -> list[Check]:
    losses = [{"loss": Loss.absolute(3)}, {"loss": Loss.linear(3, "1/3")}] if with_loss else [{}]

    def on_space(space: Preorder) -> Iterator[Case]:
        for size in range(1, space.size + 1):
            for training in combinations(range(space.size), size):
                for batch in labellings(space.restricted(training), 3):
                    case = {"space": space, "training": training, "sample": batch}
                    yield from (case | loss for loss in losses)

    samples = strategies.labelled_samples(max_size=6, max_classes=3)

    @st.composite
    def drawn(draw: st.DrawFn) -> Case:
        whole = draw(samples)
        space = whole.order
        classes = whole.classes
        training = tuple(sorted(draw(st.sets(st.integers(0, space.size - 1), min_size=1))))
        order = space.restricted(training)
        labels = [whole.labels[point] for point in training]
        case: dict[str, object] = {"space": space, "training": training}
        if with_loss:
            case["loss"] = draw(with_classes(strategies.linear_losses, classes))
        elif draw(st.integers(0, 3)):
            labels = list(draw(strategies.monotone_vectors(order, max_value=classes)))
        return case | {"sample": Sample(order, labels, classes)}

    also = "; the absolute and the linear (α = 1/3) loss" if with_loss else ""
    return [
        OrderSweep(
            modest_points,
            on_space,
            f"every training set within it; all values on a scale of three{also}",
        ),
        Random(drawn(), "a space of up to 6 points and a training set in it, on a scale of 2 or 3"),
    ]


THEOREM_11 = Claim(
    "ordinal.theorem-11",
    source("Theorem 11"),
    "Every monotone function on the space that agrees with some optimal labelling lies between "
    "the minimal extension of the least optimum and the maximal extension of the greatest (22), "
    "which Theorem 10 gives from the isotonic regressions.",
    extensions_of_optima_are_bounded,
    [*_checks(with_loss=True), proofs.THEOREM_11],
    premises="Take labelled training points within a larger finite preorder, and a linear loss.",
)
BOUNDS = Claim(
    "ordinal.section-4-3",
    source("section 4.3"),
    "If the values are monotone, their minimal and maximal extensions are valid, and the valid "
    "extensions are exactly the monotone functions between the two.",
    extensions_are_those_between,
    _checks(with_loss=False),
    premises="Take values at training points within a larger finite preorder.",
)

CLAIMS = [
    THEOREM_11,
    THEOREM_11.variant(
        "extremes-swapped",
        "The same holds with the least and the greatest optimum exchanged in (22).",
        partial(extensions_of_optima_are_bounded, swapped=True),
        [*_checks(with_loss=True), proofs.WITH_EXTREMES_SWAPPED],
        formally=partial(proofs.extensions_are_bounded, swapped=True),
    ),
    BOUNDS,
    BOUNDS.variant(
        "any-values",
        "Monotone or not, the values have valid minimal and maximal extensions.",
        partial(extensions_are_those_between, monotone_only=False),
    ),
]
