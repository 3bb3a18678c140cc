"""The problem of a stored result, built again from its model file."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from verifier.audit import wording
from verifier.audit.domain import all_cells
from verifier.audit.import_check import check_import, was_modelled
from verifier.audit.model import Model, Reading
from verifier.audit.parts import ProblemValues
from verifier.audit.problem import HashedFile, Problem
from verifier.audit.readers import UnusedOptionError, read_file
from verifier.audit.readers.options import ModelOptions
from verifier.audit.record import problem_values, read_domain
from verifier.core.errors import InputError, UndecidedError, require
from verifier.core.exact import shown
from verifier.core.names import rising_order
from verifier.core.time_limit import NEVER, current_deadline, within
from verifier.results.evidence import Support
from verifier.results.typed import confirm_values

# For each result, unless the recheck has a time limit of its own.
_RECHECK_SECONDS = 120
# How the first release said that no feature was restricted.
_FIRST_WHOLE_DOMAIN = ["all features: finite numbers, or missing"]
_STORED_READING = (
    "Take the stored word on which features have categories; only data can confirm it."
)
_NAMING_CATEGORIES = {"categories", "domain", "domains", "region", "snippet", "curves"}


@dataclass(frozen=True)
class Reopened[Stored: ProblemValues]:
    problem: Problem
    stored: Stored
    # The names of the stored values that have been found right.
    confirmed: set[str] = field(default_factory=set)

    @cached_property
    def derived(self) -> ProblemValues:
        """What an audit records of the problem on this machine."""
        return problem_values(self.problem)

    @property
    def is_earlier_release(self) -> bool:
        return self.stored.domains is None

    @property
    def has_stored_domain(self) -> bool:
        """If not, `problem` has the whole domain, and the result names a part of it in words."""
        if not self.is_earlier_release:
            return True
        return self.stored.domain in (self.derived.domain, _FIRST_WHOLE_DOMAIN)

    def demand(self, **derived: object) -> None:
        self.confirmed.update(confirm_values(self.stored, **derived))

    def compare(self, name: str, is_right: bool, *, may_differ: bool) -> None:
        """If an honest result may differ, a value that does is left unchecked, and not rejected."""
        if getattr(self.stored, name) is None:
            return
        require(is_right or may_differ, f"the result misstates {name}")
        if is_right:
            self.confirmed.add(name)

    def support(self, statement: str, scope: str, cases: int | None = None) -> Support:
        model = self.problem.model
        values = set(self.confirmed)
        if not model.settles_categories:
            values -= _NAMING_CATEGORIES
        return Support(
            statement=statement,
            scope=scope,
            values=values,
            cases=cases,
            subject=_STORED_READING if model.reading.categories_from_data else "",
        )


def recheck_budget() -> AbstractContextManager[None]:
    return within(_RECHECK_SECONDS if current_deadline() == NEVER else None)


def reopen[Stored: ProblemValues](values: Stored) -> Reopened[Stored]:
    """For a kind of result that the earlier releases did not have."""
    require(values.domains is not None, "the result leaves out domains")
    reopened = Reopened(stored_problem(values), values)
    confirm_record(reopened)
    return reopened


def _model_file(values: ProblemValues) -> HashedFile:
    if values.model_file is None:
        raise UndecidedError("the model was a live object, not a file")
    name = shown(values.model_file)
    file = HashedFile.at(Path(values.model_file))
    if file is None:
        raise UndecidedError(f"the model file {name} is not here, or cannot be read")
    if file.sha256 != values.sha256:
        raise UndecidedError(f"the model file {name} has changed: it lacks the recorded hash")
    return file


def _options(values: ProblemValues) -> ModelOptions:
    return ModelOptions(
        missing=values.missing_marker,
        trees=values.trees,
        earlier=Reading(
            sorted_quantiles=values.sorted_quantiles,
            categories_from_data=values.categories_from_data,
        ),
        earlier_categories=values.categories or {},
    )


def stored_problem(values: ProblemValues) -> Problem:
    """Raises `UndecidedError` if the model cannot be had, or cannot be evaluated exactly."""
    file = _model_file(values)
    try:
        model = read_file(file.path, _options(values))
        model, import_check = check_import(model, np.random.default_rng(0))
    except UnusedOptionError:
        raise
    except InputError as error:  # the machine that made the result may have had other libraries
        raise UndecidedError(f"the model cannot be opened here: {error}") from None
    if model.ensemble is None:
        raise UndecidedError(wording.why_searched(model))
    if not was_modelled(values.import_check):
        raise UndecidedError("the model was not modelled when the result was made")
    if len(set(model.names)) < len(model.names):
        raise UndecidedError("two features of the model have one name")

    given = [(feature_place(model, own.feature), read_domain(own)) for own in values.domains or ()]
    domains = dict(given)
    require(len(domains) == len(given), "the result gives a feature two domains")
    return Problem(
        model=model,
        file=file,
        import_check=import_check,
        class_order=_class_order(model, values),
        domains=domains,
        cells=all_cells(model, domains),
    )


def feature_place(model: Model, feature: str) -> int:
    require(feature in model.names, f"the model has no feature {shown(feature)}")
    return model.names.index(feature)


def _class_order(model: Model, values: ProblemValues) -> list[int]:
    if values.classes is None:  # the first release kept the model's own order
        return list(range(len(model.classes)))
    return rising_order(model.classes, values.classes, "classes")


def confirm_record[Stored: ProblemValues](reopened: Reopened[Stored]) -> None:
    stored = reopened.stored
    derived = reopened.derived
    library = stored.library.partition(" ")[0]
    require(library == reopened.problem.model.library, "the result misnames the model's library")
    # These were used to find the model and the statement.
    reopened.confirmed.update(["model_file", "sha256", "question"])
    reopened.demand(
        classes=derived.classes,
        categories=derived.categories,
        missing_marker=derived.missing_marker,
        trees=derived.trees,
        sorted_quantiles=derived.sorted_quantiles,
    )
    # Whether there were data cannot be seen from here, only whether they could have mattered.
    confirm_values(stored, categories_from_data=derived.categories_from_data)
    if reopened.is_earlier_release:
        reopened.compare("domain", stored.domain == derived.domain, may_differ=True)
        return
    reopened.demand(domain=derived.domain, domains=derived.domains)
    for name in ("classes", "categories", "trees", "sorted_quantiles"):
        is_left_out = getattr(stored, name) is None and getattr(derived, name) is not None
        require(not is_left_out, f"the result leaves out {name}")
