"""Seconds and peak memory just under each stated limit, and of the refusal just over it.

Give some words to run only the limits whose names have one of them.
"""

import random
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from measuring import header, measured_command, measured_process, row

ANSWERED = (0, 1)
REFUSED = (2,)
# A refusal in Python exits as one of the command does.
IN_PYTHON = """
import sys, numpy as np
from verifier import *
from verifier import reference
try:
    {}
except InputError:
    sys.exit(2)
print("done")
"""
CONJECTURE = """
from verifier import conjecture
from verifier.domains import Alpha, DominatingPair

@conjecture("No multiple of the mean falls under stochastic dominance.", classes={classes})
def mean(pair: DominatingPair, {levels}):
    lower, upper = (level0 * sum(side.at_least) for side in pair)
    return lower <= upper
"""


def command(*arguments):
    return lambda exits: measured_command(*arguments, exits=exits)


def on_file(text, name, *arguments):
    """`text` gives the content of the file, whose path takes the place of `name`."""

    def run(exits):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_text(text(), encoding="utf-8")
            return measured_command(*arguments, exits=exits, cwd=folder)

    return run


def python(statement):
    def run(exits):
        done = measured_process([sys.executable, "-c", IN_PYTHON.format(statement)], exits)
        assert exits == REFUSED or "done" in done.printed, f"{statement} raised an exception"
        return done

    return run


def loss(expression, classes, *options):
    return command("loss", "--expr", expression, "--classes", classes, *options)


def table(classes, *options, floats):
    rng = random.Random(0)

    def cost(y, k):
        return abs(y - k) * (rng.uniform(0.5, 1.5) if floats else 1)

    def text():
        labels = range(classes)
        return "\n".join(",".join(str(cost(y, k)) for k in labels) for y in labels)

    return on_file(text, "costs.csv", "loss", "costs.csv", *options)


def family(parameters):
    names = [f"p{at}" for at in range(parameters)]
    ranges = [f"--param={name}=1:2" for name in names]
    return loss(f"abs(y-k) * ({'+'.join(names)})", 50, *ranges)


def curve(atoms, learner, last, *options):
    text = f"atoms = [{', '.join(atoms)}]\n[learner]\n{learner}\n"
    return on_file(lambda: text, "problem.toml", "curve", "problem.toml", "--up-to", last, *options)


def erm_curve(atoms, hypotheses, denominator, last, *options):
    rng = random.Random(0)
    cuts = [0, *sorted(rng.sample(range(1, denominator), atoms - 1)), denominator]
    if atoms == 2:  # so that nothing cancels
        cuts[1] = 3
    chances = [f'{{ probability = "{high - low}/{denominator}" }}' for low, high in pairwise(cuts)]
    losses = [[rng.randrange(100) for _ in range(atoms)] for _ in range(hypotheses)]
    if atoms == 2:  # so that the choice depends on the sample
        losses[:2] = [[0, 2], [3, 0]]
    return curve(chances, f'name = "erm"\nlosses = {losses}', last, *options)


def fitted_curve(atoms, last):
    points = [f'{{ x = {x + 1}, y = {x % 3}, probability = "1/{atoms}" }}' for x in range(atoms)]
    return curve(points, 'name = "least-squares-slope"', last)


def monotone_erm(points, last):
    thresholds = ["0" * zeros + "1" * (points - zeros) for zeros in range(points + 1)]
    return command("erm", "--hypotheses", ",".join(thresholds), "--sizes", f"1:{last}")


def conjecture(classes, parameters):
    levels = ", ".join(f"level{at}: Alpha" for at in range(parameters - 1))
    text = CONJECTURE.format(classes=classes, levels=levels)
    return on_file(lambda: text, "guess.py", "verify", "--claims", "guess.py", "--jobs", 1)


def wide_table(cells, cell):
    """Of a hundred columns, of which two are read."""
    names = [f"c{at}" for at in range(100)]
    filler = f",{cell}" * (len(names) - 2)

    def text():
        rows = (f"{at % 7},{at % 3}{filler}\n" for at in range(cells // len(names) - 1))
        return ",".join(names) + "\n" + "".join(rows)

    ignored = ",".join(names[2:])
    return on_file(text, "t.csv", "relabel", "t.csv", "--target=c1", f"--ignore={ignored}")


def classification(rows, classes, loss_name):
    return python(
        f"rng = np.random.default_rng(0); X = rng.normal(size=({rows}, 5)); "
        f"y = (X.sum(axis=1) + rng.normal(size={rows})).argsort().argsort() * {classes} // {rows}; "
        f"check_certificate(isotonic_classification(X, y, {loss_name!r}).certificate)"
    )


def chain(length):
    """A formula of so many characters, nearly all in one chain of comparisons."""
    opening = "abs(y-k)*(1"
    link = "<=y"
    room = length - len(opening) - len(")")
    links = link * (room // len(link))
    return f"{opening}{links.ljust(room)})"


STEPS_BETWEEN = "sum(1 for j in classes if min(y, k) <= j < max(y, k))"

# Each has a function from a size to its trial, the last size that is taken and the first refused.
LIMITS = {
    "table: cells": (lambda n: wide_table(n, "1"), 10**8, 10**8 + 100),
    "table: bytes, as cells": (
        lambda n: wide_table(n, "0.1234567890123456"),
        57_500_000,
        57_600_000,
    ),
    "solver: classes": (lambda n: classification(100_000, n, "absolute"), 2000, 2001),
    "solver: rows, zero-one on 101 classes": (
        lambda n: classification(n, 101, "zero-one"),
        200_000,
        200_001,
    ),
    "loss: classes of a formula": (lambda n: loss("abs(y-k) / y", n), 2000, 2001),
    "loss: classes of a table": (lambda n: table(n, floats=False), 2000, 2001),
    "loss: classes of a repair": (lambda n: table(n, "--repair", floats=True), 100, 101),
    "loss: classes of a family": (lambda n: loss("abs(y-k)**p", n, "--param=p=1/10:4"), 50, 51),
    "loss: parameters": (family, 8, 9),
    "loss: characters": (lambda n: loss(chain(n), 100), 2000, 2001),
    "loss: nesting": (lambda n: loss("+".join(["abs(y-k)"] * (n - 1)), 2000), 100, 101),
    "loss: bits": (lambda n: loss(f"(y != k) * 2**{n - 1}", 2000), 4000, 4001),
    "loss: factorial": (lambda n: loss("factorial(abs(y-k))", n + 1), 500, 501),
    "loss: power of a parameter": (
        lambda n: loss(f"(y-k)**2*p**{n}", 5, "--param=p=1:2"),
        100,
        101,
    ),
    "loss: irrational values, K": (lambda n: loss("abs(log(y) - log(k))", n), 190, 200),
    "loss: terms of sums, K": (lambda n: loss(STEPS_BETWEEN, n), 170, 171),
    "training-loss: classes": (
        lambda n: command("training-loss", "ranked-probability", "--classes", n),
        100,
        101,
    ),
    "curve: ERM on 2 atoms, n": (lambda n: erm_curve(2, 2, 10, n), 20_000, 20_001),
    "curve: ERM on 3 atoms, n": (lambda n: erm_curve(3, 3, 10, n), 1817, 1818),
    "curve: ERM on 4 atoms, n": (lambda n: erm_curve(4, 5, 45, n), 562, 563),
    "curve: ERM on 10 atoms, n": (lambda n: erm_curve(10, 10, 100, n), 23, 24),
    "curve: ERM of 100 hypotheses, n": (lambda n: erm_curve(4, 100, 45, n), 184, 185),
    "curve: atoms": (lambda n: erm_curve(n, 10, 10_000, 2), 1000, 1001),
    "curve: fits, n on 6 atoms": (lambda n: fitted_curve(6, n), 21, 22),
    "curve: examples, n on 2 atoms": (lambda n: fitted_curve(2, n), 530, 531),
    "curve: losses, atoms to n = 2": (lambda n: fitted_curve(n, 2), 340, 341),
    "curve: sampled, n": (lambda n: erm_curve(4, 5, 45, n, "--samples", 30), 10**6, 10**6 + 1),
    "erm: points": (lambda n: monotone_erm(n, 3), 6, 7),
    "erm: count vectors, n on 2 points": (lambda n: monotone_erm(2, n), 23, 24),
    "conjecture: classes": (lambda n: conjecture(n, 2), 16, 17),
    "conjecture: parameters": (lambda n: conjecture(3, n), 8, 9),
    "library: classes": (lambda n: python(f"Loss.squared({n}).is_monotone()"), 2000, 2001),
    "library: power": (lambda n: python(f"Loss.power(2000, {n}).is_monotone()"), 100, 101),
    "library: exponent": (lambda n: python(f"check_loss([[0, '1e{n}'], [1, 0]])"), 4000, 4001),
    "library: points with all pairs": (
        lambda n: python(f"Poset.from_matrix(np.tri({n}, dtype=bool)) == Poset.chain({n})"),
        5000,
        5001,
    ),
    "library: points": (lambda n: python(f"Poset.chain({n})"), 10**8, 10**8 + 1),
    "reference: points": (
        lambda n: python(f"reference.isotonic_regression(Poset({n}), range({n}))"),
        14,
        15,
    ),
    "reference: labellings, K on 2 points": (
        lambda n: python(f"reference.monotone_vectors(Poset.chain(2), {n})"),
        1999,
        2000,
    ),
}

if __name__ == "__main__":
    words = sys.argv[1:] or [""]
    header("limit", "under", "seconds", "MB", "over", "seconds", "MB")
    for name, (trial, under, over) in LIMITS.items():
        if any(word in name for word in words):
            cells = []
            for size, exits in ((under, ANSWERED), (over, REFUSED)):
                took, megabytes, _ = trial(size)(exits)
                cells += [f"{size:,}", f"{took:.1f}", megabytes]
            row(name, *cells)
