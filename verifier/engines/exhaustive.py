"""The exhaustive engine: every case of a finite scope, smallest first."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from verifier.core.order import Preorder
from verifier.engines import isomorphism
from verifier.engines.check import Check, Notes, Outcome, Scope, search
from verifier.engines.isomorphism import POSET_COUNTS, PREORDER_COUNTS, Relation
from verifier.engines.predicate import Case, Predicate
from verifier.engines.settings import Settings
from verifier.results.verdicts import Verdict

_POSETS_PER_SHARD = 600


@dataclass(frozen=True)
class Listed(Check):
    """Every case of a list."""

    method = "exhaustive"
    verdicts = (Verdict.EXHAUSTED, Verdict.REFUTED)
    cases: Callable[[Settings], Scope[Case]]
    # More for the report, once the cases have passed.
    notes: Callable[[Settings], Notes] | None = None

    def scope(self, settings: Settings) -> str:
        return self.cases(settings).description

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        outcome = search(predicate, self.cases(settings).items())
        if self.notes is None or outcome.verdict is not Verdict.EXHAUSTED:
            return outcome
        notes = self.notes(settings)
        figures = outcome.notes.figures | notes.figures
        return replace(outcome, notes=msgspec.structs.replace(notes, figures=figures))


class _Part(NamedTuple):
    size: int
    tied: bool
    shard: int = 0
    shards: int = 1

    def relations(self) -> Iterable[Relation]:
        if self.tied:
            return isomorphism.tied_preorders(self.size)
        return isomorphism.poset_shard(self.size, self.shard, self.shards)


@dataclass(frozen=True)
class OrderSweep(Check):
    """The cases on every poset up to a size, and on every preorder up to one point fewer.

    Orders come by size, so a witness has the fewest points possible.
    """

    method = "exhaustive"
    verdicts = (Verdict.EXHAUSTED, Verdict.REFUTED)
    points: Callable[[Settings], int]
    cases: Callable[[Preorder], Iterable[Case]]
    description: str
    ties: bool = True
    # Up to this size, preorders go as far as posets.
    all_tied_points: int = 0

    def _tied_points(self, settings: Settings) -> int:
        points = self.points(settings)
        tied = points if points <= self.all_tied_points else min(points - 1, len(PREORDER_COUNTS))
        return tied if self.ties else 0

    def _parts(self, settings: Settings) -> list[list[_Part]]:
        """The parts of each shard. Small sizes share the first."""
        shards: list[list[_Part]] = [[]]
        for size in range(1, self.points(settings) + 1):
            count = 1 + POSET_COUNTS[size - 1] // _POSETS_PER_SHARD
            parts = [_Part(size, False, shard, count) for shard in range(count)]
            if 1 < size <= self._tied_points(settings):
                parts.append(_Part(size, True))
            if size <= 5:
                shards[0] += parts
            else:
                shards += [[part] for part in parts]
        return shards

    def scope(self, settings: Settings) -> str:
        tied = self._tied_points(settings)
        preorders = f" and every preorder up to {tied}" if tied > 1 else ""
        return f"every poset up to {self.points(settings)} points{preorders}; {self.description}"

    def shards(self, settings: Settings) -> int:
        return len(self._parts(settings))

    def run(self, predicate: Predicate, settings: Settings, shard: int) -> Outcome:
        tally = Counter[str]()
        total = 0
        # Once glibc has freed a block this large, it stops returning smaller ones to the system.
        np.empty(30 << 20, dtype=np.uint8)
        for part in self._parts(settings)[shard]:
            kind = "tied_preorders" if part.tied else "posets"
            for relation in part.relations():
                outcome = search(predicate, self.cases(Preorder.from_down_sets(relation)))
                total += outcome.cases
                if outcome.verdict is Verdict.REFUTED:
                    return replace(outcome, cases=total, notes=Notes(fewest_points=part.size))
                tally[f"{kind} {part.size}"] += 1
                tally[f"cases_on_{kind} {part.size}"] += outcome.cases
        return Outcome(Verdict.EXHAUSTED, total, notes=Notes(figures=dict(tally)))

    def combine(self, outcomes: Sequence[Outcome], settings: Settings) -> Outcome:
        whole = super().combine(outcomes, settings)
        if whole.verdict is Verdict.REFUTED:
            # Only a gapless search shows that no smaller witness exists.
            first = next(o for o in outcomes if o.verdict is not Verdict.EXHAUSTED)
            gapless = first.verdict is Verdict.REFUTED
            return whole if gapless else replace(whole, notes=Notes())
        if whole.verdict is not Verdict.EXHAUSTED:
            return whole
        tally = sum((Counter(outcome.notes.figures) for outcome in outcomes), Counter[str]())
        points = self.points(settings)
        tied = self._tied_points(settings)

        def by_size(kind: str, last: int) -> list[int]:
            return [tally[f"{kind} {size}"] for size in range(1, last + 1)]

        notes = Notes(
            posets=by_size("posets", points),
            cases_on_posets=by_size("cases_on_posets", points),
            tied_preorders=by_size("tied_preorders", tied),
            cases_on_tied_preorders=by_size("cases_on_tied_preorders", tied),
        )
        tied_counts = [PREORDER_COUNTS[at] - POSET_COUNTS[at] for at in range(tied)]
        if notes.posets != list(POSET_COUNTS[:points]) or notes.tied_preorders != tied_counts:
            reason = "the numbers of orders listed are not those of OEIS A000112 and A001930"
            return Outcome(Verdict.ERROR, whole.cases, notes=notes, reason=reason)
        return replace(whole, notes=notes)
