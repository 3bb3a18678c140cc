"""What a loss does on data: the smallest labelled posets on which the paper's shortcuts fail."""

from collections.abc import Iterator, Mapping

from verifier.core.errors import UndecidedError, require
from verifier.core.json_values import to_json
from verifier.core.loss import Loss
from verifier.core.order import Preorder
from verifier.domains.orders import labellings
from verifier.engines.check import Outcome
from verifier.engines.exhaustive import OrderSweep
from verifier.engines.predicate import Case, Predicate, check_witness
from verifier.engines.settings import PROFILES
from verifier.execution.runner import scope_of
from verifier.losses.on_data import optima_are_bracketed, plug_in_is_optimal
from verifier.losses.stored import Consequence
from verifier.results.typed import confirm_values
from verifier.results.verdicts import Verdict

MAX_CLASSES = 40
_MOST_LABELLINGS = 700
_MOST_POINTS = 5
_STATEMENTS: dict[str, tuple[str, Predicate]] = {
    "label_bounds": (
        "Every optimal labelling lies between the lower and upper labels, as in Theorem 6.",
        optima_are_bracketed,
    ),
    "plug_in_is_direct": (
        "The plug-in classifier is an optimum of the direct method.",
        plug_in_is_optimal,
    ),
}


def consequences(loss: Loss) -> dict[str, Consequence]:
    """None of them affects the exit code."""
    return {name: _searched(loss, *claim) for name, claim in _STATEMENTS.items()}


def _searched(loss: Loss, statement: str, predicate: Predicate) -> Consequence:
    affordable = (n for n in range(_MOST_POINTS + 1) if loss.classes**n <= _MOST_LABELLINGS)
    points = max(2, *affordable)

    def cases(order: Preorder) -> Iterator[Case]:
        return ({"sample": batch, "loss": loss} for batch in labellings(order, loss.classes))

    sweep = OrderSweep(lambda settings: points, cases, "every labelling", ties=False)
    settings = PROFILES["quick"]
    try:
        outcome = sweep.run_whole(predicate, settings)
    except UndecidedError as error:
        outcome = Outcome(Verdict.UNDECIDED, reason=str(error))
    return Consequence(
        statement=statement,
        verdict=outcome.verdict,
        scope=scope_of(outcome, sweep.scope(settings)),
        cases=outcome.cases,
        witness=outcome.witness,
    )


def check_consequences(stored: Mapping[str, Consequence], loss: Loss) -> bool:
    """Each witness is checked, and each search is run again. Returns whether all that is stored
    came out again, which wording and a time limit may prevent."""
    require(stored.keys() <= _STATEMENTS.keys(), "one of the consequences is unknown")
    require(loss.classes <= MAX_CLASSES, "consequences are not searched for so many classes")
    is_same = stored.keys() == _STATEMENTS.keys()
    for name, given in stored.items():
        statement, predicate = _STATEMENTS[name]
        is_refuted = given.verdict is Verdict.REFUTED
        require(is_refuted == (given.witness is not None), f"{name} does not go with its witness")
        if given.witness is not None:
            require(given.witness.get("loss") == to_json(loss), f"{name} is for another loss")
            check_witness(predicate, given.witness)
        found = _searched(loss, statement, predicate)
        if not found.verdict.shows_something:
            raise UndecidedError(f"the search for {name} did not finish")
        if given.verdict.shows_something:
            confirm_values(given, verdict=found.verdict, scope=found.scope, cases=found.cases)
        is_same &= given == found
    return is_same
