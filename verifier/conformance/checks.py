"""The named checks, and the contracts that each belongs to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from verifier.conformance.case import ARGUMENTS, Case
from verifier.conformance.inputs import Inputs
from verifier.conformance.supports import Supports

_ALL = tuple(ARGUMENTS)
_ON_ROWS = tuple(contract for contract in _ALL if contract != "bayes")
_REGRESSIONS = ("regression-1d", "regression")
_LABELLED = tuple(contract for contract in _ON_ROWS if contract not in _REGRESSIONS)

# What each contract demands, and where the paper says so.
DEMANDS = {
    "regression-1d": ("returns the least-squares monotone fit", "problem (11) and Theorem 3"),
    "regression": ("returns the least-squares monotone fit", "problem (11) and Theorem 3"),
    "classification": (
        "returns a monotone labelling of least total loss",
        "problem (15) and Theorem 10",
    ),
    "distribution": (
        "returns stochastically ordered distributions",
        "equations (12), (13) and Theorem 5",
    ),
    "extension": ("extends an optimal labelling monotonically", "equation (22) and Theorem 11"),
    "bayes": ("returns a label of least expected loss", "equation (2) and Theorem 1"),
    "estimator": ("predicts monotonically", "section 2 and Corollary 2"),
}


@dataclass(frozen=True)
class NamedCheck:
    name: str
    on: str
    # `None` for the check that Hypothesis drives.
    cases: Callable[[Inputs], Iterable[Case]] | None
    contracts: tuple[str, ...] = _ON_ROWS
    # The declaration that must not be `False`.
    needs: str = ""

    def applies(self, contract: str, supports: Supports) -> bool:
        return contract in self.contracts and (
            not self.needs or supports.declared(self.needs) is not False
        )


def _few(inputs: Inputs) -> Iterable[Case]:
    return (
        list(inputs.small())[::40]
        if inputs.contract == "bayes"
        else inputs.repeat(inputs.random_case, 16)
    )


CHECKS = (
    NamedCheck("small-cases", "on a fixed list of all the smallest inputs", Inputs.small, _ALL),
    NamedCheck("random-cases", "on inputs that Hypothesis draws", None, _ALL),
    NamedCheck("ties", "when rows have equal x", Inputs.ties, needs="ties"),
    NamedCheck("weights", "under weights of many sizes", Inputs.weights, _REGRESSIONS, "weights"),
    NamedCheck(
        "zero-weights",
        "when some weights are zero",
        Inputs.zero_weights,
        _REGRESSIONS,
        "zero_weights",
    ),
    NamedCheck("row-order", "whatever the order of the rows", Inputs.row_order),
    NamedCheck("duplicates", "whether a row is repeated or weighted", Inputs.duplicates),
    NamedCheck("increasing-maps", "after increasing maps of x", Inputs.increasing_maps),
    NamedCheck("mirroring", "with both x and y turned over", Inputs.mirroring),
    NamedCheck("decreasing", "for decreasing fits", Inputs.decreasing, needs="decreasing"),
    NamedCheck("close-inputs", "when distinct x are very close", Inputs.close_inputs),
    NamedCheck("scales", "on tiny, huge and shifted targets", Inputs.scales, _REGRESSIONS),
    NamedCheck("absent-classes", "when some classes never occur", Inputs.absent_classes, _LABELLED),
    NamedCheck("square-inputs", "with as many rows as features", Inputs.square, _ON_ROWS[1:]),
    NamedCheck(
        "not-constant",
        "and not constantly, on clearly monotone data",
        Inputs.clearly_monotone,
        ("estimator",),
    ),
    NamedCheck(
        "stability", "and gives the same answer when asked twice", _few, _ALL, "deterministic"
    ),
    NamedCheck("large-cases", "on large inputs, against certified answers", Inputs.large),
)
