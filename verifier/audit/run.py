"""`verifier.audit_model`."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from verifier.audit import evidence, inputs
from verifier.audit.data import Data
from verifier.audit.domain import all_cells
from verifier.audit.feature import FeatureAudit
from verifier.audit.import_check import check_import
from verifier.audit.readers import read_file, read_object
from verifier.audit.readers.options import ModelOptions
from verifier.core.errors import InputError
from verifier.core.exact import whole
from verifier.core.names import in_words
from verifier.core.result import Result, Results, Verdict
from verifier.core.time_limit import deadline_after
from verifier.files.grid import ReadOptions


class Audit:
    """A model that has been read and compared with its library, and what is asked of it."""

    def __init__(
        self,
        source: Any,
        options: ModelOptions,
        increasing: Any,
        decreasing: Any,
        seed: int,
    ) -> None:
        self._rng = np.random.default_rng(whole(seed, "the seed", 0))
        self._path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._data = options.data
        model = read_file(self._path, options) if self._path else read_object(source, options)
        self.directions, self._class_order = inputs.read_aims(
            model, increasing, decreasing, options.classes
        )
        self._domains = inputs.read_domains(model, options.domains)
        self._rows = None if self._data is None else self._data.rows(model)
        self._model, self._import_check = check_import(model, self._rng)
        self._cells = all_cells(self._model, self._domains)

    def results(self, time_limit: float) -> Iterator[Result]:
        """`time_limit` is for each feature."""
        record = self._record()
        for feature, direction in self.directions.items():
            audit = FeatureAudit(
                model=self._model,
                class_order=self._class_order,
                cells=self._cells,
                feature=feature,
                direction=direction,
                data=self._rows,
                path=self._path,
                rng=self._rng,
            )
            started = time.perf_counter()
            for result in audit.results(time_limit):
                yield replace(
                    self._doubted(result),
                    seconds=round(time.perf_counter() - started, 3),
                    values=result.values | record,
                )
                started = time.perf_counter()

    def _doubted(self, result: Result) -> Result:
        """With what the reader had to take for granted."""
        model = self._model
        ranged = [at for at, domain in self._domains.items() if not domain.is_whole_line]
        doubtful = [model.names[at] for at in ranged if at in model.guessed_categories]
        if doubtful and result.verdict is Verdict.PROVED:
            scope = (
                "nothing shown, because the model does not say which features have its "
                f"categories, and the range of {in_words(doubtful)} depends on that; give data"
            )
            return replace(result, verdict=Verdict.UNDECIDED, scope=scope)
        return replace(result, scope=". ".join([result.scope, *model.assumptions]))

    def _record(self) -> dict[str, Any]:
        """What every result says of the model, the domain and the data."""
        model = self._model
        version = getattr(sys.modules.get(model.library), "__version__", "")
        refusing = set() if len(model.never_missing) == len(model.names) else model.never_missing
        special = sorted({*self._domains, *model.categories, *refusing})
        domain = [f"{model.names[at]}: {self._cells[at]}" for at in special]
        for at in sorted(set(range(len(model.names))).difference(special))[:1]:
            missing = ", or missing" if self._cells[at].takes_missing else ""
            others = "others" if special else "all features"
            domain.append(f"{others}: numbers up to {model.largest_input:g} in size{missing}")
        record = {
            "library": f"{model.library} {version}".strip(),
            "import_check": self._import_check,
            "domain": domain,
            **model.reading,
            **(self._data.remarks() if self._data else {}),
        }
        if model.categories:
            record["categories"] = evidence.write_categories(model)
        if self._path:
            record |= {"model_file": str(self._path), "sha256": evidence.file_hash(self._path)}
        return record


def audit_model(
    model: Any,
    increasing: Any = None,
    decreasing: Any = None,
    *,
    data: Any = None,
    domain: Mapping[Any, Any] | None = None,
    classes: Any = None,
    missing: float | None = None,
    trees: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    seed: int = 0,
    time_limit: float = 30,
) -> Results:
    """Prove or refute that a model, or a model file, is monotone in each named feature; by default
    in those that it stores constraints for. `time_limit` is in seconds for each feature."""
    deadline_after(time_limit)
    if not isinstance(domain, Mapping | None):
        raise InputError("the domain maps features to ranges")
    rows = None if data is None else Data(data, ReadOptions(sheet, encoding, delimiter, header))
    options = ModelOptions(
        data=rows,
        domains=list((domain or {}).items()),
        classes=classes,
        missing=missing,
        trees=trees,
    )
    audit = Audit(model, options, increasing, decreasing, seed)
    return Results(audit.results(time_limit))


def assert_monotone(
    model: Any, increasing: Any = None, decreasing: Any = None, **options: Any
) -> None:
    """For a test: raise `AssertionError`, with the witness, unless every feature is proved."""
    __tracebackhide__ = True
    audit_model(model, increasing, decreasing, **options).assert_passed()
