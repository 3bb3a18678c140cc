"""Which evidence each id has. A feature is imported only if a file holds its results."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from verifier.results.budget import UNFINISHED
from verifier.results.evidence import Evidence, NoEvidence
from verifier.results.record import Record, UnknownIdError

if TYPE_CHECKING:
    from verifier.engines.claim import Claim

# An id, or its first parts, and the function that reads the evidence of such a result.
READERS = {
    "audit": "verifier.audit.kinds:read_evidence",
    "conform": "verifier.conformance.evidence:ConformanceEvidence.read",
    "curve.monotone": "verifier.learning.curve_evidence:CurveEvidence.read",
    "erm.exists": "verifier.learning.erm_evidence:ErmEvidence.read",
    "learning": "verifier.claims.catalogue:read_evidence",
    "loss.bayes-monotone": "verifier.losses.evidence:LossEvidence.read",
    "ordinal": "verifier.claims.catalogue:read_evidence",
    "recheck": "verifier.rechecking.evidence:RecheckEvidence.read",
    "relabel.optimal": "verifier.relabelling.evidence:RelabelEvidence.read",
    "reproduce": "verifier.experiments.evidence:Measurement.read",
    "solver": "verifier.claims.catalogue:read_evidence",
    "training": "verifier.losses.training.evidence:TrainingEvidence.read",
}
# A field that only one kind of bare certificate has, and the function that gives its check.
BARE_CHECKERS = {
    "kind": "verifier.certificates.bare:of_a_solver",
    "terms": "verifier.certificates.bare:of_no_monotone_erm",
}


def read_evidence(stored: Record, own: Mapping[str, Claim] | None = None) -> Evidence:
    """`own` has the user's claims."""
    if own and stored.id in own:
        from verifier.engines.evidence import ClaimEvidence

        return ClaimEvidence.read(stored, own)
    for start, name in READERS.items():
        if f"{stored.id}.".startswith(f"{start}."):
            if stored.method == UNFINISHED:
                return NoEvidence.read(stored)
            read: Callable[[Record], Evidence] = resolve_name(name)
            return read(stored)
    raise UnknownIdError(stored.id)
