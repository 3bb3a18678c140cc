"""The solver against the definitions on every poset up to 8 points, with every 0-1 labelling.

All labellings of a poset go to the solver at once, as disjoint copies of it: as edges, and up to
7 points also as feature rows.
"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from measuring import header, row, seconds

from verifier import Loss, Poset, isotonic_classification, isotonic_regression
from verifier.engines.exhaustive import labellings
from verifier.engines.isomorphism import posets
from verifier.reference.classification import optima
from verifier.reference.regression import least_squares_fit


def disagreements(below):
    order = Poset.from_down_sets(below)
    (batch,) = labellings(order, 2, first_label=0)
    copies = np.arange(len(batch)).repeat(order.size)
    edges = (order.edges + order.size * np.arange(len(batch))[:, None, None]).reshape(-1, 2)
    features = np.column_stack([np.tile(order.leq.T, (len(batch), 1)), copies, -copies])
    fit, bounds = least_squares_fit(order, batch.y), optima(batch, Loss.absolute(2)).bounds
    wrong = np.zeros(batch.y.size, dtype=bool)
    for X in (Poset(batch.y.size, edges), features)[: 1 if order.size == 8 else 2]:
        proof, labels = (
            isotonic_regression(X, batch.y.ravel()).certificate,
            isotonic_classification(X, batch.y.ravel()),
        )
        wrong |= (
            proof.sums[proof.blocks] * fit.denominator
            != fit.numerators.ravel() * proof.masses[proof.blocks]
        )
        wrong |= (labels.least != bounds[0].ravel()) | (labels.greatest != bounds[1].ravel())
    return len(batch), int(wrong.reshape(batch.y.shape).any(axis=1).sum())


if __name__ == "__main__":
    header("points", "labelled posets", "disagreements", "seconds")
    with ProcessPoolExecutor() as pool:
        for size in range(1, 9):
            took, counts = seconds(
                lambda size=size: list(pool.map(disagreements, posets(size), chunksize=50))
            )
            row(size, *(f"{total:,}" for total in np.sum(counts, axis=0)), f"{took:.0f}")
