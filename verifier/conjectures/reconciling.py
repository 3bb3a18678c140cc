"""What the methods' outcomes for one conjecture say when they are read together."""

from collections.abc import Mapping
from dataclasses import replace

from verifier.engines.check import NO_CASE, Outcome
from verifier.results.verdicts import Expected, Verdict

_REFUTED_ELSEWHERE = "another method found a counterexample"


def reconciled(
    outcomes: Mapping[str, Outcome], expected: Expected, *, has_orders: bool
) -> dict[str, Outcome]:
    """The outcomes to report, by method. The first says which methods are left out, and why."""
    verdicts = {outcome.verdict for outcome in outcomes.values()}
    is_refuted = Verdict.REFUTED in verdicts
    # Without orders, a proof covers every case that the other methods could try.
    is_proved = Verdict.PROVED in verdicts and not is_refuted and not has_orders
    kept = {}
    left_out = {}
    for method, outcome in outcomes.items():
        has_failed = outcome.verdict is Verdict.ERROR
        if not outcome.applies:
            left_out[method] = f"does not apply, since {outcome.reason}"
        elif is_refuted and expected is Expected.FAILS and not (outcome.witness or has_failed):
            left_out[method] = "found no counterexample"
        elif is_refuted and outcome.verdict is Verdict.PROVED:
            kept[method] = Outcome(Verdict.UNDECIDED, reason=_REFUTED_ELSEWHERE)
        elif is_proved and outcome.reason == NO_CASE:
            left_out[method] = "met no case in which the premises hold"
        else:
            kept[method] = outcome
    if left_out:
        method, first = next(iter(kept.items()))
        kept[method] = replace(first, notes=first.notes.with_changes(methods_left_out=left_out))
    return kept
