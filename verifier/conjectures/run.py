"""`verifier.check_conjecture`."""

from verifier.core.errors import InputError
from verifier.core.exact import shown
from verifier.core.time_limit import within
from verifier.engines.claim import Claim
from verifier.engines.settings import choose_settings
from verifier.execution.runner import run_claim
from verifier.results.result import Results


def check_conjecture(
    claim: Claim,
    profile: str = "standard",
    *,
    seed: int = 0,
    max_points: int | None = None,
    time_limit: float | None = None,
) -> Results:
    """A result for each method that fits, as `monocheck verify --claims` gives them.

    >>> from verifier import Loss, conjecture
    >>> @conjecture("Doubling a loss keeps it V-shaped.", classes=3)
    ... def doubled(loss: Loss):
    ...     return (2 * loss).is_v_shaped()
    >>> [str(result.verdict) for result in check_conjecture(doubled, "quick")]
    ['exhausted', 'sampled', 'proved']
    """
    if not isinstance(claim, Claim):
        raise InputError(f"{shown(claim)} is no conjecture; decorate it with @conjecture(...)")
    settings = choose_settings(profile, seed, max_points)
    with within(time_limit):
        return Results(run_claim(claim, settings))
