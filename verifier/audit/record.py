"""What every result records of its statement, its model, its domain and its data."""

import math
import sys

from msgspec.structs import asdict, replace

from verifier.audit.data import Data
from verifier.audit.domain import Domain, end_as_number
from verifier.audit.model import Model
from verifier.audit.parts import AuditValues, FeatureDomain, Plain, ProblemValues, plain
from verifier.audit.problem import Aim, Problem
from verifier.audit.wording import domain_lines
from verifier.core.names import are_numbers


def recorded_values(aim: Aim, data: Data | None = None) -> AuditValues:
    return AuditValues(
        feature=aim.name,
        direction=aim.direction_name,
        question=aim.question.name,
        needs_proof=True,
        **asdict(problem_values(aim.problem, data)),
    )


def problem_values(problem: Problem, data: Data | None = None) -> ProblemValues:
    model = problem.model
    values = ProblemValues(
        library=_library_release(model),
        import_check=problem.import_check,
        domain=domain_lines(problem),
        domains=[_written_domain(model, at, problem.domains[at]) for at in sorted(problem.domains)],
        classes=[plain(model.classes[at]) for at in problem.class_order] or None,
        categories=written_categories(model) or None,
        missing_marker=model.reading.missing_marker,
        trees=model.reading.trees,
        sorted_quantiles=model.reading.sorted_quantiles,
        stages=list(model.stages) or None,
        categories_from_data=model.reading.categories_from_data,
    )
    if problem.file is not None:
        values = replace(values, model_file=str(problem.file.path), sha256=problem.file.sha256)
    if data is not None:
        values = replace(values, **data.remarks())
    return values


def _library_release(model: Model) -> str:
    version = getattr(sys.modules.get(model.library), "__version__", "")
    return f"{model.library} {version}".strip()


def written_categories(model: Model) -> dict[str, list[Plain]]:
    return {
        model.names[at]: list(map(plain, model.categories[at].values))
        for at in sorted(model.categories)
    }


def _written_domain(model: Model, feature: int, domain: Domain) -> FeatureDomain:
    name = model.names[feature]
    categories = model.categories.get(feature)

    def written(end: float | str) -> Plain | None:
        if end in (-math.inf, math.inf):
            return None
        if categories is None or are_numbers(categories.values):
            return end_as_number(end, name)
        return plain(end)

    return FeatureDomain(
        feature=name,
        low=written(domain.low),
        high=written(domain.high),
        integer=bool(domain.integer),
        missing=bool(domain.missing),
    )


def read_domain(stored: FeatureDomain) -> Domain:
    return Domain(
        low=-math.inf if stored.low is None else stored.low,
        high=math.inf if stored.high is None else stored.high,
        integer=stored.integer,
        missing=stored.missing,
    )
