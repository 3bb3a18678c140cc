"""The evidence on a learning curve: a size at which it rises, or the problem to solve again."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise

from verifier.core.errors import CertificateError, InputError, UndecidedError, require
from verifier.core.exact import ratio_text, whole
from verifier.core.json_object import JsonObject
from verifier.execution.isolation import run_isolated
from verifier.learning.limits import TooLargeError
from verifier.learning.problem import Problem
from verifier.learning.risks import MAX_SIZE, exact_risks, loss_tables, read_sizes, risks_again
from verifier.results.blocks import Block, Curves, Series, Witness
from verifier.results.evidence import Methods, Support
from verifier.results.fields import MOST_ROWS, case_blocks, cells, fields, inline
from verifier.results.record import Record
from verifier.results.typed import Part, TypedEvidence, Values, confirm_values, encode
from verifier.results.verdicts import Verdict

CURVE_ID = "curve.monotone"
STATEMENT = "One more training example never raises the expected risk."
QUANTITY = "expected risk"
_LONGEST_LEARNER = 300
_LARGEST_DRAWN = 10**300
_KEYS_OF_AN_ATOM = ("x", "y", "probability")
# A recheck makes no use of these keys of a learner.
_PROMISES = ("loss_range", "ignores_order")


class Rise(Part, frozen=True):
    distribution: list[Fraction]
    n: int
    risk: Fraction
    next_risk: Fraction
    # As in a problem file; `None` if the learner is code.
    problem: JsonObject | None


class CurveValues(Values, frozen=True):
    # Of a result that has no witness to hold them.
    problem: JsonObject | None = None
    sizes: list[int] | None = None

    rises_at: list[int] | None = None
    within_rounding_at: list[int] | None = None
    seems_to_rise_at: list[int] | None = None
    risks: dict[str, Fraction] | None = None
    curves: list[Series] | None = None
    quantity: str | None = None


def rise_at(problem: Problem, size: int, risks: Mapping[int, Fraction]) -> Rise:
    if risks_again(problem, size) != [risks[size], risks[size + 1]]:
        raise InputError("the learner gave other answers when run again; return a Mixture instead")
    return Rise(list(problem.chances), size, risks[size], risks[size + 1], problem.document)


def drawn(risks: Mapping[int, Fraction]) -> list[Series] | None:
    """`None` if floats cannot hold the curve."""
    if any(abs(risk) > _LARGEST_DRAWN for risk in risks.values()):
        return None
    return [Series("exact", list(risks), list(map(float, risks.values())))]


def search_scope(problem: Problem, sizes: range, distributions: str = "every distribution") -> str:
    name = problem.learner.name
    return f"{name}, on {distributions} over these atoms, for n = {sizes[0]} to {sizes[-1]}"


@dataclass(frozen=True)
class CurveEvidence(TypedEvidence):
    witness: Rise | None
    values: CurveValues

    @property
    def methods(self) -> Methods:
        return {
            "exact": (Verdict.EXHAUSTED, Verdict.REFUTED),
            "monte carlo": (Verdict.SAMPLED,),
            "grid": (Verdict.REFUTED,),
            "random": (Verdict.SAMPLED, Verdict.REFUTED),
            "z3": (Verdict.PROVED, Verdict.REFUTED),
        }

    def blocks(self) -> Sequence[Block]:
        values = self.values
        blocks: list[Block] = []
        if self.witness is not None:
            case = encode(self.witness)
            del case["problem"]
            blocks.append(Witness(case_blocks(case)))
        problem = values.problem if self.witness is None else self.witness.problem
        if problem is not None:
            atoms = [[atom] for atom in problem["atoms"]]
            blocks.append(fields(learner=_in_short(problem["learner"]), atoms=atoms))
        first_risks = list((values.risks or {}).items())[:MOST_ROWS]
        blocks.append(
            fields(
                rises_at=values.rises_at,
                within_rounding_at=values.within_rounding_at,
                seems_to_rise_at=values.seems_to_rise_at,
                first_risks=[[f"n = {size}", ratio_text(risk)] for size, risk in first_risks],
            )
        )
        if values.curves:
            marks = [(size, size + 1) for size in values.rises_at or ()]
            caption = "Red marks each rise." if marks else ""
            blocks.append(Curves(values.curves, QUANTITY, marks=marks, caption=caption))
        return blocks

    def check(self, stored: Record) -> Support | None:
        try:
            if stored.verdict is Verdict.SAMPLED:
                confirm_values(self.values, risks=None, rises_at=None)
                require(not self.values.seems_to_rise_at, "the result says that the curve rises")
                return None
            if stored.verdict is Verdict.PROVED:
                return self._proved_again()
            if self.witness is None:
                self._check_exhausted()
                return None
            return self._check_rise(self.witness)
        except TooLargeError as error:
            raise UndecidedError(str(error)) from None

    def _check_rise(self, rise: Rise) -> Support:
        require(rise.risk < rise.next_risk, "the curve does not rise there")
        confirm_values(self.values, problem=None, sizes=None)
        if risks := self._stored_risks():
            pair = [risks.get(rise.n), risks.get(rise.n + 1)]
            require(pair == [rise.risk, rise.next_risk], "the witness is not on the stored curve")
        problem = _rebuilt(rise.problem)
        size = read_sizes(problem, rise.n, rise.n + 1)[0]
        require(
            list(problem.chances) == rise.distribution, "the witness misstates its distribution"
        )
        require(
            risks_again(problem, size) == [rise.risk, rise.next_risk],
            "the witness misstates its risks",
        )
        scope = f"{problem.learner.name}, on the stored distribution, from n = {size} to {size + 1}"
        return Support(STATEMENT, scope, self._check_curve(problem), subject=_subject(problem))

    def _check_exhausted(self) -> None:
        risks = list(self._stored_risks().values())
        require(bool(risks), "the verdict is `exhausted`, but the curve is missing")
        never_rises = all(later <= earlier for earlier, later in pairwise(risks))
        require(never_rises and not self.values.rises_at, "the stored curve rises")
        self._check_curve(_rebuilt(self.values.problem))

    def _stored_risks(self) -> dict[int, Fraction]:
        """By rising size, whatever the order of the keys in the file."""
        stored = (self.values.risks or {}).items()
        risks = {whole(size, "a size", 0, MAX_SIZE): risk for size, risk in stored}
        return dict(sorted(risks.items()))

    def _check_curve(self, problem: Problem) -> set[str]:
        """Compute the stored curve again. Returns the names of the values that this confirms."""
        values = self.values
        drawn_at = [n for line in values.curves or () for n in line.n]
        places: Sequence[float] = list(self._stored_risks()) or drawn_at
        if not places:
            return set()
        first, last = (whole(size, "a size") for size in (places[0], places[-1]))
        sizes = read_sizes(problem, first, last)
        require(len(sizes) == len(places), "the stored curve skips a size")
        risks = exact_risks(problem, sizes)
        return confirm_values(
            values,
            risks={str(size): risk for size, risk in risks.items()},
            rises_at=[size for size in sizes[:-1] if risks[size] < risks[size + 1]],
            within_rounding_at=None,
            seems_to_rise_at=None,
            curves=drawn(risks),
            quantity=QUANTITY,
        )

    def _proved_again(self) -> Support:
        from verifier.learning.polynomials import first_positive_point, rise_polynomial

        values = self.values
        of_one_curve = ("risks", "rises_at", "within_rounding_at", "seems_to_rise_at", "curves")
        confirm_values(values, **dict.fromkeys(of_one_curve))
        problem = _rebuilt(values.problem)
        if values.sizes is None or len(values.sizes) != 2:
            raise CertificateError("the sizes must be the first and the last")
        sizes = read_sizes(problem, *values.sizes)
        steps = [rise_polynomial(*pair) for pair in pairwise(loss_tables(problem, sizes))]
        rising = run_isolated(partial(first_positive_point, steps))
        require(rising is None, "the curve rises under some distribution")
        scope = search_scope(problem, sizes)
        return Support(STATEMENT, scope, {"problem", "sizes"}, subject=_subject(problem))


def _in_short(learner: object) -> str:
    """An ERM's table of losses may be very large."""
    return textwrap.shorten(inline(learner), _LONGEST_LEARNER, placeholder=" ..., in results.json")


def _subject(problem: Problem) -> str:
    """Only what was read and used, since any other text in the file would pass for confirmed."""
    document = problem.document or {}
    learner = {key: value for key, value in document["learner"].items() if key not in _PROMISES}
    atoms = [
        {key: atom[key] for key in _KEYS_OF_AN_ATOM if key in atom} for atom in document["atoms"]
    ]
    in_a_row = " ".join(cells([[atom] for atom in atoms]))
    return f"Take the learner ({_in_short(learner)}) and the atoms {in_a_row}."


def _rebuilt(document: JsonObject | None) -> Problem:
    if document is None or Problem.names_code(document):
        raise UndecidedError(
            "the learner is not stored as data; if it is code, a recheck does not run it"
        )
    return Problem.from_document(document)
