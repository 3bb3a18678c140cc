"""The stored form of a reversed pair, its recheck, and its explanation in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Self

from verifier.core.distribution import Distribution
from verifier.core.errors import CertificateError, InputError
from verifier.core.exact import ratio_text, rational, shown
from verifier.core.json_values import entry, to_json
from verifier.core.loss import Loss, class_count
from verifier.losses.reversal import Pair, is_reversed, minimisers, risks
from verifier.losses.verdict import Matrix


@dataclass(frozen=True)
class Source:
    """Where a loss came from: a table, or a formula with values for its parameters."""

    loss: Loss | None = None
    expression: str = ""
    classes: int = 0
    parameters: Mapping[str, Fraction] = field(default_factory=dict)

    def matrix(self) -> Matrix:
        if self.loss is not None:
            return Matrix.of(self.loss)
        from verifier.losses.expression import Formula  # sympy is slow to import

        return Matrix(Formula(self.expression, self.classes).rows(self.parameters))

    def to_json(self) -> dict[str, Any]:
        if self.loss is not None:
            return {"loss": [list(map(ratio_text, row)) for row in self.loss.rows]}
        settings = {"parameters": to_json(self.parameters)} if self.parameters else {}
        return {"expression": self.expression, "classes": self.classes, **settings}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        if "loss" in record:
            return cls(Loss(record["loss"]))
        text, given = entry(record, "expression"), record.get("parameters", {})
        if not isinstance(text, str) or not isinstance(given, Mapping):
            raise InputError("the expression must be text and its parameters an object")
        values = {name: rational(value, name) for name, value in given.items()}
        return cls(None, text, class_count(entry(record, "classes")), values)


def _findings(matrix: Matrix, pair: Pair) -> dict[str, Any]:
    if not is_reversed(matrix.rows, pair):
        raise CertificateError("the pair does not reverse the Bayes labels")
    return {
        "lower_label": minimisers(matrix.rows, pair[0])[0],
        "upper_label": minimisers(matrix.rows, pair[1])[0],
        "depends_on_tie_rule": not is_reversed(matrix.rows, pair, under_any_tie_rule=True),
    }


def write_witness(source: Source, matrix: Matrix, pair: Pair) -> dict[str, Any]:
    sides = {"lower": to_json(pair[0]), "upper": to_json(pair[1])}
    return {**source.to_json(), **sides, **_findings(matrix, _read_pair(sides))}


def _read_pair(witness: Mapping[str, Any]) -> Pair:
    return Distribution(entry(witness, "lower")), Distribution(entry(witness, "upper"))


def check_witness(witness: Mapping[str, Any]) -> None:
    matrix, pair = Source.from_json(witness).matrix(), _read_pair(witness)
    if {side.classes for side in pair} != {len(matrix.rows)}:
        raise CertificateError("the distributions and the loss differ in their number of classes")
    for key, value in _findings(matrix, pair).items():
        if entry(witness, key) != value:
            raise CertificateError(f"the witness misstates {key}, which is {shown(value)}")


def explain(matrix: Matrix, pair: Pair, names: list[str]) -> str:
    found = _findings(matrix, pair)
    high, low = found["lower_label"] - 1, found["upper_label"] - 1

    def chances(side: Distribution) -> str:
        return ", ".join(
            f"{ratio_text(p)} for {n}" for p, n in zip(side.probabilities, names, strict=True) if p
        )

    def costs(side: Distribution, chosen: int, other: int) -> str:
        expected = [risks(matrix.rows, side)[at] for at in (chosen, other)]
        texts = [
            ratio_text(r) if isinstance(r, Fraction) else f"about {r.expression.evalf(6)}"
            for r in expected
        ]
        return f"expected cost {texts[0]}, against {texts[1]} for {names[other]}"

    ties = " This relies on ties going to the lowest class." * found["depends_on_tie_rule"]
    return (
        f"Case A has the chances {chances(pair[0])}. Case B has {chances(pair[1])}, so it is "
        "at least as likely as A to reach every class. Yet the cheapest decision for A is "
        f"{names[high]} ({costs(pair[0], high, low)}), and for B it is the lower {names[low]} "
        f"({costs(pair[1], low, high)}).{ties}"
    )
