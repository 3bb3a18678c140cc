"""The symmetries of a class. An average of monotone ERMs is one, so if a class has any, it has
one that its symmetries leave as it is."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left
from verifier.learning.erm_question import Question

# For each atom, the atom that takes its place.
type Permutation = tuple[int, ...]


def permuted(values: Sequence[int], permutation: Permutation) -> tuple[int, ...]:
    return tuple(values[atom] for atom in permutation)


def _completion(losses: Array, start: Permutation) -> Permutation | None:
    """A symmetry that begins so, if there is one."""
    if sorted(losses[:, start].tolist()) != sorted(losses[:, : len(start)].tolist()):
        return None
    unused = [atom for atom in range(losses.shape[1]) if atom not in start]
    if not unused:
        return start
    return next(filter(None, (_completion(losses, (*start, atom)) for atom in unused)), None)


@dataclass(frozen=True)
class Symmetries:
    """A group of permutations of the atoms that turn the rows of losses into one another."""

    question: Question
    generators: Sequence[Permutation]

    @classmethod
    def of(cls, question: Question) -> Self:
        """All of them. One for each first atom that moves, and each image of it, generates all."""
        moves = combinations(range(len(question.atoms)), 2)
        found = [_completion(question.losses, (*range(first), image)) for first, image in moves]
        return cls(question, list(filter(None, found)))

    def orbit[Item: Hashable](
        self, item: Item, act: Callable[[Item, Permutation], Item]
    ) -> list[Item]:
        seconds_left()
        members = [item]
        seen = {item}
        for member in members:
            for generator in self.generators:
                image = act(member, generator)
                if image not in seen:
                    seen.add(image)
                    members.append(image)
        return members

    def orbit_numbers[Item: Hashable](
        self, items: Iterable[Item], act: Callable[[Item, Permutation], Item]
    ) -> Array:
        """The number of each item's orbit, counted from 0 in the order of first appearance."""
        number_of: dict[Item, int] = {}
        orbits = 0
        numbers = []
        for item in items:
            if item not in number_of:
                number_of.update(dict.fromkeys(self.orbit(item, act), orbits))
                orbits += 1
            numbers.append(number_of[item])
        return np.array(numbers)

    def choice_orbits(self) -> Array:
        """For each pair of a count vector and a minimiser, in the order of `question.allowed`."""
        question = self.question
        counts = list(map(tuple, question.counts.tolist()))
        losses = list(map(tuple, question.losses.tolist()))
        choices = [(counts[row], losses[at]) for row, at in np.argwhere(question.allowed).tolist()]
        return self.orbit_numbers(
            choices, lambda choice, move: (permuted(choice[0], move), permuted(choice[1], move))
        )
