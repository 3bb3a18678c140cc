"""Whether an answer meets the demands of its case."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from verifier.certificates import check_certificate
from verifier.conformance.faults import Fault, Kind
from verifier.conformance.supports import Supports
from verifier.core.certificate import Certificate
from verifier.core.errors import CertificateError
from verifier.core.exact import Array, rational
from verifier.results.typed import Part

# A rule, and whether the answer keeps it.
type Rule = tuple[str, bool | np.bool_]
# A rule may take those before it as kept.
type Rules = Iterator[Rule]


class Precision(Part, frozen=True):
    """All that a judge knows of the declarations. A failure stores it, to be judged again."""

    dtype: str
    tolerance: float
    exact: bool

    @classmethod
    def of(cls, supports: Supports) -> Self:
        tolerance = float(rational(supports.tolerance, "the tolerance"))
        return cls(supports.dtype, tolerance, bool(supports.exact))

    def slack(self, terms: int, scale: float) -> float:
        """A sum of n floats can be off by about n roundings of its largest term."""
        limits = np.finfo(self.dtype)
        share = (16 + terms) * float(limits.eps) + self.tolerance
        return share * scale + 16 * float(limits.tiny)

    def model_slack(self, terms: int = 0) -> float:
        """As a share. Boosters and networks compute in float32 whatever they are given."""
        return (64 + terms) * float(np.finfo(np.float32).eps) + self.tolerance


@dataclass(frozen=True)
class Demands:
    """On an answer that is one array."""

    # One right answer, for the reader. Only the rules decide.
    expected: object
    shape: tuple[int, ...]
    # Of an answer that has this shape and is finite.
    rules: Callable[[Array], Rules]

    def all_rules(self, received: object) -> Rules:
        answer = yield from numbers_in(received, "the answer")
        yield "the answer must have the right shape", answer.shape == self.shape
        yield "every value must be finite", np.isfinite(answer).all()
        yield from self.rules(answer)


@dataclass(frozen=True)
class JsonDemands:
    """On an answer with several parts. The rules get it as it came, so it may be any JSON."""

    all_rules: Callable[[object], Rules]
    expected: object = None


# In JSON every empty answer is `[]`, however many columns it has.
NO_ROWS = Demands(expected=[], shape=(0,), rules=lambda answer: iter(()))


def judge(demands: Demands | JsonDemands, received: object) -> Fault | None:
    # A wrong answer may be so large that sums of it overflow.
    with np.errstate(over="ignore", invalid="ignore"):
        for rule, is_kept in demands.all_rules(received):
            if not is_kept:
                return Fault(Kind.WRONG_VALUE, rule, received, demands.expected)
    return None


def numbers_in(received: object, what: str) -> Generator[Rule, None, Array]:
    try:
        return np.asarray(received, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        yield f"{what} must be numbers", False
        raise  # a judge stops at the first broken rule


def certify(certificate: Certificate | Sequence[Certificate]) -> None:
    """An exact answer from the solver is used only after this."""
    try:
        check_certificate(certificate)
    except CertificateError as error:
        # The fault is ours, and must not read as a fault in the evidence under review.
        raise RuntimeError(f"the solver's own certificate failed: {error}") from error


def fractions(values: Array) -> Array:
    return np.asarray(np.frompyfunc(Fraction, 1, 1)(values.astype(object)))
