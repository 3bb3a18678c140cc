"""What is asked of a model's outputs: that a score, P(y ≥ k) or the predicted class is monotone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from verifier.audit.links import PROBABILITY
from verifier.audit.model import Model, Outputs
from verifier.audit.parts import Plain, plain
from verifier.core.distribution import tails
from verifier.core.errors import InputError
from verifier.core.exact import Array, shown
from verifier.core.names import Places, are_numbers

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True)
class Question(ABC):
    model: Model
    # The places of the model's classes, from the lowest up.
    order: Sequence[int]

    name: ClassVar[Literal["score", "tails", "class"]]

    @property
    @abstractmethod
    def subject(self) -> str:
        """What must be monotone, in words."""

    @abstractmethod
    def view(self, outputs: Array) -> Array:
        """From the model's outputs to columns that must each be monotone."""

    @abstractmethod
    def view_source(self) -> str:
        """The same as Python source, in terms of `outputs`."""

    @abstractmethod
    def falls_between(self, before: Sequence[Fraction], after: Sequence[Fraction]) -> bool:
        """From the exact outputs at two rows."""

    @abstractmethod
    def leads(self) -> list[Array]:
        """Signs for the outputs. If each such sum of them is monotone, the answer is yes."""

    def sums(self) -> list[Array]:
        """The same as signs for the trees."""
        assert self.model.ensemble is not None
        return [lead[self.model.ensemble.outputs] for lead in self.leads()]

    @property
    def quantity(self) -> str:
        """The subject, as the name of an axis."""
        return self.subject.removeprefix("the ").removesuffix(", for any k,")

    @property
    def own_scale(self) -> str:
        """What `on_own_scale` gives, in words."""
        return self.quantity

    def on_own_scale(self, outputs: Array) -> Array:
        """`view`, as the model's users see it."""
        return self.view(outputs)

    def by_library(self, rows: Array) -> Array:
        return self.view(self.model.predict(rows))

    def measure(self, rows: Array) -> Array:
        if self.model.form is None:
            return self.by_library(rows)
        return self.view(self.model.scores(rows))

    def shown(self, values: Array) -> list[Plain | list[float]]:
        """Values of `view` as the report gives them."""
        return list(values.ravel().tolist() if values.shape[1] == 1 else values.tolist())

    def falls_exactly(self, rows: Array, direction: int) -> bool:
        lower, upper = map(self.model.exact_scores, rows.tolist())
        if direction > 0:
            return self.falls_between(lower, upper)
        return self.falls_between(upper, lower)

    @property
    def _each_output(self) -> Array:
        """A row of signs for each, which picks it alone."""
        form = self.model.form
        return np.eye(1 if form is None else form.output_count, dtype=int)


@dataclass(frozen=True)
class Score(Question):
    """Each output by itself, or just one."""

    output: int | None = None

    name = "score"

    @property
    def sign(self) -> int:
        """-1 if the output speaks for the lower of two classes."""
        return -1 if list(self.order) == [1, 0] else 1

    @property
    def _is_probability(self) -> bool:
        return self.model.output_name == PROBABILITY

    @property
    def subject(self) -> str:
        subject = f"the {self.model.output_name}"
        is_evident = self.sign > 0 and are_numbers(self.model.classes) and not self._is_probability
        if self.order and not is_evident:
            return f"{subject} of the class {shown(self.model.classes[self.order[1]])}"
        return subject

    def view(self, outputs: Array) -> Array:
        if self.output is None:
            columns = outputs[:, : self.model.audited_outputs]
        else:
            columns = outputs[:, [self.output]]
        if self.sign > 0:
            return columns
        return 1 - columns if self._is_probability else 0 - columns

    def view_source(self) -> str:
        columns = "outputs" if self.output is None else f"outputs[:, {self.output}]"
        if self.sign > 0:
            return columns
        return f"1 - {columns}" if self._is_probability else f"-{columns}"

    def falls_between(self, before: Sequence[Fraction], after: Sequence[Fraction]) -> bool:
        pairs = list(zip(before, after, strict=True))[: self.model.audited_outputs]
        return any(self.sign * (first - second) > 0 for first, second in pairs)

    def leads(self) -> list[Array]:
        return list(self.sign * self._each_output[: self.model.audited_outputs])

    @property
    def own_scale(self) -> str:
        link = self.model.link
        if link is None or (self.sign < 0 and link.name != PROBABILITY):
            return self.quantity
        return link.name

    def on_own_scale(self, outputs: Array) -> Array:
        link = self.model.link
        if link is None or self.own_scale != link.name:
            return self.view(outputs)
        linked = self.view(link(outputs))
        return 1 + linked if self.sign < 0 else linked


class _Ordinal(Question):
    def leads(self) -> list[Array]:
        """Each class's lead over the class under it."""
        if self.model.outputs is not Outputs.SOFTMAX:
            return []
        each = self._each_output
        return [each[high] - each[low] for low, high in pairwise(self.order)]


class Tails(_Ordinal):
    name = "tails"

    @property
    def subject(self) -> str:
        return "P(y ≥ k), for any k,"

    def view(self, outputs: Array) -> Array:
        weights = outputs[:, list(self.order)]
        if self.model.outputs is Outputs.SOFTMAX:
            weights = np.exp(weights - weights.max(axis=1, keepdims=True))
        sums = weights[:, ::-1].cumsum(axis=1)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums[:, -2::-1] / sums[:, -1:])

    def view_source(self) -> str:
        weights = f"outputs[:, {list(self.order)}]"
        if self.model.outputs is Outputs.SOFTMAX:
            weights = f"np.exp({weights} - outputs.max(axis=1, keepdims=True))"
        return f"sums = {weights}[:, ::-1].cumsum(axis=1)\nsums[:, -2::-1] / sums[:, -1:]"

    def falls_between(self, before: Sequence[Fraction], after: Sequence[Fraction]) -> bool:
        """A softmax is compared in intervals."""
        import sympy  # slow to import

        from verifier.engines.intervals import sign

        def chances(outputs: Sequence[Fraction]) -> list[Fraction | Expr]:
            weights = [outputs[at] for at in self.order]
            if self.model.outputs is Outputs.SOFTMAX:
                weights = list(map(sympy.exp, weights))
            return [tail / sum(weights) for tail in tails(weights)]

        pairs = zip(chances(before), chances(after), strict=True)
        return any(sign(first - second) > 0 for first, second in pairs)


class PredictedClass(_Ordinal):
    name = "class"

    @property
    def subject(self) -> str:
        return "the predicted class"

    def view(self, outputs: Array) -> Array:
        ranks = np.argsort(self.order) + 1.0
        return np.asarray(ranks[outputs.argmax(axis=1)][:, None])

    def view_source(self) -> str:
        return f"np.array({list(self.model.classes)!r})[outputs.argmax(axis=1)]"

    def by_library(self, rows: Array) -> Array:
        if self.model.classify is None:
            return super().by_library(rows)
        labels = np.ravel(self.model.answer(self.model.classify, rows)).tolist()
        places = Places([self.model.classes[at] for at in self.order])
        ranks = {}
        for label in set(labels):
            place = places.of(label)
            if place is None:
                raise InputError(f"the model predicts {shown(label)}, which is none of its classes")
            ranks[label] = place + 1.0
        return np.array([[ranks[label]] for label in labels])

    def shown(self, values: Array) -> list[Plain | list[float]]:
        return [plain(self.model.classes[self.order[int(rank) - 1]]) for rank in values.ravel()]

    def falls_between(self, before: Sequence[Fraction], after: Sequence[Fraction]) -> bool:
        first, second = (list(outputs).index(max(outputs)) for outputs in (before, after))
        return self.order.index(first) > self.order.index(second)


def questions_for(model: Model, order: Sequence[int]) -> list[Question]:
    if model.outputs in (Outputs.SEPARATE, Outputs.SORTED):
        return [Score(model, order)]
    if model.outputs is Outputs.UNKNOWN_LINK:
        return [PredictedClass(model, order)]
    return [Tails(model, order), PredictedClass(model, order)]
