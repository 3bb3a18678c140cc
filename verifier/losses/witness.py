"""A reversed pair as a witness, and its explanation in words."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from msgspec.structs import replace

from verifier.core.distribution import Distribution
from verifier.core.errors import CertificateError, require
from verifier.core.exact import ratio_text
from verifier.core.loss import class_count, loss_or_table
from verifier.losses.naming import Names
from verifier.losses.reversal import Pair, minimisers, risk
from verifier.losses.source import FromFormula, FromTable, Source, cost_texts
from verifier.losses.stored import ReversalWitness
from verifier.losses.verdict import Matrix
from verifier.results.typed import confirm_values


def _reversal(matrix: Matrix, pair: Pair) -> ReversalWitness:
    """Without its loss. Raises `CertificateError` unless the pair is reversed."""
    lower, upper = pair
    require(
        lower.classes == upper.classes == len(matrix.rows),
        "the distributions and the loss differ in their number of classes",
    )
    require(matrix.is_reversed_as_written(pair), "the pair does not reverse the Bayes labels")
    return ReversalWitness(
        lower=list(lower.probabilities),
        upper=list(upper.probabilities),
        lower_label=minimisers(matrix.rows, lower)[0],
        upper_label=minimisers(matrix.rows, upper)[0],
        depends_on_tie_rule=not matrix.is_reversed_as_written(pair, under_any_tie_rule=True),
    )


def write_witness(source: Source, matrix: Matrix, pair: Pair) -> ReversalWitness:
    witness = _reversal(matrix, pair)
    if isinstance(source, FromTable):
        return replace(witness, loss=cost_texts(matrix), last_column_rejects=matrix.has_reject)
    return replace(
        witness,
        expression=source.expression,
        classes=source.classes,
        parameters=dict(source.parameters) or None,
    )


def source_of(witness: ReversalWitness) -> Source:
    formula = (witness.expression, witness.classes, witness.parameters)
    if witness.loss is not None and formula == (None, None, None):
        return FromTable(loss_or_table(witness.loss, has_reject=witness.last_column_rejects))
    if witness.loss is not None or witness.expression is None:
        raise CertificateError("the witness must have either a loss or an expression")
    return FromFormula(witness.expression, class_count(witness.classes), witness.parameters or {})


def check_witness(witness: ReversalWitness, matrix: Matrix) -> None:
    found = _reversal(matrix, (Distribution(witness.lower), Distribution(witness.upper)))
    confirm_values(
        witness,
        last_column_rejects=matrix.has_reject,
        lower_label=found.lower_label,
        upper_label=found.upper_label,
        depends_on_tie_rule=found.depends_on_tie_rule,
    )


def explain(witness: ReversalWitness, matrix: Matrix, names: Names) -> str:
    high = witness.lower_label - 1
    low = witness.upper_label - 1
    actions = names.actions
    for_lower = _expected_costs(matrix, witness.lower)
    for_upper = _expected_costs(matrix, witness.upper)

    def chances(side: Sequence[Fraction]) -> str:
        named = zip(side, names.classes, strict=True)
        return ", ".join(f"{ratio_text(chance)} for {name}" for chance, name in named if chance)

    def costs(expected: Callable[[int], str], chosen: int, other: int) -> str:
        return f"expected cost {expected(chosen)}, against {expected(other)} for {actions[other]}"

    text = (
        f"Case A has the chances {chances(witness.lower)}. Case B has {chances(witness.upper)}, so "
        "it is at least as likely as A to reach every class. Yet the cheapest decision for A is "
        f"{actions[high]} ({costs(for_lower, high, low)}), and for B it is the lower "
        f"{actions[low]} ({costs(for_upper, low, high)})."
    )
    if matrix.has_reject:
        text += (
            f" Neither gets {actions[-1]}, which would cost {for_lower(-1)} for A and "
            f"{for_upper(-1)} for B."
        )
    if witness.depends_on_tie_rule:
        text += f" This relies on ties going to {_winner_of_ties(matrix)}."
    return text


def _expected_costs(matrix: Matrix, chances: Sequence[Fraction]) -> Callable[[int], str]:
    """From a column to its expected cost in words."""

    def text(column: int) -> str:
        expected = risk(matrix.rows, chances, column)
        if isinstance(expected, Fraction):
            return ratio_text(expected)
        return f"about {expected.expression.evalf(6)}"

    return text


def _winner_of_ties(matrix: Matrix) -> str:
    if matrix.is_loss:
        return "the lowest class"
    return "the lowest ordered action" if matrix.has_reject else "the lowest action"
