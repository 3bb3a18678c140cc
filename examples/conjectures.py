"""Two conjectures about labelled posets: monocheck verify --claims examples/conjectures.py"""

from verifier import Loss, conjecture, reference


@conjecture("The isotonic regression lies between the lower and the upper labels.", classes=3)
def fit_is_bracketed(sample):
    fit = reference.isotonic_regression(sample.order, sample.labels)
    return all(reference.lower_labels(sample) <= fit) and all(fit <= reference.upper_labels(sample))


@conjecture("If some labels conflict, the best repair is not unique.")
def repair_is_ambiguous(sample):
    if sample.order.is_monotone(sample.labels):
        return None
    return len(reference.isotonic_classifications(sample, Loss.absolute(2))) > 1
