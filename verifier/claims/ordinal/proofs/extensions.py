"""Theorem 11: the minimal and maximal extensions bound every extension of an optimum."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from verifier import reference
from verifier.claims.ordinal.proofs import tails, thresholds
from verifier.claims.ordinal.proofs.layers import LOSS
from verifier.claims.ordinal.proofs.optima import K_CLASSES, alpha
from verifier.claims.ordinal.proofs.orders import (
    K,
    at_or_over,
    at_or_under,
    is_greatest,
    is_least,
    n,
    precedes,
)
from verifier.claims.ordinal.proofs.small_samples import (
    model_of,
    small_orders,
    tail_fits,
)
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.core.sample import Batch
from verifier.domains.orders import labellings
from verifier.engines.check import Scope
from verifier.engines.predicate import Case
from verifier.engines.proofs.check import Proof
from verifier.engines.proofs.evaluation import Model, matrix, table
from verifier.engines.proofs.notation import (
    LABELS,
    Body,
    Expr,
    Operand,
    between,
    each,
    equal,
    forall,
    implies,
    variable,
)
from verifier.engines.proofs.statement import Given, Statement
from verifier.engines.proofs.tactics import Known, assume, obtain, show, step
from verifier.engines.settings import Settings

# The space has the points 1 to N, of which the first n are the training points.
N = variable("N")
minimal = variable("minimal", LABELS)
maximal = variable("maximal", LABELS)


def _extends(bound: Expr, is_extreme: Expr, seen: Body, values: Expr, otherwise: Operand) -> Expr:
    def at_point(x: Expr) -> Expr:
        sees_none = each(n, lambda i: ~seen(x)(i))
        return is_extreme(bound(x), seen(x), values) | (sees_none & equal(bound(x), otherwise))

    return each(N, at_point)


def _is_valid(g: Expr) -> Expr:
    on_the_scale = each(N, lambda x: between(1, g(x), K))
    return on_the_scale & each(N, lambda x, z: implies(precedes(x, z), g(x) <= g(z)))


def extensions_are_bounded(*, swapped: bool = False) -> Statement:
    extremes = thresholds.extremes()
    least, greatest = extremes[::-1] if swapped else extremes
    hypotheses = {
        **tails.regressions(),
        "space": n <= N,
        "minimal": _extends(minimal, is_greatest, at_or_under, least, 1),
        "maximal": _extends(maximal, is_least, at_or_over, greatest, K),
    }

    def claim(g: Expr) -> Expr:
        is_bounded = each(N, lambda x: between(minimal(x), g(x), maximal(x)))
        return implies(_is_valid(g) & K_CLASSES.optimal(LOSS, g), is_bounded)

    return Statement(hypotheses, forall(claim, LABELS))


@step(
    "outwards",
    "The minimal extension at x is 1, or the least optimum at a training point under x. There g is "
    "at least that optimum, and g is monotone. The maximal extension is the mirror image.",
)
def _is_bounded(given: Given, g: Expr, on_training: Known, goal: Expr) -> Known:
    on_the_scale, rises = assume(_is_valid(g)).split()

    def at_point(x: Expr) -> list[Known]:
        in_space = assume(between(1, x, N))

        def through(i: Expr) -> list[Known]:
            return [in_space, given["space"], on_training(i), rises(i, x), rises(x, i)]

        known = [on_the_scale(x)]
        for name, bound in (("minimal", minimal(x) <= g(x)), ("maximal", g(x) <= maximal(x))):
            definition = given[name](x)
            is_extreme, _ = definition.formula.parts[1].parts
            known += [definition, obtain(is_extreme.conjuncts[-1], bound, through)]
        return known

    return show(goal, at_point)


def _prove_bounds(given: Given, goal: Expr) -> Known:
    bounds_optima = thresholds.show_counts_are_extreme(given).split()[-1]

    def reasons(g: Expr) -> list[Known]:
        is_optimal, is_between = bounds_optima(g).formula.parts
        on_training = show(is_between, [bounds_optima(g), assume(is_optimal)])
        return [_is_bounded(given, g, on_training, goal.at(g).parts[1])]

    return show(goal, reasons)


def _cases(settings: Settings) -> Scope[Case]:
    points = min(3, 2 + settings.grid_level)

    loss = Loss.linear(3, "1/2")  # where the least and the greatest optimum can differ

    def cases() -> Iterator[Case]:
        for space in small_orders(points):
            training = tuple(range(max(1, space.size - 1)))
            for sample in labellings(space.restricted(training), 3):
                yield {"space": space, "training": training, "sample": sample, "loss": loss}

    return Scope(f"every space of up to {points} points, with 3 labels and α = 1/2", cases)


def _models(
    space: Preorder, training: tuple[int, ...], sample: Batch, loss: Loss, *, swapped: bool = False
) -> Iterator[Model]:
    """The extensions are made from the optima, which the hypotheses get from the regressions."""
    found = tail_fits(sample)
    optima = np.array(reference.isotonic_classifications(sample[0], loss))
    extremes = (optima.min(axis=0), optima.max(axis=0))
    least, greatest = extremes[::-1] if swapped else extremes
    values = {
        N: space.size,
        alpha: loss(1, 2),
        tails.q: matrix(found),
        minimal: table(reference.minimal_extension(space, training, least, 1).tolist()),
        maximal: table(reference.maximal_extension(space, training, greatest, 3).tolist()),
    }
    yield model_of(sample, values, found, space)


THEOREM_11 = Proof(
    extensions_are_bounded,
    _prove_bounds,
    "every finite preorder, every training set in it, every number of classes, and every real α",
    _cases,
    _models,
)
WITH_EXTREMES_SWAPPED = replace(THEOREM_11, models=partial(_models, swapped=True))
