"""`verifier.conjecture`, which makes a claim of a user's function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from verifier.conjectures.drawing import Drawing
from verifier.conjectures.exploring import Exploring
from verifier.conjectures.guess import Guess
from verifier.conjectures.listing import Listing
from verifier.conjectures.reconciling import reconciled
from verifier.conjectures.signature import Signature
from verifier.core.errors import InputError
from verifier.core.exact import shown, whole
from verifier.domains.parameters import Parameters
from verifier.engines.check import Check, Outcome
from verifier.engines.claim import Claim
from verifier.engines.settings import Settings
from verifier.results.verdicts import Role

ID_PREFIX = "own."
MAX_CLASSES = 16
# Where z3 hunts as well, more draws would add more waiting than finds.
_DRAWS_BESIDE_Z3 = 1_000


@dataclass(frozen=True)
class Conjecture(Claim):
    predicate: Guess

    @property
    def __wrapped__(self) -> Callable[..., object]:
        return self.predicate.function

    def __call__(self, /, *values: object, **named_values: object) -> object:
        """The function itself, for trying a case by hand."""
        return self.__wrapped__(*values, **named_values)

    def settings_for(self, asked: Settings) -> Settings:
        settings = super().settings_for(asked)
        if self.predicate.parameters.real:
            return replace(settings, examples=min(settings.examples, _DRAWS_BESIDE_Z3))
        return settings

    def reconcile(self, outcomes: Mapping[str, Outcome]) -> Mapping[str, Outcome]:
        has_orders = bool(self.predicate.parameters.ordered)
        return reconciled(outcomes, self.expected, has_orders=has_orders)


def conjecture(
    statement: str, *, classes: int | Sequence[int] = 2, ties: bool = True, holds: bool = True
) -> Callable[[Callable[..., object]], Conjecture]:
    """Turn a function into a claim about all values of its parameters, which `verifier.domains`
    has annotations for. A lone parameter without one is a `Sample`.

    The function returns whether the statement is true of them, or `None` if its premises are not
    met. `classes` is K, or `(low, high)`. `ties` includes preorders. With `holds=False` a
    counterexample is expected.
    """
    if not isinstance(statement, str) or not statement.strip():
        raise InputError('a conjecture needs its statement in words: @conjecture("...")')
    counts = _class_counts(classes)

    def decorate(function: Callable[..., object]) -> Conjecture:
        name = getattr(function, "__name__", None)
        if not callable(function) or not isinstance(name, str):
            raise InputError(f"@conjecture takes a function with a name, not {shown(function)}")
        try:
            signature = Signature.of(function, ties=ties)
            parameters = Parameters(signature.domains, counts)
        except InputError as error:
            raise InputError(f"the conjecture {name}: {error}") from None
        guess = Guess(parameters, function, signature.by_position)
        checks: list[Check] = [Listing(guess), Drawing(guess)]
        if parameters.real:
            checks.append(Exploring(guess))
        role = Role.STATEMENT if holds else Role.NEIGHBOUR
        claim_id = ID_PREFIX + name.replace("_", "-")
        return Conjecture(claim_id, "", statement, guess, checks, role=role)

    return decorate


def _class_counts(classes: object) -> range:
    ends = classes if isinstance(classes, tuple | list) else (classes, classes)
    if len(ends) != 2 or any(isinstance(end, range | bool) for end in ends):
        raise InputError(f"classes is {shown(classes)}; give a number, or a pair (low, high)")
    low = whole(ends[0], "the number of classes", 2, MAX_CLASSES)
    high = whole(ends[1], "the greatest number of classes", low, MAX_CLASSES)
    return range(low, high + 1)
