"""The statement and the scope of a result. An audit and its recheck both take them from here."""

from verifier.audit.model import Model, Outputs
from verifier.audit.problem import Aim, HashedFile, Problem
from verifier.audit.questions import Score
from verifier.results.fields import counted

_HASH_DIGITS = 12


def statement(aim: Aim) -> str:
    rises = "rises"
    if categories := aim.model.categories.get(aim.feature):
        rises += f" through {', '.join(map(str, categories.values))}"
    never = "never falls" if aim.direction > 0 else "never rises"
    subject = aim.question.subject
    return f"As {aim.name} {rises} and the other features stay fixed, {subject} {never}."


def domain_lines(problem: Problem, *, own_words_only: bool = False) -> list[str]:
    """With `own_words_only`, categories that the model has not kept appear as codes."""
    model = problem.model
    special = {*problem.domains, *model.categories}
    special.update(model.refused)
    if len(model.never_missing) < len(model.names):
        special.update(model.never_missing)
    lines = []
    for at in sorted(special):
        cells = problem.cells[at]
        if own_words_only and at in model.lost_categories and at in model.categories:
            lines.append(f"{cells.name}: {cells.in_codes()}")
        else:
            lines.append(f"{cells.name}: {cells}")
    other = next((cells for at, cells in enumerate(problem.cells) if at not in special), None)
    if other is not None:
        subject = "others" if special else "all features"
        missing = ", or missing" if other.takes_missing else ""
        lines.append(f"{subject}: numbers up to {model.largest_input:g} in size{missing}")
    return lines


def exact_scope(aim: Aim) -> str:
    if aim.is_about_sums:
        ensemble = aim.problem.ensemble
        total = "sum" if ensemble.scale == 1 else "weighted sum"
        return (
            f"the exact {total} of the leaves of {len(ensemble.roots):,} trees, "
            f"{aim.question.subject}, on every input of the domain"
        )
    if aim.model.members:
        scores = counted(len(aim.model.members), "raw score")
        why = f"its calibration keeps the order of {scores}, and each is exactly monotone"
    elif aim.model.outputs is Outputs.SEPARATE:
        why = "the exact weighted sum of its columns is monotone"
    elif isinstance(aim.question, Score):
        why = "each exact raw score is monotone, and sorting them keeps that"
    else:
        why = "each exact raw score's lead over the class before it is monotone"
    return f"every input of the domain: {why}"


def file_in_words(file: HashedFile) -> str:
    return f"{file.path.name}, sha256 {file.sha256[:_HASH_DIGITS]}"


def why_searched(model: Model) -> str:
    if model.is_read:
        return "no rigorous bound was found"
    return f"the model is not modelled: {model.not_modelled}"


def cannot_search(model: Model) -> str:
    return f"{why_searched(model)}, and a search needs a release of {model.library} that loads it"


def whole_scope(problem: Problem, opening: str) -> str:
    """With all that it takes to tell this problem from any other."""
    domain = "; for ".join(domain_lines(problem, own_words_only=True))
    sentences = [opening, f"The domain is, for {domain}"]
    if problem.class_order:
        classes = [str(problem.model.classes[at]) for at in problem.class_order]
        sentences.append(f"The classes, from the lowest up, are {', '.join(classes)}")
    if stages := problem.model.stages:
        sentences.append(f"The inputs are the raw features, read through {', '.join(stages)}")
    if file := problem.file:
        sentences.append(f"The model is {file_in_words(file)}")
    return with_assumptions(problem, ". ".join(sentences))


def proved_scope(aim: Aim, combinations: int | None = None) -> str:
    if combinations is None:
        return whole_scope(aim.problem, exact_scope(aim))
    opening = (
        f"every input of the domain: the model is constant on each of {combinations:,} "
        "combinations of cells, and its library's own probabilities on them are monotone"
    )
    return whole_scope(aim.problem, opening)


def with_assumptions(problem: Problem, scope: str) -> str:
    """With what the reader had to take for granted."""
    return ". ".join([scope, *problem.model.assumptions])
