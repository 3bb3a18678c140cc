"""`verifier.audit_model`, `verifier.assert_monotone` and `verifier.repair_model`."""

import os
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import TypedDict, Unpack

from verifier.audit.data import Data
from verifier.audit.opening import Audit, Request
from verifier.audit.readers.options import ModelOptions
from verifier.audit.repair.job import Repair, RepairJob
from verifier.audit.repair.target import Target
from verifier.core.errors import InputError, UndecidedError
from verifier.core.exact import shown
from verifier.core.time_limit import deadline_after, within
from verifier.files.grid import ReadOptions
from verifier.files.output import write_files
from verifier.results.result import Results

# A name or a position.
_DEFAULT_SECONDS = 30


class _Reading(TypedDict, total=False):
    """The keywords that say how a model and its data are read, and what else is asked."""

    ordered_outputs: bool
    cutoff: float | None
    classes: Iterable[Hashable] | None
    missing: float | None
    trees: str | None
    sheet: str | None
    encoding: str | None
    delimiter: str | None
    header: bool | None
    seed: int


class _Options(_Reading, total=False):
    """The keywords of `audit_model`, but for the domain."""

    data: object
    time_limit: float


def _request[Feature: Hashable](
    increasing: object,
    decreasing: object,
    data: object,
    domain: Mapping[Feature, object] | None,
    *,
    ordered_outputs: bool = False,
    cutoff: float | None = None,
    classes: Iterable[Hashable] | None = None,
    missing: float | None = None,
    trees: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    seed: int = 0,
) -> Request:
    if not isinstance(domain, Mapping | None):
        raise InputError("the domain maps features to ranges")
    if ordered_outputs not in (True, False):
        raise InputError(f"ordered_outputs is True or False, not {shown(ordered_outputs)}")
    reading = ReadOptions(sheet, encoding, delimiter, header)
    options = ModelOptions(
        data=None if data is None else Data(data, reading),
        domains=[] if domain is None else list(domain.items()),
        classes=classes,
        missing=missing,
        trees=trees,
        ordered_outputs=bool(ordered_outputs),
    )
    return Request(options, increasing, decreasing, seed, cutoff)


def audit_model[Feature: Hashable](
    model: object,
    increasing: object = None,
    decreasing: object = None,
    *,
    data: object = None,
    domain: Mapping[Feature, object] | None = None,
    ordered_outputs: bool = False,
    cutoff: float | None = None,
    classes: Iterable[Hashable] | None = None,
    missing: float | None = None,
    trees: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    seed: int = 0,
    time_limit: float = _DEFAULT_SECONDS,
) -> Results:
    """Prove or refute that a model, or a model file, is monotone in each named feature; by default
    in those that it stores constraints for. With `ordered_outputs`, also that its quantiles or
    cumulative probabilities never cross. With `data`, it counts the rows that are harmed, and those
    whose decision at `cutoff` flips. `time_limit` is in seconds for each feature."""
    deadline_after(time_limit)  # which refuses a bad limit before the model is read
    request = _request(
        increasing,
        decreasing,
        data,
        domain,
        ordered_outputs=ordered_outputs,
        cutoff=cutoff,
        classes=classes,
        missing=missing,
        trees=trees,
        sheet=sheet,
        encoding=encoding,
        delimiter=delimiter,
        header=header,
        seed=seed,
    )
    return Results(Audit.open(model, request).results(time_limit))


def assert_monotone[Feature: Hashable](
    model: object,
    increasing: object = None,
    decreasing: object = None,
    *,
    domain: Mapping[Feature, object] | None = None,
    **options: Unpack[_Options],
) -> None:
    """For a test: raise `AssertionError`, with the witness, unless every feature is proved."""
    __tracebackhide__ = True
    audit_model(model, increasing, decreasing, domain=domain, **options).assert_passed()


def repair_model[Feature: Hashable](
    model: object,
    increasing: object = None,
    decreasing: object = None,
    data: object = None,
    *,
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
    domain: Mapping[Feature, object] | None = None,
    time_limit: float = _DEFAULT_SECONDS,
    **options: Unpack[_Reading],
) -> Repair:
    """Refit the leaves of a tree model so that it is proved monotone; the original stays as it is.

    The answer has the new `.model`, and the `.results` of its audit. A model file's repair is also
    written to `output`, if that is given. The other keywords are those of `audit_model`. Raises
    `TimeoutError` if no repair is proved in time.
    """
    deadline_after(time_limit)  # which refuses a bad limit before the model is read
    request = _request(increasing, decreasing, data, domain, **options)
    target = None
    if output is not None:
        inputs = [Path(given) for given in (model, data) if isinstance(given, str | os.PathLike)]
        target = Target(Path(output), inputs, force)
        target.check_place()
    job = RepairJob.open(model, request, target)
    try:
        with within(job.audit.parts * time_limit):
            repair, files = job.run(time_limit)
    except UndecidedError as error:
        raise TimeoutError(f"no model was repaired, because {error}") from None
    write_files(files)
    return repair
