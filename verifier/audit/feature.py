"""The audit of one feature: exactly if the trees allow it, and otherwise by a search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from verifier.audit import evidence
from verifier.audit.decision import Decision, greatest_fall
from verifier.audit.domain import Cells
from verifier.audit.import_check import FLOAT32_ROUNDING
from verifier.audit.model import Model, Outputs
from verifier.audit.probing import probe
from verifier.audit.questions import Question, Score, questions_for
from verifier.audit.snippet import snippet
from verifier.core.errors import CertificateError, UndecidedError
from verifier.core.exact import Array
from verifier.core.result import Expected, Result, Verdict
from verifier.core.time_limit import deadline_after, seconds_until

_LEAF_ROUNDING = 2.0**-50
_SUM_ROUNDING = 1e-9
# Of the time, for a proof that is not needed if the search finds a witness.
_PROOF_SHARE = 0.1
_DATA_ROWS_AMONG_SEEDS = 50


@dataclass(frozen=True)
class FeatureAudit:
    model: Model
    class_order: Sequence[int]
    cells: Sequence[Cells]
    feature: int
    direction: int
    data: Array | None
    path: Path | None
    rng: np.random.Generator

    def results(self, time_limit: float) -> Iterator[Result]:
        deadline = deadline_after(time_limit)
        questions = questions_for(self.model, self.class_order)
        first = questions[0]
        if self.model.ensemble is None:
            yield from (self._by_search(question, self.data, deadline) for question in questions)
        elif isinstance(first, Score) and self.model.outputs is Outputs.SEPARATE:
            yield self._exactly(first, deadline)
        else:
            decisions = self._decide(first, deadline_after(_PROOF_SHARE * time_limit))
            for question in questions:
                yield self._by_bound(question, decisions, deadline)

    def _blank(self, question: Question) -> Result:
        name = self.model.names[self.feature]
        rises = "rises"
        if categories := self.model.categories.get(self.feature):
            rises += f" through {', '.join(map(str, categories.values))}"
        never = "never falls" if self.direction > 0 else "never rises"
        values: dict[str, Any] = {
            "feature": name,
            "direction": "increasing" if self.direction > 0 else "decreasing",
            "question": question.name,
            "needs_proof": True,
        }
        if self.class_order:
            values["classes"] = [evidence.plain(self.model.classes[at]) for at in self.class_order]
        return Result(
            id=f"audit.{name}.class" if question.name == "class" else f"audit.{name}",
            statement=f"As {name} {rises} and the other features stay fixed, {question.subject} "
            f"{never}.",
            expected=Expected.HOLDS,
            method="search",
            verdict=Verdict.UNDECIDED,
            scope="",
            cases=0,
            seconds=0,
            values=values,
        )

    def _decide(self, question: Question, deadline: float) -> list[Decision]:
        assert self.model.ensemble is not None
        tick = partial(seconds_until, deadline)
        return [
            greatest_fall(
                self.model.ensemble, self.cells, self.feature, self.direction * signs, tick
            )
            for signs in question.sums()
        ]

    def _exactly(self, question: Score, deadline: float) -> Result:
        ensemble = self.model.ensemble
        assert ensemble is not None
        decisions = self._decide(question, deadline)
        sizes = [decision.fall.size if decision.fall else 0 for decision in decisions]
        output = sizes.index(max(sizes))
        fall = decisions[output].fall
        is_finished = all(decision.finished for decision in decisions)
        bound = float(max(decision.bound for decision in decisions))
        total = "sum" if ensemble.scale == 1 else "weighted sum"
        scope = (
            f"the exact {total} of the leaves of {len(ensemble.roots):,} trees, "
            f"{question.subject}, on every input of the domain"
        )
        result = replace(
            self._blank(question), method="exact", scope=scope, cases=decisions[0].thresholds
        )
        if fall is None and is_finished:
            return replace(result, verdict=Verdict.PROVED)
        if fall is None:
            scope = f"not settled in time; no fall is over {bound:.3g}. The aim was: {scope}"
            return replace(result, scope=scope)
        rows = evidence.witness_rows(self.cells, self.feature, fall)
        before, after = (ensemble.exact_scores(row)[output] for row in rows.tolist())
        if self.direction * question.sign * (before - after) != fall.size:
            raise CertificateError("the two rows do not show the fall that the search found")
        facts: dict[str, Any] = {"largest_step": float(fall.size)}
        if not is_finished:
            facts["largest_step_is_at_most"] = bound
        if len(decisions) > 1:
            facts["output"] = output
        facts |= evidence.region(self.cells, self.feature, fall, self.data)
        signs = self.direction * question.sums()[output]
        facts["trees_at_fault"] = evidence.trees_at_fault(ensemble, rows, signs)
        refuted = self._refuted(result, replace(question, output=output), rows, facts)
        leaves = ensemble.value[ensemble.leaves(rows)[0]] * ensemble.weights * signs
        noise = _LEAF_ROUNDING * float(ensemble.scale) * abs(leaves).sum()
        if fall.size <= noise and not refuted.values.get("predict_shows_it"):
            why = (
                f"the only fall found, of {float(fall.size):.3g}, lies within the leaves' rounding"
            )
            return replace(result, scope=f"not settled, because {why}. The aim was: {scope}")
        return refuted

    def _by_bound(
        self, question: Question, decisions: Sequence[Decision], deadline: float
    ) -> Result:
        """Monotone sums are enough for a proof. Where one falls, a witness is likeliest."""
        if decisions and all(decision.finished and not decision.fall for decision in decisions):
            why = "each exact raw score's lead over the class before it is monotone"
            if isinstance(question, Score):
                why = "each exact raw score is monotone, and sorting them keeps that"
            return replace(
                self._blank(question),
                method="exact",
                verdict=Verdict.PROVED,
                scope=f"every input of the domain: {why}",
                cases=decisions[0].thresholds,
            )
        falls = [decision.fall for decision in decisions if decision.fall]
        seeds = [evidence.witness_rows(self.cells, self.feature, fall) for fall in falls]
        if self.data is not None:
            seeds.append(self.data[:_DATA_ROWS_AMONG_SEEDS] if seeds else self.data)
        return self._by_search(question, np.vstack(seeds) if seeds else None, deadline)

    def _by_search(self, question: Question, seeds: Array | None, deadline: float) -> Result:
        model, result = self.model, self._blank(question)
        is_modelled = model.ensemble is not None
        why = "no rigorous bound was found"
        if not is_modelled:
            why = f"the model is not modelled: {model.not_modelled}"
        if not is_modelled and not model.can_predict:
            needs = f"a search needs a release of {model.library} that loads it"
            return replace(result, scope=f"nothing shown, because {why}, and {needs}")
        try:
            found = probe(
                lambda rows: self.direction * question.measure(rows),
                _SUM_ROUNDING if is_modelled else FLOAT32_ROUNDING,
                self.cells,
                self.feature,
                seeds,
                self.rng,
                partial(seconds_until, deadline),
            )
        except UndecidedError as error:
            return replace(result, scope=f"nothing shown, because {error}")
        pairs = f"{found.pairs:,} pairs of rows"
        result = replace(result, scope=f"{pairs}; a search only, as {why}", cases=found.pairs)
        if found.rows is None:
            return replace(result, verdict=Verdict.SAMPLED if found.pairs else Verdict.UNDECIDED)
        if is_modelled and not question.falls_exactly(found.rows, self.direction):
            return replace(result, scope="a fall seen in floats was not confirmed exactly")
        facts: dict[str, Any] = {"step_found": found.size}
        if isinstance(question, Score):
            changes = self.direction * np.diff(question.measure(found.rows), axis=0)[0]
            question = replace(question, output=int(np.nanargmin(changes)))
            if len(changes) > 1:
                facts["output"] = question.output
        result = replace(result, scope=f"one witness, from {pairs}")
        return self._refuted(result, question, found.rows, facts)

    def _refuted(
        self, result: Result, question: Question, rows: Array, facts: dict[str, Any]
    ) -> Result:
        model = self.model
        values = result.values | facts
        if model.can_predict:
            replayed = question.by_library(rows)
            values["predict_gives"] = question.shown(replayed)
            values["predict_shows_it"] = bool(
                (self.direction * np.diff(replayed, axis=0) < 0).any()
            )
        values["notes"] = list(model.causes)
        values["snippet"] = snippet(question, self.path, rows)
        values |= evidence.drawn_slice(question, self.cells[self.feature], self.feature, rows)
        witness = evidence.write_witness(model, rows)
        return replace(result, verdict=Verdict.REFUTED, witness=witness, values=values)
