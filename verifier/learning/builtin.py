"""Named learners, and scikit-learn estimators as learners. Their atoms are pairs (x, y)."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from verifier.core.columns import Features
from verifier.core.errors import InputError
from verifier.core.exact import Number, Ratios, rational, shown
from verifier.core.loss import Loss
from verifier.core.terms import Term
from verifier.learning.floats import precision_of
from verifier.learning.learners import Learner

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

type Row = tuple[Fraction, ...]
type Atom = tuple[Row, Fraction]
# A hypothesis. It predicts a fraction, or a numpy scalar if it comes from scikit-learn.
type Predictor = Callable[[Row], Term]

_LOSSES: dict[str, Callable[[Term, Term], Term]] = {
    "zero-one": lambda guess, truth: int(guess != truth),
    "absolute": lambda guess, truth: abs(guess - truth),
    "squared": lambda guess, truth: (guess - truth) ** 2,
}


def read_atoms(atoms: Sequence[object]) -> list[Atom]:
    pairs = [atom for atom in atoms if isinstance(atom, tuple | list) and len(atom) == 2]
    if len(pairs) != len(atoms):
        raise InputError("this learner needs atoms that are pairs (x, y)")
    rows = [x if isinstance(x, tuple | list) else [x] for x, _ in pairs]
    if len({len(row) for row in rows}) != 1 or not rows[0]:
        raise InputError("the atoms differ in their number of features")
    return [
        (tuple(rational(value, "x") for value in row), rational(y, "y"))
        for row, (_, y) in zip(rows, pairs, strict=True)
    ]


def _scored(name: str) -> Callable[[Predictor, Atom], Term]:
    """The loss of a hypothesis that is a function of x."""
    if not isinstance(name, str) or name not in _LOSSES:
        raise InputError(f"unknown loss {shown(name)}; choose from {', '.join(_LOSSES)}")
    return lambda hypothesis, atom: _LOSSES[name](hypothesis(atom[0]), atom[1])


def _range_on_labels(name: str, atoms: Sequence[Atom]) -> tuple[Fraction, Fraction]:
    """For a learner that predicts nothing beyond the least and the greatest label."""
    labels = [y for _, y in atoms]
    return Fraction(0), Fraction(_LOSSES[name](min(labels), max(labels)))


def _constant(label: Fraction) -> Predictor:
    return lambda x: label


def _line(slope: Fraction) -> Callable[[Sequence[Fraction]], Fraction]:
    def predict(x: Sequence[Fraction]) -> Fraction:
        if len(x) != 1:
            raise InputError("a line through the origin takes one feature")
        return slope * x[0]

    return predict


def least_squares_slope(atoms: Sequence[Atom], ridge: Number = 0) -> Learner:
    """y = wx under squared loss, with `ridge` added to Σx²."""
    penalty = rational(ridge, "the ridge")

    def fit(sample: tuple[Atom, ...]) -> Predictor:
        counts = Counter(sample).items()
        spread = sum(count * x[0] ** 2 for (x, _), count in counts) + penalty
        return _line(
            sum(count * x[0] * y for (x, y), count in counts) / spread if spread else Fraction(0)
        )

    return Learner(fit, _scored("squared"), True, "least squares through the origin")


def least_absolute_slope(atoms: Sequence[Atom]) -> Learner:
    """y = wx under absolute loss; of the best slopes through a sampled point, the smallest."""

    def fit(sample: tuple[Atom, ...]) -> Predictor:
        counts = Counter(sample).items()
        slopes = sorted({y / x[0] for (x, y), _ in counts if x[0]}) or [Fraction(0)]
        return _line(min(slopes, key=lambda w: sum(n * abs(w * x[0] - y) for (x, y), n in counts)))

    return Learner(fit, _scored("absolute"), True, "least absolute error through the origin")


def nearest_neighbour(atoms: Sequence[Atom], loss: str = "zero-one") -> Learner:
    """The label of a nearest example, drawn uniformly among equally near ones."""
    score = _scored(loss)

    def expected_loss(counts: Counter[Atom], atom: Atom) -> Fraction:
        distance = {
            seen: sum((a - b) ** 2 for a, b in zip(seen[0], atom[0], strict=True))
            for seen in counts
        }
        nearest = [seen for seen in counts if distance[seen] == min(distance.values())]
        total = sum(counts[seen] * score(_constant(seen[1]), atom) for seen in nearest)
        return Fraction(total, sum(counts[seen] for seen in nearest))

    return Learner(
        Counter,
        expected_loss,
        True,
        "the nearest neighbour rule",
        loss_range=_range_on_labels(loss, atoms),
    )


def isotonic(atoms: Sequence[Atom], loss: str = "absolute", extension: str = "minimal") -> Learner:
    """The minimal extension of the least isotonic classification, or the maximal of the
    greatest."""
    from verifier.solvers.classification import isotonic_classification
    from verifier.solvers.costs import read_costs
    from verifier.solvers.extension import extensions

    if extension not in ("minimal", "maximal"):
        raise InputError(f"unknown extension {shown(extension)}; choose minimal or maximal")
    score = _scored(loss)
    inputs = [x for x, _ in atoms]
    # The classes are the problem's. A sample may lack one that its least optimum still predicts.
    costs = read_costs(Ratios.of([y for _, y in atoms]), loss)
    classes = costs.classes.fractions()
    matrix = Loss(costs.table.fractions())
    class_of = dict(zip((y for _, y in atoms), (costs.positions + 1).tolist(), strict=True))

    def fit(sample: tuple[Atom, ...]) -> Predictor:
        counts = Counter(sample)
        X = [x for x, _ in counts]
        labels = [class_of[y] for _, y in counts]
        best = isotonic_classification(X, labels, matrix, list(counts.values()))
        points = Features.read(X), Features.read(inputs)
        minimal, maximal = extensions(*points, best.least, best.greatest, 1, len(classes))
        chosen = minimal if extension == "minimal" else maximal
        return {x: classes[label - 1] for x, label in zip(inputs, chosen.tolist(), strict=True)}.get

    name = f"the {extension} isotonic classifier"
    return Learner(fit, score, True, name, loss_range=_range_on_labels(loss, atoms))


def from_estimator(estimator: BaseEstimator, loss: object = None) -> Learner:
    """Each `random_state` left open is set to 0, since an exact curve needs a fixed rule."""
    from sklearn.base import clone, is_classifier

    template = clone(estimator)
    classifies = is_classifier(estimator)
    unseeded = [
        k for k, v in template.get_params().items() if k.endswith("random_state") and v is None
    ]
    template.set_params(**dict.fromkeys(unseeded, 0))

    def fit(sample: tuple[Atom, ...]) -> Predictor:
        X = np.array([x for x, _ in sample], float)
        y = np.array([y for _, y in sample], float)
        if classifies and len(set(y)) == 1:
            return _constant(sample[0][1])
        with warnings.catch_warnings(action="ignore"):
            model = clone(template).fit(X, y)
        return lambda x: np.ravel(model.predict(np.array([x], float)))[0]

    name = str(loss or ("zero-one" if classifies else "squared"))
    exact_score = _scored(name)

    def score(predict: Predictor, atom: Atom) -> Term:
        guess = predict(atom[0])
        truth = atom[1]
        if classifies:
            return exact_score(lambda x: rational(guess, "a predicted class"), atom)
        kind = np.float32 if isinstance(guess, np.float32) else np.float64
        if name == "zero-one":  # whether a float is right must not hang on its last digits
            return int(abs(float(guess) - float(truth)) > precision_of(kind) * (abs(truth) or 1))
        # As a float, so that the curve knows that it was rounded.
        return kind(_LOSSES[name](guess, kind(truth)))

    notes = [type(estimator).__name__]
    if unseeded:
        notes.append(" with random_state 0")
    if classifies:
        notes.append(", constant on samples of one class")
    loss_range = (Fraction(0), Fraction(1)) if name == "zero-one" else None
    return Learner(fit, score, name="".join(notes), loss_range=loss_range)


NAMED: dict[str, Callable[..., Learner]] = {
    "isotonic": isotonic,
    "least-absolute-slope": least_absolute_slope,
    "least-squares-slope": least_squares_slope,
    "nearest-neighbour": nearest_neighbour,
}
