"""A learner with a continuous hypothesis, for own_learner.toml."""


def midrange(sample):
    labels = [y for _, y in sample]
    return (min(labels) + max(labels)) / 2


def squared_error(guess, atom):
    return (guess - atom[1]) ** 2
