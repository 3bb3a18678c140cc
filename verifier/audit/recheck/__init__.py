"""The recheck of an audit. It trusts the model file with the recorded hash, and nothing else."""

from verifier.audit.recheck.aim import reopen_aim
from verifier.audit.recheck.consistency import require_consistent
from verifier.audit.recheck.fall import confirm_fall
from verifier.audit.recheck.proof import confirm_proof

__all__ = ["confirm_fall", "confirm_proof", "reopen_aim", "require_consistent"]
