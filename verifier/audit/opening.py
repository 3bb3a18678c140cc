"""Opening a model, and reading what its user asks of it."""

import hashlib
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from verifier.audit import inputs
from verifier.audit.domain import all_cells
from verifier.audit.feature import Setting, audit_feature
from verifier.audit.ids import ORDER_ID, PROBABILITIES_ID, id_beside
from verifier.audit.import_check import check_import
from verifier.audit.model import Chances, Model
from verifier.audit.outputs.ladder import Ladder, ladders_of
from verifier.audit.outputs.order import audit_order
from verifier.audit.outputs.probabilities import audit_probabilities
from verifier.audit.problem import HashedFile, Problem
from verifier.audit.readers import read_content, read_file, read_object
from verifier.audit.readers.formats import ModelFile
from verifier.audit.readers.options import ModelOptions
from verifier.core.exact import whole
from verifier.core.time_limit import within
from verifier.results.result import Result


@dataclass(frozen=True)
class Request:
    """What a user asks of a model."""

    options: ModelOptions
    increasing: object
    decreasing: object
    seed: int
    cutoff: float | None = None


@dataclass(frozen=True)
class HeldFile:
    """A model file in memory."""

    path: Path
    saved: bytes
    # Whether the path holds these bytes, or will. If not, it only names the model in messages.
    is_at_path: bool = True

    @property
    def file(self) -> ModelFile:
        return ModelFile.of(self.path, self.saved)


def _read(source: object, options: ModelOptions) -> tuple[Model, HashedFile | None]:
    if isinstance(source, str | os.PathLike):
        return read_file(Path(source), options), HashedFile.at(Path(source))
    if isinstance(source, HeldFile):
        hashed = HashedFile(source.path, hashlib.sha256(source.saved).hexdigest())
        return read_content(source.file, options), hashed if source.is_at_path else None
    return read_object(source, options), None


@dataclass(frozen=True)
class Audit:
    """A model that has been read and compared with its library, and what is asked of it."""

    request: Request
    problem: Problem
    # Of each feature to audit: 1 or -1.
    directions: dict[int, int]
    # The orders that the outputs may have, if that is asked.
    ladders: list[Ladder]
    rng: np.random.Generator

    @classmethod
    def open(cls, source: object, request: Request) -> Self:
        """`source` is a path, a `HeldFile` or a live model."""
        options = request.options
        rng = np.random.default_rng(whole(request.seed, "the seed", 0))
        model, file = _read(source, options)
        directions, class_order = inputs.read_aims(
            model,
            request.increasing,
            request.decreasing,
            options.classes,
            needs_features=not options.ordered_outputs,
        )
        domains = inputs.read_domains(model, options.domains)
        # Bad data are refused before any work.
        data_rows = None if options.data is None else options.data.rows(model)
        model, import_check = check_import(model, rng)
        problem = Problem(
            model=model,
            file=file,
            import_check=import_check,
            class_order=class_order,
            domains=domains,
            cells=all_cells(model, domains),
        )
        inputs.check_cutoff(request.cutoff, problem, has_data=data_rows is not None)
        # With its own generator, so that the features' searches draw the same rows either way.
        ladders = ladders_of(problem, data_rows, *rng.spawn(1)) if options.ordered_outputs else []
        return cls(request, problem, directions, ladders, rng)

    def of_another(self, source: object) -> Self:
        """The same audit of a model that has the same features and classes."""
        model = self.problem.model
        options = replace(
            self.request.options,
            domains=[(model.names[at], domain) for at, domain in self.problem.domains.items()],
            classes=[model.classes[at] for at in self.problem.class_order] or None,
        )
        signs = [self.directions.get(at, 0) for at in range(len(model.names))]
        request = replace(
            self.request,
            options=options,
            increasing=[sign > 0 for sign in signs],
            decreasing=[sign < 0 for sign in signs],
        )
        return self.open(source, request)

    @property
    def asks_order(self) -> bool:
        return bool(self.ladders)

    @property
    def _chances(self) -> Chances | None:
        model = self.problem.model
        return model.chances if model.can_predict else None

    @property
    def parts(self) -> int:
        """How many times the time limit applies."""
        return len(self.directions) + self.asks_order + (self._chances is not None)

    def results(self, time_limit: float, other_ids: Collection[str] = ()) -> Iterator[Result]:
        """`time_limit` is for each part. `other_ids` are those of results that will follow."""
        data = self.request.options.data
        setting = Setting(data, self.request.cutoff, self.rng)
        taken = set(other_ids)
        if self.asks_order:
            taken.add(ORDER_ID)
        if self._chances is not None:
            taken.add(PROBABILITIES_ID)
        for feature, direction in self.directions.items():
            aims = self.problem.aims(feature, direction)
            for result in audit_feature(aims, setting, time_limit):
                yield Result.of(replace(result, id=id_beside(result.id, taken)), result.evidence)
        if self.asks_order:
            with within(time_limit):
                order = audit_order(self.ladders, data, self.rng)
            yield order
        if self._chances is not None:
            with within(time_limit):
                fault = audit_probabilities(self.problem, self._chances, data, self.rng)
            if fault is not None:
                yield fault
