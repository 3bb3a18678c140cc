"""`verifier.audit_model`."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from verifier.audit import evidence, inputs
from verifier.audit.decision import greatest_fall
from verifier.audit.domain import Cells, all_cells
from verifier.audit.ensemble import Ensemble, Model
from verifier.audit.probing import probe
from verifier.audit.readers import read_file, read_object
from verifier.core.errors import CertificateError, InputError, UndecidedError
from verifier.core.exact import Array, whole
from verifier.core.result import Expected, Result, Results, Verdict
from verifier.engines.settings import deadline_after, seconds_until

SUBJECTS = {
    "score": "the raw score",
    "tails": "P(y ≥ k), for any k,",
    "class": "the predicted class",
}
_CHECKED_CELLS = 400_000
# Several libraries add their trees up in float32.
_ROUNDING = 1e-5


def statement(question: str, name: str, direction: int) -> str:
    never = "never falls" if direction > 0 else "never rises"
    return f"As {name} rises and the other features stay fixed, {SUBJECTS[question]} {never}."


def _check_import(model: Model, rng: np.random.Generator) -> tuple[Model, str]:
    """Compare our reading with the library's `predict`; a model that differs is only probed."""
    if model.ensemble is None:
        return model, f"not modelled: {model.not_modelled}"
    if model.predict is None:
        return model, f"NOT compared with predict, since {model.library} is not installed"
    ensemble, cells = model.ensemble, all_cells(model, {})
    size = int(np.clip(_CHECKED_CELLS // len(ensemble.roots), 200, 2_000))
    rows = np.column_stack([own.candidates(rng, size) for own in cells])
    ours, theirs = ensemble.scores(rows), model.predict(rows)
    gaps = (
        theirs
        - ours
        - (np.median(theirs - ours, axis=0) if model.kind == "separate" else model.intercepts)
    )
    if abs(gaps).max() <= (_ROUNDING if model.is_float32 else 1e-11) * max(
        abs(theirs).max(), abs(ours).max()
    ):
        return model, f"agrees with predict on {size:,} rows on and beside thresholds"
    why = f"our reading of it differs from predict by {abs(gaps).max():.3g}"
    return replace(model, ensemble=None, outline=ensemble, not_modelled=why), f"failed: {why}"


@dataclass(frozen=True)
class _Audit:
    """One feature of one model."""

    model: Model
    cells: Sequence[Cells]
    feature: int
    direction: int
    data: Array | None
    path: Path | None
    rng: np.random.Generator
    time_limit: float

    def _blank(self, question: str) -> Result:
        name = self.model.names[self.feature]
        values = {
            "feature": name,
            "direction": "increasing" if self.direction > 0 else "decreasing",
            "question": question,
            "needs_proof": True,
        }
        result_id = f"audit.{name}{'.class' * (question == 'class')}"
        return Result(
            result_id,
            statement(question, name, self.direction),
            Expected.HOLDS,
            "search",
            Verdict.UNDECIDED,
            "",
            0,
            0,
            values=values,
        )

    def _scores(self, rows: Array) -> Array:
        model = self.model
        if model.ensemble is not None:
            return np.asarray(model.ensemble.scores(rows) + (model.intercepts or 0))[
                :, : model.audited_outputs
            ]
        assert model.predict is not None
        return model.predict(rows)[:, : model.audited_outputs]

    def _violation(
        self, result: Result, rows: Array, view: Callable[[Array], Array], **facts: Any
    ) -> Result:
        model, question = self.model, result.values["question"]
        if model.predict is not None:
            replayed = view(model.predict(rows)[:, : model.audited_outputs])
            facts["predict_gives"] = (
                replayed.ravel().tolist() if replayed.shape[1] == 1 else replayed.tolist()
            )
            facts["predict_shows_it"] = bool((self.direction * np.diff(replayed, axis=0) < 0).any())
        quantity = SUBJECTS[question].removeprefix("the ").partition(",")[0]
        drawn = evidence.drawn_slice(
            lambda line: view(self._scores(line)),
            self.cells[self.feature],
            self.feature,
            rows,
            quantity,
        )
        more = {
            "notes": list(model.causes),
            "snippet": evidence.snippet(model, self.path, rows),
            **drawn,
        }
        return replace(
            result,
            verdict=Verdict.REFUTED,
            witness=evidence.write_witness(model, rows),
            values=result.values | facts | more,
        )

    def exactly(self, ensemble: Ensemble, tick: Callable[[], object]) -> Result:
        outputs = range(int(ensemble.outputs.max()) + 1)[: self.model.audited_outputs]
        signs = [self.direction * (ensemble.outputs == output) for output in outputs]
        decisions = [greatest_fall(ensemble, self.cells, self.feature, own, tick) for own in signs]
        output = max(outputs, key=lambda at: fall.size if (fall := decisions[at].fall) else 0)
        fall, finished = decisions[output].fall, all(decision.finished for decision in decisions)
        scope = (
            f"the exact sum of the leaves of {len(ensemble.roots):,} trees, the raw score, "
            "on every input of the domain"
        )
        result = replace(
            self._blank("score"), method="exact", scope=scope, cases=decisions[0].thresholds
        )
        bound = float(max(decision.bound for decision in decisions))
        if fall is None:
            open_scope = f"not settled in time; no fall is over {bound:.3g}. The aim was: {scope}"
            return (
                replace(result, verdict=Verdict.PROVED)
                if finished
                else replace(result, scope=open_scope)
            )
        rows = evidence.witness_rows(self.cells, self.feature, fall)
        before, after = (ensemble.exact_scores(row)[output] for row in rows.tolist())
        if self.direction * (before - after) != fall.size:
            raise CertificateError("the two rows do not show the fall that the search found")
        facts = {"largest_step": float(fall.size)} | (
            {} if finished else {"largest_step_is_at_most": bound}
        )
        where = evidence.region(self.cells, self.feature, fall, self.data)
        at_fault = evidence.trees_at_fault(ensemble, rows, signs[output])
        which = {"output": output} if len(outputs) > 1 else {}
        return self._violation(
            result,
            rows,
            lambda scores: scores[:, [output]],
            **facts,
            **which,
            **where,
            trees_at_fault=at_fault,
        )

    def by_probing(
        self,
        question: str,
        view: Callable[[Array], Array],
        seeds: Array | None,
        tick: Callable[[], object],
    ) -> Result:
        result, model = self._blank(question), self.model
        tolerance = _ROUNDING if model.ensemble is None else 1e-9
        try:
            found = probe(
                lambda rows: self.direction * view(self._scores(rows)),
                tolerance,
                self.cells,
                self.feature,
                seeds,
                self.rng,
                tick,
            )
        except UndecidedError as error:
            return replace(result, scope=f"nothing shown, because {error}")
        why = (
            f"the model is not modelled: {model.not_modelled}"
            if model.ensemble is None
            else "no rigorous bound was found"
        )
        result = replace(
            result,
            scope=f"{found.pairs:,} pairs of rows; a search only, as {why}",
            cases=found.pairs,
        )
        if found.rows is None:
            return replace(result, verdict=Verdict.SAMPLED if found.pairs else Verdict.UNDECIDED)
        if model.ensemble is not None:
            from verifier.audit.ordinal import falls_exactly

            if not falls_exactly(model, question, found.rows, self.direction):
                return replace(result, scope="a fall seen in floats was not confirmed exactly")
        return self._violation(
            replace(result, scope=f"one witness, from {found.pairs:,} pairs of rows"),
            found.rows,
            view,
            step_found=found.size,
        )

    def as_ordinal(self, tick: Callable[[], object]) -> Iterator[Result]:
        """If each score's lead over the one before it is monotone, so are the tails and the class.
        Where a lead falls is the likeliest place for them to fall too."""
        from verifier.audit import ordinal

        ensemble, seeds, is_proved = self.model.ensemble, self.data, False
        if ensemble is not None and self.model.kind == "softmax":
            leads = [
                self.direction * ((ensemble.outputs == k) * 1 - (ensemble.outputs == k - 1))
                for k in range(1, len(self.model.intercepts))
            ]
            brief = partial(seconds_until, deadline_after(self.time_limit / 10))
            decisions = [
                greatest_fall(ensemble, self.cells, self.feature, signs, brief) for signs in leads
            ]
            is_proved = all(decision.finished and not decision.fall for decision in decisions)
            falls = [
                evidence.witness_rows(self.cells, self.feature, d.fall) for d in decisions if d.fall
            ]
            seeds = (
                np.vstack([*falls, *([] if seeds is None else [seeds[:50]])]) if falls else seeds
            )
        for question, view in (("tails", ordinal.tail_chances), ("class", ordinal.predicted_class)):
            if is_proved:
                scope = (
                    "every input of the domain: each exact raw score's lead over the class "
                    "before it is monotone"
                )
                yield replace(
                    self._blank(question),
                    method="exact",
                    verdict=Verdict.PROVED,
                    scope=scope,
                    cases=decisions[0].thresholds,
                )
            else:
                yield self.by_probing(question, partial(view, self.model), seeds, tick)

    def results(self) -> Iterator[Result]:
        tick = partial(seconds_until, deadline_after(self.time_limit))
        if self.model.kind != "separate":
            yield from self.as_ordinal(tick)
        elif self.model.ensemble is None:
            yield self.by_probing("score", np.asarray, self.data, tick)
        else:
            yield self.exactly(self.model.ensemble, tick)


def audit_model(
    model: Any,
    increasing: Any = None,
    decreasing: Any = None,
    *,
    data: Any = None,
    domain: Mapping[Any, Any] | None = None,
    sheet: str | None = None,
    seed: int = 0,
    time_limit: float = 30,
) -> Results:
    """Prove or refute that a model, or a model file, is monotone in each named feature; by default
    in those that it stores constraints for. `time_limit` is in seconds for each feature."""
    deadline_after(time_limit)
    path = Path(model) if isinstance(model, str | os.PathLike) else None
    read, rng = (
        read_file(path) if path else read_object(model, data),
        np.random.default_rng(whole(seed, "the seed", 0)),
    )
    directions, domains = (
        inputs.read_directions(read, increasing, decreasing),
        inputs.read_domains(read, domain),
    )
    rows = inputs.read_rows(read, data, sheet)
    read, import_check = _check_import(read, rng)
    if read.ensemble is None and read.predict is None:
        raise InputError(
            f"this model is not modelled ({read.not_modelled}); a search needs "
            f"{read.library} installed"
        )
    cells = all_cells(read, domains)
    version = getattr(sys.modules.get(read.library), "__version__", "")
    common = {
        "library": f"{read.library} {version}".strip(),
        "import_check": import_check,
        "domain": [f"{read.names[at]}: {own}" for at, own in domains.items()]
        + [
            f"{'others' if domains else 'all features'}: finite "
            f"numbers{', or missing' * read.takes_missing}"
        ],
        **({"model_file": str(path), "sha256": evidence.file_hash(path)} if path else {}),
    }
    results = []
    for feature, direction in directions.items():
        started = time.perf_counter()
        for result in _Audit(
            read, cells, feature, direction, rows, path, rng, time_limit
        ).results():
            results.append(
                replace(
                    result,
                    seconds=round(time.perf_counter() - started, 3),
                    values=result.values | common,
                )
            )
            started = time.perf_counter()
    return Results(results)


def assert_monotone(
    model: Any, increasing: Any = None, decreasing: Any = None, **options: Any
) -> None:
    """For a test: raise `AssertionError`, with the witness, unless every feature is proved."""
    __tracebackhide__ = True
    audit_model(model, increasing, decreasing, **options).assert_passed()
