"""One repair: from a model to new leaves, to the new model, and to the audit of that."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from verifier.audit.data import Data
from verifier.audit.evidence import AuditEvidence
from verifier.audit.ids import REPAIR_ID
from verifier.audit.opening import Audit, HeldFile, Request
from verifier.audit.parts import EXACT
from verifier.audit.record import problem_values
from verifier.audit.repair.comparison import Comparison
from verifier.audit.repair.evidence import RepairEvidence, RepairValues
from verifier.audit.repair.planning import Falls, find_falls, new_leaves, require_repairable
from verifier.audit.repair.target import Target
from verifier.audit.writers import WRITERS
from verifier.audit.writers.formats import FileWriter, NewLeaves, Writer
from verifier.core.errors import CertificateError, InputError, UndecidedError
from verifier.files.text import read_bytes
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result, Results
from verifier.results.verdicts import Verdict

# Of a feature's time, for finding out whether the original falls in it.
_FIRST_AUDIT_SHARE = 0.5


@dataclass(frozen=True)
class Repair:
    """A model that is proved monotone. It is true only if all its results are as expected."""

    # The audit of the new model, and last `audit.repair`, which says what changed.
    results: Results
    # A `HeldFile`, or a live model.
    _source: object
    _library: str

    def __bool__(self) -> bool:
        return bool(self.results)

    @cached_property
    def model(self) -> object:
        """A new object of the original's class; for a file, what its library loads it as."""
        if not isinstance(self._source, HeldFile):
            return self._source
        if find_spec(self._library) is None:
            raise InputError(f"{self._library} is not installed; pass output= to write a file")
        return _file_writer(self._library).load(self._source.file)


def _writer(library: str) -> Writer:
    if library not in WRITERS:
        raise InputError(f"a model of {library} cannot be written, so it cannot be repaired")
    return WRITERS[library]


def _file_writer(library: str) -> FileWriter:
    files = _writer(library).files
    assert files is not None
    return files


@dataclass(frozen=True)
class RepairJob:
    """A model that has been read, and that a repair can mend."""

    audit: Audit
    # A `HeldFile`, or a live model.
    source: object
    target: Target | None

    @classmethod
    def open(cls, model: object, request: Request, target: Target | None) -> Self:
        if isinstance(model, str | os.PathLike):
            # It is read once, so that the file that is rewritten is the one that was audited.
            model = HeldFile(Path(model), read_bytes(Path(model)))
        elif target is not None:
            raise InputError("output= is for a model file; save `.model` with its own library")
        audit = Audit.open(model, request)
        require_repairable(audit.problem, audit.directions)
        _writer(audit.problem.model.library)
        if target is not None and isinstance(model, HeldFile):
            suffix = _file_writer(audit.problem.model.library).suffix(model.file)
            target.check_suffix(model.path, suffix)
        return cls(audit, model, target)

    def run(self, time_limit: float) -> tuple[Repair, dict[Path, bytes]]:
        """With the files to write. Raises `UndecidedError` if the time runs out."""
        builder = ResultBuilder(REPAIR_ID, statement="")
        audit = self.audit
        falls = find_falls(audit.problem, audit.directions, _FIRST_AUDIT_SHARE * time_limit)
        repaired = self._with_leaves(new_leaves(audit.problem, audit.directions, falls))
        files = {}
        if self.target is not None and isinstance(repaired, HeldFile):
            self.target.check_content(repaired.saved)
            files[self.target.path] = repaired.saved

        again = audit.of_another(repaired)
        results = list(again.results(time_limit, other_ids=[REPAIR_ID]))
        _require_proved(results)
        comparison = Comparison(audit.problem, again.problem)
        changes = replace(builder, statement=comparison.statement).result(
            RepairEvidence(_values(comparison, falls, audit.request.options.data)),
            method=EXACT,
            verdict=Verdict.PROVED,
            scope=comparison.scope,
            cases=comparison.leaves,
        )
        return Repair(Results([*results, changes]), repaired, audit.problem.model.library), files

    def _with_leaves(self, leaves: NewLeaves) -> object:
        source = self.source
        library = self.audit.problem.model.library
        if not isinstance(source, HeldFile):
            return _writer(library).copy(source, leaves)
        saved = _file_writer(library).rewrite(source.file, leaves) if leaves else source.saved
        if self.target is None:
            return HeldFile(source.path, saved, is_at_path=False)
        return HeldFile(self.target.path, saved)


def _require_proved(results: list[Result]) -> None:
    """No model is handed over without a proof for each feature."""
    for result in results:
        if not isinstance(result.evidence, AuditEvidence) or result.verdict is Verdict.PROVED:
            continue
        if result.verdict is Verdict.REFUTED:
            raise CertificateError(f"the repaired model is refuted in {result.id}")
        raise UndecidedError(f"the repaired model was not proved in {result.id}: {result.scope}")


def _values(comparison: Comparison, falls: Falls, data: Data | None) -> RepairValues:
    original = comparison.original
    values = RepairValues(
        question="repair",
        original_file=None if original.file is None else str(original.file.path),
        original_sha256=None if original.file is None else original.file.sha256,
        refitted_for=[original.model.names[at] for at in falls.features],
        leaves=comparison.leaves,
        leaves_changed=comparison.leaves_changed,
        trees_changed=comparison.trees_changed,
        change_is_at_most=comparison.bound,
        **msgspec.structs.asdict(problem_values(comparison.repaired, data)),
    )
    if data is None:
        return values
    changes = comparison.changes_at(data.rows(comparison.repaired.model))
    return msgspec.structs.replace(
        values,
        rows_in_data=len(changes),
        rows_changed=int(np.count_nonzero(changes)),
        largest_change=float(changes.max()),
        mean_change=float(changes.mean()),
        root_mean_square_change=float(np.sqrt(np.square(changes).mean())),
    )
