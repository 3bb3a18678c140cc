"""Which evidence a stored result of an audit has. Its id cannot tell, as features have any name."""

from verifier.audit.evidence import AuditEvidence
from verifier.audit.outputs.order_evidence import OrderEvidence
from verifier.audit.outputs.probability_evidence import ProbabilityEvidence
from verifier.audit.repair.evidence import RepairEvidence
from verifier.results.evidence import Evidence, NoEvidence
from verifier.results.record import Record


def read_evidence(stored: Record) -> Evidence:
    match stored.values.get("question"):
        case "order":
            return OrderEvidence.read(stored)
        case "probabilities":
            return ProbabilityEvidence.read(stored)
        case "repair":
            return RepairEvidence.read(stored)
        case None if not (stored.values or stored.verdict.shows_something):
            return NoEvidence.read(stored)
    return AuditEvidence.read(stored)
