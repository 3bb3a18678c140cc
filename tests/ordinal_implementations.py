"""Right ordinal classifiers with the habits of real ones, and wrong ones named for their bug."""

import numpy as np


def sigmoid(values):
    return (1 + np.tanh(values / 2)) / 2


class Cumulative:
    """A least-squares score, with thresholds that rise. It is not monotone."""

    def find_classes(self, y):
        return np.unique(y)

    def fit(self, X, y):
        self.classes = self.find_classes(y)
        places = (y[:, None] == self.classes).argmax(axis=1)
        self.centre = X.mean(axis=0, dtype=float)
        self.slopes = np.linalg.lstsq(X - self.centre, places - places.mean(), rcond=None)[0]
        self.thresholds = np.arange(len(self.classes) - 1) + 0.5 - places.mean()
        return self

    @property
    def classes_(self):
        return self.classes

    def margins(self, X):
        return 8 * (self.thresholds - ((X - self.centre) @ self.slopes)[:, None])

    def at_most(self, X):
        return sigmoid(self.margins(X))

    def probabilities(self, X):
        return np.diff(self.at_most(X), prepend=0, append=1)

    def predict_proba(self, X):
        return self.probabilities(X)

    def predict(self, X):
        return self.classes[self.probabilities(X).argmax(axis=1)]


class Untidy(Cumulative):
    """It has no `classes_`, and a class for each number from the lowest label to the highest. It
    gives float32, and a column of predictions. Like an optimiser, it is moved a little by the order
    of the rows, which is enough to break a tie."""

    classes_ = None

    def find_classes(self, y):
        return np.arange(y.min(), y.max() + 1)

    def fit(self, X, y):
        super().fit(X, y)
        self.thresholds += 1e-4 * np.sign(y[0] - y[-1])

    def predict_proba(self, X):
        return self.probabilities(X).astype(np.float32)

    def predict(self, X):
        return super().predict(X)[:, None].astype(float)


class ThresholdsCrossAtARareClass(Cumulative):
    """Each threshold is set by its two neighbouring classes alone."""

    def fit(self, X, y):
        super().fit(X, y)
        counts = (y[:, None] == self.classes).sum(axis=0)
        self.thresholds -= np.diff(np.log(counts)) / 2


class ThresholdsCrossFarAway(Cumulative):
    def margins(self, X):
        own_slopes = np.arange(len(self.thresholds)) / 2
        return super().margins(X) + (X - self.centre)[:, :1] * own_slopes


class SigmoidOverflows(Cumulative):
    def at_most(self, X):
        odds = np.exp(self.margins(X))
        return odds / (1 + odds)


class CumulativeForProbabilities(Cumulative):
    def predict_proba(self, X):
        return self.probabilities(X).cumsum(axis=1)


class LastColumnMissing(Cumulative):
    def predict_proba(self, X):
        return self.probabilities(X)[:, :-1]


class ColumnsReversed(Cumulative):
    def probabilities(self, X):
        return super().probabilities(X)[:, ::-1]


class ColumnsSortedAsText(Cumulative):
    def predict_proba(self, X):
        return self.probabilities(X)[:, np.argsort(self.classes.astype(str))]


class ClassesInOrderOfAppearance(Cumulative):
    def find_classes(self, y):
        return np.array(list(dict.fromkeys(y)))


class ClassesAreCodes(Cumulative):
    @property
    def classes_(self):
        return np.arange(len(self.classes))


class PredictsCountingFromOne(Cumulative):
    def predict(self, X):
        return 1 + self.probabilities(X).argmax(axis=1)


class PredictsAcrossGaps(Cumulative):
    def predict(self, X):
        return self.classes[0] + self.probabilities(X).argmax(axis=1)


class PredictsTheMean(Cumulative):
    def predict(self, X):
        return self.probabilities(X) @ self.classes


class CountsThresholdsOnTheWrongSide(Cumulative):
    def predict(self, X):
        return self.classes[(self.margins(X) > 0).sum(axis=1)]


class DropsTheLastBatch(Cumulative):
    def fit(self, X, y):
        self.all_classes = np.unique(y)
        kept = len(y) - len(y) % 8 or len(y)
        return super().fit(X[:kept], y[:kept])

    def find_classes(self, y):
        return self.all_classes


class PredictionsInSortedOrder(Cumulative):
    def predict(self, X):
        return np.sort(super().predict(X))


# Each with a check that must catch it.
WRONG = [
    (CumulativeForProbabilities, "small-cases"),
    (ThresholdsCrossAtARareClass, "rare-classes"),
    (ThresholdsCrossFarAway, "far-rows"),
    (SigmoidOverflows, "far-rows"),
    (LastColumnMissing, "small-cases"),
    (ColumnsReversed, "class-order"),
    (ColumnsSortedAsText, "many-classes"),
    (ClassesInOrderOfAppearance, "small-cases"),
    (ClassesAreCodes, "small-cases"),
    (PredictsCountingFromOne, "shifted-labels"),
    (PredictsAcrossGaps, "label-gaps"),
    (PredictsTheMean, "small-cases"),
    (CountsThresholdsOnTheWrongSide, "class-order"),
    (DropsTheLastBatch, "row-order"),
    (PredictionsInSortedOrder, "row-order"),
]
# The bugs that show only with several rows in a class, and the most rows that a witness needs.
WITNESS_ROWS = {
    ThresholdsCrossAtARareClass: 7,
    ColumnsReversed: 20,
    ColumnsSortedAsText: 20,
    CountsThresholdsOnTheWrongSide: 20,
    DropsTheLastBatch: 9,
    PredictionsInSortedOrder: 9,
}
