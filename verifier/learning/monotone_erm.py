"""`verifier.check_erm`: does a finite class have a monotone ERM? See docs/monotone-erm.md.

Floats steer the search. The verdict comes from an exact checker, or from z3 on an exact rule.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from verifier.certificates.erm import RisingSum, erm_scope
from verifier.core.errors import UndecidedError
from verifier.core.exact import Array
from verifier.core.time_limit import within
from verifier.execution.isolation import run_isolated
from verifier.learning.erm_evidence import ERM_ID, METHOD, STATEMENT, ErmEvidence
from verifier.learning.erm_gram_squares import prove_by_gram_squares
from verifier.learning.erm_identity import Identity
from verifier.learning.erm_plain_squares import prove_by_plain_squares
from verifier.learning.erm_products import factors_of, product_rule
from verifier.learning.erm_question import ProvedRule, Question, Restriction
from verifier.learning.erm_search import CuttingPlanes, search_certificate
from verifier.learning.erm_symmetry import Symmetries
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

# For z3, the rule's chances are rounded to multiples of one over this.
_CHANCE_STEPS = math.lcm(*range(1, 9))
# Most classes that can be refuted are, within this many rounds of cuts.
_QUICK_ROUNDS = 8
_RESTRICTED_POINTS = (2, 3)
_FIRST_SIZES = 4
_MANY_COUNT_VECTORS = 500


def check_erm(
    hypotheses: Sequence[str], first: int, last: int, time_limit: float | None = 60
) -> Result:
    """Decide whether some ERM over the class is monotone from `first` to `last` examples."""
    builder = ResultBuilder(ERM_ID, STATEMENT)
    question = Question(hypotheses, first, last)
    scope = erm_scope(question.hypotheses, question.sizes)
    cases = len(question.counts)
    try:
        with within(time_limit):
            verdict, evidence = _decide(question)
    except UndecidedError as error:
        evidence = ErmEvidence.of_question(question)
        return builder.undecided(error, method=METHOD, evidence=evidence, aim=scope, cases=cases)
    return builder.result(evidence, method=METHOD, verdict=verdict, scope=scope, cases=cases)


def _decide(question: Question) -> tuple[Verdict, ErmEvidence]:
    found = next(attempt for attempt in _attempts(question) if attempt is not None)
    if isinstance(found, RisingSum):
        return Verdict.REFUTED, ErmEvidence.of_rising_sum(question, found)
    if isinstance(found, ProvedRule):
        evidence = ErmEvidence.of_rule(question, found.rule, found.squares, found.multiplier)
        return Verdict.PROVED, evidence
    return Verdict.PROVED, run_isolated(partial(_proved_by_z3, question, found))


def _attempts(question: Question) -> Iterator[RisingSum | ProvedRule | Array | None]:
    """The cheapest first. The last gives the shares of a rule that nothing has shown to rise."""
    yield _on_the_first_sizes(question)
    yield search_certificate(question, _QUICK_ROUNDS)
    yield _as_a_product(question)
    yield _by_plain_squares(question)
    yield _by_restrictions(question)
    yield _by_gram_squares(question)
    planes = CuttingPlanes(question, Symmetries.of(question))
    yield planes.search_widely()
    yield _by_gram_squares(question, extra_degree=1)
    yield planes.search_locally()
    yield planes.shares


def _on_the_first_sizes(question: Question) -> RisingSum | None:
    """A rise among a few sizes is one among all, and far quicker to find where those are many."""
    if len(question.counts) < _MANY_COUNT_VECTORS or len(question.sizes) <= _FIRST_SIZES:
        return None
    sizes = question.sizes[:_FIRST_SIZES]
    start = Question(question.hypotheses, sizes[0], sizes[-1])
    return search_certificate(start, _QUICK_ROUNDS) or _by_restrictions(start)


def _as_a_product(question: Question) -> ProvedRule | None:
    factors = factors_of(question)
    proofs = []
    for factor in factors:
        proof = _by_any_squares(factor.question)
        if proof is None:
            return None
        proofs.append(proof)
    return product_rule(question, factors, proofs) if factors else None


def _by_any_squares(question: Question) -> ProvedRule | None:
    return (
        _by_plain_squares(question)
        or _by_gram_squares(question)
        or _by_gram_squares(question, extra_degree=1)
    )


def _by_plain_squares(question: Question) -> ProvedRule | None:
    symmetries = Symmetries.of(question)
    identities = (Identity(question, symmetries, uniform_ties=ties) for ties in (True, False))
    return next(filter(None, map(prove_by_plain_squares, identities)), None)


def _by_gram_squares(question: Question, extra_degree: int = 0) -> ProvedRule | None:
    symmetries = Symmetries.of(question)
    return prove_by_gram_squares(Identity(question, symmetries, extra_degree=extra_degree))


def _by_restrictions(question: Question) -> RisingSum | None:
    restrictions = _restrictions(question)
    for part in restrictions:
        if proof := search_certificate(part.question, _QUICK_ROUNDS):
            return part.lifted(proof)
    for part in restrictions:
        if _by_plain_squares(part.question) or _by_gram_squares(part.question):
            continue
        if proof := CuttingPlanes(part.question, Symmetries.of(part.question)).search_widely():
            return part.lifted(proof)
    return None


def _restrictions(question: Question) -> list[Restriction]:
    """On a few points. A distribution may put all its mass there, so if one of these has no
    monotone ERM, nor has the class."""
    distinct: dict[frozenset[str], Restriction] = {}
    for size in _RESTRICTED_POINTS:
        for points in combinations(range(len(question.hypotheses[0])), size):
            part = Restriction(question, points, question.sizes)
            if len(part.question.atoms) < len(question.atoms):
                distinct.setdefault(frozenset(part.question.hypotheses), part)
    return list(distinct.values())


def _proved_by_z3(question: Question, shares: Array) -> ErmEvidence:
    rule = question.rule_from(np.rint(shares * _CHANCE_STEPS).astype(np.int64))
    if question.rising_point(rule) is not None:
        raise UndecidedError("no certificate was found, and the best rule found rises")
    return ErmEvidence.of_rule(question, rule)
