"""The paper's open question: some classes have no monotone ERM."""

from verifier.certificates.erm import RisingSum, check_no_monotone_erm
from verifier.claims.learning import source
from verifier.core.errors import CertificateError, require
from verifier.core.json_object import JsonObject
from verifier.engines.certified import Certified, Covered
from verifier.engines.check import Scope
from verifier.engines.claim import Claim, no_predicate
from verifier.engines.predicate import Case, Finding
from verifier.engines.settings import Settings
from verifier.learning.erm_question import Question
from verifier.results.typed import decode, encode

_SIZES = range(1, 4)
_CONSTANTS = ["00", "11"]


def _certified(hypotheses: list[str]) -> Certified:
    scope = "every rule that returns an empirical minimiser from the class; n = 1 to 3"

    def find(settings: Settings) -> JsonObject:
        from verifier.learning.erm_search import search_certificate  # scipy is slow to import

        found = search_certificate(Question(hypotheses, _SIZES[0], _SIZES[-1]))
        if found is None:
            raise CertificateError("no certificate was found")
        document: JsonObject = encode(found)
        return document

    def confirm(document: JsonObject) -> Covered:
        proof = decode(document, RisingSum)
        require(proof.hypotheses == hypotheses, "the certificate is for another class")
        check_no_monotone_erm(proof)
        require(set(proof.sizes) <= set(_SIZES), "a term is outside the sizes")
        return Covered(len(proof.terms), scope)

    probes: Scope[Case] = Scope(
        "uniform ties", lambda: [{"share_of_first": 1, "share_of_second": 1}]
    )
    return Certified(
        lambda settings: scope,
        find,
        confirm,
        (lambda settings: probes) if hypotheses == _CONSTANTS else None,
    )


def tie_rule_rises(share_of_first: int, share_of_second: int) -> Finding:
    """For the two constant hypotheses, with ties split in these proportions. z3 decides it."""
    if min(share_of_first, share_of_second) <= 0:
        return Finding(holds=True, applies=False)
    question = Question(_CONSTANTS, _SIZES[0], _SIZES[-1])
    rule = question.rule_from(question.allowed * [share_of_first, share_of_second])
    return Finding(question.rising_point(rule) is not None)


_STATEMENT = (
    "Under 0-1 loss, every ERM that returns a member of the class {}, however randomised, has a "
    "distribution under which its expected risk rises from 1 to 2 or from 2 to 3 examples."
)
NO_MONOTONE_ERM = Claim(
    "learning.no-monotone-erm",
    source("an open question; the answer for this class is computed here"),
    _STATEMENT.format("{00, 01, 11}"),
    no_predicate,
    [_certified(["00", "01", "11"])],
)

CLAIMS = [
    NO_MONOTONE_ERM,
    NO_MONOTONE_ERM.variant(
        "constants", _STATEMENT.format("{00, 11}"), tie_rule_rises, [_certified(_CONSTANTS)]
    ),
]
