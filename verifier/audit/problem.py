"""What is audited: a model on a domain, and one statement about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from verifier.audit.cells import Cells
from verifier.audit.domain import Domain, all_cells
from verifier.audit.ensemble import Ensemble
from verifier.audit.model import Model, Outputs
from verifier.audit.questions import Question, Score, questions_for
from verifier.core.exact import Array
from verifier.core.names import in_words
from verifier.files.hashing import file_hash


@dataclass(frozen=True)
class HashedFile:
    path: Path
    sha256: str

    @classmethod
    def at(cls, path: Path) -> Self | None:
        sha256 = file_hash(path)
        return None if sha256 is None else cls(path, sha256)


@dataclass(frozen=True)
class Problem:
    model: Model
    # `None` for a live object.
    file: HashedFile | None
    # How the comparison with the model's library went.
    import_check: str
    # The places of the model's classes, from the lowest up.
    class_order: Sequence[int]
    # Those that the user gave.
    domains: Mapping[int, Domain]
    # Of every feature.
    cells: Sequence[Cells]

    @property
    def ensemble(self) -> Ensemble:
        assert self.model.ensemble is not None
        return self.model.ensemble

    @cached_property
    def of_members(self) -> list[Problem]:
        models = [member.model for member in self.model.members]
        return [replace(self, model=own, cells=all_cells(own, self.domains)) for own in models]

    @property
    def doubt(self) -> str:
        """Why a proof might be for another domain than the user meant; empty if it is not."""
        doubtful = [
            self.model.names[at]
            for at, domain in self.domains.items()
            if at in self.model.guessed_categories and not domain.is_whole_line
        ]
        if not doubtful:
            return ""
        return (
            "the model does not say which features have its categories, and the range of "
            f"{in_words(doubtful)} depends on that; give data"
        )

    def aims(self, feature: int, direction: int) -> list[Aim]:
        questions = questions_for(self.model, self.class_order)
        return [Aim(self, feature, direction, question) for question in questions]


@dataclass(frozen=True)
class Aim:
    """That the question's quantity moves in `direction`, 1 or -1, as `feature` rises."""

    problem: Problem
    feature: int
    direction: int
    question: Question

    @property
    def model(self) -> Model:
        return self.problem.model

    @property
    def name(self) -> str:
        return self.model.names[self.feature]

    @property
    def direction_name(self) -> Literal["increasing", "decreasing"]:
        return "increasing" if self.direction > 0 else "decreasing"

    @property
    def own_cells(self) -> Cells:
        return self.problem.cells[self.feature]

    @property
    def thresholds(self) -> int:
        """How many of them cut the feature's domain."""
        return len(self.own_cells.present) - 1

    @property
    def is_about_sums(self) -> bool:
        """Whether the quantities are the sums of trees themselves, so that any fall refutes."""
        return self.model.ensemble is not None and self.model.outputs is Outputs.SEPARATE

    @property
    def has_separate_outputs(self) -> bool:
        return isinstance(self.question, Score)

    def leads(self) -> list[Array]:
        """Signs for the outputs. If none of these sums of them falls, the statement holds."""
        return [self.direction * lead for lead in self.question.leads()]

    def sums(self) -> list[tuple[Aim, Array]]:
        """The same, each with the aim on the model or the member that has those outputs."""
        if self.model.form is not None:
            return [(self, lead) for lead in self.leads()]
        members = zip(self.model.members, self.problem.of_members, strict=True)
        return [
            (replace(self, problem=problem), member.sign * lead)
            for member, problem in members
            for lead in self.leads()
        ]

    def signs(self) -> list[Array]:
        """The same for the trees."""
        return [self.direction * signs for signs in self.question.sums()]

    def for_output(self, output: int) -> Self:
        assert isinstance(self.question, Score)
        return replace(self, question=replace(self.question, output=output))

    def drops(self, rows: Array) -> Array:
        """In floats: how far each column moves the wrong way between two rows."""
        before, after = self.question.measure(rows)
        drops: Array = self.direction * (before - after)
        return drops

    def exact_drop(self, rows: Array) -> Fraction:
        """The same exactly, once an output has been chosen."""
        question = self.question
        assert isinstance(question, Score)
        assert question.output is not None
        before, after = map(self.model.exact_scores, rows.tolist())
        return self.direction * question.sign * (before[question.output] - after[question.output])
