"""From a guess to a proof, as docs/conjectures.md tells it."""

from verifier import Loss, conjecture, note, reference
from verifier.domains import Alpha, DominatingPair, MonotoneLoss


@conjecture("The greater of two monotone losses is monotone.", classes=(2, 5))
def maximum(a: Loss, b: Loss):
    if not (a.is_monotone() and b.is_monotone()):
        return None
    greater = Loss.from_function(a.classes, lambda y, k: max(a(y, k), b(y, k)))
    note(greater=greater)
    return greater.is_monotone()


@conjecture("Under that greater loss, Bayes labels still follow dominance.", classes=3)
def harmless(a: MonotoneLoss, b: MonotoneLoss, pair: DominatingPair):
    greater = Loss.from_function(a.classes, lambda y, k: max(a(y, k), b(y, k)))
    labels = [reference.bayes_label(distribution, greater) for distribution in pair]
    note(bayes_labels=labels)
    return labels[0] <= labels[1]


@conjecture("Every mixture of two monotone losses is monotone.", classes=(2, 5))
def mixture(a: MonotoneLoss, b: MonotoneLoss, alpha: Alpha):
    return (alpha * a + (1 - alpha) * b).is_monotone()
