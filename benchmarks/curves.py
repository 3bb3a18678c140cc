"""The exact ERM curve beside a sum of fractions over count vectors; and `monocheck erm`."""

import math
from fractions import Fraction

from measuring import command_seconds, header, row, seconds

from verifier import learning_curve
from verifier.core.counts import count_vectors, orderings
from verifier.learning import ERM

CHANCES = [Fraction(count, 45) for count in (7, 5, 16, 17)]
TABLES = {
    "0-1 loss, {00, 01, 11}": [[0, 1, 0, 1], [0, 1, 1, 0], [1, 0, 1, 0]],
    "five hypotheses, unrelated losses": [
        [3, 91, 40, 7],
        [55, 2, 18, 60],
        [20, 33, 71, 1],
        [88, 14, 5, 29],
        [31, 30, 27, 35],
    ],
}


def plain_curve(losses, last):
    risks = [sum(p * loss for p, loss in zip(CHANCES, line, strict=True)) for line in losses]
    curve = {}
    for size in range(last + 1):
        curve[size] = 0
        for counts in count_vectors(size, len(CHANCES)).tolist():
            totals = [sum(map(int.__mul__, line, counts, strict=True)) for line in losses]
            best = [risk for risk, total in zip(risks, totals, strict=True) if total == min(totals)]
            curve[size] += (
                orderings(counts)
                * math.prod(map(pow, CHANCES, counts, strict=True))
                * sum(best)
                / len(best)
            )
    return curve


if __name__ == "__main__":
    learning_curve(ERM([[0]]), [1], 1)
    header("ERM on 4 atoms, seconds", "n ≤ 50", "summing fractions", "ratio", "n ≤ 300")
    for name, table in TABLES.items():
        ours, curve = seconds(lambda table=table: learning_curve(ERM(table), CHANCES, 50), 3)
        theirs, expected = seconds(lambda table=table: plain_curve(table, 50))
        assert curve.risks == expected
        far, _ = seconds(lambda table=table: learning_curve(ERM(table), CHANCES, 300))
        row(name, f"{ours:.3f}", f"{theirs:.1f}", f"{theirs / ours:.0f}", f"{far:.1f}")
    header("command", "seconds")
    for hypotheses, sizes in (("00,01,11", "1:3"), ("00,11", "0:5")):
        took, _ = command_seconds("erm", "--hypotheses", hypotheses, "--sizes", sizes, exits=(0, 1))
        row(f"`erm --hypotheses {hypotheses} --sizes {sizes}`", f"{took:.1f}")
